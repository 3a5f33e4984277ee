"""What a comparison of three or more runs says."""

from typing import Any, Literal

from msgspec import Struct

from fourfold.analysis.bounds import COST, SUCCESS
from fourfold.analysis.comparison.result import MetricChange
from fourfold.analysis.scorecard import Estimate
from fourfold.model.display import WithTrials
from fourfold.model.language import Phrase, tr

FEWEST_RANKED = 3

Standing = Literal["best", "tied", "doubtful", "worse", "unknown"]
"""A run's success beside the best run's. `doubtful` would be worse if unknown outcomes went against it.
`unknown` is a run whose success could not be compared."""

COST_COVERAGE = 0.9
"""The share of a run's trials that must have a cost for its average to be ranked."""


class RankedRun(Struct, kw_only=True):
    """One run on the tasks that all the runs share. `run["success_rate"].value` is a figure."""

    run_id: str
    labels: dict[str, str]
    metrics: dict[str, Estimate]
    """Success, safety and cost."""
    trials: int
    partial: bool
    violations: int
    """Trials with a violation in the whole run, also on tasks that were left out."""
    standing: Standing = "unknown"
    against_best: MetricChange | None = None
    """Its success, with the best run as the base."""
    on_frontier: bool = False

    def __getitem__(self, metric: str) -> Estimate:
        return self.metrics[metric]

    @property
    def success(self) -> float | None:
        """The success that it is ranked by. An unknown outcome does not count as a success."""
        figure = self[SUCCESS.name]
        return None if figure.value is None else figure.count / (figure.n + figure.unknown)

    @property
    def cost_usd(self) -> float | None:
        """The average cost that it is ranked by. None if too few of its trials have one."""
        figure = self[COST.name]
        return figure.value if figure.n >= COST_COVERAGE * self.trials else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "labels": self.labels,
            "metrics": {name: figure.to_dict() for name, figure in self.metrics.items()},
            "on_frontier": self.on_frontier,
            "standing": self.standing,
            "against_best": self.against_best and self.against_best.to_dict(),
            "trials": self.trials,
            "partial": self.partial,
            "violations": self.violations,
        }


class Ranking(WithTrials, Struct, kw_only=True, dict=True):
    """Three or more runs, compared on success, safety and cost.

    `ranking["v2"].on_frontier` is about one run; `to_dict()` is what `--json` prints.
    """

    runs: list[RankedRun]
    """In the order given."""
    shared_tasks: int
    best: str | None
    """The run with the most success. None if no run has a known outcome."""
    choice: str | None
    """The cheapest of the best run and the tied runs near it. None if no run succeeded. Read `conclusion` too."""
    sentences: list[Phrase]
    unshared_tasks: list[str]
    """Left out, because some run lacks them."""
    edited_tasks: list[str]
    """Left out, because they ask for something else in some run."""
    rescorable_tasks: list[str]
    """Left out, because the runs were scored by different rules."""
    judges_differ: bool

    def __getitem__(self, run_id: str) -> RankedRun:
        return {run.run_id: run for run in self.runs}[run_id]

    def __repr__(self) -> str:
        return f"Ranking({len(self.runs)} runs: best={self.best!r}, choice={self.choice!r}, tasks={self.shared_tasks})"

    @property
    def conclusion(self) -> str:
        """Which run to choose, and what speaks against it."""
        text, *others = map(str, self.sentences)
        for sentence in others:
            text = tr("{sentence} {next_sentence}", sentence=text, next_sentence=sentence)
        return text

    def by_success(self) -> list[RankedRun]:
        """The runs from the most successful down. Of two as successful, the cheaper comes first."""
        return sorted(self.runs, key=success_order)

    def to_dict(self) -> dict[str, Any]:
        plain = ("shared_tasks", "best", "choice", "conclusion")
        caveats = ("unshared_tasks", "edited_tasks", "rescorable_tasks", "judges_differ")
        return {"runs": [run.to_dict() for run in self.runs]} | {name: getattr(self, name) for name in plain + caveats}


def success_order(run: RankedRun) -> tuple[object, ...]:
    """The sort key that puts the most successful run first, whatever order the runs were given in."""
    return run.success is None, -(run.success or 0), run.cost_usd is None, run.cost_usd, run.violations, run.run_id
