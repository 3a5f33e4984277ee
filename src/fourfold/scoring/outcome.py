"""The outcome layer: did the trial succeed?"""

from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import CHECK_METRIC, REVIEW_DIMENSIONS
from fourfold.model.task import Check, Criterion, criterion_key, unnamed
from fourfold.model.text import shorten
from fourfold.model.trial import STOP_REASONS, Stop
from fourfold.model.verdict import Verdict
from fourfold.scoring.checks import Decision, run_check
from fourfold.scoring.context import ScoringContext

PROSE_UNDECIDED = phrase(
    "Prose criteria are undecided. Have people (`fourfold review`) or a model (`fourfold judge`) decide them, "
    "or rewrite them as checks."
)


def score_outcome(context: ScoringContext) -> bool | None:
    """Decide and count success, completion and human scores. Returns the success, or None if it is unknown."""
    trial, stop = context.trial, context.trial.stop
    met = None
    if stop and not stop.agents_fault:
        kind = STOP_REASONS[stop.kind]
        context.notes.append(
            phrase("Stopped through no fault of the agent ({kind}), so the outcome is unknown.", kind=kind)
        )
        for criterion in context.task.success_criteria:
            _count_if_named(context, criterion, None)
    else:
        met = _score_criteria(context)
        if stop:
            context.flag("crashed", _describe(stop), detail=shorten(stop.message, 200) or stop.kind)

    if reviewed := context.verdicts.decided("success", by=("reviewer",)):
        success = reviewed.holds
    elif stop:
        success = False if stop.agents_fault else None
    else:
        success = trial.task_success if met is None else met
    context.count_yes_no("success_rate", success)

    reviewers_score = context.verdicts.mean_score("rating", "reviewer") if context.verdicts else None
    if human_score := reviewers_score or trial.human_score:
        context.count("human_score", human_score, 1)
    for dimension in REVIEW_DIMENSIONS if reviewers_score else ():
        if rating := context.verdicts.mean_score("rating", "reviewer", dimension):
            context.count(dimension, rating, 1)
    return success


def _describe(stop: Stop) -> Phrase:
    message = shorten(stop.message, 200)
    if stop.kind == "crash":
        return phrase("The agent crashed: {error}", error=message)
    return phrase("The trial hit its limit: {limit}", limit=message or STOP_REASONS[stop.kind])


def _score_criteria(context: ScoringContext) -> bool | None:
    """Whether all criteria hold. None without criteria, or while those that are decided all hold."""
    results = []
    for criterion in context.task.success_criteria:
        decision = decide_criterion(context, criterion)
        results.append(decision.holds)
        _count_if_named(context, criterion, decision.holds)
        if decision.holds is False:
            label = shorten(str(criterion), 160)
            message = decision.why or phrase("Not met: {criterion}", criterion=label)
            context.flag("criterion_failed", message, tool=decision.tool, detail=label)
        elif decision.holds is None and decision.why:
            context.notes.append(decision.why)
    if None in results or not results:
        return False if False in results else None
    context.count("completion", results.count(True) / len(results), 1)
    return False not in results


def _count_if_named(context: ScoringContext, criterion: Criterion, holds: bool | None) -> None:
    if isinstance(criterion, Check) and criterion.name:
        context.count_yes_no(CHECK_METRIC + criterion.name, holds)


def decide_criterion(context: ScoringContext, criterion: Criterion) -> Decision:
    """Decide one criterion: by a reviewer's verdict, else by its check, else by the judge's verdict."""
    criterion = unnamed(criterion)
    key = criterion_key(criterion) if context.verdicts else ""
    verdict = context.verdicts.decided("criterion", key, by=("reviewer", "check"))
    if verdict is None:
        decision = Decision(None, PROSE_UNDECIDED) if isinstance(criterion, str) else run_check(context, criterion)
        if decision.holds is not None:
            return decision
        verdict = context.verdicts.decided("criterion", key, by=("judge",))
        if verdict is None:
            broken = next((v for v in context.verdicts.on("criterion", "check") if v.subject == key and v.reason), None)
            if broken is None:
                return decision
            return Decision(None, phrase("A check decided nothing: {error}", error=_brief_reason(criterion, broken)))
    if verdict.holds or not verdict.reason:
        return Decision(verdict.holds)
    label, reason = shorten(str(criterion), 160), shorten(_brief_reason(criterion, verdict), 200)
    return Decision(False, phrase("Not met: {criterion} ({reason})", criterion=label, reason=reason))


def _brief_reason(criterion: Criterion, verdict: Verdict) -> str:
    """A verdict's reason. Of a command's, it is how the command ended and its last line, where test runners sum up."""
    if isinstance(criterion, Check) and criterion.run and verdict.by == "check":
        ending, *output = (verdict.reason or "").split("\n")
        return ": ".join([ending, *output[-1:]])
    return verdict.reason or ""
