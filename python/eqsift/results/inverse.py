"""Inverse prediction: the input at which a curve gives a reading, as in a calibration."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize.elementwise import find_root

from eqsift.columns.inputs import Floats

_STEPS = 1000
_ESTIMATE_MARGIN = 0.1
"""As a share of the fitted range. Noise puts the readings of the end points a little outside it."""


def invert(
    curve: Callable[[Floats], Floats],
    interval: Callable[[Floats, Any], tuple[Floats, Floats]],
    fitted: tuple[float, float],
    readings: Floats,
) -> tuple[Floats, Floats, Floats]:
    """For each reading, the input that gives it and the ends of those whose prediction interval holds it.

    `interval(x, rows)` gives the ends of that interval at `x`, for the readings numbered `rows`.
    """
    starts, ends = _stretches(curve, fitted, readings)
    rows = np.flatnonzero(np.isfinite(starts))
    x = find_root(lambda x, y: curve(x) - y, (starts[rows], ends[rows]), args=(readings[rows],)).x

    def excess(x: Floats, rows: Any) -> Floats:
        which = rows.astype(int)  # the solver makes floats of its arguments
        low, high = interval(x, which)
        gap: Floats = np.maximum(low - readings[which], readings[which] - high)
        return gap

    estimate, lower, upper = np.full((3, len(readings)), np.nan)
    estimate[rows] = x
    for result, edge, unbounded in ((lower, starts[rows], -np.inf), (upper, ends[rows], np.inf)):
        found = find_root(excess, (np.minimum(x, edge), np.maximum(x, edge)), args=(rows,))
        # Where the fit is exact, rounding alone is wider than the interval.
        result[rows] = np.where(excess(x, rows) >= 0, x, np.where(found.success, found.x, unbounded))
    return estimate, lower, upper


def _stretches(
    curve: Callable[[Floats], Floats], fitted: tuple[float, float], readings: Floats
) -> tuple[Floats, Floats]:
    """The ends of the one stretch where the curve only rises or only falls through each reading, or NaN."""
    low, high = fitted
    # Half the range more at each end, for the intervals.
    grid = np.linspace(1.5 * low - high / 2, 1.5 * high - low / 2, 2 * _STEPS + 1)
    if low > 0:
        # Standards that span decades would crowd into the first step.
        grid = np.union1d(grid, np.geomspace(low / 100, low + (high - low) / 100, _STEPS))
    values = curve(grid)
    with np.errstate(invalid="ignore"):
        slopes = np.sign(np.diff(np.where(np.isfinite(values), values, np.nan)))
    turns = np.flatnonzero(slopes[1:] != slopes[:-1]) + 1
    starts, ends, counts = np.zeros((3, len(readings)))
    margin = _ESTIMATE_MARGIN * (high - low)
    near = np.searchsorted(grid, [low - margin, high + margin]).clip(max=len(slopes))
    for first, last in pairwise([0, *turns, len(slopes)]):
        if abs(slopes[first]) == 1 and grid[first] < high and grid[last] > low:
            least, most = sorted(values[np.clip([first, last], *near)])
            within = (least <= readings) & (readings <= most)
            starts[within], ends[within] = grid[first], grid[last]
            counts += within
    return np.where(counts == 1, starts, np.nan), ends
