"""A spreadsheet formula. It refers to cells, so no column's name is in it."""

import re
from collections.abc import Mapping
from string import ascii_uppercase

from eqsift.columns.names import match_name
from eqsift.export.code import Code, CodeBuilder
from eqsift.export.exportable import Exportable
from eqsift.export.levels import Lookup, arguments
from eqsift.export.tree import build

_LONGEST, _DEEPEST = 8192, 64


class _Builder(CodeBuilder):
    def number(self, size: float, is_exact: bool) -> Code:
        return Code(repr(size).removesuffix(".0").upper())


def _column_letters(index: int) -> str:
    return (_column_letters(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


def cells_of(
    formula: Exportable, cells: Mapping[str, str] | None, lookups: Mapping[str, Lookup]
) -> dict[str, str]:
    """The cell of each variable: the given one, or row 2 of its place among the formula's `names`."""
    taken = arguments(formula.variables, lookups)
    if cells is None:
        return {name: f"{_column_letters(formula.names.index(name))}2" for name in taken}
    cells = {match_name(name, formula.names): cell for name, cell in cells.items()}
    for name in taken:
        if name not in cells:
            raise ValueError(f"no cell is given for {name!r}")
        if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?[1-9][0-9]*", cells[name]):
            raise ValueError(f"{cells[name]!r}, given for {name!r}, is not a cell such as B2")
    return {name: cells[name] for name in taken}


def _nesting(text: str) -> int:
    """The most calls that stand inside each other. Plain brackets do not count."""
    are_calls: list[bool] = []
    deepest = 0
    for bracket in re.findall(r"\w?\(|\)", text):
        are_calls = are_calls[:-1] if bracket == ")" else [*are_calls, bracket != "("]
        deepest = max(deepest, sum(are_calls))
    return deepest


def _looked_up(lookup: Lookup, cell: str) -> str:
    """EXACT, unlike MATCH, tells letter case apart and takes no `*` in a label for a wildcard."""
    labels = ",".join('"' + label.replace('"', '""') + '"' for label in lookup.levels)
    is_level, values = f"EXACT({cell},{{{labels}}})", ",".join(map(repr, lookup.values)).upper()
    return (
        f"IF(SUMPRODUCT(1*{is_level})>0,SUMPRODUCT({is_level}*{{{values}}}),{repr(lookup.typical).upper()})"
    )


def to_excel(formula: Exportable, cells: Mapping[str, str] | None, lookups: Mapping[str, Lookup]) -> str:
    """The text to paste into a cell. Powers are written with POWER, since to Excel `-x^2` is `(-x)^2`."""
    inputs = cells_of(formula, cells, lookups)
    inputs |= {name: _looked_up(lookup, inputs[lookup.column]) for name, lookup in lookups.items()}
    text = "=" + build(formula, _Builder("excel", inputs, "PI()")).text
    if len(text) > _LONGEST:
        raise ValueError(f"the formula takes {len(text):,} characters, and Excel allows {_LONGEST:,}")
    if (depth := _nesting(text)) > _DEEPEST:
        raise ValueError(f"the formula nests functions {depth} deep, and Excel allows {_DEEPEST}")
    return text
