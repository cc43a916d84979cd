"""Differential equations from time series."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from eqsift import _core
from eqsift.columns.inputs import Floats, as_columns, as_vector
from eqsift.columns.names import match_name, unit_in, where
from eqsift.columns.stamps import Clock
from eqsift.columns.units import units_as_text
from eqsift.dynamics.budget import Budget
from eqsift.dynamics.inputs import KINDS, drives
from eqsift.dynamics.joint import JointFit, Slopes
from eqsift.dynamics.knowledge import Knowledge
from eqsift.dynamics.series import Run, Series, are_dates
from eqsift.dynamics.simulation import Simulator
from eqsift.dynamics.system import System
from eqsift.dynamics.verdict import verdict
from eqsift.estimators.base import FormulaEstimator
from eqsift.estimators.regressor import SymbolicRegressor
from eqsift.estimators.targets import Searches
from eqsift.results.fitted import check_fitted, is_fitted
from eqsift.results.plain import as_plain, exactly
from eqsift.saving.fields import Default, field
from eqsift.saving.options import describe_options
from eqsift.search.options import _suggesting


@_suggesting
@dataclass(kw_only=True, eq=False, repr=False)
class Dynamics(FormulaEstimator, BaseEstimator):  # type: ignore[misc]
    """Finds `dx/dt = f(x, u)` for the variables of one or more time series, and simulates the result.

    It takes the options of `SymbolicRegressor`. With `units`, the unit of time is passed to `fit`,
    unless the times are dates.

    Args:
        order: 2 finds accelerations from positions alone. The velocity of `a` is then the state `a_dot`.
        template: Known equations by variable, such as `{"x": "a*x - b*x*y", "y": "b*x*y + f(y)"}`.

    Attributes:
        names_: The states: the variables, and at the second order their velocities.
        time_name_: The name of the times, with their unit if it is known, and for dates their origin.
        formulas_: The rate of change of each state.
        estimators_: The fitted model behind each formula. Its `choose` changes that equation of the system.
        misfits_: For each state and each member of its front, how far the measurements are from obeying
            it, in units of their noise. About 1 is as good as can be.
    """

    order: int = 1
    template: str | Mapping[str, str] | None = None  # type: ignore[assignment]

    @classmethod
    def _part_type(cls) -> type[SymbolicRegressor]:
        return SymbolicRegressor

    def fit(self, t: Any, X: Any, *, inputs: Any = None, time_unit: str | None = None) -> Self:
        """Search. `t` holds the times or dates, at any spacing, and `X` a column for each variable.

        A value that was not measured is NaN. `inputs` holds named columns that equations may read, and that
        get no equation. For several runs of one system, pass a list of each.
        """
        budget, series = Budget(self, time.monotonic()), Series.read(t, X, inputs)
        time_unit, first = self._time_unit(series.time_name, time_unit), series.runs[0]
        knowledge = Knowledge(self, list(first.measured), list(first.inputs), time_unit)
        experiment, slopes = series.smoothed(self.order, budget.for_smoothing()), []
        targets = [f"d{knowledge.aliases[name]}/dt" for name in knowledge.states]
        with Searches(self, targets, budget.began) as searches:
            for state, search in enumerate(searches):
                columns, rates, weights = map(np.array, experiment.slopes(state))
                slopes.append(Slopes(dict(zip(knowledge.aliases, columns, strict=True)), rates, weights))
                knowledge.apply(state, search)
                budget.limit(search, len(rates), len(targets) - state, len(first.measured))
                table = replace(as_columns(slopes[-1].columns), units=series.units)
                searches.fit(search, table, rates, weights if search.preset is None else None)
            system, misfits = JointFit(searches.fitted, knowledge).run(
                experiment, slopes, budget.for_system(len(first.measured)), searches._is_stopped
            )
            searches.hand_over()
            self.names_, self.misfits_, self.input_kinds_ = knowledge.states, misfits, series.input_kinds()
            has_unit = not time_unit or unit_in(series.time_name)
            self.time_name_ = series.time_name if has_unit else f"{series.time_name} ({time_unit})"
            self._system: System | None = system
            self._runs: list[Run] = series.runs
        return self

    def _time_unit(self, time_name: str, given: Any) -> str | None:
        unit: str | None = units_as_text(given)
        if clock := Clock.named(time_name):
            if unit not in (None, clock.unit):
                raise ValueError(f"these dates are counted in {clock.unit!r}, so leave out time_unit")
            unit = None if self.units is None else clock.unit
        if self.target_unit is not None or (self.units is None) != (unit is None):
            raise ValueError("units go with time_unit, and the rates' units follow from them")
        return unit

    @property
    def _fitted_system(self) -> System:
        check_fitted(self)
        if self._system is None:
            raise AttributeError("this model was stored without its constants and its start; fit it again")
        return self._system

    @property
    def forms_(self) -> list[str]:
        """The equations that `fit` picked, with their constants by name."""
        return self._fitted_system.forms

    @property
    def constants_(self) -> dict[str, float]:
        """The value of each constant in `forms_`."""
        return self._fitted_system.constants

    @property
    def standard_errors_(self) -> dict[str, float]:
        """The standard error of each fitted constant, from the fit of the whole trajectory."""
        return self._fitted_system.standard_errors

    @property
    def starts_(self) -> list[dict[str, float]]:
        """The fitted state at the first time of each run."""
        return [dict(zip(self.names_, start, strict=True)) for start in self._fitted_system.starts]

    @property
    def start_(self) -> dict[str, float]:
        """That of the first run."""
        return self.starts_[0]

    def predict(self, X: Any) -> Floats:
        """The rate of change of each state, at each row of states and inputs."""
        check_fitted(self)
        return np.column_stack([search.predict(X) for search in self.estimators_])

    def simulate(self, start: Any, t: Any, *, inputs: Any = None, **options: Any) -> Floats:
        """The state at each of the times `t`, from `start` at the first. `options` go to `solve_ivp`.

        `start` lists a value for each state, or maps their names or aliases to values. Each of `inputs` is
        a value for each time, one for all, or a function of time. A model that was fitted on dates also
        takes dates as `t`.
        """
        check_fitted(self)
        if hasattr(start, "keys"):
            given = {match_name(name, self.names_): start[name] for name in start.keys()}  # noqa: SIM118
            start = [given[name] for name in self.names_ if name in given]
        state, times = as_vector(start, "start"), self._elapsed(t)
        if len(state) != len(self.names_):
            raise ValueError(f"start needs a value for each of {', '.join(map(repr, self.names_))}")
        if len(times) < 2 or not np.isfinite(times).all() or times[0] == times[-1]:
            raise ValueError("t needs two or more finite times, of which the first is that of the start")
        if (np.diff(times) * (times[-1] - times[0]) < 0).any():
            raise ValueError("the times t must rise, or fall")
        trees = [formula._tree for formula in self.formulas_]
        return self._simulator(trees, times, inputs).run(state, times, **options)

    def _elapsed(self, t: Any) -> Floats:
        clock = Clock.named(self.time_name_)
        return as_vector(clock.elapsed(t) if clock and are_dates(t) else t, "t")

    def _simulator(self, trees: list[_core.Formula], times: Floats, inputs: Any) -> Simulator:
        ranges = {name: ends for search in self.estimators_ for name, ends in search.ranges_.items()}
        sizes = np.array([np.abs(ranges.get(name, [0])).max() for name in self.names_])
        return Simulator(self.names_, _core.Rates(trees), *drives(inputs, times, self.input_kinds_), sizes)

    def plot(self, t: Any = None, X: Any = None, *, inputs: Any = None, run: int = 0) -> Any:
        """A Matplotlib figure of one run: the measurements, the path with its band, and a phase portrait.

        A loaded model holds no data, so it needs what was passed to `fit`.
        """
        from eqsift.dynamics.plot import plot

        return plot(self, self._runs_to_show(t, X, inputs), run)

    def report(
        self, path: str | os.PathLike[str], t: Any = None, X: Any = None, *, inputs: Any = None
    ) -> None:
        """Write one HTML page that works offline: the equations, their constants and what `plot` draws."""
        from eqsift.dynamics.report import write_report

        write_report(self, path, self._runs_to_show(t, X, inputs))

    def _runs_to_show(self, t: Any, X: Any, inputs: Any) -> list[Run]:
        check_fitted(self)
        if t is None and X is None:
            return getattr(self, "_runs", [])
        return Series.read(t, X, inputs).runs

    def _describe(self) -> dict[str, Any]:
        own = {"kind": "dynamics", "options": describe_options(self, type(self)), "time": self.time_name_}
        own["misfits"] = as_plain(self.misfits_, exactly)
        own |= {"input_kinds": list(self.input_kinds_.values())} if self.input_kinds_ else {}
        own |= {"system": self._system.describe()} if self._system else {}
        return super()._describe() | own

    def _restore(self, document: dict[str, Any]) -> None:
        super()._restore(document)
        columns, count = list(self.aliases_), len(self.estimators_)
        self.names_, self.misfits_ = columns[:count], field(document, "misfits", list[list[float]])
        self.time_name_ = field(document, "time", str)
        kinds = field(document, "input_kinds", Default(list[str], []))
        sizes = [len(model.front_) for model in self.estimators_]
        if (
            count + len(kinds) != len(columns)
            or set(kinds) - set(KINDS)
            or list(map(len, self.misfits_)) != sizes
        ):
            raise ValueError("its variables, equations, 'input_kinds' and 'misfits' do not agree")
        self.input_kinds_ = dict(zip(columns[count:], kinds, strict=True))
        entry = field(document, "system", Default(dict, {}))
        self._system = System.read(entry, count, list(self.aliases_.values())) if entry else None

    def _pickled_attributes(self) -> dict[str, Any]:
        # The document holds the system, and whoever is sent a model is not sent its data.
        attributes = super()._pickled_attributes()
        return {name: value for name, value in attributes.items() if name not in ("_system", "_runs")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if is_fitted(self):  # a pickle of eqsift 0.1 has neither
            self.input_kinds_, self._system = (
                getattr(self, "input_kinds_", {}),
                getattr(self, "_system", None),
            )

    def _verdicts(self) -> list[str]:
        """How good each equation is. That of a position, whose rate is its velocity, has none."""
        given = len(self.names_) - len(self.names_) // self.order
        picks = [search.front_.pick for search in self.estimators_]
        return [""] * given + [
            verdict(search.front_[pick].r2, misfits[pick])
            for search, misfits, pick in list(zip(self.estimators_, self.misfits_, picks, strict=True))[
                given:
            ]
        ]

    def _is_as_fitted(self) -> bool:
        """Whether the system's constants and starts are those of its present equations."""
        picks = [search.front_.pick for search in self.estimators_]
        return self._system is not None and self._system.picks == picks

    def __str__(self) -> str:
        if not is_fitted(self):
            return repr(self)
        lines = []
        for search, words in zip(self.estimators_, self._verdicts(), strict=True):
            lines += [f"{search.target_name_} = {search.formula_.rounded()}", *[f"  {words}"] * bool(words)]
        if self.template is not None and self._is_as_fitted():
            lines += [f"{name} = {shown}" for name, shown in self._fitted_system.constant_rows()]
        renamed = where(({} if "t" in self.aliases_.values() else {self.time_name_: "t"}) | self.aliases_)
        return "\n".join([*lines, renamed] if renamed else lines)
