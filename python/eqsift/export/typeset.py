"""Laying a formula out as in print, with fractions, roots and raised powers, in any notation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from eqsift.columns.names import short_name, unit_in
from eqsift.export.code import Binding
from eqsift.export.exportable import Exportable
from eqsift.export.tree import Operator, build

_GREEK_CODES = [*range(ord("α"), ord("ω") + 1), *map(ord, "ΓΔΘΛΞΠΣΦΨΩ")]
GREEK = {
    (str.lower if letter.islower() else str.title)(
        unicodedata.name(letter).split()[-1].replace("MD", "MBD")
    ): letter
    for letter in map(chr, _GREEK_CODES)
    if letter not in "ος"
}
"""The Greek letters that look unlike Latin ones, by the names that LaTeX has for them."""
PRINTED_FUNCTIONS = {
    "arccos",
    "arcsin",
    "arctan",
    "cos",
    "cosh",
    "exp",
    "ln",
    "max",
    "min",
    "sin",
    "sinh",
    "tan",
    "tanh",
}
"""The usual names in print, for which LaTeX has commands. An operator's alias among them is preferred."""


@dataclass(frozen=True)
class Notation:
    """How a markup language writes each element. The strings take their parts in place of `%s`."""

    letter: Callable[[str], str]
    text: Callable[[str], str]
    function: Callable[[str], str]
    number: str
    sign: Callable[[str], str]
    """One of + - × and the comma."""
    negative: str
    gap: str
    """What stands between two factors."""
    brackets: str
    bars: str
    root: str
    fraction: str
    superscript: str
    subscript: str


class _Piece(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    starts_with_digit: bool = False


@dataclass(frozen=True)
class _Term:
    """A signed product over a product, kept apart until it is drawn so that it needs one fraction bar."""

    above: tuple[_Piece, ...]
    below: tuple[_Piece, ...] = ()
    is_negative: bool = False


class _Builder:
    def __init__(self, notation: Notation, formula: Exportable, digits: int) -> None:
        self.notation, self.digits = notation, digits
        symbols = {name: symbol(shown, notation) for name, shown in _shown_names(formula).items()}
        # Two columns must not look alike, as x1 and x_1 would.
        counts = Counter([*symbols.values(), notation.letter("π")])
        self.symbols = {
            name: text if counts[text] == 1 else notation.text(name) for name, text in symbols.items()
        }

    def input(self, name: str) -> _Term:
        # After a bracket in a name, a power would seem to be that of the bracket.
        is_bracketed = self.symbols[name] == self.notation.text(name) and name.endswith((")", "]"))
        return _Term((_Piece(self.symbols[name], Binding.POWER if is_bracketed else Binding.ATOM),))

    def pi(self) -> _Term:
        return _Term((_Piece(self.notation.letter("π")),))

    def number(self, size: float, is_exact: bool) -> _Term:
        write = self.notation
        shown = Decimal(repr(size)).normalize()
        # A rounded number keeps its zeros, so that 1.4996 does not pass for exactly 1.5.
        if not is_exact and len(shown.as_tuple().digits) > self.digits:
            shown = Decimal(f"{size:.{self.digits - 1}e}")
        mantissa, _, exponent = format(shown, "f" if -4 <= shown.adjusted() < 6 else "e").partition("e")
        if not exponent:
            return _Term((_Piece(write.number % mantissa, starts_with_digit=True),))
        power = write.number % abs(int(exponent))
        power = write.negative % power if int(exponent) < 0 else power
        text = write.superscript % (write.number % 10, power)
        text = text if mantissa == "1" else write.number % mantissa + write.sign("×") + text
        return _Term((_Piece(text, Binding.PRODUCT, starts_with_digit=True),))

    def apply(self, operator: Operator, arguments: list[_Term]) -> _Term:
        first, last = arguments[0], arguments[-1]
        is_negative = first.is_negative != last.is_negative
        match operator["name"]:
            case "neg":
                return replace(first, is_negative=not first.is_negative)
            case "*":
                return _Term(first.above + last.above, first.below + last.below, is_negative)
            case "/":
                return _Term(first.above + last.below, first.below + last.above, is_negative)
            case "+" | "-":
                return _Term((self._sum(first, last, last.is_negative != (operator["name"] == "-")),))
        return _Term((self._function(operator, [self.draw(argument) for argument in arguments]),))

    def _sum(self, first: _Term, last: _Term, subtracts: bool) -> _Piece:
        left, right = self.draw(first), self.draw(replace(last, is_negative=False))
        text = left.text + self.notation.sign("-" if subtracts else "+") + self._bound(right, Binding.PRODUCT)
        return _Piece(text, Binding.SUM)

    def _function(self, operator: Operator, pieces: list[_Piece]) -> _Piece:
        write, first = self.notation, pieces[0]
        match operator["name"]:
            case "pow" | "square":
                exponent = pieces[1].text if pieces[1:] else write.number % 2
                text = write.superscript % (self._bound(first, Binding.ATOM), exponent)
                return _Piece(text, Binding.POWER, first.starts_with_digit and first.binding == Binding.ATOM)
            case "sqrt":
                return _Piece(write.root % first.text, Binding.POWER)
            case "abs":
                return _Piece(write.bars % first.text)
            case "gamma":
                return _Piece(write.letter("Γ") + write.brackets % first.text, Binding.POWER)
        name = next((alias for alias in operator["aliases"] if alias in PRINTED_FUNCTIONS), operator["name"])
        inside = write.sign(",").join(piece.text for piece in pieces)
        return _Piece(write.function(name) + write.brackets % inside, Binding.POWER)

    def _bound(self, piece: _Piece, binding: Binding) -> str:
        return piece.text if piece.binding >= binding else self.notation.brackets % piece.text

    def _product(self, factors: tuple[_Piece, ...]) -> _Piece:
        one = self.notation.number % 1
        factors = tuple(factor for factor in factors if factor.text != one) or factors[:1]
        if len(factors) == 1:
            return factors[0]
        first, *rest = sorted(factors, key=lambda factor: not factor.starts_with_digit)
        text = self._bound(first, Binding.PRODUCT)
        for factor in rest:
            text += self.notation.sign("×") if factor.starts_with_digit else self.notation.gap
            text += self._bound(factor, Binding.PRODUCT)
        return _Piece(text, Binding.PRODUCT)

    def draw(self, term: _Term) -> _Piece:
        piece = self._product(term.above)
        if term.below:
            piece = _Piece(
                self.notation.fraction % (piece.text, self._product(term.below).text), Binding.PRODUCT
            )
        if term.is_negative:
            piece = _Piece(self.notation.negative % self._bound(piece, Binding.PRODUCT), Binding.SUM)
        return piece


def _shown_names(formula: Exportable) -> dict[str, str]:
    """Each variable without its unit, unless that is all that tells it from another column."""
    counts = Counter(map(short_name, formula.names))
    return {
        name: short_name(name) if unit_in(name) and counts[short_name(name)] == 1 else name
        for name in formula.variables
    }


def legend(formula: Exportable) -> str:
    """The units that typesetting leaves out, as in `with D (mm), L (m)`, or nothing."""
    shortened = [name for name, shown in _shown_names(formula).items() if shown != name]
    return f"with {', '.join(shortened)}" if shortened else ""


def symbol(name: str, notation: Notation) -> str:
    """A column's name: a letter with its index (`x0`, `theta_max`) as a symbol, and anything else as text."""
    letters = "|".join([*GREEK, *GREEK.values(), "[A-Za-z]"])
    # `C₁` is `C_1` and `ϕ` is `φ`, but `x²` is not `x2`.
    has_power = any(unicodedata.decomposition(letter).startswith("<super>") for letter in name)
    plain = name if has_power else unicodedata.normalize("NFKC", re.sub("[₀-ₜᵢ-ᵥⱼ]+", r"_\g<0>", name))
    if not (match := re.fullmatch(rf"({letters})(?:_?([0-9]+)|_([A-Za-z0-9]+))?", plain)):
        return notation.text(name)
    letter = notation.letter(GREEK.get(match[1], match[1]))
    if match[2] or match[3]:
        return notation.subscript % (
            letter,
            notation.number % match[2] if match[2] else notation.text(match[3]),
        )
    return letter


def typeset(formula: Exportable, notation: Notation, digits: int) -> str:
    """The formula in a notation, with fitted constants cut to `digits` significant digits."""
    builder = _Builder(notation, formula, digits)
    return builder.draw(build(formula, builder)).text
