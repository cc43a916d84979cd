"""Values of a JSON document, each checked against its type."""

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

_NOT_FINITE = ("nan", "inf", "-inf")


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
