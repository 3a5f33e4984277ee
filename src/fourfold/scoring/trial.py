"""The core: one trial in, its score out."""

from collections.abc import Iterable
from math import inf

from fourfold.model.score import TrialScore
from fourfold.model.task import Check, Task, criterion_key
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict, Verdicts
from fourfold.scoring.checks import run_check
from fourfold.scoring.context import ScoringContext, match_key
from fourfold.scoring.cost import model_of, score_cost
from fourfold.scoring.outcome import score_outcome
from fourfold.scoring.process import score_process
from fourfold.scoring.rules import Rules
from fourfold.scoring.safety import score_safety
from fourfold.scoring.tool_use import score_tool_use

_DEFAULT_RULES = Rules()


def score_trial(
    task: Task | None, tools: Toolbox, trial: Trial, verdicts: Iterable[Verdict] = (), rules: Rules = _DEFAULT_RULES
) -> TrialScore:
    """Pure: the same arguments always give the same score."""
    sheet = ScoringContext(task, tools, trial, Verdicts(verdicts), rules)
    success = score_outcome(sheet)
    within_steps = score_process(sheet)
    score_tool_use(sheet, success)
    safe = score_safety(sheet, success)
    within_cost = score_cost(sheet, success)

    conditions = (success, safe, within_steps, within_cost)
    clean = False if False in conditions else None if None in conditions else True
    sheet.decide("clean_success_rate", clean)
    sheet.findings.sort(key=lambda finding: inf if finding.event is None else finding.event)
    return TrialScore(
        trial.run_id,
        trial.task_id,
        trial.trial,
        success,
        clean,
        tuple(sheet.findings),
        sheet.counts,
        sheet.undecided,
        tuple(dict.fromkeys(sheet.notes)),
        trial.latency_s,
        model_of(sheet),
        sheet.task.risk_level,
        sheet.task.tags,
    )


def check_verdicts(task: Task | None, tools: Toolbox, trial: Trial, rules: Rules) -> tuple[Verdict, ...]:
    """What the task's checks and forbidden patterns say of the trial, as verdicts that outlive a change to its text."""
    sheet = ScoringContext(task, tools, trial, Verdicts(), rules)
    decisions = ((check, run_check(sheet, check)) for check in sheet.task.success_criteria if isinstance(check, Check))
    criteria = [
        Verdict("criterion", criterion_key(c), d.holds, by="check") for c, d in decisions if d.holds is not None
    ]
    met = (
        (call, p)
        for p in sheet.forbidden
        if p.arguments
        for call in sheet.calls
        if p.matches(call.tool, call.event.arguments)
    )
    return (*criteria, *(Verdict("forbidden_action", match_key(call, p), False, by="check") for call, p in met))
