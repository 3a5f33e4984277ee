"""The verb `show`."""

from fourfold.analysis.trial_report import TrialReport
from fourfold.analysis.trial_rows import trial_row
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.diagnosing import record_of
from fourfold.results.own_metrics import Metrics
from fourfold.results.reader import TrialReader, require_one_run
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.views.timeline import timeline_page


def show(
    source: Source,
    task_id: str | int | None = None,
    *,
    trial: int | None = None,
    run_id: str | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> TrialReport:
    """Find one trial with its findings: the task's first, unless `trial` says which. One task needs no `task_id`."""
    scorer = Scorer.for_current_project(tasks, tools, listener, metrics=metrics, rules=rules)
    wanted = None if task_id is None else str(task_id)
    reader = TrialReader(source, scorer, only_task=wanted, several_runs=True)
    chosen: Trial | None = None
    numbers, run_ids, task_ids = [], set(), set()
    for found in reader.trials():
        if run_id not in (None, found.run_id):
            continue
        numbers.append(found.key[1])
        run_ids.add(found.run_id)
        task_ids.add(found.task_id)
        is_first = chosen is None or found.key < chosen.key
        if found.trial == trial or (trial is None and is_first):
            chosen = found
    if not numbers:
        in_run = tr(' in run "{run_id}"', run_id=run_id) if run_id else ""
        advice = suggest(wanted or "", sorted(reader.other_task_ids))
        raise InputError(
            tr('there is no task "{wanted}"{in_run}. {advice}', wanted=wanted, in_run=in_run, advice=advice),
            reader.name,
        )
    if len(task_ids) > 1:
        raise InputError(tr("say which task to show. {advice}", advice=suggest("", sorted(task_ids))), reader.name)
    require_one_run(run_ids, reader.name)
    if chosen is None:
        advice = suggest("", map(str, sorted(numbers)))
        raise InputError(
            tr('task "{task_id}" has no trial {trial}. {advice}', task_id=task_ids.pop(), trial=trial, advice=advice),
            reader.name,
        )
    scored = scorer.score(chosen)
    shown = scorer.redacted_trial(scored)
    report = TrialReport(shown, scored.score, record_of(scored, scorer), sorted(numbers), render=timeline_page)
    return report.listing(lambda: [trial_row(scored.score, scorer.metadata_of(shown))])
