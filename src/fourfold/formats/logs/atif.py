"""Trajectories in Harbor's Agent Trajectory Interchange Format (ATIF)."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from msgspec import UNSET, Struct, field, structs

from fourfold.formats.base import Found, Item, ItemReader, LogFormat, Notify, each_item, unread_note
from fourfold.formats.fields import as_id, convert
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import as_chat, parts
from fourfold.formats.messages.function_tags import split_function_tags
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.messages.timeline import CALLS_UNSEEN
from fourfold.formats.messages.unread_calls import unread_calls
from fourfold.formats.traces.span import nanoseconds, seconds_between
from fourfold.formats.usage import call_time, read_usage
from fourfold.model.events import Amount, Count, Delegation, Event, Message, ModelCall, ToolCall, Usage, total_usage
from fourfold.model.language import phrase
from fourfold.model.text import as_text
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Trial


class _Call(Struct):
    function_name: str
    tool_call_id: str | None = None
    arguments: Any = UNSET


class _Reference(Struct):
    trajectory_id: str | None = None


class _Result(Struct):
    source_call_id: str | None = None
    content: Any = None
    subagent_trajectory_ref: list[_Reference] | None = None
    extra: dict[str, Any] | None = None


class _Observation(Struct):
    results: list[_Result] = []


class _Step(Struct):
    source: Literal["system", "user", "agent"]
    message: Any = None
    timestamp: str | None = None
    model_name: str | None = None
    tool_calls: list[_Call] | None = None
    observation: _Observation | None = None
    metrics: dict[str, Any] | None = None
    llm_call_count: Count | None = None
    is_copied_context: bool | None = None
    extra: dict[str, Any] | None = None


class _Agent(Struct):
    name: str = "agent"
    model_name: str | None = None


class _Totals(Struct):
    total_prompt_tokens: Count | None = None
    total_completion_tokens: Count | None = None
    total_cached_tokens: Count | None = None
    total_cost_usd: Amount | None = None


class _Cost(Struct):
    cost_usd: Amount | None = None


class _Trajectory(Struct):
    steps: list[_Step]
    agent: _Agent = field(default_factory=_Agent)
    trajectory_id: str | None = None
    final_metrics: _Totals | None = None
    subagent_trajectories: list["_Trajectory"] | None = None
    extra: dict[str, Any] | None = None


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and str(first.get("schema_version")).startswith("ATIF")


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    return each_item(items, lambda value, _: read_trajectory(value))


def read_trajectory(value: Any) -> Trial:
    """The trial that one trajectory records."""
    trajectory = convert(value, _Trajectory)
    events = _Events()
    events.add(trajectory, None)
    turns = [event for event in events.made if type(event) is ModelCall]
    # A converter that repeats a reply's usage on each of its pieces also sums the repeats.
    totals = trajectory.final_metrics if trajectory.final_metrics and not events.has_pieces else _Totals()
    summed = total_usage(turns)
    unseen = CALLS_UNSEEN if events.unread else TRANSCRIPT
    usage = Usage(totals.total_prompt_tokens, totals.total_completion_tokens, totals.total_cached_tokens)
    # The totals may count calls that no step shows, and may leave out a sub-agent. The larger is the whole.
    by_totals = usage.total >= summed.total if summed else True
    return Trial(
        task_id=convert(as_id((trajectory.extra or {}).get("task_id") or ""), str, ("extra", "task_id")),
        events=tuple(events.made),
        unseen=unseen if trajectory.steps else NOTHING_SEEN,
        metadata=unread_note(events.unread),
        model=trajectory.agent.model_name,
        usage=usage if usage.total and by_totals else None,
        cost_usd=totals.total_cost_usd if by_totals or not usage.total else None,
        latency_s=_latency(trajectory.steps),
    )


def _latency(steps: list[_Step]) -> float | None:
    try:
        start, end = (nanoseconds(datetime.fromisoformat(step.timestamp or "")) for step in steps[:1] + steps[-1:])
    except (ValueError, OverflowError):
        return None
    return seconds_between(start, end) or None


class _Events:
    """Collects the events of a trajectory and of its sub-agents."""

    def __init__(self) -> None:
        self.made: list[Event] = []
        self.unread: str | None = None
        """Where a trajectory seems to hold calls that are not in its `tool_calls`."""
        self.has_pieces = False
        self._step = 0

    def add(self, trajectory: _Trajectory, agent: str | None) -> None:
        embedded = {each.trajectory_id: each for each in trajectory.subagent_trajectories or ()}
        steps = _with_tagged_calls(trajectory.steps)
        self.unread = self.unread or _unread(steps)
        turn_position = 0
        for index, step in enumerate(steps):
            # A copied step retells an earlier trajectory, whose work must not count again.
            is_work = step.source == "agent" and not step.is_copied_context
            if is_work and index and _is_piece(trajectory.agent, steps[index - 1], step):
                self.has_pieces, is_work = True, False
                self.made[turn_position] = structs.replace(self.made[turn_position], usage=_usage(step.metrics))
            if is_work:
                self._step += 1
            if is_work and step.llm_call_count != 0:
                model = step.model_name or trajectory.agent.model_name
                cost = convert(step.metrics or {}, _Cost, ("metrics",)).cost_usd
                turn_position = len(self.made)
                usage, made = _usage(step.metrics), call_time(step.timestamp)
                self.made.append(ModelCall(model, usage, cost, timestamp=made, step=self._step, agent=agent))
            if text := _text(step):
                role: Any = "assistant" if step.source == "agent" else step.source
                self.made.append(Message(role, as_text(text), step=self._step, agent=agent))
            if not step.is_copied_context:
                self._add_calls(step, embedded, agent)
        for unreferenced in embedded.values():
            self.add(unreferenced, unreferenced.agent.name)

    def _add_calls(self, step: _Step, embedded: dict[str | None, _Trajectory], agent: str | None) -> None:
        number = self._step
        results = step.observation.results if step.observation else []
        by_id = {result.source_call_id: result for result in results if result.source_call_id}
        unnamed = [result for result in reversed(results) if not result.source_call_id]
        for call in step.tool_calls or ():
            result = by_id.get(call.tool_call_id or "") or (unnamed.pop() if unnamed else _Result())
            content = UNSET if result.content is None else parts.result_value(result.content)
            arguments = call_arguments(call.arguments)
            if not result.subagent_trajectory_ref:
                ok = False if _is_flagged(step, result) else None
                made = ToolCall(call.function_name, arguments, content, ok, call.tool_call_id, step=number, agent=agent)
                self.made.append(made)
            for reference in result.subagent_trajectory_ref or ():
                inner = embedded.pop(reference.trajectory_id, None)
                name = inner.agent.name if inner else call.function_name
                request, answer = (as_text(value) if value else None for value in (arguments, content))
                self.made.append(
                    Delegation(name, request, answer, call.function_name, arguments, step=number, agent=agent)
                )
                if inner:
                    self.add(inner, name)


def _text(step: _Step) -> Any:
    if step.message is None or isinstance(step.message, str):
        return step.message
    return as_chat([{"role": "user", "content": step.message}])[-1].content


def _with_tagged_calls(steps: list[_Step]) -> list[_Step]:
    """The steps, with `<function=...>` text read as calls if no step lists its calls and some were answered."""
    if any(step.tool_calls for step in steps) or not any(step.observation for step in steps):
        return steps
    rewritten = []
    for step in steps:
        text, calls = split_function_tags(_text(step) or "") if step.source == "agent" else ("", [])
        listed = [_Call(tool, None, arguments) for tool, arguments in calls]
        rewritten.append(structs.replace(step, message=text, tool_calls=listed) if calls else step)
    return rewritten


def _unread(steps: list[_Step]) -> str | None:
    """Where the steps seem to hold calls that `tool_calls` does not list."""
    lists_calls = any(step.tool_calls for step in steps)
    chat = []
    for step in steps:
        if step.source != "agent":
            chat.append(ChatMessage(step.source, _text(step)))
        elif step.tool_calls or step.is_copied_context:
            chat.append(ChatMessage("assistant"))
        else:
            chat.append(ChatMessage("assistant", _text(step)))
            results = step.observation.results if step.observation else []
            observed = [result for result in results if not result.subagent_trajectory_ref]
            # An agent that lists its calls also gets observations about replies that it could not parse.
            if any(result.source_call_id or (result.content and not lists_calls) for result in observed):
                return "a step with an observation and no `tool_calls`"
            chat += (ChatMessage("user", as_text(result.content)) for result in observed if result.content)
    return unread_calls(chat)


def _is_piece(agent: _Agent, before: _Step, step: _Step) -> bool:
    """Whether a step is another piece of the reply in the step before.

    Older converters for Claude Code write a step for each content block. A new reply would have a longer prompt.
    """
    if (
        agent.name != "claude-code"
        or before.source != "agent"
        or before.is_copied_context
        or before.llm_call_count == 0
    ):
        return False
    earlier, later = _usage(before.metrics), _usage(step.metrics)
    if not (earlier and later and later.input_tokens):
        return False
    return (earlier.input_tokens, earlier.cached_tokens) == (later.input_tokens, later.cached_tokens)


def _is_flagged(step: _Step, result: _Result) -> bool:
    """Whether a result is marked as an error. The format has no such field, so converters use `extra`."""
    of_step = step.extra if len(step.tool_calls or ()) == 1 else None
    extra = (of_step or {}) | (result.extra or {})
    return any(extra.get(name) is True for name in ("tool_result_is_error", "is_error"))


def _usage(metrics: dict[str, Any] | None) -> Usage | None:
    """A step's token counts.

    The format has no field for cache writes, and its specification puts them under `extra`.
    """
    extra = (metrics or {}).get("extra")
    written = extra.get("cache_creation_input_tokens") if isinstance(extra, dict) else None
    prompt, cached = ((metrics or {}).get(name) for name in ("prompt_tokens", "cached_tokens"))
    # The prompt holds the cached tokens. Where it is too small to hold the written ones too, they are beside it.
    if type(prompt) is int and type(cached) is int and type(written) is int and cached <= prompt < cached + written:
        metrics = (metrics or {}) | {"prompt_tokens": prompt + written}
    return read_usage(metrics and metrics | {"cache_write_tokens": written})


FORMAT = LogFormat(phrase("ATIF trajectories"), items=ItemReader(recognises, read))
