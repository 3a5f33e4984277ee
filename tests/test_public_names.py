"""The names on the `fourfold` package."""

import inspect
import subprocess
import sys
from typing import ForwardRef, get_args, get_origin, get_type_hints

import pytest

import fourfold

PUBLIC = {name: getattr(fourfold, name) for name in fourfold.__all__}
VERBS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]


def own_types(annotation):
    """Fourfold's classes in an annotation, at any depth."""
    if isinstance(annotation, list):  # The parameters of a Callable.
        return {found for each in annotation for found in own_types(each)}
    assert not isinstance(annotation, str | ForwardRef), "a quoted annotation cannot be checked"
    if get_origin(annotation):
        return own_types(list(get_args(annotation)))
    return {annotation} if inspect.isclass(annotation) and annotation.__module__.startswith("fourfold.") else set()


@pytest.mark.parametrize("verb", VERBS)
def test_what_a_verb_returns_or_passes_to_a_callback_is_public(verb):
    annotations = inspect.get_annotations(PUBLIC[verb])
    results = [annotations["return"], *(hint for name, hint in annotations.items() if name.startswith("on_"))]
    assert [kind for kind in own_types(results) if PUBLIC.get(kind.__name__) is not kind] == []


def test_types_are_found_inside_lists_and_callbacks():
    hints = get_type_hints(fourfold.score_runs)
    assert own_types([hints["return"], hints["on_trial"]]) == {fourfold.Scorecard, fourfold.TrialScore}


def test_importing_the_package_loads_none_of_its_modules():
    script = "import sys, fourfold; print([name for name in sys.modules if name.startswith('fourfold.')])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
