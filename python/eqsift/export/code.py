"""What the exports to program text share: filling in spellings, brackets, and identifiers."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from eqsift.export.tree import Operator, operators


class Binding(IntEnum):
    """How tightly a piece of text holds together."""

    COMPARISON = 0
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


class Code(NamedTuple):
    """A piece of program text."""

    text: str
    binding: Binding = Binding.ATOM
    is_constant: bool = False


_INFIX = {"+": Binding.SUM, "-": Binding.SUM, "*": Binding.PRODUCT, "/": Binding.PRODUCT, "**": Binding.POWER}
_TOKEN = re.compile(r"\{\d\}|[\w.]+|\*\*|\S")


def fill(spelling: str, arguments: list[Code]) -> Code:
    """Put arguments into a spelling, with the brackets that the signs next to each one call for."""
    tokens = ["(", *_TOKEN.findall(spelling), ")"]
    binding, depth, slots = Binding.ATOM, 0, []
    for place, token in enumerate(tokens[1:-1], 1):
        depth += (token == "(") - (token == ")")
        if token.startswith("{"):
            before, after = _sign_at(tokens, place - 1), _sign_at(tokens, place + 1)
            needed = max(0 if before is None else before + 1, (after or 0) + (after == Binding.POWER))
            argument = arguments[int(token[1])]
            slots.append(argument.text if argument.binding >= needed else f"({argument.text})")
        elif not depth and (sign := _sign_at(tokens, place)) is not None:
            binding = min(binding, sign)
    text = re.sub(r"\{\d\}", "{}", spelling).format(*slots)
    return Code(text, binding, all(argument.is_constant for argument in arguments))


def _sign_at(tokens: list[str], place: int) -> Binding | None:
    token = tokens[place]
    if token == "-" and not re.search(r"[\w})]$", tokens[place - 1]):
        return Binding.SIGN
    return None if re.match(r"[\w.{(),]", token) else _INFIX.get(token, Binding.COMPARISON)


@dataclass
class CodeBuilder:
    """Builds text in the language that a column of the operator table spells."""

    language: str
    inputs: Mapping[str, str]
    pi_text: str

    def input(self, name: str) -> Code:
        """A column."""
        return Code(self.inputs[name])

    def number(self, size: float, is_exact: bool) -> Code:
        """Always a float, since integers divide and overflow in their own way."""
        return Code(repr(size), is_constant=True)

    def pi(self) -> Code:
        """The number π."""
        return Code(self.pi_text, is_constant=True)

    def apply(self, operator: Operator, arguments: list[Code]) -> Code:
        """An operator on its arguments."""
        return fill(operator[self.language], arguments)


def words_of(language: str) -> set[str]:
    """The identifiers that the operators' spellings need."""
    return {
        word for row in operators().values() for word in re.findall(r"(?<![\w.])[A-Za-z]\w*", row[language])
    }


def distinct(wanted: Mapping[str, str], reserved: Collection[str]) -> dict[str, str]:
    """Give each name the identifier that it wants, with underscores added while that is taken."""
    given: dict[str, str] = {}
    for name, identifier in wanted.items():
        while identifier in reserved or identifier in given.values():
            identifier += "_"
        given[name] = identifier
    return given
