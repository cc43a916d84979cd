"""The constants of a fitted model's pick, and intervals around its predictions."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from eqsift._cautions import cautions
from eqsift._fitted import check_fitted
from eqsift._inputs import Columns, Floats, as_vector, named_or_given
from eqsift.account import Account
from eqsift.formula import Formula
from eqsift.front import Front

if TYPE_CHECKING:
    from eqsift._model import FormulaModel

_STEP = 1e-3
"""In standard deviations of the constants: small enough for a slope, and far above rounding."""


class UncertaintyMethods:
    """Reads the pick's `Account`."""

    accounts_: list[Account]
    aliases_: dict[str, str]
    estimators_: list[Any]
    formula_: Formula
    front_: Front
    loss: Any

    @property
    def account_(self) -> Account:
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
        check_fitted(self)
        return cautions(self.account_, self.loss, lines) if vars(self).get("accounts_") else []

    def predict_interval(
        self, X: Any, level: float = 0.95, *, noise: bool = True, sigma: Any = None
    ) -> tuple[Floats, Floats]:
        """The lower and upper ends of the range that a new measurement falls in with probability `level`.

        Without `noise` it is the range of the formula itself. `sigma` gives the new rows' error bars; by
        default they are like the table's. The formula is linearised in its constants.
        """
        if hasattr(self, "estimators_"):
            ends = [model.predict_interval(X, level, noise=noise, sigma=sigma) for model in self.estimators_]
            return np.column_stack([low for low, _ in ends]), np.column_stack([high for _, high in ends])
        model = cast("FormulaModel", self)
        centre = model.predict(X)
        table = model._matched(X)
        reach = self._reach(table, centre, level, noise=noise, sigma=named_or_given(table, sigma))
        return centre - reach, centre + reach

    def _reach(self, table: Columns, centre: Floats, level: float, *, noise: bool, sigma: Any) -> Floats:
        from scipy.special import ndtri, stdtrit

        if not 0 < level < 1:
            raise ValueError(f"the level of an interval must be between 0 and 1, not {level!r}")
        if not self.accounts_:
            raise ValueError("intervals need fitted constants, and the preset fits none")
        account = self.account_
        if np.isnan(account.noise).any():
            raise ValueError("intervals need a built-in loss, and more rows than constants")
        variance = self._formula_variance(table)
        if noise and sigma is not None:
            variance += as_vector(np.broadcast_to(sigma, centre.shape), "sigma") ** 2
        elif noise:
            variance += account._noise_variance(centre)
        share = (1 + level) / 2
        deviations = ndtri(share) if account.is_noise_known else stdtrit(account.degrees_of_freedom, share)
        reach: Floats = deviations * np.sqrt(variance)
        return reach

    def _formula_variance(self, table: Columns) -> Floats:
        account = self.account_
        columns = {self.aliases_[name]: values for name, values in self.formula_._inputs(table).items()}
        form = Formula(account.expanded, [*columns, *account.constants])
        fitted = np.array([account.constants[name] for name in account.standard_errors])

        def at(values: Floats) -> Floats:
            return form(columns | account.constants | dict(zip(account.standard_errors, values, strict=True)))

        variance = np.zeros(table.rows)
        for direction in _STEP * account._directions():
            variance += ((at(fitted + direction) - at(fitted - direction)) / (2 * _STEP)) ** 2
        return variance
