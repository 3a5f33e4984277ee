"""The verbs on stored runs: `import`, `runs` and deleting one."""

from functools import cache

from fourfold.analysis.key_figures import ListedRun, key_figures
from fourfold.analysis.scorecard import Estimate
from fourfold.model.errors import InputError
from fourfold.model.labels import Labels, checked_labels, has_labels
from fourfold.model.language import tr
from fourfold.model.run import RunSummary
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.importing import imported_run_info, store_trials
from fourfold.results.kept_run import KeptRun
from fourfold.results.reader import TrialReader
from fourfold.results.score_blocks import KeptTrial
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.store.run_ids import checked_id
from fourfold.store.runs import StoredRun, get_run, list_runs


def import_run(
    source: Source,
    run_id: str,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    labels: Labels | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> RunSummary:
    """Keep recorded trials, with their tasks and tools, as a stored run: all of them, or on bad input, none.

    `labels` are added to any that the trials were exported with.
    """
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    reader = TrialReader(source, scorer)
    info = imported_run_info(checked_id(run_id), reader.name, labels)
    return store_trials(info, reader.trials(), scorer).summary()


def runs(*, labels: Labels | None = None) -> list[RunSummary]:
    """List the project's stored runs, the oldest first. With `labels`, only those that have them all."""
    return [run.summary() for run in _labelled(Project.find(), labels)]


def runs_with_figures(*, labels: Labels | None = None, listener: Listener = DEFAULT_LISTENER) -> list[ListedRun]:
    """List the same runs as `runs`, each with its success, safety and cost. Only runs that changed are scored again."""
    project = Project.find()
    stored, listed = _labelled(project, labels), []
    # A mistake in the project's rules or metrics costs each run its figures, and not the whole list.
    scorer = cache(lambda: Scorer(project, listener=Listener(listener.notice)))
    for done, run in enumerate(stored, 1):
        summary, figures = run.summary(), {}
        try:
            if summary.trials:
                figures = _key_figures(run, scorer())
        except InputError as error:
            listener.notice(
                tr('the run "{name}" is listed without figures: {error}', name=run.info.run_id, error=error)
            )
        listed.append(ListedRun(summary, figures))
        if listener.progress:
            listener.progress(done, len(stored))
    return listed


def _key_figures(run: StoredRun, scorer: Scorer) -> dict[str, Estimate]:
    kept = KeptRun(run, scorer, KeptTrial)
    return kept.result("key figures", lambda: key_figures(kept.totals().tally))


def _labelled(project: Project, labels: Labels | None) -> list[StoredRun]:
    wanted = checked_labels(labels)
    return [run for run in list_runs(project.store) if has_labels(run.info.labels, wanted)]


def delete_run(run_id: str) -> None:
    """Delete a stored run, with its trials, their reviews and their cached explanations."""
    get_run(Project.find().store, run_id).delete()
