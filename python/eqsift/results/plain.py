"""Values as JSON holds them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from eqsift.formula import Formula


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
