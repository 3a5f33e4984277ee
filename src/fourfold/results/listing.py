"""The success, safety and cost of stored runs."""

from collections.abc import Sequence
from functools import cache

from fourfold.analysis.key_figures import ListedRun, key_figures
from fourfold.analysis.scorecard import Estimate
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.project.listener import Listener
from fourfold.project.settings import Project
from fourfold.results.kept_run import KeptRun
from fourfold.results.key_figures import KeyFigureReader
from fourfold.results.score_blocks import KeptTrial
from fourfold.results.scorer import Scorer
from fourfold.results.source import stored_name
from fourfold.store.runs import StoredRun


def listed_runs(runs: Sequence[StoredRun], project: Project, listener: Listener) -> list[ListedRun]:
    """Give each run its figures. One that cannot be scored has none."""
    scorer, listed = cache(lambda: Scorer(project, listener=Listener(listener.notice))), []
    for done, run in enumerate(runs, 1):
        summary, metrics = run.summary(), {}
        try:
            if summary.trials:
                metrics = _figures(run, scorer())
        except InputError as error:
            listener.notice(
                tr('the run "{name}" is listed without figures: {error}', name=run.info.run_id, error=error)
            )
        listed.append(ListedRun(summary, metrics))
        if listener.progress:
            listener.progress(done, len(runs))
    return listed


def _figures(run: StoredRun, scorer: Scorer) -> dict[str, Estimate]:
    if scorer.has_loaded_functions:
        return key_figures(KeyFigureReader(scorer).read(stored_name(run.info.run_id)).tally)
    kept = KeptRun(run, scorer, KeptTrial)
    return kept.result("key figures", lambda: key_figures(kept.totals().tally))
