"""Trajectories of mini-swe-agent. In 1.x a command stands in the reply's text, and in 2.x it is most often a call."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify
from fourfold.formats.fields import convert
from fourfold.formats.logs.agent_timeline import AgentTimeline, each_run, field_at, split_runs, text_of
from fourfold.formats.messages import as_chat
from fourfold.formats.stops import stop_of
from fourfold.formats.usage import call_time, read_usage, usage_in_reply
from fourfold.model.events import Amount
from fourfold.model.language import phrase
from fourfold.model.trial import Stop, Trial

_SYSTEM_PROMPT = re.compile(r"mswea_bash_command|Your response must contain exactly ONE bash code block")
_COMMAND = re.compile(
    r"```(?:bash|mswea_bash_command)[^\S\n]*\n(.*?)(\n```|\Z)"
    r"|<(?:bash_code|mswea_bash_command)>(.*?)(</(?:bash_code|mswea_bash_command)>|\Z)",
    re.DOTALL,
)
_RETURN_CODE = re.compile(r'<returncode>(-?\d+)</returncode>|\A\{\s*"returncode": (-?\d+)')
_NOT_RUN = ("The last command <command>", "Command not executed", "Commands not executed")
_REQUEST = re.compile(r"Please solve this issue: (.*?)\n\nYou can execute bash commands", re.DOTALL)


class _Extra(Struct):
    actions: list[dict[str, Any]] | None = None
    response: Any = None
    cost: Amount | None = None
    timestamp: Any = None
    returncode: int | None = None
    interrupt_type: str | None = None
    exit_status: str | None = None


class _Stats(Struct):
    instance_cost: Amount | None = None


class _Info(Struct):
    exit_status: str | None = None
    model_stats: _Stats = field(default_factory=_Stats)
    config: Any = None


class _Trajectory(Struct):
    messages: list[dict[str, Any]]
    info: _Info = field(default_factory=_Info)
    instance_id: str | int | None = None


def recognises(first: Any) -> bool:
    if field_at(first, "role") == "system":  # The first versions saved only the messages.
        return "task_id" not in first and bool(_SYSTEM_PROMPT.search(text_of(first.get("content"))))
    if str(field_at(first, "trajectory_format")).startswith("mini-swe-agent"):
        return True
    return field_at(first, "info", "model_stats") is not None and "messages" in first and "task_id" not in first


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    return each_run(split_runs(items, recognises), _trial, notify)


def _trial(values: list[Any], _: Location) -> Trial:
    is_whole = len(values) == 1 and "role" not in values[0]
    trajectory = convert(values[0] if is_whole else {"messages": values}, _Trajectory)
    timeline, status = AgentTimeline(), trajectory.info.exit_status
    model = text_of(field_at(trajectory.info.config, "model", "model_name")) or None
    waiting: list[str | None] = []
    stand_in = _stand_in_for_submission(trajectory.messages)
    for message in trajectory.messages:
        extra = convert(message.get("extra") or {}, _Extra, ("messages", "extra"))
        role, text = message.get("role"), text_of(message.get("content") or message.get("output"))
        if role == "assistant" or message.get("object") == "response":
            _begin_turn(message, extra, model, timeline)
            waiting = _add_reply(message, extra, timeline)
        elif role == "exit":
            status = status or extra.exit_status
            if waiting and extra.exit_status == "Submitted":
                timeline.result(waiting.pop(0), text, True)
        elif extra.interrupt_type == "FormatError":
            _begin_turn(message, extra, model, timeline)  # 2.x keeps no other trace of a reply that it refused.
            timeline.say("system", text)
        elif role == "tool" or message.get("type") == "function_call_output" or (waiting and role == "user"):
            expected = waiting.pop(0) if waiting else None
            call_id = message.get("tool_call_id") or message.get("call_id") or expected
            submits = message is trajectory.messages[-1] and status in (None, "Submitted")
            ok = _worked(text, extra)
            if message is stand_in:
                text, ok = text_of(trajectory.messages[-1].get("content")), True
            timeline.result(call_id and str(call_id), text, True if ok is None and submits else ok)
        elif role in ("system", "user"):
            _add_prompt(role, text, timeline)
        else:
            timeline.pass_over(role or message.get("type"), message)
    return timeline.trial(
        task_id=str(trajectory.instance_id or ""),
        cost_usd=trajectory.info.model_stats.instance_cost or None,
        stop=_stop(status),
    )


def _stand_in_for_submission(messages: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The result that calls the submitting command not executed. It did run, but ended the agent before it returned."""
    if not messages or field_at(messages[-1], "extra", "exit_status") != "Submitted":
        return None
    found = None
    for message in reversed(messages[:-1]):
        if field_at(message, "extra", "exception_info") != "action was not executed":
            break
        found = message
    return found


def _begin_turn(message: dict[str, Any], extra: _Extra, model: str | None, timeline: AgentTimeline) -> None:
    response = extra.response if isinstance(extra.response, dict) else message
    usage = read_usage(usage_in_reply(response))
    model = text_of(response.get("model")) or model
    timeline.begin_turn(model, usage, extra.cost or None, timestamp=call_time(extra.timestamp))


def _add_reply(message: dict[str, Any], extra: _Extra, timeline: AgentTimeline) -> list[str | None]:
    """Add a reply's text and commands, and return the ids of its calls."""
    chat = as_chat([{name: value for name, value in message.items() if name != "extra"}])
    text, calls = chat[0].content or "", chat[0].calls()
    timeline.unread = timeline.unread or chat[0].unread_calls
    if not calls:
        commands = _commands(text) if extra.actions is None else [each.get("command") for each in extra.actions]
        calls = [("bash", {"command": each}, f"{timeline.step}.{number}") for number, each in enumerate(commands)]
        text = _COMMAND.sub("", text).strip() if calls else text
    timeline.say("assistant", text)
    for call in calls:
        timeline.call(*call)
    return [call_id for _, _, call_id in calls]


def _commands(text: str) -> list[Any]:
    """The command in a reply's text. A reply with none or several is refused, and runs nothing."""
    found = [(each[1] or each[3] or "").strip() for each in _COMMAND.finditer(text) if each[2] or each[4]]
    return found if len(found) == 1 else []


def _add_prompt(role: str, text: str, timeline: AgentTimeline) -> None:
    """Add a message that answers no call. After the request, it is most often the agent's complaint about a reply."""
    if timeline.step and _RETURN_CODE.search(text):
        timeline.unread = timeline.unread or "the text of a reply"
    if role == "system" or (
        timeline.step and not text.startswith(("The user added a new task", "Interrupted by user"))
    ):
        timeline.say("system", text)
    elif request := _REQUEST.match(text):
        timeline.say("user", request[1])
        timeline.say("system", text[request.end(1) :].strip())
    else:
        timeline.say("user", text)


def _worked(text: str, extra: _Extra) -> bool | None:
    if extra.returncode is not None:
        return extra.returncode == 0
    if text.startswith(_NOT_RUN):
        return False
    found = _RETURN_CODE.search(text)
    return int(found[1] or found[2]) == 0 if found else None


def _stop(status: str | None) -> Stop | None:
    """The stop that an exit status stands for. Apart from a few, a status is the name of an exception."""
    if not status or status == "Submitted":
        return None
    if status in ("LimitsExceeded", "TimeExceeded"):
        return Stop("step_limit" if status == "LimitsExceeded" else "timeout", status)
    return Stop("harness", status) if status in ("KeyboardInterrupt", "UserInterruption") else stop_of(status)


FORMAT = LogFormat(phrase("mini-swe-agent trajectories"), ItemReader(recognises, read, items_stand_alone=False))
