"""LaTeX for math mode. It needs only amsmath."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from eqsift.export.exportable import Exportable
from eqsift.export.typeset import GREEK, PRINTED_FUNCTIONS, Notation, typeset

_LETTERS = {letter: name for name, letter in GREEK.items()}
_COMMANDS = (
    _LETTERS
    | {"φ": "varphi", "ϕ": "phi", "ε": "varepsilon", "ϵ": "epsilon", "ϑ": "vartheta", "ϱ": "varrho"}
    | {"ϖ": "varpi", "ς": "varsigma", "ℓ": "ell", "ħ": "hbar", "ℏ": "hbar", "∆": "Delta", "∂": "partial"}
    | {"∇": "nabla", "∞": "infty", "∑": "sum", "∏": "prod", "∫": "int", "√": "surd", "∝": "propto"}
    | {"≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq", "≡": "equiv", "∓": "mp", "⋅": "cdot", "∙": "cdot"}
    | {"⊙": "odot", "☉": "odot", "⊕": "oplus", "⊥": "perp", "∥": "parallel", "∠": "angle", "∘": "circ"}
    | {"⟨": "langle", "⟩": "rangle", "∗": "ast", "∼": "sim", "~": "sim", "^": "wedge", "\\": "backslash"}
)
_IN_MATH = {sign: rf"{{\{name}}}" for sign, name in _COMMANDS.items()} | {
    "<": "{<}",
    ">": "{>}",
    "|": "{|}",
    "−": "{-}",
    "′": "{}'",
}
_LIKE_LATIN = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο⁄∕", "ABEZHIKMNOPTYXo//")
_ACCENTS = {
    "\u0300": "grave",
    "\u0301": "acute",
    "\u0302": "hat",
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "overline",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u20d7": "vec",
}
_SCRIPTS = {"<sub>": "{}_{%s}", "<super>": "{}^{%s}"}
_LAST_IN_TEXT_FONTS = "\u017f"


def _script_of(character: str) -> str | None:
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])


def _pieces(name: str) -> Iterator[tuple[bool, str]]:
    """Each character, and whether it is still text. What LaTeX's text fonts lack is written as math."""
    for script, run in groupby(name, _script_of):
        characters = "".join(run)
        if script:
            yield False, script % _text(unicodedata.normalize("NFKC", characters))
            continue
        for letter, marks in re.findall(f"(.)([{''.join(_ACCENTS)}]*)", characters):
            plain = unicodedata.normalize("NFKD", letter).translate(_LIKE_LATIN)
            if marks:
                accented = _text(letter)
                for mark in marks:
                    accented = rf"\{_ACCENTS[mark]}{{{accented}}}"
                yield False, accented
            elif letter in _IN_MATH:
                yield False, _IN_MATH[letter]
            elif letter > _LAST_IN_TEXT_FONTS and plain != letter and _is_written_out(plain):
                yield from _pieces(plain)
            else:
                yield True, re.sub(r"[#$%&_{}]", r"\\\g<0>", letter)


def _is_written_out(text: str) -> bool:
    """Whether the parts of a letter can be set, unlike those of a Korean or a Cyrillic one."""
    return all(part <= _LAST_IN_TEXT_FONTS or part in _IN_MATH or part in _ACCENTS for part in text)


def _text(name: str) -> str:
    printable = re.sub(r"[\x00-\x1f\x7f]", " ", unicodedata.normalize("NFC", name))
    runs = [
        (r"\text{%s}" if is_text else "%s") % "".join(piece for _, piece in run)
        for is_text, run in groupby(_pieces(printable), itemgetter(0))
    ]
    return runs[0] if len(runs) == 1 and runs[0].startswith(r"\text") else "{" + "".join(runs) + "}"


LATEX = Notation(
    letter=lambda letter: f"\\{_LETTERS[letter]}" if letter in _LETTERS else letter,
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


def to_latex(formula: Exportable, digits: int) -> str:
    """The formula without dollar signs around it."""
    return typeset(formula, LATEX, digits)
