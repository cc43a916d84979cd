"""What calamine does not tell of a sheet: which cells show percent, and an ods file's merged cells."""

import io
import re
import warnings
import zipfile
from dataclasses import dataclass, field
from itertools import product
from xml.etree import ElementTree

from eqsift.tables.layout import SAMPLE_ROWS

Place = tuple[int, int]
"""A row and a column, counted from 0."""
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))


@dataclass(frozen=True)
class Formats:
    """How the cells of one sheet are shown."""

    percent: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] | None = None
    """The corners of the merged cells, or None where calamine knows them."""
    notices: list[str] = field(default_factory=list)


def cell_formats(raw: bytes, sheet: str) -> Formats:
    """The formats in a sheet of an xlsx, xls or ods file."""
    try:
        if not raw.startswith(b"PK"):
            return _of_xls(raw, sheet)
        archive = zipfile.ZipFile(io.BytesIO(raw))
        return _of_ods(archive, sheet) if "content.xml" in archive.namelist() else _of_xlsx(raw, sheet)
    except Exception:  # these libraries are stricter than calamine, and raise whatever their parsers do
        return Formats(notices=["cannot read the cells' formats, so a cell shown as 5% is read as 0.05"])


def _is_percent(number_format: str | None) -> bool:
    """A percent sign in quotes or after a backslash is only text."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*\]', "", number_format or "")


def _of_xlsx(raw: bytes, sheet: str) -> Formats:
    import openpyxl

    percent: list[Place] = []
    with warnings.catch_warnings(action="ignore"):
        cells = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, keep_links=False)[sheet]
        cells.reset_dimensions()
        for index, row in enumerate(cells.iter_rows()):
            if index == SAMPLE_ROWS and not percent:
                break  # openpyxl is slow
            percent += [(index, i) for i, cell in enumerate(row) if _is_percent(cell.number_format)]
    return Formats(percent)


def _of_xls(raw: bytes, sheet: str) -> Formats:
    import xlrd

    book = xlrd.open_workbook(file_contents=raw, formatting_info=True, on_demand=True, logfile=io.StringIO())
    styles = [_is_percent(book.format_map[style.format_key].format_str) for style in book.xf_list]
    cells = book.sheet_by_name(sheet)
    return Formats(
        [p for p in product(range(cells.nrows), range(cells.ncols)) if styles[cells.cell_xf_index(*p)]]
    )


def _of_ods(archive: zipfile.ZipFile, sheet: str) -> Formats:
    tables = ElementTree.parse(archive.open("content.xml")).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    percent: list[Place] = []
    merged, top = [], 0
    for row in table.iter(f"{_TABLE}table-row"):
        height, left = int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
        for cell in row:
            width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            if cell.get(f"{_OFFICE}value-type") == "percentage":
                percent += product(range(top, top + height), range(left, left + width))
            if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                merged.append(((top, left), (top + span - 1, left)))
            left += width
        top += height
    return Formats(percent, merged)
