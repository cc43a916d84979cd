"""Safe aliases for column names that cannot stand in a Python expression."""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from eqsift import _core

_RESERVED = frozenset([*_core.reserved_names(), *keyword.kwlist, "__debug__", "__builtins__"])


def default_names(count: int) -> list[str]:
    """The names of an array's columns: `x0`, `x1`, ..."""
    return [f"x{index}" for index in range(count)]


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


def _spell(name: str) -> str:
    # Python normalises identifiers, so to it the micro sign is the letter mu, and `x²` would be `x2`.
    name = unicodedata.normalize("NFKC", name)
    if not (name.isidentifier() and re.fullmatch(r"\w+", name)):
        words = re.findall(r"[^\W_]+", "".join(c if f"_{c}".isidentifier() else " " for c in name))
        name = "_".join(words)
        if name and not name.isidentifier():
            name = f"x_{name}"
    return f"{name}_" if name in _RESERVED else name
