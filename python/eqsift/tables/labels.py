"""The labels of classes, as people type them."""

import logging
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_RARE = 0.1


def one_spelling(column: pa.Array, name: str) -> NDArray[Any]:
    """The labels, with a rare `Laminar` or `laminar.` as the usual `laminar`. `Aa` and `AA` stay apart."""
    coded = column.dictionary_encode()
    labels = [unicodedata.normalize("NFC", label) for label in coded.dictionary.to_pylist()]
    codes = np.asarray(coded.indices)
    counts, usual = np.bincount(codes), dict[str, int]()
    for index in np.argsort(-counts, kind="stable").tolist():
        key = unicodedata.normalize("NFKC", labels[index]).casefold().rstrip(".")
        main = usual.setdefault(key, index)
        if labels[main] != labels[index] and len(key) > 3 and counts[index] <= max(1, _RARE * counts[main]):
            logging.getLogger("eqsift").warning("read %r in %r as %r", labels[index], name, labels[main])
            labels[index] = labels[main]
    return np.asarray(np.array(labels, object)[codes])
