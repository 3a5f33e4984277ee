"""Trajectories in Harbor's Agent Trajectory Interchange Format (ATIF)."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from msgspec import UNSET, Struct, field

from fourfold.formats.base import Found, Item, ItemReader, LogFormat, Notify, each_item
from fourfold.formats.fields import as_id, convert
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import as_chat, parts
from fourfold.formats.traces.span import nanoseconds, seconds_between
from fourfold.formats.usage import read_usage
from fourfold.model.events import Amount, Count, Delegation, Event, Message, ModelCall, ToolCall, Usage, total_usage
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
    totals, summed = trajectory.final_metrics or _Totals(), total_usage(turns)
    usage = Usage(totals.total_prompt_tokens, totals.total_completion_tokens, totals.total_cached_tokens)
    # The totals may count calls that no step shows, and may leave out a sub-agent. The larger is the whole.
    by_totals = usage.total >= summed.total if summed else True
    return Trial(
        task_id=convert(as_id((trajectory.extra or {}).get("task_id") or ""), str, ("extra", "task_id")),
        events=tuple(events.made),
        unseen=TRANSCRIPT if trajectory.steps else NOTHING_SEEN,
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
        self._step = 0

    def add(self, trajectory: _Trajectory, agent: str | None) -> None:
        embedded = {each.trajectory_id: each for each in trajectory.subagent_trajectories or ()}
        for step in trajectory.steps:
            # A copied step retells an earlier trajectory, whose work must not count again.
            is_work = step.source == "agent" and not step.is_copied_context
            if is_work:
                self._step += 1
            if is_work and step.llm_call_count != 0:
                model = step.model_name or trajectory.agent.model_name
                cost = convert(step.metrics or {}, _Cost, ("metrics",)).cost_usd
                self.made.append(ModelCall(model, _usage(step.metrics), cost, step=self._step, agent=agent))
            if text := as_chat([{"role": "user", "content": step.message}])[-1].content:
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
                made = ToolCall(
                    call.function_name, arguments, content, None, call.tool_call_id, step=number, agent=agent
                )
                self.made.append(made)
            for reference in result.subagent_trajectory_ref or ():
                inner = embedded.pop(reference.trajectory_id, None)
                name = inner.agent.name if inner else call.function_name
                request, answer = (as_text(value) if value else None for value in (arguments, content))
                self.made.append(Delegation(name, request, answer, step=number, agent=agent))
                if inner:
                    self.add(inner, name)


def _usage(metrics: dict[str, Any] | None) -> Usage | None:
    """A step's token counts.

    The format has no field for cache writes, and its specification puts them under `extra`.
    """
    extra = (metrics or {}).get("extra")
    written = extra.get("cache_creation_input_tokens") if isinstance(extra, dict) else None
    return read_usage(metrics and metrics | {"cache_write_tokens": written})


FORMAT = LogFormat("ATIF trajectories", items=ItemReader(recognises, read))
