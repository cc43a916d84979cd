"""A formula's noise, in words."""

import math
from collections.abc import Sequence

from eqsift.results.fitted import Fitted
from eqsift.results.summary import FitSummary

UNKNOWN = "not estimated"
_MOST_SHOWN = 20
_LEAST_FLOOR = 0.01
_LEAST_FACTOR = 1.15
"""Scatter by less than this factor reads better as a percentage."""


def noise_line(model: Fitted, member: int) -> str:
    """Such as "3.1% of each value, and 4 blunders set aside"."""
    if member >= len(model.accounts_):
        return UNKNOWN
    summary, count = model.accounts_[member], len(model._outliers)
    line = UNKNOWN if model.loss_ == "logistic" else _size(summary, model.front_[member].rmse)
    if summary.correlation:
        line += f", with a correlation of {summary.correlation:.2f} between neighbouring rows"
    return line + f", and {count:,} blunder{'s' * (count > 1)} set aside" * (count > 0)


def _size(summary: FitSummary, rmse: float) -> str:
    """One standard deviation."""
    if summary.chi2 is not None:
        if summary.degrees_of_freedom <= 0:
            return "the given error bars"
        ratio = math.sqrt(abs(summary.chi2) / summary.degrees_of_freedom)
        return f"the given error bars (the errors are {_short(ratio)} times as large)"
    if summary.degrees_of_freedom <= 0:
        return "not known, since there are no more rows than constants"
    if summary.noise_kind == "exact":
        return "none: the formula is exact to the data's precision"
    if not all(0 <= part < math.inf for part in summary.noise):
        return UNKNOWN
    even, counts, share = map(math.sqrt, summary.noise)
    if summary.noise_kind == "rounding":
        return f"only the rounding of the values, ±{_short(even)}"
    if summary.noise_kind == "factor" and share > math.log(_LEAST_FACTOR):
        return f"a factor of {math.exp(min(share, 700)):.3g} either way"
    floor = f", and at least ±{_short(even)}" if even > _LEAST_FLOOR * rmse else ""
    if share:
        return f"{_short(100 * share)}% of each value{floor}"
    if counts:
        return f"{_short(counts)} times the square root of each value, as for counts{floor}"
    return f"±{_short(even)}, of one size throughout"


def _short(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def named_rows(rows: Sequence[int], lines: Sequence[int] | None) -> str:
    """The first few of some rows, by their `lines` in a file if those are given."""
    shown = sorted(row if lines is None else lines[row] for row in rows[:_MOST_SHOWN])
    word = ("row" if lines is None else "line") + "s" * (len(rows) > 1)
    return f"{word} {', '.join(map(str, shown))}" + " and more" * (len(rows) > _MOST_SHOWN)
