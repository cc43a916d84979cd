"""Workbooks: the cells of a sheet, as they are shown."""

import io
from decimal import Decimal
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from eqsift.tables.cell_formats import cell_formats
from eqsift.tables.cells import Cells, Row, columns_of
from eqsift.tables.layout import SAMPLE_ROWS, find_layout
from eqsift.tables.shape import find_shape


def read_workbook(raw: bytes, sheet: str | None, header: int | None) -> Cells:
    """The cells of the named sheet, or of the only visible one that holds numbers."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheet = _chosen_sheet(workbook, sheet)
        formats = cell_formats(raw, sheet)
        loaded = workbook.get_sheet_by_name(sheet, load_merged_cells=formats.merged is None)
        values = loaded.to_python(skip_empty_area=False)
        merged = loaded.merged_cell_ranges if formats.merged is None else formats.merged
    except CalamineError:
        raise ValueError(
            "cannot read the workbook: it is damaged, has a password, or is no workbook"
        ) from None
    rows = _as_text(values)
    for row, column in formats.percent:
        if row < len(rows) and column < len(rows[row]) and _is_stored(value := values[row][column]):
            rows[row][column] = f"{Decimal(repr(value)).scaleb(2):f}%"
    # A merged cell holds for each of its rows. Across columns it is a title.
    for (top, column), (bottom, _) in merged:
        for row in range(top + 1, min(bottom + 1, len(rows))):
            if column < min(len(rows[row]), len(rows[top])) and any(rows[row]):
                rows[row][column], values[row][column] = rows[top][column], values[top][column]
    layout = find_layout(rows[:SAMPLE_ROWS], {}, header)
    units = [
        unit if unit not in (layout.names or ())[i : i + 1] else "" for i, unit in enumerate(layout.units)
    ]
    return Cells(
        columns_of(rows[layout.start :], layout.width),
        np.arange(layout.start, len(rows)) + 1,
        layout.names,
        units,
        layout.notices + formats.notices,
        layout.numeric,
        stored=[
            np.array([_is_stored(row[i]) for row in values[layout.start :]], bool)
            for i in range(layout.width)
        ],
    )


def _chosen_sheet(workbook: CalamineWorkbook, sheet: str | None) -> str:
    if sheet is not None:
        if sheet not in workbook.sheet_names:
            names = ", ".join(map(repr, workbook.sheet_names))
            raise ValueError(f"there is no sheet {sheet!r}; the sheets are {names}")
        return sheet

    def has_numbers(name: str) -> bool:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=SAMPLE_ROWS)
        return find_shape(_as_text(cells)) is not None

    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    with_numbers = [name for name in shown if has_numbers(name)]
    if len(with_numbers) > 1:
        choices = ", ".join(map(repr, with_numbers))
        raise ValueError(f"several sheets hold numbers ({choices}); set the sheet option (--sheet)")
    if not with_numbers and (
        hidden := [s.name for s in sheets if s.name not in shown and has_numbers(s.name)]
    ):
        raise ValueError(f"only the hidden sheet {hidden[0]!r} holds numbers; set the sheet option (--sheet)")
    return (with_numbers or shown or workbook.sheet_names)[0]


def _is_stored(cell: Any) -> bool:
    return type(cell) in (float, int)


def _as_text(cells: list[list[Any]]) -> list[Row]:
    rows = [[repr(c).removesuffix(".0") if _is_stored(c) else str(c).strip() for c in row] for row in cells]
    return [[] if row and row[0].startswith("# ") and not any(row[1:]) else row for row in rows]
