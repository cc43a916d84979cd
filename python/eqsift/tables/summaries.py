"""Telling the means and totals under a table from its data.

No one sign is enough: Max is also a name, a blank may stand apart, and 3 is the sum of 1 and 2. So a row must
equal a statistic of the rows above, and the less its label or place stands out, the more exactly.
Only a new label that names a statistic, where no data would have it, needs no such proof.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eqsift.tables.cells import Cells, Kind, kind_of, matches, set_apart, trimmed
from eqsift.tables.numbers import Floats, likely_numbers

_SURE = (
    r"(?:grand |sub-?)?total[es]?|sum(?:me|a)?|somme|gesamt|mean|average|avg|median|mittelwert|moyenne"
    r"|st(?:d|andard)?[. ]*dev(?:iation)?|std|合計|合计|平均|итого"
)
_SURE_LABEL = rf"(?i)^(?:{_SURE})[.:]?$"
_LABEL = rf"(?i)^(?:{_SURE}|s\.?d|sem?|rsd|cv|var(?:iance)?|(?:min|max)(?:imum)?|count|n)[.:]?(?: ?[(%].*)?$"
_MOST_ROWS = 20
"""A summary has no more rows than this."""
_LONG = 100_000
"""In a longer table, only a row with some other sign is compared with the statistics."""
_LABELLED_CHANCE, _UNLABELLED_CHANCE = 5e-4, 1e-4
"""A row that does not stand out must be less likely than this to equal a statistic by chance."""
_LONE_CHANCE = 0.01
"""The same for a row that stands out a little, but has only one number."""

_EXACT: list[Callable[[Floats], float]] = [np.min, np.max, len]
_ROUNDED: list[Callable[[Floats], float]] = [
    np.sum,
    np.mean,
    np.median,
    np.std,
    lambda values: values.std(ddof=1),
    lambda values: values.var(ddof=1),
    lambda values: values.std(ddof=1) / np.sqrt(len(values)),
]


def without_summaries(cells: Cells) -> Cells:
    """The rows other than the summaries under the table and, if there are such, under its groups."""
    count = len(cells.lines)
    rows = _Rows(cells)
    tail = range(max(count - _MOST_ROWS, 1), count)
    start = next((row for row in tail if rows.starts_summary(row)), None)
    if start is None:
        return cells
    while start > 1 and rows.names_statistic(start - 1) and rows.has_odd_label(start - 1, start - 1):
        start -= 1
    drop = np.arange(count) >= start
    labels = [label for row in range(start, count) if re.match(_LABEL, label := rows.label(row))]
    for column in rows.text:
        drop |= np.asarray(pc.is_in(column, pa.array(labels, pa.string())))
    first = int(drop.argmax())
    label = f" ({rows.label(first)!r})" if rows.label(first) else ""
    notice = f"skipped {drop.sum():,} row(s) of totals or statistics, from line {cells.lines[first]}{label}"
    return cells.where(~drop, notice)


class _Rows:
    """The signs that each of the last rows shows."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.count = cells, len(cells.lines)
        first = max(self.count - _MOST_ROWS - 50, 0)
        self.apart = {first + i for i in np.flatnonzero(set_apart(cells.lines[first:])).tolist()}
        texts = {i: column[first:] for i, column in enumerate(cells.columns) if column.type == pa.string()}
        self.words: dict[int, dict[int, str]] = {row: {} for row in range(first, self.count)}
        for index, column in texts.items():
            for row, cell in enumerate(trimmed(column).to_pylist(), first):
                if kind_of(cell) is Kind.WORD:
                    self.words[row][index] = cell

    @cached_property
    def text(self) -> list[pa.Array]:
        """The columns in which labels stand."""
        return [trimmed(self.cells.columns[i]) for i in {i for words in self.words.values() for i in words}]

    def label(self, row: int) -> str:
        words = self.words[row].values() if row in self.words else self.cells.row(row)
        return next((word for word in words if re.match(_LABEL, word)), next(iter(words), ""))

    def names_statistic(self, row: int) -> bool:
        return re.match(_LABEL, self.label(row)) is not None

    def is_new(self, row: int) -> bool:
        """Whether the row has a label that is no code such as S9, and that no row above has."""
        label = self.label(row)
        is_repeat = any(label in words.values() for other, words in self.words.items() if other < row)
        return bool(label) and not is_repeat and (self.names_statistic(row) or not re.search(r"\d", label))

    def has_odd_label(self, row: int, start: int) -> bool:
        """Whether the label is a word where the rows over `start` have codes or numbers, or is left out."""
        above = [self.words[r] for r in self.words if r < start and not self.names_statistic(r)]
        if not self.words[row]:
            return bool(above) and all(above)
        others = [words.get(next(iter(self.words[row])), "") for words in above]
        return self.is_new(row) and 2 * sum(bool(re.fullmatch(r"\D+", other)) for other in others) <= len(
            others
        )

    def starts_summary(self, start: int) -> bool:
        """Whether a row is a summary, and each row under it could be."""
        return self._is_summary(start) and all(
            self.names_statistic(row)
            or self.has_odd_label(row, start)
            or re.fullmatch(r"\d+ ?%|Q[13]", self.cells.row(row)[0])
            or self._chance(row, start) <= 1
            for row in range(start + 1, self.count)
        )

    def _is_summary(self, row: int) -> bool:
        is_named, is_new = self.names_statistic(row), self.is_new(row)
        if self.words[row] and not is_new:
            return is_named and self._chance(row, row) <= 1  # under one of several groups
        stands_out = row in self.apart or self.has_odd_label(row, row)
        if is_named and (stands_out or re.match(_SURE_LABEL, self.label(row))):
            return True
        if is_named or stands_out:
            is_sure = is_named or len(self._numbers) > 1 or (is_new and row in self.apart)
            return self._chance(row, row) <= (1 if is_sure else _LONE_CHANCE)
        is_tried = self.count <= _LONG and (is_new or row == self.count - 1)
        return is_tried and self._chance(row, row) < (_LABELLED_CHANCE if is_new else _UNLABELLED_CHANCE)

    @cached_property
    def _numbers(self) -> list[Floats]:
        """The columns in which some of the last rows hold a number."""
        last = (column for column in self.cells.columns if np.isfinite(likely_numbers(column[-50:])).any())
        return [likely_numbers(column) for column in last]

    @cached_property
    def _subtotals(self) -> list[int]:
        return sorted(
            {row for column in self.text for row in np.flatnonzero(matches(column, _LABEL)).tolist()}
        )

    def _chance(self, row: int, start: int) -> float:
        """The chance that data would be so near a statistic of the rows over `start`; infinite if none is."""
        group = max((r + 1 for r in self._subtotals if r < start), default=0)
        is_labelled, is_new = bool(self.words[row]), self.is_new(row)
        chances, fewest = [np.inf], 2 if self.names_statistic(row) else 3
        for first in {group} if is_labelled and not is_new else {0, group}:
            pairs = [(c[row], c[first:start]) for c in self._numbers if np.isfinite(c[row])]
            pairs = [(value, above[np.isfinite(above)]) for value, above in pairs]
            if not any(value for value, _ in pairs) or any(len(above) < fewest for _, above in pairs):
                continue
            if not is_new and all(value in above for value, above in pairs):
                continue  # a repeated measurement
            if len(pairs) > 1 and is_new and all(value == len(above) > 3 for value, above in pairs):
                return 0
            equal = np.array([_statistics_equal(value, above) for value, above in pairs])
            chance = math.prod(_chance_of(value, above, is_new) for value, above in pairs)
            # A row may also have a sum in one column and a mean in the next, which is far likelier by chance.
            if equal.all(axis=0).any() or (
                is_new and equal.any(axis=1).all() and chance < _UNLABELLED_CHANCE
            ):
                chances.append(chance)
        return min(chances)


def _statistics_equal(value: float, above: Floats) -> list[bool]:
    return [value == of(above) for of in _EXACT] + [
        abs(value - of(above)) <= _rounding(value) for of in _ROUNDED
    ]


def _rounding(value: float) -> float:
    """How far a number may lie from what it was rounded from, by its digits."""
    last_digit = 10.0 ** min(
        int(Decimal(f"{value:.12g}").as_tuple().exponent), 0 if abs(value) < 1e12 else 300
    )
    return min(0.501 * last_digit, 0.05 * abs(value))


def _chance_of(value: float, above: Floats, is_labelled: bool) -> float:
    """The chance of a reading so near to a given number. Series double, and designs repeat their centre."""
    is_planned = abs(value - 2 * above[-1]) <= 3 * _rounding(value)
    is_planned |= not is_labelled and (value in above or value == np.median(above))
    is_planned |= np.count_nonzero(above == value) > 1
    spread = max(above.std(), abs(value - above.mean()))
    if is_planned or len(above) < 4 or not spread or not value:
        return 1.0
    return float(min(1, 2 * _rounding(value) / spread))
