"""Refusals of a model that does not hold what is asked of it."""

from typing import Any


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
