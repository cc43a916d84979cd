"""Telling number columns from text, and having Arrow parse the numbers."""

import re
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eqsift.tables.cells import (
    ANY_NUMBER,
    CURRENCY,
    NUMBER,
    QUANTITY,
    RESPELLINGS,
    Cells,
    Mask,
    holds,
    matches,
    without_missing,
)
from eqsift.tables.decimal_mark import OTHER, DecimalMarks, evident_mark
from eqsift.tables.layout import HEADER_HINT

Floats = NDArray[np.float64]
_SAMPLE = 1000


def _cast(column: pa.Array) -> Floats | None:
    try:
        return np.asarray(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def plain_numbers(column: pa.Array, mark: str) -> Floats | None:
    """The quick way to read a column, if it holds only missing values and numbers with no thousands marks."""
    if holds(column, OTHER[mark]):
        return None
    plain = pc.replace_substring(column, ",", ".") if mark == "," else column
    # A cast that fails is slow, so the first cells say which ones to try.
    if _cast(without_missing(plain[:_SAMPLE])) is None:
        return None
    values = _cast(plain) if _cast(plain[:_SAMPLE]) is not None else None
    return _cast(without_missing(plain)) if values is None else values


def _parsed(numbers: pa.Array, mark: str) -> Floats:
    """The cells that are numbers with this decimal mark, and NaN for the others."""
    numbers = pc.utf8_normalize(pc.if_else(matches(numbers, NUMBER[mark]), numbers, None), "NFKC")
    for old, new in (("−", "-"), ("[dD]", "e"), (f"[^-+0-9eE{mark}]", ""), (",", ".")):
        numbers = pc.replace_substring_regex(numbers, old, new)
    return np.asarray(numbers.cast(pa.float64()))


def quantity_parts(cells: pa.Array) -> dict[str, pa.Array]:
    """The parts of each cell as a `QUANTITY`, which are null where it is none."""
    for old, new in RESPELLINGS.items():
        cells = pc.replace_substring_regex(cells, old, new)
    found = pc.extract_regex(cells, QUANTITY)
    part = {field.name: array for field, array in zip(found.type, found.flatten(), strict=True)}
    unit = pc.utf8_trim_whitespace(pc.binary_join_element_wise(part["before"], part["after"], ""))
    return part | {"number": pc.binary_join_element_wise(part["sign"], part["number"], ""), "unit": unit}


def likely_numbers(column: pa.Array) -> Floats:
    """A column's numbers at a guess, with NaN for any other cell. Only to judge rows by."""
    if column.type != pa.string():
        return np.asarray(column)
    mark = evident_mark(column) or ("," if holds(column, ",") else ".")
    if (values := plain_numbers(column, mark)) is not None:
        return values
    numbers = quantity_parts(without_missing(column))["number"]
    return _parsed(numbers, evident_mark(numbers) or mark)


@dataclass(frozen=True)
class Numbers:
    """A column of numbers."""

    values: Floats
    """With NaN where one is missing."""
    unit: str = ""
    """What stands beside the number in each cell."""
    has_errors: bool = False
    """Whether cells such as `1.2 ± 0.1` hold an uncertainty as well."""


class NumberReader:
    """Reads the columns of one file."""

    def __init__(self, cells: Cells, decimal: str | None) -> None:
        self.cells, self.marks = cells, DecimalMarks(cells, decimal)

    def read(self, index: int, name: str) -> Numbers | None:
        """A column's numbers, or None if it is mostly text."""
        column = self.cells.columns[index]
        numbers = self._parse(index, name) if column.type == pa.string() else Numbers(np.asarray(column))
        if numbers is not None and (infinite := np.isinf(numbers.values)).any():
            line = self.cells.lines[infinite.argmax()]
            raise ValueError(f"line {line}: the value in column {name!r} is infinite")
        return numbers

    def _parse(self, index: int, name: str) -> Numbers | None:
        column = self.cells.columns[index]
        stored = self.cells.stored[index] if self.cells.stored else np.zeros(len(column), bool)

        def written(cells: pa.Array) -> pa.Array:
            return pc.if_else(stored, None, cells) if stored.any() else cells

        def refuse(where: Mask, why: str) -> NoReturn:
            place = where.argmax()
            cell = self.cells.row(int(place))[index]
            raise ValueError(f"line {self.cells.lines[place]}: {cell!r} in column {name!r} {why}")

        mark = "," if holds(column, ",") else "."
        values = plain_numbers(column, mark)
        if values is not None and (not holds(column, mark) or self.marks.of(written(column), name) == mark):
            return Numbers(values)
        spread = without_missing(column.take(np.arange(0, len(column), 1 + len(column) // _SAMPLE)))
        if len(spread) - spread.null_count > _SAMPLE / 4 and quantity_parts(spread)[
            "number"
        ].null_count == len(spread):
            return None
        cells = without_missing(column)
        present, unit, has_errors = np.asarray(cells.is_valid()), "", False
        if not matches(cells, ANY_NUMBER)[present].all():
            part = quantity_parts(cells)
            cells, units = part["number"], part["unit"]
            is_read = np.asarray(cells.is_valid())
            kinds = {
                count["values"]: count["counts"] for count in units.drop_null().value_counts().to_pylist()
            }
            is_label = "" not in kinds and len(kinds) > 1 and not any(map(_is_symbol, kinds))
            if 2 * is_read.sum() < present.sum() or is_label:
                return None
            if (present & ~is_read).any():
                hint = f"; if that line is the header, {HEADER_HINT}" if self.cells.names is None else ""
                refuse(present & ~is_read, f"is not a number{hint}")
            if (bounds := matches(part["bound"], ".")).any():
                refuse(bounds, "is a limit and no value; put a number in its place, or leave the cell empty")
            # Accounts put the currency on some rows only, and zero needs no unit.
            is_exempt = matches(cells, "^[0.,]*$") | ~present
            if any(re.fullmatch(CURRENCY, kind) for kind in kinds):
                is_exempt |= matches(units, "^$")
            needed = units.filter(~is_exempt) if not is_exempt.all() else units.drop_null()
            unit = max(needed.value_counts().to_pylist(), key=lambda count: count["counts"])["values"]
            if (odd := ~is_exempt & np.asarray(pc.not_equal(units, unit).fill_null(False))).any():
                refuse(
                    odd, f"differs from the other cells, which {f'are in {unit}' if unit else 'have no unit'}"
                )
            has_errors = bool(matches(part["error"], ".").any())
        # Dollars and pounds are written with a point everywhere.
        is_english = unit in ("$", "£") and not (self.marks.decimal or evident_mark(written(cells)))
        mark = "." if is_english else self.marks.of(written(cells), name)
        values = _parsed(cells, mark)
        if mark != "." and stored.any():
            values = np.where(stored, _parsed(cells, "."), values)
        if (odd := present & np.isnan(values)).any():
            refuse(odd, f"is not a number with {mark!r} as the decimal mark")
        return Numbers(values, unit, has_errors)


def _is_symbol(unit: str) -> bool:
    return re.fullmatch(f"[%‰]|{CURRENCY}", unit) is not None
