"""Differential equations from time series."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.integrate import solve_ivp
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eqsift.columns.inputs import Columns, Floats, as_columns, as_vector
from eqsift.columns.names import default_names, match_name, safe_aliases, unit_in, where
from eqsift.columns.stamps import Clock, are_stamps, counted
from eqsift.columns.units import units_as_text
from eqsift.dynamics import misfit as _misfit
from eqsift.dynamics.smoothing import FEWEST_SAMPLES, smooth
from eqsift.estimators.base import FormulaEstimator
from eqsift.estimators.regressor import SymbolicRegressor
from eqsift.estimators.targets import Searches
from eqsift.results.fitted import is_fitted
from eqsift.results.plain import as_plain, exactly
from eqsift.results.targets import targets_of
from eqsift.saving.fields import field

_EVALUATIONS_PER_ROW, _MOST_EVALUATIONS = 2_000_000, 150_000_000
"""The default budget for each variable. Smoothed rates are too rough to repay a deep search."""
_LEAST_R2 = 0.1
"""A formula with less explains next to nothing of how a rate varies."""


class Dynamics(FormulaEstimator, BaseEstimator):  # type: ignore[misc]
    """Finds `dx/dt = f(x)` for the variables of one or more time series, and simulates the result.

    It takes the options of `SymbolicRegressor`. With `units`, the unit of time is passed to `fit`,
    unless the times are dates.

    Attributes:
        names_: The variables.
        time_name_: The name of the times, with their unit if it is known, and for dates their origin.
        formulas_: The rate of change of each.
        estimators_: The fitted model behind each formula. Its `choose` changes that equation of the system.
        misfits_: For each variable and each member of its front, how far the measurements are from obeying
            it, in units of their noise. About 1 is as good as can be.
    """

    @classmethod
    def _part_type(cls) -> type[SymbolicRegressor]:
        return SymbolicRegressor

    def fit(self, t: Any, X: Any, *, time_unit: str | None = None) -> Self:
        """Search. `t` holds the times or dates, at any spacing, and `X` a column for each variable.

        For several runs of one system, pass a list of each.
        """
        began = time.monotonic()
        are_several = isinstance(t, list | tuple) and len(t) > 0 and np.ndim(t[0]) > 0
        if are_several and not (isinstance(X, list | tuple) and len(X) == len(t)):
            raise ValueError(f"t holds {len(t)} time series, so X must be a list of as many")
        time_name, clocked = _timed(t if are_several else [t])
        time_unit = units_as_text(time_unit)
        if clock := Clock.named(time_name):
            if time_unit not in (None, clock.unit):
                raise ValueError(f"these dates are counted in {clock.unit!r}, so leave out time_unit")
            time_unit = None if self.units is None else clock.unit
        if self.target_unit is not None or (self.units is None) != (time_unit is None):
            raise ValueError("units go with time_unit, and the rates' units follow from them")
        names: list[str] = []
        measured = []
        tables = [_states(states) for states in (X if are_several else [X])]
        units = {name: unit for name in tables[0].names or () if (unit := tables[0].unit(name))}
        for times, table in zip(clocked, tables, strict=True):
            names, series = _series(times, table.in_units(units, names), names)
            measured.append(series)
        runs = smooth(measured)
        steps = sum(len(run.t) - 1 for run in runs)
        misfits = []
        with Searches(self, [f"d{alias}/dt" for alias in safe_aliases(names).values()], began) as searches:
            for index, model in enumerate(searches):
                values, rates, variances = map(
                    np.concatenate, zip(*(run.slopes(index) for run in runs), strict=True)
                )
                if self.max_time is None and self.max_evaluations is None:
                    model.max_evaluations = min(_EVALUATIONS_PER_ROW * len(rates), _MOST_EVALUATIONS)
                if self.units is not None:
                    own = (
                        self.units.get(names[index]) if isinstance(self.units, Mapping) else self.units[index]
                    )
                    model.target_unit = f"({units_as_text(own) or 1})/({time_unit})"
                inputs = replace(as_columns(dict(zip(names, values.T, strict=True))), units=tables[0].units)
                searches.fit(model, inputs, rates, variances.min() / variances)
                misfits.append(_misfit.misfits(model.front_, index, runs))
                model.choose(_misfit.pick(model.front_, misfits[-1], steps))
            searches.hand_over()
            self.names_, self.misfits_ = names, misfits
            self.time_name_ = (
                f"{time_name} ({time_unit})" if time_unit and not unit_in(time_name) else time_name
            )
        return self

    def predict(self, X: Any) -> Floats:
        """The rate of change of each variable, at each row of states."""
        check_is_fitted(self)
        return targets_of(self).predict(X)

    def simulate(self, start: Any, t: Any, **options: Any) -> Floats:
        """The state at each of the times `t`, from `start` at the first. `options` go to `solve_ivp`.

        `start` lists a value for each variable, or maps their names or aliases to values. A model
        that was fitted on dates also takes dates as `t`.
        """
        check_is_fitted(self)
        if hasattr(start, "keys"):
            given = {match_name(name, self.names_): start[name] for name in start.keys()}  # noqa: SIM118
            start = [given[name] for name in self.names_ if name in given]
        if (clock := Clock.named(self.time_name_)) and _are_dates(t):
            t = clock.elapsed(t)
        state, times, formulas = as_vector(start, "start"), as_vector(t, "t"), self.formulas_
        if len(state) != len(self.names_):
            raise ValueError(f"start needs a value for each of {', '.join(map(repr, self.names_))}")
        if len(times) < 2 or not np.isfinite(times).all() or times[0] == times[-1]:
            raise ValueError("t needs two or more finite times, of which the first is that of the start")

        def rates(_: float, state: Floats) -> list[float]:
            return [formula(np.array([state]), n_jobs=1)[0] for formula in formulas]

        # From a state without finite rates, the solver would never finish choosing its first step.
        if not np.isfinite(rates(0, state)).all():
            raise ValueError("the equations are not defined at the start")
        options = {"method": "DOP853", "rtol": 1e-9, "atol": 1e-11 * (np.abs(state).max() or 1), **options}
        solution = solve_ivp(rates, times[[0, -1]], state, t_eval=times, **options)
        if not solution.success:
            raise ValueError(
                f"the simulation failed after {len(solution.t)} of the times: {solution.message}"
            )
        states: Floats = solution.y.T
        return states

    def _describe(self) -> dict[str, Any]:
        own = {"kind": "dynamics", "time": self.time_name_, "misfits": as_plain(self.misfits_, exactly)}
        return super()._describe() | own

    def _restore(self, document: dict[str, Any]) -> None:
        super()._restore(document)
        self.names_, self.misfits_ = list(self.aliases_), field(document, "misfits", list[list[float]])
        self.time_name_ = field(document, "time", str)
        sizes = [len(model.front_) for model in self.estimators_]
        if len(sizes) != len(self.names_) or list(map(len, self.misfits_)) != sizes:
            raise ValueError("its variables, equations and 'misfits' do not agree")

    def __str__(self) -> str:
        if not is_fitted(self):
            return repr(self)
        lines = []
        for model, misfits in zip(self.estimators_, self.misfits_, strict=True):
            lines.append(f"{model.target_name_} = {model.formula_.rounded()}")
            lines.append(f"  {_verdict(model.front_[model.front_.pick].r2, misfits[model.front_.pick])}")
        renamed = where({self.time_name_: "t"} | self.aliases_)
        return "\n".join([*lines, renamed] if renamed else lines)


def _verdict(r2: float, misfit: float) -> str:
    """How good an equation is, in figures and in words."""
    if misfit <= _misfit.POOR:
        words = "within the noise" if r2 >= _LEAST_R2 else "no change of this rate stands out from the noise"
    elif r2 >= _LEAST_R2:
        words = "a POOR fit. A term or a variable may be missing"
    else:
        words = "this explains NOTHING. A variable may be missing, such as a velocity or an outside force"
    return f"R² {r2:z.4f}, misfit {misfit:.2f}: {words}"


def _are_dates(t: Any) -> bool:
    return np.ndim(t) == 1 and are_stamps(t)


def _timed(runs: Any) -> tuple[str, list[Any]]:
    """The name of the times, and those of each run. All dates share one origin."""
    name = getattr(runs[0], "name", None)
    name = name if name and isinstance(name, str) else "t"
    return counted(name, runs) if _are_dates(runs[0]) else (name, list(runs))


def _states(X: Any) -> Columns:
    is_vector = not isinstance(X, Mapping) and np.ndim(X) == 1
    return as_columns(np.asarray(X)[:, None] if is_vector else X)


def _series(t: Any, table: Columns, names: list[str]) -> tuple[list[str], tuple[Floats, Floats]]:
    """One run, in order of time. Its columns are matched to `names`, those of the runs before it."""
    times = as_vector(t, "t")
    own = table.names or default_names(table.width)
    if names and set(own) != set(names):
        raise ValueError(
            f"one time series has the variables {', '.join(names)}, and another {', '.join(own)}"
        )
    if len(times) != table.rows or len(times) < FEWEST_SAMPLES:
        raise ValueError(
            f"a time series needs a time for each row, and {FEWEST_SAMPLES} rows or more; "
            f"this one has {len(times)} times and {table.rows} rows"
        )
    states = np.column_stack([table.column(own.index(name)) for name in names or own])
    if len(bad := np.flatnonzero(~np.isfinite(times + states.sum(axis=1)))):
        raise ValueError(f"the time series has NaN or infinity in row {bad[0]}")
    order = np.argsort(times)
    if len(repeated := np.flatnonzero(np.diff(times[order]) == 0)):
        raise ValueError(f"the time {times[order][repeated[0]]} stands twice; pass separate runs as a list")
    return names or own, (times[order], states[order])
