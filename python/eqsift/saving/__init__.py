"""Fitted models as JSON. Loading one parses its formulas and runs nothing."""

import json
import os
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from eqsift import _core
from eqsift._files import write_atomically
from eqsift.saving.plain import field
from eqsift.saving.reading import restore
from eqsift.saving.writing import Saved, describe

FORMAT = "eqsift model"
VERSION = 1
MAX_BYTES = 64 << 20


def save(model: Saved, path: str | os.PathLike[str]) -> None:
    """Write the model's front, options and history. None of its data is written."""
    check_is_fitted(model, "aliases_")
    document = {"format": FORMAT, "version": VERSION, "written_by": f"eqsift {_core.__version__}"}
    text = json.dumps(document | describe(model), indent=2, ensure_ascii=False, allow_nan=False)
    if len(content := f"{text}\n".encode()) > MAX_BYTES:
        raise ValueError(f"the model's file would be larger than the limit of {MAX_BYTES >> 20} MB")
    write_atomically(path, content)


def load(path: str | os.PathLike[str]) -> Saved:
    """Read a model that `save` or `eqsift fit --out` wrote. It predicts the same numbers, to the bit."""
    with Path(path).expanduser().open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    try:
        return restore(_document(raw))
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
