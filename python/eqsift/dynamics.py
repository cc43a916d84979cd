"""Differential equations from time series."""

import time
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.integrate import solve_ivp
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eqsift import _targets
from eqsift._inputs import Floats, as_columns, as_vector
from eqsift._options import SearchOptions
from eqsift._smoothing import FEWEST_SAMPLES, states_and_rates
from eqsift.formula import Formula
from eqsift.names import default_names
from eqsift.regressor import SymbolicRegressor

_EVALUATIONS = 150_000_000
"""The default budget for each variable. Smoothed rates are too rough to repay a deep search."""


class Dynamics(SearchOptions, BaseEstimator):  # type: ignore[misc]
    """Finds `dx/dt = f(x)` for the variables of one or more time series, and simulates the result.

    It takes the options of `SymbolicRegressor`. With `units`, the unit of time is passed to `fit`.

    Attributes:
        names_: The variables.
        formulas_: The rate of change of each.
        estimators_: The fitted model behind each formula, with its whole front.
    """

    estimators_: list[SymbolicRegressor]
    formulas_: list[Formula]

    def fit(self, t: Any, X: Any, *, time_unit: str | None = None) -> Self:
        """Search. `t` holds the times, at any spacing, and `X` a column for each variable.

        For several runs of one system, pass a list of each.
        """
        began = time.monotonic()
        if self.target_unit is not None or (self.units is None) != (time_unit is None):
            raise ValueError("units go with time_unit, and the rates' units follow from them")
        are_several = isinstance(t, list | tuple) and len(t) > 0 and np.ndim(t[0]) > 0
        if are_several and not (isinstance(X, list | tuple) and len(X) == len(t)):
            raise ValueError(f"t holds {len(t)} time series, so X must be a list of as many")
        runs = zip(t, X, strict=True) if are_several else [(t, X)]
        names: list[str] = []
        smoothed = []
        for times, states in runs:
            names, series = _series(times, states, names)
            smoothed.append(states_and_rates(*series))
        values, rates = map(np.concatenate, zip(*smoothed, strict=True))
        inputs, models = dict(zip(names, values.T, strict=True)), []
        for index, model in enumerate(_targets.searches(self, len(names), began)):
            if self.max_time is None and self.max_evaluations is None:
                model.max_evaluations = _EVALUATIONS
            if self.units is not None:
                own = self.units.get(names[index]) if isinstance(self.units, Mapping) else self.units[index]
                model.target_unit = f"({own or 1})/({time_unit})"
            models.append(model.fit(inputs, rates[:, index]))
            model.target_name_ = f"d{names[index]}/dt"
        _targets.adopt(self, models, began)
        self.names_ = names
        return self

    def predict(self, X: Any) -> Floats:
        """The rate of change of each variable, at each row of states."""
        check_is_fitted(self)
        return np.column_stack([model.predict(X) for model in self.estimators_])

    def simulate(self, start: Any, t: Any, **options: Any) -> Floats:
        """The state at each of the times `t`, from `start` at the first. `options` go to `solve_ivp`."""
        check_is_fitted(self)
        times = as_vector(t, "t")
        state = as_vector(
            [start[name] for name in self.names_] if isinstance(start, Mapping) else start, "start"
        )
        if len(state) != len(self.names_) or len(times) < 2:
            raise ValueError(
                f"start needs a value for each of {', '.join(self.names_)}, and t two times or more"
            )

        def rates(_: float, state: Floats) -> list[float]:
            return [formula(np.array([state]), n_jobs=1)[0] for formula in self.formulas_]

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

    def __str__(self) -> str:
        if not hasattr(self, "estimators_"):
            return repr(self)
        return "\n".join(f"{model.target_name_} = {model.formula_.rounded()}" for model in self.estimators_)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "client": None}


def _series(t: Any, X: Any, names: list[str]) -> tuple[list[str], tuple[Floats, Floats]]:
    """One run, in order of time. Its columns are matched to `names`, those of the runs before it."""
    is_vector = not isinstance(X, Mapping) and np.ndim(X) == 1
    table, times = as_columns(np.asarray(X)[:, None] if is_vector else X), as_vector(t, "t")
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
