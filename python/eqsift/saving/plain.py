"""Values as JSON holds them, and the checked way back."""

import math
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import numpy as np

from eqsift.formula import Formula

_NOT_FINITE = ("nan", "inf", "-inf")


def as_plain(value: Any, *, exact: bool = False) -> Any:
    """Data as JSON holds them. A number that is not finite becomes None or, if `exact`, its text."""
    match value:
        case Formula():
            return str(value)
        case np.ndarray() | np.generic():
            return as_plain(value.tolist(), exact=exact)
        case float():
            return value if math.isfinite(value) else repr(value) if exact else None
        case dict():
            return {key: as_plain(item, exact=exact) for key, item in value.items()}
        case list() | tuple() | set() | frozenset():
            return [as_plain(item, exact=exact) for item in value]
        case None | int() | str():
            return value
    raise TypeError(f"{value!r} is not plain data")


def field(parent: Any, key: str, kind: Any) -> Any:
    """`parent[key]`, checked against a type such as `int`, `float | None` or `dict[str, float]`."""
    if not isinstance(parent, dict) or key not in parent:
        raise ValueError(f"{key!r} is missing")
    return _checked(parent[key], key, kind)


def _checked(value: Any, key: str, kind: Any) -> Any:
    outer, inner = get_origin(kind) or kind, get_args(kind)
    if outer is UnionType:
        return None if value is None and NoneType in inner else _checked(value, key, inner[0])
    if kind is float and (type(value) is int or value in _NOT_FINITE):
        return float(value)
    if type(value) is not outer:
        raise ValueError(f"{key!r} should be of type {outer.__name__}, but is {value!r:.40}")
    if inner and isinstance(value, dict):
        return {name: _checked(item, name, inner[1]) for name, item in value.items()}
    return [_checked(item, key, inner[0]) for item in value] if inner else value
