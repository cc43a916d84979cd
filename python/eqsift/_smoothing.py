"""States and their rates of change, read off a spline through a noisy time series."""

import numpy as np
from scipy.interpolate import BSpline, make_lsq_spline

from eqsift._inputs import Floats

_DEGREE = 5
FEWEST_SAMPLES = 4 * (_DEGREE + 1)
_MOST_PIECES = 20_000
_EXTRA_PIECES = 1.15
"""A slope suffers more than a value from too stiff a spline, and its bias would be taken for a term."""


def states_and_rates(t: Floats, states: Floats) -> tuple[Floats, Floats]:
    """Both at about as many times as the spline has freedoms. More would overstate the evidence."""
    fits = [_spline(t, column) for column in states.T]
    pieces = max(pieces for _, pieces in fits)
    # A spline is least sure of its slope at the ends.
    margin = min(1 / min(pieces for _, pieces in fits), 0.1)
    times = np.quantile(t, np.linspace(margin, 1 - margin, min(max(pieces, 50), len(t))))
    values = np.column_stack([spline(times) for spline, _ in fits])
    return values, np.column_stack([spline(times, nu=1) for spline, _ in fits])


def _spline(t: Floats, values: Floats) -> tuple[BSpline, int]:
    """The least-squares spline whose number of pieces is best by generalised cross-validation."""
    most = min(len(t) // 2 - _DEGREE, _MOST_PIECES)

    def fit(pieces: int) -> BSpline:
        # Knots follow the samples, so that no piece lies empty in a gap.
        knots = np.pad(np.quantile(t, np.linspace(0, 1, pieces + 1)), _DEGREE, mode="edge")
        return make_lsq_spline(t, values, knots, k=_DEGREE)

    def score(pieces: int) -> float:
        return float(np.mean((fit(pieces)(t) - values) ** 2) / (1 - (pieces + _DEGREE) / len(t)) ** 2)

    best = min(np.unique(np.geomspace(1, most, 40).round().astype(int)).tolist(), key=score)
    pieces = min(round(best * _EXTRA_PIECES), most)
    return fit(pieces), pieces
