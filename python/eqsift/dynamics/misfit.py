"""How far a differential equation is from the raw measurements, and the pick by that.

The errors of a spline's slopes are smooth, so a formula can fit them. Those of the measurements are not.
"""

import math

import numpy as np
from scipy.linalg import LinAlgError, solveh_banded

from eqsift.columns.inputs import Floats
from eqsift.dynamics.smoothing import Run
from eqsift.formula import Formula
from eqsift.results.front import Front

POOR = 2.0
"""An equation with a greater misfit does not account for the measurements."""
_PRICE = 3.5
"""The χ² that a unit of complexity must save, as in the engine's pick."""


def misfits(front: Front, variable: int, runs: list[Run]) -> list[float]:
    """For each member as the rate of `variable`: the least RMS change of the measurements, in units of their
    noise, that makes it hold from each sample to the next."""
    with np.errstate(all="ignore"):
        totals = sum(_Steps(run, variable).chi2_of_each(front) for run in runs)
    return [math.sqrt(total / sum(len(run.t) - 1 for run in runs)) for total in np.ravel(totals)]


def pick(front: Front, misfits: list[float], steps: int) -> int:
    """The member with the shortest description of itself and of the measurements."""
    if (least := min(misfits)) > POOR:
        return front.pick  # what every member leaves is not noise, so χ² cannot rank them
    chi2 = steps * (np.array(misfits) / max(least, 1)) ** 2
    return int(np.argmin(chi2 + _PRICE * np.array([member.complexity for member in front])))


class _Steps:
    """A run's steps from sample to sample. Equations are linearised about its splines."""

    def __init__(self, run: Run, variable: int) -> None:
        self.axes = np.eye(len(run.splines))
        self.noise, self.own = run.noise, run.noise * self.axes[variable]
        self.ends, self.middles = run.states(run.t), run.states((run.t[:-1] + run.t[1:]) / 2)
        self.lengths, self.rises = np.diff(run.t), np.diff(self.ends[:, variable])
        self.scatter = (run.measured - self.ends) / run.noise

    def chi2_of_each(self, front: Front) -> Floats:
        return np.array([self._chi2(member.formula) for member in front])

    def _chi2(self, formula: Formula) -> float:
        def rate(states: Floats) -> Floats:
            return formula(states, n_jobs=1)

        at_ends = rate(self.ends)
        gradient = np.column_stack([rate(self.ends + self.noise * axis) - at_ends for axis in self.axes])
        # How a step's error moves with each measurement at its start and at its end.
        by_start = -self.own[:-1] - self.lengths[:, None] / 2 * gradient[:-1]
        by_end = self.own[1:] - self.lengths[:, None] / 2 * gradient[1:]
        errors = self.rises - self.lengths / 6 * (at_ends[:-1] + 4 * rate(self.middles) + at_ends[1:])
        errors += (by_start * self.scatter[:-1] + by_end * self.scatter[1:]).sum(axis=1)
        # Only neighbouring steps share a sample, so the errors' covariance is tridiagonal.
        shared = np.pad((by_end[:-1] * by_start[1:]).sum(axis=1), (1, 0))
        covariance = np.array([shared, (by_start**2 + by_end**2).sum(axis=1)])
        if not (np.isfinite(errors).all() and np.isfinite(covariance).all()):
            return math.inf
        try:
            return float(errors @ solveh_banded(covariance, errors))
        except LinAlgError:
            return math.inf
