"""States and their rates of change, read off splines through noisy time series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import cho_solve_banded, cholesky_banded, solve_banded
from scipy.sparse import csr_array

from eqsift.columns.inputs import Floats

_DEGREE = 5
FEWEST_SAMPLES = 4 * (_DEGREE + 1)
_MOST_PIECES = 20_000
_MOST_BLOCKS = 4 * _MOST_PIECES
"""On a longer run, the number of pieces is chosen on the means of blocks of samples."""
_EXTRA_PIECES = 1.15
"""A slope suffers more than a value from too stiff a spline, and its bias would be taken for a term."""
_ROWS_PER_FREEDOM = 1.5
"""More rows would overstate the evidence, and fewer leave too little to tell formulas apart."""
_REACH = 64
"""Coefficients of a spline that lie this far apart have independent errors."""
_LEAST_NOISE = 1e-5
"""As a share of a variable's range. Below it, what a spline leaves is its own error."""
_GROWTHS = (0, 3, 10, 30)
"""The ratios to try between the noise at a variable's largest value and at zero."""
_EVIDENCE = 7.0
"""The χ² that noise which grows must save over noise of one size."""


@dataclass(frozen=True)
class Run:
    """One time series in order of time, with a spline through each variable."""

    t: Floats
    measured: Floats
    splines: list[BSpline]
    noise: Floats
    """The standard deviation of each measurement."""

    def states(self, t: Floats) -> Floats:
        """The smoothed state at each of these times."""
        return np.column_stack([spline(t) for spline in self.splines])

    def slopes(self, variable: int) -> tuple[Floats, Floats, Floats]:
        """Rows to search on: states, the slope of one variable at each, and its variance."""
        spline = self.splines[variable]
        count = round(_ROWS_PER_FREEDOM * len(spline.c))
        times = _quantiles(self.t, (np.arange(count) + 0.5) / count)
        variance = _slope_variance(spline, self.t, self.noise[:, variable], times)
        return self.states(times), spline(times, nu=1), variance


def smooth(series: list[tuple[Floats, Floats]]) -> list[Run]:
    """Runs from their times and measurements. A variable's noise follows one law in all of them."""
    times, tables = zip(*series, strict=True)
    fits = [_smooth(times, columns) for columns in zip(*(table.T for table in tables), strict=True)]
    return [
        Run(
            t,
            table,
            [splines[run] for splines, _ in fits],
            np.column_stack([noise[run] for _, noise in fits]),
        )
        for run, (t, table) in enumerate(series)
    ]


def _smooth(times: Sequence[Floats], columns: Sequence[Floats]) -> tuple[list[BSpline], list[Floats]]:
    """One variable's spline and noise in each run. Part of the noise may be relative to the value."""
    values, cuts = np.concatenate(columns), np.cumsum([len(t) for t in times])[:-1]

    def fit(shape: Floats) -> tuple[list[BSpline], Floats]:
        splines = list(map(_spline, times, columns, np.split(1 / shape, cuts)))
        return splines, np.concatenate([spline(t) for spline, t in zip(splines, times, strict=True)])

    def deviance(shape: Floats) -> float:
        spread = np.mean(((values - fitted) / shape) ** 2) + least**2
        return float(np.log(spread * shape**2).sum() + _EVIDENCE * (shape.max() > 1))

    largest = np.abs(values).max() or 1
    least = max(_LEAST_NOISE * np.ptp(values), 1e-12 * largest)
    splines, fitted = fit(np.ones(len(values)))
    shape = min((np.hypot(1, growth * fitted / largest) for growth in _GROWTHS), key=deviance)
    if shape.max() > 1:
        splines, fitted = fit(shape)
    spare = len(values) - sum(len(spline.c) for spline in splines)
    scale = np.sqrt((((values - fitted) / shape) ** 2).sum() / spare)
    return splines, np.split(max(scale, least) * shape, cuts)


def _spline(t: Floats, values: Floats, weights: Floats) -> BSpline:
    """The least-squares spline whose number of pieces is best by generalised cross-validation."""
    starts = np.arange(0, len(t), math.ceil(len(t) / _MOST_BLOCKS))
    totals = np.add.reduceat(weights**2, starts)
    times, means = (np.add.reduceat(weights**2 * each, starts) / totals for each in (t - t[0], values))
    most, roots = min(len(times) // 2 - _DEGREE, _MOST_PIECES), np.sqrt(totals)

    def score(pieces: int) -> float:
        errors = roots * (_fit(times, means, roots, pieces)(times) - means)
        return float(np.linalg.norm(errors) / (len(times) - pieces - _DEGREE))

    best = min(np.unique(np.geomspace(1, most, 40).round().astype(int)).tolist(), key=score)
    return _fit(t, values, weights, min(round(best * _EXTRA_PIECES), most))


def _fit(t: Floats, values: Floats, weights: Floats, pieces: int) -> BSpline:
    """SciPy's `make_lsq_spline` gives the same, in a time that grows with samples times pieces."""
    # Knots follow the samples, so that no piece lies empty in a gap.
    knots = np.pad(_quantiles(t, np.linspace(0, 1, pieces + 1)), _DEGREE, mode="edge")
    (basis, factor), level = _normal_equations(t, knots, weights), values.mean()
    coefficients = cho_solve_banded((factor, False), basis.T @ (weights * (values - level)))
    return BSpline(knots, level + coefficients, _DEGREE)


def _quantiles(t: Floats, shares: Floats) -> Floats:
    """Of times that are in order."""
    return np.interp(shares * (len(t) - 1), np.arange(len(t)), t)


def _normal_equations(t: Floats, knots: Floats, weights: Floats) -> tuple[csr_array, Floats]:
    """The weighted basis at the samples, and the banded Cholesky factor of its Gram matrix."""
    basis = BSpline.design_matrix(t, knots, _DEGREE, extrapolate=True)
    basis.data *= np.repeat(weights, _DEGREE + 1)
    gram = basis.T @ basis
    bands = np.array([np.pad(gram.diagonal(offset), (offset, 0)) for offset in range(_DEGREE, -1, -1)])
    bands[-1] *= 1 + 1e-12  # samples in tight bunches leave it singular to rounding
    return basis, cholesky_banded(bands)


def _slope_variance(spline: BSpline, sampled: Floats, noise: Floats, t: Floats) -> Floats:
    """At the times `t`. It is far larger at the ends and in gaps."""
    _, factor = _normal_equations(sampled, spline.t, 1 / noise)
    # Each column is an independent error of the coefficients. Errors that lie far apart share a column.
    units = np.eye(_REACH)[np.arange(len(spline.c)) % _REACH]
    errors = BSpline(spline.t, solve_banded((0, _DEGREE), factor, units), _DEGREE)
    variance: Floats = (errors(t, nu=1) ** 2).sum(axis=1)
    return variance
