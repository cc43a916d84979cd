"""A fitted model as a file."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from eqsift import _core
from eqsift._files import write_atomically
from eqsift._fitted import check_fitted
from eqsift._options import SearchOptions
from eqsift.saving.plain import as_plain

if TYPE_CHECKING:
    from eqsift._model import FormulaModel
    from eqsift.classifier import SymbolicClassifier
    from eqsift.dynamics import Dynamics

    Saved = FormulaModel | SymbolicClassifier | Dynamics

FORMAT = "eqsift model"
VERSION = 1
MAX_BYTES = 64 << 20
_OF_ONE_RUN = {"n_jobs", "progress", "callback", "warm_start", "checkpoint", "client"}
"""These belong to one run on one machine, and a file must not choose where a later fit writes or connects."""
SAVED_OPTIONS = {
    option.name: option.default for option in fields(SearchOptions) if option.name not in _OF_ONE_RUN
}
"""With their defaults."""
SEARCH = {
    "stop_reason": ("stop_reason_", str),
    "evaluations": ("n_evaluations_", int),
    "candidates": ("n_candidates_", int),
    "seconds": ("fit_time_", float),
    "seed": ("seed_", int),
}
"""Each key of `search`, with its attribute and type."""


def save(model: Saved, path: str | os.PathLike[str]) -> None:
    """Write the model's front, options and history. None of its rows is written."""
    check_fitted(model)
    document = {"format": FORMAT, "version": VERSION, "written_by": f"eqsift {_core.__version__}"}
    text = json.dumps(document | _describe(model), indent=2, ensure_ascii=False, allow_nan=False)
    if len(content := f"{text}\n".encode()) > MAX_BYTES:
        raise ValueError(f"the model's file would be larger than the limit of {MAX_BYTES >> 20} MB")
    write_atomically(path, content)


def _describe(model: Saved) -> dict[str, Any]:
    """The model's inputs, and the result of its one search or of each of several."""
    document = {"inputs": model.aliases_, "inputs_are_named": hasattr(model, "feature_names_in_")}
    if not hasattr(model, "estimators_"):
        return document | _result(model)
    if hasattr(model, "classes_"):
        try:
            document["classes"] = as_plain(model.classes_.astype(object))
        except TypeError as error:
            raise ValueError(f"only classes that are text or numbers can be saved: {error}") from None
    if hasattr(model, "misfits_"):
        document["misfits"] = as_plain(model.misfits_, exact=True)
    parts = [_result(part) for part in model.estimators_]
    return document | {"options": _options(model), "seconds": model.fit_time_, "models": parts}


def _result(model: FormulaModel) -> dict[str, Any]:
    front = [as_plain(vars(member), exact=True) for member in model.front_]
    for entry, member in zip(front, model.front_, strict=True):
        entry["digits"] = member.formula.digits
    for entry, account in zip(front, model.accounts_, strict=False):
        entry["account"] = as_plain(vars(account), exact=True)
    return {
        "target": model.target_name_,
        "pick": model.front_.pick,
        "front": front,
        "ranges": model.ranges_,
        "options": _options(model),
        "search": {key: getattr(model, attribute) for key, (attribute, _) in SEARCH.items()},
        "history": as_plain(model.history_, exact=True),
    }


def _options(model: Saved) -> dict[str, Any]:
    """The options that were set and are plain data, which a random generator or a function is not."""
    options = {}
    for name, default in sorted(SAVED_OPTIONS.items()):
        with suppress(TypeError):
            # To `bounds`, None and infinity are the same.
            if (value := as_plain(getattr(model, name))) != default:
                options[name] = value
    return options
