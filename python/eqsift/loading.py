"""A file as a fitted model. Nothing in it is run."""

import os
from typing import TYPE_CHECKING

from eqsift.estimators.base import FormulaEstimator
from eqsift.estimators.model import FormulaModel
from eqsift.saving.document import read_document
from eqsift.saving.fields import field
from eqsift.saving.options import read_options

if TYPE_CHECKING:
    from eqsift.estimators.rule_classifier import RuleClassifier


def load(path: str | os.PathLike[str]) -> "FormulaEstimator | RuleClassifier":
    """Read a model that `save` or `eqsift fit --out` wrote. It predicts the same numbers, to the bit."""
    from eqsift.estimators.regressor import SymbolicRegressor

    return _load(path, SymbolicRegressor)


def load_as(regressor: type[FormulaModel], path: str | os.PathLike[str]) -> FormulaEstimator:
    """As `load`, for the command: only models of formulas, and a regressor as this class."""
    model = _load(path, regressor)
    if not isinstance(model, FormulaEstimator):
        raise ValueError(f"{os.fspath(path)} holds rules, not formulas; open it in Python with eqsift.load")
    return model


def _load(path: str | os.PathLike[str], regressor: type[FormulaModel]) -> "FormulaEstimator | RuleClassifier":
    try:
        document = read_document(path)
        kind = _class_of(field(document, "kind", str), regressor)
        model = kind(**read_options(document, kind))
        model._restore(document)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"cannot load {os.fspath(path)}: {error}") from None
    return model


def _class_of(kind: str, regressor: type[FormulaModel]) -> "type[FormulaEstimator | RuleClassifier]":
    # All but the regressor need scikit-learn, which is slow to import.
    match kind:
        case "formula" | "targets":
            return regressor
        case "classes":
            from eqsift.estimators.classifier import SymbolicClassifier

            return SymbolicClassifier
        case "dynamics":
            from eqsift.dynamics import Dynamics

            return Dynamics
        case "rules":
            from eqsift.estimators.rule_classifier import RuleClassifier

            return RuleClassifier
    raise ValueError(f"it holds a model of the unknown kind {kind!r:.40}")
