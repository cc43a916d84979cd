"""The attributes of a fitted model."""

from collections.abc import Sequence
from typing import Any

from eqsift.formula import Formula
from eqsift.results.alternatives import Alternative
from eqsift.results.front import Front
from eqsift.results.summary import FitSummary


class Fitted:
    """What one search leaves on a model. `SymbolicRegressor` documents these."""

    accounts_: list[FitSummary]
    aliases_: dict[str, str]
    fit_time_: float
    formula_: Formula
    front_: Front
    history_: list[dict[str, Any]]
    loss_: str
    n_candidates_: int
    n_evaluations_: int
    n_features_in_: int
    ranges_: dict[str, list[float]]
    seed_: int
    stop_reason_: str
    target_name_: str
    # A model of eqsift 0.1 has neither, so they are set only where there are some.
    _alternatives: Sequence[Alternative] = ()
    _outliers: Sequence[int] = ()


def is_fitted(model: Any) -> bool:
    """Whether the model holds a result."""
    return hasattr(model, "n_evaluations_")


def check_fitted(model: Any) -> None:
    """Raise scikit-learn's error for a model that is not fitted."""
    if not is_fitted(model):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"this {type(model).__name__} is not fitted yet; call fit first")
