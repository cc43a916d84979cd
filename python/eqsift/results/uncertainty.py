"""The constants of a fitted model's pick, and intervals around its predictions."""

from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Columns, Floats, one_or_each
from eqsift.formula import Formula
from eqsift.results.fitted import Fitted, check_fitted
from eqsift.results.summary import FitSummary
from eqsift.results.targets import targets_of

_STEP = 1e-3
"""In standard deviations of the constants: small enough for a slope, and far above rounding."""


def error_bars(sigma: Any, rows: int) -> Floats:
    """The error bar of each of some new rows. One that is missing gives an interval of NaN."""
    bars = one_or_each(sigma, rows, "sigma")
    if (bad := bars < 0).any():
        raise ValueError(f"sigma cannot be negative, but is {bars[bad][0]} in row {bad.argmax()}")
    return bars


class UncertaintyMethods(Fitted):
    """Reads the pick's `FitSummary`."""

    @property
    def account_(self) -> FitSummary:
        """The pick's form and constants, which print as a table."""
        check_fitted(self)
        if not vars(self).get("accounts_"):
            raise AttributeError(
                "this model has no constants of its own: the preset fits none, "
                "and with several targets each of estimators_ has its own"
            )
        return self.accounts_[self.front_.pick]

    @property
    def form_(self) -> str:
        """The pick with its constants by name."""
        return self.account_.form

    @property
    def constants_(self) -> dict[str, float]:
        """The value of each constant in `form_`."""
        return self.account_.constants

    @property
    def standard_errors_(self) -> dict[str, float]:
        """The standard error of each fitted constant: absolute with `sigma`, else scaled by the residuals."""
        return self.account_.standard_errors

    @property
    def constant_units_(self) -> dict[str, str]:
        """The unit of each constant that has one."""
        return self.account_.units

    @property
    def covariance_(self) -> Floats:
        """The covariance of the fitted constants, in the order of `standard_errors_`."""
        return np.reshape(self.account_.covariance, (len(self.standard_errors_),) * 2)

    @property
    def chi2_(self) -> float | None:
        """The sum of the squared errors in error bars, if `sigma` was given."""
        return self.account_.chi2

    @property
    def cautions_(self) -> list[str]:
        """What the pick's errors say against it: outliers, uneven noise, or too large a χ²."""
        return self._cautions()

    def _cautions(self, lines: Any = None) -> list[str]:
        return targets_of(self).cautions(lines)

    def _reach(self, table: Columns, centre: Floats, level: float, *, noise: bool, sigma: Any) -> Floats:
        """Half the width of the interval around each prediction."""
        from scipy.special import ndtri, stdtrit

        if not 0 < level < 1:
            raise ValueError(f"the level of an interval must be between 0 and 1, not {level!r}")
        if not self.accounts_:
            raise ValueError("intervals need fitted constants, and the preset fits none")
        summary = self.account_
        if np.isnan(summary.noise).any():
            raise ValueError("intervals need a built-in loss, and more rows than constants")
        variance = self._formula_variance(table)
        if noise and sigma is not None:
            variance += error_bars(sigma, len(centre)) ** 2
        elif noise:
            variance += summary._noise_variance(centre)
        share = (1 + level) / 2
        deviations = ndtri(share) if summary.is_noise_known else stdtrit(summary.degrees_of_freedom, share)
        reach: Floats = deviations * np.sqrt(variance)
        return reach

    def _formula_variance(self, table: Columns) -> Floats:
        summary = self.account_
        columns = {self.aliases_[name]: values for name, values in self.formula_._inputs(table).items()}
        # A constant keeps the template's spelling, such as `lambda`, so none may be given an alias.
        names = [*columns, *summary.constants]
        form = Formula._wrap(_core.Formula(summary.expanded, names), {name: name for name in names})
        fitted = np.array([summary.constants[name] for name in summary.standard_errors])

        def at(values: Floats) -> Floats:
            return form(columns | summary.constants | dict(zip(summary.standard_errors, values, strict=True)))

        variance = np.zeros(table.rows)
        for direction in _STEP * summary._directions():
            variance += ((at(fitted + direction) - at(fitted - direction)) / (2 * _STEP)) ** 2
        return variance
