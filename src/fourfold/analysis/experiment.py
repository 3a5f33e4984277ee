"""The result of running several versions of an agent."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from fourfold.analysis.scorecard import Scorecard
from fourfold.model.display import WithTrials


class Experiment(WithTrials, Struct, frozen=True):
    """The scorecard of each version. It can be iterated, indexed by position or run id, and passed to `compare`."""

    experiment_id: str
    scorecards: list[Scorecard]

    @property
    def passed(self) -> bool:
        """Whether every version meets every requirement."""
        return all(card.passed for card in self.scorecards)

    def __iter__(self) -> Iterator[Scorecard]:
        return iter(self.scorecards)

    def __len__(self) -> int:
        return len(self.scorecards)

    def __getitem__(self, run: int | str) -> Scorecard:
        if isinstance(run, str):
            return {card.run_id: card for card in self.scorecards}[run]
        return self.scorecards[run]

    def __repr__(self) -> str:
        return f"Experiment({self.experiment_id!r}, runs={[card.run_id for card in self.scorecards]})"

    def trial_rows(self) -> Iterator[dict[str, Any]]:
        """The trials of every version, each with its run's labels as `label.NAME`."""
        for card in self.scorecards:
            labels = {f"label.{name}": value for name, value in (card.run.info.labels if card.run else {}).items()}
            yield from (row | labels for row in card.trial_rows())

    def to_dict(self) -> dict[str, Any]:
        cards = [card.to_dict() for card in self.scorecards]
        return {"experiment_id": self.experiment_id, "passed": self.passed, "scorecards": cards}
