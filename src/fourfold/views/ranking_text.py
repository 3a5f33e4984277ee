"""A ranking in words, for every view. Nothing here is laid out or escaped."""

from collections.abc import Iterator

from fourfold.analysis.bounds import COST
from fourfold.analysis.comparison.ranking_result import Ranking
from fourfold.model.language import phrase, tr
from fourfold.views.comparison_text import edited_task_remarks
from fourfold.views.figures import listed

STANDINGS = {
    "best": phrase("best"),
    "tied": phrase("cannot tell"),
    "doubtful": phrase("doubtful"),
    "worse": phrase("worse"),
    "unknown": phrase("undecided"),
}


def basis_sentence(ranking: Ranking) -> str:
    """How many runs were compared, on how many tasks."""
    return tr(
        "{runs:,} runs on the {n:,} [task|tasks] that they share, with 95% intervals",
        runs=len(ranking.runs),
        n=ranking.shared_tasks,
    )


def legend(ranking: Ranking) -> Iterator[str]:
    """What the marks that this ranking uses mean."""
    standings = {run.standing for run in ranking.runs}
    if any(run.on_frontier for run in ranking.runs):
        yield tr("* is on the frontier: no other run has as much success for less, or more for the same cost.")
    if "tied" in standings:
        yield tr('"cannot tell" means that no gap from the best was shown. There may still be one.')
    if "doubtful" in standings:
        yield tr("A doubtful run may be worse than the best, depending on outcomes that are unknown.")


def ranking_remarks(ranking: Ranking) -> Iterator[str]:
    """What a reader must know to trust the figures."""
    if names := [run.run_id for run in ranking.runs if run.cost_usd is None]:
        yield tr(
            "Left off the frontier, because their cost is unknown, which does not mean free: {runs}", runs=listed(names)
        )
    for run in ranking.runs:
        if 0 < (priced := run[COST.name].n) < run.trials:
            yield tr("{run} has a cost in only {n:,} of {total:,} trials.", run=run.run_id, n=priced, total=run.trials)
    if names := [run.run_id for run in ranking.runs if run["success_rate"].unknown]:
        yield tr("Ranked as if their unknown outcomes were failures: {runs}", runs=listed(names))
    for run in ranking.runs:
        if run.partial:
            yield tr("{run} is partial, so the trials that it has may not be a fair sample.", run=run.run_id)
    if ranking.unshared_tasks:
        yield tr("Left out, because not every run has them: {ids}", ids=listed(ranking.unshared_tasks))
    yield from edited_task_remarks(ranking.edited_tasks, ranking.rescorable_tasks)
    if ranking.judges_differ:
        yield tr("The runs had different judges, so they were not graded alike.")
