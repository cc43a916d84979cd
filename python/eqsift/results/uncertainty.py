"""What a fitted model knows of its pick: the constants, the noise and the alternatives."""

from typing import Any

import numpy as np

from eqsift.columns.inputs import Floats
from eqsift.results.alternatives import Alternatives, alternatives_of
from eqsift.results.fitted import Fitted, check_fitted
from eqsift.results.noise import noise_line
from eqsift.results.propagation import covariance_of, derived
from eqsift.results.summary import FitSummary
from eqsift.results.targets import targets_of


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
        return covariance_of(self.account_)

    def derive(self, expression: str) -> Any:
        """The value of an expression in the constants, such as `"log(2)/k"`, and its standard error.

        `k[3]` is one level's constant. If `k` varies and no level is named, the result is a dict by level.
        """
        return derived(self.account_, expression)

    @property
    def chi2_(self) -> float | None:
        """The sum of the squared errors in error bars, if `sigma` was given."""
        return self.account_.chi2

    @property
    def noise_(self) -> Any:
        """The noise around the pick, in a line of words. With several targets, a list of one for each."""
        return targets_of(self).each(lambda model: noise_line(model, model.front_.pick))

    @property
    def outliers_(self) -> Any:
        """The rows that were set aside as blunders, counted from 0. With several targets, a list of such."""
        return targets_of(self).each(lambda model: np.array(model._outliers, dtype=np.intp))

    @property
    def alternatives_(self) -> Any:
        """The pick and the formulas that the data cannot tell from it. With several targets, a list."""
        return targets_of(self).each(lambda model: Alternatives(alternatives_of(model)))

    @property
    def cautions_(self) -> list[str]:
        """What the pick's errors say against it, such as too large a χ², or that it explains little."""
        return self._cautions()

    def _cautions(self, lines: Any = None) -> list[str]:
        return targets_of(self).cautions(lines)
