"""Fitted models as JSON. Loading one parses its formulas and runs nothing."""

import json
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from eqsift import _core
from eqsift._files import write_atomically
from eqsift.account import Account
from eqsift.formula import Formula
from eqsift.front import Front, Member
from eqsift.names import check_distinct, safe_aliases
from eqsift.regressor import SymbolicRegressor

FORMAT = "eqsift model"
VERSION = 1
MAX_BYTES = 64 << 20

# These belong to one run on one machine, and a file must not choose where a later fit writes or connects.
_UNSAVED_OPTIONS = {"n_jobs", "progress", "callback", "warm_start", "checkpoint", "client"}
_SEARCH = {
    "stop_reason": ("stop_reason_", str),
    "evaluations": ("n_evaluations_", int),
    "candidates": ("n_candidates_", int),
    "seconds": ("fit_time_", float),
    "seed": ("seed_", int),
}

T = TypeVar("T")


def save(model: SymbolicRegressor, path: str | os.PathLike[str]) -> None:
    """Write the model's front, options and history. None of its data is written."""
    model._check_has_front()
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"eqsift {_core.__version__}",
        "target": model.target_name_,
        "inputs": model.aliases_,
        "inputs_are_named": hasattr(model, "feature_names_in_"),
        "pick": model.front_.pick,
        "front": [as_plain(vars(member)) for member in model.front_],
        "accounts": [as_plain(vars(account)) for account in model.accounts_],
        "options": _options(model),
        "search": {key: getattr(model, attribute) for key, (attribute, _) in _SEARCH.items()},
        "history": as_plain(model.history_),
    }
    write_atomically(
        path, (json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()
    )


def as_plain(value: Any) -> Any:
    """Data as JSON can hold them, with None for a number that is not finite."""
    match value:
        case Formula():
            return str(value)
        case np.ndarray() | np.generic():
            return as_plain(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {key: as_plain(item) for key, item in value.items()}
        case list() | tuple() | set() | frozenset():
            return [as_plain(item) for item in value]
        case None | int() | str():
            return value
    raise TypeError(f"{value!r} is not plain data")


def _options(model: SymbolicRegressor) -> dict[str, Any]:
    """The options that were set and are plain data, which a random generator or a function is not."""
    defaults = type(model)().get_params()
    options = {}
    for name in sorted(defaults.keys() - _UNSAVED_OPTIONS):
        with suppress(TypeError):
            if (value := as_plain(getattr(model, name))) != as_plain(defaults[name]):
                options[name] = value
    return options


def load(path: str | os.PathLike[str]) -> SymbolicRegressor:
    """Read a model that `save` or `eqsift fit --out` wrote. It predicts the same numbers, to the bit."""
    with Path(path).expanduser().open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    try:
        return _restore(_document(raw))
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
    if (version := _field(document, "version", int)) != VERSION:
        raise ValueError(f"it has format version {version}, and this eqsift reads version {VERSION}")
    return document


def _field(parent: Any, key: str, kind: type[T]) -> T:
    if not isinstance(parent, dict) or key not in parent:
        raise ValueError(f"{key!r} is missing")
    value = parent[key]
    if kind is float and (value is None or type(value) is int):
        value = math.nan if value is None else float(value)
    if type(value) is not kind:
        raise ValueError(f"{key!r} should be of type {kind.__name__}, but is {value!r:.40}")
    return value


class _Members:
    """Reads members over a file's inputs."""

    def __init__(self, inputs: dict[str, Any]) -> None:
        if not 0 < len(inputs) <= _core.MAX_COLUMNS:
            raise ValueError(f"it has {len(inputs):,} inputs, and a model has 1 to {_core.MAX_COLUMNS:,}")
        self.stored = [_field(inputs, name, str) for name in inputs]
        check_distinct(self.stored)
        # Aliases go into exported code, so the file's own serve only to read its formulas.
        self.aliases = safe_aliases(list(inputs))

    def read(self, entry: Any) -> Member:
        tree = _core.Formula(_field(entry, "formula", str), self.stored)
        errors = {name: _field(entry, name, float) for name in ("loss", "rmse", "r2")}
        return Member(Formula._wrap(tree, self.aliases), _field(entry, "complexity", int), **errors)


def _account(entry: Any, inputs: list[str]) -> Account:
    def by_name(key: str, kind: type[T]) -> dict[str, T]:
        return {name: _field(entry[key], name, kind) for name in _field(entry, key, dict)}

    constants, errors = by_name("constants", float), by_name("standard_errors", float)
    rows = [_field({"covariance": row}, "covariance", list) for row in _field(entry, "covariance", list)]
    if not errors.keys() <= constants.keys() or [len(row) for row in rows] != [len(errors)] * len(errors):
        raise ValueError("an account's constants, errors and covariance do not match")
    _core.Formula(_field(entry, "expanded", str), [*inputs, *constants])
    noise = _field(entry, "noise", float)
    optional = ("chi2", "validation_loss", "huber_threshold")
    return Account(
        form=_field(entry, "form", str),
        expanded=entry["expanded"],
        constants=constants,
        # Where the noise is known, an error that JSON could not hold was infinite.
        standard_errors={k: math.inf if math.isnan(v) and noise >= 0 else v for k, v in errors.items()},
        units=by_name("units", str),
        covariance=[[_field({"covariance": value}, "covariance", float) for value in row] for row in rows],
        noise=noise,
        noise_power=_field(entry, "noise_power", int),
        degrees_of_freedom=_field(entry, "degrees_of_freedom", int),
        **{key: None if entry.get(key) is None else _field(entry, key, float) for key in optional},
    )


def _restore(document: dict[str, Any]) -> SymbolicRegressor:
    options = _field(document, "options", dict)
    if unknown := options.keys() - (SymbolicRegressor().get_params().keys() - _UNSAVED_OPTIONS):
        raise ValueError(f"it sets the unknown option {min(unknown)!r}")
    model = SymbolicRegressor(**options)
    members = _Members(_field(document, "inputs", dict))
    model.aliases_ = members.aliases
    model.n_features_in_ = len(members.aliases)
    if _field(document, "inputs_are_named", bool):
        model.feature_names_in_ = np.array(list(members.aliases), dtype=object)
    model.target_name_ = _field(document, "target", str)
    model.front_ = Front(map(members.read, _field(document, "front", list)), 0)
    if (pick := _field(document, "pick", int)) < 0:
        raise ValueError("'pick' is negative")
    model.choose(pick)
    accounts = _field({"accounts": []} | document, "accounts", list)
    model.accounts_ = [_account(entry, members.stored) for entry in accounts]
    if len(accounts) not in (0, len(model.front_)):
        raise ValueError("'accounts' and 'front' differ in length")
    for key, (attribute, kind) in _SEARCH.items():
        setattr(model, attribute, _field(_field(document, "search", dict), key, kind))
    model.history_ = [
        {
            "seconds": _field(entry, "seconds", float),
            "evaluations": _field(entry, "evaluations", int),
            **vars(members.read(entry)),
        }
        for entry in _field(document, "history", list)
    ]
    return model
