"""Finding a fitted model's inputs among the columns of a new file."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.names import default_names
from eqsift.tables.reading import read_table
from eqsift.tables.table import match_name


def read_inputs(
    path: str, names: Sequence[str], needed: Sequence[str], are_named: bool, options: dict[str, Any]
) -> tuple[dict[str, NDArray[np.float64]], NDArray[np.int64]]:
    """The `needed` ones of a model's inputs `names`, with NaN for gaps, and the line of each row.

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
            found[name] = name if name in offered else match_name(name, free, listed=offered)
        if len(set(found.values())) < len(found):
            raise ValueError(
                f"the model needs {', '.join(map(repr, needed))}, which differ only in letter case"
            )
        return list(found.values())

    table = read_table(path, columns=choose, drop_missing=False, **options)
    if needed and not found:
        if len(table.columns) != len(names):
            raise ValueError(
                f"{path}: with no names to match, it must have exactly the model's {len(names)} inputs, "
                f"but it has {len(table.columns)} columns of numbers"
            )
        found = dict(zip(names, table.columns, strict=True))
        logging.getLogger("eqsift").warning("%s: matched the columns to the model's inputs by position", path)
    return {name: table.numbers_in(found[name]) for name in needed}, table.lines
