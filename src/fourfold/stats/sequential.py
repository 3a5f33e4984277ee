"""A comparison that may be looked at after every task: a betting confidence sequence (Waudby-Smith and Ramdas, 2024).

One gambler bets on a rise in each task, another on a drop. With no real change both games are fair, so by Ville's
inequality each has at most a 1 in 80 chance of ever multiplying the stake by 80. That spends half of the 5%. The other
half is kept for the ordinary test, which a run gets if it goes on to its end.

The interval does not close as the task set runs out: the trials are random too, so even a finished run does not know
the true difference.
"""

import math
from collections import Counter
from dataclasses import replace
from statistics import NormalDist

from fourfold.stats.difference import Difference
from fourfold.stats.intervals import ALPHA, Cluster, Z
from fourfold.stats.paired import agree_with_test

# (share of the stake, share of its capital bet on each task). Bold bets win fast on large changes and steady
# differences; cautious ones keep gaining on small changes.
_BETS = ((0.02, 0.05), (0.06, 0.2), (0.77, 0.45), (0.15, 0.85))
_EARLY_SHARE = 0.5
_LOG_THRESHOLD = math.log(2 / (ALPHA * _EARLY_SHARE))
_PRIOR_TASKS = 8
"""Tunes the normal mixture to be tightest at about 70 tasks. It changes little from 20 to 500."""


def at_planned_end(final: Difference) -> Difference:
    """The ordinary test of a run that could have stopped early and did not, at the share of the 5% that is left."""
    return _restated(final, min(1.0, final.p_value / (1 - _EARLY_SHARE)), 1.0)


def at_any_time(fixed: Difference) -> Difference:
    """An ordinary result, made to hold wherever the run stopped, by Robbins's normal mixture.

    Betting needs values with bounds. This serves any metric, as far as its difference is about normal.
    """
    growth = 1 + fixed.tasks / _PRIOR_TASKS
    weight = 1 - 1 / growth
    score = NormalDist().inv_cdf(max(fixed.p_value / 2, 1e-300))
    p_value = min(1.0, math.sqrt(growth) * math.exp(-weight * score**2 / 2))
    return _restated(fixed, p_value, math.sqrt(math.log(growth / ALPHA**2) / weight) / Z)


def _restated(result: Difference, p_value: float, widening: float) -> Difference:
    middle = result.difference
    interval = (middle - (middle - result.low) * widening, middle + (result.high - middle) * widening)
    low, high = agree_with_test(middle, interval, p_value)
    return replace(result, low=low, high=high, p_value=p_value)


class SequentialComparison:
    """The change in a rate, over tasks taken in random order. Every task counts once, whatever its trials.

    The result depends on which tasks were added and not on their order, so adding the tasks of a run that stopped
    early gives its valid comparison at any later time.
    """

    def __init__(self) -> None:
        self._rates: Counter[tuple[float, float]] = Counter()

    def add(self, base: Cluster, new: Cluster) -> None:
        """Add one finished task. One with nothing measured in one run is left out."""
        if base[1] > 0 and new[1] > 0:
            self._rates[base[0] / base[1], new[0] / new[1]] += 1

    @property
    def p_value(self) -> float:
        """The p-value, which is valid whenever and for whatever reason the run stopped."""
        capital = max(self._log_capital(1, 0.0), self._log_capital(-1, 0.0))
        return min(1.0, ALPHA * math.exp(min(_LOG_THRESHOLD, _LOG_THRESHOLD - capital)))

    @property
    def direction(self) -> int:
        """1 once a rise is sure, -1 once a drop is, and 0 until then."""
        return next((direction for direction in (1, -1) if self._log_capital(direction, 0.0) > _LOG_THRESHOLD), 0)

    def result(self) -> Difference | None:
        """The difference so far with its interval. None before the first task."""
        tasks = self._rates.total()
        if not tasks:
            return None
        base = math.fsum(rate * count for (rate, _), count in self._rates.items()) / tasks
        new = math.fsum(rate * count for (_, rate), count in self._rates.items()) / tasks
        return Difference(base, new, self._limit(1), -self._limit(-1), self.p_value, tasks)

    def _limit(self, direction: int) -> float:
        """The largest change in this direction that the data rule out as too small."""
        refuted, possible = -1.0, 1.0
        for _ in range(40):
            middle = (refuted + possible) / 2
            refuted, possible = (
                (middle, possible) if self._log_capital(direction, middle) > _LOG_THRESHOLD else (refuted, middle)
            )
        return refuted

    def _log_capital(self, direction: int, change: float) -> float:
        """The logarithm of the capital after betting that the change in this direction exceeds `change`."""
        payouts = [((1 + direction * (new - base)) / (1 + change), count) for (base, new), count in self._rates.items()]
        capitals = [
            math.log(stake) + math.fsum(count * math.log1p(bet * (payout - 1)) for payout, count in payouts)
            for stake, bet in _BETS
        ]
        best = max(capitals)
        return best + math.log(math.fsum(math.exp(capital - best) for capital in capitals))
