"""The arguments of `fit`, checked for shape and type. The engine checks the values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqsift import _core
from eqsift._inputs import Columns, Floats, as_columns, as_vector
from eqsift.names import default_names, safe_aliases


@dataclass(frozen=True)
class Training:
    """A table to fit. The engine reads `data`, `target`, `weights` and `identifiers`."""

    inputs: Columns
    target: Floats
    weights: Floats | None
    aliases: dict[str, str]

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any) -> "Training":
        """View what the user passed, without copying `X`."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        inputs = as_columns(X)
        if inputs.width > _core.MAX_COLUMNS:
            raise ValueError(f"X has {inputs.width:,} columns, and the limit is {_core.MAX_COLUMNS:,}")
        target = as_vector(_flattened(y), "y")
        if len(target) != inputs.rows:
            raise ValueError(f"X has {inputs.rows} rows but y has {len(target)}")
        weights = None if sample_weight is None else as_vector(sample_weight, "sample_weight")
        return cls(inputs, target, weights, safe_aliases(inputs.names or default_names(inputs.width)))

    @property
    def data(self) -> Floats | Iterator[Floats]:
        """The inputs as one row-major array if they are one, else a column at a time."""
        rows = self.inputs.row_major
        return map(self.inputs.column, range(self.inputs.width)) if rows is None else rows

    @property
    def identifiers(self) -> list[str]:
        """What the engine calls the inputs."""
        return list(self.aliases.values())

    def start(self, options: str, spent: float = 0.0) -> _core.Fit:
        """Set up a search, of whose `max_time` `spent` seconds have gone already."""
        try:
            return _core.Fit(self, options, spent)
        except ValueError as error:
            # The engine knows a column by its alias, and the user by its name.
            for name, alias in self.aliases.items():
                if str(error).startswith(known := f"column '{alias}' "):
                    raise ValueError(f"column {name!r} {str(error).removeprefix(known)}") from None
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        columns = dict(zip(self.aliases, map(self.inputs.column, range(self.inputs.width)), strict=True))
        return Training.of, (columns, self.target, self.weights)


def _flattened(y: Any) -> Any:
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    if shape[1:] != (1,):
        return y

    from sklearn.utils import column_or_1d

    return column_or_1d(y, warn=True)
