"""A file as a fitted model. Nothing in it is run, and every value is checked, since it may be damaged."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

import numpy as np

from eqsift import _core, _targets
from eqsift._model import FormulaModel
from eqsift.account import Account
from eqsift.formula import Formula
from eqsift.front import Front, Member
from eqsift.names import check_distinct, safe_aliases
from eqsift.saving.plain import field
from eqsift.saving.writing import FORMAT, MAX_BYTES, SAVED_OPTIONS, SEARCH, VERSION

if TYPE_CHECKING:
    from eqsift.saving.writing import Saved

Model = TypeVar("Model", bound="Saved")
_ACCOUNT = get_type_hints(Account)
_FIGURES = {name: kind for name, kind in get_type_hints(Member).items() if kind is not Formula}


def load(path: str | os.PathLike[str]) -> "Saved":
    """Read a model that `save` or `eqsift fit --out` wrote. It predicts the same numbers, to the bit."""
    from eqsift.regressor import SymbolicRegressor

    return load_as(SymbolicRegressor, path)


def load_as(kind: type[FormulaModel], path: str | os.PathLike[str]) -> "Saved":
    """As `load`, with each search's result as this kind of model."""
    with Path(path).expanduser().open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    try:
        return _restore(kind, _document(raw))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"cannot load {os.fspath(path)}: {error}") from None


def _document(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not a saved model, or is damaged ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a saved model; write one with model.save or eqsift fit --out")
    if (version := field(document, "version", int)) != VERSION:
        raise ValueError(f"it has format version {version}, and this eqsift reads version {VERSION}")
    return document


def _restore(kind: type[FormulaModel], document: dict[str, Any]) -> "Saved":
    reader = _Reader(field(document, "inputs", dict[str, str]), field(document, "inputs_are_named", bool))
    if "models" not in document:
        return reader.result(kind, document)
    parts = [reader.result(kind, part) for part in field(document, "models", list)]
    if not parts:
        raise ValueError("'models' is empty")
    model: Saved
    if "misfits" in document:
        model = _dynamics(document, parts, list(reader.aliases))
    elif "classes" in document:
        from eqsift.classifier import SymbolicClassifier

        model = _owner(SymbolicClassifier, document, parts)
        model.classes_ = _classes(field(document, "classes", list), len(parts))
    else:
        model = _owner(kind, document, parts)
    return model


def _owner(kind: type[Model], document: dict[str, Any], parts: list[FormulaModel]) -> Model:
    model = _unfitted(kind, document)
    _targets.adopt(model, parts, 0.0)
    model.fit_time_ = field(document, "seconds", float)
    return model


def _dynamics(document: dict[str, Any], parts: list[FormulaModel], names: list[str]) -> "Saved":
    from eqsift.dynamics import Dynamics

    model = _owner(Dynamics, document, parts)
    model.names_, model.misfits_ = names, field(document, "misfits", list[list[float]])
    if len(parts) != len(names) or list(map(len, model.misfits_)) != [len(part.front_) for part in parts]:
        raise ValueError("its variables, equations and 'misfits' do not agree")
    return model


def _classes(labels: list[Any], formula_count: int) -> Any:
    are_plain = all(isinstance(label, str | int | float) for label in labels)
    if not are_plain or len(labels) != max(formula_count, 2) or formula_count == 2:
        raise ValueError(f"'classes' does not list the labels of its {formula_count} formula(s)")
    return np.array(labels)


def _unfitted(kind: type[Model], document: Any) -> Model:
    options = field(document, "options", dict)
    if unknown := options.keys() - SAVED_OPTIONS.keys():
        raise ValueError(f"it sets the unknown option {min(unknown)!r}")
    return kind(**options)


def _account(entry: Any, inputs: list[str]) -> Account:
    account = Account(**{name: field(entry, name, kind) for name, kind in _ACCOUNT.items()})
    count = len(account.standard_errors)
    is_square = [len(row) for row in account.covariance] == [count] * count
    if not (is_square and account.standard_errors.keys() <= account.constants.keys()):
        raise ValueError("an account's constants, standard errors and covariance do not agree")
    _core.Formula(account.expanded, [*inputs, *account.constants])
    return account


class _Reader:
    """Reads results over a file's inputs."""

    def __init__(self, inputs: dict[str, str], are_named: bool) -> None:
        if not 0 < len(inputs) <= _core.MAX_COLUMNS:
            raise ValueError(f"it has {len(inputs):,} inputs, and a model has 1 to {_core.MAX_COLUMNS:,}")
        self.stored, self.are_named = list(inputs.values()), are_named
        check_distinct(self.stored)
        # Aliases go into exported code, so the file's own serve only to read its formulas.
        self.aliases = safe_aliases(list(inputs))

    def result(self, kind: type[FormulaModel], part: Any) -> FormulaModel:
        model = _unfitted(kind, part)
        model.aliases_, model.n_features_in_ = self.aliases, len(self.aliases)
        if self.are_named:
            model.feature_names_in_ = np.array(list(self.aliases), dtype=object)
        model.target_name_ = field(part, "target", str)
        front = field(part, "front", list)
        members = [self._member(entry) for entry in front]
        for member, entry in zip(members, front, strict=True):
            member.formula.digits = member.formula._digits_or(field(entry, "digits", int))
        model.ranges_ = field(part, "ranges", dict[str, list[float]])
        if any(len(ends) != 2 for ends in model.ranges_.values()):
            raise ValueError("each of 'ranges' must have two ends")
        has_accounts = any("account" in entry for entry in front)
        model.accounts_ = [
            _account(field(entry, "account", dict), self.stored) for entry in front if has_accounts
        ]
        model.front_ = Front._of(members, 0, model.loss, model.accounts_)
        if (pick := field(part, "pick", int)) < 0:
            raise ValueError("'pick' is negative")
        model.choose(pick)
        for key, (attribute, expected) in SEARCH.items():
            setattr(model, attribute, field(field(part, "search", dict), key, expected))
        model.history_ = [
            {
                "seconds": field(entry, "seconds", float),
                "evaluations": field(entry, "evaluations", int),
                **vars(self._member(entry)),
            }
            for entry in field(part, "history", list)
        ]
        return model

    def _member(self, entry: Any) -> Member:
        formula = Formula._wrap(_core.Formula(field(entry, "formula", str), self.stored), self.aliases)
        return Member(formula, **{name: field(entry, name, kind) for name, kind in _FIGURES.items()})
