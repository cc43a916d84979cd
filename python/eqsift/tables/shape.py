"""The table is the longest block of rows of one shape."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from eqsift.tables.cells import Kind, Row, filled, kind_of

MINOR_SHARE = 0.25
"""A block that is smaller than this share of the table is a detail. A larger one could be what is wanted."""
_VALUES = (Kind.NUMBER, Kind.QUANTITY)


@dataclass(frozen=True)
class Shape:
    """What the rows of a table have in common."""

    width: int
    numeric: list[int]
    """The columns that mostly hold numbers."""
    with_units: set[int]
    """Those of them that hold such cells as `5%`. Over bare numbers, `5%` is a name."""
    weight: float
    """How much of a table the rows make, to compare ways to split them."""

    def over(self, row: Row) -> Row:
        """The cells in the number columns."""
        return [row[i] if i < len(row) else "" for i in self.numeric]

    def count(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many words a row has in the number columns."""
        kinds = [kind_of(cell) for cell in self.over(row)]
        numbers = kinds.count(Kind.NUMBER)
        numbers += sum(kinds[self.numeric.index(i)] is Kind.QUANTITY for i in self.with_units)
        return numbers, len(kinds) - kinds.count(Kind.MISSING) - numbers

    def fits(self, row: Row) -> bool:
        """Whether a row could be data."""
        numbers, words = self.count(row)
        return numbers > 0 and not words and self.numeric[-1] < len(row) and filled(row) <= self.width


def find_shape(rows: Sequence[Row]) -> Shape | None:
    """The shape of the longest block, if any row holds a number."""
    rows = [row for row in rows if any(row)]
    kinds = [[kind_of(cell) for cell in row] for row in rows]
    counts = [sum(kind in _VALUES for kind in row) for row in kinds]
    outlines = [(len(row), *(i for i, kind in enumerate(row) if kind is Kind.WORD)) for row in kinds]
    weights: dict[tuple[int, ...], float] = {}
    for outline, run in groupby(range(len(kinds)), outlines.__getitem__):
        # Details come as a name and one value, or as single lines, so those count for little.
        if worth := {index: min(counts[index], 3) ** 2 for index in run if counts[index]}:
            first = min(worth)
            is_headed = first and not counts[first - 1] and len(kinds[first - 1]) == outline[0]
            if any(cell.endswith((":", "=")) for cell in rows[first]):
                worth = {first: 1}  # a list of settings, however long
            if len(worth) == 1 and not is_headed and len(outline) - 1 > max(counts[first], 3):
                continue  # a sentence with a number in it
            weights[outline] = (
                weights.pop(outline, 0) + sum(worth.values()) - (not is_headed) * 0.9 * worth[first]
            )
    if not weights:
        return None
    best = max(reversed(weights), key=weights.__getitem__)
    alike = [index for index, outline in enumerate(outlines) if outline == best and counts[index]]
    block = [kinds[i] for i in range(alike[0], alike[-1] + 1) if counts[i] and len(kinds[i]) == best[0]]
    columns = [Counter(column) for column in zip(*block, strict=True)]
    sizes = [column[Kind.NUMBER] + column[Kind.QUANTITY] for column in columns]
    numeric = [i for i, size in enumerate(sizes) if size and size >= columns[i][Kind.WORD]]
    numeric = numeric or [sizes.index(max(sizes))]
    numeric = [i for i in numeric if sizes[i] >= MINOR_SHARE * max(sizes[j] for j in numeric)]
    with_units = {i for i in numeric if columns[i][Kind.QUANTITY] > columns[i][Kind.NUMBER]}
    return Shape(best[0], numeric, with_units, weights[best])
