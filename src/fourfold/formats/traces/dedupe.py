"""One call that two instrumentations both recorded: one inside the other, side by side, or in traces of their own."""

from bisect import bisect_right
from collections.abc import Hashable

from msgspec import UNSET

from fourfold.formats.traces.activity import Activity

_MERGED_FIELDS = (
    "inputs",
    "outputs",
    "model",
    "usage",
    "cost_usd",
    "provider",
    "response_id",
    "call_id",
    "arguments",
    "result",
)
_NEIGHBOURS = 16
"""How many calls may have started between the two records of one."""


def unwrap(outer: Activity) -> None:
    """Leave one record of a model call or tool call that has another inside it."""
    inner = [each for each in _nearest(outer) if each.kind == outer.kind]
    if outer.kind == "tool":
        for same in (each for each in inner if each.name == outer.name):
            _fill(outer, same)
            outer.error = same.error if outer.error is None and len(inner) == 1 else outer.error
            outer.paused |= same.paused
            same.kind, same.error = "other", None
    elif inner:
        if len([each for each in inner if each.error is None]) <= 1:
            inner[-1].inputs, inner[-1].outputs = outer.inputs or inner[-1].inputs, outer.outputs or inner[-1].outputs
            _fill(inner[-1], outer)
        outer.kind = "other"
    elif not outer.usage and any(each.kind == "model" for child in outer.children for each in child.walk()):
        outer.kind = "other"  # It only encloses an agent's work, and is marked as a model call by mistake.


def _nearest(activity: Activity) -> list[Activity]:
    """The calls and agents below an activity that have only steps of other kinds in between."""
    return [found for child in activity.children for found in (_nearest(child) if child.kind == "other" else [child])]


def distinct(siblings: list[Activity]) -> list[Activity]:
    """The activities, with two records of one call merged into the first."""
    kept: list[Activity] = []
    for activity in siblings:
        neighbours = kept[-_NEIGHBOURS:] if activity.kind == "model" else ()
        if original := next((other for other in neighbours if _is_same_call(other, activity)), None):
            _fill(original, activity)
            original.children += activity.children
        else:
            kept.append(activity)
    return kept


def duplicate_roots(roots: list[Activity]) -> set[int]:
    """The `id` of each model call that is a root, and that another trace also holds.

    A framework's instrumentation need not make its span the current one, and the client's then starts its own trace.
    """
    lone = [root for root in roots if root.kind == "model" and root.usage and not _nearest(root)]
    if not lone:
        return set()
    recorded: dict[Hashable, list[Activity]] = {}
    calls = (each for root in roots for each in root.walk() if each.kind == "model" and each.usage)
    for call in sorted(calls, key=_start):
        for key in _match_keys(call):
            recorded.setdefault(key, []).append(call)
    found: set[int] = set()
    for root in lone:
        earlier: list[Activity] = []
        for key in _match_keys(root):
            position = bisect_right(recorded[key], root.start, key=_start)
            earlier += recorded[key][max(0, position - _NEIGHBOURS) : position]
        if original := next(
            (other for other in earlier if id(other) not in found and _is_same_call(other, root)), None
        ):
            _fill(original, root)
            found.add(id(root))
    return found


def _start(activity: Activity) -> int:
    return activity.start


def _match_keys(model: Activity) -> list[Hashable]:
    """The keys that another record of the call would share.

    A client's own span may have the response's id and no content.
    """
    keys = [_reply(model)]
    if model.response_id:
        keys.append((model.usage and model.usage.total, model.response_id))
    return keys


def _reply(model: Activity) -> Hashable:
    said = ((message.content or "", *(call[2] for call in message.calls())) for message in model.outputs or ())
    return model.usage and model.usage.total, repr(list(said))


def _is_same_call(earlier: Activity, later: Activity) -> bool:
    if not (earlier.kind == later.kind == "model" and later.start < earlier.end):
        return False
    if (earlier.emitter, earlier.name) == (later.emitter, later.name):
        return False
    if earlier.response_id and later.response_id:
        return earlier.response_id == later.response_id
    same_tokens = earlier.usage and later.usage and earlier.usage.total == later.usage.total
    return bool(same_tokens) and earlier.emitter != later.emitter


def _fill(kept: Activity, other: Activity) -> None:
    """Copy into `kept` what only `other` recorded."""
    for name in _MERGED_FIELDS:
        if getattr(kept, name) is (UNSET if name in ("arguments", "result") else None):
            setattr(kept, name, getattr(other, name))
    kept.tools = kept.tools or other.tools
    kept.wants_tools |= other.wants_tools
    if kept.usage and other.usage and kept.usage.cached_tokens is None and other.usage.cached_tokens is not None:
        kept.usage = other.usage
