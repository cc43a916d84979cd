"""The options that depend on the table or need Python to read them, as plain data for the engine."""

import json
import math
import re
from collections.abc import Container, Mapping
from typing import Any

from eqsift import _core
from eqsift.columns.names import VARIABLE, short_aliases
from eqsift.columns.units import engine_units
from eqsift.formula import Formula
from eqsift.search.options import SearchOptions, plain
from eqsift.search.training import Training


def engine_knowledge(options: SearchOptions, training: Training) -> dict[str, Any]:
    """What was set of the template, bounds, guesses, units, required columns, loss and error bars."""
    aliases, known = training.aliases, dict[str, Any]()
    if isinstance(options.template, str):
        known["template"] = _with_aliases(options.template, aliases, options.constants or ())
    if (bounds := bounds_of(options)) is not None:
        known |= plain("bounds", _bounds(bounds))
    if options.guesses is not None:
        guesses = [options.guesses] if isinstance(options.guesses, str | Formula) else options.guesses
        known["guesses"] = [_with_aliases(str(guess), aliases, options.constants or ()) for guess in guesses]
    if isinstance(options.structure, Mapping) and "required" in options.structure:
        required = options.structure["required"]
        names = [required] if isinstance(required, str) else plain("structure", required)
        names = [aliases.get(name, name) for name in names] if isinstance(names, list) else names
        known["structure"] = plain("structure", {**options.structure, "required": names})
    if options.units is not None or options.target_unit is not None:
        known["units"] = engine_units(options.units, options.target_unit, aliases)
        known["units"]["dimensional_constants"] = bool(options.dimensional_constants)
    if callable(options.loss):
        # The engine gets the function with the table. Its name lets a checkpoint tell another loss.
        known["loss"] = f"the function {getattr(options.loss, '__qualname__', type(options.loss).__name__)}"
    elif options.loss is not None:
        known["loss"] = plain("loss", options.loss)
    if training.known_errors:
        known["known_errors"] = True
    return known


def bounds_of(options: SearchOptions, constants: Container[str] | None = None) -> Any:
    """The user's bounds, over those that a named form has for its constants, or for these of them."""
    own = getattr(options.template, "bounds", {})
    own = {name: ends for name, ends in own.items() if constants is None or name in constants}
    return own | dict(options.bounds or {}) if own else options.bounds


def has_function_to_find(options: SearchOptions, training: Training) -> bool:
    """Whether the template is more than a curve to fit."""
    settings = options._engine_options(0) | engine_knowledge(options, training)
    return _core.has_function_to_find(json.dumps(settings), training.identifiers)


def _with_aliases(text: str, aliases: dict[str, str], constants: Container[str]) -> str:
    """Read `Area` as the column `Area (m2)`, unless the text also has that column's alias."""
    words = set(re.findall(VARIABLE, text))
    unused = {alias: short for alias, short in short_aliases(aliases).items() if alias not in words}

    def column(match: re.Match[str]) -> str:
        word = match[0]
        if word in constants or word in aliases.values():
            return word
        exact = [alias for alias, short in unused.items() if short == word]
        alike = [
            a for a, short in unused.items() if short.casefold() == word.casefold() and short not in words
        ]
        if len(exact) > 1 or alike:
            meant = " or ".join(map(repr, exact or alike))
            raise ValueError(
                f"{word!r} looks like a column: did you mean {meant}? If it is a constant, rename it"
            )
        return exact[0] if exact else word

    return re.sub(VARIABLE, column, text)


def _bounds(bounds: Any) -> dict[str, Any]:
    """The bounds that are numbers, and the pairs of constants that the others keep in order."""
    numbers, orders = {}, []
    try:
        for name, (low, high) in bounds.items():
            ends = [(low, -math.inf), (high, math.inf)]
            numbers[name] = [None if isinstance(end, str) or end == far else end for end, far in ends]
            orders += [[low, name]] * isinstance(low, str) + [[name, high]] * isinstance(high, str)
    except (AttributeError, TypeError, ValueError):
        raise ValueError('bounds must give (lowest, highest) by name, as in {"b": (0, None)}') from None
    return {"bounds": numbers, "orders": orders}
