"""Intervals around a model's predictions."""

from contextlib import suppress
from typing import Any

import numpy as np

from eqsift.columns.inputs import Columns, Floats, one_or_each
from eqsift.formula import Formula
from eqsift.results.alternatives import alternatives_of
from eqsift.results.grouped import GroupedFormula
from eqsift.results.propagation import prediction_variance
from eqsift.results.summary import FitSummary


def error_bars(sigma: Any, rows: int) -> Floats:
    """The error bar of each of some new rows. One that is missing gives an interval of NaN."""
    bars = one_or_each(sigma, rows, "sigma")
    if (bad := bars < 0).any():
        raise ValueError(f"sigma cannot be negative, but is {bars[bad][0]} in row {bad.argmax()}")
    return bars


def has_intervals(model: Any) -> bool:
    """Whether the pick has constants and a noise of known size."""
    return bool(model.accounts_) and not np.isnan(model.account_.noise).any()


def interval(
    model: Any, table: Columns, centre: Floats, level: float, *, noise: bool, sigma: Any
) -> tuple[Floats, Floats]:
    """The ends around `centre`, the pick's values: its own interval, stretched over its alternatives'."""
    if not 0 < level < 1:
        raise ValueError(f"the level of an interval must be between 0 and 1, not {level!r}")
    if not model.accounts_:
        raise ValueError("intervals need fitted constants, and the preset fits none")
    if not has_intervals(model):
        raise ValueError("intervals need a built-in loss, and more rows than constants")
    bars = error_bars(sigma, len(centre)) if noise and sigma is not None else None
    tail, (pick, *others) = (1 - level) / 2, alternatives_of(model)

    def ends(summary: FitSummary, formula: Formula, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            variance = _variance(summary, formula, table, tail)
            if noise:
                variance += _noise_variance(summary, values) if bars is None else bars**2
            elif summary.correlation > 0 and model.template is None:
                # The part of the errors that neighbours share may be a shape that the search has missed.
                variance += summary.correlation * _noise_variance(summary, values)
            return _ends(summary, values, variance, tail, is_additive=bars is not None)

    own = ends(model.account_, pick.formula, centre)
    all_ends, weights = [own], [pick.weight]
    for other in others:
        # Only the pick's columns must be there.
        with suppress(ValueError):
            if other.account:
                theirs = ends(other.account, other.formula, other.formula(table))
                all_ends.append(np.where(np.isnan(theirs), own, theirs))
                weights.append(other.weight)
    lows, highs = np.stack(all_ends, axis=1)
    shares = np.array(weights) / (sum(weights) or 1)
    return np.minimum(own[0], -_highest(-lows, shares, tail)), np.maximum(
        own[1], _highest(highs, shares, tail)
    )


def _highest(ends: Floats, weights: Floats, tail: float) -> Floats:
    """In each column, the highest of the formulas' ends, but for some that together weigh under `tail`."""
    if len(ends) == 1:
        return np.asarray(ends[0])
    order = np.argsort(-ends, axis=0)
    first, columns = (np.cumsum(weights[order], axis=0) >= tail).argmax(axis=0), np.arange(ends.shape[1])
    return np.asarray(ends[order[first, columns], columns])


def _variance(summary: FitSummary, formula: Formula, table: Columns, tail: float) -> Floats:
    """That of a formula's values, from the doubt about its numbers and, at a new level, between groups."""
    columns = {formula.aliases[name]: column for name, column in formula._inputs(table).items()}
    if not isinstance(formula, GroupedFormula):
        return prediction_variance(summary, columns, {}, table.rows)
    from scipy.special import stdtrit

    positions = formula._positions(table)
    variance = prediction_variance(summary, columns | formula._by_row(positions), positions, table.rows)
    for name, levels in formula.levels.items():
        if (positions[name] < 0).any():
            # The spread has only as many degrees of freedom as there are other levels.
            count = len(levels)
            widening = (stdtrit(count - 1, 1 - tail) / _deviations(summary, tail)) ** 2
            variance += formula._spread(table, name, positions) * widening * np.divide(count + 1, count - 1)
    return variance


def _noise_variance(summary: FitSummary, centre: Floats) -> Floats:
    return np.asarray(np.polyval(summary.noise[::-1], np.abs(centre)), dtype=np.float64)


def _deviations(summary: FitSummary, tail: float) -> float:
    from scipy.special import ndtri, stdtrit

    freedom = summary.effective_freedom or float(summary.degrees_of_freedom)
    return float(ndtri(1 - tail) if summary.is_noise_known else stdtrit(freedom, 1 - tail))


def _ends(summary: FitSummary, centre: Floats, variance: Floats, tail: float, *, is_additive: bool) -> Floats:
    """One formula's lower ends, over its upper ends."""
    deviations = _deviations(summary, tail)
    steps: Floats = np.outer([-deviations, deviations], np.sqrt(variance))
    if summary.noise_kind == "factor" and not is_additive:
        return np.where(centre == 0, steps, centre * np.exp(steps / centre))
    return centre + steps
