"""Finding a fitted model's inputs among the columns of a new file."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eqsift.columns.names import default_names, match_name
from eqsift.columns.stamps import Clock
from eqsift.tables.numbers import evident_mark, plain_numbers, trimmed
from eqsift.tables.reading import read_with_cells


@dataclass(frozen=True)
class NewRows:
    """A file to predict for."""

    inputs: dict[str, NDArray[np.float64]]
    """By the model's names, with NaN for gaps."""
    columns: dict[str, Any]
    """All of the file's, by its own names, to write out again."""
    lines: NDArray[np.int64]


def read_inputs(
    path: str, names: Sequence[str], needed: Sequence[str], are_named: bool, options: dict[str, Any]
) -> NewRows:
    """Read the `needed` ones of a model's inputs `names`.

    Columns are matched by name. If the file or the model has no names, they are matched by position.
    """
    found: dict[str, str] = {}

    def choose(offered: list[str]) -> list[str]:
        is_headless = offered == default_names(len(offered))
        may_be_named = set(names) <= set(offered) and (
            are_named or not is_headless or len(offered) == len(names)
        )
        if (is_headless or not are_named) and not may_be_named:
            return offered
        # Where the model knows both t and T, neither may stand in for the other.
        free = [column for column in offered if column not in names]
        for name in needed:
            spelling = clock.column if (clock := Clock.named(name)) else name
            found[name] = name if name in offered else match_name(spelling, free, listed=offered)
        if len(set(found.values())) < len(found):
            raise ValueError(
                f"the model needs {', '.join(map(repr, needed))}, which differ only in letter case"
            )
        return list(found.values())

    table, cells = read_with_cells(path, choose, drop_missing=False, **options)
    if needed and not found:
        if len(table.columns) != len(names):
            raise ValueError(
                f"{path}: with no names to match, it must have exactly the model's {len(names)} inputs, "
                f"but it has {len(table.columns)} columns of numbers"
            )
        found = dict(zip(names, table.columns, strict=True))
        logging.getLogger("eqsift").warning("%s: matched the columns to the model's inputs by position", path)
    inputs = {}
    for name in needed:
        clock = None if found[name] == name else Clock.named(name)
        inputs[name] = clock.elapsed(cells[found[name]]) if clock else table.numbers_in(found[name])
    return NewRows(inputs, {name: _with_points(column) for name, column in cells.items()}, table.lines)


def _with_points(column: pa.Array) -> Any:
    """A column as it was written, but for decimal commas."""
    numbers = plain_numbers(column, ",") if evident_mark(column) == "," else None
    return numbers if numbers is not None else trimmed(column) if column.type == pa.string() else column
