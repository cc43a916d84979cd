"""The attributes of a fitted model, and refusals of one that does not hold what is asked of it."""

from typing import Any

from eqsift.formula import Formula
from eqsift.results.front import Front
from eqsift.results.summary import FitSummary


class Fitted:
    """What one search leaves on a model. `SymbolicRegressor` documents these."""

    accounts_: list[FitSummary]
    aliases_: dict[str, str]
    estimators_: list[Any]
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


def check_fitted(model: Any) -> None:
    """Raise scikit-learn's error for a model that is not fitted."""
    if not hasattr(model, "aliases_"):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"this {type(model).__name__} is not fitted yet; call fit first")


def check_one_front(model: Any) -> None:
    """Refuse a model that is not fitted, or that has a front for each of several targets or classes."""
    if hasattr(model, "estimators_"):
        raise ValueError(
            "this model has several targets or classes, each with its front; use one of its estimators_"
        )
    check_fitted(model)
