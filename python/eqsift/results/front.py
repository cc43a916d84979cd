"""The best formula at each complexity."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, overload

from eqsift.export.mathml import to_mathml
from eqsift.formula import Formula
from eqsift.results.summary import FitSummary

HEADINGS = {"rmse": "RMSE", "loss": "loss", "chi2": "χ²", "validation_loss": "held-out loss"}
"""What tables and plots call each figure."""


@dataclass(frozen=True)
class Member:
    """A formula with its errors, computed in float64 on every row that was not set aside."""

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

    def __init__(
        self, members: Iterable[Member], pick: int, figures: Mapping[str, Sequence[float]] | None = None
    ) -> None:
        self._members = tuple(members)
        self.pick = pick
        """The index of the member that best trades accuracy for simplicity."""
        self.figures = dict(figures or {})
        """The members' `chi2`, `loss` and `validation_loss`, where these say more than their `rmse`."""

    @classmethod
    def _of(
        cls, members: Sequence[Member], pick: int, loss: Any, summaries: Sequence[FitSummary] = ()
    ) -> "Front":
        figures = {"loss": [member.loss for member in members]} if _loss_tells(members, loss) else {}
        # Under a robust loss, it is the loss that ranks.
        figures = _from_summaries(summaries, "chi2") | figures | _from_summaries(summaries, "validation_loss")
        return cls(members, pick, figures)

    def _ranking(self) -> tuple[str, Sequence[float]]:
        """The heading and the values of the error that falls along the front."""
        name, values = [("rmse", [member.rmse for member in self]), *self.figures.items()][-1]
        return HEADINGS[name], values

    def _cells(self) -> dict[str, list[str]]:
        """The figures of its table, as text under their headings."""
        return {
            "complexity": [str(member.complexity) for member in self],
            "RMSE": [f"{member.rmse:.3g}" for member in self],
            "R²": [f"{member.r2:z.6f}" for member in self],
        } | {HEADINGS[name]: [f"{value:.4g}" for value in values] for name, values in self.figures.items()}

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
        return [
            vars(member)
            | {"formula": str(member.formula)}
            | {name: row[i] for name, row in self.figures.items()}
            for i, member in enumerate(self)
        ]

    def _repr_html_(self) -> str:
        left, cells = 'style="text-align: left"', self._cells()
        rows = "".join(
            f"<tr><th>{'▶ ' * (index == self.pick)}{index}</th>"
            + "".join(f"<td>{column[index]}</td>" for column in cells.values())
            + f"<td {left}>{to_mathml(member.formula)}</td></tr>"
            for index, member in enumerate(self)
        )
        headings = "".join(f"<th>{heading}</th>" for heading in ("", *cells)) + f"<th {left}>formula</th>"
        return f"<table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table>"

    def __repr__(self) -> str:
        marks = [f"{'>' if index == self.pick else ' '} {index:>2}" for index in range(len(self))]
        return text_table(marks, self._cells(), [member.formula for member in self])


def text_table(marks: list[str], figures: dict[str, list[str]], formulas: Iterable[Formula]) -> str:
    """A line for each formula: its mark, its figures under their headings, and its text."""
    columns = [["   #", *marks]]
    for heading, cells in figures.items():
        width = max(9, len(heading), *map(len, cells))
        columns.append([cell.rjust(width) for cell in (heading, *cells)])
    columns.append(["formula", *(formula.rounded() for formula in formulas)])
    return "\n".join(map("  ".join, zip(*columns, strict=True)))


def _loss_tells(members: Sequence[Member], loss: Any) -> bool:
    """Whether the loss says more than RMSE. Under `auto` it does where the noise is uneven."""
    if loss != "auto" or not members:
        return loss not in ("auto", "squared")
    is_falling = all(simpler.rmse >= longer.rmse for simpler, longer in pairwise(members))
    return not (is_falling and math.isclose(abs(members[-1].loss) ** 0.5, members[-1].rmse, rel_tol=1e-3))


def _from_summaries(summaries: Sequence[FitSummary], name: str) -> dict[str, list[float]]:
    values = [getattr(summary, name) for summary in summaries]
    return {name: values} if values and None not in values else {}
