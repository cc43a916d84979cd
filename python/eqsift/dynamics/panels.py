"""What the plot and the report draw of one run: each state against time, and a phase portrait."""

from dataclasses import dataclass

import numpy as np

from eqsift.columns.inputs import Floats
from eqsift.dynamics.fitted import FittedDynamics
from eqsift.dynamics.series import Run

_MOST_ROWS, _LINE_POINTS = 2000, 1200
_STEP = 1e-2
"""In standard deviations of the constants and the start: small enough for a slope, and above rounding."""
_DEVIATIONS_IN_BAND = 1.96

Points = tuple[Floats, Floats]


@dataclass(frozen=True)
class Panel:
    """One chart. Points that are NaN are left out."""

    across: str
    up: str
    dots: Points
    line: Points
    band: Points | None = None
    """The lower and the upper edge, along the line."""


def panels(model: FittedDynamics, run: Run, index: int) -> tuple[list[Panel], str]:
    """The charts of the run with this index, and a sentence about them."""
    if list(run.measured) + list(run.inputs) != [*model.names_[: len(run.measured)], *model.input_kinds_]:
        raise ValueError("pass the variables and the inputs that the model was fitted on, in their order")
    times = np.linspace(run.t[0], run.t[-1], _LINE_POINTS)
    path, reach, note = _simulated(model, run, index, times)
    rows = slice(None, None, -(-len(run.t) // _MOST_ROWS))
    measured = [run.measured.get(name, run.t * np.nan)[rows] for name in model.names_]
    charts = [
        Panel(model.time_name_, name, (run.t[rows], values), (times, line), band)
        for name, values, line, half in zip(model.names_, measured, path.T, reach.T, strict=True)
        for band in [(line - half, line + half) if np.isfinite(half).any() else None]
    ]
    nothing = np.array([])
    driving = {name: values for name, values in run.inputs.items() if model.input_kinds_[name] != "time"}
    charts += [
        Panel(model.time_name_, n, (run.t[rows], v[rows]), (nothing, nothing)) for n, v in driving.items()
    ]
    if len(model.names_) > 1:
        other = len(run.measured) if model.order == 2 else 1
        dots, line = (measured[0], measured[other]), (path[:, 0], path[:, other])
        charts.append(Panel(model.names_[0], model.names_[other], dots, line))
    elif not run.inputs:  # the portrait of one variable is its rate against its value
        values = np.linspace(np.nanmin(measured[0]), np.nanmax(measured[0]), _LINE_POINTS)
        line = values, model.formulas_[0](values)
        charts.append(Panel(model.names_[0], model.estimators_[0].target_name_, (nothing, nothing), line))
    return charts, note


def _simulated(model: FittedDynamics, run: Run, index: int, times: Floats) -> tuple[Floats, Floats, str]:
    """The path, half the width of its band, and what they are."""
    system, blank = model._system, np.full((len(times), len(model.names_)), np.nan)
    is_fitted_run = system is not None and index < len(system.starts)
    firsts = [values[np.isfinite(values).argmax()] for values in run.measured.values()]
    start = np.array(system.starts[index] if system and is_fitted_run else firsts)
    if len(start) < len(model.names_):
        return blank, blank, "The model holds no start for this run."
    try:
        trees = [formula._tree for formula in model.formulas_]
        path = model._simulator(trees, run.t, run.inputs or None).run(start, times)
    except ValueError as error:
        return blank, blank, f"No path is drawn: {error}."
    origin = "the fitted start" if is_fitted_run else "the first of them"
    note = f"Dots are measurements, and the line is simulated from {origin}."
    if not (system and is_fitted_run and model._is_as_fitted()):
        return path, blank, note
    simulator = model._simulator(system.trees(list(model.aliases_.values())), run.t, run.inputs or None)
    constants, count = np.array(list(system.constants.values())), len(system.standard_errors)
    variance = np.zeros_like(path)
    try:
        for change in _STEP * _directions(system.covariance(index)):
            moved = constants + np.pad(change[:count], (0, len(constants) - count))
            variance += ((simulator.run(start + change[count:], times, moved.tolist()) - path) / _STEP) ** 2
    except ValueError:
        return path, blank, note
    return (
        path,
        _DEVIATIONS_IN_BAND * np.sqrt(variance),
        f"{note} Its band is 95%, from the constants and the start.",
    )


def _directions(covariance: Floats) -> Floats:
    """Independent changes of one standard deviation each, as rows."""
    scale = np.sqrt(np.abs(np.diag(covariance)))
    scale[scale == 0] = 1
    variances, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    directions: Floats = (vectors * np.sqrt(np.maximum(variances, 0))).T * scale
    return directions
