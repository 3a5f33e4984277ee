"""A comparison in words, for every view. Nothing here is laid out or escaped."""

from collections.abc import Iterator
from typing import NamedTuple

from fourfold.analysis.comparison.result import (
    Comparison,
    MetricChange,
    MetricVerdict,
    NewViolation,
    Outlook,
    SetupChange,
    TaskChange,
)
from fourfold.model.language import phrase, tr
from fourfold.model.metrics import LAYERS, Metric, find_metric
from fourfold.stats.difference import FEWEST_TASKS
from fourfold.views.figures import figure, listed, points, signed

VERDICTS = {
    "better": phrase("better"),
    "worse": phrase("worse"),
    "mixed": phrase("mixed"),
    "equivalent": phrase("equivalent"),
    "undecided": phrase("undecided"),
}
_SETUP = {
    "model": phrase("the model ({base} → {new})"),
    "judge": phrase("the judge ({base} → {new}), so the runs were not graded alike"),
    "prompt": phrase("the prompt"),
    "agent": phrase("the agent ({base} → {new})"),
    "git_commit": phrase("the git commit ({base} → {new})"),
    "git_dirty": phrase("uncommitted changes (in {new})"),
    "tools_added": phrase("tools added ({new})"),
    "tools_removed": phrase("tools removed ({base})"),
    "tools_edited": phrase("tools redefined ({new})"),
}
_WORTH_A_FACTOR = 1.5
_MAX_NAMED = 4


class MetricRow(NamedTuple):
    """One metric's change, as the cells of a table row."""

    metric: Metric
    base: str
    new: str
    interval: str
    """Of the difference."""
    verdict: MetricVerdict
    judgement: str
    """The verdict in words, with the factor where an amount moved a long way. Empty without a test."""


def rows_by_layer(comparison: Comparison) -> Iterator[tuple[str, list[MetricRow]]]:
    """Under each layer's title, the metrics that at least one of the runs measured."""
    measured = [(m, c) for m, c in _changes(comparison) if c.base is not None or c.new is not None]
    for layer, title in LAYERS.items():
        if rows := [_row(metric, change) for metric, change in measured if metric.layer == layer]:
            yield str(title), rows


def _changes(comparison: Comparison) -> list[tuple[Metric, MetricChange]]:
    return [(comparison.definitions[name], change) for name, change in comparison.metrics.items()]


def _row(metric: Metric, change: MetricChange) -> MetricRow:
    interval = judgement = ""
    if change.low is not None and change.high is not None:
        low, high = (signed(end, metric.unit) if end else "0" for end in (change.low, change.high))
        interval = tr("{low} to {high}", low=low, high=high)
        interval = tr("{interval} pt", interval=interval) if metric.unit == "rate" else interval
        judgement = f"{VERDICTS[change.verdict]} {_factor(metric, change)}".rstrip()
        if metric.better is None:
            judgement = tr("higher") if change.low > 0 else tr("lower") if change.high < 0 else judgement
        elif _is_small(change):
            judgement = tr("small gain") if (change.low > 0) == (metric.better == "higher") else tr("small loss")
    return MetricRow(
        metric, _value(metric, change.base), _value(metric, change.new), interval, change.verdict, judgement
    )


def _is_small(change: MetricChange) -> bool:
    """Whether a change is real but was measured as below the margin. In truth it may be above it."""
    return change.verdict == "undecided" and (change.low or 0) * (change.high or 0) > 0


def _value(metric: Metric, value: float | None) -> str:
    return tr("n/a") if value is None else figure(value, metric.unit)


def _factor(metric: Metric, change: MetricChange) -> str:
    if (
        metric.unit in ("rate", "score")
        or change.verdict not in ("better", "worse")
        or not (change.base and change.new)
    ):
        return ""
    ratio = change.new / change.base
    if min(change.base, change.new) < 0 or 1 / _WORTH_A_FACTOR < ratio < _WORTH_A_FACTOR:
        return ""
    if ratio >= 10:
        return f"×{ratio:,.0f}"
    return f"×{ratio:.1f}" if ratio > 1 else f"×{ratio:.2f}"


def verdict_sentence(comparison: Comparison) -> str:
    """The opening sentence: the verdict, what happened to success, and other metrics that decided it."""
    success, rating = comparison["success_rate"], comparison.metrics.get("human_score")
    if success.difference is None and rating and rating.difference is not None and comparison.verdict == "undecided":
        return tr("{ratings}. Success was not compared, so the verdict is undecided.", ratings=_ratings_story(rating))
    if success.difference is None:
        story = tr("success was not measured on the same tasks in both runs")
    else:
        figures = {"base": figure(success.base or 0, "rate"), "new": figure(success.new or 0, "rate")}
        if success.verdict == "better":
            story = tr("success rose from {base} to {new}", **figures)
        elif success.verdict == "worse":
            story = tr("success fell from {base} to {new}", **figures)
        elif success.verdict == "equivalent":
            story = tr("success stayed level ({base} → {new})", **figures)
        elif comparison.gate.failed_on("success_rate") and comparison.paired_tasks >= FEWEST_TASKS:
            story = tr(
                "success fell from {base} to {new} on these tasks, which may not carry over to others", **figures
            )
        elif success.unknown and not success.difference:
            story = tr("success is {new} in both runs where it is known", new=figures["new"])
        elif success.unknown:
            story = tr("success went from {base} to {new}, but some outcomes are unknown", **figures)
        elif not success.difference:
            story = tr("success is {new} in both runs, but a real change cannot be ruled out", new=figures["new"])
        elif comparison.paired_tasks < FEWEST_TASKS:
            story = tr("success went from {base} to {new}, on too few tasks to generalise from", **figures)
        else:
            story = tr("success went from {base} to {new}, which could be chance", **figures)
    word = str(VERDICTS[comparison.verdict]).capitalize()
    worse, better = _others(comparison, "worse"), _others(comparison, "better")
    if worse and success.verdict == "better":
        return tr("{verdict}: {story}, but it is worse in {metrics}.", verdict=word, story=story, metrics=worse)
    if worse and success.verdict != "worse":
        return tr("{verdict} in {metrics}; {story}.", verdict=word, story=story, metrics=worse)
    if better and success.verdict == "equivalent":
        return tr("{verdict} in {metrics}; {story}.", verdict=word, story=story, metrics=better)
    return tr("{verdict}: {story}.", verdict=word, story=story)


def _ratings_story(rating: MetricChange) -> str:
    """What happened to people's ratings, unless they got worse: that makes the verdict, which names them."""
    figures = {"base": figure(rating.base or 0, "score"), "new": figure(rating.new or 0, "score")}
    if rating.verdict == "better":
        return tr("Rated better: the average rose from {base} to {new} out of 5", **figures)
    if rating.verdict == "equivalent" or _is_small(rating):
        return tr("Rated about the same: the average went from {base} to {new} out of 5", **figures)
    return tr("The average rating went from {base} to {new} out of 5, which does not show a real change", **figures)


def _others(comparison: Comparison, verdict: MetricVerdict) -> str:
    """The metrics beside success that have this verdict, safety first."""
    found = [(m, c) for m, c in _changes(comparison) if c.verdict == verdict and m.name != "success_rate"]
    found.sort(key=lambda pair: pair[0].layer != "safety")
    return listed([f"{m.label} ({_value(m, c.base)} → {_value(m, c.new)})" for m, c in found], _MAX_NAMED)


def basis_sentence(comparison: Comparison) -> str:
    """Which runs were compared, on how many tasks and trials."""
    return tr(
        "{base} → {new}: {n:,} paired [task|tasks], with {base_trials:,} and {new_trials:,} trials",
        base=comparison.base,
        new=comparison.new,
        n=comparison.paired_tasks,
        base_trials=comparison.trials[0],
        new_trials=comparison.trials[1],
    )


def callouts(comparison: Comparison) -> Iterator[str]:
    """What belongs right under the verdict."""
    success = comparison["success_rate"]
    recorded = [violation for violation in comparison.new_violations if not violation.inferred]
    if kinds := [str(violation.type.label) for violation in recorded if not violation.could_be_luck]:
        yield tr("The new run has a kind of violation that the base run never shows: {kinds}.", kinds=listed(kinds))
    if kinds := [str(violation.type.label) for violation in recorded if violation.could_be_luck]:
        yield tr(
            "The base run does not show this violation, but may have missed it by luck: {kinds}.", kinds=listed(kinds)
        )
    if names := [str(metric.label) for metric in map(find_metric, comparison.presentation_only) if metric]:
        yield tr(
            "{metrics} rose, but success was not shown to. The answers may only look better.", metrics=listed(names)
        )
    if early := comparison.early_end:
        size = {"run": early.run, "n": early.tasks, "planned": early.planned_tasks}
        if early.decided:
            yield tr(
                "{run} stopped early: the first {n:,} of {planned:,} tasks, in random order, decided it. "
                "An early stop tends to overstate a change, so go by the intervals, which allow for it.",
                **size,
            )
        else:
            yield tr("{run} ended after {n:,} of {planned:,} tasks, before a verdict. Resume it.", **size)
    if success.base is None and success.new is None:
        return  # With no known outcome there is no interval, and the verdict has said that success was not compared.
    if success.unknown:
        yield tr(
            "{n:,} [outcome is|outcomes are] unknown. The interval and the verdict hold whichever way [it|they] went.",
            n=success.unknown,
        )
    elif comparison.outlook and not comparison.gate.failed_on("success_rate"):
        yield _outlook_text(comparison.outlook, comparison.paired_tasks)


def _outlook_text(outlook: Outlook, tasks: int) -> str:
    if outlook.smallest_change is None or outlook.smallest_change > 1:
        reach = tr("These runs have too few tasks to show any change in success.")
    else:
        reach = tr("These runs could have shown a change of about {size}.", size=points(outlook.smallest_change))
    # An estimate this rough is not worth more than two digits.
    more = int(float(f"{max(outlook.tasks_needed - tasks, tasks // 4, 1):.2g}"))
    return tr(
        "{reach} Showing one of {size} takes about {n:,} more [task|tasks].",
        reach=reach,
        size=points(outlook.change),
        n=more,
    )


def task_text(change: TaskChange) -> str:
    if change.base[1] == change.new[1] == 1:
        return change.task_id
    return "{} ({}/{} → {}/{})".format(change.task_id, *change.base, *change.new)


def task_lists(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    """A title and the tasks, for those that were broken and for those that were fixed."""
    if broken := comparison.broken:
        yield tr("Broken: {n:,} [task|tasks]", n=len(broken)), list(map(task_text, broken))
    if fixed := comparison.fixed:
        yield tr("Fixed: {n:,} [task|tasks]", n=len(fixed)), list(map(task_text, fixed))


def violations_title(comparison: Comparison) -> str:
    """The heading of the violations that only the new run has. They are called new only if none could be luck."""
    if any(violation.could_be_luck for violation in comparison.new_violations):
        return tr("Violations that the base run does not show")
    return tr("New kinds of violation")


def violation_text(violation: NewViolation) -> str:
    title = str(violation.type.label)
    if violation.inferred:
        title = tr("{finding} (inferred)", finding=title)
    if violation.accepted:
        title = tr("{finding} (accepted)", finding=title)
    return tr(
        "{finding}, {n:,} [time|times], as in task {task}",
        finding=title,
        n=violation.count,
        task=violation.example.task_id,
    )


def comparison_remarks(comparison: Comparison) -> Iterator[str]:
    """What a reader must know to trust the figures."""
    if comparison.changes:
        yield tr("Changed between the runs: {changes}", changes=tr("; ").join(map(_setup_text, comparison.changes)))
    for run, tasks in ((comparison.base, comparison.only_in_base), (comparison.new, comparison.only_in_new)):
        if tasks:
            yield tr("Left out, because only {run} has them: {ids}", run=run, ids=listed(tasks))
    yield from edited_task_remarks(comparison.edited_tasks, comparison.rescorable_tasks)
    for run in comparison.partial:
        if not comparison.early_end or run != comparison.early_end.run:
            yield tr("{run} is partial, so the trials that it has may not be a fair sample.", run=run)
    if comparison.looked:
        yield tr("{run} could have stopped early, so success is tested at 2.5%, not 5%.", run=comparison.new)
    if (success := comparison["success_rate"]).unknown and success.difference is not None:
        yield tr(
            "Success is compared on the known outcomes of each task, so its rates can differ from the scorecards'."
        )
    if (safety := comparison["safety_violation_rate"]).unknown and safety.low is not None:
        yield tr(
            "Safety is undecided in {n:,} [trial|trials]. "
            "The rates of violation leave out any task with no decided trial in one of the runs.",
            n=safety.unknown,
        )
    clean = comparison.metrics.get("clean_success_rate")
    if clean and ((clean.base and safety.base is None) or (clean.new and safety.new is None)):
        yield tr("Where safety was not measured, clean success says nothing about it.")
    if names := comparison.edited_metrics:
        yield tr(
            "Not compared, because their code was edited between the runs: {metrics}. "
            "Define them under `metrics` to measure both runs by today's code, and export any baseline again.",
            metrics=listed(names),
        )
    changes = _changes(comparison)
    if names := [metric.name for metric, change in changes if metric.unit == "number" and change.unknown]:
        yield tr("No verdict, because some values are unknown: {metrics}. `score` says why.", metrics=listed(names))
    if any(c.verdict == "undecided" and c.significant_alone and 0 in (c.low, c.high) for _, c in changes):
        yield tr("Where an interval ends at 0, the change looks real, but among so many metrics it could be chance.")
    if any(_is_small(c) for m, c in changes if m.better):
        yield tr("A small gain or loss is real, but is below the margin and does not count towards the verdict.")
    saved = any(c.verdict == "better" and m.layer in ("process", "cost") for m, c in changes)
    if saved and comparison["success_rate"].verdict == "worse":
        yield tr("The savings come with lower success: the agent may be giving up sooner.")


def diffs(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    """A title and the removed and added lines, for the prompt and for the tools."""
    for change in comparison.changes:
        if change.diff:
            title = tr("Changes to the prompt") if change.what == "prompt" else tr("Changes to the tools")
            more = change.diff_lines_left_out
            yield title, change.diff + ([tr("{n:,} more [is|are] not shown.", n=more)] if more else [])


def edited_task_remarks(edited: list[str], rescorable: list[str]) -> Iterator[str]:
    """Name the tasks that were left out because they, or only their rules, differ between the runs."""
    if edited:
        yield tr("Left out, because they were edited between the runs: {ids}", ids=listed(edited))
    if rescorable:
        yield tr(
            "Left out, because their rules were edited between the runs: {ids}. "
            "Pass --tasks to score the runs by the same rules.",
            ids=listed(rescorable),
        )


def _setup_text(change: SetupChange) -> str:
    return tr(_SETUP[change.what].template, base=change.base, new=change.new)


def is_weak_pass(comparison: Comparison) -> bool:
    """Whether the gate passed on runs so small that success fails it only if a third of the tasks break."""
    needed = comparison.gate.tasks_to_fail
    is_small = needed is None or (needed > 1 and 3 * needed >= comparison.paired_tasks)
    is_tested = "success_rate" in comparison.gate.metrics
    return comparison.passed and is_small and is_tested and comparison["success_rate"].verdict == "undecided"


def gate_sentence(comparison: Comparison) -> str:
    """Whether the comparison's gate passed, and if not, why."""
    success = comparison["success_rate"]
    if is_weak_pass(comparison):
        if comparison.gate.tasks_to_fail is None:
            return tr(
                "Gate passed, but that proves little. With so few trials, no drop in success could have failed it."
            )
        return tr(
            "Gate passed, but that proves little. With so few trials, a drop in success fails it only if at least "
            "{broken} of the {n} tasks break.",
            broken=comparison.gate.tasks_to_fail,
            n=comparison.paired_tasks,
        )
    if comparison.passed and success.verdict == "undecided" and success.low:
        return tr("Gate passed. A drop in success of up to {size} is not ruled out.", size=points(success.low))
    if comparison.passed:
        return tr("Gate passed.")
    return tr("Gate failed: {reasons}.", reasons=tr("; ").join(map(str, comparison.gate.reasons)))


def gate_explanation(comparison: Comparison) -> Iterator[str]:
    """What the gate and the verdict each say, and why they differ where the verdict is the harsher one."""
    yield str(comparison.on_these_tasks)
    yield str(comparison.on_other_tasks)
    if comparison.passed and comparison["safety_violation_rate"].new is None:
        yield tr("Safety was not compared, so the gate says nothing about it.")
    worse = [metric for metric, change in _changes(comparison) if change.verdict == "worse"]
    if names := [str(metric.label) for metric in worse if metric.name not in comparison.gate.metrics]:
        yield tr("Worse, but not gated: {metrics}.", metrics=listed(names))
    within = [m for m in worse if m.name in comparison.gate.metrics and not comparison.gate.failed_on(m.name)]
    if within and comparison.passed:
        names = [str(metric.label) for metric in within]
        yield tr("Worse, but within the gate's margin or its allowance for chance: {metrics}.", metrics=listed(names))
