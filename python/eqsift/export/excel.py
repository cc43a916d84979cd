"""A spreadsheet formula. It refers to cells, so no column's name is in it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import TYPE_CHECKING

from eqsift.columns.names import match_name
from eqsift.export.code import Code, CodeBuilder
from eqsift.export.tree import build

if TYPE_CHECKING:
    from eqsift.export.exportable import Exportable as Formula

_LONGEST = 8192


class _Builder(CodeBuilder):
    def number(self, size: float, is_exact: bool) -> Code:
        return Code(repr(size).removesuffix(".0").upper())


def _column_letters(index: int) -> str:
    return (_column_letters(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


def cells_of(formula: Formula, cells: Mapping[str, str] | None = None) -> dict[str, str]:
    """The cell of each variable: the given one, or row 2 of its place among the formula's `names`."""
    if cells is None:
        return {name: f"{_column_letters(formula.names.index(name))}2" for name in formula.variables}
    cells = {match_name(name, formula.names): cell for name, cell in cells.items()}
    for name in formula.variables:
        if name not in cells:
            raise ValueError(f"no cell is given for {name!r}")
        if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?[1-9][0-9]*", cells[name]):
            raise ValueError(f"{cells[name]!r}, given for {name!r}, is not a cell such as B2")
    return {name: cells[name] for name in formula.variables}


def to_excel(formula: Formula, cells: Mapping[str, str] | None = None) -> str:
    """The text to paste into a cell. Powers are written with POWER, since to Excel `-x^2` is `(-x)^2`."""
    text = "=" + build(formula, _Builder("excel", cells_of(formula, cells), "PI()")).text
    if len(text) > _LONGEST:
        raise ValueError(f"the formula takes {len(text):,} characters, and Excel allows {_LONGEST:,}")
    return text
