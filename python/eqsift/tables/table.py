"""The table that `read_table` returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from eqsift.columns.names import match_name, unit_in
from eqsift.columns.stamps import are_stamps
from eqsift.system.extras import require


def repeated(names: Sequence[str]) -> str | None:
    """The first name that occurs more than once."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


class _Target(np.ndarray[Any, Any]):
    """An array that tells `fit` its name and its source. What is computed from it is a plain array."""

    name: str | None = None
    source: str = ""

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
        """`(X, y)` for `fit`: the other number columns and `dates`, with their names, and the target.

        The target is the last number column unless it is named. It may hold text only if `labels` is set.
        """
        name = self.columns[-1] if target is None else self.name_of(target)
        return pa.table(self.inputs([name])), self.target(name, labels=labels)

    def inputs(self, without: Sequence[str]) -> dict[str, Any]:
        """The `dates` and the number columns, other than those that are named."""
        columns = {name: self.text[name] for name in self.dates} | self.numbers
        if inputs := {name: values for name, values in columns.items() if name not in without}:
            return inputs
        dated = [name for name, column in self.text.items() if are_stamps(column)]
        hint = f"; to use the dates in {dated[0]!r}, ask for that column (--input)" if dated else ""
        raise ValueError(f"there is no column of numbers besides the target {without[0]!r}{hint}")

    def target(self, typed: str, *, labels: bool = False) -> NDArray[Any]:
        """A column as `y`, which tells a model its name, and a report its file and the dropped rows."""
        y = (self[typed] if labels else self.numbers_in(typed)).view(_Target)
        dropped = [notice for notice in self.notices if notice.startswith("dropped")]
        y.name, y.source = self.name_of(typed), ", ".join([self.source, *dropped])
        return y

    def numbers_in(self, typed: str) -> NDArray[np.float64]:
        """A column that must hold numbers."""
        name = self.name_of(typed)
        if name in self.text:
            example = self.text[name][0].as_py()
            raise ValueError(f"column {name!r} holds text, not numbers ({example!r} on line {self.lines[0]})")
        return self.numbers[name]

    def to_pandas(self) -> Any:
        """The number columns as a data frame. It needs pandas."""
        return require("pandas").DataFrame(self.numbers)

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
