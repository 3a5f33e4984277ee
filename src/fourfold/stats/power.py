"""How small a change a comparison can show, and how many tasks a given change needs.

To show a change is to get a significant result four times in five. The figures are approximations, for planning.
"""

import math
from collections.abc import Callable

from fourfold.stats.difference import FEWEST_TASKS, PairedDifference
from fourfold.stats.intervals import Z

_Z_POWER = 0.8416212335729143
# A Poisson count with this mean reaches the fewest tasks four times in five.
_EXPECTED_MOVES = 7.9
# Before any run, tasks' success rates are taken to follow Beta(0.54, 0.36): most nearly always pass or always fail.
_MEAN_RATE = 0.54 / 0.9
_MEAN_SQUARED_RATE = _MEAN_RATE * 1.54 / 1.9


def tasks_needed(observed: PairedDifference, change: float) -> int:
    """Tasks in all, run as often as these were, to show a change of this size (not 0, in the metric's unit)."""
    return math.ceil(_tasks(abs(change), observed.spread, observed.step))


def smallest_change(observed: PairedDifference) -> float | None:
    """The smallest change that these runs could have shown. None with too few tasks to show any."""
    largest = observed.spread * (Z + _Z_POWER) + observed.step * _EXPECTED_MOVES
    return _smallest(lambda change: _tasks(change, observed.spread, observed.step), observed.tasks, largest)


def planned_tasks_needed(change: float, trials: int) -> int:
    """Tasks to show a change in success rate (above 0, up to 1) at `trials` a task, before anything has been run."""
    return math.ceil(_planned_tasks(abs(change), trials))


def planned_smallest_change(tasks: int, trials: int) -> float | None:
    """The smallest change in success rate that a task set of this size can show. None when it can show none."""
    return _smallest(lambda change: _planned_tasks(change, trials), tasks, 1.0)


def _planned_tasks(change: float, trials: int) -> float:
    # Every task is taken to lose the same share of its successes.
    kept = max(0.0, 1 - change / _MEAN_RATE)
    within = (1 + kept) * _MEAN_RATE - (1 + kept**2) * _MEAN_SQUARED_RATE
    between = (1 - kept) ** 2 * (_MEAN_SQUARED_RATE - _MEAN_RATE**2)
    return _tasks(change, math.sqrt(within / trials + between), max(change, 1 / trials))


def _tasks(change: float, spread: float, step: float) -> float:
    """The tasks needed to show `change`. `spread` and `step` are as in `PairedDifference`."""
    # The test measures the change against the differences' size around 0; step / change is the continuity correction.
    normal = ((Z * math.hypot(spread, change) + _Z_POWER * spread) / change) ** 2 + step / change
    return max(normal, _EXPECTED_MOVES * step / change, FEWEST_TASKS)


def _smallest(needed: Callable[[float], float], tasks: int, largest: float) -> float | None:
    """Find by bisection the smallest change that needs no more than `tasks`."""
    if needed(largest) > tasks:
        return None
    too_small, enough = 0.0, largest
    for _ in range(40):
        middle = (too_small + enough) / 2
        too_small, enough = (middle, enough) if needed(middle) > tasks else (too_small, middle)
    return enough
