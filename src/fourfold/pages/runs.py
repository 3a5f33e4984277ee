"""The pages on runs and trials. The web app serves them, and a report holds them in one file."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from rich.cells import cell_len

from fourfold.analysis.browsing import counted_as, matching, metric_named, typical
from fourfold.analysis.comparison.pairing import NothingPaired
from fourfold.analysis.comparison.ranking_result import FEWEST_RANKED
from fourfold.analysis.fields import field_named
from fourfold.analysis.scorecard import Scorecard, estimate
from fourfold.analysis.tally import Tally
from fourfold.model.errors import InputError
from fourfold.model.events import ToolCall
from fourfold.model.labels import has_labels, parse_pairs
from fourfold.model.language import tr
from fourfold.model.metrics import METRICS, Metric
from fourfold.model.score import KINDS
from fourfold.model.verdict import Verdicts
from fourfold.pages.cache import CachedRun
from fourfold.pages.explanation import kept_explanations
from fourfold.pages.progress import with_progress
from fourfold.pages.trends import trend_metrics, trend_rows
from fourfold.pages.trial_list import TrialFilter, evidence, find_trials, main_issue, title_of_cause
from fourfold.pages.workspace import NotFound, Workspace
from fourfold.results.diagnosing import main_issue_of
from fourfold.store.revisions import revision_of
from fourfold.views.html.rendering import View
from fourfold.views.html.timeline import issue_place, timeline
from fourfold.views.scorecard import HEADLINES
from fourfold.views.timeline import unexpected_positions

T = TypeVar("T")
Number = Annotated[int, Meta(ge=0, le=10**15)]

REPEATABLE = frozenset({"runs", "label"})
"""The fields that an address may give several times. A `Query` has their values on separate lines."""

RUNS_A_PAGE = 20
_ROWS_A_PAGE = 50
_TASKS_A_PAGE = 100
_MAX_SLICES = 200


class Query(TrialFilter, frozen=True, kw_only=True):
    """All that a page's address can say."""

    run: str | None = None
    base: str | None = None
    runs: str = ""
    label: str = ""
    trial: Number | None = None
    base_trial: Number | None = None
    show: Literal["failing", "flaky", "unknown"] | None = None
    order: Literal["task"] | None = None
    page: Annotated[int, Meta(ge=1)] = 1


def parse(given: Mapping[str, Any], kind: type[T]) -> T:
    """Read an address's query. Empty fields, which a form sends too, count as not given."""
    fields = {name: value for name, value in given.items() if value != ""}
    for name, value in fields.items():
        try:
            msgspec.convert({name: value}, kind, strict=False)
        except msgspec.ValidationError:
            wrong = tr('`{name}` cannot be "{value}"', name=name, value=value)
            raise InputError(tr("this address cannot be used: {error}.", error=wrong)) from None
    return msgspec.convert(fields, kind, strict=False)


class Paged(Struct, Generic[T]):
    items: Sequence[T]
    total: int
    first: int
    number: int
    last: int


def _paged(items: Sequence[T], number: int, size: int) -> Paged[T]:
    last = max(1, -(-len(items) // size))
    start = (min(number, last) - 1) * size
    return Paged(items[start : start + size], len(items), start + 1, min(number, last), last)


def _brief(tally: Tally, metrics: Sequence[Metric]) -> Scorecard:
    """A scorecard with only the figures that a table shows, since each takes a pass over all tasks."""
    figures = {metric.name: estimate(tally, metric) for metric in metrics}
    return Scorecard(None, sum(tally.trials.values()), len(tally.trials), figures, {}, [], [])


def _labelled(workspace: Workspace, query: Query) -> list[str]:
    """The runs that have the query's labels, the oldest first."""
    wanted = parse_pairs(query.label.splitlines(), "label")
    return [name for name, run in workspace.runs().items() if has_labels(run.info.labels, wanted)]


def runs_page(workspace: Workspace, query: Query) -> View:
    matching_names, stored = _labelled(workspace, query), workspace.runs()
    paged = _paged(matching_names[::-1], query.page, RUNS_A_PAGE)
    runs, fields = list(map(workspace.run, paged.items)), workspace.scorecard_options().fields
    shown, offered = trend_metrics(runs, fields, query.metric)
    wanted = query.label.splitlines()
    pairs = {f"{label}={value}" for name in matching_names for label, value in stored[name].info.labels.items()}
    values = {"paged": paged, "rows": trend_rows(runs, fields, shown), "shown": shown, "offered": offered}
    values |= {"wanted": wanted, "labels": sorted(pairs.difference(wanted)), "notices": workspace.notices}
    values["first_run"] = runs[0].name if runs else None
    return View("runs", tr("Runs"), values, follows=any(run.summary.status != "complete" for run in runs))


def scorecard_page(workspace: Workspace, query: Query) -> View:
    run, by = workspace.run(query.run), workspace.scorecard_options(query.by).by
    options = workspace.scorecard_options(by)
    results = run.results(options.fields)
    results.refuse_unknown_keys(options)
    slices = results.totals.sliced.in_order(by) if by else []
    card = run.scorecard(workspace.scorecard_options())
    shown = [*HEADLINES, METRICS["safety_violation_rate"], *card.user_metrics]
    rows = run.remembered(("slices", by), lambda: [(name, _brief(part, shown)) for name, part in slices[:_MAX_SLICES]])
    breakdown = {"by": by, "shown": shown, "slices": rows, "left_out": len(slices) - len(rows)}
    whole = {"card": card, "calibration": run.judge().calibration}
    others = {"has_reviews": revision_of(run.run).review > 0, "notices": workspace.notices}
    return with_progress(workspace, View("scorecard", tr("Scorecard"), whole | breakdown | others, run))


def trials_page(workspace: Workspace, query: Query) -> View:
    run = workspace.run(query.run)
    if query.kind not in (None, *KINDS):
        raise InputError(tr('there is no kind of finding "{kind}".', kind=query.kind))
    run.slice_by([field_named(query.by)] if query.by else [])
    wanted = TrialFilter(**{name: getattr(query, name) for name in TrialFilter.__struct_fields__})
    named = run.results(workspace.scorecard_options().fields).totals.tally.user_metrics() if query.metric else {}
    figure_of = metric_named(query.metric, named) if query.metric else None
    metric = figure_of and counted_as(figure_of)
    found = _paged(find_trials(run, wanted, named), query.page, _ROWS_A_PAGE)
    evidence_of = evidence(run, wanted, metric)
    clues_of = evidence_of or partial(main_issue, run)
    values = {
        "paged": found,
        "rows": [(score, clues_of(score)) for score in found.items],
        "shows_evidence": evidence_of is not None,
        "metric": metric,
        "figure_of": figure_of,
        "field": query.by and field_named(query.by),
        "cause": query.cause and title_of_cause(run, query.cause),
    }
    return with_progress(workspace, View("trials", tr("Trials"), values, run))


def _successes(workspace: Workspace, run: CachedRun) -> dict[str, tuple[float, int]]:
    return run.remembered(
        "successes", lambda: run.results(workspace.scorecard_options().fields).totals.tally.raw_sums("success_rate")
    )


def grid_page(workspace: Workspace, query: Query) -> View:
    run = workspace.run(query.run)
    sums, keys = _successes(workspace, run), run.keys_by_task()

    def rate(task: str) -> float:
        """A task's success. One with no known outcome comes between those that fail and those that never do."""
        passed, n = sums.get(task, (0, 0))
        return passed / n if n else 1 - 1e-9

    keeps: dict[str | None, Callable[[float, int, int], bool]] = {
        "failing": lambda passed, known, trials: passed < known,
        "flaky": lambda passed, known, trials: 0 < passed < known,
        "unknown": lambda passed, known, trials: known < trials,
    }
    tasks = matching(keys, query.search)
    if keep := keeps.get(query.show):
        tasks = [task for task in tasks if keep(*sums.get(task, (0, 0)), len(keys[task]))]
    paged = _paged(tasks if query.order else sorted(tasks, key=rate), query.page, _TASKS_A_PAGE)
    values = {
        "paged": paged,
        "sums": sums,
        "most_trials": max((len(keys[task]) for task in paged.items), default=0),
        "longest_id": max(map(cell_len, paged.items), default=0),
    }
    return with_progress(workspace, View("grid", tr("Tasks"), values, run))


def _shown_trial(workspace: Workspace, run: CachedRun, task: str | None, number: int | None) -> dict[str, Any]:
    if task is None or task not in run.keys_by_task():
        raise NotFound(tr('the run "{name}" has no task "{task}".', name=run.name, task=task or ""))
    others = run.scores_of(task)
    number = typical(others).key[1] if number is None else number
    found = next((trial for _, trial in run.run.rows([(task, number)])), None)
    if found is None:
        raise NotFound(
            tr('the run "{name}" has no trial {number} of task "{task}".', name=run.name, number=number, task=task)
        )
    scorer = run.scorer
    scored = scorer.score(found)
    trial, issue = scorer.redacted_trial(scored), main_issue_of(scored, scorer)
    diagnosed = None if trial.main_issue else run.trials[task, number].diagnosis.main_issue
    events = enumerate(trial.events)
    succeeded = scorer.scoring.with_tools(scored.toolbox).succeeded
    failed = {place for place, event in events if type(event) is ToolCall and succeeded(event) is False}
    return {
        "run": run,
        "trial": trial,
        "score": scored.score,
        "others": others,
        "main_issue": trial.main_issue or (issue and str(issue)),
        "issue_place": issue_place(trial, scored.score.findings, diagnosed) if diagnosed else None,
        "timeline": timeline(trial, scored.score.findings, failed, unexpected_positions(trial, scored.score)),
        "verdicts": [verdict for verdict in Verdicts(trial.verdicts) if verdict.by != "check"],
    }


def trial_page(workspace: Workspace, query: Query) -> View:
    run = workspace.run(query.run)
    shown = _shown_trial(workspace, run, query.task, query.trial)
    title = tr("task {task}, trial {trial}", task=query.task, trial=shown["score"].trial)
    view = View("trial", title, {"shown": shown, "place": {"trial": shown["score"].trial}}, run)
    return with_progress(workspace, view)


def diagnosis_page(workspace: Workspace, query: Query) -> View:
    run = workspace.run(query.run)
    values = {"diagnosis": run.diagnosis(), "explanation": kept_explanations(run)}
    return with_progress(workspace, View("diagnosis", tr("Diagnosis"), values, run))


def _base_and_new(workspace: Workspace, query: Query) -> tuple[CachedRun, CachedRun]:
    """The two runs to compare. Without a `base`, they are `run` and its neighbour, the older first."""
    run, names = workspace.run(query.run), list(workspace.runs())
    if query.base is not None:
        return workspace.run(query.base), run
    place = names.index(run.name)
    return (workspace.run(names[place - 1]), run) if place else (run, workspace.run(names[:2][-1]))


def compare_page(workspace: Workspace, query: Query) -> View:
    """Compare `base` with `run`, or else the runs that are named or have the labels. Three or more are ranked."""
    if query.run is None and (query.runs or query.label):
        named = {workspace.run(name).name for name in query.runs.splitlines()}
        chosen = [name for name in _labelled(workspace, query) if name in named or not named]
        if not chosen:
            raise NotFound(tr("no run has these labels."))
        if len(chosen) >= FEWEST_RANKED:
            runs = list(map(workspace.run, chosen))
            ranking = workspace.ranking(runs)
            view = View("ranking", tr("Compare"), {"ranking": ranking, "first_run": ranking.by_success()[0].run_id})
            return with_progress(workspace, view, *runs)
        query = msgspec.structs.replace(query, base=chosen[0], run=chosen[-1])
    base, new = _base_and_new(workspace, query)
    values: dict[str, Any] = {"names": list(workspace.runs()), "base": base, "comparison": None, "problem": None}
    values["place"] = {"base": base.name, "runs": None, "label": None}
    if base is not new and not (base.summary.trials and new.summary.trials):
        values["problem"] = tr("The runs can be compared once each has a finished trial.")
    elif base is not new:
        try:
            values["comparison"] = workspace.comparison(base, new)
        except NothingPaired as error:
            values["problem"] = str(error)
        else:
            before, after = _successes(workspace, base), _successes(workspace, new)

            def moved(task: str) -> float:
                (was, of), (now, n) = before.get(task, (0, 0)), after.get(task, (0, 0))
                return abs(now / n - was / of) if n and of else 0

            both = (task for task in new.keys_by_task() if task in base.keys_by_task())
            tasks = new.remembered(("moved", base.version), lambda: sorted(both, key=moved, reverse=True))
            values["paged"] = _paged(matching(tasks, query.search), query.page, _ROWS_A_PAGE // 2)
    return with_progress(workspace, View("compare", tr("Compare"), values, new), *dict.fromkeys((base, new)))


def pair_page(workspace: Workspace, query: Query) -> View:
    base, new = _base_and_new(workspace, query)
    sides = [
        _shown_trial(workspace, base, query.task, query.base_trial),
        _shown_trial(workspace, new, query.task, query.trial),
    ]
    place = {"base": base.name, "base_trial": sides[0]["score"].trial, "trial": sides[1]["score"].trial}
    view = View(
        "pair", tr("Task {task} in both runs", task=query.task), {"sides": sides, "base": base, "place": place}, new
    )
    return with_progress(workspace, view, base, new)


PAGES: dict[str, Callable[[Workspace, Query], View]] = {
    "runs": runs_page,
    "scorecard": scorecard_page,
    "trials": trials_page,
    "grid": grid_page,
    "trial": trial_page,
    "diagnosis": diagnosis_page,
    "compare": compare_page,
    "pair": pair_page,
}


def warm_up(workspace: Workspace) -> None:
    """Score the latest runs before anyone waits for a page. Bad input is then reported at the start, too.

    A run whose sums the store keeps needs no scoring, and its trials are left until a page lists them.
    """
    runs = list(map(workspace.run, list(workspace.runs())[-RUNS_A_PAGE:]))
    scored = [run for run in runs if run.holds_trials or not run.was_served]
    for run in scored:
        run.prepare(workspace.scorecard_options().fields)
        run.scores()
    if scored:
        compare_page(workspace, Query())
