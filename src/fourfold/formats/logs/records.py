"""Records: from the minimal form, through records with `messages`, to Fourfold's own exports."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import structs

from fourfold.formats.base import Found, Item, Location, Notify, each_item
from fourfold.formats.fields import as_flag, as_id, convert
from fourfold.formats.logs.record_events import read_timeline
from fourfold.formats.messages import is_message
from fourfold.formats.tasks import parse_task
from fourfold.formats.tools import parse_tools
from fourfold.formats.usage import read_usage
from fourfold.model.errors import InputError, closest
from fourfold.model.patterns import quote
from fourfold.model.task import Task, User
from fourfold.model.text import as_text
from fourfold.model.trial import Trial

NAME = "records with a task_id"
ITEMS_STAND_ALONE = True

FORMAT_VERSION = 1

_TRIAL_FIELDS = frozenset(Trial.__struct_fields__)
_RECORD_FIELDS = _TRIAL_FIELDS | {"format_version", "recorded", "derived", "messages", "tool_calls"}
_TASK_FIELDS = frozenset(Task.__struct_fields__) - _RECORD_FIELDS
_OTHER_SHAPES: dict[str, Callable[[Any], bool]] = {
    "user": lambda value: not isinstance(value, dict) or not value.keys() <= set(User.__struct_fields__),
    "stop": lambda value: not isinstance(value, dict),
    "tags": lambda value: isinstance(value, dict),
}
"""Names that model APIs and loggers use for other things, with how to tell. Those values are metadata."""
_NO_EVENT = frozenset(("", "-", "none", "null", "n/a", "なし", "無し", "特になし"))


def recognises(first: Any) -> bool:
    if isinstance(first, list):
        return bool(first) and is_message(first[0])
    if not isinstance(first, dict):
        return False
    shown = first.keys() & (_RECORD_FIELDS - {"task_id", "metadata", "state", "tools", "model"})
    return bool(shown) or ("task_id" in first and "user_request" not in first)


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    seen_fields = set(_RECORD_FIELDS | _TASK_FIELDS)

    def read_one(value: Any, place: Location) -> Trial:
        if isinstance(value, dict) and not seen_fields.issuperset(value):
            for name in sorted(value.keys() - seen_fields):
                seen_fields.add(name)
                near = closest(name, _RECORD_FIELDS | _TASK_FIELDS)
                if near and near not in value:
                    notify(f'{place.file}: the field {quote(name)} is not scored. Did you mean "{near}"?')
                elif "messages" not in value and isinstance(value[name], list) and recognises(value[name]):
                    notify(f'{place.file}: the conversation in {quote(name)} is not scored. Name the field "messages".')
        return parse_record(value)

    return each_item(items, read_one)


def parse_record(record: Any) -> Trial:
    """Fields that Fourfold does not know are kept under `metadata`."""
    if isinstance(record, list):
        record = {"messages": record}
    if not isinstance(record, dict):
        raise InputError(f"expected a record (an object with a task_id), but found {quote(record, 40)}.")
    if "format_version" in record:
        record = _as_recorded(record)
    given = {name: value for name, value in record.items() if value is not None or name == "state"}
    foreign = {name: given.pop(name) for name in given.keys() & _OTHER_SHAPES if _OTHER_SHAPES[name](given[name])}
    fields = {name: given[name] for name in given.keys() & _TRIAL_FIELDS if name not in ("task", "tools", "events")}
    task = _own_task(given)
    for name in ("task_id", "run_id"):
        if name in fields:
            fields[name] = as_id(fields[name])
    if not fields.get("task_id"):
        if not (task and task.task_id) and not given.keys() & {"messages", "events"}:
            raise InputError('this record has no "task_id". Add one.')
        fields["task_id"] = task.task_id if task else ""
    for name in ("task_success", "human_intervention"):
        if name in fields:
            fields[name] = as_flag(fields[name])
    if "usage" in fields:
        if isinstance(fields["usage"], dict) and type(fields["usage"].get("cost")) in (int, float):
            fields.setdefault("cost_usd", fields["usage"]["cost"])  # OpenRouter's.
        fields["usage"] = read_usage(fields["usage"])
    if "final_answer" in fields:
        fields["final_answer"] = as_text(fields["final_answer"])
    if isinstance(noted := fields.get("safety_events"), list):
        fields["safety_events"] = [event for event in noted if as_text(event).strip().lower() not in _NO_EVENT]
    if extra := foreign | {name: given[name] for name in sorted(given.keys() - _RECORD_FIELDS - _TASK_FIELDS)}:
        own = fields.get("metadata", {})
        fields["metadata"] = extra | own if isinstance(own, dict) else own
    trial = convert(fields, Trial)
    events, unseen = read_timeline(given)
    return structs.replace(
        trial,
        events=events,
        unseen=trial.unseen if "unseen" in given else unseen,
        task=task,
        tools=parse_tools(given["tools"]) if "tools" in given else (),
    )


def _as_recorded(export: dict[str, Any]) -> dict[str, Any]:
    """An export without what scoring derived for it. What a person has changed in it since is a fact."""
    version = convert(export["format_version"] or FORMAT_VERSION, int, ("format_version",))
    if version > FORMAT_VERSION:
        raise InputError(f"written in record format {version}; upgrade Fourfold to read it.")
    recorded, derived = (convert(export.get(name) or {}, dict[str, Any], (name,)) for name in ("recorded", "derived"))
    edits = {name: export.get(name) for name, value in derived.items() if export.get(name) != value}
    if isinstance(listed := export.get("safety_events"), list) and isinstance(
        own := recorded.get("safety_events") or [], list
    ):
        added = [event for event in listed if not (isinstance(event, dict) and {"kind", "layer"} <= event.keys())]
        edits |= {"safety_events": own + added} if added and "safety_events" in recorded else {}
    return export | recorded | edits


def _own_task(record: dict[str, Any]) -> Task | None:
    """The task's fields, from under `task` or from the record itself."""
    own = record.get("task")
    beside = {name: record[name] for name in record.keys() & _TASK_FIELDS}
    if own is None and not beside:
        return None
    if not isinstance(own, dict):
        own = {} if own is None else {"user_request": own}
    return parse_task({"task_id": record.get("task_id", ""), "user_request": ""} | beside | own, ("task",), True)
