"""Where a running search stands."""

from dataclasses import dataclass

from eqsift.formula import Formula
from eqsift.results.front import Front


@dataclass(frozen=True)
class Progress:
    """What a callback is given. On a large table, its errors are from the rows that the search samples."""

    seconds: float
    evaluations: int
    candidates: int
    fraction: float
    """The share of the budget that is spent."""
    front: Front

    @property
    def formula(self) -> Formula:
        """The pick so far."""
        return self.front[self.front.pick].formula

    @property
    def loss(self) -> float:
        """The loss of the pick."""
        return self.front[self.front.pick].loss
