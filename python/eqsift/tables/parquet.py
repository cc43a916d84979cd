"""Parquet files."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from eqsift.tables.cells import Cells

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(raw: bytes) -> Cells:
    """The cells of a Parquet file. An index that pandas stored comes first, as it does in a frame."""
    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(raw)).read()
    except (pa.ArrowException, OSError):
        raise ValueError("cannot read the Parquet file: it is damaged or cut short") from None
    stored = list(zip(table.column_names, (column.combine_chunks() for column in table.columns), strict=True))
    levels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index, notices = [], []
    for level in levels:
        if isinstance(level, dict):  # evenly spaced integers are stored as their ends
            values = np.arange(level["start"], level["stop"], level["step"])
            if level["name"] is not None and len(values) == len(table) and level["name"] not in dict(stored):
                index.append((str(level["name"]), pa.array(values)))
        elif (column := dict(stored).get(level)) is not None:
            if not level.startswith("__index_level_"):
                index.append((level, column))
            elif pa.types.is_integer(column.type):
                notices.append("left out the index, which has no name and numbers the rows")
            else:
                index.append(("index" if len(levels) == 1 else level.strip("_"), column))
    named = index + [(name, column) for name, column in stored if name not in levels]
    units = ["s" if pa.types.is_duration(column.type) else "" for _, column in named]
    columns = [_plain(column) for _, column in named]
    return Cells(columns, np.arange(len(table)) + 1, [name for name, _ in named], units, notices)


def _plain(column: pa.Array) -> pa.Array:
    """The column as floats or as strings."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.dictionary_decode())
    if pa.types.is_duration(kind):
        return pc.divide(_plain(column.cast(pa.int64())), _PER_SECOND[kind.unit])
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        exact = column.cast(pa.string()) if pa.types.is_decimal(kind) else column
        return exact.cast(pa.float64(), safe=False)
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # bytes, lists and the like
        return pa.array([str(cell) for cell in column], pa.string())
