"""A few of a table's rows, which plots and reports draw, and which settle how many digits a formula shows."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eqsift.columns.inputs import Columns, Floats, as_columns, as_vector, named_or_given, one_or_each
from eqsift.formula import ALL_DIGITS, FEWEST_DIGITS, Formula
from eqsift.results.intervals import has_intervals, interval

MOST_ROWS = 2000


@dataclass(frozen=True)
class Sample:
    """Rows drawn at random, in the table's order, of the columns that some formula reads."""

    inputs: dict[str, Floats]
    y: Floats
    total_rows: int
    ranges: dict[str, list[float]]
    """The lowest and highest value of each of `inputs`, in the whole table but for its outliers."""
    sigma: Floats | None = None
    source: str = ""
    """The file that the rows came from, and what was dropped from it."""
    outliers: "Sample | None" = None
    """All rows that the fit set aside. They are not among the others, so that they spoil no scale."""
    labels: dict[str, Any] = field(default_factory=dict)
    """The categories that some formula reads, as text."""

    @classmethod
    def of(
        cls,
        formulas: Iterable[Formula],
        table: Columns,
        y: Any,
        sigma: Any = None,
        outliers: Sequence[int] = (),
    ) -> "Sample":
        """Draw the same rows each time from a table that has the formulas' columns."""
        target = as_vector(y, "y")
        if len(target) != table.rows:
            raise ValueError(f"X has {table.rows} rows, but y has {len(target)}")
        formulas, labels = list(formulas), dict[str, Any]()
        for formula in formulas:
            if formula.levels.keys() - labels.keys():
                labels |= {name: own.texts() for name, own in formula._labels(table).items()}
        aside, count = np.array(outliers, dtype=np.intp), table.rows - len(outliers)
        rows = np.sort(np.random.default_rng(0).choice(count, min(count, MOST_ROWS), replace=False))
        kept = np.delete(np.arange(table.rows), aside) if len(aside) else slice(None)
        rows = rows if isinstance(kept, slice) else kept[rows]
        readers = {f.names.index(name): f for f in formulas for name in f.variables}
        inputs, inputs_aside, ranges = {}, {}, {}
        for index, formula in sorted(readers.items()):
            name, whole = formula.names[index], table.row_major
            column = table.find(name, formula.aliases[name], index) if whole is None else whole[:, index]
            inputs[name], inputs_aside[name], usual = column[rows], column[aside], column[kept]
            ranges[name] = [float(usual.min(initial=np.inf)), float(usual.max(initial=-np.inf))]
        bars = None if sigma is None else one_or_each(sigma, table.rows, "sigma")[rows]
        apart = (
            cls(inputs_aside, target[aside], len(aside), {}, labels=_rows_of(labels, aside))
            if len(aside)
            else None
        )
        return cls(
            inputs, target[rows], table.rows, ranges, bars, source_of(y), apart, _rows_of(labels, rows)
        )

    def thinned(self, count: int) -> "Sample":
        """At most `count` of these rows, without their error bars."""
        rows = np.sort(np.random.default_rng(0).permutation(len(self.y))[:count])
        inputs, labels = _rows_of(self.inputs, rows), _rows_of(self.labels, rows)
        return replace(self, inputs=inputs, labels=labels, y=self.y[rows], sigma=None)

    def residuals(self, formula: Formula) -> Floats:
        """The target less the formula's value on each of these rows."""
        return self.y - self.predicted(formula)

    def predicted(self, formula: Formula) -> Floats:
        """The formula's value on each of these rows."""
        return formula(self.inputs | self.labels or {"": self.y}, n_jobs=1)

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
            with suppress(ValueError):  # a number at the end of float64's range may round past it
                cut = self.predicted(Formula(formula.rounded(digits), formula.names))[is_finite]
                if (np.abs(cut - exact) <= allowed).all():
                    return digits
        return ALL_DIGITS

    def grid(self, name: str, count: int = 300) -> Floats:
        """Points across an input's range, to draw a curve on."""
        values = self.inputs[name]
        spaced = np.geomspace if spans_decades(values) else np.linspace
        return spaced(np.nanmin(values), np.nanmax(values), count, dtype=np.float64)


def _rows_of(columns: dict[str, Any], rows: Any) -> dict[str, Any]:
    return {name: values[rows] for name, values in columns.items()}


def is_curve(formula: Formula) -> bool:
    """Whether it is one curve of one input."""
    return len(formula.variables) == 1 and not formula.levels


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
    formulas, bars = [member.formula for member in model.front_], named_or_given(table, sigma)
    return Sample.of(formulas, table, y, bars, _outliers_among(model, table, as_vector(y, "y")))


def _outliers_among(model: Any, table: Columns, y: Floats) -> list[int]:
    """The fit's outliers, where these rows are far from the formula too: they may be of another table."""
    rows = [row for row in model._outliers if row < table.rows == len(y)]
    if not (rows and has_intervals(model)):
        return []
    inputs = {name: values[rows] for name, values in model.formula_._inputs(table).items()}
    inputs |= {name: own.texts()[rows] for name, own in model.formula_._labels(table).items()}
    few = as_columns(inputs or {"": y[rows]})
    low, high = interval(model, few, model.formula_(few), 0.99, noise=True, sigma=None)
    return [
        row for row, is_usual in zip(rows, (low <= y[rows]) & (y[rows] <= high), strict=True) if not is_usual
    ]


def fits_log_odds(model: Any) -> bool:
    """Whether the formulas give log-odds, which cannot be drawn against the target."""
    return bool(model.loss_ == "logistic")
