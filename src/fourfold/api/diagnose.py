"""The verb `diagnose`, and the estimate of what its `explain` would cost."""

from collections.abc import Callable
from itertools import starmap

from msgspec import structs

from fourfold.analysis.diagnosis import CauseTally, Diagnosis, TrialDiagnosis
from fourfold.analysis.trial_rows import trial_row
from fourfold.model.estimate import JudgeEstimate
from fourfold.model.language import phrase, tr
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.baseline import require_conversation
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.diagnosing import diagnosis_of
from fourfold.results.reader import TrialReader
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules


def diagnose(
    source: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    on_trial: Callable[[TrialDiagnosis], object] | None = None,
    explain: bool = False,
    max_cost: float | None = None,
    concurrency: int | None = None,
    on_estimate: Callable[[JudgeEstimate], bool] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Diagnosis:
    """Rank what makes one run's trials fail. `on_trial` is given each trial's own diagnosis as it is made.

    With `explain`, the project's judge also reads each failed trial. `max_cost`, `concurrency` and `on_estimate` are
    then as for `judge`.
    """
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    reader = TrialReader(source, scorer)
    explainer = None
    if explain:
        from fourfold.results.explaining import Explainer

        explainer = Explainer(scorer, [each.stored for each in reader.sources], max_cost, concurrency)
    tally = CauseTally()
    unknown_tasks: set[str] = set()

    def diagnose_one(scored: Scored) -> tuple[TrialDiagnosis, Scored | None]:
        require_conversation(scored.trial, phrase("diagnosed"))
        return diagnosis_of(scored, scorer), scored if explain else None

    for score, (unnumbered, scored) in reader.scores(diagnose_one, may_fork=not explain):
        if explainer and scored:
            explainer.add(scored, score)
        if scorer.tasks_were_passed and score.task_id not in scorer.tasks:
            unknown_tasks.add(score.task_id)
        diagnosis = unnumbered.numbered(score)
        tally.add(diagnosis)
        if on_trial:
            on_trial(diagnosis)
    if unknown_tasks:
        names = ", ".join(sorted(unknown_tasks)[:5]) + (", ..." if len(unknown_tasks) > 5 else "")
        listener.notice(
            tr("these tasks are not in the task set, and are diagnosed without its rules: {names}", names=names)
        )
    result = structs.replace(tally.finish(), explanation=explainer.explain(on_estimate) if explainer else None)
    listing = reader.listing
    return result.listing(lambda: starmap(trial_row, listing.trials()))


def explain_estimate(
    source: Source, *, tasks: Tasks | None = None, tools: Tools | None = None, rules: Rules | None = None
) -> JudgeEstimate:
    """Say what `diagnose(source, explain=True)` would send and spend. It calls nothing, and needs no key."""
    from fourfold.results.explaining import Explainer

    reader = TrialReader(source, Scorer.for_current_project(tasks, tools, rules=rules))
    explainer = Explainer(reader.scorer, [each.stored for each in reader.sources])
    for score, scored in reader.scores(lambda scored: scored, may_fork=False):
        require_conversation(scored.trial, phrase("diagnosed"))
        explainer.add(scored, score)
    return explainer.estimate()
