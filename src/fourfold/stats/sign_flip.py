"""The sign-flip test: had nothing changed, each task's difference was as likely to fall the other way."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_CELLS = 2**15
_MAX_ADDITIONS = 5_000_000
_TOLERANCE = 1e-9


def sign_flip_p_value(differences: Floats) -> float:
    """Two-sided p-value for the sum of the differences. With differences of one size it is the exact McNemar test.

    Exact when the differences are multiples of one step, as with counts. Other values are rounded to a fine grid and
    tested exactly there. Past several hundred changed tasks the normal approximation takes over.
    """
    changed = np.sort(differences[differences != 0])
    if not changed.size:
        return 1.0
    sizes = np.abs(changed)
    step = _common_step(sizes)
    steps = np.rint(sizes / step) if step else np.ceil(sizes * (_CELLS / sizes.sum()))
    smaller_sum = int(min(steps[changed > 0].sum(), steps[changed < 0].sum()))
    if changed.size * (smaller_sum if step else _CELLS // 2) > _MAX_ADDITIONS:
        return normal_p_value(max(0.0, abs(changed.sum()) - step), float(np.sum(changed**2)))
    # chances[s] is the chance that the differences flipped to one side add up to s steps.
    chances = np.zeros(smaller_sum + 1)
    chances[0] = 1.0
    for size in steps.astype(int).tolist():
        chances[size:] += chances[:-size]
        chances *= 0.5
    return min(1.0, 2 * float(chances.sum()))


def normal_p_value(total: float, variance: float) -> float:
    """Two-sided p-value of a total that is normal around 0."""
    return math.erfc(abs(total) / math.sqrt(2 * variance)) if variance > 0 else 1.0


def _common_step(sizes: Floats) -> float:
    """The greatest common divisor, by Euclid's algorithm; 0 when it is finer than the grid."""
    finest = float(sizes.sum()) / _CELLS
    noise = float(sizes.max()) * _TOLERANCE
    step = 0.0
    for size in np.unique(sizes).tolist():
        while size > noise:
            step, size = size, abs(math.remainder(step, size))
        if step < finest:
            return 0.0
    return step if sizes.min() > noise else 0.0
