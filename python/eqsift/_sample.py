"""A few of a table's rows, which plots and reports draw."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqsift._inputs import Columns, Floats, as_vector
from eqsift.formula import Formula

MOST_ROWS = 2000


@dataclass(frozen=True)
class Sample:
    """Rows drawn at random, in the table's order, of the columns that some formula reads."""

    inputs: dict[str, Floats]
    y: Floats
    total_rows: int

    @classmethod
    def of(cls, formulas: Iterable[Formula], table: Columns, y: Any) -> "Sample":
        """Draw the same rows each time from a table that has the formulas' columns."""
        target = as_vector(y, "y")
        if len(target) != table.rows:
            raise ValueError(f"X has {table.rows} rows, but y has {len(target)}")
        rows = np.sort(np.random.default_rng(0).choice(table.rows, min(table.rows, MOST_ROWS), replace=False))
        readers = {f.names.index(name): f for f in formulas for name in f.variables}
        inputs = {}
        for index, formula in sorted(readers.items()):
            name, whole = formula.names[index], table.row_major
            column = table.find(name, formula.aliases[name], index) if whole is None else whole[:, index]
            inputs[name] = column[rows]
        return cls(inputs, target[rows], table.rows)

    def predicted(self, formula: Formula) -> Floats:
        """The formula's value on each of these rows."""
        return formula(self.inputs or {"": self.y}, n_jobs=1)

    def grid(self, name: str, count: int = 300) -> Floats:
        """Points across an input's range, to draw a curve on."""
        values = self.inputs[name]
        spaced = np.geomspace if spans_decades(values) else np.linspace
        return spaced(np.nanmin(values), np.nanmax(values), count, dtype=np.float64)


def spans_decades(values: Floats) -> bool:
    """Whether the values want a log axis: on a linear one, most would crowd at the low end."""
    low, middle, high = np.nanquantile(values, [0, 0.5, 1])
    return bool(low > 0 and high > 20 * low and high > 6 * middle)


def sample_for(model: Any, X: Any, y: Any) -> Sample | None:
    """Rows of `X` and `y`, or else those that the model kept from its fit. A loaded model has kept none."""
    if (X is None) != (y is None):
        raise ValueError("pass both X and y, or neither")
    if X is None:
        return getattr(model, "_sample", None)
    return Sample.of((member.formula for member in model.front_), model._matched(X), y)


def fits_log_odds(model: Any) -> bool:
    """Whether the formulas give log-odds, which cannot be drawn against the target."""
    return bool(model.loss == "logistic")


def error_measure(model: Any) -> tuple[str, str]:
    """The field of a member that falls along the front, and what to call it."""
    return ("rmse", "RMS error") if model.loss in (None, "squared") else ("loss", "loss")
