"""Where the points and names go in the plot of success against cost, in the units of its SVG."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from math import ceil, floor, hypot, log10
from typing import NamedTuple

from rich.cells import cell_len

from fourfold.analysis.bounds import COST, SUCCESS
from fourfold.analysis.comparison.ranking_result import RankedRun, Ranking
from fourfold.views.figures import figure
from fourfold.views.html.plots import mark_of


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def nearest_to(self, x: float, y: float) -> tuple[float, float]:
        return min(max(x, self.left), self.right), min(max(y, self.top), self.bottom)


class PlottedRun(NamedTuple):
    """A run's point, the box that its two intervals span, and its name."""

    run: RankedRun
    x: float
    y: float
    spans: Box
    name: str
    name_box: Box | None
    """None if no room was left for the name."""


class Scatter(NamedTuple):
    """The whole plot. A tick is a place and its text."""

    area: Box
    cost_ticks: list[tuple[float, str]]
    success_ticks: list[tuple[float, str]]
    logarithmic: bool
    points: list[PlottedRun]
    frontier: list[tuple[float, float]]


_AREA = Box(56, 24, 940, 360)
_POINT_RADIUS = 8
_CELL_WIDTH, _NAME_HEIGHT = 7.4, 18
"""Names are set in a font of fixed width, so their size is known without a browser."""
_LONGEST_NAME = 32
_LOGARITHMIC_FROM = 20
"""When the dearest run costs this many times the cheapest, a plain axis would heap the cheap ones together."""


def scatter(ranking: Ranking) -> Scatter | None:
    """Place the runs whose success and cost are known. None if there are none."""
    runs = [run for run in ranking.by_success() if run.success is not None and run.cost_usd is not None]
    if not runs:
        return None
    costs = [run.cost_usd or 0 for run in runs]
    logarithmic = 0 < _LOGARITHMIC_FROM * min(costs) <= max(costs)
    ticks, x_of = _cost_axis(costs, logarithmic)
    places = [(x_of(run.cost_usd or 0), _y_of(run.success or 0)) for run in runs]
    taken = [Box(x - _POINT_RADIUS, y - _POINT_RADIUS, x + _POINT_RADIUS, y + _POINT_RADIUS) for x, y in places]
    # Long names lose only the start that all of them share, so that no two look alike.
    names = [run.run_id for run in runs]
    shared = sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False)))
    dropped = max(0, min(shared - 1, max(map(len, names)) - _LONGEST_NAME))
    points = []
    for run, (x, y) in zip(runs, places, strict=True):
        cost, success = mark_of(COST, run[COST.name]), mark_of(SUCCESS, run[SUCCESS.name])
        left, right = (x if end is None else x_of(end) for end in (cost.low, cost.high))
        top, bottom = (y if end is None else _y_of(end) for end in (success.high, success.low))
        name = "…" + run.run_id[dropped:] if dropped else run.run_id
        if name_box := _free_box(x, y, (cell_len(name) + 1) * _CELL_WIDTH, taken):
            taken.append(name_box)
        points.append(PlottedRun(run, x, y, Box(left, top, right, bottom), name, name_box))
    return Scatter(
        area=_AREA,
        cost_ticks=[(x_of(tick), figure(tick, "usd")) for tick in ticks],
        success_ticks=[(_y_of(rate), figure(rate, "rate")) for rate in (0, 0.25, 0.5, 0.75, 1)],
        logarithmic=logarithmic,
        points=points,
        frontier=sorted((point.x, point.y) for point in points if point.run.on_frontier),
    )


def _y_of(rate: float) -> float:
    return round(_AREA.bottom - rate * (_AREA.bottom - _AREA.top), 1)


def _cost_axis(costs: Sequence[float], logarithmic: bool) -> tuple[list[float], Callable[[float], float]]:
    """Round costs to mark, and the function that places a cost. An interval that runs off the axis ends there."""
    if logarithmic:
        ticks = [10.0**power for power in range(floor(log10(min(costs) / 1.2)), ceil(log10(max(costs) * 1.2)) + 1)]
    else:
        most = 1.2 * max(costs) or 1
        unit = 10.0 ** floor(log10(most / 6))
        step = next(unit * times for times in (1, 2, 5, 10) if most <= 6 * unit * times or times == 10)
        ticks = [step * number for number in range(ceil(most / step) + 1)]
    first, last = ticks[0], ticks[-1]

    def x_of(cost: float) -> float:
        cost = min(max(cost, first), last)
        share = log10(cost / first) / log10(last / first) if logarithmic else cost / last
        return round(_AREA.left + share * (_AREA.right - _AREA.left), 1)

    return ticks, x_of


def _free_box(x: float, y: float, width: float, taken: Sequence[Box]) -> Box | None:
    """The box nearest to a point that covers no other point or name. It keeps off the point's own intervals."""
    gap = _POINT_RADIUS
    lefts = [left for away in range(gap, 400, 24) for left in (x + away, x - away - width)]
    tops = [top for away in range(3, 340, _NAME_HEIGHT // 2) for top in (y - away - _NAME_HEIGHT, y + away)]
    boxes = [Box(left, top, left + width, top + _NAME_HEIGHT) for top in tops for left in lefts]

    def distance(box: Box) -> float:
        near_x, near_y = box.nearest_to(x, y)
        return round(hypot(near_x - x, near_y - y), 3)

    for box in sorted(boxes, key=distance):
        inside = _AREA.left <= box.left and box.right <= _AREA.right and box.top >= 0 and box.bottom <= _AREA.bottom
        if inside and not any(box.overlaps(other) for other in taken):
            return Box(*(round(edge, 1) for edge in box))
    return None
