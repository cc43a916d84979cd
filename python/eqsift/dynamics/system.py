"""The constants and the starts of a fitted system."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.results.summary import _with_error
from eqsift.saving.fields import fields, without_defaults

_KEYS: dict[str, Any] = {
    "picks": list[int],
    "forms": list[str],
    "constants": dict[str, float],
    "standard_errors": dict[str, float],
    "starts": list[list[float]],
    "covariances": list[list[float]],
}


@dataclass(frozen=True)
class System:
    """What fitting the trajectory leaves, beyond the equations."""

    picks: list[int]
    """The member of each front that it is about."""
    forms: list[str]
    """Those with their constants by name."""
    constants: dict[str, float]
    """The fitted ones, and then any that were given."""
    standard_errors: dict[str, float]
    starts: list[list[float]]
    """The state at the first time of each run."""
    covariances: list[list[float]]
    """For each run, that of the fitted constants and then its start, row by row."""

    def describe(self) -> dict[str, Any]:
        """As plain data."""
        return without_defaults(vars(self), _KEYS)

    @classmethod
    def read(cls, entry: Any, states: int, aliases: list[str]) -> "System":
        """From a document that may be damaged."""
        system = cls(**fields(entry, _KEYS))
        size = len(system.standard_errors) + states
        if not (
            {len(system.picks), len(system.forms), *map(len, system.starts)} == {states}
            and [size * size] * max(len(system.starts), 1) == list(map(len, system.covariances))
            and list(system.constants)[: size - states] == list(system.standard_errors)
        ):
            raise ValueError("the system's constants, starts and covariances do not agree")
        system.trees(aliases)
        return system

    def trees(self, aliases: list[str]) -> list[_core.Formula]:
        """The rates, over the states, the inputs and then the constants."""
        return [_core.Formula(form, [*aliases, *self.constants]) for form in self.forms]

    def covariance(self, run: int) -> Any:
        """That of the fitted constants and then one run's start."""
        return np.reshape(self.covariances[run], (-1, len(self.standard_errors) + len(self.forms)))

    def constant_rows(self) -> list[tuple[str, str]]:
        """Each constant, with its value to the digits that its standard error warrants."""
        errors = self.standard_errors
        return [(name, _with_error(value, errors.get(name))) for name, value in self.constants.items()]

    def start_rows(self, names: list[str], run: int) -> list[tuple[str, str]]:
        """The same for the states at the start of a run."""
        errors = np.sqrt(np.abs(np.diag(self.covariance(run))))[-len(names) :]
        return list(zip(names, map(_with_error, self.starts[run], errors), strict=True))
