"""The verb `diagnose`."""

from collections.abc import Callable

from fourfold.analysis.diagnosis import CauseTally, Diagnosis, TrialDiagnosis, diagnose_trial
from fourfold.api.score import several_runs
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scan import Scan
from fourfold.results.scorer import Scored, Scorer, Tasks, Tools
from fourfold.results.source import Source


def diagnose(
    source: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    on_trial: Callable[[TrialDiagnosis], object] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Diagnosis:
    """Rank what makes one run's trials fail. `on_trial` is given each trial's own diagnosis as it is made."""
    scorer = Scorer(Project.find(), tasks, tools, listener)

    def examine(scored: Scored) -> TrialDiagnosis:
        return diagnose_trial(scored.trial, scored.toolbox, scored.score, scorer.rules)

    tally = CauseTally()
    run_ids: set[str | None] = set()
    strangers: set[str] = set()
    for score, examined in Scan(source, scorer, examine):
        run_ids.add(score.run_id)
        if scorer.tasks_were_passed and score.task_id not in scorer.tasks:
            strangers.add(score.task_id)
        trial = examined.numbered(score)
        tally.add(trial)
        if on_trial:
            on_trial(trial)
    if len(run_ids) > 1:
        raise several_runs(list(run_ids))
    if strangers:
        names = ", ".join(sorted(strangers)[:5]) + (", ..." if len(strangers) > 5 else "")
        listener.notice(f"these tasks are not in the task set, and are diagnosed without its rules: {names}")
    return tally.finish()
