"""What went wrong in a scored trial, and the exported record that says so. Neither quotes a secret."""

from typing import TYPE_CHECKING, Any

from msgspec import structs

from fourfold.model.language import Phrase, phrase
from fourfold.model.score import Finding
from fourfold.results.scorer import Scored, Scorer

if TYPE_CHECKING:
    from fourfold.analysis.diagnosis import Signal, TrialDiagnosis


def diagnosis_of(scored: Scored, scorer: Scorer, suggests_rules: bool = True) -> "TrialDiagnosis":
    """Find what went wrong in a trial."""
    from fourfold.analysis.diagnosis import diagnose_trial

    trial, score = scored.trial, scored.score
    if trial.baseline:
        # Its findings point to no events, so nothing can be said of their causes.
        return diagnose_trial(trial, scored.toolbox, structs.replace(score, findings=()), scorer.scoring)
    is_quoted = score.clean_success is not True or score.findings or trial.main_issue or trial.verdicts
    if is_quoted and scorer.redactor_for(trial):
        trial = scorer.redacted_trial(scored)
    return diagnose_trial(trial, scored.toolbox, score, scorer.scoring, suggests_rules)


def main_issue_of(scored: Scored, scorer: Scorer) -> Phrase | None:
    """What most of all kept a trial from being a clean success."""
    issue: Finding | Signal | None = None
    if scored.trial.baseline:
        issue = next(iter(scored.score.findings), None)
    elif scored.score.clean_success is False:
        issue = diagnosis_of(scored, scorer, suggests_rules=False).main_issue
    if issue is None:
        return None
    return phrase("{finding} (inferred)", finding=issue.message) if issue.inferred else issue.message


def record_of(scored: Scored, scorer: Scorer) -> dict[str, Any]:
    """A trial as it is exported, with its main issue."""
    from fourfold.formats.export import to_record

    issue = main_issue_of(scored, scorer)
    succeeded = scorer.scoring.with_tools(scored.toolbox).succeeded
    return to_record(scorer.redacted_trial(scored), scored.score, str(issue) if issue else None, succeeded)
