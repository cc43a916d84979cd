"""`read_table`: from a file to a `Table`."""

import logging
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from types import EllipsisType

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eqsift.columns.names import match_name, unit_in
from eqsift.columns.stamps import are_stamps
from eqsift.tables.cells import Cells, is_mostly_numbers, is_word
from eqsift.tables.delimited import read_delimited
from eqsift.tables.layout import TOTALS
from eqsift.tables.numbers import NumberReader, trimmed, without_missing
from eqsift.tables.table import Table, repeated
from eqsift.tables.typed import read_parquet, read_workbook

ColumnChoice = Sequence[str | EllipsisType] | Callable[[list[str]], Sequence[str]]
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: ColumnChoice | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    drop_missing: bool = True,
) -> Table:
    """Read a table of numbers from CSV, TSV, space-aligned text, a workbook or Parquet.

    What is skipped, left out or dropped is listed in the table's `notices`, and logged as a warning to the
    `eqsift` logger. A file that could be read in two ways raises a `ValueError` that names the option to set.

    Args:
        path: The file, or "-" for standard input. Its content decides the format, not its name.
        columns: Read only these, or those that a function picks from the file's names. Gaps and stray words
            in the others then do not matter. `...` stands for the last number column that is not listed.
        separator: The character between fields, or "tab" or "space".
        decimal: The decimal mark, "." or ",".
        header: The line that holds the column names, counted from 1, or 0 if there is none.
        sheet: The name of a workbook's sheet.
        drop_missing: Drop the rows that lack a number. Otherwise they are kept, with NaN.
    """
    return read_with_cells(path, columns, separator, decimal, header, sheet, drop_missing)[0]


def read_with_cells(
    path: str | os.PathLike[str],
    columns: ColumnChoice | None,
    separator: str | None,
    decimal: str | None,
    header: int | None,
    sheet: str | None,
    drop_missing: bool,
) -> tuple[Table, dict[str, pa.Array]]:
    """The table, and every column of the file as it is written there, with no row dropped."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if header is not None and header < 0:
        raise ValueError(f"the header must be a line number, or 0 for none, not {header}")
    source = "standard input" if path == "-" else os.fspath(path)
    raw = sys.stdin.buffer.read() if path == "-" else _content(Path(path).expanduser())
    try:
        if raw[:5] == _PARQUET:
            cells = read_parquet(raw[:])
        elif raw[:4] in (_ZIP, _OLD_EXCEL):
            cells = read_workbook(raw[:], sheet, header)
        else:
            cells = read_delimited(raw, separator, decimal, header)
        cells = _without_footer(_without_empty_rows(cells, drop_missing))
        if not len(cells.lines):
            raise ValueError("there are no rows of numbers")
        cells = replace(cells, notices=list(cells.notices))
        places = _name_columns(cells, cells.notices)
        table = _assemble(cells, places, columns, decimal, Path(source).name)
        if drop_missing:
            table = _without_missing_rows(table)
    except (ValueError, pa.ArrowException) as error:
        raise ValueError(f"{source}: {error}") from None
    for notice in table.notices:
        logging.getLogger("eqsift").warning("%s: %s", source, notice)
    return table, {name: cells.columns[place] for name, place in places.items()}


def _content(path: Path) -> bytes | mmap:
    with path.open("rb") as file:
        is_large = os.fstat(file.fileno()).st_size > 1 << 22
        return mmap(file.fileno(), 0, access=ACCESS_READ) if is_large else file.read()


def _is_empty(column: pa.Array) -> NDArray[np.bool_]:
    empty = pc.equal(trimmed(column), "") if column.type == pa.string() else column.is_null()
    return np.asarray(empty)


def _rows_where(cells: Cells, keep: NDArray[np.bool_]) -> Cells:
    return replace(cells, columns=[column.filter(keep) for column in cells.columns], lines=cells.lines[keep])


def _without_empty_rows(cells: Cells, drop_missing: bool) -> Cells:
    if any(column.type != pa.string() for column in cells.columns):
        return cells  # among parsed numbers, a row of nulls is still a record
    empty = np.ones(len(cells.lines), bool)
    for column in cells.columns:
        empty &= _is_empty(column)
        if not empty.any():
            return cells
    inner = empty & np.logical_or.accumulate(~empty[::-1])[::-1]
    if not drop_missing and len(cells.columns) == 1:
        empty &= ~inner  # in a single column, a missing value looks like an empty row
    elif not drop_missing and inner.any():
        notice = f"skipped {inner.sum():,} empty row(s), the first on line {cells.lines[inner.argmax()]}"
        cells = replace(cells, notices=[*cells.notices, notice])
    return _rows_where(cells, ~empty)


def _without_footer(cells: Cells) -> Cells:
    """Remarks and totals under the data."""

    def is_footer(index: int) -> bool:
        first, *rest = (str(column[index].as_py()).strip() for column in cells.columns)
        if first == "```" or re.match(TOTALS, first):
            return True
        words = " ".join([first, *rest]).strip()
        if cells.separator == " " and not any(map(str.isdigit, words)) and is_word(first):
            rest, first = [""] * len(rest), words
        is_set_apart = (
            " " in first or not first[:1].isalnum() or cells.lines[index - 1] < cells.lines[index] - 1
        )
        return (
            bool(rest) and not any(rest) and is_word(first) and is_set_apart and not is_mostly_numbers(first)
        )

    end = len(cells.lines)
    while end and is_footer(end - 1):
        end -= 1
    if end == len(cells.lines):
        return cells
    notices = [*cells.notices, f"skipped the remarks or totals under the data, from line {cells.lines[end]}"]
    return _rows_where(replace(cells, notices=notices), np.arange(len(cells.lines)) < end)


def _name_columns(cells: Cells, notices: list[str]) -> dict[str, int]:
    """The place of each column by its name, without those that only stray separators made."""
    given = cells.names or [""] * len(cells.columns)
    places = [i for i, name in enumerate(given) if name or not _is_empty(cells.columns[i]).all()]
    if cells.names and given[0] in ("", "Unnamed: 0") and places[:1] == [0] and _is_index(cells.columns[0]):
        notices.append("left out the first column, which has no name and numbers the rows")
        del places[0]
    names = [given[i] or f"x{rank}" for rank, i in enumerate(places)]
    if cells.names and (unnamed := [name for name, i in zip(names, places, strict=True) if not given[i]]):
        notices.append(f"named the columns that have no heading {_listed(unnamed)}")
    if twice := repeated(names):
        first, second = [i + 1 for name, i in zip(names, places, strict=True) if name == twice][:2]
        raise ValueError(f"columns {first} and {second} are both named {twice!r}; rename one of them")
    return dict(zip(names, places, strict=True))


def _is_index(column: pa.Array) -> bool:
    labels = trimmed(column.cast(pa.string()))
    return bool(pc.all(pc.utf8_is_digit(labels)).as_py()) and len(labels.unique()) == len(labels)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _chosen(wanted: ColumnChoice, places: dict[str, int], reader: NumberReader) -> list[str]:
    typed = wanted([*places]) if callable(wanted) else wanted
    chosen = [match_name(name, list(places)) for name in typed if isinstance(name, str)]
    if ... in typed:
        others = ((name, reader.read(places[name], name)) for name in reversed(places) if name not in chosen)
        chosen += islice((name for name, read in others if read is not None and not np.isnan(read).all()), 1)
    return chosen


def _assemble(
    cells: Cells, places: dict[str, int], wanted: ColumnChoice | None, decimal: str | None, source: str
) -> Table:
    notices, reader = list(cells.notices), NumberReader(cells, decimal)
    if wanted is not None:
        chosen = _chosen(wanted, places, reader)
        places = {name: place for name, place in places.items() if name in chosen}
    numbers, text, empty = {}, {}, []
    for name, place in places.items():
        values = reader.read(place, name)
        if values is None:
            text[name] = trimmed(cells.columns[place])
        elif wanted is None and np.isnan(values).all():
            empty.append(name)
        else:
            numbers[name] = values
    dates = [name for name, column in text.items() if are_stamps(column)]
    # Beside other inputs, dates are most often a log of when each row was measured.
    # Where most of them repeat, the time of day may stand in another column.
    is_series = len(dates) == len(numbers) == 1 and 2 * len(text[dates[0]].unique()) > len(cells.lines)
    dates = dates if wanted is not None or is_series else []
    unused = [name for name in text if name not in dates]
    examples = ", ".join(f"{name!r} ({_first_word(text[name])!r})" for name in unused)
    if not numbers and wanted is None:
        raise ValueError("no column holds numbers" + (f"; these hold text: {examples}" if text else ""))
    if unused and wanted is None:
        notices.append(f"left out the text column{'s' * (len(unused) > 1)} {examples}")
    if empty:
        notices.append(f"left out the empty column{'s' * (len(empty) > 1)} {_listed(empty)}")
    units = {name: cells.units[places[name]] for name in numbers if places[name] < len(cells.units)}
    units = {name: unit for name, unit in units.items() if is_word(unit) or unit == "1"}
    units = {name: unit for name in numbers if (unit := units.get(name) or unit_in(name))}
    return Table(numbers, text, dates, units, cells.lines, notices, source)


def _first_word(column: pa.Array) -> str:
    return next((str(cell)[:30] for cell in column if is_word(str(cell))), "")


def _without_missing_rows(table: Table) -> Table:
    gaps = {name: np.asarray(without_missing(table.text[name]).is_null()) for name in table.dates}
    gaps |= {name: np.isnan(values) for name, values in table.numbers.items()}
    gaps = {name: gap for name, gap in gaps.items() if gap.any()}
    if not gaps:
        return table
    keep = ~np.logical_or.reduce(list(gaps.values()))
    counts = ", ".join(f"{gap.sum():,} in {name!r}" for name, gap in gaps.items())
    if not keep.any():
        raise ValueError(f"every row has a missing value ({counts})")
    notice = f"dropped {len(keep) - keep.sum():,} of {len(keep):,} rows with missing values ({counts})"
    return replace(
        table,
        numbers={name: values[keep] for name, values in table.numbers.items()},
        text={name: column.filter(keep) for name, column in table.text.items()},
        lines=table.lines[keep],
        notices=[*table.notices, notice],
    )
