"""The environment variables that make a version of an agent: setting them, and storing them without their secrets."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.placeholders import is_redacted
from fourfold.model.run import RunInfo
from fourfold.project.settings import Project
from fourfold.project.user_code import forget_modules, modules_in


@contextmanager
def variables_set(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables inside the block, and put back what they were afterwards."""
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def imports_undone(project: Project, agent: object, anew: bool = False) -> Iterator[None]:
    """Forget the project's and the agent's modules that the block imports, since they may hold a version's values.

    With `anew`, those that were imported before are set aside meanwhile, so that the block imports them again.
    """
    named = project.settings.agent if agent is None else agent
    package = named.rpartition(":")[0].partition(".")[0] if isinstance(named, str) else None

    def imported() -> set[str]:
        in_package = (name for name in list(sys.modules) if name.partition(".")[0] == package != "__main__")
        # A compiled extension cannot be imported twice.
        sources = (name for name in in_package if str(getattr(sys.modules[name], "__file__", "")).endswith(".py"))
        return {*modules_in(project.root), *sources}

    set_aside = forget_modules(imported()) if anew else {}
    before = imported()
    try:
        yield
    finally:
        forget_modules(imported() - before)
        sys.modules.update(set_aside)


def as_stored(project: Project, name: str, value: str) -> str:
    """A variable's value with any secret in it replaced."""
    with variables_set({name: value}):
        return project.redactor().redact({name: value})[name]


def stored_variables(
    project: Project, run: RunInfo, offered: Mapping[str, Iterable[str]] | None = None
) -> dict[str, str]:
    """The variables that a run started with. A secret is taken from the `offered` values, or from the environment."""
    variables = dict(run.variables)
    for name, stored in run.variables.items():
        if is_redacted(stored):
            candidates = (*(offered or {}).get(name, ()), os.environ.get(name, ""))
            secret = next((value for value in candidates if as_stored(project, name, value) == stored), None)
            if secret is None:
                raise InputError(
                    tr(
                        'the run "{run_id}" had a secret in {name}, which was not stored. Set that variable to the '
                        "same value, or resume the experiment with its --vary options.",
                        run_id=run.run_id,
                        name=name,
                    )
                )
            variables[name] = secret
    return variables
