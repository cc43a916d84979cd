"""The table that `read_table` returns, and the matching of typed names to its columns."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray


def _loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def match_name(typed: str, names: Sequence[str], listed: Sequence[str] = ()) -> str:
    """The one of `names` that is meant: the exact one, else the only one that differs just in letter case.

    A refusal lists the names, or `listed` if that is given.
    """
    if typed in names:
        return typed
    alike = [name for name in names if _loosely(name) == _loosely(typed)]
    if len(alike) == 1:
        return alike[0]
    if close := alike or difflib.get_close_matches(typed, names):
        raise ValueError(f"there is no column {typed!r}; did you mean {' or '.join(map(repr, close))}?")
    names = listed or names
    shown = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
    raise ValueError(f"there is no column {typed!r}; the columns are {shown}")


def repeated(names: Sequence[str]) -> str | None:
    """The first name that occurs more than once."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


class _Target(np.ndarray[Any, Any]):
    """An array that tells `fit` its name. What is computed from it is a plain array, with none."""

    name: str | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Named columns of numbers. `table["mass"]` is one column, and `numpy.asarray(table)` all of them."""

    numbers: dict[str, NDArray[np.float64]]
    """The number columns, in the file's order."""
    text: dict[str, pa.Array]
    """The columns that were left out because they hold text, for the same rows."""
    units: dict[str, str]
    """What the row under the header says for each column."""
    lines: NDArray[np.int64]
    """The line of the file that each row came from, counted from 1."""
    has_header: bool
    """Whether the file named its columns. If not, they are `x0`, `x1`, ..."""
    notices: list[str]
    """What was skipped, left out or dropped."""

    @property
    def columns(self) -> list[str]:
        """The names of the number columns."""
        return list(self.numbers)

    @property
    def shape(self) -> tuple[int, int]:
        """The counts of rows and of number columns."""
        return len(self), len(self.numbers)

    def name_of(self, typed: str) -> str:
        """The file's spelling of a column's name, which may be typed in another letter case."""
        return match_name(typed, [*self.numbers, *self.text])

    def split(self, target: str | None = None, *, labels: bool = False) -> tuple[pa.Table, NDArray[Any]]:
        """`(X, y)` for `fit`: the other number columns, with their names, and the target.

        The target is the last number column unless it is named. It may hold text only if `labels` is set.
        """
        name = self.columns[-1] if target is None else self.name_of(target)
        y = (self[name] if labels else self.numbers_in(name)).view(_Target)
        y.name = name
        inputs = {other: values for other, values in self.numbers.items() if other != name}
        if not inputs:
            raise ValueError(f"there is no column of numbers besides the target {name!r}")
        return pa.table(inputs), y

    def numbers_in(self, typed: str) -> NDArray[np.float64]:
        """A column that must hold numbers."""
        name = self.name_of(typed)
        if name in self.text:
            example = self.text[name][0].as_py()
            raise ValueError(f"column {name!r} holds text, not numbers ({example!r} on line {self.lines[0]})")
        return self.numbers[name]

    def to_pandas(self) -> Any:
        """The number columns as a pandas data frame."""
        return pa.table(self.numbers).to_pandas()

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
        names = (f"{name} [{self.units[name]}]" if name in self.units else name for name in self.numbers)
        return f"<Table of {len(self):,} rows: {', '.join(names)}>"
