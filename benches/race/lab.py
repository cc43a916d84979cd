"""Laws as a laboratory measures them, and how near a formula comes to what such data can tell."""

import warnings
from dataclasses import dataclass

import judge
import numpy as np
from scipy.optimize import least_squares

# Distances from the law, as multiples of that of the true form's fit.
NEAR, NEAR_BEYOND, FAR_OFF = 2, 4, 10


@dataclass(frozen=True)
class Condition:
    """Noise as a share of the target's spread and of each value, and the share of rows that are blunders."""

    rows: int
    even: float = 0.0
    relative: float = 0.0
    wild: float = 0.0

    def sigma(self, values, usual):
        """The noise of these values of a law. Relative noise has a floor, as an instrument's has."""
        floor = 0.1 * np.median(np.abs(usual)) + 1e-3 * np.quantile(np.abs(usual), 0.9)
        return np.hypot(self.even * usual.std(), self.relative * np.hypot(values, floor))


CONDITIONS = {
    "plain": Condition(200, even=0.01),
    "few": Condition(30, even=0.02),
    "relative": Condition(100, relative=0.03),
    "wild": Condition(200, even=0.01, wild=0.03),
}


def blunders(y, rng):
    """For each value, a slipped decimal point, a dropout to zero, or a logger's mark for a missing one."""
    return np.choose(rng.integers(3, size=len(y)), [10 * y, 0 * y, 0 * y - 999])


def extended(variable):
    """A variable whose range goes on for another quarter at its upper end."""
    name, low, high, *kind = variable.split(":")
    a, b = float(low), float(high)
    end = b * (b / a) ** 0.25 if "log" in kind else b + (b - a) / 4
    return ":".join([name, low, str(end), *kind])


def best_possible(law, columns, y, sigma):
    """The law refitted under the true noise, as a function of columns, and its count of unknowns."""
    values, start = judge.with_free_constants(f"1.0*({law})")

    def errors(factors):
        return judge.bounded((values(start * factors, columns) - y) / sigma)

    with warnings.catch_warnings(action="ignore"):
        fit = least_squares(errors, np.ones(len(start)), x_scale="jac", max_nfev=50)
    unknowns = np.linalg.matrix_rank(fit.jac / (np.linalg.norm(fit.jac, axis=0) + 1e-300), tol=1e-5)
    return lambda others: values(start * fit.x, others), unknowns


def distance(predicted, truth, sigma):
    """The root mean square error, in standard deviations of the noise."""
    with np.errstate(all="ignore"):
        error = np.sqrt(np.mean(((predicted - truth) / sigma) ** 2))
    return float(error) if np.isfinite(error) else 1e9
