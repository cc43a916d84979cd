"""A C99 function, which is also C++."""

import json
import re
import unicodedata
from collections.abc import Mapping

from eqsift.export.code import CodeBuilder, distinct, words_of
from eqsift.export.exportable import Exportable
from eqsift.export.levels import Lookup, arguments
from eqsift.export.tree import build

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const
    consteval constexpr constinit continue decltype default delete do double else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
    operator or or_eq private protected public register requires restrict return short signed sizeof static
    static_assert struct switch template this thread_local throw true try typedef typeid typename typeof
    union unsigned using virtual void volatile wchar_t while xor xor_eq errno linux unix i386
    math_errhandling NULL NAN INFINITY MAXFLOAT DOMAIN OVERFLOW UNDERFLOW
"""
# What <math.h> declares in C23, POSIX, glibc and C++. Each also has variants for other types, such as `sinf`.
_MATH_NAMES = """
    a?(sin|cos|tan)(h|pi)? atan2(pi)? sincos exp(2|10)?(m1)? log(2|10)?(p1)? log1p i?logb llogb
    pow(n|r|10)? rootn compoundn r?sqrt cbrt hypot erfc? [lt]?gamma [jy][01n] ceil floor trunc
    l?l?(rint|round) roundeven nearbyint u?fromfpx? fmod modf remainder remquo drem frexp ldexp scalbl?n
    scalb significand copysign nan fdim fma next(after|toward|up|down) f?abs
    f(min|max)(mag|imum(_mag)?(_num)?)? finite fpclassify signbit canonicalize
    is(finite|inf|nan|normal|subnormal|zero|signaling|canonical|eqsig|unordered|(less|greater)(equal)?|lessgreater)
    totalorder(mag)? [gs]etpayload(sig)? (d|f([0-9]+x?)?)(add|sub|mul|div|fma|sqrt) (float|double)_t
    signgam main std
"""
_TAKEN_NAME = re.compile(rf"({'|'.join(_MATH_NAMES.split())})(l|f(\d+x?)?)?(_r)?")
_FLOORED_MOD = """#ifndef FLOORED_MOD_DEFINED
#define FLOORED_MOD_DEFINED
// The remainder with the sign of the divisor.
static double floored_mod(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
#endif

"""
_MACRO_PREFIX = re.compile(r"_|M_(?:E|PI|LN|LOG|SQRT|\d)|FP_|HUGE|MATH_|FLOORED_MOD|SNAN|[0-9]|$")


def _identifier(alias: str) -> str:
    def in_ascii(letter: re.Match[str]) -> str:
        greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter[0], ""))
        return (greek[2].lower() if greek[1] == "SMALL" else greek[2].title()) if greek else ""

    text = re.sub(r"[^A-Za-z0-9_]", in_ascii, unicodedata.normalize("NFKD", alias.replace("ß", "ss")))
    return f"x{text}" if _MACRO_PREFIX.match(text) else text


def to_c(formula: Exportable, name: str, lookups: Mapping[str, Lookup]) -> str:
    """The source of a function that takes the formula's variables as doubles, and its levels by number."""
    reserved = words_of("c") | set(_KEYWORDS.split())
    if _TAKEN_NAME.fullmatch(name):
        raise ValueError(
            f"{name!r} cannot name the function, as C or its math.h has that name: try '{name}_fit'"
        )
    if name != _identifier(name) or name in reserved:
        raise ValueError(f"{name!r} cannot name a C function")
    taken, levels = (
        arguments(formula.variables, lookups),
        {own.column: own.levels for own in lookups.values()},
    )
    inputs = distinct(
        {column: _identifier(formula.aliases[column]) for column in [*taken, *lookups]}, reserved
    )
    tables = ""
    for constant, lookup in lookups.items():
        own, level, count = inputs[constant], inputs[lookup.column], len(lookup.values)
        values = ", ".join(map(repr, [*lookup.values, lookup.typical]))
        tables += f"    static const double {own}[] = {{{values}}};\n"
        inputs[constant] = f"{own}[{level} >= 0 && {level} < {count} ? {level} : {count}]"
    value = build(formula, CodeBuilder("c", inputs, "3.141592653589793")).text
    # In quotes and escaped, a name can neither end its comment nor continue it on the next line.
    legend = "".join(
        f"// {identifier}: {json.dumps(column, ensure_ascii=not column.isprintable())}\n"
        for column, identifier in inputs.items()
        if identifier != column and column in taken
    )
    for column, labels in levels.items():
        numbered = ", ".join(f"{index} is {json.dumps(label)}" for index, label in enumerate(labels))
        legend += f"// In {inputs[column]}, {numbered}, and any other number is a typical level.\n"
    parameters = (
        ", ".join(f"{'int' if column in levels else 'double'} {inputs[column]}" for column in taken) or "void"
    )
    helper = _FLOORED_MOD if "floored_mod(" in value else ""
    function = f"double {name}({parameters})\n{{\n{tables}    return {value};\n}}\n"
    return f"#include <math.h>\n\n{helper}{legend}{function}"
