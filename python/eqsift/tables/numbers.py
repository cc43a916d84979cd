"""Telling number columns from text, settling the decimal mark, and having Arrow parse the numbers."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eqsift.tables.cells import MISSING, NUMBER, Cells
from eqsift.tables.layout import HEADER_HINT

_MISSING = pa.array(sorted(MISSING))
_OTHER = {".": ",", ",": "."}
_SAMPLE = 1000


def trimmed(column: pa.Array) -> pa.Array:
    """The cells without the spaces and quotes around them."""
    return pc.utf8_trim(column, ' \t"\u00a0\u3000')


def without_missing(column: pa.Array) -> pa.Array:
    """The trimmed cells, with nulls for missing values."""
    column = trimmed(column)
    return pc.if_else(pc.is_in(column, _MISSING), pa.scalar(None, pa.string()), column)


def _matches(column: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(column, NUMBER[mark])


def _is_number(column: pa.Array) -> pa.Array:
    return pc.or_(_matches(column, "."), _matches(column, ","))


def holds(column: pa.Array, character: str) -> bool:
    """A quick scan of the bytes, which may say yes for a cell that is no longer in the column."""
    data = column.buffers()[2] if column.type == pa.string() else None
    return data is not None and bool((np.frombuffer(data, np.uint8) == ord(character)).any())


def _cast(column: pa.Array) -> NDArray[np.float64] | None:
    try:
        return np.asarray(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def plain_numbers(column: pa.Array, mark: str) -> NDArray[np.float64] | None:
    """The quick way to read a column, if it holds only missing values and numbers with no thousands marks."""
    if holds(column, _OTHER[mark]):
        return None
    plain = pc.replace_substring(column, ",", ".") if mark == "," else column
    # A cast that fails is slow, so the first cells say which ones to try.
    if _cast(without_missing(plain[:_SAMPLE])) is None:
        return None
    values = _cast(plain) if _cast(plain[:_SAMPLE]) is not None else None
    return _cast(without_missing(plain)) if values is None else values


def evident_mark(column: pa.Array) -> str | None:
    """The decimal mark that most cells need, if any cell needs one: `0,5` does, `1,234` does not."""
    if not (holds(column, ".") or holds(column, ",")):
        return None
    for cells in map(trimmed, (column[:_SAMPLE], column)):
        point, comma = (pc.sum(_matches(cells, mark), min_count=0).as_py() for mark in ".,")
        if point != comma:
            return "." if point > comma else ","
    return None


class NumberReader:
    """Reads the columns of one file, which inform each other about the decimal mark."""

    def __init__(self, cells: Cells, decimal: str | None) -> None:
        self.cells, self.decimal = cells, decimal

    def read(self, index: int, name: str) -> NDArray[np.float64] | None:
        """A column's numbers, with NaN where one is missing, or None if it is mostly text."""
        column = self.cells.columns[index]
        values = self._parse(column, name) if column.type == pa.string() else np.asarray(column)
        if values is not None and (infinite := np.isinf(values)).any():
            line = self.cells.lines[infinite.argmax()]
            raise ValueError(f"line {line}: the value in column {name!r} is infinite")
        return values

    def _parse(self, column: pa.Array, name: str) -> NDArray[np.float64] | None:
        mark = "," if holds(column, ",") else "."
        values = plain_numbers(column, mark)
        if values is not None and (not holds(column, mark) or self._mark(column, name) == mark):
            return values
        spread = without_missing(column.take(np.arange(0, len(column), 1 + len(column) // _SAMPLE)))
        if len(spread) - spread.null_count > _SAMPLE / 4 and not pc.any(_is_number(spread)).as_py():
            return None
        column = without_missing(column)
        numbers = pc.sum(_is_number(column), min_count=0).as_py()
        if 2 * numbers < len(column) - column.null_count:
            return None
        mark = self._mark(column, name)
        valid = _matches(column, mark)
        if self.cells.separator is None and mark == ".":
            # Among a sheet's real numbers, the text "1,234" could mean either.
            valid = pc.and_(valid, pc.invert(pc.match_substring(column, ",")))
        if (place := pc.index(valid, False).as_py()) >= 0:
            cell = column[place].as_py()
            why = f" with {mark!r} as the decimal mark" if _matches(pa.array([cell]), _OTHER[mark])[0] else ""
            why += f"; if that line is the header, {HEADER_HINT}" if self.cells.names is None else ""
            raise ValueError(
                f"line {self.cells.lines[place]}: {cell!r} in column {name!r} is not a number{why}"
            )
        for old, new in (("−", "-"), ("[dD]", "e"), (f"[^-+0-9eE{mark}]", ""), (",", ".")):
            column = pc.replace_substring_regex(column, old, new)
        return np.asarray(column.cast(pa.float64()))

    def _mark(self, column: pa.Array, name: str) -> str:
        if self.cells.separator is None and holds(column, "."):
            return evident_mark(column) or "."
        if mark := self.decimal or evident_mark(column):
            return mark
        column = without_missing(column)
        place = pc.index(pc.match_substring_regex(column, r"^[^a-zA-Z]*[0-9][.,][0-9]{3}"), True).as_py()
        if place < 0:
            return "."
        cell = column[place].as_py()
        marks = self._evident_marks
        if "," in cell and len(marks) == 1:
            return next(iter(marks))
        if "," not in cell and "," not in marks and (marks or not self._may_be_continental):
            return "."
        if marks == {","} and self._has_thousands_points:
            return ","
        raise ValueError(
            f"line {self.cells.lines[place]}: {cell!r} in column {name!r} could have a decimal mark or a "
            "thousands mark; set the decimal option (--decimal . or --decimal ,)"
        )

    @cached_property
    def _evident_marks(self) -> set[str]:
        marks = {mark for mark in (self.cells.decimal, *map(evident_mark, self.cells.columns)) if mark}
        # A sheet's real numbers say nothing of how its text was typed.
        return marks - {"."} if self.cells.separator is None else marks

    @cached_property
    def _may_be_continental(self) -> bool:
        """Whether the file could come from a spreadsheet that writes a thousand as 1.000."""
        if self.cells.separator == "\t":
            return not all(holds(column, ".") for column in self.cells.columns)
        return self.cells.separator == ";"

    @cached_property
    def _has_thousands_points(self) -> bool:
        pattern = r"^[-+]?[0-9]{1,3}\.[0-9]{3}(,[0-9]+|(\.[0-9]{3})+)$"
        with_points = (column for column in self.cells.columns if holds(column, "."))
        return any(pc.any(pc.match_substring_regex(column, pattern)).as_py() for column in with_points)
