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
from eqsift.estimators.base import FormulaEstimator
from eqsift.estimators.regressor import SymbolicRegressor
from eqsift.estimators.targets import Searches
from eqsift.formula import Formula
from eqsift.saving.labels import describe_labels, read_labels
from eqsift.search.training import set_aside

MAX_CLASSES = 100
# A label says far less than a measured number, so waves, powers and long products soon fit its noise.
_OPERATORS = ["+", "-", "*", "/", "square", "log"]
_COSTS = {"input": 2, "number": 1}


class SymbolicClassifier(FormulaEstimator, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for the log-odds of the second of two classes, or of each of more against the rest.

    It takes the options of `SymbolicRegressor` other than `loss`, `target_unit` and `preset`. By default
    it has fewer operators, and a column costs more than a number.

    Attributes:
        classes_: The labels, in sorted order.
        formulas_: One formula for two classes, else one for each class.
        estimators_: The fitted model behind each formula, with its whole front.
    """

    @classmethod
    def _part_type(cls) -> type[SymbolicRegressor]:
        return SymbolicRegressor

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
        with Searches(self, [f"log_odds({label})" for label in wanted], began) as searches:
            for label, model in zip(wanted, searches, strict=True):
                model.loss, model.target_unit = "logistic", None if self.units is None else "1"
                model.operators = _OPERATORS if self.operators is None else self.operators
                if isinstance(rules := self.structure or {}, Mapping):
                    model.structure = {"costs": _COSTS, **rules}
                soft, held_out = _soft_labels(labels == label), validation
                if isinstance(validation, tuple | list) and len(validation) in (2, 3):
                    is_member = column_or_1d(validation[1]) == label
                    held_out = (validation[0], soft[is_member * 1], *validation[2:])
                searches.fit(model, X, soft[(labels == label) * 1], weights, validation=held_out)
            searches.hand_over()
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
                column[undefined] = np.nan_to_num(model.front_[0].formula(model._matched(X))[undefined])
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

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {"kind": "classes", "classes": describe_labels(self.classes_)}

    def _restore(self, document: dict[str, Any]) -> None:
        super()._restore(document)
        self.classes_, count = read_labels(document), len(self.estimators_)
        if len(self.classes_) != max(count, 2) or count == 2:
            raise ValueError(f"'classes' does not list the labels of its {count} formula(s)")


def _soft_labels(is_member: NDArray[np.bool_]) -> Floats:
    """Platt's targets for rows outside and inside a class. They keep separable odds finite."""
    inside = int(is_member.sum())
    return np.array([1 / (len(is_member) - inside + 2), (inside + 1) / (inside + 2)])
