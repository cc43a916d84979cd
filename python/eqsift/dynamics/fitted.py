"""What the plot and the report read of a fitted `Dynamics`."""

from typing import Any, Protocol

from eqsift import _core
from eqsift.columns.inputs import Floats
from eqsift.dynamics.simulation import Simulator
from eqsift.dynamics.system import System
from eqsift.formula import Formula


class FittedDynamics(Protocol):
    """The estimator imports its plot and its report, so they know it only by this."""

    order: int
    names_: list[str]
    time_name_: str
    input_kinds_: dict[str, str]
    misfits_: list[list[float]]
    _system: System | None

    @property
    def aliases_(self) -> dict[str, str]:
        """Each column's name in expressions."""

    @property
    def estimators_(self) -> list[Any]:
        """The search for each rate."""

    @property
    def formulas_(self) -> list[Formula]:
        """The pick for each rate."""

    def _is_as_fitted(self) -> bool: ...
    def _simulator(self, trees: list[_core.Formula], times: Floats, inputs: Any) -> Simulator: ...
    def _verdicts(self) -> list[str]: ...
