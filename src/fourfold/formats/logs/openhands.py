"""OpenHands' logs: a list of events, a folder with a file for each, or the `output.jsonl` of an evaluation."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify
from fourfold.formats.fields import convert
from fourfold.formats.logs.agent_timeline import (
    AgentTimeline,
    each_run,
    elapsed_seconds,
    field_at,
    file_items,
    first_record,
    text_of,
)
from fourfold.formats.logs.openhands_sdk import add_sdk_events, error_stop, is_sdk_event
from fourfold.formats.messages import as_chat
from fourfold.formats.usage import call_time, read_usage
from fourfold.model.events import Amount, ModelCall, total_usage
from fourfold.model.language import phrase
from fourfold.model.trial import Stop, Trial

_NO_CALL = ("null", "change_agent_state", "recall", "condensation", "condensation_request", "initialize", "start")
_ANSWERS = ("message", "finish", "reject")
_EVENT_FILE = re.compile(r"(?:event-)?(\d+)(?:-[\w-]+)?\.json")


class _CallMetadata(Struct):
    function_name: str | None = None
    tool_call_id: str | None = None
    model_response: dict[str, Any] | None = None


class _Event(Struct):
    id: int | str | None = None
    source: str | None = None
    action: str | None = None
    args: dict[str, Any] = {}
    observation: str | None = None
    cause: int | str | None = None
    content: Any = ""
    extras: dict[str, Any] = {}
    tool_call_metadata: _CallMetadata | None = None


class _Metrics(Struct):
    model_name: str | None = None
    accumulated_cost: Amount | None = None
    accumulated_token_usage: dict[str, Any] | None = None


class _Output(Struct):
    history: list[dict[str, Any] | list[dict[str, Any]]] | None = None
    """Early versions list pairs of an action and its observation."""
    instance_id: str | int = ""
    metrics: dict[str, Any] | None = None
    error: str | None = None
    metadata: Any = None
    report: Any = None
    test_result: Any = None


def recognises(first: Any) -> bool:
    return _is_event(first) or _is_output(first)


def _is_event(value: Any) -> bool:
    if field_at(value, "source") not in ("user", "agent", "environment"):
        return False
    return is_sdk_event(value) or value.keys() >= {"action", "args"} or value.keys() >= {"observation", "extras"}


def _is_output(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"instance_id", "history", "test_result"}


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    rest = iter(items)
    first, place = next(rest)
    if _is_output(first):
        return each_run(chain([(first, place)], rest), _trial, notify)
    events, path = [first, *(value for value, _ in rest)], Path(place.file)
    if len(events) == 1 and _is_event_file(path):
        files = sorted(filter(_is_event_file, path.parent.iterdir()), key=_event_number)
        events = [value for file in files for value, _ in file_items(file, notify)]
        stats = first_record(path.parent.parent / "base_state.json").get("stats")
        return each_run([({"history": events, "metrics": stats}, Location(place.file))], _trial, notify)
    return each_run([({"history": events}, Location(place.file))], _trial, notify)


def _trial(value: Any, _: Location) -> Trial:
    output, timeline = convert(value, _Output), AgentTimeline()
    records = [event for each in output.history or () for event in (each if isinstance(each, list) else [each])]
    stop = (add_sdk_events if any(map(is_sdk_event, records)) else _add_events)(records, timeline)
    spent = _metrics(output.metrics or _latest_metrics(records))
    used = [(each, usage) for each in spent if (usage := read_usage(each.accumulated_token_usage)) and usage.total]
    models = {each.model_name for each, _ in used} - {None, "default"}
    named = text_of(field_at(output.metadata, "llm_config", "model") or field_at(output.metadata, "llm", "model"))
    resolved = field_at(output.report or field_at(output.test_result, "report"), "resolved")
    return timeline.trial(
        task_id=str(output.instance_id),
        task_success=resolved if isinstance(resolved, bool) else None,
        model=models.pop() if len(models) == 1 else None if models else named or None,
        usage=total_usage([ModelCall(usage=usage) for _, usage in used]),
        cost_usd=sum(each.accumulated_cost or 0 for each in spent) or None,
        latency_s=elapsed_seconds(record.get("timestamp") for record in records),
        stop=None if resolved is True else error_stop(output.error) if output.error else stop,
    )


def _latest_metrics(records: list[dict[str, Any]]) -> Any:
    """The last of the running totals that events carry."""
    for record in reversed(records):
        state = record.get("value")
        stats = state if record.get("key") == "stats" else field_at(state, "stats")
        if found := record.get("llm_metrics") or stats:
            return found
    return {}


def _metrics(totals: Any) -> list[_Metrics]:
    """The totals of each model that was used. The SDK keeps those of its condenser apart."""
    by_use = field_at(totals, "usage_to_metrics") or field_at(totals, "service_to_metrics") or {"agent": totals}
    return list(convert(by_use, dict[str, _Metrics], ("metrics",)).values())


def _add_events(records: list[dict[str, Any]], timeline: AgentTimeline) -> Stop | None:
    """Add the actions and observations of OpenHands 0.x. Returns the error that they end on, if any."""
    response_id, stop = None, None
    call_ids: set[str] = set()
    for record in records:
        event = convert(record, _Event)
        if event.action is None and event.observation is None:
            timeline.pass_over(record.get("kind") or record.get("type"), record, ("source",))
        elif event.observation == "agent_state_changed":
            if event.extras.get("agent_state") == "error":
                stop = error_stop(str(event.extras.get("reason") or "error"))
        elif event.observation:
            _add_observation(event, timeline, call_ids)
        elif event.action == "system" or (event.action == "message" and event.source != "agent"):
            timeline.say("user" if event.action == "message" else "system", text_of(event.args.get("content")))
        elif event.action not in _NO_CALL and event.source != "agent":
            timeline.call(str(event.action), event.args, str(event.id), by_user=True)
            call_ids.add(str(event.id))
        elif event.action not in _NO_CALL:
            response = (event.tool_call_metadata and event.tool_call_metadata.model_response) or {}
            if not response.get("id") or response["id"] != response_id:
                usage, model = read_usage(response.get("usage")), text_of(response.get("model")) or None
                timeline.begin_turn(model, usage, timestamp=call_time(response.get("created")))
            response_id, stop = response.get("id"), None
            _add_action(event, response, timeline, call_ids)
    return stop


def _add_action(event: _Event, response: dict[str, Any], timeline: AgentTimeline, call_ids: set[str]) -> None:
    args = event.args
    timeline.say("assistant", text_of(args.get("thought")))
    if event.action in _ANSWERS:
        answer = args.get("content") or args.get("final_thought") or field_at(args, "outputs", "content")
        timeline.say("assistant", text_of(answer))
        return
    metadata = event.tool_call_metadata or _CallMetadata()
    asked = as_chat([response])[0].calls() if response.get("choices") else []
    own = {name: value for name, value in args.items() if name != "thought"}
    arguments = next((given for _, given, call_id in asked if call_id == metadata.tool_call_id), own)
    timeline.call(metadata.function_name or str(event.action), arguments, str(event.id))
    call_ids.add(str(event.id))


def _add_observation(event: _Event, timeline: AgentTimeline, call_ids: set[str]) -> None:
    exit_code = field_at(event.extras, "metadata", "exit_code")
    exit_code = event.extras.get("exit_code") if exit_code is None else exit_code
    if event.observation in ("error", "user_rejected") or event.extras.get("error"):
        ok: bool | None = False
    elif event.observation in ("read", "edit", "write"):
        ok = not text_of(event.content).startswith("ERROR")
    else:
        ok = None if exit_code is None else exit_code == 0
    if str(event.cause) in call_ids or event.observation in ("run", "run_ipython", "edit", "write"):
        timeline.result(str(event.cause), event.content, ok)


def _is_event_file(path: Path) -> bool:
    return path.parent.name == "events" and bool(_EVENT_FILE.fullmatch(path.name))


def _event_number(path: Path) -> int:
    return int(path.stem.removeprefix("event-").partition("-")[0])


def _companions(paths: set[Path]) -> set[Path]:
    """The files of conversations that are kept an event to a file, apart from the first event of each."""
    firsts: dict[Path, Path] = {}
    for path in sorted(filter(_is_event_file, paths), key=_event_number):
        firsts.setdefault(path.parent.parent, path)
    conversations = {folder: path for folder, path in firsts.items() if _is_event(first_record(path))}
    of_events = {path for path in paths if path.parent.name in ("events", "event_cache")}
    found = {path for path in of_events if path.parent.parent in conversations}
    found |= {folder / name for folder in conversations for name in ("base_state.json", "metadata.json", "meta.json")}
    return found - set(conversations.values())


FORMAT = LogFormat(
    phrase("logs of OpenHands"), ItemReader(recognises, read, items_stand_alone=False), companions=_companions
)
