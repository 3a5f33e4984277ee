"""The spans of one trace as trees of activities, with each model call and tool call in them once."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from fourfold.formats.traces.activity import Activity
from fourfold.formats.traces.conventions import is_evaluator, read_span
from fourfold.formats.traces.dedupe import distinct, unwrap
from fourfold.formats.traces.labels import TraceLabels, conversation_id, own_labels, to_labels
from fourfold.formats.traces.span import Span
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.patterns import quote
from fourfold.model.text import as_text

MAX_DEPTH = 200


class Episode(Struct):
    """A period of an agent's work: a trace, or the part of one that was spent on one task."""

    roots: list[Activity]
    labels: TraceLabels
    conversation: str | None
    trace_id: str
    unread: str | None
    """Where the trace has calls that its spans do not show."""

    @property
    def start(self) -> int:
        return self.roots[0].start


def episodes(spans: Iterable[Span]) -> list[Episode]:
    """The episodes of one trace. There are none if it shows no agent at work."""
    by_id = {span.id: span for span in sorted(spans, key=lambda span: (span.start, span.end))}
    children: dict[str, list[Span]] = {}
    for span in by_id.values():
        children.setdefault(span.parent_id if span.parent_id in by_id else "", []).append(span)
    roots = children.pop("", [])
    if len(list(_below(roots, children))) < len(by_id):
        raise InputError(tr("some spans of this trace are their own ancestors. Export it again."))
    labels = {span.id: found for span in by_id.values() if (found := own_labels(span.attributes))}
    unread = _unread(by_id)
    made = []
    for group in _by_task(roots, children, labels):
        activities = distinct([_activity(span, children, 1) for span in group if not is_evaluator(span)])
        if any(each.kind != "other" for root in activities for each in root.walk()):
            inside = list(_below(group, children))
            found = own_labels(group[0].resource)
            for span in (*_above(group[0], by_id), *reversed(inside)):
                found |= labels.get(span.id, {})
            conversation = next(filter(None, map(conversation_id, inside)), None)
            conversation = conversation and as_text(conversation)
            made.append(Episode(activities, to_labels(found), conversation, group[0].trace_id, unread))
    return made


def _unread(by_id: dict[str, Span]) -> str | None:
    for span in by_id.values():
        if span.hides_call:
            return f"the span {quote(span.name)}"
        if any(related not in by_id for related in span.related_ids):
            return "a run that the export leaves out"
    return None


def _below(spans: list[Span], children: dict[str, list[Span]]) -> Iterable[Span]:
    stack = spans[::-1]
    while stack:
        span = stack.pop()
        yield span
        stack += reversed(children.get(span.id, ()))


def _above(span: Span, by_id: dict[str, Span]) -> list[Span]:
    ancestors = []
    while span.parent_id and span.parent_id in by_id:
        span = by_id[span.parent_id]
        ancestors.append(span)
    return ancestors[::-1]


def _by_task(roots: list[Span], children: dict[str, list[Span]], labels: dict[str, dict[str, Any]]) -> list[list[Span]]:
    """Group a trace's top spans by the trial that they belong to.

    A script that loops over tasks inside one span makes one trace of many trials.
    """
    groups: dict[str, list[Span]] = {}
    stack = roots[::-1]
    while stack:
        span = stack.pop()
        if "task_id" in (own := labels.get(span.id, {})):
            # Labels on calls only repeat those of a run. Each enclosing span that has one is an attempt of its own.
            attempt = span.id if span.id in children and span.parent_id and _encloses(span) else None
            groups.setdefault(as_text([own["task_id"], own.get("trial"), attempt]), []).append(span)
        else:
            stack += reversed(children.get(span.id, ()))
    if len(groups) > 1:
        return list(groups.values())
    return [roots] if roots else []


def _encloses(span: Span) -> bool:
    return not any(name.startswith(("gen_ai.", "openinference.", "ai.", "traceloop.")) for name in span.attributes)


def _with_helpers_inside(siblings: list[Activity]) -> list[Activity]:
    """The activities, with each agent that worked for a tool of the agent before it moved inside that tool.

    OpenLLMetry puts such an agent beside its caller, where its last words would pass for the answer. No span records a
    delegation, so the tool stays a tool.
    """
    kept: list[Activity] = []
    for activity in siblings:
        caller = kept[-1] if kept and kept[-1].kind == activity.kind == "agent" else None
        tools = caller.walk() if caller and activity.end < caller.end else ()
        if tool := next((each for each in tools if each.kind == "tool" and _worked_for(activity, each)), None):
            tool.children += activity.children
        else:
            kept.append(activity)
    return kept


def _worked_for(agent: Activity, tool: Activity) -> bool:
    """Whether an agent ran while a tool did, and was asked what the tool was given."""
    if not (tool.start <= agent.start <= agent.end <= tool.end and isinstance(tool.arguments, dict)):
        return False
    inputs = next((each.inputs for each in agent.walk() if each.inputs), [])
    return any(message.role == "user" and message.content in tool.arguments.values() for message in inputs)


def _activity(span: Span, children: dict[str, list[Span]], depth: int) -> Activity:
    if depth > MAX_DEPTH:
        raise InputError(
            tr(
                "spans are nested more than {max_depth} deep. End each span before the next one starts.",
                max_depth=MAX_DEPTH,
            )
        )
    activity = read_span(span)
    below = (child for child in children.get(span.id, ()) if not is_evaluator(child))
    activity.children = _with_helpers_inside(distinct([_activity(child, children, depth + 1) for child in below]))
    if activity.kind in ("model", "tool"):
        unwrap(activity)
    return activity
