"""The doubt about a formula's constants, carried over to its predictions and to what is derived from them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqsift import _core
from eqsift.columns.inputs import Floats
from eqsift.columns.names import INDEXED, VARIABLE, without_indexes
from eqsift.results.summary import FitSummary

_BLOCK_ROWS = 4096


class Estimate(NamedTuple):
    """A value and its standard error."""

    value: float
    error: float


def covariance_of(summary: FitSummary) -> Floats:
    """That of all fitted constants, in their order."""
    count = len(summary.standard_errors)
    if summary.covariance or not count:
        return np.reshape(summary.covariance, (count, count))
    return _covariance_among(summary, np.arange(count), np.ones(count))


def _covariance_among(summary: FitSummary, places: NDArray[np.intp], factors: Floats) -> Floats:
    """That of some constants, each times a factor."""
    root = np.array([summary.covariance_root[place] for place in places]) * factors[:, None]
    local = sum(column == summary.blocks for column in summary.varying.values())
    names = list(summary.standard_errors)
    levels = np.array([names[place].partition("[")[2] for place in places])
    own, shared = root[:, :local], root[:, local:]
    return np.asarray(shared @ shared.T + (own @ own.T) * (levels[:, None] == levels))


def _slopes(text: str, values: Mapping[str, Floats | float], wanted: Sequence[str], rows: int) -> Floats:
    names, columns = list(values), [np.ascontiguousarray(v, np.float64) for v in values.values()]
    slopes = _core.Formula(text, names).slopes(columns, rows, [names.index(name) for name in wanted])
    return slopes.reshape(rows, len(wanted))


def prediction_variance(
    summary: FitSummary, columns: Mapping[str, Floats], positions: Mapping[str, NDArray[np.intp]], rows: int
) -> Floats:
    """That of a formula's values. `columns` hold its inputs, and by row the constants that vary."""
    fit = summary.relaxed or vars(summary)
    text, has_root = without_indexes(fit["expanded"]), summary.covariance_root and not summary.relaxed
    shared = {name: value for name, value in fit["constants"].items() if "[" not in name}
    if has_root:
        # The last row stands for a level that the fit never saw.
        root = np.array([*summary.covariance_root, np.zeros(len(summary.covariance_root[0]))])
        firsts: dict[str, int] = {}
        for place, name in enumerate(summary.standard_errors):
            firsts.setdefault(name.partition("[")[0], place)
        fitted = list(firsts)
    else:
        count = round(np.size(fit["covariance"]) ** 0.5)
        covariance, fitted = np.reshape(fit["covariance"], (count, count)), list(shared)[:count]
    variance = np.zeros(rows)
    for start in range(0, rows, _BLOCK_ROWS):
        block = slice(start, min(start + _BLOCK_ROWS, rows))
        values = {name: column[block] for name, column in columns.items()} | shared
        slopes = _slopes(text, values, fitted, block.stop - start)
        if not has_root:
            variance[block] = np.maximum(((slopes @ covariance) * slopes).sum(axis=1), 0)
            continue
        mixed = np.zeros((len(slopes), root.shape[1]))
        for slope, (name, first) in zip(slopes.T, firsts.items(), strict=True):
            level = positions[summary.varying[name]][block] if name in summary.varying else np.intp(0)
            mixed += slope[:, None] * root[np.where(level < 0, -1, first + level)]
        variance[block] = (mixed**2).sum(axis=1)
    return variance


def derived(summary: FitSummary, expression: str) -> Estimate | dict[str, Estimate]:
    """An expression in the constants. With some that vary and have no level named, one for each level."""
    indexed = {(name, index.strip(" '\"")) for name, index in re.findall(INDEXED, expression)}
    bare = set(re.findall(VARIABLE, re.sub(INDEXED, "1", expression)))
    bare |= {name for name, index in indexed if summary.varying.get(name) == index}
    categories = {summary.varying[name] for name in bare if name in summary.varying}
    if len(categories) > 1:
        raise ValueError(
            f"these constants vary by {' and '.join(map(repr, sorted(categories)))}; name the levels"
        )
    if categories:
        return {level: _estimate(summary, expression, level) for level in summary.levels[categories.pop()]}
    return _estimate(summary, expression, None)


def _estimate(summary: FitSummary, expression: str, level: str | None) -> Estimate:
    used: dict[str, str] = {}

    def placeholder(match: re.Match[str]) -> str:
        name, index = match[1] or match[0], match[2] and match[2].strip(" '\"")
        index = level if name in summary.varying and index in (None, summary.varying[name]) else index
        key = name if index is None else f"{name}[{index}]"
        if key == "pi":
            return key
        if key not in summary.constants:
            raise ValueError(
                f"{key!r} is not a constant of the form: {_core.suggest(key, list(summary.constants))}"
            )
        return used.setdefault(key, f"constant{len(used)}")

    text = re.sub(f"{INDEXED}|{VARIABLE}", placeholder, expression)
    values = {own: summary.constants[key] for key, own in used.items()}
    row = np.array([[*values.values(), 0.0]])
    [value] = _core.Formula(text, [*values, "unused"]).evaluate_rows(row, 1, False, ())[0]
    fitted = [key for key in used if key in summary.standard_errors]
    if not fitted:
        return Estimate(float(value), 0.0)
    if any(summary.standard_errors[key] == np.inf for key in fitted):
        return Estimate(float(value), np.inf)
    [slopes], names = _slopes(text, values, [used[key] for key in fitted], 1), list(summary.standard_errors)
    places = np.array([names.index(key) for key in fitted])
    if summary.covariance_root and not summary.varying:
        variance = np.sum((slopes @ np.array(summary.covariance_root)[places]) ** 2)
    elif summary.covariance_root:
        variance = _covariance_among(summary, places, slopes).sum()
    else:
        variance = slopes @ covariance_of(summary)[np.ix_(places, places)] @ slopes
    return Estimate(float(value), float(np.sqrt(np.maximum(variance, 0))))
