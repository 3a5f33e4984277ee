"""The verb `show`."""

from msgspec import structs

from fourfold.analysis.trial_report import TrialReport
from fourfold.api.export import redacted_record
from fourfold.api.score import several_runs
from fourfold.model.errors import InputError, suggest
from fourfold.model.tools import Toolbox
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scan import Scan
from fourfold.results.scorer import Scored, Scorer, Tasks, Tools
from fourfold.results.source import Source
from fourfold.views.timeline import timeline_page


def show(
    source: Source,
    task_id: str | int | None = None,
    *,
    trial: int | None = None,
    run_id: str | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> TrialReport:
    """One trial with its findings: the task's first, unless `trial` says which. One task needs no `task_id`."""
    scorer = Scorer(Project.find(), tasks, tools, listener)
    wanted = None if task_id is None else str(task_id)
    scan = Scan(source, scorer, lambda scored: (scored.trial, scored.toolbox.tools), wanted)
    best = None
    numbers, run_ids, task_ids = [], set(), set()
    for score, kept in scan:
        if run_id not in (None, score.run_id):
            continue
        number = score.trial or 0
        numbers.append(number)
        run_ids.add(score.run_id)
        task_ids.add(score.task_id)
        if number == trial or (trial is None and (best is None or number < (best[0].trial or 0))):
            best = (score, *kept)
    if not numbers:
        in_run = f' in run "{run_id}"' if run_id else ""
        raise InputError(
            f'there is no task "{wanted}"{in_run}. {suggest(wanted or "", sorted(scan.task_ids))}', scan.name
        )
    if len(task_ids) > 1:
        raise InputError(f"say which task to show. {suggest('', sorted(task_ids))}", scan.name)
    if len(run_ids) > 1:
        raise several_runs(list(run_ids))
    if best is None:
        raise InputError(
            f'task "{task_ids.pop()}" has no trial {trial}. {suggest("", map(str, sorted(numbers)))}', scan.name
        )
    score, found, definitions = best
    scored = Scored(structs.replace(found, trial=score.trial), Toolbox(definitions), score)
    safe, record = redacted_record(scored, scorer)
    return TrialReport(safe, score, record, sorted(numbers), render=timeline_page)
