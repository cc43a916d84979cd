"""A file as a fitted model. Nothing in it is run, and every value is checked, since it may be damaged."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from eqsift import _core
from eqsift.columns.names import VARIABLE, check_distinct, safe_aliases
from eqsift.estimators import targets as _targets
from eqsift.estimators.model import FormulaModel
from eqsift.formula import Formula
from eqsift.results.front import Front, Member
from eqsift.results.summary import FitSummary
from eqsift.saving.fields import field, fields
from eqsift.saving.schema import ACCOUNT, FIGURES, FORMAT, MAX_BYTES, MOMENT, SAVED_OPTIONS, SEARCH, VERSION

if TYPE_CHECKING:
    from eqsift.dynamics import Dynamics
    from eqsift.estimators.classifier import SymbolicClassifier

    Saved = FormulaModel | SymbolicClassifier | Dynamics

Model = TypeVar("Model", bound="Saved")


def load(path: str | os.PathLike[str]) -> "Saved":
    """Read a model that `save` or `eqsift fit --out` wrote. It predicts the same numbers, to the bit."""
    from eqsift.estimators.regressor import SymbolicRegressor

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
    match field(document, "kind", str):
        case "formula":
            return reader.result(kind, document)
        case "targets":
            return _owner(kind, document, reader.results(kind, document))
        case "classes":
            return _classifier(document, reader.results(kind, document))
        case "dynamics":
            return _dynamics(document, reader.results(kind, document), list(reader.aliases))
        case other:
            raise ValueError(f"it holds a model of the unknown kind {other!r:.40}")


def _owner(kind: type[Model], document: dict[str, Any], parts: list[FormulaModel]) -> Model:
    model = _unfitted(kind, document)
    _targets.adopt(model, parts, 0.0)
    model.fit_time_ = field(document, "seconds", float)
    return model


def _dynamics(document: dict[str, Any], parts: list[FormulaModel], names: list[str]) -> "Saved":
    from eqsift.dynamics import Dynamics

    model = _owner(Dynamics, document, parts)
    model.names_, model.misfits_ = names, field(document, "misfits", list[list[float]])
    model.time_name_ = field(document, "time", str)
    if len(parts) != len(names) or list(map(len, model.misfits_)) != [len(part.front_) for part in parts]:
        raise ValueError("its variables, equations and 'misfits' do not agree")
    return model


def _classifier(document: dict[str, Any], parts: list[FormulaModel]) -> "Saved":
    from eqsift.estimators.classifier import SymbolicClassifier

    model, labels = _owner(SymbolicClassifier, document, parts), field(document, "classes", list)
    are_plain = all(isinstance(label, str | int | float) for label in labels)
    if not are_plain or len(labels) != max(len(parts), 2) or len(parts) == 2:
        raise ValueError(f"'classes' does not list the labels of its {len(parts)} formula(s)")
    model.classes_ = np.array(labels)
    return model


def _unfitted(kind: type[Model], document: Any) -> Model:
    options = field(document, "options", dict)
    if unknown := options.keys() - SAVED_OPTIONS.keys():
        raise ValueError(f"it sets the unknown option {min(unknown)!r}")
    return kind(**options)


class _Reader:
    """Reads results over a file's inputs."""

    def __init__(self, inputs: dict[str, str], are_named: bool) -> None:
        if not 0 < len(inputs) <= _core.MAX_COLUMNS:
            raise ValueError(f"it has {len(inputs):,} inputs, and a model has 1 to {_core.MAX_COLUMNS:,}")
        self.stored, self.are_named = list(inputs.values()), are_named
        check_distinct(self.stored)
        # Aliases go into exported code, so the file's own serve only to read its formulas.
        self.aliases = safe_aliases(list(inputs))

    def results(self, kind: type[FormulaModel], document: dict[str, Any]) -> list[FormulaModel]:
        if not (parts := field(document, "models", list)):
            raise ValueError("'models' is empty")
        return [self.result(kind, part) for part in parts]

    def result(self, kind: type[FormulaModel], part: Any) -> FormulaModel:
        model = _unfitted(kind, part)
        model.aliases_, model.n_features_in_ = self.aliases, len(self.aliases)
        if self.are_named:
            model.feature_names_in_ = np.array(list(self.aliases), dtype=object)
        model.target_name_, model.loss_ = field(part, "target", str), field(part, "loss", str)
        front = field(part, "front", list)
        members = [self._member(entry) for entry in front]
        for member, entry in zip(members, front, strict=True):
            member.formula.digits = member.formula._digits_or(field(entry, "digits", int))
        model.ranges_ = field(part, "ranges", dict[str, list[float]])
        if any(len(ends) != 2 for ends in model.ranges_.values()):
            raise ValueError("each of 'ranges' must have two ends")
        has_accounts = any("account" in entry for entry in front)
        model.accounts_ = [self._account(field(entry, "account", dict)) for entry in front if has_accounts]
        model.front_ = Front._of(members, 0, model.loss_, model.accounts_)
        if (pick := field(part, "pick", int)) < 0:
            raise ValueError("'pick' is negative")
        model.choose(pick)
        for key, (attribute, expected) in SEARCH.items():
            setattr(model, attribute, field(field(part, "search", dict), key, expected))
        model.history_ = [
            fields(entry, MOMENT) | vars(self._member(entry)) for entry in field(part, "history", list)
        ]
        return model

    def _member(self, entry: Any) -> Member:
        formula = Formula._wrap(_core.Formula(field(entry, "formula", str), self.stored), self.aliases)
        return Member(formula, **fields(entry, FIGURES))

    def _account(self, entry: Any) -> FitSummary:
        values = fields(entry, ACCOUNT)
        for key in ("form", "expanded"):
            values[key] = self._respelled(values[key])
        account = FitSummary(**values)
        count = len(account.standard_errors)
        is_square = [len(row) for row in account.covariance] == [count] * count
        if not (is_square and account.standard_errors.keys() <= account.constants.keys()):
            raise ValueError("an account's constants, standard errors and covariance do not agree")
        if shared := account.constants.keys() & set(self.aliases.values()) - set(self.stored):
            raise ValueError(f"{min(shared)!r} is the name of both an input and a constant")
        _core.Formula(account.expanded, [*self.aliases.values(), *account.constants])
        return account

    def _respelled(self, text: str) -> str:
        ours = dict(zip(self.stored, self.aliases.values(), strict=True))
        return re.sub(VARIABLE, lambda match: ours.get(match[0], match[0]), text)
