"""Finding a fitted model's inputs among the columns of a new file."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eqsift.columns.names import default_names, match_name, same_column, unit_in
from eqsift.columns.stamps import Clock
from eqsift.columns.units import converted
from eqsift.tables.cells import trimmed
from eqsift.tables.decimal_mark import evident_mark
from eqsift.tables.numbers import plain_numbers
from eqsift.tables.reading import read_with_cells


@dataclass(frozen=True)
class NewRows:
    """A file to predict for."""

    inputs: dict[str, NDArray[np.float64]]
    """By the model's names, with NaN for gaps."""
    columns: dict[str, Any]
    """All of the file's, by its own names, to write out again."""
    lines: NDArray[np.int64]
    units: dict[str, str]
    """What the file says of the `inputs`, before they were converted."""


def read_inputs(
    path: str,
    names: Sequence[str],
    needed: Sequence[str],
    are_named: bool,
    units: Mapping[str, str],
    options: dict[str, Any],
    categories: Collection[str] = (),
) -> NewRows:
    """Read the `needed` ones of a model's inputs `names`, in its `units`.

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
            found[name] = same_column(
                name, offered if name in offered or not clock else [], names
            ) or match_name(spelling, free, listed=offered)
        if len(set(found.values())) < len(found):
            raise ValueError(
                f"the model needs {', '.join(map(repr, needed))}, which differ only in letter case"
            )
        return list(found.values())

    table, cells = read_with_cells(path, choose, drop_missing=False, **options)
    is_by_name = bool(found)
    if needed and not is_by_name:
        if len(table.columns) != len(names):
            raise ValueError(
                f"{path}: with no names to match, it must have exactly the model's {len(names)} inputs, "
                f"but it has {len(table.columns)} columns of numbers"
            )
        found = dict(zip(names, table.columns, strict=True))
        logging.getLogger("eqsift").warning("%s: matched the columns to the model's inputs by position", path)
    inputs, given = {}, {name: table.units[own] for name, own in found.items() if own in table.units}
    for name in needed:
        clock = None if found[name] == name else Clock.named(name)
        if name in categories:
            inputs[name] = table.labels_in(found[name])
        elif clock:
            inputs[name] = clock.elapsed(cells[found[name]])
        else:
            if unit_in(name) and name not in given and not unit_in(found[name]) and is_by_name:
                raise ValueError(f"{path}: there is no column {name!r}, and {found[name]!r} has no unit")
            inputs[name] = converted(
                table.numbers_in(found[name]), found[name], given.get(name), units.get(name)
            )
    return NewRows(inputs, {name: _with_points(column) for name, column in cells.items()}, table.lines, given)


def _with_points(column: pa.Array) -> Any:
    """A column as it was written, but for decimal commas."""
    numbers = plain_numbers(column, ",") if evident_mark(column) == "," else None
    return numbers if numbers is not None else trimmed(column) if column.type == pa.string() else column
