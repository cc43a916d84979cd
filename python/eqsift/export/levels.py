"""A constant that takes a value for each level of a category, as an exporter looks it up."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Lookup(NamedTuple):
    """The values of one such constant."""

    column: str
    levels: list[str]
    values: list[float]
    typical: float
    """The value at any other level."""

    def at(self, level: str | None) -> float:
        """Its value at a level."""
        return self.typical if level is None else self.values[self.levels.index(level)]


def arguments(variables: Sequence[str], lookups: Mapping[str, Lookup]) -> list[str]:
    """The columns that exported code takes: the quantities, and then the categories."""
    categories = dict.fromkeys(lookup.column for lookup in lookups.values())
    return [*(name for name in variables if name not in lookups), *categories]
