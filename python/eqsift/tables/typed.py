"""Sources that store numbers as numbers: workbooks and Parquet."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from eqsift.tables.cells import Cells, columns_of
from eqsift.tables.layout import SAMPLE_ROWS, Row, find_layout, number_block


def read_workbook(raw: bytes, sheet: str | None, header: int | None) -> Cells:
    """The cells of the named sheet, or of the only one that holds numbers."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise ValueError(f"there is no sheet {sheet!r}; the sheets are {', '.join(map(repr, names))}")
        if sheet is None:
            with_numbers = [name for name in names if number_block(_rows(workbook, name, SAMPLE_ROWS))[0]]
            if len(with_numbers) > 1:
                choices = ", ".join(map(repr, with_numbers))
                raise ValueError(f"several sheets hold numbers ({choices}); set the sheet option (--sheet)")
            sheet = (with_numbers or names)[0]
        rows = _rows(workbook, sheet, None)
    except CalamineError as error:
        raise ValueError(f"cannot read the workbook: {error}") from None
    layout = find_layout(rows[:SAMPLE_ROWS], {}, header)
    columns = columns_of(rows[layout.start :], layout.width)
    return Cells(columns, np.arange(layout.start, len(rows)) + 1, layout.names, layout.units, layout.notices)


def _rows(workbook: CalamineWorkbook, sheet: str, count: int | None) -> list[Row]:
    cells = workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
        skip_empty_area=False, nrows=count
    )
    rows = [
        [repr(c).removesuffix(".0") if isinstance(c, float) else str(c).strip() for c in row] for row in cells
    ]
    return [[] if row and row[0].startswith("# ") and not any(row[1:]) else row for row in rows]


def read_parquet(raw: bytes) -> Cells:
    """The cells of a Parquet file, without the index that pandas may have stored."""
    table = pyarrow.parquet.ParquetFile(pa.BufferReader(raw)).read()
    kept = [i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    columns = [_plain(table.column(i).combine_chunks()) for i in kept]
    return Cells(columns, np.arange(len(table)) + 1, [table.column_names[i] for i in kept])


def _plain(column: pa.Array) -> pa.Array:
    """The column as floats or as strings."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column.cast(pa.float64(), safe=False)
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_duration(kind):
        return pa.array([str(cell) for cell in column.to_pylist()], pa.string())
    return column.cast(pa.string()).fill_null("")
