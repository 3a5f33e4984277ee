"""The fields that a run can be sliced by."""

from collections.abc import Callable, Collection, Iterable

from fourfold.model.errors import InputError, closest, suggest
from fourfold.model.language import Phrase, tr
from fourfold.model.metadata import flattened, labels_of
from fourfold.model.patterns import name_matches
from fourfold.model.score import TrialScore
from fourfold.model.task import Task
from fourfold.model.text import fold

UNSTATED = "(none)"
METADATA = "metadata."
"""What a field starts with that is a key of the trials' metadata, as in `metadata.user.plan`."""

TASK_FIELDS: dict[str, Callable[[TrialScore | Task], Iterable[str]]] = {
    "risk_level": lambda task: [task.risk_level or UNSTATED],
    "tag": lambda task: set(task.tags) or [UNSTATED],
    "task": lambda task: [task.task_id],
}
FIELDS: dict[str, Callable[[TrialScore], Iterable[str]]] = {
    **TASK_FIELDS,
    "model": lambda score: [score.model or UNSTATED],
}
_OTHER_NAMES = {"risk": "risk_level", "risk-level": "risk_level", "tags": "tag", "task_id": "task"}
_MAX_KEYS_LISTED = 40


def field_named(name: str, known: Iterable[str] = FIELDS) -> str:
    """The field that a name or an alias stands for. Raises InputError unless it is in `known` or is metadata."""
    if name.startswith(METADATA) and name != METADATA and "=" not in name:
        return fold(name)
    field = _OTHER_NAMES.get(name, name)
    if field not in known:
        advice = tr("{advice} For a field of the log, write {prefix}KEY.", advice=suggest(name, known), prefix=METADATA)
        raise InputError(tr('cannot slice by "{name}". {advice}', name=name, advice=advice))
    return field


def narrowed(field: str, pattern: str) -> str:
    """A metadata field with a single slice, named `pattern`: the trials that have a value which matches it."""
    return f"{field}={pattern}"


def metadata_keys(fields: Iterable[str]) -> set[str]:
    """The keys of the metadata that these fields read."""
    return {field.removeprefix(METADATA).partition("=")[0] for field in fields if field.startswith(METADATA)}


def slices_of_trial(field: str, score: TrialScore) -> Iterable[str]:
    """The names of the field's slices that a trial is in."""
    if field in FIELDS:
        return FIELDS[field](score)
    return _metadata_slices(field, lambda key: (score.metadata or {}).get(key, ()))


def slices_of_task(field: str, task: Task) -> Iterable[str]:
    """The names of the field's slices that a task's trials would be in, as far as the task tells."""
    if field in TASK_FIELDS:
        return TASK_FIELDS[field](task)
    return _metadata_slices(field, lambda key: labels_of(flattened(task.metadata).get(key)))


def _metadata_slices(field: str, labels: Callable[[str], tuple[str, ...]]) -> Iterable[str]:
    key, is_narrowed, pattern = field.removeprefix(METADATA).partition("=")
    names = labels(key) or (UNSTATED,)
    if is_narrowed:
        return [pattern] if any(name_matches(pattern, name) for name in names) else []
    return names


def refuse_unknown_keys(fields: Iterable[str], present: Collection[str], holder: Phrase) -> None:
    """Raise InputError, with the keys that there are, for a metadata field that is not among them."""
    for key in sorted(metadata_keys(fields).difference(present)):
        near = closest(key, present)
        guess = tr(' Did you mean "{prefix}{near}"?', prefix=METADATA, near=near) if near else ""
        listed = ", ".join(sorted(present)[:_MAX_KEYS_LISTED]) + (", ..." if len(present) > _MAX_KEYS_LISTED else "")
        keys = tr("The keys are: {listed}.", listed=listed) if present else tr("There is no metadata at all.")
        raise InputError(
            tr(
                'no {holder} has "{prefix}{key}".{guess} {keys}',
                holder=holder,
                prefix=METADATA,
                key=key,
                guess=guess,
                keys=keys,
            )
        )
