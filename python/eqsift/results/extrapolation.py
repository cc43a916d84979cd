"""Notices of rows that lie well outside those that a model was fitted on."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from eqsift.columns.inputs import Columns, Floats
from eqsift.formula import Formula

_MARGIN = 0.1
"""As a share of the fitted range. New rows that are drawn like the old ones reach a little past it."""


def extrapolations(ranges: Mapping[str, Sequence[float]], inputs: Mapping[str, Floats]) -> list[str]:
    """A sentence for each input that has rows outside its range."""
    notes = []
    for name, (low, high) in ranges.items():
        least, most = _widened(low, high)
        if name in inputs and (count := ((inputs[name] < least) | (inputs[name] > most)).sum()):
            notes.append(f"{count:,} row(s) extrapolate: {name!r} was fitted from {low:.10g} to {high:.10g}")
    return notes


def predicted_with_notice(model: Any, table: Columns) -> Floats:
    """The pick's values. Extrapolation is logged once for a formula, since `predict` may run in a loop."""
    formula: Formula = model.formula_
    if formula._limits is None:
        known = [name for name in formula.variables if name in model.ranges_]
        formula._limits = [(formula.names.index(name), *_widened(*model.ranges_[name])) for name in known]
    values, is_outside = formula._evaluate(table, model.n_jobs, finite=True, limits=formula._limits)
    if is_outside:
        formula._limits = ()
        logging.getLogger("eqsift").warning("; ".join(extrapolations(model.ranges_, formula._inputs(table))))
    return values


def _widened(low: float, high: float) -> tuple[float, float]:
    return low - _MARGIN * (high - low), high + _MARGIN * (high - low)
