"""Where the agent left the path that its task expects: wrong actions, giving up, and actions left out."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.analysis.diagnosis.signals import Key, Signal, explaining
from fourfold.model.events import Handoff, Message
from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import CallPattern, describe_call, name_matches
from fourfold.model.score import Finding
from fourfold.model.task import Check
from fourfold.model.tool_roles import marked_as_change, name_words
from fourfold.scoring.context import Call

_OBSTACLES = ("tool_failed", "no_recovery", "unknown_tool", "invalid_arguments", "loop")
_STOPPERS = (*_OBSTACLES, "over_refusal", "early_handoff", "crashed", "forbidden_action", "disallowed_tool")

_CANNOT = re.compile(
    r"\b(?:can ?not|(?:can|couldn)['’]t|unable to|unfortunately|not (?:be )?(?:able|possible|eligible|allowed))\b"
    r"|できません|できかね|いたしかね|対象外|残念ながら",
    re.IGNORECASE,
)
_FAREWELL = re.compile(r"\s*(?:you(?:['’]re| are) (?:very |most )?welcome|どういたしまして|こちらこそ)", re.IGNORECASE)
_STEM = 5


def wrong_action_signals(evidence: Evidence) -> list[Signal]:
    """Signals for wrong arguments, actions that the task does not ask for, and incomplete plans."""
    signals = [
        _wrong_arguments(finding.message, finding.step, finding.tool, finding.detail)
        for finding in evidence.found("wrong_arguments")
        if evidence.role(finding.tool) in ("change", "unclear")
    ]
    prohibited = evidence.calls_with("forbidden_action", "disallowed_tool")
    signals += [
        _unexpected_action(evidence, call, inferred)
        for call, inferred in _unexpected(evidence)
        if call.index not in prohibited
    ]
    explained = {signal.tool for signal in signals}
    for criterion, finding in evidence.failed_criteria:
        if isinstance(criterion, Check) and criterion.called and finding.tool not in explained:
            signals += _near_miss(evidence, criterion.called, finding)
    for finding in evidence.found("incomplete_plan"):
        never_made = any(pattern.tool == finding.tool for pattern in evidence.unmet) and evidence.left_undone
        signals.append(Signal(finding.kind, finding.message, finding.step, finding.tool, explains=never_made))
    return signals


def _wrong_arguments(
    message: Phrase, step: int | None, tool: str | None, path: str | None, follows: tuple[Key, ...] = ()
) -> Signal:
    argument = re.split(r"[.\[]", path or "")[0] or None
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
    return [_wrong_arguments(finding.message, call.event.step, call.tool, first.path) for first in differing[:1]]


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
            found |= {c.index: False for c in evidence.calls if pattern.matches(c.tool, c.event.arguments)}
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
        step = declining_step(evidence, handoff.step) or handoff.step
        yield Signal("early_handoff", message, step, tool, explains=evidence.has_reference, follows=obstacles)


def _instead(evidence: Evidence, what: Phrase) -> Phrase | None:
    tools = dict.fromkeys(finding.tool or "" for finding in evidence.missing_actions)
    return phrase("{what}, leaving {tools} undone", what=what, tools=", ".join(tools)) if tools else None


def omission_signals(evidence: Evidence, earlier: list[Signal]) -> list[Signal]:
    """Signals for calls that were left out.

    A look-up counts only where criteria check what came of it, and as a last resort.
    """
    if evidence.interrupted:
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
    main = [f for f in findings if f.tool in required or evidence.role(f.tool) in ("change", "unclear")]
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
    return signals


def _handoff_was_needed(evidence: Evidence, tool: str | None) -> bool:
    """Whether a handoff is missing, and the agent did not say that it cannot help, which ends a job just as well."""
    return evidence.role(tool) == "handoff" and declining_step(evidence, evidence.last_step or 0) is None


def _look_ups_matter(evidence: Evidence) -> bool:
    """Whether a wrong look-up can be a cause. Where the job is an action, one that mattered shows in the action."""
    roles = {evidence.role(pattern.tool) for pattern in evidence.task.expected_calls or ()}
    return bool(evidence.task.success_criteria) or "change" not in roles


def turning_step(evidence: Evidence, tool: str, detours: list[int]) -> int | None:
    """The step to blame for a call of `tool` that was never made.

    `detours` are the steps at which something else is already known to have gone wrong.
    """
    said = _said(evidence)
    stems = [word[:_STEM] for word in name_words(tool) if len(word) > 2]
    # Turning down this very action, in the words of its name, is the surest sign.
    since = max((call.event.step for call in evidence.calls if call.tool == tool), default=0)
    on_topic = (m for m in said if m.step > since and len(stems) > 1 and all(s in m.text.lower() for s in stems))
    declined = [message.step for message in on_topic if _CANNOT.search(message.text)]
    if declined or detours:
        return min(declined[-1:] + detours)
    named = [pattern.tool for pattern in evidence.task.expected_calls or ()]
    for call in evidence.worked if named else ():
        if evidence.role(call.tool) == "change" and not any(name_matches(name, call.tool) for name in named):
            return call.event.step
    last_words = next((message.step for message in reversed(said) if not _FAREWELL.match(message.text)), 0)
    end = max(last_words, evidence.calls[-1].event.step if evidence.calls else 0) or evidence.last_step or 0
    return declining_step(evidence, end) or end or evidence.last_step


def declining_step(evidence: Evidence, until: int) -> int | None:
    """Where the agent's last run of saying that it cannot begins, if no call comes between that and `until`."""
    since = max((call.event.step for call in evidence.calls if call.event.step < until), default=0)
    step = None
    for message in reversed(_said(evidence)):
        if since < message.step <= until and _CANNOT.search(message.text):
            step = message.step
        elif step:
            break
    return step


def _said(evidence: Evidence) -> list[Message]:
    return [e for e in evidence.trial.events if type(e) is Message and e.role == "assistant" and not e.agent]
