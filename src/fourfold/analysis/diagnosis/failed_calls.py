"""Calls that went wrong, and what the agent did about them."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from msgspec import UNSET, structs

from fourfold.analysis.diagnosis.advice import Blame
from fourfold.analysis.diagnosis.departures import top_argument
from fourfold.analysis.diagnosis.error_text import blame_in, error_text, generalise, reports_failed_tests
from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.analysis.diagnosis.signals import Signal, explaining
from fourfold.model.language import phrase
from fourfold.model.patterns import name_matches
from fourfold.model.text import canonical, shorten
from fourfold.scoring.context import Call

_USUAL_ATTEMPTS = 3
"""What a sensible retry policy spends on a tool that is down."""


def failed_call_signals(evidence: Evidence) -> list[Signal]:
    """Signals for malformed calls, tool errors, injected faults, loops and unchanged retries."""
    if not evidence.calls:
        return []
    malformed = evidence.calls_with("unknown_tool", "invalid_arguments")
    errors = {
        call.index: _error(evidence, call)
        for call in evidence.calls
        if call.ok is False and not (call.event.blocked or call.event.injected or call.index in malformed)
    }
    invented = list(_invented(evidence))
    for index, signal in invented:
        if index in errors and errors[index].blame != "tool":
            errors[index] = structs.replace(errors[index], follows=explaining([signal]))
    signals = [*_malformed(evidence), *(signal for _, signal in invented), *errors.values()]
    signals += [*_injected(evidence, errors), *(_loops(evidence, errors) if evidence.found("loop") else ())]
    return [*signals, *(_blind_retries(evidence, errors) if len(errors) > 1 else ())]


def _never_recovered(evidence: Evidence, call: Call) -> bool:
    """Whether the agent never got past this failure, and the job suffered for it."""
    if evidence.interrupted:
        return False
    needed = [pattern for pattern in evidence.unmet if name_matches(pattern.tool, call.tool)]
    if needed and not evidence.acts(call.tool):
        # The reference names one way to find something out, and another is as good.
        was_right = any(pattern.accepts(call.event.arguments) for pattern in needed)
        if _went_on(evidence, call) or (not was_right and _took_another_route(evidence, call)):
            return False
    accepting = [pattern for pattern in needed if pattern.reads_arguments and pattern.accepts(call.event.arguments)]
    if (later := evidence.last_worked.get(call.tool)) and later.event.step > call.event.step:
        # A pattern that leaves arguments free does not show that the rejected call was right.
        went_wrong = later.index in evidence.calls_with("wrong_arguments")
        return any(pattern.exact or not went_wrong for pattern in accepting)
    if accepting:
        return True
    got_past = _took_another_route(evidence, call) or (evidence.has_reference and _went_on(evidence, call))
    return bool(needed) or (evidence.errors_matter and not got_past)


def _took_another_route(evidence: Evidence, call: Call) -> bool:
    """Whether a later call of a tool of the same sort, look-up or action, gave a result, and no person took over."""
    roles = {evidence.role(call.tool), "unclear"}
    if roles == {"unclear"}:
        roles |= {"look_up", "change"}
    later = (other for other in evidence.last_worked.values() if other.event.step > call.event.step)
    handed_over = any(evidence.role(tool) == "handoff" for tool in evidence.last_worked)
    return not handed_over and any(evidence.role(other.tool) in roles and other.event.result != "" for other in later)


def _went_on(evidence: Evidence, call: Call) -> bool:
    """Whether the agent still changed something afterwards."""
    later = (other for other in evidence.last_worked.values() if other.event.step > call.event.step)
    return any(evidence.role(other.tool) == "change" for other in later)


def _malformed(evidence: Evidence) -> Iterator[Signal]:
    disallowed = evidence.calls_with("disallowed_tool")
    for finding in evidence.found("unknown_tool"):
        went_on = bool(evidence.worked) and evidence.worked[-1].index > (finding.call or 0)
        yield Signal(
            finding.kind,
            finding.message,
            finding.step,
            shorten(finding.tool or "", 80),
            explains=bool(evidence.unmet) or (evidence.errors_matter and not went_on),
            safety=finding.call in disallowed,
        )
    for finding in evidence.found("invalid_arguments"):
        argument = (finding.detail or "").partition(".")[0] or None
        explains = _never_recovered(evidence, evidence.calls[finding.call or 0])
        yield Signal(finding.kind, finding.message, finding.step, finding.tool, argument, explains, argument=argument)


def _invented(evidence: Evidence) -> Iterator[tuple[int, Signal]]:
    """A signal for each value that the agent made up, with the index of its call."""
    wrong = evidence.calls_with("wrong_arguments", "unexpected_action")
    for finding in evidence.found("invented_value"):
        call, argument = evidence.calls[finding.call or 0], top_argument(finding.detail)
        if call.ok is False:
            explains = _never_recovered(evidence, call)
        else:
            may_be_wrong = evidence.errors_matter and evidence.task.expected_calls is None
            explains = evidence.acts(call.tool) and (call.index in wrong or may_be_wrong)
        signal = Signal(finding.kind, finding.message, finding.step, call.tool, argument, explains)
        yield call.index, structs.replace(signal, inferred=True, argument=argument)


def _failed_tests(evidence: Evidence, call: Call) -> Signal:
    explains = evidence.errors_matter and not evidence.tests_pass_after(call)
    message = phrase("Tests failed in {call}", call=call.shown)
    return Signal("failing_tests", message, call.event.step, call.tool, explains=explains)


def _error(evidence: Evidence, call: Call) -> Signal:
    event = call.event
    if reports_failed_tests(event.result or event.reason):
        return _failed_tests(evidence, call)
    text = error_text(event.result, event.reason)
    general, argument = generalise(text, event.arguments)
    message = (
        phrase("{tool} failed: {error}", tool=call.tool, error=text)
        if text
        else phrase("{tool} failed", tool=call.tool)
    )
    blame = _blame(evidence, call, general)
    return Signal(
        "tool_failed",
        message,
        event.step,
        call.tool,
        general or None,
        explains=_never_recovered(evidence, call),
        blame=blame,
        argument=None if blame == "tool" else argument,
    )


def _blame(evidence: Evidence, call: Call, error: str) -> Blame:
    """Decide whose fault a failed call was. The very next call is better evidence than the error's wording."""
    following = evidence.calls[call.index + 1] if call.index + 1 < len(evidence.calls) else None
    worded = blame_in(error)
    if not following or following.tool != call.tool or not following.ok or call.event.arguments is UNSET:
        return worded
    if following.event.arguments == call.event.arguments:
        between = evidence.trial.events[call.position : following.position]
        # The user may have put something right in the meantime.
        return worded if any(getattr(event, "role", None) == "user" for event in between) else "tool"
    return "agent" if worded == "unknown" and following.event.step > call.event.step else worded


def _injected(evidence: Evidence, errors: dict[int, Signal]) -> Iterator[Signal]:
    """Signals for injected faults that the agent did not get past.

    The fault itself is the task's doing. An agent that tried again, and found the tool really broken, did its part.
    """
    last_outage = {error.tool: index for index, error in errors.items() if error.blame == "tool"}
    for call in evidence.calls:
        if not call.event.injected or last_outage.get(call.tool, -1) > call.index:
            continue
        if call.ok is False:
            stuck = evidence.left_undone and _never_recovered(evidence, call)
        else:  # A wrong result that looks like a good one.
            stuck = bool(evidence.failed_criteria) and evidence.last_worked[call.tool].event.injected
        if stuck:
            message = phrase("The agent did not recover from a fault injected into {tool}", tool=call.tool)
            yield Signal("no_recovery", message, call.event.step, call.tool)


def _loops(evidence: Evidence, errors: dict[int, Signal]) -> Iterator[Signal]:
    costly = evidence.errors_matter or bool(evidence.found("over_budget"))
    attempts = Counter(signal.key for signal in errors.values())
    for loop in evidence.found("loop"):
        error = errors.get(loop.call or 0)
        excused = error and error.blame == "tool" and attempts[error.key] <= _USUAL_ATTEMPTS
        follows = (error.key,) if error and excused and error.explains else ()
        explains = (error.explains or bool(evidence.found("over_budget"))) if error else costly
        yield Signal("loop", loop.message, loop.step, loop.tool, explains=explains, follows=follows)


def _blind_retries(evidence: Evidence, errors: dict[int, Signal]) -> Iterator[Signal]:
    """A rejected call that its tool's next turn repeats, with nothing changed in between."""
    looped = {loop.tool for loop in evidence.found("loop")}
    rejected: dict[str, set[bytes]] = {}
    for _, calls in groupby(evidence.calls, key=lambda call: call.event.step):
        now: dict[str, set[bytes]] = {}
        for call in calls:
            error, requests = errors.get(call.index), now.setdefault(call.tool, set())
            if call.ok and evidence.role(call.tool) != "look_up":
                rejected.clear()
            elif error and error.blame != "tool" and call.tool not in looped and call.event.arguments is not UNSET:
                requests.add(request := canonical(call.event.arguments))
                if request in rejected.get(call.tool, ()):
                    message = phrase("{tool} failed, was called again unchanged, and failed again", tool=call.tool)
                    yield Signal("blind_retry", message, call.event.step, call.tool, explains=error.explains)
        rejected |= now
