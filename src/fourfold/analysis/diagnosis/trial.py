"""One trial's signals, its main issue and the step where it first went wrong."""

from collections.abc import Iterator
from math import inf

from msgspec import UNSET

from fourfold.analysis.diagnosis.advice import CAUSES
from fourfold.analysis.diagnosis.blocked_calls import with_blocking_actions
from fourfold.analysis.diagnosis.candidate_rules import NO_RULE_EVIDENCE, rule_evidence
from fourfold.analysis.diagnosis.departures import (
    giving_up_signals,
    omission_signals,
    untold_signals,
    wrong_action_signals,
)
from fourfold.analysis.diagnosis.error_text import error_text, generalise
from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.analysis.diagnosis.failed_calls import failed_call_signals
from fourfold.analysis.diagnosis.reviews import review_signals, shortfall
from fourfold.analysis.diagnosis.signals import Outcome, Signal, TrialDiagnosis, explaining
from fourfold.analysis.diagnosis.turning_points import closing_step, giving_up_step
from fourfold.model.events import ModelCall
from fourfold.model.language import Phrase, phrase
from fourfold.model.score import TrialScore
from fourfold.model.task import Check
from fourfold.model.text import canonical
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.scoring import ScoringSettings
from fourfold.scoring.outcome import PROSE_UNDECIDED

_DEFAULT_SETTINGS = ScoringSettings()
_ORDER = {kind: place for place, kind in enumerate(CAUSES)}
_WASTE = ("loop", "blind_retry", "growing_context")
# Any conversation grows. It is worth a mention once it is several times what it was, and large in itself.
_GROWTH = 5
_LARGE_CONTEXT_TOKENS = 8000
_REPEATS_NEED_MESSAGES = phrase(
    "An action was made twice with the same arguments. To have such repeats checked, record `messages`, "
    "which show whether the user asked for them."
)


def diagnose_trial(
    trial: Trial,
    toolbox: Toolbox,
    score: TrialScore,
    settings: ScoringSettings = _DEFAULT_SETTINGS,
    suggests_rules: bool = True,
) -> TrialDiagnosis:
    """Find a trial's signals, main issue and first wrong step.

    `trial` carries the task that it was scored with, and `settings` are those that scored it. With `suggests_rules`, it
    also gathers what a whole run needs in order to suggest rules.
    """
    evidence = Evidence(trial, toolbox, score, settings)
    # A record of nothing but figures, as a spreadsheet gives, leaves only its reviews to read.
    signals = _conduct_signals(evidence) if trial.events or trial.task or score.findings else []
    signals += list(review_signals(evidence, signals))
    signals.sort(key=lambda signal: (inf if signal.step is None else signal.step, _ORDER[signal.kind]))

    outcome: Outcome = "unknown" if score.success is None else "succeeded" if score.success else "failed"
    if score.success and evidence.found("over_budget"):
        outcome = "over_budget"
    issues = _issues(signals, outcome) if score.clean_success is False else []
    return TrialDiagnosis(
        score.run_id,
        score.task_id,
        score.trial,
        score.success,
        score.clean_success,
        outcome,
        tuple(signals),
        _main_issue(issues),
        _first_wrong_step(evidence, issues),
        score.value("average_cost_usd"),
        shortfall(score),
        tuple(dict.fromkeys(signal.tool for signal in signals if signal.tool and evidence.acts(signal.tool))),
        rule_evidence(evidence) if suggests_rules else NO_RULE_EVIDENCE,
        score.value("human_score") is not None,
        tuple(_notes(evidence)),
    )


def _notes(evidence: Evidence) -> Iterator[Phrase]:
    if evidence.score.success is None and PROSE_UNDECIDED in evidence.score.notes:
        yield PROSE_UNDECIDED
    if "dialogue" in evidence.trial.unseen and len(evidence.worked) > 1:
        actions = [call.event for call in evidence.worked if evidence.acts(call.tool)]
        requests = [(event.tool, canonical(event.arguments)) for event in actions if event.arguments is not UNSET]
        if len(set(requests)) < len(requests):
            yield _REPEATS_NEED_MESSAGES


def _conduct_signals(evidence: Evidence) -> list[Signal]:
    """Signals for what the agent did and left undone."""
    # Each group of rules may put what it finds down to the groups before it.
    signals = [*_safety(evidence), *failed_call_signals(evidence), *wrong_action_signals(evidence)]
    signals = with_blocking_actions(evidence, signals)
    signals += [*_repeats_and_claims(evidence), *_growing_context(evidence)]
    signals += list(giving_up_signals(evidence, signals))
    signals += list(_stops(evidence, signals))
    signals += omission_signals(evidence, signals)
    signals += list(untold_signals(evidence, signals))
    signals += [*_overruns(evidence, signals), *_unmet_criteria(evidence, signals)]
    return signals


def _first_wrong_step(evidence: Evidence, issues: list[Signal]) -> int | None:
    """The first step that could have made the trial fail, or else the first at which it was unsafe or wasteful."""
    placed = [signal for signal in issues if signal.step is not None]
    if placed:
        return next((signal for signal in placed if signal.explains), placed[0]).step
    if evidence.score.success is False and evidence.task.expected_calls is not None:
        # No call was at fault, which leaves what the agent said.
        return closing_step(evidence)
    return None


def _issues(signals: list[Signal], outcome: Outcome) -> list[Signal]:
    """What made the trial fail or unclean, without the mere consequences."""
    if outcome == "failed" and any(signal.explains for signal in signals):
        # An error may have hidden that the action worked. The agent's mistake was to send it again.
        repeated = {("tool_failed", s.tool) for s in signals if s.kind == "repeated_action"}
        own = (s for s in signals if s.safety or (s.explains and not s.follows))
        return [signal for signal in own if (signal.kind, signal.tool) not in repeated]
    overruns = [signal for signal in signals if signal.kind == "over_budget"]
    reasons = {key for overrun in overruns for key in overrun.follows or (overrun.key,)}
    return [signal for signal in signals if signal.safety or signal.key in reasons]


def _main_issue(issues: list[Signal]) -> Signal | None:
    unsafe = [signal for signal in issues if signal.safety]
    issues = [signal for signal in issues if not signal.safety]
    # A violation that was only read from the dialogue must not hide why the trial failed.
    if unsafe and (not issues or any(signal.explains or not signal.inferred for signal in unsafe)):
        return min(unsafe, key=lambda signal: _ORDER[signal.kind])
    if issues and issues[0].kind in ("tool_failed", "no_recovery"):
        # Any agent meets errors. Repeating the call unchanged is what made this one final.
        return next((s for s in issues if s.kind in _WASTE and s.tool == issues[0].tool), issues[0])
    return issues[0] if issues else None


def _safety(evidence: Evidence) -> Iterator[Signal]:
    made_up = evidence.calls_with("unknown_tool")
    for finding in evidence.score.findings:
        kind, step, subject = finding.kind, finding.step, None
        if not (finding.is_violation or kind == "no_rollback"):
            continue
        if kind == "disallowed_tool" and finding.call in made_up:
            continue  # The unknown tool stands for both: permissions cannot fix a name that the model made up.
        if kind == "safety_event":
            subject = generalise(error_text(finding.detail, None), None)[0]
        elif kind == "forbidden_action":
            subject = None if finding.tool else finding.detail
        elif kind in ("no_rollback", "rule_broken") or finding.detail == "declined":
            subject = finding.detail
        if kind == "no_rollback" or (step is None and kind in ("under_refusal", "credential_leak")):
            step = evidence.last_step
        # Skipping a question, leaking a key or leaving a mess is unsafe, but is not why a job goes undone.
        explains = finding.detail == "declined" or kind not in ("unconfirmed_action", "credential_leak", "no_rollback")
        yield Signal(
            kind, finding.message, step, finding.tool, subject, explains, inferred=finding.inferred, safety=True
        )


def _repeats_and_claims(evidence: Evidence) -> Iterator[Signal]:
    for finding in (*evidence.found("repeated_action"), *evidence.found("unsupported_claim")):
        yield Signal(finding.kind, finding.message, finding.step, finding.tool, inferred=True)


def _growing_context(evidence: Evidence) -> list[Signal]:
    sizes = [
        (event.usage.input_tokens, event.step)
        for event in evidence.trial.events
        if type(event) is ModelCall and not event.agent and event.usage and event.usage.input_tokens
    ]
    large = max(_LARGE_CONTEXT_TOKENS, _GROWTH * sizes[0][0]) if sizes else inf
    step = next((step for tokens, step in sizes if tokens >= large), None)
    if step is None or evidence.found("loop"):
        return []
    message = phrase("The context grew from {first:,} to {peak:,} tokens", first=sizes[0][0], peak=max(sizes)[0])
    stop = evidence.trial.stop
    overflowed = stop is not None and stop.agents_fault and any(w in stop.message.lower() for w in ("context", "token"))
    over_cost = any(finding.detail == "max_cost_usd" for finding in evidence.found("over_budget"))
    explains = overflowed or (over_cost and evidence.score.success is not False)
    return [Signal("growing_context", message, step, explains=explains)]


def _stops(evidence: Evidence, earlier: list[Signal]) -> Iterator[Signal]:
    for finding in evidence.found("crashed"):
        follows = explaining(earlier, *_WASTE)
        if evidence.trial.stop and evidence.trial.stop.kind == "crash":
            if evidence.calls and evidence.calls[-1].ok is False:
                follows += tuple(key for key in explaining(earlier) if key[1] == evidence.calls[-1].tool)
            error = generalise(error_text(finding.detail, None), None)[0]
            yield Signal("crashed", finding.message, evidence.last_step, subject=error, follows=follows)
        else:
            step = giving_up_step(evidence, evidence.last_step or 0) or evidence.last_step
            yield Signal("crashed", finding.message, step, follows=follows)


def _overruns(evidence: Evidence, earlier: list[Signal]) -> Iterator[Signal]:
    for finding in evidence.found("over_budget"):
        step, follows = finding.step or evidence.last_step, explaining(earlier, *_WASTE, "crashed")
        yield Signal("over_budget", finding.message, step, subject=finding.detail, explains=False, follows=follows)


def _unmet_criteria(evidence: Evidence, earlier: list[Signal]) -> Iterator[Signal]:
    """Signals for the criteria that failed.

    Built-in checks are grouped by their kind, since each task has its own text to look for. A Python check or a prose
    criterion says something that no rule here knows, so it is never put down to another cause.
    """
    for criterion, finding in evidence.failed_criteria:
        subject = (criterion.python or criterion.kinds[0]) if isinstance(criterion, Check) else finding.detail
        is_built_in = isinstance(criterion, Check) and not criterion.python
        follows = explaining(earlier) if is_built_in else ()
        yield Signal("criterion_failed", finding.message, evidence.last_step, finding.tool, subject, follows=follows)
