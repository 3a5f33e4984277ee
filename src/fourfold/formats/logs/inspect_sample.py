"""One sample of an Inspect log. Its events are read, since its messages leave out what sub-agents did."""

from typing import Any

from msgspec import UNSET, Struct

from fourfold.formats.base import Location, run_name
from fourfold.formats.fields import convert
from fourfold.formats.messages import as_chat, parts, read_messages
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.stops import stop_of
from fourfold.formats.traces.activity import Activity
from fourfold.formats.traces.timeline_builder import TimelineBuilder
from fourfold.formats.usage import read_usage
from fourfold.model.events import Amount, Count, Event, Usage
from fourfold.model.text import as_text
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Stop, Trial

_SUBMIT = "Submit an answer for evaluation."
"""How Inspect describes its own answer tool, under whatever name."""
_VERDICTS = dict.fromkeys(("c", "yes", "true", "1", "1.0"), True)
_VERDICTS |= dict.fromkeys(("i", "p", "n", "no", "false", "0", "0.0"), False)


class _Problem(Struct):
    type: str = ""
    message: str = ""
    traceback: str | None = None


class _Choice(Struct):
    message: dict[str, Any]


class _Output(Struct):
    choices: list[_Choice] = []
    usage: dict[str, Any] | None = None


class _Definition(Struct):
    name: str
    description: str | None = None


class _ModelEvent(Struct):
    model: str | None = None
    input: list[dict[str, Any]] = []
    input_refs: list[tuple[Count, Count]] | None = None
    tools: list[_Definition] = []
    output: _Output | None = None
    error: str | None = None
    working_time: Amount | None = None


class _ToolEvent(Struct):
    function: str
    id: str | None = None
    arguments: Any = UNSET
    result: Any = UNSET
    error: _Problem | None = None
    failed: bool | None = None
    pending: bool | None = None
    working_time: Amount | None = None
    events: list[dict[str, Any]] = []


class _Frame(Struct):
    """What all events have, and what those that open a span or a step add."""

    event: str
    span_id: str | None = None
    id: str | None = None
    parent_id: str | None = None
    type: str | None = None
    name: str | None = None


class _Score(Struct):
    value: Any = None


class _Pool(Struct):
    messages: list[dict[str, Any]] = []


class _Cost(Struct):
    total_cost: Amount | None = None


class _Sample(Struct):
    id: str | int
    epoch: Count = 1
    input: Any = None
    messages: list[dict[str, Any]] = []
    events: list[dict[str, Any]] = []
    scores: dict[str, _Score] | None = None
    model_usage: dict[str, Any] = {}
    total_time: Amount | None = None
    error: _Problem | None = None
    limit: _Problem | None = None
    attachments: dict[str, str] = {}
    events_data: _Pool | None = None
    message_pool: list[dict[str, Any]] = []


def read_sample(value: Any, place: Location) -> Trial:
    sample = convert(value, _Sample)
    root, success = _Tree(sample).root, _success(sample.scores)
    if any(activity.kind == "model" for activity in root.walk()):
        weave = TimelineBuilder()
        weave.add([root])
        events, usage, model = weave.events(), None, None
    else:
        events, (model, usage) = _from_messages(sample), _lone_usage(sample)
    return Trial(
        task_id=str(sample.id),
        run_id=run_name(place),
        trial=max(sample.epoch - 1, 0),
        events=events,
        unseen=TRANSCRIPT if events else NOTHING_SEEN,
        task_success=success,
        model=model,
        usage=usage,
        latency_s=sample.total_time,
        stop=_stop(sample, success),
        metadata={"limit": sample.limit.type} if sample.limit else {},
    )


def _from_messages(sample: _Sample) -> tuple[Event, ...]:
    return read_messages([_named(message) for message in sample.messages])


def _lone_usage(sample: _Sample) -> tuple[str | None, Usage | None]:
    """With several models, one may be the scorer's."""
    if len(sample.model_usage) != 1:
        return None, None
    ((model, usage),) = sample.model_usage.items()
    return model, read_usage(usage)


def _named(message: dict[str, Any]) -> dict[str, Any]:
    """A result names its tool under `function`. A user's message may list the ids of the results that it follows."""
    return message | ({"name": message.get("function")} if message.get("role") == "tool" else {"tool_call_id": None})


def _success(scores: dict[str, _Score] | None) -> bool | None:
    """By the first scorer, as in Inspect's own headline. A number other than 0 or 1 says nothing either way."""
    value = next(iter(scores.values())).value if scores else None
    if isinstance(value, str):
        return _VERDICTS.get(value.lower())
    return bool(value) if value in (0, 1) else None


def _stop(sample: _Sample, success: bool | None) -> Stop | None:
    if sample.error:
        if "CancelledError" in sample.error.message:
            return Stop("harness", sample.error.message)
        return stop_of(sample.error.message, sample.error.traceback)
    # Inspect scores what was done within the limit, and counts a correct sample in its accuracy.
    if sample.limit is None or success:
        return None
    kind = sample.limit.type
    return Stop("user" if kind == "operator" else "timeout" if kind in ("time", "working") else "step_limit", kind)


class _Tree:
    """The sample's events as activities, without those of its scorers."""

    def __init__(self, sample: _Sample) -> None:
        self._attachments = sample.attachments
        pool = sample.events_data.messages if sample.events_data else sample.message_pool
        self._pool = [self._chat(message) for message in pool]
        self.root = Activity(kind="other", arguments=sample.input)
        self._add(sample.events, self.root)

    def _add(self, events: list[dict[str, Any]], root: Activity) -> None:
        spans: dict[str | None, Activity] = {}
        opened: list[Activity] = []
        for event in events:
            frame = convert(event, _Frame, ("events",))
            if frame.event == "step" and frame.type == "scorer":
                return  # Older logs have steps for spans, and end with the scorers'.
            parent = spans.get(frame.parent_id if frame.event == "span_begin" else frame.span_id, root)
            if frame.event == "span_begin":
                span = spans[frame.id] = Activity(
                    kind="agent" if frame.type == "agent" else "other", name=frame.name or ""
                )
                if frame.type not in ("scorers", "scorer"):
                    parent.children.append(span)
                if frame.type == "tool":
                    opened.append(span)
            elif frame.event == "model":
                parent.children.append(self._model(convert(event, _ModelEvent, ("events",))))
            elif frame.event == "tool":
                tool = convert(event, _ToolEvent, ("events",))
                # A tool's event follows the span that is opened for it, and is not always inside it.
                span = next((s for s in reversed(opened) if s.name == tool.function), Activity(kind="other"))
                if span.name:
                    opened = [other for other in opened if other is not span]
                else:
                    parent.children.append(span)
                self._tool(tool, span)

    def _model(self, event: _ModelEvent) -> Activity:
        listed = [self._chat(message) for message in event.input]
        listed += (messages for start, end in event.input_refs or () for messages in self._pool[start:end])
        output = event.output or _Output()
        return Activity(
            kind="model",
            inputs=[message for messages in listed for message in messages],
            outputs=as_chat([self._resolved(choice.message) for choice in output.choices[:1]]),
            model=event.model,
            usage=read_usage(output.usage),
            cost_usd=convert(output.usage or {}, _Cost, ("usage",)).total_cost,
            error=event.error,
            answer_tool=next((tool.name for tool in event.tools if self._resolved(tool.description) == _SUBMIT), None),
            duration_s=event.working_time,
        )

    def _chat(self, message: dict[str, Any]) -> list[ChatMessage]:
        return as_chat([self._resolved(_named(message))])

    def _tool(self, event: _ToolEvent, tool: Activity) -> None:
        tool.kind, tool.name, tool.call_id = "tool", event.function, event.id
        tool.arguments, tool.result = self._resolved(event.arguments), parts.result_value(self._resolved(event.result))
        if event.error or event.failed:
            tool.error = as_text(self._resolved(event.error.message)) if event.error else ""
        if event.pending:
            tool.kind = "other"
        tool.duration_s = event.working_time
        self._add(event.events, tool)

    def _resolved(self, value: Any) -> Any:
        """Long texts are stored once, as attachments."""
        if isinstance(value, str):
            is_attached = value.startswith(("attachment://", "tc://"))
            return self._attachments.get(value.partition("://")[2], value) if is_attached else value
        if isinstance(value, list):
            return [self._resolved(element) for element in value]
        return {name: self._resolved(each) for name, each in value.items()} if isinstance(value, dict) else value
