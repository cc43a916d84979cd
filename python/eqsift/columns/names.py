"""Column names: the units in them, and aliases for those that cannot stand in a Python expression."""

import difflib
import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from eqsift import _core

_RESERVED = frozenset([*_core.reserved_names(), *keyword.kwlist, "__debug__", "__builtins__"])
_WITH_NOTE = re.compile(r"(.*?\S)(\s*)(?:[(（]((?:[^()（）]|\([^()]*\))+)[)）]|\[([^][]+)\])")
ELAPSED = re.compile(
    r"(.*) \((d|h|min|s) since ((?:\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}) \d\d:\d\d:\d\d(?: UTC)?)"
    r"(?:, (day|month) first)?\)"
)
"""The name of an input that was made from dates: their column, the unit, the origin and their order."""
VARIABLE = r"(?<![\w.])[^\W\d]\w*+(?!\s*[(.])"
"""A name in a formula that is not a function's."""


INDEXED = r"(?<![\w.])([^\W\d]\w*+)\s*\[([^][]+)\]"
"""A constant with its category or level, as in `Vm[state]`."""


def default_names(count: int) -> list[str]:
    """The names of an array's columns: `x0`, `x1`, ..."""
    return [f"x{index}" for index in range(count)]


def without_indexes(text: str) -> str:
    """`Vm*x` for `Vm[state]*x`."""
    return re.sub(INDEXED, r"\1", text)


def short_name(name: str) -> str:
    """A name without the brackets at its end: `Area` for `Area (m2)`."""
    match = _WITH_NOTE.fullmatch(name)
    return match[1] if match else name


def unit_in(name: str) -> str | None:
    """The unit in `Conc (mg/L)` or `Conc[mg/L]`. Without a space, as in `log(T)`, there is none."""
    match = _WITH_NOTE.fullmatch(name)
    return (match[4] or match[3]).strip() if match and (match[2] or name[-1] != ")") else None


def _loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def match_name(typed: str, names: Sequence[str], listed: Sequence[str] = ()) -> str:
    """The one of `names` that is meant. Another letter case, no unit, or the alias will do if only one fits.

    A refusal lists the names, or `listed` if that is given.
    """
    if typed in names:
        return typed
    alike = [name for name in names if _loosely(name) == _loosely(typed)]
    alike = alike or [name for name in names if short_name(name) == typed]
    alike = alike or [name for name in names if _loosely(short_name(name)) == _loosely(typed)]
    alike = alike or [name for name in names if _spell(name) == typed]
    if len(alike) == 1:
        return alike[0]
    if close := alike or difflib.get_close_matches(typed, names):
        raise ValueError(f"there is no column {typed!r}; did you mean {' or '.join(map(repr, close))}?")
    names = listed or names
    shown = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
    raise ValueError(f"there is no column {typed!r}; the columns are {shown}")


def same_column(name: str, offered: Sequence[str], siblings: Sequence[str]) -> str | None:
    """The one of `offered` that is the column `name`, perhaps in another unit, as `t (ms)` is `t (s)`.

    None of the name's `siblings` can stand in for it.
    """

    def stem(column: str) -> str:
        return short_name(column) if unit_in(column) else column

    if name in offered:
        return name
    alike = [column for column in offered if column not in siblings and stem(column) == stem(name)]
    return alike[0] if len(alike) == 1 else None


def check_distinct(names: Sequence[str]) -> None:
    """Refuse a name that stands twice."""
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise ValueError(f"{count} columns are named {name!r}; give each its own name")


def safe_aliases(names: Sequence[str]) -> dict[str, str]:
    """Map each name to a distinct identifier, in order. A name that is already safe maps to itself."""
    check_distinct(names)
    spelled = [_spell(name) or f"x{index}" for index, name in enumerate(names)]
    taken = {name for name, alias in zip(names, spelled, strict=True) if name == alias}
    aliases = {}
    for name, stem in zip(names, spelled, strict=True):
        alias, number = stem, 1
        while name != stem and alias in taken:
            number += 1
            alias = f"{stem.rstrip('_')}_{number}"
        taken.add(alias)
        aliases[name] = alias
    return aliases


def short_aliases(aliases: dict[str, str]) -> dict[str, str]:
    """For each alias of a name that ends in brackets, how the name is spelled without them."""
    return {alias: _spell(short) for name, alias in aliases.items() if (short := short_name(name)) != name}


def where(spellings: dict[str, str]) -> str:
    """What stands for each column that does not stand for itself, or nothing."""
    renamed = [f"{short} is {name!r}" for name, short in spellings.items() if short != name]
    return f"where {', '.join(renamed)}" if renamed else ""


def _spell(name: str) -> str:
    # Python normalises identifiers, so to it the micro sign is the letter mu, and `x²` would be `x2`.
    name = unicodedata.normalize("NFKC", name)
    if elapsed := ELAPSED.fullmatch(name):
        name = f"{elapsed[1]} {elapsed[2]}"
    if not (name.isidentifier() and re.fullmatch(r"\w+", name)):
        words = re.findall(r"[^\W_]+", "".join(c if f"_{c}".isidentifier() else " " for c in name))
        name = "_".join(words)
        if name and not name.isidentifier():
            name = f"x_{name}"
    return f"{name}_" if name in _RESERVED else name
