"""Reading a trial's free-form `metadata`: its conversation's id, and its values by dotted key."""

from collections.abc import Iterator, Mapping
from typing import Any

from fourfold.model.text import as_text, fold
from fourfold.model.trial import Trial

_ID_NAMES = (
    *(f"{noun}{ending}" for noun in ("conversation", "thread", "chat", "session") for ending in ("_id", "Id", "ID")),
    "id",
    "uuid",
)
_MAX_DEPTH = 8

MetadataLayers = list[dict[str, Any]]
"""The metadata of a trial's task, and then its own."""


def layers_of(trial: Trial) -> MetadataLayers:
    return [trial.task.metadata if trial.task else {}, trial.metadata]


def merged(layers: MetadataLayers) -> dict[str, Any]:
    """The values by dotted key, a trial's own before its task's."""
    return {key: value for layer in layers for key, value in flattened(layer).items()}


def own_id(metadata: Mapping[str, Any]) -> str | None:
    """The id that a log gave a conversation, if any. A name for a conversation goes before a plain `id`."""
    for name in _ID_NAMES if metadata else ():
        value = metadata.get(name)
        if type(value) in (str, int, float) and (text := label_of(value).strip()):
            return text
    return None


def label_of(value: Any) -> str:
    """A value as text, such that 3 and 3.0 are one."""
    return str(int(value)) if type(value) is float and value.is_integer() else as_text(value)


def flattened(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The values by dotted key, such as `user.plan`. Null and empty values are left out."""
    return dict(_leaves(metadata, "", _MAX_DEPTH))


def _leaves(fields: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        key = prefix + fold(str(name))
        if isinstance(value, dict) and depth:
            yield from _leaves(value, f"{key}.", depth - 1)
        elif value is not None and value != "" and value != []:
            yield key, value


def labels_of(value: Any) -> tuple[str, ...]:
    """The slices that a value puts a trial in: one, or one for each item of a list."""
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(dict.fromkeys(label_of(item) for item in items if item is not None))
