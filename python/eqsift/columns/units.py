"""Units as exponents for the engine, and converting a column from one unit to another."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.columns.stamps import Clock
from eqsift.columns.unit_spelling import MAX_LENGTH, Unit, read_unit, registry

_DIFFERENCE = re.compile(r"^d_?[A-Z]|[Δ∆δ]|(?i:delta|diff|rise|drop|change|error|sigma)")


def engine_units(units: Any, target_unit: Any, aliases: Mapping[str, str]) -> dict[str, Any]:
    """`units` maps names to units, or lists one for each column."""
    if units is None or target_unit is None:
        raise ValueError('units and target_unit go together; give "1" for a quantity that has none')
    if not isinstance(units, Mapping):
        if isinstance(units, str) or not isinstance(units, Sequence) or len(units) != len(aliases):
            raise ValueError(f"units must map names to units, or list one for each of {len(aliases)} columns")
        units = dict(zip(aliases, units, strict=True))
    units = {name: clock.unit for name in aliases if (clock := Clock.named(name))} | dict(units)
    inputs = {aliases.get(name, name): _exponents(unit, repr(name)) for name, unit in units.items()}
    return {"inputs": inputs, "target": _exponents(target_unit, "the target")}


def stated_units(units: Any, target_unit: Any, aliases: Mapping[str, str], target: str) -> dict[str, str]:
    """The options `units` and `target_unit` as text, by the name of each column that they cover."""
    units = units_as_text(units)
    if not isinstance(units, Mapping):
        units = dict(zip(aliases, units if isinstance(units, list) else (), strict=False))
    named = {name: units.get(name, units.get(alias)) for name, alias in aliases.items()}
    named[target] = units_as_text(target_unit)
    return {name: unit for name, unit in named.items() if unit and isinstance(unit, str)}


def units_as_text(units: Any) -> Any:
    """A unit, or a list or a mapping of them, with pint's objects spelled out."""
    if hasattr(units, "dimensionality"):
        return f"{getattr(units, 'units', units):D}"
    if isinstance(units, Mapping):
        return {name: units_as_text(unit) for name, unit in units.items()}
    return list(map(units_as_text, units)) if isinstance(units, list | tuple) else units


def unit_of(text: Any, owner: str) -> Unit:
    """The unit that `text` spells, or a refusal that names its `owner`."""
    text = "" if text is None else str(text).strip()
    try:
        return read_unit(text)
    except ValueError as error:
        raise ValueError(f"cannot read {text[:MAX_LENGTH]!r}, the unit of {owner}: {error}") from None


def converted(
    values: NDArray[np.float64], name: str, given: str | None, wanted: str | None, is_scale: bool = False
) -> NDArray[np.float64]:
    """A column in the `wanted` unit. Where either unit is unknown, it is taken to be in that already.

    If `is_scale`, the values are points on the unit's scale, whatever the column's name suggests.
    """
    if not given or not wanted or given == wanted:
        return values
    refusal = f"{name!r} is in {given}, but must be in {wanted}"
    try:
        source, goal = unit_of(given, repr(name)), unit_of(wanted, repr(name))
    except (ValueError, ModuleNotFoundError) as error:
        raise ValueError(f"{refusal}; {error}") from None
    units = registry()
    start, end = (units.parse_units(str(Unit(unit.powers))) for unit in (source, goal))
    # To pint a turn is 2π and an angle has no dimension, so it would make 60 rpm 6.28 Hz.
    if units.get_root_units(start, check_nonmult=False)[1] != units.get_root_units(end, check_nonmult=False)[
        1
    ] or (source.basis and goal.basis and source.basis != goal.basis):
        raise ValueError(f"{refusal}, and the one cannot be converted to the other")
    if not is_scale and _DIFFERENCE.search(name) and units.convert(0.0, start, end):
        raise ValueError(f"{refusal}; convert it yourself, since it may be a difference, which has no offset")
    if source != goal:
        logging.getLogger("eqsift").warning("converted %r from %s to %s", name, given, wanted)
    return np.asarray(units.convert(values * source.factor, start, end) / goal.factor)


def error_bars_in(
    bars: NDArray[np.float64], name: str, given: str | None, wanted: str | None
) -> NDArray[np.float64]:
    """Error bars in the `wanted` unit. Brackets that hold no unit, as in `SD (n=3)`, are passed over."""
    if not given or not wanted or given == wanted:
        return bars
    try:
        read_unit(given), read_unit(wanted)
    except (ValueError, ModuleNotFoundError):
        return bars
    zero, one = converted(np.array([0.0, 1.0]), name, given, wanted, is_scale=True)
    return np.asarray(bars * (one - zero))


def _exponents(unit: Any, owner: str) -> dict[str, dict[str, float]]:
    units, factor = registry(), 1.0
    if hasattr(unit, "dimensionality"):  # it may come from a registry with more definitions
        powers, dimensions = dict((1 * unit).unit_items()), unit.dimensionality
    else:
        read = unit_of(unit, owner)
        powers, factor = read.powers, read.factor
        dimensions = units.get_dimensionality(units.UnitsContainer(powers))
        logging.getLogger("eqsift").info("read %r, the unit of %s, as %s", unit, owner, read)
    symbols = {units.get_symbol(name) if name in units else name: float(p) for name, p in powers.items()}
    return {
        "dimensions": {name: float(power) for name, power in dimensions.items()},
        "symbols": symbols | ({f"{factor:g}": 1.0} if factor != 1 else {}),
    }
