"""A formula's constants, with their units and their uncertainty."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_MOST_LEVELS = 50


@dataclass(frozen=True, repr=False)
class FitSummary:
    """One formula's constants, their covariance, and its noise. It prints as the form and a table.

    Standard errors take the form as given. The doubt about which formula is right is in `alternatives_`.
    """

    form: str
    """The formula with its constants, and your own operators, by name."""
    expanded: str
    """The same with those operators written out."""
    constants: dict[str, float]
    """The fitted constants, by the template's names or as `c1`, `c2`, ..., then any that were given."""
    standard_errors: dict[str, float]
    """The standard error of each fitted constant. It is infinite if the data do not determine it."""
    units: dict[str, str]
    """The unit of each constant that has one."""
    covariance: list[list[float]]
    """The covariance of the fitted constants, in their order. With groups, only its root is kept."""
    noise: list[float]
    """The variance of a usual row, as a polynomial in the prediction's size, lowest power first."""
    is_noise_known: bool
    """Whether that variance was given, and not estimated from the errors."""
    outliers: list[int]
    """Up to 20 rows that lie farther from the formula than chance allows, the farthest first."""
    outlier_share: float
    """The share of the squared errors that such rows carry."""
    noise_growth: float
    """How many times larger the noise is where the predictions are large than where they are small."""
    degrees_of_freedom: int
    chi2: float | None
    """The sum of the squared errors in error bars, if `sigma` was given."""
    validation_loss: float | None
    """The loss on the held-out rows, if there were any."""
    huber_threshold: float | None
    """The error beyond which Huber's loss grows linearly, if that was the loss."""
    noise_kind: str = ""
    """One of "exact", "rounding", "even", "counts", "growing" or "factor"; empty for other losses.

    For "factor", the last of `noise` is the variance of the factor's logarithm.
    """
    correlation: float = 0.0
    """The correlation between the errors of neighbouring rows, or zero unless it is clear."""
    effective_freedom: float | None = None
    """The degrees of freedom that the errors hold in spite of that correlation."""
    snapped: list[list[float]] = field(default_factory=list)
    """For the pick, each number that was made a simple one, and its standard error if it were fitted."""
    relaxed: dict[str, Any] | None = None
    """For the pick, `expanded`, `constants` and the flat `covariance` with those and an offset free."""
    cost: float | None = None
    """The nats that it takes to write the formula down, constants and all."""
    score: float | None = None
    """Those, and the nats that its errors take. Of two fits of one table, the lower is the better."""
    on_bounds: list[str] = field(default_factory=list)
    """The constants that sit on a bound."""
    second_solution: dict[str, float] = field(default_factory=dict)
    """For a curve fit, other values of the constants that fit as well, if any were found."""
    remaining_gain: float = 0.0
    """For a curve fit, the nats that its constants fall short of a minimum by."""
    varying: dict[str, str] = field(default_factory=dict)
    """The category of each constant that takes a value for each level."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    """The levels of those categories."""
    covariance_root: list[list[float]] = field(default_factory=list)
    """A row for each fitted constant, if `covariance` is too large or imprecise. Their products are it."""
    blocks: str | None = None
    """A category. The root's first columns, one for each constant that varies by it, hold within a level."""

    @classmethod
    def _wrap(cls, fields: dict[str, Any]) -> "FitSummary":
        rows, count = fields["constants"], math.isqrt(len(fields["covariance"]))
        derived = {
            "constants": {name: value for name, value, _, _ in rows},
            "standard_errors": {name: error for name, _, error, _ in rows[:count]},
            "units": {name: unit for name, _, _, unit in rows if unit},
            "covariance": np.reshape(fields["covariance"], (count, count)).tolist(),
            "covariance_root": np.reshape(root, (count, count)).tolist()
            if (root := fields["covariance_root"])
            else [],
            "second_solution": dict(
                zip((name for name, *_ in rows), fields["second_solution"], strict=False)
            ),
            "snapped": [list(pair) for pair in fields["snapped"]],
            "relaxed": (relaxed := fields["relaxed"]) and relaxed | {"constants": dict(relaxed["constants"])},
        }
        return cls(**fields | derived)

    def __setstate__(self, state: dict[str, Any]) -> None:
        FitSummary.__init__(self, **state)  # fields that a pickle lacks get their defaults

    def _snapped_rows(self) -> list[tuple[str, str]]:
        return [
            (f"the simple number {value:.6g}", f"± {error:.2g} if it were fitted")
            for value, error in self.snapped
        ]

    def _shown(self, name: str) -> str:
        shown = _with_error(self.constants[name], self.standard_errors.get(name))
        return shown + " (on its bound)" * (name in self.on_bounds)

    def _table(self, category: str) -> list[str]:
        """A line for each level, and a column for each constant that varies by it."""
        levels = self.levels[category]
        columns = [[category, *levels[:_MOST_LEVELS]]]
        for name in (name for name, own in self.varying.items() if own == category):
            unit = self.units.get(f"{name}[{levels[0]}]")
            cells = [self._shown(f"{name}[{level}]") for level in levels[:_MOST_LEVELS]]
            columns.append([f"{name} ({unit})" if unit else name, *cells])
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        lines = [f"  {'   '.join(row)}".rstrip() for row in zip(*padded, strict=True)]
        return lines + [f"  and {len(levels) - _MOST_LEVELS:,} more levels"] * (len(levels) > _MOST_LEVELS)

    def __repr__(self) -> str:
        lines = [self.form]
        for name in self.constants:
            if "[" not in name:
                lines.append(f"  {name} = {self._shown(name)} {self.units.get(name, '')}".rstrip())
        lines += [line for category in self.levels for line in self._table(category)]
        lines += [f"  {name}: {shown}" for name, shown in self._snapped_rows()]
        if self.chi2 is not None:
            lines.append(f"  χ² = {self.chi2:.4g} for {self.degrees_of_freedom} degrees of freedom")
        if self.validation_loss is not None:
            lines.append(f"  loss on the held-out rows = {self.validation_loss:.4g}")
        if self.huber_threshold is not None:
            lines.append(f"  Huber threshold = {self.huber_threshold:.4g}")
        return "\n".join(lines)


def _with_error(value: float, error: float | None) -> str:
    if error is None:
        return f"{value:.12g} (given)"
    if not math.isfinite(error):
        return f"{value:.6g}" + (" (not determined by the data)" if error > 0 else "")
    digits = 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) if value and error else 12
    return f"{value:.{min(max(digits, 2), 12)}g} ± {error:.2g}"


Account = FitSummary
"""Another name for it, after `account_`."""
