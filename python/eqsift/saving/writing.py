"""A fitted model as a file."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from eqsift import _core
from eqsift.columns.units import units_as_text
from eqsift.results.fitted import Fitted, check_fitted
from eqsift.results.plain import as_plain, exactly
from eqsift.saving.schema import ACCOUNT, FIGURES, FORMAT, MAX_BYTES, MOMENT, SAVED_OPTIONS, SEARCH, VERSION
from eqsift.system.files import write_atomically


class Saveable:
    """For an estimator that has a model file."""

    @property
    def _kind(self) -> str:
        """What the file calls this sort of model."""
        return "targets" if hasattr(self, "estimators_") else "formula"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `eqsift.load` reads. The file holds no rows."""
        check_fitted(self)
        write_atomically(path, _content(self))


def _content(model: Saveable) -> bytes:
    document = {"format": FORMAT, "version": VERSION, "written_by": f"eqsift {_core.__version__}"}
    text = json.dumps(document | _describe(model), indent=2, ensure_ascii=False, allow_nan=False)
    if len(content := f"{text}\n".encode()) > MAX_BYTES:
        raise ValueError(f"the model's file would be larger than the limit of {MAX_BYTES >> 20} MB")
    return content


def _describe(model: Any) -> dict[str, Any]:
    """The model's inputs, and the result of its one search or of each of several."""
    document = {
        "kind": model._kind,
        "inputs": model.aliases_,
        "inputs_are_named": hasattr(model, "feature_names_in_"),
    }
    match model._kind:
        case "formula":
            return document | _result(model)
        case "classes":
            try:
                document["classes"] = as_plain(model.classes_.astype(object))
            except TypeError as error:
                raise ValueError(f"only classes that are text or numbers can be saved, not {error}") from None
        case "dynamics":
            document |= {"time": model.time_name_, "misfits": as_plain(model.misfits_, exactly)}
    parts = [_result(part) for part in model.estimators_]
    return document | {"options": _options(model), "seconds": model.fit_time_, "models": parts}


def _result(model: Fitted) -> dict[str, Any]:
    front = [_entry(vars(m), ["formula", *FIGURES]) | {"digits": m.formula.digits} for m in model.front_]
    for entry, account in zip(front, model.accounts_, strict=False):
        entry["account"] = _entry(vars(account), ACCOUNT)
    return {
        "target": model.target_name_,
        "loss": model.loss_,
        "pick": model.front_.pick,
        "front": front,
        "ranges": model.ranges_,
        "options": _options(model),
        "search": {key: getattr(model, attribute) for key, (attribute, _) in SEARCH.items()},
        "history": [_entry(step, [*MOMENT, "formula", *FIGURES]) for step in model.history_],
    }


def _entry(values: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: as_plain(values[key], exactly) for key in keys}


def _options(model: object) -> dict[str, Any]:
    """The options that were set and are plain data, which a random generator or a function is not."""
    options = {}
    for name, default in sorted(SAVED_OPTIONS.items()):
        given = getattr(model, name)
        with suppress(TypeError):
            # To `bounds`, None and infinity are the same.
            value = as_plain(units_as_text(given) if name in ("units", "target_unit") else given)
            if value != default:
                options[name] = value
    return options
