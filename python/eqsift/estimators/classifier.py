"""Classification by formulas for the log-odds."""

import time
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from eqsift.columns.inputs import Floats
from eqsift.estimators import targets as _targets
from eqsift.estimators.regressor import SymbolicRegressor
from eqsift.formula import Formula
from eqsift.saving.writing import Saveable
from eqsift.search.options import SearchOptions
from eqsift.search.training import set_aside

MAX_CLASSES = 100
# A label says far less than a measured number, so waves, powers and long products soon fit its noise.
_OPERATORS = ["+", "-", "*", "/", "square", "log"]
_COSTS = {"input": 2, "number": 1}


class SymbolicClassifier(SearchOptions, _targets.Picks, Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for the log-odds of the second of two classes, or of each of more against the rest.

    It takes the options of `SymbolicRegressor` other than `loss`, `target_unit` and `preset`. By default
    it has fewer operators, and a column costs more than a number.

    Attributes:
        classes_: The labels, in sorted order.
        formulas_: One formula for two classes, else one for each class.
        estimators_: The fitted model behind each formula, with its whole front.
    """

    _kind = "classes"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, validation: Any = None) -> Self:
        """Search. `validation` is `(X, y)` of rows to rank and pick formulas on."""
        began = time.monotonic()
        for name in ("loss", "target_unit", "preset"):
            if getattr(self, name) is not None:
                raise ValueError(f"{name} cannot be used with SymbolicClassifier, which fits log-odds")
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        classes = np.unique(labels)
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise ValueError(f"y has {len(classes)} class(es), and needs from 2 to {MAX_CLASSES}")
        wanted = classes[1:] if len(classes) == 2 else classes
        X, (weights,) = set_aside(X, sample_weight)
        models = []
        for label, model in zip(
            wanted, _targets.searches(self, SymbolicRegressor, len(wanted), began), strict=True
        ):
            model.loss, model.target_unit = "logistic", None if self.units is None else "1"
            model.operators = _OPERATORS if self.operators is None else self.operators
            if isinstance(rules := self.structure or {}, Mapping):
                model.structure = {"costs": _COSTS, **rules}
            soft, held_out = _soft_labels(labels == label), validation
            if isinstance(validation, tuple | list) and len(validation) in (2, 3):
                held_out = (validation[0], soft[(column_or_1d(validation[1]) == label) * 1], *validation[2:])
            models.append(model.fit(X, soft[(labels == label) * 1], weights, validation=held_out))
            model.target_name_ = f"log_odds({label})"
        _targets.adopt(self, models, began)
        self.classes_ = classes
        return self

    @property
    def formula_(self) -> Formula:
        """With two classes, the log-odds of the second."""
        check_is_fitted(self)
        if len(self.formulas_) > 1:
            raise AttributeError("with more than two classes there is a formula for each, in formulas_")
        return self.formulas_[0]

    def decision_function(self, X: Any) -> Floats:
        """The log-odds on each row: one column for each class, or a vector if there are two."""
        check_is_fitted(self)
        try:
            odds = np.column_stack([model.predict(X) for model in self.estimators_])
        except ValueError as error:
            raise ValueError(str(error).replace("SymbolicRegressor", type(self).__name__)) from None
        # Where a formula is not defined, the simplest one of its front stands in.
        for column, model in zip(odds.T, self.estimators_, strict=True):
            if (undefined := np.isnan(column)).any():
                column[undefined] = np.nan_to_num(model.front_[0].formula(X)[undefined])
        finite: Floats = np.nan_to_num(odds)
        return finite[:, 0] if len(self.estimators_) == 1 else finite

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_` on each row."""
        odds = self.decision_function(X)
        each = np.column_stack([-odds, odds]) if odds.ndim == 1 else odds
        probabilities: Floats = softmax(log_expit(each), axis=1)
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class on each row."""
        odds = self.decision_function(X)
        labels: NDArray[Any] = self.classes_[(odds > 0) * 1 if odds.ndim == 1 else odds.argmax(axis=1)]
        return labels


def _soft_labels(is_member: NDArray[np.bool_]) -> Floats:
    """Platt's targets for rows outside and inside a class. They keep separable odds finite."""
    inside = int(is_member.sum())
    return np.array([1 / (len(is_member) - inside + 2), (inside + 1) / (inside + 2)])
