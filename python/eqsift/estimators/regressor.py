"""The scikit-learn estimator."""

from typing import Any

from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from eqsift.estimators.model import FormulaModel
from eqsift.results.fitted import is_fitted
from eqsift.results.notebook import model_html
from eqsift.results.remarks import remarks
from eqsift.search.options import SearchOptions


class SymbolicRegressor(FormulaModel, MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for `y` in the columns of `X`. The data need no scaling.

    Attributes:
        formula_: The pick, which `predict` evaluates.
        front_: The best formula at each complexity, with its errors on all rows but the outliers.
        accounts_: For each member of the front, its constants and their uncertainty. The pick's are also in
            `form_`, `constants_`, `standard_errors_`, `constant_units_`, `covariance_` and `chi2_`.
        noise_: The noise around the pick, in a line of words.
        outliers_: The rows that were set aside as blunders, counted from 0.
        alternatives_: The pick and the formulas that the data cannot tell from it, with weights.
        cautions_: What the pick's errors say against it, in words.
        estimators_: With several targets, a fitted model for each. `formulas_` then holds their picks.
        aliases_: The identifier that stands for each column's name in the text of a formula.
        ranges_: The lowest and highest value of each input that a formula reads.
        loss_: The loss that it was fitted with: its name or formula, or "function".
        target_name_: The name of `y` if it had one, else "y".
        stop_reason_: "exact", "converged", "stalled", "max_time", "max_evaluations", "callback"
            or "interrupted".
        n_evaluations_: Point evaluations spent.
        n_candidates_: Formulas tried.
        fit_time_: Seconds that `fit` took.
        seed_: The `random_state` that repeats this search.
        history_: A dict for each change of the pick: `seconds`, `evaluations` and the fields of a `Member`.
        predictor_rows_: Each row that the best predictor held, with the number of epochs in which it did.
    """

    __doc__ = f"{__doc__}\n    {SearchOptions.__doc__}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if is_fitted(self):
            bundle["text/html"] = "".join(
                model_html(part.front_, part.target_name_, remarks(part, part.front_.pick))
                for part in self._parts
            )
        return bundle
