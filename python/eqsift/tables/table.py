"""The table that `read_table` returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from eqsift.columns.inputs import UNIT_KEY
from eqsift.columns.names import match_name, same_column, unit_in
from eqsift.columns.stamps import are_stamps
from eqsift.columns.units import converted
from eqsift.system.extras import require
from eqsift.tables.cells import matches, without_missing
from eqsift.tables.labels import one_spelling


def repeated(names: Sequence[str]) -> str | None:
    """The first name that occurs more than once."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


class _Target(np.ndarray[Any, Any]):
    """An array that tells `fit` its name and its source. What is computed from it is a plain array."""

    name: str | None = None
    source: str = ""
    unit: str | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Named columns of numbers. `table["mass"]` is one column, and `numpy.asarray(table)` all of them."""

    numbers: dict[str, NDArray[np.float64]]
    """The number columns, in the file's order."""
    text: dict[str, pa.Array]
    """The columns that hold text, for the same rows."""
    dates: list[str]
    """Those of `text` that hold dates and are inputs: they were asked for, or there is no other input."""
    units: dict[str, str]
    """Each column's unit, from the row under the header or from brackets in its name."""
    lines: NDArray[np.int64]
    """The line of the file that each row came from, counted from 1."""
    notices: list[str]
    """What was skipped, left out or dropped."""
    source: str
    """The file's name, without its folder."""
    unread: str | None = None
    """A column of `text` after the last number column, whose cells are nearly numbers."""
    categories: Sequence[str] = ()
    """Those of `text` whose labels repeat, and so name groups."""
    with_gaps: "Table | None" = None
    """The table before its rows with missing numbers were dropped, if any were."""

    @property
    def columns(self) -> list[str]:
        """The names of the number columns."""
        return list(self.numbers)

    @property
    def shape(self) -> tuple[int, int]:
        """The counts of rows and of number columns."""
        return len(self), len(self.numbers)

    def name_of(self, typed: str) -> str:
        """The file's spelling of a column's name, which may be typed in another case or without its unit."""
        return match_name(typed, [*self.numbers, *self.text])

    def split(self, target: str | None = None, *, labels: bool = False) -> tuple[pa.Table, NDArray[Any]]:
        """`(X, y)` for `fit`: the other number columns, `dates` and `categories`, by name, and the target.

        The target is the last number column unless it is named. It may hold text only if `labels` is set.
        That is for a classifier, which takes no categories.
        """
        name = self.last_column() if target is None else self.name_of(target)
        return self.inputs([name], categories=not labels), self.target(name, labels=labels)

    def last_column(self, without: Sequence[str] = ()) -> str:
        """The target, if none is named: the last number column that is not in `without`."""
        if self.unread is not None:
            raise ValueError(
                f"the last column, {self.unread!r}, holds such cells as {self[self.unread][0]!r}, which are "
                "not numbers; correct them, or name another target (--target)"
            )
        if not (names := [name for name in self.columns if name not in without]):
            raise ValueError("no column of numbers is left to be the target")
        return names[-1]

    def inputs(
        self, without: Sequence[str], only: Sequence[str] = (), *, categories: bool = False
    ) -> pa.Table:
        """The `dates`, number columns and perhaps `categories`, or `only` some, but for those named.

        Each carries its unit in its metadata, from where a model takes it.
        """
        if names := [
            name
            for name in only or [*self.dates, *self.numbers, *(self.categories if categories else ())]
            if name not in without
        ]:
            dates = {name: self[name] for name in names if self.name_of(name) in self.dates}
            texts = dates | {
                name: self.labels_in(name) for name in names if categories and name in self.categories
            }
            columns = [pa.array(texts[name] if name in texts else self.numbers_in(name)) for name in names]
            units = [{UNIT_KEY: self.units[name]} if name in self.units else None for name in names]
            fields = (pa.field(n, c.type, metadata=u) for n, c, u in zip(names, columns, units, strict=True))
            return pa.table(columns, pa.schema(fields))
        dated = [name for name, column in self.text.items() if are_stamps(column)]
        hint = f"; to use the dates in {dated[0]!r}, ask for that column (--input)" if dated else ""
        raise ValueError(f"there is no column of numbers besides the target {without[0]!r}{hint}")

    def target(self, typed: str, *, labels: bool = False) -> NDArray[Any]:
        """A column as `y`, which tells a model its name, and a report its file and the dropped rows."""
        name = self.name_of(typed)
        y = (
            one_spelling(self.text[name], name) if labels and name in self.text else self.numbers_in(name)
        ).view(_Target)
        dropped = [notice for notice in self.notices if notice.startswith("dropped")]
        y.name, y.source, y.unit = name, ", ".join([self.source, *dropped]), self.units.get(name)
        return y

    def rows(self, chosen: Any) -> "Table":
        """Some of the rows, by a mask, a slice or their positions."""
        places = np.arange(len(self))[chosen]
        numbers = {name: values[places] for name, values in self.numbers.items()}
        text = {name: column.take(places) for name, column in self.text.items()}
        return replace(self, numbers=numbers, text=text, lines=self.lines[places], with_gaps=None)

    def like(self, other: "Table") -> "Table":
        """With the names and in the units of the number columns that it shares with another file."""
        numbers, units = dict(self.numbers), dict(self.units)
        for name in other.numbers:
            own = same_column(name, self.columns, other.columns)
            if own is not None and (own in units or not unit_in(name)):
                unit = units.pop(own, None)
                numbers[name] = converted(numbers.pop(own), own, unit, other.units.get(name))
                units |= {name: unit} if (unit := other.units.get(name, unit)) else {}
        return replace(self, numbers=numbers, units=units)

    def numbers_in(self, typed: str) -> NDArray[np.float64]:
        """A column that must hold numbers."""
        name = self.name_of(typed)
        if name in self.text:
            example = self.text[name][0].as_py()
            raise ValueError(f"column {name!r} holds text, not numbers ({example!r} on line {self.lines[0]})")
        return self.numbers[name]

    def labels_in(self, name: str) -> NDArray[Any]:
        """A column as labels, with None for a gap. `none` is a treatment's usual name, and so is a label."""
        if name in self.numbers:
            return self.numbers[name]
        column = self.text[name].cast(pa.string())
        is_gap = np.asarray(without_missing(column).is_null()) & ~matches(column, "(?i)^none$")
        return np.where(is_gap, np.array(None), one_spelling(column.fill_null(""), name))

    def to_pandas(self) -> Any:
        """The number columns as a data frame. It needs pandas."""
        frame = require("pandas").DataFrame(self.numbers)
        frame.attrs["units"] = dict(self.units)
        return frame

    def __getitem__(self, typed: str) -> NDArray[Any]:
        name = self.name_of(typed)
        return np.asarray(self.text[name]) if name in self.text else self.numbers[name]

    def __contains__(self, name: str) -> bool:
        return name in self.numbers or name in self.text

    def __len__(self) -> int:
        return len(self.lines)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(np.column_stack(list(self.numbers.values())), dtype=dtype)

    def __repr__(self) -> str:
        units = {name: f" [{unit}]" for name, unit in self.units.items() if not unit_in(name)}
        names = (name + units.get(name, "") for name in [*self.dates, *self.numbers])
        return f"<Table of {len(self):,} rows: {', '.join(names)}>"
