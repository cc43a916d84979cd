"""Summaries of repeated trials."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 1000


def mean_with_error(name: str, values: ArrayLike) -> dict[str, float]:
    """The mean as `name`, and one standard error to either side as `name_low` and `name_high`."""
    numbers = np.asarray(values, dtype=np.float64)
    mean = float(numbers.mean()) if numbers.size else math.nan
    error = float(numbers.std(ddof=1)) / math.sqrt(numbers.size) if numbers.size > 1 else math.nan
    return {name: mean, f"{name}_low": mean - error, f"{name}_high": mean + error}


def band(name: str) -> tuple[str, str]:
    """The names of the columns around `name`."""
    return f"{name}_low", f"{name}_high"


def expected_effort(efforts: Sequence[int], successes: Sequence[bool]) -> dict[str, float]:
    """All effort over the successes, which counts failed runs fairly. The band is a 68% bootstrap."""
    spent, won = np.asarray(efforts, dtype=np.float64), np.asarray(successes)
    draws = np.random.default_rng(0).integers(len(won), size=(_RESAMPLES, len(won)))
    with np.errstate(divide="ignore"):
        resampled = spent[draws].sum(axis=1) / won[draws].sum(axis=1)
        low, high = np.quantile(resampled, [0.16, 0.84], method="nearest")
        return {
            "trials": len(won),
            "successes": int(won.sum()),
            "expected_evaluations": float(spent.sum() / won.sum()),
            "expected_evaluations_low": float(low),
            "expected_evaluations_high": float(high),
        }


def chi_square_p(first: int, second: int, trials: int) -> float:
    """Pearson's test of two success counts, each out of `trials`, without Yates's correction."""
    successes = first + second
    if successes in (0, 2 * trials):
        return 1.0
    statistic = 2 * trials * (first - second) ** 2 / (successes * (2 * trials - successes))
    return math.erfc(math.sqrt(statistic / 2))
