"""The model document as a JSON file."""

import json
import os
from pathlib import Path
from typing import Any

from eqsift.saving.fields import field
from eqsift.saving.schema import FORMAT, MAX_BYTES, VERSION
from eqsift.system.files import write_atomically


def write_document(path: str | os.PathLike[str], document: dict[str, Any]) -> None:
    """Replace the file once the new one is whole."""
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False, default=_refuse_label)
    if len(content := f"{text}\n".encode()) > MAX_BYTES:
        raise ValueError(f"the model's file would be larger than the limit of {MAX_BYTES >> 20} MB")
    write_atomically(path, content)


def _refuse_label(label: object) -> None:
    """Labels are the only values of a document that may be of any type."""
    raise ValueError(f"only classes that are text or numbers can be saved, not {label!r}")


def read_document(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The document in a file, if it is one of a known version."""
    with Path(path).expanduser().open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not a saved model, or is damaged ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a saved model; write one with model.save or eqsift fit --out")
    check_version(document)
    return document


def check_version(document: dict[str, Any]) -> None:
    """Refuse a document that a later eqsift wrote in another format."""
    if (version := field(document, "version", int)) != VERSION:
        raise ValueError(f"the model has format version {version}, and this eqsift reads version {VERSION}")
