"""What drives a system: measured inputs, and how each runs between its samples."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Floats, one_or_each
from eqsift.columns.names import match_name

KINDS = HELD, SMOOTH, TIME = "held", "smooth", "time"
_SAMPLES_PER_LEVEL = 10

Drive = Callable[[float, float], float]
"""An input's value at a time, on a stretch without a switch that holds the second time."""


def kind_of(times: Sequence[Floats], values: Sequence[Floats]) -> str:
    """From an input's samples in each run. One that mostly rests, or has few levels, is switched."""
    if all(map(np.array_equal, times, values)):
        return TIME
    samples = np.concatenate(values)
    has_few_levels = len(np.unique(samples)) <= max(len(samples) / _SAMPLES_PER_LEVEL, 2) ** 0.5 + 1
    return HELD if has_few_levels or np.mean(np.diff(samples) == 0) >= 0.5 else SMOOTH


def signal(times: Floats, values: Floats, name: str, kind: str) -> _core.Signal:
    """From samples at rising times, of which some may be missing."""
    is_known = ~np.isnan(values)
    if not is_known.any() or np.isinf(values).any():
        raise ValueError(f"the input {name!r} has {'infinity' if is_known.any() else 'no values'}")
    return _core.Signal(times[is_known], values[is_known], kind == HELD)


def drives(inputs: Any, times: Floats, kinds: Mapping[str, str]) -> tuple[list[Drive], list[float]]:
    """The inputs of a simulation, in the order of `kinds`, and the times at which any of them switches."""
    if inputs is not None and not kinds:
        raise ValueError("this model was fitted without inputs")
    given = {match_name(name, list(kinds)): column for name, column in named_columns(inputs).items()}
    functions: list[Drive] = []
    switches: list[float] = []
    for name, kind in kinds.items():
        if name not in given and kind != TIME:
            raise ValueError(f"the equations are driven by {name!r}, so give it in inputs")
        if callable(values := given.get(name, float)):
            functions.append(lambda time, _, function=values: function(time))  # type: ignore[misc]
            continue
        samples = one_or_each(values, len(times), f"the input {name!r}")
        rising, firsts = np.unique(times, return_index=True)
        sampled = signal(rising, samples[firsts], name, kind)
        functions.append(sampled.at)
        switches += sampled.switches()
    return functions, switches


def named_columns(inputs: Any) -> dict[str, Any]:
    """The columns of a dict or a data frame."""
    if inputs is None:
        return {}
    if not (hasattr(inputs, "keys") or hasattr(inputs, "columns")) or getattr(inputs, "ndim", 2) != 2:
        raise ValueError('inputs need names, as in inputs={"u": u}')
    names = getattr(inputs, "column_names", None) or getattr(inputs, "columns", inputs)
    return {name: inputs[name] for name in names}
