"""Finding where the table ends, and text or another table begins."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eqsift.tables.cells import (
    Cells,
    Kind,
    Mask,
    Row,
    bytes_of,
    is_empty,
    kind_of,
    set_apart,
    without_missing,
)
from eqsift.tables.layout import HEADER_HINT
from eqsift.tables.numbers import quantity_parts
from eqsift.tables.shape import MINOR_SHARE

_MOST_TRIED = 2000
"""So many rows are looked at one by one."""
_STARTS, _ENDS = (
    np.isin(np.arange(256), list(characters)) for characters in (b"0123456789+-", b"0123456789")
)


def without_empty_rows(cells: Cells, drop_missing: bool) -> Cells:
    """The rows that hold anything. Unless missing values are dropped, an empty row may be one."""
    if any(column.type != pa.string() for column in cells.columns):
        return cells  # among parsed numbers, a row of nulls is still a record
    empty = np.ones(len(cells.lines), bool)
    for column in cells.columns:
        empty &= is_empty(column)
        if not empty.any():
            return cells
    inner = empty & np.logical_or.accumulate(~empty[::-1])[::-1]
    if drop_missing or not inner.any():
        return cells.where(~empty)
    if len(cells.columns) == 1:
        return cells.where(~empty | inner)  # in a single column, a missing value looks like an empty row
    notice = f"skipped {inner.sum():,} empty row(s), the first on line {cells.lines[inner.argmax()]}"
    return cells.where(~empty, notice)


def without_footer(cells: Cells, is_chosen: bool) -> Cells:
    """The rows of the table alone. If the user gave its header, it `is_chosen`, and no other is a rival."""
    if not cells.numeric or any(cells.columns[index].type != pa.string() for index in cells.numeric):
        return cells  # Arrow found a number or a gap in every row
    rows = _Rows(cells)
    if (repeats := rows.repeats_of_header()).any():
        notice = f"skipped the header where it is repeated, first on line {cells.lines[repeats.argmax()]}"
        rows = _Rows(cells := cells.where(~repeats, notice))
    if (end := rows.end(is_chosen)) < len(cells.lines):
        notice = f"skipped the text under the data, from line {cells.lines[end]}"
        cells = cells.where(np.arange(len(cells.lines)) < end, notice)
    return cells


class _Rows:
    """For each row, what it holds in the number columns."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.apart = cells, set_apart(cells.lines)
        present, worded = zip(*(_kinds(cells.columns[index]) for index in cells.numeric), strict=True)
        self.words: NDArray[np.int32] = np.sum(worded, axis=0, dtype=np.int32)
        self.numbers: NDArray[np.int32] = np.sum(present, axis=0, dtype=np.int32) - self.words
        self.is_labelled = worded[0] & (self.numbers > 0)
        self.is_misfit = np.isin(cells.lines, list(cells.faults))
        is_data = (2 * self.numbers > len(cells.numeric)) & (self.words == 0) & ~self.is_misfit
        self.data_from = np.cumsum(is_data[::-1])[::-1]

    def end(self, is_chosen: bool) -> int:
        """The first row that starts another table, or text under which few rows look like data."""
        count, lines = len(self.cells.lines), self.cells.lines
        rows_from = np.arange(count, 0, -1)
        is_text = self.numbers == 0
        is_detail = (self.is_labelled & (rows_from > 1)) | (self.apart & ((self.words > 0) | self.is_misfit))
        is_detail |= self.is_misfit & (self.words > 0)
        starts = np.flatnonzero((is_text | is_detail) & (2 * self.data_from < rows_from))[-_MOST_TRIED:]
        end = next((int(row) for row in starts if row and self._starts_text(int(row))), count)
        headings = np.flatnonzero(is_text & (self.words > 0))[:_MOST_TRIED]
        rivals = [(int(lines[row]), int(row)) for row in headings if self._is_heading(int(row))]
        rivals += [(line, int(np.searchsorted(lines, line))) for line in self.cells.commented_headers]
        line, row = min(rivals, default=(0, count))
        if not 0 < row < end:
            return end
        size = rows_from[row] if is_text[row] else self.data_from[row]
        follows_text = self.apart[row] or is_text[row - 1]
        if not is_chosen and (size > MINOR_SHARE * row + 1 or not follows_text):
            raise ValueError(
                f"line {line} starts a second table, with other names; to choose one, {HEADER_HINT}"
            )
        while row > 1 and is_text[row - 1]:
            row -= 1
        return row

    def repeats_of_header(self) -> Mask:
        """Files that were joined, and pages of a listing, give the same names and units again."""

        def bare(row: Row) -> Row:
            return [cell.strip("\ufeff()[]") for i, cell in enumerate(row) if i in self.cells.numeric]

        headings = [bare(row) for row in (self.cells.names, self.cells.units) if row]
        repeats = (self.words > 0) & (self.numbers == 0)
        repeats[repeats] = [bare(self.cells.row(row)) in headings for row in np.flatnonzero(repeats).tolist()]
        return np.asarray(repeats)

    def _starts_text(self, index: int) -> bool:
        """Whether an odd row is text, and no record with a gap or a slip in it."""
        first, *rest = [cell for cell in self.cells.row(index) if cell] or [""]
        if (
            self.apart[index]
            and kind_of(first) in (Kind.WORD, Kind.MISSING)
            and (self.words[index] or not rest)
        ):
            return True
        if self.words[index] or self.is_misfit[index]:
            is_record = self.cells.numeric[0] > 0 and bool(rest) and not self.is_misfit[index]
            return not is_record and kind_of(first) is Kind.WORD and not re.match(r"[-+~.]?\d", first)
        return not rest and kind_of(first) is Kind.WORD and (" " in first or not first[:1].isalnum())

    def _is_heading(self, index: int) -> bool:
        """Whether a row of words names the rows of numbers under it."""
        words = [cell for cell in self.cells.row(index) if cell]
        if len(words) == 1 and (separator := self.cells.separator or " ") != " " and ", " not in words[0]:
            words = words[0].split(separator)  # a row of another width is kept whole
        is_over_numbers = (self.numbers[index + 1 : index + 3] >= min(2, len(self.cells.numeric))).any()
        is_marked = len(self.cells.numeric) > 1 or self.apart[index]
        return bool(is_over_numbers and is_marked and len(set(words)) == len(words) > 1)


def _kinds(column: pa.Array) -> tuple[Mask, Mask]:
    """Which cells are not missing, and which of those are words."""
    # Most cells start and end as a number does, which their bytes show far sooner than a pattern.
    text, ends = bytes_of(column)
    is_plain = _STARTS[text.take(ends[:-1], mode="clip")] & _ENDS[text.take(ends[1:] - 1, mode="clip")]
    doubtful = np.flatnonzero(~is_plain | (ends[1:] == ends[:-1]))
    cells = without_missing(column.take(doubtful))
    present, worded = np.ones(len(column), bool), np.zeros(len(column), bool)
    present[doubtful] = cells.is_valid()
    worded[doubtful] = present[doubtful] & np.asarray(quantity_parts(cells)["number"].is_null())
    return present, worded
