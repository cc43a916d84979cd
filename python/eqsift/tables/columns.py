"""Which of a file's columns are the table's, and their names."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eqsift.tables.cells import Cells, is_empty, trimmed
from eqsift.tables.shape import MINOR_SHARE
from eqsift.tables.table import repeated


def name_columns(cells: Cells, notices: list[str]) -> dict[str, int]:
    """The place of each column by its name, without those that only stray separators made."""
    given = cells.names or [""] * len(cells.columns)
    places = [i for i, name in enumerate(given) if name or not is_empty(cells.columns[i]).all()]
    if cells.names and given[0] in ("", "Unnamed: 0") and places[:1] == [0] and _is_index(cells.columns[0]):
        notices.append("left out the first column, which has no name and numbers the rows")
        del places[0]
    names = [given[i] or f"x{rank}" for rank, i in enumerate(places)]
    if cells.names and (unnamed := [name for name, i in zip(names, places, strict=True) if not given[i]]):
        notices.append(f"named the columns that have no heading {listed(unnamed)}")
    if twice := repeated(names):
        first, second = [i + 1 for name, i in zip(names, places, strict=True) if name == twice][:2]
        raise ValueError(f"columns {first} and {second} are both named {twice!r}; rename one of them")
    return dict(zip(names, places, strict=True))


def _is_index(column: pa.Array) -> bool:
    labels = trimmed(column.cast(pa.string()))
    return bool(pc.all(pc.utf8_is_digit(labels)).as_py()) and len(labels.unique()) == len(labels)


def listed(names: Sequence[str]) -> str:
    """Names for a message."""
    return ", ".join(map(repr, names))


def without_side_blocks(cells: Cells, places: dict[str, int], notices: list[str]) -> dict[str, int]:
    """Columns beyond an empty one that end on another row are no part of the same table."""
    runs = groupby(enumerate(places), lambda ranked: places[ranked[1]] - ranked[0])
    blocks = [[name for _, name in run] for _, run in runs]
    if len(blocks) < 2:
        return places
    filled = [~np.all([is_empty(cells.columns[places[name]]) for name in block], axis=0) for block in blocks]
    lengths = [int(np.flatnonzero(rows).max(initial=-1)) + 1 for rows in filled]
    short = [(block, n) for block, n in zip(blocks, lengths, strict=True) if 0 < n < max(lengths)]
    if rivals := [block for block, length in short if length > MINOR_SHARE * max(lengths) and len(block) > 1]:
        raise ValueError(
            f"the columns {listed(rivals[0])} stand apart and end earlier, as a second table would; "
            "name the columns to read (--input and --target)"
        )
    aside = [name for block, length in short if length <= MINOR_SHARE * max(lengths) for name in block]
    if aside:
        notices.append(f"left out the short columns beside the table, {listed(aside)}")
    return {name: place for name, place in places.items() if name not in aside}
