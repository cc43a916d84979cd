"""LaTeX for math mode. It needs only amsmath."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from eqsift.export.typeset import GREEK, PRINTED_FUNCTIONS, Notation, typeset

if TYPE_CHECKING:
    from eqsift.export.exportable import Exportable as Formula

_IN_MATH = {letter: rf"{{\{name}}}" for name, letter in GREEK.items()} | {
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "<": "{<}",
    ">": "{>}",
    "|": "{|}",
    "−": "{-}",
    "⁻": "{}^{-}",
}


def _escaped(text: str) -> str:
    return re.sub(r"[#$%&_{}]", r"\\\g<0>", text)


def _text(name: str) -> str:
    """Characters that LaTeX's text fonts lack stand between the runs of text."""
    parts = re.split(f"([{re.escape(''.join(_IN_MATH))}])", re.sub(r"[\x00-\x1f\x7f]", " ", name))
    escaped = [_IN_MATH.get(part) or rf"\text{{{_escaped(part)}}}" for part in parts if part]
    return escaped[0] if len(escaped) == 1 else "{" + "".join(escaped) + "}"


LATEX = Notation(
    letter=lambda letter: _IN_MATH.get(letter, letter).strip("{}"),
    text=_text,
    function=lambda name: f"\\{name}" if name in PRINTED_FUNCTIONS else rf"\operatorname{{{name}}}",
    number="%s",
    sign=lambda sign: {"×": r" \times ", ",": ", "}.get(sign, f" {sign} "),
    negative="-%s",
    gap=r" \, ",
    brackets=r"\left(%s\right)",
    bars=r"\left|%s\right|",
    root=r"\sqrt{%s}",
    fraction=r"\frac{%s}{%s}",
    superscript="%s^{%s}",
    subscript="%s_{%s}",
)


def to_latex(formula: Formula, digits: int) -> str:
    """The formula without dollar signs around it."""
    return typeset(formula, LATEX, digits)
