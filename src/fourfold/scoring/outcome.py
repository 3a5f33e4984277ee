"""The outcome layer: did the trial succeed?"""

from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import REVIEW_DIMENSIONS
from fourfold.model.task import Criterion, criterion_key
from fourfold.model.text import shorten
from fourfold.model.trial import Stop
from fourfold.scoring.checks import Decision, run_check
from fourfold.scoring.context import ScoringContext

_PROSE = phrase(
    "Prose criteria are undecided. Have people (`fourfold review`) or a model (`fourfold judge`) decide them, "
    "or rewrite them as checks."
)


def score_outcome(sheet: ScoringContext) -> bool | None:
    trial, stop = sheet.trial, sheet.trial.stop
    met = None
    if stop and not stop.agents_fault:
        sheet.notes.append(
            phrase("Stopped through no fault of the agent ({kind}), so the outcome is unknown.", kind=stop.kind)
        )
    else:
        met = _score_criteria(sheet)
        if stop:
            sheet.flag("crashed", _describe(stop), detail=shorten(stop.message, 200) or stop.kind)

    if reviewed := sheet.verdicts.decided("success", by=("reviewer",)):
        success = reviewed.holds
    elif stop:
        success = False if stop.agents_fault else None
    else:
        success = trial.task_success if met is None else met
    sheet.decide("success_rate", success)

    reviewers_score = sheet.verdicts.mean_score("rating", "reviewer") if sheet.verdicts else None
    if human_score := reviewers_score or trial.human_score:
        sheet.share("human_score", human_score, 1)
    for dimension in REVIEW_DIMENSIONS if reviewers_score else ():
        if rating := sheet.verdicts.mean_score("rating", "reviewer", dimension):
            sheet.share(dimension, rating, 1)
    return success


def _describe(stop: Stop) -> Phrase:
    message = shorten(stop.message, 200)
    if stop.kind == "crash":
        return phrase("The agent crashed: {error}", error=message)
    return phrase("The trial hit its limit: {limit}", limit=message or stop.kind)


def _score_criteria(sheet: ScoringContext) -> bool | None:
    """Whether all criteria hold. None without criteria, or while those that are decided all hold."""
    results = []
    for criterion in sheet.task.success_criteria:
        decision = decide_criterion(sheet, criterion)
        results.append(decision.holds)
        if decision.holds is False:
            label = shorten(str(criterion), 160)
            message = decision.why or phrase("Not met: {criterion}", criterion=label)
            sheet.flag("criterion_failed", message, tool=decision.tool, detail=label)
        elif decision.holds is None and decision.why:
            sheet.notes.append(decision.why)
    if None in results or not results:
        return False if False in results else None
    sheet.share("completion", results.count(True) / len(results), 1)
    return False not in results


def decide_criterion(sheet: ScoringContext, criterion: Criterion) -> Decision:
    """By a reviewer, else by its check, else by the judge."""
    key = criterion_key(criterion) if sheet.verdicts else ""
    verdict = sheet.verdicts.decided("criterion", key, by=("reviewer", "check"))
    if verdict is None:
        decision = Decision(None, _PROSE) if isinstance(criterion, str) else run_check(sheet, criterion)
        if decision.holds is not None:
            return decision
        verdict = sheet.verdicts.decided("criterion", key, by=("judge",))
        if verdict is None:
            broken = next((v for v in sheet.verdicts.on("criterion", "check") if v.subject == key and v.reason), None)
            return Decision(None, phrase("A check broke: {error}", error=broken.reason)) if broken else decision
    if verdict.holds or not verdict.reason:
        return Decision(verdict.holds)
    label, reason = shorten(str(criterion), 160), shorten(verdict.reason, 200)
    return Decision(False, phrase("Not met: {criterion} ({reason})", criterion=label, reason=reason))
