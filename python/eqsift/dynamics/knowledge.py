"""What the user knows of a system, as the options of the search for each rate."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from eqsift.columns.names import VARIABLE, match_name, safe_aliases
from eqsift.columns.units import units_as_text


class Knowledge:
    """The states of a system, with the template and the unit of each one's rate."""

    def __init__(self, options: Any, variables: list[str], inputs: list[str], time_unit: str | None) -> None:
        if options.order not in (1, 2):
            raise ValueError(f"order must be 1 or 2, not {options.order!r}")
        spelled = safe_aliases(variables + inputs)
        velocities = [f"{spelled[name]}_dot" for name in variables] if options.order == 2 else []
        if taken := set(velocities) & set(spelled.values()):
            raise ValueError(f"{min(taken)!r} is the name of a velocity at order 2; rename that column")
        self.states = variables + velocities
        self.aliases = safe_aliases(self.states + inputs)
        self.given_rates = len(velocities)
        """So many of the first states have a velocity as their rate."""
        self.are_constants_shared = isinstance(options.template, Mapping)
        self.templates = [*velocities, *self._templates(options.template, variables)]
        self._time_unit, self._units = time_unit, options.units
        if options.units is not None:
            self._units = _by_name(options.units, variables + inputs)
            for name, velocity in zip(variables, velocities, strict=False):
                self._units[velocity] = self._rate_unit(name)
        self._bounds = options.bounds
        if isinstance(options.bounds, Mapping):
            for name in options.bounds.keys() - set().union(*map(self.words, range(len(self.states)))):
                raise ValueError(f"bounds names {name!r}, which no template holds")

    def _templates(self, template: Any, variables: list[str]) -> list[Any]:
        if not isinstance(template, Mapping):
            return [template] * len(variables)
        templates = [None] * len(variables)
        for name, form in template.items():
            variable = self.states.index(match_name(name, self.states)) % len(variables)
            if templates[variable] is not None:
                raise ValueError(f"template has two equations for {variables[variable]!r}")
            templates[variable] = form
        return templates

    def _rate_unit(self, name: str) -> str:
        units = {self.aliases.get(column, column): unit for column, unit in self._units.items()}
        return f"({units_as_text(units.get(self.aliases[name])) or 1})/({self._time_unit})"

    def words(self, state: int) -> set[str]:
        """The names in a rate's template."""
        return set(re.findall(VARIABLE, str(self.templates[state] or "")))

    def apply(self, state: int, search: Any) -> None:
        """Set the options of the search for one rate."""
        search.template, search.units = self.templates[state], self._units
        if self._units is not None:
            search.target_unit = self._rate_unit(self.states[state])
        if isinstance(self._bounds, Mapping):
            search.bounds = {name: ends for name, ends in self._bounds.items() if name in self.words(state)}
            search.bounds = search.bounds or None
        if state < self.given_rates:
            for name in ("guesses", "structure", "preset", "preset_settings", "callback", "client"):
                setattr(search, name, None)
        # A spline's errors are smooth, so the slopes show neither the noise nor blunders. Their weights do.
        if search.loss is None and search.preset is None:
            search.loss = "squared"


def _by_name(units: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(units, Mapping):
        return dict(units)
    if isinstance(units, str) or len(units) != len(names):
        raise ValueError(f"units must give a unit by name, or list one for each of {', '.join(names)}")
    return dict(zip(names, units, strict=True))
