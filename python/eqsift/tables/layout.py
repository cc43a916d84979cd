"""Finding the header, the units and the start of the data among a file's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from eqsift.columns.stamps import are_stamps
from eqsift.tables.cells import is_number, is_word

Row = list[str]
SAMPLE_ROWS = 2000
"""The data must start within this many rows."""
HEADER_HINT = "give the line of the column names as the header option (--header LINE, or 0 for none)"
TOTALS = r"(?i)^(?:grand )?(?:totals?|sum|summe|mean|average|avg|median|std|stdev|sd):?$"

_RULE = re.compile(r"[-=_:+ ]*[-=_]{3}[-=_:+ ]*|```\w*")
_BRACKETED = re.compile(r"\(([^()]*|.*\(.*\).*)\)|\[(.*)\]")
_UNIT_WORD = re.compile(
    r"(?:[fpnuµμmcdhkMGT]?(?:m|g|s|A|K|mol|M|cd|Hz|N|Pa|J|W|Wh|Ah|C|V|F|S|T|H|Wb|Ω|[Oo]hm|[lL]|eV|bar|rad|pc|yr"
    r"|Bq|Gy|Sv|cal|Da|B)|°[CFK]?|deg[CF]?|%|‰|Å|dBm?|min|hr?|d|in|ft|mi|lbf?|oz|t|psi|atm|[Tt]orr|mmHg|rpm|mph"
    r"|pp[mbt]|AU|au|ly|mag|sec|wt|vol|USD|EUR|[$€£]|(?i:(?:kilo|milli)?(?:second|minute|hour|day|year|met(?:er|re)"
    r"|gram|degree|radian|volt|amp|ampere|watt|joule|newton|pascal|count|unit)s?|kelvin|celsius|percent))"
)


@dataclass(frozen=True)
class Layout:
    """Where the table lies. Rows are counted from 0."""

    start: int
    width: int
    names: Row | None
    units: Row
    notices: list[str]


def filled(row: Sequence[str]) -> int:
    """The length of a row without its trailing empty cells."""
    return len(row) - sum(1 for _ in takewhile(lambda cell: not cell, reversed(row)))


def number_block(rows: Sequence[Row]) -> tuple[list[int], list[int]]:
    """The rows that look like data, and the columns in which they mostly hold numbers."""
    numbers = {index: [i for i, cell in enumerate(row) if is_number(cell)] for index, row in enumerate(rows)}
    # Details above the table may outnumber its rows, so the later a row, the more it counts.
    votes: Counter[int] = Counter()
    for rank, index in enumerate(index for index, found in numbers.items() if found):
        votes[len(rows[index])] += rank + 1
    if not votes:
        return [], []
    width = votes.most_common(1)[0][0]
    data = [index for index, found in numbers.items() if found and len(rows[index]) == width]
    counts = Counter(i for index in data for i in numbers[index])
    return data, [i for i in sorted(counts) if counts[i] >= sum(is_word(rows[index][i]) for index in data)]


def find_layout(
    rows: Sequence[Row], comments: dict[int, Row], header: int | None, separator: str | None = None
) -> Layout:
    """Lay out `rows`, in which comments are empty. `header` is the user's line of names, 0 for none."""
    rows = [[] if all(not cell or _RULE.fullmatch(cell) for cell in row) else row for row in rows]
    if header:
        if header > len(rows) or not (names := rows[header - 1] or comments.get(header - 1)):
            raise ValueError(f"line {header} holds no column names")
        below = list(takewhile(_only_words, rows[header:]))
        return _layout(rows, header + len(below), len(names), header - 1, names, below[0] if below else None)
    data, numeric = number_block(rows)
    if not data:
        # The times to forecast for may be all that a file holds.
        at = next((i - 1 for i, row in enumerate(rows) if any(are_stamps([cell]) for cell in row)), -1)
        if at >= 0 and rows[at] and header is None:
            return _layout(rows, at + 1, len(rows[at]), at, rows[at], None)
        raise ValueError("there are no rows of numbers" if any(rows) else "the file is empty")
    return _Head(rows, data, numeric, separator).layout(comments, look_for_names=header is None)


def _only_words(row: Row) -> bool:
    return any(map(is_word, row)) and not any(is_number(cell) and cell != "1" for cell in row)


def _unbracket(cell: str) -> str:
    match = _BRACKETED.fullmatch(cell)
    return (match[1] or match[2] or "").strip() if match else cell


def _is_unit(cell: str) -> bool:
    words = [word for word in re.split(r"[-\s/*·⋅.^()0-9⁻¹²³⁴]+", cell) if word]
    return bool(_BRACKETED.fullmatch(cell)) or all(_UNIT_WORD.fullmatch(word) for word in words)


def _layout(
    rows: Sequence[Row], start: int, width: int, at: int, names: Row | None, units: Row | None
) -> Layout:
    notices = []
    if skipped := sum(1 for row in rows[:start] if row) - bool(names and rows[at]) - bool(units):
        notices.append(f"skipped {skipped} line{'s' * (skipped > 1)} of text above the data")
    if names is None:
        notices.append("there is no header, so the columns are named x0, x1, ...")
    else:
        width = max(width, len(names))
        names = [" ".join(name.splitlines()) for name in names] + [""] * (width - len(names))
    if units:
        notices.append("read the line under the header as units")
    start += sum(1 for _ in takewhile(lambda row: not row, rows[start:]))
    return Layout(start, width, names, [_unbracket(cell) for cell in units or []], notices)


class _Head:
    """The rows above the data, judged by the cells that stand over the number columns."""

    def __init__(
        self, rows: Sequence[Row], data: list[int], numeric: list[int], separator: str | None
    ) -> None:
        self.rows, self.data, self.numeric, self.separator = rows, data, numeric, separator
        self.width = len(rows[data[0]])
        self.filled = max(filled(rows[index]) for index in data)
        self.first = next((i for i in data if not any(map(is_word, self._over(rows[i])))), data[0])

    def layout(self, comments: dict[int, Row], look_for_names: bool) -> Layout:
        above = range(self.first - 1, -1, -1)
        at = next((i for i in above if self._is_heading(i)), None) if look_for_names else None
        if at is not None:
            names = self._names_among_headings(at)
            units = self.rows[at] if names < at else None
            return _layout(self.rows, at + 1, self.width, names, self.rows[names], units)
        start = self.first - sum(1 for _ in takewhile(lambda i: i in self.data, above))
        if look_for_names:
            if layout := self._commented_header(comments, start):
                return layout
            # With commas, what looks like row numbers may be the whole parts of 0,5 and 1,5.
            if self.separator != "," and (layout := self._header_without_index(start)):
                return layout
            self._refuse_unclear_header(start)
        return _layout(self.rows, start, self.width, 0, None, None)

    def _over(self, row: Row) -> Row:
        return [row[i] if i < len(row) else "" for i in self.numeric]

    def _is_heading(self, index: int) -> bool:
        row = self.rows[index]
        cells = self._over(row)
        if index and self._are_units(row) and self._are_names(self.rows[index - 1]):
            return True
        is_title = filled(row) == 1 < self.filled
        return not is_title and len(row) >= self.filled and any(map(is_word, cells)) and self._no_numbers(row)

    def _no_numbers(self, row: Row) -> bool:
        return not any(map(is_number, self._over(row)))

    def _are_names(self, row: Row) -> bool:
        # The first column may be an unnamed index.
        named = all(i < len(row) and row[i] for i in self.numeric if i) and filled(row) >= self.filled
        return named and bool(row) and self._no_numbers(row) and not row[0].endswith(":")

    def _are_units(self, row: Row) -> bool:
        cells = [cell for cell in self._over(row) if is_word(cell)]
        return _only_words(row) and bool(cells) and 2 * sum(map(_is_unit, cells)) >= len(cells)

    def _names_among_headings(self, last: int) -> int:
        """The row of names: the `last` heading, or the one over it if that is a row of units."""
        row, upper = self.rows[last], self.rows[last - 1] if last else []
        are_units = self._are_units(row)
        # Single letters, such as m and g, may as well be names.
        are_surely_units = are_units and any(len(cell) > 1 and _is_unit(cell) for cell in self._over(row))
        if not upper and last > 1 and are_surely_units and self._are_names(self.rows[last - 2]):
            return last - 2
        if not self._are_names(upper):
            return last
        may_be_title = self.separator == " " and re.fullmatch(r"[A-Z][a-z]+( [a-z]{2,})+", " ".join(upper))
        if not (last >= 2 and self._are_units(upper) and self._are_names(self.rows[last - 2])):
            if are_surely_units or (are_units and not may_be_title):
                return last - 1
            if len(set(self._over(upper))) < len(self.numeric):
                return last  # under the names of groups of columns
        raise ValueError(f"line {last} and the lines next to it could each name the columns; {HEADER_HINT}")

    def _commented_header(self, comments: dict[int, Row], start: int) -> Layout | None:
        """Names in the last comment above the data, as NumPy and gnuplot users write them."""
        lines = [i for i, row in comments.items() if i < start and any(row) and not _RULE.fullmatch(row[0])]
        if not lines or any(self.rows[lines[-1] : start]):
            return None
        last = comments[lines[-1]]
        upper = comments.get(lines[-1] - 1, [])
        if self._are_units(last) and self._are_names(upper) and filled(upper) == self.filled:
            return _layout(self.rows, start, self.width, lines[-1] - 1, upper, last)
        if self._are_names(last) and filled(last) == self.filled:
            return _layout(self.rows, start, self.width, lines[-1], last, None)
        return None

    def _header_without_index(self, start: int) -> Layout | None:
        """R and pandas write no heading at all over their row numbers."""
        row = self.rows[start - 1] if start else []
        labels = [self.rows[index][0] for index in self.data]
        if len(row) == self.width - 1 and row and all(map(is_word, row)) and is_counter(labels):
            return _layout(self.rows, start, self.width, start - 1, ["", *row], None)
        return None

    def _refuse_unclear_header(self, start: int) -> None:
        if start < self.first:
            raise ValueError(f"line {start + 1} holds both words and numbers; if it is right, {HEADER_HINT}")
        at = next((i for i in range(start - 1, -1, -1) if self.rows[i]), None)
        if at is not None and (at == start - 1 or filled(self.rows[at]) > 1):
            raise ValueError(
                f"line {at + 1} has {filled(self.rows[at])} field(s) but line {start + 1} has {self.filled}; "
                f"if the numbers have decimal commas, set the decimal option (--decimal ,), "
                f"or else {HEADER_HINT}"
            )
        top = self._over(self.rows[start])
        below = [cell for index in self.data[1:] for cell in self._over(self.rows[index])]
        if len(top) >= 3 and _consecutive(top) and 2 * sum(map(str.isdecimal, below)) < len(below):
            raise ValueError(f"line {start + 1} could be column names or data; {HEADER_HINT}")


def _consecutive(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() and int(cell) == int(cells[0]) + i for i, cell in enumerate(cells))


def is_counter(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(cells) > 1 and cells[0] in ("0", "1") and _consecutive(cells)
