"""A few of a table's rows, which plots and reports draw, and which settle how many digits a formula shows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eqsift.columns.inputs import Columns, Floats, as_vector, named_or_given, one_or_each
from eqsift.formula import ALL_DIGITS, FEWEST_DIGITS, Formula

MOST_ROWS = 2000


@dataclass(frozen=True)
class Sample:
    """Rows drawn at random, in the table's order, of the columns that some formula reads."""

    inputs: dict[str, Floats]
    y: Floats
    total_rows: int
    ranges: dict[str, list[float]]
    """The lowest and highest value of each of `inputs`, in the whole table."""
    sigma: Floats | None = None
    source: str = ""
    """The file that the rows came from, and what was dropped from it."""

    @classmethod
    def of(cls, formulas: Iterable[Formula], table: Columns, y: Any, sigma: Any = None) -> "Sample":
        """Draw the same rows each time from a table that has the formulas' columns."""
        target = as_vector(y, "y")
        if len(target) != table.rows:
            raise ValueError(f"X has {table.rows} rows, but y has {len(target)}")
        rows = np.sort(np.random.default_rng(0).choice(table.rows, min(table.rows, MOST_ROWS), replace=False))
        readers = {f.names.index(name): f for f in formulas for name in f.variables}
        inputs, ranges = {}, {}
        for index, formula in sorted(readers.items()):
            name, whole = formula.names[index], table.row_major
            column = table.find(name, formula.aliases[name], index) if whole is None else whole[:, index]
            inputs[name] = column[rows]
            ranges[name] = [float(column.min(initial=np.inf)), float(column.max(initial=-np.inf))]
        bars = None if sigma is None else one_or_each(sigma, table.rows, "sigma")[rows]
        return cls(inputs, target[rows], table.rows, ranges, bars, source_of(y))

    def thinned(self, count: int) -> "Sample":
        """At most `count` of these rows, without their error bars."""
        rows = np.sort(np.random.default_rng(0).permutation(len(self.y))[:count])
        inputs = {name: values[rows] for name, values in self.inputs.items()}
        return replace(self, inputs=inputs, y=self.y[rows], sigma=None)

    def predicted(self, formula: Formula) -> Floats:
        """The formula's value on each of these rows."""
        return formula(self.inputs or {"": self.y}, n_jobs=1)

    def digits(self, formula: Formula, *, has_noise: bool = True) -> int:
        """The fewest digits with which a formula predicts each of these rows as it does with all.

        A prediction may move by a tenth of the typical error, plus 0.2% of its size or of the spread of all.
        """
        exact = self.predicted(formula)
        is_finite = np.isfinite(exact)
        if not is_finite.any():
            return FEWEST_DIGITS
        exact = exact[is_finite]
        noise = np.median(np.abs(self.y[is_finite] - exact)) if has_noise else 0.0
        # Where a formula crosses zero, no number of digits keeps to a share of its size.
        sizes = np.maximum(np.abs(exact), np.quantile(np.abs(exact), 0.1))
        spread = np.ptp(exact) or max(np.ptp(self.y), 1e-6 * sizes[0])
        allowed = 0.1 * noise + 0.002 * np.minimum(sizes, spread)
        for digits in range(FEWEST_DIGITS, ALL_DIGITS):
            cut = self.predicted(Formula(formula.rounded(digits), formula.names))[is_finite]
            if (np.abs(cut - exact) <= allowed).all():
                return digits
        return ALL_DIGITS

    def grid(self, name: str, count: int = 300) -> Floats:
        """Points across an input's range, to draw a curve on."""
        values = self.inputs[name]
        spaced = np.geomspace if spans_decades(values) else np.linspace
        return spaced(np.nanmin(values), np.nanmax(values), count, dtype=np.float64)


def source_of(y: Any) -> str:
    """What a target from `Table.split` knows of its file."""
    return str(getattr(y, "source", "")) if isinstance(y, np.ndarray) else ""


def residual_axis_limit(residuals: Floats) -> float:
    """How far a plot of residuals extends: to the largest, unless a few outliers would flatten the rest."""
    sizes = np.abs(residuals[np.isfinite(residuals)])
    if not sizes.size:
        return 0.0
    most = float(np.quantile(sizes, 0.9, method="lower"))
    return float(sizes[sizes <= 5 * most].max() if most else sizes.max())


def spans_decades(values: Floats) -> bool:
    """Whether the values want a log axis: on a linear one, most would crowd at the low end."""
    low, middle, high = np.nanquantile(values, [0, 0.5, 1])
    return bool(low > 0 and high > 20 * low and high > 6 * middle)


def sample_for(model: Any, X: Any, y: Any, sigma: Any = None) -> Sample | None:
    """Rows of `X` and `y`, or else those that the model kept from its fit. A loaded model has kept none."""
    if (X is None) != (y is None):
        raise ValueError("pass both X and y, or neither")
    if X is None:
        return getattr(model, "_sample", None)
    table = model._matched(X)
    return Sample.of((member.formula for member in model.front_), table, y, named_or_given(table, sigma))


def fits_log_odds(model: Any) -> bool:
    """Whether the formulas give log-odds, which cannot be drawn against the target."""
    return bool(model.loss_ == "logistic")
