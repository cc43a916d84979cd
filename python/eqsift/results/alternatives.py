"""The formulas that the data cannot tell from the pick."""

from typing import Any, NamedTuple

from eqsift.formula import Formula
from eqsift.results.front import Member, text_table
from eqsift.results.summary import FitSummary


class Alternative(NamedTuple):
    """A formula with its share of the belief."""

    formula: Formula
    weight: float
    """The weights of a model's alternatives add up to one."""
    complexity: int
    rmse: float
    r2: float
    account: FitSummary | None
    """Its constants and their uncertainty. The preset fits none."""

    @classmethod
    def _of(cls, member: Member, account: FitSummary | None, weight: float) -> "Alternative":
        return cls(member.formula, weight, member.complexity, member.rmse, member.r2, account)

    @classmethod
    def _wrap(
        cls, fields: tuple[dict[str, Any], dict[str, Any], float], aliases: dict[str, str]
    ) -> "Alternative":
        member, summary, weight = fields
        return cls._of(Member._wrap(member, aliases), FitSummary._wrap(summary), weight)


class Alternatives(tuple[Alternative, ...]):
    """The pick, and then the others from the likeliest on. It prints as a table."""

    def to_dicts(self) -> list[dict[str, Any]]:
        """One dict for each, with its formula as text and without its account."""
        return [
            {name: value for name, value in each._asdict().items() if name != "account"}
            | {"formula": str(each.formula)}
            for each in self
        ]

    def __repr__(self) -> str:
        marks = [f"{' ' if index else '>'} {index:>2}" for index in range(len(self))]
        figures = {
            "weight": [f"{each.weight:.3f}" for each in self],
            "complexity": [str(each.complexity) for each in self],
            "RMSE": [f"{each.rmse:.3g}" for each in self],
        }
        return text_table(marks, figures, [each.formula for each in self])


def alternatives_of(model: Any) -> list[Alternative]:
    """Those that the search left. A member that the user has chosen stands alone."""
    found, pick = list(model._alternatives), model.front_.pick
    if found and found[0].formula == model.formula_:
        return found
    return [Alternative._of(model.front_[pick], model.accounts_[pick] if model.accounts_ else None, 1.0)]
