"""A C99 function, which is also C++."""

from __future__ import annotations

import json
import re
import unicodedata
from typing import TYPE_CHECKING

from eqsift.export.code import CodeBuilder, distinct, words_of
from eqsift.export.tree import build

if TYPE_CHECKING:
    from eqsift.export.exportable import Exportable as Formula

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const
    consteval constexpr constinit continue decltype default delete do double else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
    operator or or_eq private protected public register requires restrict return short signed sizeof static
    static_assert struct switch template this thread_local throw true try typedef typeid typename typeof
    union unsigned using virtual void volatile wchar_t while xor xor_eq errno linux unix i386
    math_errhandling NULL NAN INFINITY MAXFLOAT DOMAIN OVERFLOW UNDERFLOW
"""
_MACRO_PREFIX = re.compile(r"_|M_(?:E|PI|LN|LOG|SQRT|\d)|FP_|HUGE|MATH_|SNAN|[0-9]|$")


def _identifier(alias: str) -> str:
    def in_ascii(letter: re.Match[str]) -> str:
        greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter[0], ""))
        return (greek[2].lower() if greek[1] == "SMALL" else greek[2].title()) if greek else ""

    text = re.sub(r"[^A-Za-z0-9_]", in_ascii, unicodedata.normalize("NFKD", alias.replace("ß", "ss")))
    return f"x{text}" if _MACRO_PREFIX.match(text) else text


def to_c(formula: Formula, name: str = "formula") -> str:
    """The source of a function that takes the formula's variables as doubles."""
    reserved = words_of("c") | set(_KEYWORDS.split())
    if name != _identifier(name) or name in reserved:
        raise ValueError(f"{name!r} cannot name a C function")
    inputs = distinct(
        {column: _identifier(formula.aliases[column]) for column in formula.variables}, reserved
    )
    value = build(formula, CodeBuilder("c", inputs, "3.141592653589793")).text
    # In quotes and escaped, a name can neither end its comment nor continue it on the next line.
    legend = "".join(
        f"// {identifier}: {json.dumps(column, ensure_ascii=not column.isprintable())}\n"
        for column, identifier in inputs.items()
        if identifier != column
    )
    parameters = ", ".join(f"double {identifier}" for identifier in inputs.values()) or "void"
    return f"#include <math.h>\n\n{legend}double {name}({parameters})\n{{\n    return {value};\n}}\n"
