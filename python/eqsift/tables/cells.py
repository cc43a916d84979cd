"""A table's cells before their numbers are read, and what a single cell can be."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# "Na" is sodium, so letter case counts.
MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "?", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "<NA>"}
    | {"NaN", "nan", "NAN", "-nan", "NULL", "null", "None", "missing"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
)
_SPACE = "[ \u00a0\u202f\u2009'’]"


def _number(decimal: str, thousands: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{3}})+|(?:{_SPACE}[0-9]{{3}})+)"
    return rf"^[-+−]?(?:(?:{whole})(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][-+−]?[0-9]+|[dD][-+][0-9]+)?$"


NUMBER = {".": _number(r"\.", ","), ",": _number(",", r"\.")}
"""For each decimal mark, the pattern of a number, in the syntax that Python and Arrow share."""
_ANY_NUMBER = re.compile("|".join(NUMBER.values()))


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return _ANY_NUMBER.match(cell) is not None


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number nor a missing value."""
    return cell not in MISSING and not is_number(cell)


def is_mostly_numbers(line: str) -> bool:
    """Whether a line would be data under some separator."""
    parts = re.findall(r'[^\s,;|"]+', line)
    return bool(parts) and 2 * sum(map(is_number, parts)) >= len(parts)


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    """Turn rows into `width` columns, filling short rows with empty cells."""
    return [pa.array([row[i] if i < len(row) else "" for row in rows], pa.string()) for i in range(width)]


@dataclass
class Cells:
    """The block of data, column by column."""

    columns: list[pa.Array]
    lines: NDArray[np.int64]
    names: list[str] | None
    """One for each column, empty where the header has a gap. None without a header."""
    units: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    separator: str | None = None
    """What divided the fields, or None for a source that stores numbers as numbers."""
    decimal: str | None = None
    """The decimal mark of the columns that were parsed while they were split, if they showed one."""
