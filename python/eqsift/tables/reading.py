"""`read_table`: from a file to a `Table`."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from types import EllipsisType

import numpy as np
import pyarrow as pa

from eqsift.columns.labels import are_repeated
from eqsift.columns.names import match_name, unit_in
from eqsift.columns.stamps import are_stamps
from eqsift.tables.cells import Cells, is_word, matches, trimmed, without_missing
from eqsift.tables.columns import listed, name_columns, without_side_blocks
from eqsift.tables.conditions import rows_where
from eqsift.tables.content import ZIP, content_of, unpacked
from eqsift.tables.delimited import read_delimited
from eqsift.tables.footer import without_empty_rows, without_footer
from eqsift.tables.numbers import Floats, NumberReader
from eqsift.tables.parquet import read_parquet
from eqsift.tables.summaries import without_summaries
from eqsift.tables.table import Table
from eqsift.tables.workbook import read_workbook

ColumnChoice = Sequence[str | EllipsisType] | Callable[[list[str]], Sequence[str]]
_OLD_EXCEL, _PARQUET = b"\xd0\xcf\x11\xe0", b"PAR1\x15"


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: ColumnChoice | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    where: str | Sequence[str] | None = None,
    drop_missing: bool = True,
) -> Table:
    """Read a table of numbers from CSV, TSV, space-aligned text, a workbook or Parquet, compressed or not.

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
        encoding: Of text that is not in UTF-8, UTF-16 or Windows-1252, as in "shift_jis".
        where: Read only the rows that meet a condition, or several, as in "Time > 0 and site == north".
        drop_missing: Drop the rows that lack a number. Otherwise they are kept, with NaN.
    """
    return read_with_cells(path, columns, separator, decimal, header, sheet, encoding, where, drop_missing)[0]


def read_with_cells(
    path: str | os.PathLike[str],
    columns: ColumnChoice | None,
    separator: str | None,
    decimal: str | None,
    header: int | None,
    sheet: str | None,
    encoding: str | None,
    where: str | Sequence[str] | None,
    drop_missing: bool,
) -> tuple[Table, dict[str, pa.Array]]:
    """The table, and every column of the file as it is written there, with no row dropped for a gap."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if header is not None and header < 0:
        raise ValueError(f"the header must be a line number, or 0 for none, not {header}")
    source = "standard input" if path == "-" else os.fspath(path)
    raw = content_of(path)
    try:
        raw = unpacked(raw)
        if raw[:5] == _PARQUET:
            cells = read_parquet(raw[:])
        elif raw[:4] in (ZIP, _OLD_EXCEL):
            cells = read_workbook(raw[:], sheet, header)
        else:
            cells = read_delimited(raw, separator, decimal, header, encoding)
        cells = _data_rows(cells, bool(header), drop_missing)
        places = name_columns(cells, cells.notices)
        for condition in [where] if isinstance(where, str) else where or ():
            keep = rows_where(condition, places, NumberReader(cells, decimal))
            if not keep.any():
                raise ValueError(f"no row meets the condition {condition!r}")
            cells = cells.where(keep, f"kept the {keep.sum():,} of {len(keep):,} rows where {condition}")
        table = _assemble(cells, places, columns, decimal, Path(source).name)
        if drop_missing:
            table = _without_missing_rows(table)
    except (ValueError, pa.ArrowException) as error:
        raise ValueError(f"{source}: {error}") from None
    for notice in table.notices:
        logging.getLogger("eqsift").warning("%s: %s", source, notice)
    return table, {name: cells.columns[place] for name, place in places.items()}


def _data_rows(cells: Cells, is_chosen: bool, drop_missing: bool) -> Cells:
    cells = without_empty_rows(cells, drop_missing)
    if not len(cells.lines):
        raise ValueError("there are no rows of numbers")
    cells = without_summaries(without_footer(cells, is_chosen))
    if cells.faults and len(misfits := np.intersect1d(cells.lines, list(cells.faults))):
        raise ValueError(f"line {misfits[0]} {cells.faults[misfits[0]]}")
    return cells


def _chosen(wanted: ColumnChoice, places: dict[str, int], reader: NumberReader) -> list[str]:
    typed = wanted([*places]) if callable(wanted) else wanted
    chosen = [match_name(name, list(places)) for name in typed if isinstance(name, str)]
    if ... in typed:
        others = ((name, reader.read(places[name], name)) for name in reversed(places) if name not in chosen)
        chosen += islice((name for name, read in others if read and not np.isnan(read.values).all()), 1)
    return chosen


def _assemble(
    cells: Cells, places: dict[str, int], wanted: ColumnChoice | None, decimal: str | None, source: str
) -> Table:
    notices, reader = list(cells.notices), NumberReader(cells, decimal)
    if wanted is not None:
        chosen = _chosen(wanted, places, reader)
        places = {name: place for name, place in places.items() if name in chosen}
    else:
        places = without_side_blocks(cells, places, notices)
    numbers, text, empty, in_cells = {}, {}, [], {}
    for name, place in places.items():
        read = reader.read(place, name)
        if read is None:
            text[name] = trimmed(cells.columns[place])
        elif wanted is None and np.isnan(read.values[0]) and np.isnan(read.values).all():
            empty.append(name)
        else:
            numbers[name], in_cells[name] = read.values, read.unit
            if read.has_errors:
                notices.append(
                    f"read the values in {name!r} without the uncertainties beside them, such as ± 0.1"
                )
    dates = [name for name, column in text.items() if are_stamps(column)]
    # Beside other inputs, dates are most often a log of when each row was measured.
    # Where most of them repeat, the time of day may stand in another column.
    is_series = len(dates) == len(numbers) == 1 and 2 * len(text[dates[0]].unique()) > len(cells.lines)
    dates = dates if wanted is not None or is_series else []
    unused = [name for name in text if name not in dates]
    examples = ", ".join(f"{name!r} ({_first_word(text[name])!r})" for name in unused)
    if not numbers and wanted is None:
        raise ValueError("no column holds numbers" + (f"; these hold text: {examples}" if text else ""))
    categories = [name for name in unused if _are_labels(text[name])]
    others = [name for name in unused if name not in categories]
    for names, notice in [
        (others, "left out the text column{} {}"),
        (categories, "read the text column{} {} as labels"),
    ]:
        if names and wanted is None:
            shown = ", ".join(f"{name!r} ({_first_word(text[name])!r})" for name in names)
            notices.append(notice.format("s" * (len(names) > 1), shown))
    if empty:
        notices.append(f"left out the empty column{'s' * (len(empty) > 1)} {listed(empty)}")
    units = {name: cells.units[places[name]] for name in numbers if places[name] < len(cells.units)}
    units = {name: unit for name, unit in units.items() if is_word(unit) or unit == "1"}
    units = {name: unit for name in numbers if (unit := in_cells[name] or units.get(name) or unit_in(name))}
    notices += (
        f"{name!r} may hold a spreadsheet's serial numbers of dates, and is read as plain numbers"
        for name, values in numbers.items()
        if name not in units and _are_serial_dates(name, values)
    )
    last = [name for name in places if name not in empty][-1:]
    unread = next((name for name in last if name in unused and _are_nearly_numbers(text[name])), None)
    return Table(numbers, text, dates, units, cells.lines, notices, source, unread, categories)


def _are_labels(column: pa.Array) -> bool:
    is_repeated = are_repeated(len(column.unique()), len(column))
    return is_repeated and not (are_stamps(column) or _are_nearly_numbers(column))


def _are_serial_dates(name: str, values: Floats) -> bool:
    """A spreadsheet counts days from 1900, so these lie between 1954 and 2064."""
    is_named = re.search(r"(?i)\b(date|time|day|datum)", name) is not None
    return is_named and not ((values < 20_000) | (values > 60_000)).any()


def _are_nearly_numbers(column: pa.Array) -> bool:
    """As `~1.5`, `1.5*` and `1.5mm` are, and codes such as `1a` are not."""
    return bool(matches(column[:100], r"^\W{0,2}\d+[.,]\d+\D{0,12}$").mean() > 0.5)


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
    noted = replace(table, notices=[*table.notices, notice])
    return replace(noted.rows(keep), with_gaps=None if gaps.keys() & table.dates else noted)
