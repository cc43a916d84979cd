"""What a formula's errors say against trusting it, in words."""

from collections.abc import Sequence

from eqsift.results.front import is_squared
from eqsift.results.summary import FitSummary

_DOMINANT_SHARE = 0.5
_TELLING_GROWTH = 3
_REJECTION_CHANCE = 0.001
_MOST_SHOWN = 8


def cautions(summary: FitSummary, loss: str, lines: Sequence[int] | None = None) -> list[str]:
    """One sentence or two for each finding. With the `lines` of a file, rows are named by those."""
    if not is_squared(loss):
        return []
    found = []
    has_outliers = summary.outlier_share > _DOMINANT_SHARE
    if has_outliers:
        found.append(
            f"A few rows carry most of the squared error and pull the constants their way: "
            f"{_named(summary.outliers, lines)}. If they are faulty, remove them or use the huber loss."
        )
    if summary.noise_growth > _TELLING_GROWTH and summary.chi2 is None:
        found.append(
            f"The errors are {summary.noise_growth:.0f} times larger where the target is large, "
            "so small values count for little. "
            + (
                "The huber loss helps with that too."
                if has_outliers
                else "Use the relative loss, or give sigma."
            )
        )
    if _is_rejected(summary):
        found.append(
            f"χ² is {summary.chi2:.3g} for {summary.degrees_of_freedom} degrees of freedom. "
            "The formula misses something, or the error bars and so the standard errors are too small."
        )
    return found


def _named(rows: Sequence[int], lines: Sequence[int] | None) -> str:
    shown = sorted(row if lines is None else lines[row] for row in rows[:_MOST_SHOWN])
    word = ("row" if lines is None else "line") + "s" * (len(rows) > 1)
    return f"{word} {', '.join(map(str, shown))}" + " and more" * (len(rows) > _MOST_SHOWN)


def _is_rejected(summary: FitSummary) -> bool:
    if summary.chi2 is None:
        return False
    from scipy.special import chdtrc

    return bool(chdtrc(summary.degrees_of_freedom, summary.chi2) < _REJECTION_CHANCE)
