"""Looking at success after each task. A live run stops by this, and a later comparison plays it again."""

from fourfold.analysis.tally import TaskTotal
from fourfold.stats.difference import Difference
from fourfold.stats.sequential import SequentialComparison

Outcomes = tuple[TaskTotal, TaskTotal, TaskTotal]
"""One task's successes: as recorded, if its unknown outcomes all failed, and if they all passed."""


class SequentialTest:
    def __init__(self) -> None:
        self._known, self._lowest, self._highest = (SequentialComparison() for _ in range(3))
        self.direction = 0
        """1 for a rise and -1 for a drop that is sure, however the unknown outcomes would have gone."""

    def add(self, base: Outcomes, new: Outcomes) -> None:
        self._known.add(base[0], new[0])
        self._lowest.add(base[2], new[1])
        self._highest.add(base[1], new[2])
        self.direction = 1 if self._lowest.direction > 0 else -1 if self._highest.direction < 0 else 0

    def results(self) -> list[Difference | None]:
        return [comparison.result() for comparison in (self._known, self._lowest, self._highest)]
