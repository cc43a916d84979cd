"""Tables that are series in time: finding their times, and their latest rows."""

import re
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


def latest_apart(table: Table, amount: str) -> tuple[Table, Table]:
    """The earlier and the last rows, by date if that is an input. `amount` is `20%`, `0.2` or `12`."""
    if not (match := re.fullmatch(r"(\d*\.?\d+) ?(%?)", amount.strip())):
        raise ValueError(f"write the rows to hold out as in 20% or 12, not {amount!r}")
    number = float(match[1]) / (100 if match[2] else 1)
    count = round(number * len(table) if match[2] or number < 1 else number)
    if not 0 < count < len(table) - 1:
        raise ValueError(f"holding out {amount} of {len(table):,} rows leaves too few to fit or to test on")
    order = np.arange(len(table))
    if table.dates:
        order = np.argsort(counted(table.dates[0], [table.text[table.dates[0]]])[1][0], kind="stable")
    return table.rows(np.sort(order[:-count])), table.rows(np.sort(order[-count:]))
