"""Finding the header, the units and the start of the data among a file's first rows."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from eqsift.columns.stamps import are_stamps
from eqsift.tables.cells import UNIT_WORD, Row, filled, is_number, is_word
from eqsift.tables.shape import MINOR_SHARE, Shape, find_shape

SAMPLE_ROWS = 2000
"""The data must start within this many rows."""
HEADER_HINT = "give the line of the column names as the header option (--header LINE, or 0 for none)"

_RULE = re.compile(r"[-=_:+ ]*[-=_]{3}[-=_:+ ]*|```\w*")
_BRACKETED = re.compile(r"\(([^()]*|.*\(.*\).*)\)|\[(.*)\]")
_SENTENCE = re.compile(r"[A-Z][a-z]+( [a-z]{2,})+")


@dataclass(frozen=True)
class Layout:
    """Where the table lies. Rows are counted from 0."""

    start: int
    width: int
    numeric: list[int]
    names: Row | None
    units: Row
    notices: list[str]
    is_commented: bool
    """Whether the names stand in a comment."""


def find_layout(
    rows: Sequence[Row],
    comments: dict[int, Row],
    header: int | None,
    separator: str | None = None,
    prose: Container[int] = (),
) -> Layout:
    """Lay out `rows`, in which comments are empty. `header` is the user's line of names, 0 for none.

    The rows in `prose` are punctuated as sentences are, and unlike the data.
    """
    rows = [[] if all(not cell or _RULE.fullmatch(cell) for cell in row) else row for row in rows]
    if header:
        if header > len(rows) or not (rows[header - 1] or comments.get(header - 1)):
            raise ValueError(f"line {header} holds no column names")
        start = header + sum(1 for _ in takewhile(_only_words, rows[header:]))
        shape = find_shape(list(takewhile(lambda row: not _only_words(row), rows[start:])))
        return _layout(rows, comments, shape, start, header - 1, header if start > header else None)
    if shape := find_shape(rows):
        return _Head(rows, comments, shape, separator, prose).layout(look_for_names=header is None)
    # The times to forecast for may be all that a file holds.
    at = next((i - 1 for i, row in enumerate(rows) if are_stamps(row)), -1)
    if at >= 0 and rows[at] and header is None:
        return _layout(rows, comments, None, at + 1, at)
    raise ValueError("there are no rows of numbers" if any(rows) else "the file is empty")


def _only_words(row: Row) -> bool:
    is_text = any(is_word(cell) and not re.match(r"\W*\d", cell) for cell in row)
    return is_text and not any(is_number(cell) and cell != "1" for cell in row) and not are_stamps(row)


def _unbracket(cell: str) -> str:
    match = _BRACKETED.fullmatch(cell)
    return (match[1] or match[2] or "").strip() if match else cell


def _is_unit(cell: str) -> bool:
    words = [word for word in re.split(r"[-−\s/*·⋅.^()√0-9⁻¹²³⁴]+", cell) if word]
    is_spelled = all(re.fullmatch(UNIT_WORD, word) for word in words) and not re.match(r"\d+ ?[^\d/]", cell)
    return is_spelled or bool(
        _BRACKETED.fullmatch(cell) or re.fullmatch(r"(?i)a\.u\.|% ?RH|(?:mol|at)\.? ?%|deg \w", cell)
    )


def _layout(
    rows: Sequence[Row],
    comments: dict[int, Row],
    shape: Shape | None,
    start: int,
    names_at: int | None = None,
    units_at: int | None = None,
) -> Layout:
    names, units = (None if at is None else rows[at] or comments[at] for at in (names_at, units_at))
    notices, width = [], max(shape.width if shape else 0, len(names or ()))
    if skipped := sum(1 for at, row in enumerate(rows[:start]) if row and at not in (names_at, units_at)):
        notices.append(f"skipped {skipped} line{'s' * (skipped > 1)} of text above the data")
    if names is None:
        notices.append("there is no header, so the columns are named x0, x1, ...")
    else:
        names = [" ".join(name.splitlines()) for name in names] + [""] * (width - len(names))
    if units:
        notices.append("read the line under the header as units")
    start += sum(1 for _ in takewhile(lambda row: not row, rows[start:]))
    units = [_unbracket(cell) for cell in units or []]
    is_commented = names_at is not None and not rows[names_at]
    return Layout(start, width, shape.numeric if shape else [], names, units, notices, is_commented)


class _Head:
    """The rows above the data, judged by the cells that stand over the number columns."""

    def __init__(
        self,
        rows: Sequence[Row],
        comments: dict[int, Row],
        shape: Shape,
        separator: str | None,
        prose: Container[int],
    ) -> None:
        self.rows, self.comments, self.shape, self.separator = list(rows), comments, shape, separator
        self.prose = prose
        self.data = [index for index, row in enumerate(rows) if shape.fits(row)]
        self.data = self.data or [index for index, row in enumerate(rows) if shape.count(row)[0]]
        lengths = sorted(filled(rows[index]) for index in self.data)
        self.filled = max(lengths[len(lengths) // 2], shape.numeric[-1] + 1)

    def layout(self, look_for_names: bool) -> Layout:
        first = self._first_row()
        last = self._heading_over(first) if look_for_names else None
        if look_for_names and (commented := self._commented_header(first, last)):
            return self._layout(first, *commented)
        if last is not None:
            names = self._names_among_headings(last)
            return self._layout(last + 1, names, last if names < last else None)
        if look_for_names and self._lacks_index_name(first):
            self.rows[first - 1] = ["", *self.rows[first - 1]]
            return self._layout(first, first - 1)
        if look_for_names:
            self._refuse_unclear_header(first)
        return self._layout(first)

    def _layout(self, start: int, names_at: int | None = None, units_at: int | None = None) -> Layout:
        return _layout(self.rows, self.comments, self.shape, start, names_at, units_at)

    def _is_text(self, index: int) -> bool:
        numbers, words = self.shape.count(row := self.rows[index])
        is_cut_short = bool(row) and len(row) <= self.shape.numeric[0] and any(map(is_word, row))
        return (words > 0 and not numbers) or is_cut_short

    def _first_row(self) -> int:
        """Text divides the data into blocks. A small one is a detail, unless the longest continues it."""
        data = set(self.data)
        stretches = (list(run) for _, run in groupby(range(len(self.rows)), self._is_text))
        blocks = [block for stretch in stretches if (block := [i for i in stretch if i in data])]
        longest = max(reversed(blocks), key=len)

        def names(block: list[int]) -> Row | None:
            return None if (at := self._heading_over(block[0])) is None else self.rows[at]

        # A row of words that touches the rows above it is a slip sooner than a header.
        at = self._heading_over(longest[0])
        is_headed = at is not None and at - 1 not in data
        return next(
            block[0]
            for block in blocks
            if block is longest
            or len(block) >= max(2, MINOR_SHARE * len(longest))
            or (names(block) and (not is_headed or names(block) == names(longest)))
        )

    def _heading_over(self, first: int) -> int | None:
        """The nearest heading over the row `first`, unless details stand in between."""
        labels = set[str]()
        for index in range(first - 1, -1, -1):
            row = self.rows[index]
            if self._is_heading(index):
                follows_details = index > 0 and filled(self.rows[index - 1]) > 1 and not self._are_units(row)
                return None if len(labels) > (0 if follows_details else 2) else index
            if self.shape.fits(row):
                break
            if any(map(is_word, self.shape.over(row))):
                labels.add(row[0])
        return None

    def _is_heading(self, index: int) -> bool:
        row = self.rows[index]
        if index and self._are_units(row) and self._are_names(self.rows[index - 1]):
            return True
        is_title = filled(row) == 1 < self.filled
        return not is_title and len(row) >= self.filled and self._is_text(index)

    def _are_names(self, row: Row) -> bool:
        # The first column may be an unnamed index.
        named = all(i < len(row) and row[i] for i in self.shape.numeric if i) and filled(row) >= self.filled
        return named and not self.shape.count(row)[0] and not row[0].endswith(":")

    def _are_units(self, row: Row) -> bool:
        cells = [cell for cell in self.shape.over(row) if is_word(cell)]
        is_bare = not any(is_number(cell) and cell != "1" for cell in row)
        return is_bare and bool(cells) and 2 * sum(map(_is_unit, cells)) >= len(cells)

    def _is_sentence(self, row: Row) -> bool:
        return self.separator == " " and bool(_SENTENCE.fullmatch(" ".join(row)))

    def _names_among_headings(self, last: int) -> int:
        """The row of names: the `last` heading, or the one over it if that is a row of units."""
        row, upper = self.rows[last], self.rows[last - 1] if last else []
        are_units = self._are_units(row)
        # Single letters, such as m and g, may as well be names.
        are_surely_units = are_units and any(len(c) > 1 and _is_unit(c) for c in self.shape.over(row))
        if not upper and last > 1 and are_surely_units and self._are_names(self.rows[last - 2]):
            return last - 2
        is_title = last - 1 in self.prose or any(len(cell.split()) > 5 for cell in upper)
        if not self._are_names(upper) or (is_title and last not in self.prose and not are_surely_units):
            return last
        third = self.rows[last - 2] if last > 1 else []
        if not (self._are_units(upper) and self._are_names(third)):
            if are_surely_units or (are_units and not self._is_sentence(upper)):
                return last - 1
            are_groups = len(set(self.shape.over(upper))) < len(self.shape.numeric)
            paragraph = takewhile(bool, reversed(self.rows[: last - 1]))
            ends_details = filled(upper) == 2 and any(
                filled(row) == 2 and is_word(row[0]) and is_number(row[1]) for row in paragraph
            )
            if are_groups or ends_details:
                return last
        raise ValueError(f"line {last} and the lines next to it could each name the columns; {HEADER_HINT}")

    def _commented_header(self, first: int, heading: int | None) -> tuple[int, int | None] | None:
        """The rows of names and units, if the last comment over the data is one, as NumPy writes it."""
        lines = [
            i for i, row in self.comments.items() if i < first and any(row) and not _RULE.fullmatch(row[0])
        ]
        if not lines or any(self.rows[lines[-1] : first]):
            return None
        at = lines[-1]
        row, upper = self.comments[at], self.comments.get(at - 1) or (self.rows[at - 1] if at else [])
        is_under_title = self._is_sentence(upper) or (at - 1 in self.prose and at not in self.prose)
        if self._are_units(row) and self._are_names(upper) and filled(upper) == filled(row) == self.filled:
            return (at, None) if is_under_title else (at - 1, at)
        if not self._are_names(row) or filled(row) != self.filled:
            return None
        if heading is None or self._is_sentence(self.rows[heading]):
            return at, None
        # The line above is a title if only it is punctuated as a sentence, or if this starts as "% yield".
        return (at, None) if at not in self.prose and (heading in self.prose or row[0][:1] == "%") else None

    def _lacks_index_name(self, first: int) -> bool:
        """R and pandas write no heading at all over their row numbers."""
        row = self.rows[first - 1] if first else []
        labels = [self.rows[index][0] for index in self.data]
        # With commas, what looks like row numbers may be the whole parts of 0,5 and 1,5.
        is_counter = (
            self.separator != "," and len(labels) > 1 and labels[0] in ("0", "1") and _count_up(labels)
        )
        is_top = not any(self.rows[: first - 1])
        return (
            0 < len(row) == self.shape.width - 1
            and all(re.match(r"\w", cell) and is_word(cell) for cell in row)
            and is_counter
            and is_top
        )

    def _refuse_unclear_header(self, first: int) -> None:
        """Without a header, a line that stands alone over the data may be one that does not fit."""
        top, *below = (self.shape.over(self.rows[index]) for index in self.data if index >= first)
        whole = [cell.lstrip("-").isdecimal() for row in below for cell in row]
        if len(top) >= 3 and _count_up(top) and 2 * sum(whole) < len(whole):
            raise ValueError(f"line {first + 1} could be column names or data; {HEADER_HINT}")
        at = next((i for i in range(first - 1, -1, -1) if self.rows[i]), None)
        if at is None:
            return
        row, is_alone = self.rows[at], not (at and self.rows[at - 1])
        if at == first - 1 and len(row) == self.shape.width and all(self.shape.count(row)):
            if is_alone or filled(row) > 2:
                raise ValueError(f"line {at + 1} holds both words and numbers; if it is right, {HEADER_HINT}")
        elif self._is_text(at) and (
            (
                self.separator == ","
                and all(whole)
                and filled(row) < self.filled
                and (at == first - 1 or row[1:])
            )
            or (filled(row) > 1 and is_alone and (at == first - 1 or self.separator != " "))
        ):
            raise ValueError(
                f"line {at + 1} has {filled(row)} field(s) but line {first + 1} has {self.filled}; "
                f"if the numbers have decimal commas, set the decimal option (--decimal ,), "
                f"or else {HEADER_HINT}"
            )


def _count_up(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() and int(cell) == int(cells[0]) + i for i, cell in enumerate(cells))
