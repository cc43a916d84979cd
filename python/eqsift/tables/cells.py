"""A table's cells before their numbers are read, and what a single cell can be.

The patterns are in the syntax that Python and Arrow share.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Row = list[str]
Mask = NDArray[np.bool_]

# "Na" is sodium, so letter case counts.
MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "?", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "<NA>"}
    | {"NaN", "nan", "NAN", "-nan", "NULL", "null", "None", "missing"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
)
_MISSING = pa.array(sorted(MISSING))
_SPACE = "[ \u00a0\u202f\u2009]"
_DIGIT = "[0-9０-９]"
CURRENCY = "[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪¢]|USD|EUR|GBP|CHF|JPY|CNY|kr|zł|Kč"
UNIT_WORD = (
    "(?:[fpnuµμmcdhkMGT]?(?:m|g|s|A|K|mol|M|cd|Hz|N|Pa|J|W|Wh|Ah|C|V|F|S|T|H|Wb|Ω|[Oo]hm|[lL]|eV|bar|rad|pc|yr"
    "|Bq|Gy|Sv|cal|Da|B|Nm|Pas)|°[CFK]?|℃|deg[CF]?|%|‰|Å|dBm?|min|hr?|d|in|ft|mi|lbf?|oz|t|psi|atm|[Tt]orr|mmHg"
    f"|rpm|mph|pp[mbt]|AU|au|ly|mag|sec|wt|vol|{CURRENCY}|(?i:(?:kilo|milli)?(?:second|minute|hour|day|year"
    "|met(?:er|re)|gram|degree|radian|volt|amp|ampere|watt|joule|newton|pascal|count|unit)s?|kelvin|celsius"
    "|percent))"
)


def _number(decimal: str, thousands: str) -> str:
    groups = f"(?:{thousands}[0-9]{{3}})+|(?:(?:{_SPACE}|['’])[0-9]{{3}})+"
    plain = f"(?:{_DIGIT}+(?:{decimal}{_DIGIT}*)?|{decimal}{_DIGIT}+)(?:[eE][-+−]?[0-9]+|[dD][-+][0-9]+)?"
    return f"[-+−]?(?:{plain}|[1-9][0-9]{{0,2}}(?:{groups})(?:{decimal}[0-9]*)?)"


_BARE = {".": _number("[.．]", ","), ",": _number(",", "[.]")}
_EITHER = "|".join(_BARE.values())
NUMBER = {mark: f"^{pattern}$" for mark, pattern in _BARE.items()}
"""For each decimal mark, the pattern of a number."""
ANY_NUMBER = f"^(?:{_EITHER})$"
QUANTITY = (
    f"^(?P<bound>[<>≤≥]=?|){_SPACE}*(?:(?P<sign>[-−]?)(?P<before>{CURRENCY}){_SPACE}*)?(?P<number>{_EITHER})"
    rf"(?P<error>%?{_SPACE}*(?:±|\+/?-){_SPACE}*(?:{_EITHER})|\([0-9]+\)|)"
    f"(?P<after>{_SPACE}*(?:[%‰℃]|°[CF]?|{CURRENCY})|{_SPACE}+{UNIT_WORD}(?:/{UNIT_WORD})*|)$"
)
"""A number with what people write around it: `4.5%`, `$3`, `12 mm`, `1.2 ± 0.1`, `<0.01`."""
RESPELLINGS = {rf"^\(((?:{CURRENCY})[^()]*)\)$": r"-\1", r"([0-9]) ?[×x*·] ?10\^": r"\1e"}
"""Accountants' `($5)` and `2×10^3`, as `QUANTITY` wants them."""


class Kind(Enum):
    """What a cell holds."""

    MISSING = 0
    NUMBER = 1
    QUANTITY = 2
    WORD = 3


@functools.lru_cache(4096)
def kind_of(cell: str) -> Kind:
    """What a trimmed cell holds. A number may have either decimal mark."""
    if cell in MISSING:
        return Kind.MISSING
    if re.match(ANY_NUMBER, cell):
        return Kind.NUMBER
    if not any(map(str.isdigit, cell)):
        return Kind.WORD
    for old, new in RESPELLINGS.items():
        cell = re.sub(old, new, cell)
    return Kind.QUANTITY if re.match(QUANTITY, cell) else Kind.WORD


def is_number(cell: str) -> bool:
    """Whether the cell is a bare number."""
    return kind_of(cell) is Kind.NUMBER


def is_word(cell: str) -> bool:
    """Whether the cell is neither a bare number nor a missing value."""
    return kind_of(cell) in (Kind.WORD, Kind.QUANTITY)


def filled(row: Sequence[str]) -> int:
    """The length of a row without its trailing empty cells."""
    return len(row) - sum(1 for _ in takewhile(lambda cell: not cell, reversed(row)))


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    """Turn rows into `width` columns, filling short rows with empty cells."""
    return [pa.array([row[i] if i < len(row) else "" for row in rows], pa.string()) for i in range(width)]


def trimmed(column: pa.Array) -> pa.Array:
    """The cells without the spaces and quotes around them."""
    return pc.utf8_trim(column, ' \t"\u00a0\u3000')


def without_missing(column: pa.Array) -> pa.Array:
    """The trimmed cells, with nulls for missing values."""
    column = trimmed(column)
    return pc.if_else(pc.is_in(column, _MISSING), pa.scalar(None, pa.string()), column)


def matches(column: pa.Array, pattern: str) -> Mask:
    """Which cells hold the pattern. A null does not."""
    return np.asarray(pc.match_substring_regex(column, pattern).fill_null(False))


def bytes_of(column: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes under a column of text, and the places at which its cells start and end."""
    _, ends, text = column.buffers()
    return np.frombuffer(text or b" ", np.uint8), np.frombuffer(ends, np.int32)[column.offset :][
        : len(column) + 1
    ]


def holds(column: pa.Array, character: str) -> bool:
    """A quick scan of the bytes, which may say yes for a cell that is now null."""
    if column.type != pa.string() or not len(column):
        return False
    text, ends = bytes_of(column)
    return bool((text[ends[0] : ends[-1]] == ord(character)).any())


def is_empty(column: pa.Array) -> Mask:
    """Which cells hold nothing at all."""
    return np.asarray(pc.equal(trimmed(column), "") if column.type == pa.string() else column.is_null())


def set_apart(lines: NDArray[np.int64]) -> Mask:
    """Which rows have an empty line over them, unless that is the file's habit."""
    gaps = np.diff(lines, prepend=lines[:1]) > 1
    return gaps if 2 * gaps.sum() < len(gaps) else np.zeros_like(gaps)


@dataclass(frozen=True)
class Cells:
    """The rows under the header, column by column."""

    columns: list[pa.Array]
    lines: NDArray[np.int64]
    names: Row | None
    """One for each column, empty where the header has a gap. None without a header."""
    units: Row = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    numeric: list[int] = field(default_factory=list)
    """The columns in which the first rows hold numbers, where more than the table may follow."""
    separator: str | None = None
    """What divided the fields, or None for a source that stores numbers as numbers."""
    decimal: str | None = None
    """The decimal mark of the columns that were parsed while they were split, if they showed one."""
    stored: list[Mask] = field(default_factory=list)
    """For each column of a workbook, which cells are number cells. These are written with a point."""
    faults: dict[int, str] = field(default_factory=dict)
    """By line, why a row could not be split. It matters only if the row is part of the table."""
    commented_headers: list[int] = field(default_factory=list)
    """The lines of the comments among the data that give the columns other names."""

    def row(self, index: int) -> Row:
        """One row as text."""
        cells = (column[index].as_py() for column in self.columns)
        return ["" if cell is None else str(cell).strip(' \t"') for cell in cells]

    def where(self, keep: Mask, notice: str | None = None) -> "Cells":
        """Some of the rows, and what to say of the others."""
        count = int(keep.sum())
        is_top = keep[:count].all()  # then nothing is copied
        return replace(
            self,
            columns=[column[:count] if is_top else column.filter(keep) for column in self.columns],
            lines=self.lines[keep],
            stored=[mask[keep] for mask in self.stored],
            notices=[*self.notices, notice] if notice else self.notices,
        )
