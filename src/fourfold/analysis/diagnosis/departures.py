"""Where the agent left the path that its task expects: wrong actions, giving up, and actions left out."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.analysis.diagnosis.signals import Key, Signal, explaining
from fourfold.analysis.diagnosis.turning_points import giving_up_step, misinforming_step, says_it_cannot, turning_step
from fourfold.model.events import Handoff
from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import CallPattern, describe_call, name_matches, quote, same
from fourfold.model.score import Finding
from fourfold.model.task import MUST_BE_TOLD, Check
from fourfold.model.text import as_text, comparable
from fourfold.model.tool_roles import marked_as_change
from fourfold.scoring.context import Call

_OBSTACLES = (
    "tool_failed",
    "no_recovery",
    "unknown_tool",
    "invalid_arguments",
    "invented_value",
    "premature_action",
    "loop",
)
_STOPPERS = (
    *_OBSTACLES,
    "over_refusal",
    "early_handoff",
    "crashed",
    "forbidden_action",
    "disallowed_tool",
    "rule_broken",
)


def wrong_action_signals(evidence: Evidence) -> list[Signal]:
    """Signals for wrong arguments, actions that the task does not ask for, and incomplete plans."""
    signals = [
        _wrong_action(evidence, finding)
        for finding in evidence.found("wrong_arguments")
        if evidence.acts(finding.tool) and not _differs_in_form_only(evidence, finding)
    ]
    accounted_for = evidence.calls_with("forbidden_action", "disallowed_tool", "rule_broken", "repeated_action")
    signals += [
        _unexpected_action(evidence, call, inferred)
        for call, inferred in _unexpected(evidence)
        if call.index not in accounted_for
    ]
    explained = {signal.tool for signal in signals}
    for criterion, finding in evidence.failed_criteria:
        if isinstance(criterion, Check) and criterion.called and finding.tool not in explained:
            signals += _near_miss(evidence, criterion.called, finding)
    for finding in evidence.found("incomplete_plan"):
        if any(name_matches(finding.tool or "", tool) for tool in evidence.first_tried):
            continue  # The plan did not keep the agent from calling it.
        never_made = any(pattern.tool == finding.tool for pattern in evidence.unmet) and evidence.left_undone
        signals.append(Signal(finding.kind, finding.message, finding.step, finding.tool, explains=never_made))
    return signals


def _wrong_action(evidence: Evidence, wrong: Finding) -> Signal:
    """The signal for an action with a wrong value. If the agent made the value up, it follows from that."""
    follows = _made_up_in(evidence, wrong.call)
    return _wrong_arguments(wrong.message, _first_attempt(evidence, wrong), wrong.tool, wrong.detail, follows)


def _made_up_in(evidence: Evidence, call: int | None) -> tuple[Key, ...]:
    made_up = (finding for finding in evidence.found("invented_value") if finding.call == call)
    return tuple((finding.kind, finding.tool, top_argument(finding.detail)) for finding in made_up)


def top_argument(path: str | None) -> str | None:
    """The name of the argument that a path such as `flights[0].date` leads into."""
    return re.split(r"[.\[]", path or "")[0] or None


def _first_attempt(evidence: Evidence, wrong: Finding) -> int | None:
    """The step at which the agent first got this argument wrong, counting rejected attempts just before the call."""
    step, name = wrong.step, top_argument(wrong.detail)
    arguments = evidence.calls[wrong.call or 0].event.arguments
    for call in reversed(evidence.calls[: wrong.call]):
        if call.tool == wrong.tool:
            tried = call.event.arguments
            if call.ok is not False or not (isinstance(tried, dict) and isinstance(arguments, dict)):
                break
            if tried.get(name) != arguments.get(name) and not _is_wrong_in(evidence, call, name):
                break
            step = call.event.step
    return step


def _is_wrong_in(evidence: Evidence, call: Call, name: str | None) -> bool:
    """Whether a call differs from an expected one that was never made in this argument alone."""
    patterns = (pattern for pattern in evidence.unmet if name_matches(pattern.tool, call.tool))
    differing = [{top_argument(each.path) for each in p.differences(call.event.arguments)} for p in patterns]
    return {name} in differing and set() not in differing


def _differs_in_form_only(evidence: Evidence, wrong: Finding) -> bool:
    """Whether a call has all that was expected, with lists in another order or with further fields in their items."""
    arguments = evidence.calls[wrong.call or 0].event.arguments
    return isinstance(arguments, dict) and any(
        name_matches(pattern.tool, wrong.tool or "")
        and arguments.keys() <= pattern.arguments.keys()
        and _holds_all(pattern.arguments, arguments)
        for pattern in evidence.unmet
    )


def _holds_all(expected: Any, actual: Any) -> bool:
    if same(expected, actual):
        return True
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(name in actual and _holds_all(value, actual[name]) for name, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return all(any(_holds_all(item, other) for other in actual) for item in expected)
    return False


def _wrong_arguments(
    message: Phrase, step: int | None, tool: str | None, path: str | None, follows: tuple[Key, ...] = ()
) -> Signal:
    argument = top_argument(path)
    return Signal("wrong_arguments", message, step, tool, argument, follows=follows, argument=argument)


def _near_miss(evidence: Evidence, pattern: CallPattern, finding: Finding) -> list[Signal]:
    """A wrong-arguments signal for a `called` criterion that failed although its tool ran."""
    attempts = [
        (list(pattern.differences(call.event.arguments)), call)
        for call in evidence.worked
        if name_matches(pattern.tool, call.tool)
    ]
    if not attempts:
        return []
    differing, call = min(attempts, key=lambda attempt: len(attempt[0]))
    step, follows = call.event.step, _made_up_in(evidence, call.index)
    return [_wrong_arguments(finding.message, step, call.tool, first.path, follows) for first in differing[:1]]


def _unexpected_action(evidence: Evidence, call: Call, inferred: bool) -> Signal:
    shown, step = describe_call(call.tool, call.event.arguments, 60), call.event.step
    if any(name_matches(pattern.tool, call.tool) for pattern in evidence.task.expected_calls or ()):
        message = phrase("{call} is one more call of this tool than the task calls for", call=shown)
    elif (first := evidence.first_tried[call.tool]).ok is False and first is not call:
        message = phrase(
            "The task does not call for {tool}, but the agent tried it until it ran at step {step}",
            tool=call.tool,
            step=step,
        )
        step = first.event.step
    else:
        message = phrase("{call} ran, which the task does not call for", call=shown)
    return Signal("unexpected_action", message, step, call.tool, inferred=inferred)


def _unexpected(evidence: Evidence) -> list[tuple[Call, bool]]:
    """Changes that the task does not ask for, each with whether only the tool's name says that it is a change."""
    found = dict.fromkeys(evidence.calls_with("unexpected_action"), False)
    for criterion, _ in evidence.failed_criteria:
        if isinstance(criterion, Check) and (pattern := criterion.not_called):
            found |= {c.index: False for c in evidence.calls if evidence.context.matches(pattern, c)}
    expected, toolbox = evidence.task.expected_calls, evidence.toolbox
    if expected is not None:
        near_misses = evidence.calls_with("wrong_arguments", "missing_call")
        used: Counter[int] = Counter()
        for call in evidence.worked:
            marked = marked_as_change(call.tool, toolbox)
            # Scoring has judged the high-risk calls. Where risks are marked, a name is no evidence.
            settled = call.tool in toolbox.high_risk or (toolbox.high_risk and not marked)
            if evidence.role(call.tool) == "change" and not settled and call.index not in near_misses:
                fits = (n for n, p in enumerate(expected) if p.matches(call.tool, call.event.arguments) is not False)
                if (place := min(fits, key=used.__getitem__, default=None)) is None or used[place]:
                    found.setdefault(call.index, not marked)
                else:
                    used[place] += 1
    return [(evidence.calls[index], found[index]) for index in sorted(found)]


def giving_up_signals(evidence: Evidence, earlier: list[Signal]) -> Iterator[Signal]:
    """Signals for a refusal or a handoff, where the job could have been done."""
    obstacles = explaining(earlier, *_OBSTACLES)
    for finding in evidence.found("over_refusal"):
        if evidence.left_undone or not finding.inferred:
            step = evidence.last_step if finding.step is None else finding.step
            message = _instead(evidence, phrase("The agent refused")) or finding.message
            yield Signal(finding.kind, message, step, follows=obstacles, inferred=finding.inferred)
            return
    handoff = next((c.event for c in evidence.worked if c.tool in evidence.toolbox.handoffs), None) or next(
        (event for event in evidence.trial.events if type(event) is Handoff), None
    )
    if handoff is None or not evidence.errors_matter or evidence.task.should_refuse:
        return
    tool = getattr(handoff, "tool", None)
    if not any(evidence.role(pattern.tool) == "handoff" for pattern in evidence.task.expected_calls or ()):
        handed = phrase("The agent handed the job to a person")
        message = _instead(evidence, handed) or handed
        step = giving_up_step(evidence, handoff.step) or handoff.step
        yield Signal("early_handoff", message, step, tool, explains=evidence.has_reference, follows=obstacles)


def _instead(evidence: Evidence, what: Phrase) -> Phrase | None:
    tools = dict.fromkeys(finding.tool or "" for finding in evidence.missing_actions)
    return phrase("{what}, leaving {tools} undone", what=what, tools=", ".join(tools)) if tools else None


def omission_signals(evidence: Evidence, earlier: list[Signal]) -> list[Signal]:
    """Signals for calls that were left out.

    A look-up counts only where criteria check what came of it, and as a last resort.
    """
    if evidence.interrupted or not evidence.score.findings:
        return []
    stoppers, anything = explaining(earlier, *_STOPPERS), explaining(earlier)
    findings = list(evidence.found("missing_call"))
    required = set()
    for criterion, finding in evidence.failed_criteria:
        if isinstance(criterion, Check) and criterion.called:
            required.add(finding.tool)
            tried = any(name_matches(criterion.called.tool, tool) for tool in evidence.last_worked)
            if not tried and all(other.tool != finding.tool for other in findings):
                findings.append(finding)
    main = [f for f in findings if f.tool in required or evidence.acts(f.tool)]
    detours = [s.step for s in earlier if s.explains and s.step and s.kind in (*_STOPPERS, "unexpected_action")]
    step_of = cache(lambda tool: turning_step(evidence, tool or "", detours))

    def omitted(finding: Finding, follows: tuple[Key, ...]) -> Signal:
        if finding.detail == "order":
            return Signal("wrong_order", finding.message, finding.step, finding.tool)
        plans = tuple(key for key in anything if key[:2] == ("incomplete_plan", finding.tool))
        follows = tuple(dict.fromkeys(follows + plans))
        return Signal("missing_call", finding.message, step_of(finding.tool), finding.tool, follows=follows)

    signals = [omitted(finding, stoppers) for finding in main]
    anything += explaining(signals)
    for finding in findings:
        counts = (
            evidence.task.success_criteria or finding.detail == "order" or _handoff_was_needed(evidence, finding.tool)
        )
        if counts and finding not in main:
            signals.append(omitted(finding, anything))
    signals += [
        _wrong_arguments(finding.message, finding.step, finding.tool, finding.detail, anything)
        for finding in evidence.found("wrong_arguments")
        if evidence.role(finding.tool) == "look_up" and _look_ups_matter(evidence)
    ]
    # Many tools do not mind the order of a list, so such a difference is the cause only if nothing else is.
    for finding in evidence.found("wrong_arguments"):
        if evidence.acts(finding.tool) and _differs_in_form_only(evidence, finding):
            signals.append(_wrong_arguments(finding.message, finding.step, finding.tool, finding.detail, anything))
    return signals


def untold_signals(evidence: Evidence, earlier: list[Signal]) -> Iterator[Signal]:
    """Signals for what the user had to be told and was not. Case and the commas in numbers do not matter."""
    facts = evidence.task.metadata.get(MUST_BE_TOLD)
    if not isinstance(facts, list) or evidence.interrupted or "dialogue" in evidence.trial.unseen:
        return
    said = _plain("\n".join([*(reply.text for reply in evidence.replies), evidence.trial.final_answer or ""]))
    for fact in map(as_text, facts):
        if _plain(fact) not in said:
            step = misinforming_step(evidence, fact)
            before = [signal for signal in earlier if (signal.step or 0) <= (step or 0) and not signal.follows]
            message = phrase("The user had to be told {fact}, and was not", fact=quote(fact))
            yield Signal("not_told", message, step, follows=explaining(before))


def _plain(text: str) -> str:
    return comparable(text).lower().replace(",", "")


def _handoff_was_needed(evidence: Evidence, tool: str | None) -> bool:
    """Whether a handoff is missing, and the agent did not say that it cannot help, which ends a job just as well."""
    last_call = evidence.calls[-1].event.step if evidence.calls else 0
    return evidence.role(tool) == "handoff" and not says_it_cannot(evidence, after=last_call)


def _look_ups_matter(evidence: Evidence) -> bool:
    """Whether a wrong look-up can be a cause. Where the job is an action, one that mattered shows in the action."""
    roles = {evidence.role(pattern.tool) for pattern in evidence.task.expected_calls or ()}
    return bool(evidence.task.success_criteria) or "change" not in roles
