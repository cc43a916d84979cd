"""Time series as the user gives them, checked and put in order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Columns, Floats, as_columns, as_vector
from eqsift.columns.names import default_names
from eqsift.columns.stamps import are_stamps, counted
from eqsift.dynamics.inputs import kind_of, named_columns, signal

FEWEST_ROWS = 10


@dataclass(frozen=True)
class Run:
    """One time series in order of time. A value that was not measured is NaN."""

    t: Floats
    measured: dict[str, Floats]
    inputs: dict[str, Floats]


@dataclass(frozen=True)
class Series:
    """All runs of one system."""

    runs: list[Run]
    time_name: str
    units: dict[str, str]
    """Those that the first run's columns state."""

    @classmethod
    def read(cls, t: Any, X: Any, inputs: Any) -> "Series":
        """From one run, or from a list of each."""
        if not (isinstance(t, list | tuple) and len(t) > 0 and np.ndim(t[0]) > 0):
            t, X, inputs = [t], [X], [inputs]
        inputs = [None] * len(t) if inputs is None else inputs
        for label, given in {"X": X, "inputs": inputs}.items():
            if not (isinstance(given, list | tuple) and len(given) == len(t)):
                raise ValueError(f"t holds {len(t)} time series, so {label} must be a list of as many")
        name = getattr(t[0], "name", None)
        name = name if name and isinstance(name, str) else "t"
        name, clocked = counted(name, t) if are_dates(t[0]) else (name, list(t))
        states, state_units = _matched([_states(each) for each in X], "variables")
        driving, input_units = _matched([_inputs(each) for each in inputs], "inputs")
        if both := states[0].keys() & driving[0].keys():
            raise ValueError(f"{min(both)!r} is both a variable and an input; leave it out of X")
        return cls(list(map(_run, clocked, states, driving)), name, state_units | input_units)

    def input_kinds(self) -> dict[str, str]:
        """How each input runs between its samples."""
        times = [run.t for run in self.runs]
        return {name: kind_of(times, [run.inputs[name] for run in self.runs]) for name in self.runs[0].inputs}

    def smoothed(self, order: int, seconds: float | None) -> _core.Experiment:
        """With a spline through each variable."""
        kinds = self.input_kinds()
        runs = [
            (run.t, list(run.measured.values()), [signal(run.t, run.inputs[n], n, kinds[n]) for n in kinds])
            for run in self.runs
        ]
        return _core.Experiment(runs, list(self.runs[0].measured), order, seconds)


def are_dates(t: Any) -> bool:
    """Whether the times are dates, and not numbers."""
    return np.ndim(t) == 1 and are_stamps(t)


def _states(X: Any) -> Columns:
    is_vector = not isinstance(X, Mapping) and np.ndim(X) == 1
    return as_columns(np.asarray(X)[:, None] if is_vector else X)


def _inputs(inputs: Any) -> Columns | None:
    return as_columns(inputs) if named_columns(inputs) else None


def _matched(tables: list[Any], label: str) -> tuple[list[dict[str, Floats]], dict[str, str]]:
    """Each table's columns, in the order and the units of the first. Also those units."""

    def names_of(table: Columns | None) -> list[str]:
        return [] if table is None else table.names or default_names(table.width)

    names, first = names_of(tables[0]), tables[0]
    units = {name: unit for name in names if first.names and (unit := first.unit(name))}
    matched = []
    for table in (table and table.in_units(units, names) for table in tables):
        if set(own := names_of(table)) != set(names):
            listed = [", ".join(each) or "none" for each in (names, own)]
            raise ValueError(f"one time series has the {label} {listed[0]}, and another {listed[1]}")
        matched.append({name: table.column(own.index(name)) for name in names})
    return matched, units


def _run(t: Any, measured: dict[str, Floats], inputs: dict[str, Floats]) -> Run:
    times = as_vector(t, "t")
    for name, values in (measured | inputs).items():
        if len(times) != len(values) or len(times) < FEWEST_ROWS:
            raise ValueError(
                f"a time series needs a time for each row, and {FEWEST_ROWS} rows or more; "
                f"this one has {len(times)} times and {len(values)} rows of {name!r}"
            )
        if len(bad := np.flatnonzero(np.isinf(values))):
            raise ValueError(f"{name!r} is infinite in row {bad[0]}")
    if len(bad := np.flatnonzero(~np.isfinite(times))):
        raise ValueError(f"the time is NaN or infinite in row {bad[0]}")
    order = np.argsort(times)
    if len(repeated := np.flatnonzero(np.diff(times[order]) == 0)):
        raise ValueError(f"the time {times[order][repeated[0]]} stands twice; pass separate runs as a list")
    ordered = [{name: values[order] for name, values in columns.items()} for columns in (measured, inputs)]
    return Run(times[order], *ordered)
