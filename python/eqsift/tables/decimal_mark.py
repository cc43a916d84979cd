"""Settling the decimal mark. A wrong one multiplies numbers by 1,000, so a thousands mark needs evidence."""

from collections import Counter
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from eqsift.tables.cells import NUMBER, Cells, holds, matches, trimmed

OTHER = {".": ",", ",": "."}
_DOUBTFUL = r"^[-+−]?[1-9][0-9]{0,2}[%s][0-9]{3}$"
_GROUPED = r"^[-+−]?[1-9][0-9]{0,2}[%s][0-9]{3}[.,][0-9]"
_SAMPLE = 1000


def _votes(column: pa.Array) -> Counter[str]:
    """For each mark, how many cells need it: `0,5` does, `1,234` does not. The first cells may be enough."""
    if holds(column, ".") or holds(column, ","):
        for cells in map(trimmed, (column[:_SAMPLE], column)):
            point, comma = (matches(cells, NUMBER[mark]) for mark in ".,")
            if votes := +Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}):
                return votes
    return Counter()


def evident_mark(column: pa.Array) -> str | None:
    """The decimal mark that most cells need, if any cell needs one."""
    return next((mark for mark, _ in _votes(column).most_common()), None)


class DecimalMarks:
    """The marks of the columns of one file, which inform each other."""

    def __init__(self, cells: Cells, decimal: str | None) -> None:
        self.cells, self.decimal = cells, decimal

    def of(self, column: pa.Array, name: str) -> str:
        """The mark of a column of numbers. The caller refuses the cells that have the other."""
        if self.decimal:
            return self.decimal
        votes = _votes(column)
        if votes and not holds(column, OTHER[mark := votes.most_common(1)[0][0]]):
            return mark
        column = trimmed(column)
        doubtful = {mark: matches(column, _DOUBTFUL % mark) for mark in ".,"}
        counts = +Counter({mark: int(cells.sum()) for mark, cells in doubtful.items()})
        mark = next((mark for mark, _ in (votes or counts).most_common()), ".")
        if not counts or (votes and not counts[OTHER[mark]]):
            return mark
        if shown := self._shown_by_thousands:
            if not votes or shown == mark:
                return shown
        elif votes and counts[OTHER[mark]] > votes[mark]:
            # The odd cell is the one to name, and not the many that it would turn into thousands.
            return OTHER[mark]
        elif not votes and len(counts) == 1 and (settled := self._by_other_columns(mark, counts[mark])):
            return settled
        place = doubtful[OTHER[mark] if votes or len(counts) > 1 else mark].argmax()
        raise ValueError(
            f"line {self.cells.lines[place]}: {column[place].as_py()!r} in column {name!r} could have a "
            "decimal mark or a thousands mark; set the decimal option (--decimal . or --decimal ,)"
        )

    def _by_other_columns(self, mark: str, count: int) -> str | None:
        """The decimal mark of a column in which `count` cells have `mark` before three digits."""
        votes = self._file_votes
        if set(votes) == {mark} or (mark == "." and not votes and not self._may_be_continental):
            return mark
        # Thousands commas are common, and thousands points without decimals rare. A slip proves neither.
        return "." if mark == "," and set(votes) == {"."} and 2 * votes["."] >= min(count, _SAMPLE) else None

    @cached_property
    def _written(self) -> list[pa.Array]:
        """The text cells. A sheet's number cells say nothing of how its text was typed."""
        columns, stored = self.cells.columns, self.cells.stored
        return [column.filter(~mask) for column, mask in zip(columns, stored, strict=False)] or columns

    @cached_property
    def _file_votes(self) -> Counter[str]:
        parsed = Counter({self.cells.decimal: _SAMPLE} if self.cells.decimal else {})
        return sum((_votes(_bare(column)) for column in self._written if column.type == pa.string()), parsed)

    @cached_property
    def _may_be_continental(self) -> bool:
        """Whether the file could come from a spreadsheet that writes a thousand as 1.000."""
        if self.cells.separator == "\t":
            return not all(holds(column, ".") for column in self.cells.columns)
        return self.cells.separator == ";"

    @cached_property
    def _shown_by_thousands(self) -> str | None:
        """The decimal mark, if some cell such as `1.250,5` or `1.250.000` surely has a thousands mark."""
        for mark, thousands in OTHER.items():
            columns = (_bare(column) for column in self._written if holds(column, thousands))
            if any((matches(c, _GROUPED % thousands) & matches(c, NUMBER[mark])).any() for c in columns):
                return mark
        return None


def _bare(column: pa.Array) -> pa.Array:
    return pc.utf8_trim(column, ' \t"\u00a0%$€£')
