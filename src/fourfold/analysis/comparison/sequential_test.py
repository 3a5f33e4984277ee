"""Testing success after each task. A live run stops by this test, and a later comparison repeats it."""

from fourfold.analysis.tally import TaskTotal
from fourfold.stats.difference import Difference
from fourfold.stats.sequential import SequentialComparison

Outcomes = tuple[TaskTotal, TaskTotal, TaskTotal]
"""One task's successes: as recorded, if its unknown outcomes all failed, and if they all passed."""


class SequentialTest:
    """A test of the change in success that stays valid when it is checked after every task."""

    def __init__(self) -> None:
        self._known, self._lowest, self._highest = (SequentialComparison() for _ in range(3))
        self.direction = 0
        """1 for a rise and -1 for a drop that is sure, however the unknown outcomes would have gone."""

    def add(self, base: Outcomes, new: Outcomes) -> None:
        """Add one finished task, and update `direction`."""
        base_known, base_lowest, base_highest = base
        new_known, new_lowest, new_highest = new
        self._known.add(base_known, new_known)
        self._lowest.add(base_highest, new_lowest)
        self._highest.add(base_lowest, new_highest)
        if self._lowest.direction > 0:
            self.direction = 1
        elif self._highest.direction < 0:
            self.direction = -1
        else:
            self.direction = 0

    def results(self) -> list[Difference | None]:
        """The difference on the known outcomes, then at its lowest, then at its highest."""
        return [comparison.result() for comparison in (self._known, self._lowest, self._highest)]
