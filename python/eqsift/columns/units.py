"""Units, read by pint, as exponents for the engine."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from eqsift.columns.stamps import Clock
from eqsift.system.extras import require

_MAX_LENGTH = 100
# pint works out the arithmetic in a unit's text, and a tower of powers would take for ever.
_PLAIN_POWER = re.compile(
    r"(\*\*|\^)\s*(-?\d{1,2}(\.\d+)?|\(\s*-?\d{1,2}(\.\d+)?\s*(/\s*\d{1,2}\s*)?\))(?![\d.]|\s*(\*\*|\^))"
)


def engine_units(units: Any, target_unit: Any, aliases: Mapping[str, str]) -> dict[str, Any]:
    """`units` maps names to units, or lists one for each column."""
    if units is None or target_unit is None:
        raise ValueError('units and target_unit go together; give "1" for a quantity that has none')
    if not isinstance(units, Mapping):
        if isinstance(units, str) or not isinstance(units, Sequence) or len(units) != len(aliases):
            raise ValueError(f"units must map names to units, or list one for each of {len(aliases)} columns")
        units = dict(zip(aliases, units, strict=True))
    units = {name: clock.unit for name in aliases if (clock := Clock.named(name))} | dict(units)
    inputs = {aliases.get(name, name): _read(unit, repr(name)) for name, unit in units.items()}
    return {"inputs": inputs, "target": _read(target_unit, "the target")}


def units_as_text(units: Any) -> Any:
    """A unit, or a list or a mapping of them, with pint's objects spelled out."""
    if hasattr(units, "dimensionality"):
        return f"{getattr(units, 'units', units):D}"
    if isinstance(units, Mapping):
        return {name: units_as_text(unit) for name, unit in units.items()}
    return list(map(units_as_text, units)) if isinstance(units, list | tuple) else units


@functools.cache
def _registry() -> Any:
    return require("pint", "units").UnitRegistry()


def _read(unit: Any, owner: str) -> dict[str, dict[str, float]]:
    registry, text = _registry(), units_as_text(unit)
    text = "" if text in (None, "-") else str(text).strip()
    # Headers write m2 and s-1.
    text = re.sub(r"(?<=[^\W\d_])(-?\d)\b(?!\.)", r"**\1", text)
    try:
        if len(text) > _MAX_LENGTH or re.search(r"\*\*|\^", _PLAIN_POWER.sub("", text)):
            raise ValueError("it is too long, or a power in it is not a small number")
        # A user's own pint unit may come from a registry with more definitions.
        parsed = unit if hasattr(unit, "dimensionality") else registry.parse_units(text)
        powers = dict((1 * parsed).unit_items())
    except Exception as error:  # pint raises whatever its tokenizer and Python's arithmetic do
        raise ValueError(f"cannot read {text[:_MAX_LENGTH]!r}, the unit of {owner}: {error}") from None
    symbol = {name: registry.get_symbol(name) if name in registry else name for name in powers}
    return {
        "dimensions": {name: float(power) for name, power in parsed.dimensionality.items()},
        "symbols": {symbol[name]: float(power) for name, power in powers.items()},
    }
