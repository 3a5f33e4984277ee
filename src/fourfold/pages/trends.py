"""The figures of several runs, for the trends and the table of the runs page."""

from collections.abc import Collection, Sequence
from functools import partial

from msgspec import Struct

from fourfold.analysis.browsing import metric_named
from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.key_figures import KEY_METRICS
from fourfold.analysis.scorecard import Estimate, estimate
from fourfold.model.metrics import METRICS, Metric
from fourfold.model.run import RunInfo
from fourfold.model.text import digest
from fourfold.pages.cache import CachedRun
from fourfold.views.scorecard import HEADLINES


class TrendRow(Struct, frozen=True):
    """One run on the runs page."""

    run: CachedRun
    labels: dict[str, str]
    figures: dict[str, Estimate]
    trials: int
    tasks: int
    task_set: int
    """The same number, counted from 0, for the runs that had the same tasks and were scored by the same rules."""
    line: int
    """The same number for the runs that a trend joins: those of one task set and, in experiments, of one version."""


def trend_metrics(
    runs: Sequence[CachedRun], fields: Collection[str], chosen: str | None
) -> tuple[list[Metric], list[Metric]]:
    """The metrics to show, with the chosen one last, and those that can be chosen."""
    tallies = [run.results(fields).totals.tally for run in runs]
    named = {name: metric for tally in reversed(tallies) for name, metric in tally.user_metrics().items()}
    measured = [metric for metric in HEADLINES if any(tally.could_show(metric) for tally in tallies)]
    always = {metric.name: metric for metric in (*KEY_METRICS, *measured)}
    shown = always | {chosen: metric_named(chosen, named)} if chosen and runs else always
    return list(shown.values()), [metric for name, metric in (named | METRICS | shown).items() if name not in always]


def trend_rows(runs: Sequence[CachedRun], fields: Collection[str], metrics: Sequence[Metric]) -> list[TrendRow]:
    """Give each run its figures, its task set and its line."""
    rows, task_sets, lines = [], dict[str, int](), dict[tuple[int, str | None], int]()
    for run in runs:
        totals = run.results(fields).totals
        tally = totals.tally
        figures = {
            metric.name: run.remembered(("figure", metric.name, metric.unit), partial(estimate, tally, metric))
            for metric in metrics
        }
        task_set = task_sets.setdefault(run.remembered("task set", partial(_task_set_hash, totals)), len(task_sets))
        info = run.run.info
        line = lines.setdefault((task_set, _version_hash(info)), len(lines))
        rows.append(TrendRow(run, info.labels, figures, run.summary.trials, len(tally.trials), task_set, line))
    return rows


def _version_hash(info: RunInfo) -> str | None:
    """Hash what an experiment can vary. None for other runs, whose changes are what a trend follows."""
    return digest([sorted(info.variables.items()), info.model, info.prompt]) if info.experiment else None


def _task_set_hash(totals: RunTotals) -> str:
    """Hash the tasks that a run has trials of. The prompt and what the guard did are the agent's part, not theirs."""
    return digest(
        sorted((task, form.asked, form.rules, form.named_rules) for task, form in totals.fingerprints.items())
    )
