"""A classifier's labels in the model document."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.saving.fields import field


def describe_labels(classes: NDArray[Any]) -> list[Any]:
    """As Python's own values."""
    return [label.item() if isinstance(label, np.generic) else label for label in classes]


def read_labels(document: dict[str, Any]) -> NDArray[Any]:
    """The `classes_` of a classifier."""
    labels = field(document, "classes", list)
    if not labels or any(isinstance(label, list | dict | None) for label in labels):
        raise ValueError("'classes' does not list labels")
    return np.array(labels)
