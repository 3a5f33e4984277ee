"""The fields that a run can be sliced by."""

from collections.abc import Callable, Iterable

from fourfold.model.errors import InputError, suggest
from fourfold.model.score import TrialScore
from fourfold.model.task import Task

UNSTATED = "(none)"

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


def field_named(name: str, known: Iterable[str] = FIELDS) -> str:
    """The field that a name or an alias stands for. Raises InputError if it is not among `known`."""
    field = _OTHER_NAMES.get(name, name)
    if field not in known:
        raise InputError(f'cannot slice by "{name}". {suggest(name, known)}')
    return field
