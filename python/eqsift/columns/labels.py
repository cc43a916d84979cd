"""A column as the labels of groups."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.columns.inputs import Columns


@dataclass(frozen=True)
class Labels:
    """The levels that occur in a column, in order, and each row's position among them: -1 for a gap."""

    levels: list[str]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, values: Any) -> "Labels":
        """Read text, numbers or booleans."""
        if hasattr(values, "to_pylist"):
            values = values.to_pylist()  # NumPy's view of an Arrow dictionary fills its gaps
        array = np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asarray(values)
        if array.dtype.kind in "fiub":
            unique = np.unique(array)
            distinct, codes = unique.tolist(), np.searchsorted(unique, array)
        else:
            places: dict[Any, int] = {}
            codes = np.array([places.setdefault(value, len(places)) for value in array.tolist()], np.intp)
            distinct = list(places)
        spelled = [label_of(value) for value in distinct]
        levels = [label for label in dict.fromkeys(spelled) if label]
        if array.dtype.kind not in "fiub":
            levels.sort(key=_rank)
        position = {label: index for index, label in enumerate(levels)}
        return cls(levels, np.array([position.get(label, -1) for label in spelled], np.intp)[codes])

    @classmethod
    def find(cls, table: Columns, name: str, alias: str, position: int) -> "Labels":
        """Those of a fitted category: by its name or alias, or by its position if there are no names."""
        if table.names is None:
            return cls.of(table.given(position))
        for spelling in (name, alias):
            if spelling in table.names:
                return cls.of(table.given(table.names.index(spelling)))
        raise ValueError(
            f"X has no column {name!r}; its columns are {', '.join(map(repr, table.names[:20]))}"
        )

    def take(self, rows: Any) -> "Labels":
        """Some rows without gaps, and only the levels that occur in them."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Labels([self.levels[index] for index in used], codes)

    def texts(self) -> NDArray[Any]:
        """Each row's label, which is empty for a gap."""
        return np.asarray(np.array([*self.levels, ""], dtype=object)[self.codes])

    def positions_in(self, levels: list[str]) -> NDArray[np.intp]:
        """Each row's position among other levels, or -1."""
        position = {label: index for index, label in enumerate(levels)}
        return np.array([*(position.get(label, -1) for label in self.levels), -1], np.intp)[self.codes]


def label_of(value: Any) -> str:
    """A value as a label, so that 3 and 3.0 are one level. That of a gap is empty."""
    if type(value) is int:
        return str(value)
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(int(value)) if float(value).is_integer() else str(value)
    text = value.decode() if isinstance(value, bytes) else str(value).strip()
    return "" if value is None or text in ("<NA>", "NaT") else text


def is_number(label: str) -> bool:
    """Whether a label spells a number."""
    try:
        return math.isfinite(float(label))
    except ValueError:
        return False


def are_repeated(levels: int, rows: int) -> bool:
    """Whether labels name groups, and are not different on nearly every row."""
    return levels <= 0.6 * rows


def _rank(label: str) -> tuple[float, str]:
    return float(label) if is_number(label) else math.inf, label
