"""Finding the times in tables that each hold one run of a system."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eqsift.columns.stamps import Clock, are_stamps, counted
from eqsift.tables.table import Table


def timed(tables: Sequence[Table], typed: str | None) -> tuple[str, list[Table]]:
    """The name of the column of times, and the tables with numbers in it. All dates share one origin."""
    first = tables[0]
    dated = [name for name, column in first.text.items() if are_stamps(column)]
    if typed is None and dated and not first.dates and (np.diff(first[first.columns[0]]) > 0).all():
        raise ValueError(f"the times could be {dated[0]!r} or {first.columns[0]!r}; give --time-column")
    name = first.name_of(typed or [*dated, *first.columns][0])
    if name not in dated:
        return name, list(tables)
    name, runs = counted(name, [table[name] for table in tables])
    units = {name: clock.unit} if (clock := Clock.named(name)) else {}
    return name, [
        replace(table, numbers={name: times, **table.numbers}, units=units | table.units, dates=[])
        for table, times in zip(tables, runs, strict=True)
    ]
