"""Values of a JSON document, each checked against its type."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from eqsift.results.plain import as_plain, exactly

_NOT_FINITE = ("nan", "inf", "-inf")


@dataclass(frozen=True)
class Default:
    """The type of a key that may be left out, and the value that it then has."""

    kind: Any
    value: Any


def without_defaults(values: Mapping[str, Any], kinds: Mapping[str, Any]) -> dict[str, Any]:
    """What `fields` reads back as these values."""
    return {
        key: as_plain(values[key], exactly)
        for key, kind in kinds.items()
        if not (isinstance(kind, Default) and values[key] == kind.value)
    }


def field(parent: Any, key: str, kind: Any) -> Any:
    """`parent[key]`, checked against a type such as `int`, `float | None` or `dict[str, float]`."""
    if isinstance(kind, Default):
        if isinstance(parent, dict) and key not in parent:
            return deepcopy(kind.value)
        kind = kind.kind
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
    if not isinstance(value, outer) or (outer is int and isinstance(value, bool)):
        raise ValueError(f"{key!r} should be of type {outer.__name__}, but is {value!r:.40}")
    if inner and isinstance(value, dict):
        return {name: _checked(item, name, inner[1]) for name, item in value.items()}
    return [_checked(item, key, inner[0]) for item in value] if inner else value
