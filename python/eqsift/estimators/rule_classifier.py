"""Rule sets as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from eqsift.evolution import evolve
from eqsift.rules.problem import Actions, RuleProblem
from eqsift.saving.fields import field
from eqsift.saving.labels import describe_labels, read_labels
from eqsift.saving.options import describe_options
from eqsift.saving.rules import describe_rules, read_rules
from eqsift.saving.saveable import Saveable

_ERRORS_PER_CONDITION = 0.05
"""Times the root of the number of rows, as the luck in an error count grows with that root."""
_FIRST_LAYER = 4096
"""Bit-parallel scoring makes this many rows about as cheap as making a child."""
_CANDIDATES = 400_000
_CANDIDATES_PER_EPOCH = 4000


class RuleClassifier(Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Evolves a short list of if-then rules, of which the first that matches a row gives its class.

    Args:
        max_rules: The most rules, not counting the final "else".
        max_conditions: The most conditions in one rule, up to 8.
        condition_cost: The share of the rows that a condition must put right to stay. The default is
            `0.05 / sqrt(rows)`. Raise it for fewer rules.
        actions: What a rule may answer: "classes", "inputs" (the value of a 0/1 column, if there are two
            classes) or "both".
        max_evaluations: One for each rule set on each row. With neither limit, the work is fixed.
        max_time: Seconds for the search.
        random_state: The seed. None draws one, which `seed_` then holds.

    Attributes:
        rules_: The `RuleSet`. Printing it gives the rules.
        classes_: The labels, sorted.
        n_evaluations_: Evaluations spent.
        seed_: The `random_state` that repeats this search.
    """

    def __init__(
        self,
        *,
        max_rules: int = 24,
        max_conditions: int = 6,
        condition_cost: float | None = None,
        actions: Actions = "both",
        max_evaluations: int | None = None,
        max_time: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.condition_cost = condition_cost
        self.actions = actions
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the rules."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        cost = _ERRORS_PER_CONDITION / len(X) ** 0.5 if self.condition_cost is None else self.condition_cost
        problem = RuleProblem(
            X,
            y,
            names=getattr(self, "feature_names_in_", None),
            actions=self.actions,
            max_rules=self.max_rules,
            max_conditions=self.max_conditions,
            condition_cost=cost,
        )
        rows = min(len(X), _FIRST_LAYER)
        is_unlimited = self.max_evaluations is None and self.max_time is None
        result = evolve(
            problem,
            fitness="dynamic",
            settings={
                "population": 16,
                "brood": 32,
                "subset_size": _FIRST_LAYER,
                "layers": {"doubt": 32, "certainty": 256},
                "epoch_evaluations": _CANDIDATES_PER_EPOCH * rows,
            },
            max_evaluations=_CANDIDATES * rows if is_unlimited else self.max_evaluations,
            max_time=self.max_time,
            random_state=self.random_state,
        )
        self.classes_: NDArray[Any] = np.unique(y)
        self.rules_, self.n_evaluations_, self.seed_ = result.best, result.n_evaluations, result.seed
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class."""
        check_is_fitted(self, "rules_")
        return self.classes_[self.rules_.class_indices(validate_data(self, X, dtype=np.float64, reset=False))]

    def _describe(self) -> dict[str, Any]:
        return {
            "kind": "rules",
            "inputs_are_named": hasattr(self, "feature_names_in_"),
            "options": describe_options(self, RuleClassifier),
            "classes": describe_labels(self.classes_),
            **describe_rules(self.rules_),
            "search": {"evaluations": self.n_evaluations_, "seed": self.seed_},
        }

    def _restore(self, document: dict[str, Any]) -> None:
        self.rules_, self.classes_ = read_rules(document), read_labels(document)
        self.n_features_in_ = len(self.rules_.names)
        if field(document, "inputs_are_named", bool):
            self.feature_names_in_ = np.array(self.rules_.names, dtype=object)
        search = field(document, "search", dict)
        self.n_evaluations_, self.seed_ = field(search, "evaluations", int), field(search, "seed", int)
