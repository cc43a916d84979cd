"""Walking a formula's tree, with the engine's operator table at hand."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, TypeVar

from eqsift import _core
from eqsift.export.exportable import Exportable

T = TypeVar("T")
Operator = dict[str, Any]
"""A row of the table: its `name`, `aliases` and `arity`, and a spelling for each language."""


@cache
def operators() -> dict[str, Operator]:
    """The engine's operator table, by name."""
    return {row["name"]: row for row in json.loads(_core.operators())}


class Builder(Protocol[T]):
    """What an exporter makes of each kind of node."""

    def input(self, name: str) -> T:
        """A column."""

    def number(self, size: float, is_exact: bool) -> T:
        """A number that is not negative. An exact one is simple, such as 2 or 1.5, rather than fitted."""

    def pi(self) -> T:
        """The number π."""

    def apply(self, operator: Operator, arguments: list[T]) -> T:
        """An operator on its arguments."""


def build(formula: Exportable, builder: Builder[T]) -> T:
    """Build the formula from its leaves up. A constant such as `-2*pi/3` arrives in its parts."""
    stack: list[T] = []
    for op, index, value in formula.nodes():
        if op == "input":
            stack.append(builder.input(formula.names[index]))
        elif op in ("constant", "parameter"):
            number = _simple(abs(value), builder) if op == "constant" else builder.number(abs(value), False)
            stack.append(builder.apply(operators()["neg"], [number]) if value < 0 else number)
        else:
            arity = operators()[op]["arity"]
            stack[-arity:] = [builder.apply(operators()[op], stack[-arity:])]
    return stack[0]


def _simple(size: float, builder: Builder[T]) -> T:
    def joined(op: str, parts: list[str], part: Callable[[str], T]) -> T:
        return part(parts[0]) if len(parts) == 1 else builder.apply(operators()[op], [*map(part, parts)])

    def factor(text: str) -> T:
        return builder.pi() if text == "pi" else builder.number(float(text), len(text) < 8)

    # The engine knows which numbers are fractions or multiples of π, and prints them so: 3/(2*pi).
    text = re.sub(r"[()]", "", _core.Formula(repr(size), []).text([]))
    return joined("/", text.split("/"), lambda side: joined("*", side.split("*"), factor))
