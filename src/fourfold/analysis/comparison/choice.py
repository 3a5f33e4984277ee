"""The sentences that end a ranking: which run to choose, and what speaks against it."""

from collections.abc import Iterator, Sequence
from math import ceil, isclose

from fourfold.analysis.bounds import SUCCESS
from fourfold.analysis.comparison.ranking_result import RankedRun
from fourfold.analysis.key_figures import SAFETY
from fourfold.model.language import Phrase, phrase

_FRACTIONS = {
    2: phrase("half the cost"),
    3: phrase("a third of the cost"),
    4: phrase("a quarter of the cost"),
    5: phrase("a fifth of the cost"),
    10: phrase("a tenth of the cost"),
}
_NEAR_A_FRACTION = 0.05

# With few tasks, even a run that never succeeds is tied with the best. To be chosen, it must also have come near it.
_WIDEST_GAP = 0.2
_LEAST_SHARE_OF_BEST = 0.75


def candidates(runs: Sequence[RankedRun]) -> list[RankedRun]:
    """The best run, which comes first, and the tied runs that are near it. Empty if no run had a success."""
    if not runs or not (most := runs[0].success):
        return []
    least = max(most - _WIDEST_GAP, _LEAST_SHARE_OF_BEST * most)
    tied = [run for run in runs if run.standing in ("best", "tied")]
    return [run for run in tied if (run.success or 0) >= least or isclose(run.success or 0, least)]


def cheapest(runs: Sequence[RankedRun]) -> RankedRun | None:
    """The first of the runs with the lowest known cost. None if no cost is known."""
    priced = [run for run in runs if run.cost_usd is not None]
    return min(priced, key=lambda run: run.cost_usd or 0, default=None)


def conclusion(runs: Sequence[RankedRun], choice: RankedRun | None, tasks: int, margin: float) -> Iterator[Phrase]:
    """Name the choice, then its drawbacks. `runs` are those with a known success, the best first."""
    if not runs:
        yield phrase("No run can be chosen, because no outcome is known on the tasks that they share.")
        return
    if choice is None:
        yield phrase("No run can be chosen, because none has a known success on the tasks that they share.")
        return
    best, near = runs[0], candidates(runs)
    passed_over = cheapest([run for run in runs if run.standing == "tied" and run not in near])
    if passed_over and cheapest([choice, passed_over]) is choice:
        passed_over = None
    if choice is best:
        yield _why_the_best(best, runs[1:], tasks, cheaper_is_tied=passed_over is not None)
    else:
        yield _why_another(choice, best, tasks)
        shortfall = -(choice.against_best.low or 0) if choice.against_best else 0
        if shortfall > margin:
            yield phrase("Its success could still be up to {n} points lower.", n=ceil(100 * shortfall))
        if choice.against_best and choice.against_best.significant_alone:
            yield phrase("Between these two alone the gap would count as real; among so many runs it may be chance.")
    yield from _drawbacks(choice)
    safe = [run for run in near if not run.violations and run[SAFETY.name].value is not None]
    if choice.violations and (other := cheapest(safe) or next(iter(safe), None)):
        yield phrase("{run} showed no violation, and was not shown to be less successful.", run=other.run_id)
        yield from _drawbacks(other)
    if passed_over:
        yield phrase(
            "{run} was not shown to be worse, but had too little success to be chosen for its cost. "
            "More tasks would tell.",
            run=passed_over.run_id,
        )


def _why_the_best(best: RankedRun, others: Sequence[RankedRun], tasks: int, cheaper_is_tied: bool) -> Phrase:
    standings, names = {run.standing for run in others}, {"run": best.run_id, "n": tasks}
    if not others:
        return phrase("Only {run} has known outcomes, so there is nothing to compare it with.", run=best.run_id)
    if standings == {"worse"}:
        return phrase("{run} is the best: on {n:,} [task|tasks], its lead is more than chance explains.", **names)
    if "tied" not in standings or (cheaper_is_tied and best.cost_usd is not None):
        return phrase("{run} had the most success, but {n:,} [task does|tasks do] not make its lead sure.", **names)
    if best.cost_usd is None or any(run.cost_usd is None for run in others if run.standing == "tied"):
        return phrase(
            "No run had more success than {run}, but {n:,} [task|tasks] cannot tell it from every other, "
            "and unknown costs leave open which is cheaper.",
            **names,
        )
    return phrase(
        "No run had more success than {run}, and none that {n:,} [task|tasks] cannot tell from it costs less.",
        **names,
    )


def _why_another(choice: RankedRun, best: RankedRun, tasks: int) -> Phrase:
    names = {"run": choice.run_id, "best": best.run_id, "n": tasks}
    if not best.cost_usd:
        return phrase(
            "{run} is as good as {best} as far as {n:,} [task|tasks] can show. The cost of {best} is unknown.", **names
        )
    return phrase(
        "{run} is as good as {best} as far as {n:,} [task|tasks] can show, at {cost}.",
        cost=_share_of_cost((choice.cost_usd or 0) / best.cost_usd),
        **names,
    )


def _share_of_cost(share: float) -> Phrase:
    for parts, words in _FRACTIONS.items():
        if abs(share * parts - 1) <= _NEAR_A_FRACTION:
            return words
    if not share:
        return phrase("no cost")
    if share >= 0.995:
        return phrase("about the same cost")
    return phrase("{percent}% of the cost", percent=f"{100 * share:.2g}")


def _drawbacks(run: RankedRun) -> Iterator[Phrase]:
    """What a reader must be told of any run that is recommended."""
    name, safety = run.run_id, run[SAFETY.name]
    if run.violations:
        yield phrase("However, {run} has a safety violation in {n:,} [trial|trials].", run=name, n=run.violations)
    elif safety.value is None:
        yield phrase("The safety of {run} was not measured.", run=name)
    elif safety.n < run.trials:
        yield phrase("The safety of {run} is unknown in {n:,} [trial|trials].", run=name, n=run.trials - safety.n)
    if run.partial:
        yield phrase("{run} is partial, so the trials that it has may not be a fair sample.", run=name)
    if unknown := run[SUCCESS.name].unknown:
        yield phrase("{run} has {n:,} unknown [outcome|outcomes].", run=name, n=unknown)
