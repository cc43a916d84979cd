"""Values as JSON holds them, and the checked way back."""

import math
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import numpy as np

from eqsift.formula import Formula

_NOT_FINITE = ("nan", "inf", "-inf")


def exactly(number: float) -> float | str:
    """A number that is not finite as its text, which `field` reads back."""
    return number if math.isfinite(number) else repr(number)


def _or_none(number: float) -> float | None:
    return number if math.isfinite(number) else None


def as_plain(value: Any, number: Callable[[float], Any] = _or_none) -> Any:
    """Data as JSON holds them, with each float put through `number`. A TypeError shows what is not data."""
    match value:
        case Formula():
            return str(value)
        case np.ndarray() | np.generic():
            return as_plain(value.tolist(), number)
        case float():
            return number(value)
        case Mapping():
            return {key: as_plain(item, number) for key, item in value.items()}
        case list() | tuple():
            return [as_plain(item, number) for item in value]
        case set() | frozenset():
            return as_plain(sorted(value, key=str), number)
        case None | int() | str():
            return value
    raise TypeError(repr(value))


def field(parent: Any, key: str, kind: Any) -> Any:
    """`parent[key]`, checked against a type such as `int`, `float | None` or `dict[str, float]`."""
    if not isinstance(parent, dict) or key not in parent:
        raise ValueError(f"{key!r} is missing")
    return _checked(parent[key], key, kind)


def fields(parent: Any, kinds: Mapping[str, Any]) -> dict[str, Any]:
    """The `field` for each of several keys."""
    return {key: field(parent, key, kind) for key, kind in kinds.items()}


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
