"""A SymPy expression."""

from functools import cache
from typing import Any

from eqsift.export.exportable import Exportable
from eqsift.export.tree import Operator, build
from eqsift.system.extras import require

sympy = require("sympy", "sympy")
_SLOTS = sympy.symbols("first second")


@cache
def _pattern(spelling: str) -> Any:
    # Only the operator table's own text is parsed, never a user's.
    return sympy.parse_expr(spelling.format(*_SLOTS))


class _Builder:
    def input(self, name: str) -> Any:
        return sympy.Symbol(name, real=True)

    def number(self, size: float, is_exact: bool) -> Any:
        return sympy.Rational(repr(size)) if is_exact else sympy.Float(repr(size))

    def pi(self) -> Any:
        return sympy.pi

    def apply(self, operator: Operator, arguments: list[Any]) -> Any:
        return _pattern(operator["sympy"]).xreplace(dict(zip(_SLOTS, arguments, strict=False)))


def to_sympy(formula: Exportable) -> Any:
    """The expression over real symbols that are named as the columns are."""
    return build(formula, _Builder())
