"""Actions that came too early, and so made a call that was still needed impossible."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.analysis.diagnosis.signals import Signal
from fourfold.analysis.diagnosis.turning_points import says_it_cannot
from fourfold.model.language import phrase
from fourfold.model.patterns import name_matches
from fourfold.scoring.context import Call

_IDENTIFIER = re.compile(r"(?:^|_)(?:id|number|no|key|path|file|name)$|[a-z]I[dD]$|番号$|ID$")
_WRONG_STATE = re.compile(
    r"already|no longer|\bnon-|status|state\b|locked|closed|can ?not be \w+ed"
    r"|済み|すでに|既に|状態|ステータス",
    re.IGNORECASE,
)


def is_identifier(name: str) -> bool:
    """Whether an argument is named as one that identifies something."""
    return bool(_IDENTIFIER.search(name))


def _object_argument(arguments: Any) -> str | None:
    """The argument that names what a call acts on: the first that is named as an identifier, or else the only one."""
    if not isinstance(arguments, dict):
        return None
    names = [name for name, value in arguments.items() if type(value) in (str, int)]
    only = names[0] if len(names) == len(arguments) == 1 else None
    return next((name for name in names if is_identifier(name)), only)


def with_blocking_actions(evidence: Evidence, signals: list[Signal]) -> list[Signal]:
    """The signals, with one more for each action that blocked a needed call. The rejection then follows from it."""
    by_place: dict[tuple[int | None, str | None], list[Signal]] = {}
    for signal in signals:
        by_place.setdefault((signal.step, signal.tool), []).append(signal)

    def too_early(action: Call, needed: str) -> Signal:
        message = phrase("{call} ran first, after which {tool} could not be done", call=action.shown, tool=needed)
        # An action that was wrong in itself is not cured by making it later.
        wrong = tuple(other.key for other in by_place.get((action.event.step, action.tool), ()) if other.explains)
        return Signal("premature_action", message, action.event.step, action.tool, needed, follows=wrong)

    result = []
    blocking: dict[tuple[int, str], Signal] = {}
    rejected: dict[tuple[str | None, int | None], Call] = {
        (call.tool, call.event.step): call for call in reversed(evidence.calls) if call.ok is False
    }
    for signal in signals:
        if signal.kind == "tool_failed" and signal.explains and signal.blame != "tool":
            for earlier in _blockers_of_rejected(evidence, rejected[signal.tool, signal.step], signal):
                origin = blocking[earlier.index, signal.tool or ""] = too_early(earlier, signal.tool or "")
                signal = structs.replace(signal, follows=(origin.key,))
        result.append(signal)
    for earlier, tool in _blockers_of_untried(evidence):
        blocking.setdefault((earlier.index, tool), too_early(earlier, tool))
    return [*result, *blocking.values()]


def _blockers_of_rejected(evidence: Evidence, call: Call, error: Signal) -> list[Call]:
    """The last action on the object of a rejected call, if the call was right or the error speaks of a state."""
    needed = [pattern for pattern in evidence.unmet if name_matches(pattern.tool, call.tool)]
    if evidence.task.expected_calls is not None and not needed:
        return []
    was_right = any(pattern.reads_arguments and pattern.accepts(call.event.arguments) for pattern in needed)
    if not was_right and not _WRONG_STATE.search(error.subject or ""):
        return []
    actions = _actions_on(evidence, call.event.arguments)
    earlier = bisect_left(actions, call.index, key=lambda action: action.index)
    return [actions[earlier - 1]] if earlier and actions[earlier - 1].tool != call.tool else []


def _blockers_of_untried(evidence: Evidence) -> Iterator[tuple[Call, str]]:
    """Actions that the task expects after a call on the same object, which the agent then said it could not make."""
    expected = evidence.task.expected_calls or ()
    missing = {finding.tool for finding in evidence.missing_actions if finding.detail is None}
    for place, pattern in enumerate(expected):
        if pattern.tool in missing and pattern in evidence.unmet:
            due_later = {later.tool for later in expected[place + 1 :]} - {pattern.tool}
            for action in _actions_on(evidence, pattern.arguments):
                if action.tool in due_later and says_it_cannot(evidence, after=action.event.step):
                    yield action, pattern.tool


def _actions_on(evidence: Evidence, arguments: Any) -> list[Call]:
    """The actions that worked on the object that these arguments name."""
    name = _object_argument(arguments)
    return evidence.actions_by_argument.get((name, arguments[name]), []) if name else []
