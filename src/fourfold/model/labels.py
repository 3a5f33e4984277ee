"""Labels: the names and values by which runs are found, such as `branch=main`."""

from collections.abc import Iterable, Mapping

from fourfold.model.errors import InputError
from fourfold.model.language import tr

Labels = Mapping[str, str | int | float]
"""As a caller gives them. They are kept as text."""

EXPERIMENT_LABEL = "experiment"
"""The label that holds the id of the experiment that a run is part of."""


def checked_labels(labels: Labels | None) -> dict[str, str]:
    """Turn a caller's labels into text, and refuse any that could not be typed as NAME=VALUE."""
    if not isinstance(labels, Mapping | None):
        raise InputError(tr('labels are names with values, as in labels={{"branch": "main"}}.'))
    for name, value in (labels or {}).items():
        if not isinstance(name, str) or not name.strip() or "=" in name:
            raise InputError(tr('{name!r} cannot name a label. Use some text without "=", such as branch.', name=name))
        if not isinstance(value, str | int | float):
            raise InputError(tr('the label "{name}" must be text or a number, not {value!r}.', name=name, value=value))
    return {name: str(value) for name, value in (labels or {}).items()}


def parse_pairs(pairs: Iterable[str] | None, option: str = "--label", example: str = "branch=main") -> dict[str, str]:
    """Read the NAME=VALUE arguments of a repeatable option."""
    found: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        name = name.strip()
        if not (name and equals):
            raise InputError(
                tr(
                    '"{pair}" should be a name and a value, as in {option} {example}.',
                    pair=pair,
                    option=option,
                    example=example,
                )
            )
        if name in found:
            raise InputError(tr('{option} gives "{name}" twice. Keep one.', option=option, name=name))
        found[name] = value
    return found


def has_labels(labels: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    """Whether a run's labels include every wanted one."""
    return wanted.items() <= labels.items()
