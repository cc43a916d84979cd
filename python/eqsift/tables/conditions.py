"""Choosing rows by a condition such as `Time > 0 and site == north`."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from eqsift.columns.names import match_name
from eqsift.columns.stamps import Clock, are_stamps
from eqsift.tables.cells import Mask, without_missing
from eqsift.tables.numbers import NumberReader

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **{"<": operator.lt, "<=": operator.le, "≤": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"≥": operator.ge, "==": operator.eq, "=": operator.eq, "!=": operator.ne, "≠": operator.ne},
}
_QUOTED = r""""[^"]*"|'[^']*'|`[^`]*`"""


def rows_where(condition: str, places: dict[str, int], reader: NumberReader) -> Mask:
    """Which rows meet comparisons that are joined by `and` and `or`. A missing value meets none."""
    return np.asarray(
        np.logical_or.reduce(
            [
                np.logical_and.reduce(
                    [_chain(part, places, reader) for part in _split(option, r" and |&&?")[::2]]
                )
                for option in _split(condition, r" or |\|\|?")[::2]
            ]
        )
    )


def _split(text: str, pattern: str) -> list[str]:
    """The parts of `text` and what divides them, in turn. Nothing in quotes divides."""
    parts, start = [], 0
    for match in re.finditer(f"(?i){_QUOTED}|({pattern})", text):
        if match[1]:
            parts += [text[start : match.start()].strip(), match[1]]
            start = match.end()
    return [*parts, text[start:].strip()]


def _chain(text: str, places: dict[str, int], reader: NumberReader) -> Mask:
    """One comparison, or several in a row as in `0 < t < 5`."""
    text = text[1:-1] if re.fullmatch(r"\(.*\)", text) else text
    parts = _split(text, "[<>=!]=|[<>=≤≥≠]")
    if len(parts) < 3 or not all(parts):
        raise ValueError(f'cannot read the condition {text!r}; write it as in "Time > 0 and site == north"')
    steps = [
        _compare(parts[i], parts[i + 1], parts[i + 2], places, reader) for i in range(0, len(parts) - 2, 2)
    ]
    return np.asarray(np.logical_and.reduce(steps))


def _compare(left: str, sign: str, right: str, places: dict[str, int], reader: NumberReader) -> Mask:
    compare = _COMPARISONS[sign]
    left, right = (side[1:-1] if re.fullmatch(_QUOTED, side) else side for side in (left, right))
    if left not in places and (_as_number(left) is not None or are_stamps([left])):
        left, right, compare = right, left, lambda a, b: _COMPARISONS[sign](b, a)
    name = match_name(left, list(places))
    if (numbers := reader.read(places[name], name)) is not None:
        values, other = numbers.values, _as_number(right.removesuffix(numbers.unit))
        if other is None:
            column = reader.read(places[right], right) if right in places else None
            if column is None:
                raise ValueError(f"{name!r} holds numbers, and {right!r} is no number and no column of them")
            return np.asarray(compare(values, column.values) & ~np.isnan(values + column.values))
        return np.asarray(compare(values, other) & ~np.isnan(values))
    cells = without_missing(reader.cells.columns[places[name]])
    if are_stamps(cells):
        clock, times = Clock.starting(name, cells)
        return np.asarray(compare(times, clock.elapsed([right])[0]) & ~np.isnan(times))
    if sign not in ("==", "=", "!=", "≠"):
        raise ValueError(f"{name!r} holds text, so compare it with == or !=")
    if right not in (labels := cells.drop_null().unique().to_pylist()):
        shown = ", ".join(map(repr, labels[:10])) + ", ..." * (len(labels) > 10)
        raise ValueError(f"no row has {right!r} in {name!r}, which holds {shown}")
    return np.asarray(compare(np.asarray(cells), right) & np.asarray(cells.is_valid()))


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
