"""The best formula at each complexity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, overload

from eqsift.formula import Formula


@dataclass(frozen=True)
class Member:
    """A formula with its errors, computed in float64 on every row."""

    formula: Formula
    complexity: int
    loss: float
    """What the search minimised."""
    rmse: float
    r2: float

    @classmethod
    def _wrap(cls, fields: dict[str, Any], aliases: dict[str, str]) -> "Member":
        return cls(**{**fields, "formula": Formula._wrap(fields["formula"], aliases)})


class Front(Sequence[Member]):
    """Formulas from the simplest to the most accurate. It prints as a table."""

    def __init__(self, members: Iterable[Member], pick: int) -> None:
        self._members = tuple(members)
        self.pick = pick
        """The index of the member that best trades accuracy for simplicity."""

    @classmethod
    def _wrap(cls, members: list[dict[str, Any]], pick: int, aliases: dict[str, str]) -> "Front":
        return cls((Member._wrap(fields, aliases) for fields in members), pick)

    @overload
    def __getitem__(self, index: int) -> Member: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Member]: ...
    def __getitem__(self, index: int | slice) -> Member | Sequence[Member]:
        return self._members[index]

    def __len__(self) -> int:
        return len(self._members)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Front) and (self._members, self.pick) == (other._members, other.pick)

    def to_dicts(self) -> list[dict[str, Any]]:
        """One dict for each member, with its formula as text: ready for JSON or a data frame."""
        return [{**vars(member), "formula": str(member.formula)} for member in self]

    def _repr_html_(self) -> str:
        from eqsift.notebook import front_html

        return front_html(self)

    def __repr__(self) -> str:
        lines = [f"{'':1} {'#':>2}  {'complexity':>10}  {'RMSE':>9}  {'R²':>9}  formula"]
        for index, member in enumerate(self):
            mark = ">" if index == self.pick else ""
            lines.append(
                f"{mark:1} {index:>2}  {member.complexity:>10}  {member.rmse:>9.3g}  {member.r2:>z9.6f}"
                f"  {member.formula.rounded()}"
            )
        return "\n".join(lines)
