"""The path of a system from a start, by SciPy's integrators."""

import itertools
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

from eqsift import _core
from eqsift.columns.inputs import Floats
from eqsift.dynamics.inputs import Drive

_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-10, 1e-13
"""The second is a share of each state's own size."""
_CALLS_PER_CHECK = 50_000
_MOST_CALLS = 50_000_000
"""A simulation is given up if, at its present pace, it would evaluate the rates more often."""
_UNDEFINED = "the rates are not finite beyond that"


class _Stopped(ArithmeticError):
    def __init__(self, time: float, state: Floats, cause: str, *, is_undefined: bool = False) -> None:
        self.time, self.state, self.cause, self.is_undefined = time, np.array(state), cause, is_undefined


@dataclass(frozen=True)
class Simulator:
    """Equations over the states, the inputs and then any constants."""

    names: Sequence[str]
    rates: _core.Rates
    drives: Sequence[Drive]
    switches: Sequence[float]
    sizes: Floats
    """A usual size of each state, or zero if none is known."""

    def run(self, start: Floats, times: Floats, constants: Sequence[float] = (), **options: Any) -> Floats:
        """The state at each of the times, which rise or fall."""
        direction = np.sign(times[-1] - times[0])
        inner = {time for time in self.switches if min(times[[0, -1]]) < time < max(times[[0, -1]])}
        ends = [times[0], *sorted(inner, reverse=bool(direction < 0)), times[-1]]
        first = self.rates(
            [*start, *(drive(ends[0], (ends[0] + ends[1]) / 2) for drive in self.drives), *constants]
        )
        if not np.isfinite(first).all():
            raise ValueError("the equations are not defined at the start")
        sizes = self._sizes(start, np.abs(first) * abs(ends[-1] - ends[0]))
        options = {"rtol": _RELATIVE_TOLERANCE, "atol": _ABSOLUTE_TOLERANCE * sizes, **options}
        states, state, along = np.full((len(times), len(start)), np.nan), start, direction * times
        # The integrator starts afresh at each switch, so that it can step over none.
        for span in itertools.pairwise(ends):
            rows = slice(*np.searchsorted(along, direction * np.array(span)))
            wanted, places = np.unique(direction * np.append(times[rows], span[1]), return_inverse=True)
            try:
                path = self._stretch(state, span, direction * wanted, constants, options)
            except _Stopped as stop:
                shown = ", ".join(
                    f"{name} = {value:.6g}" for name, value in zip(self.names, stop.state, strict=True)
                )
                raise ValueError(
                    f"the simulation stopped at t = {stop.time:.6g}, where {shown}: {stop.cause}"
                ) from None
            if len(path) < len(wanted):  # an event of the user's has ended it
                return np.concatenate([states[: rows.start], path[places[places < len(path)]]])
            states[rows], state = path[places[:-1]], path[-1]
        states[times == times[-1]] = state
        return states

    def _sizes(self, start: Floats, reaches: Floats) -> Floats:
        """The least of what is known of each state's size. Too small a guess costs only a few steps."""
        known = np.abs([start, self.sizes, np.where(start == 0, reaches, 0)])
        least = np.where(known > 0, known, np.inf).min(axis=0)
        sizes: Floats = np.where(np.isfinite(least), least, min(least.min(), 1.0))
        return sizes

    def _stretch(
        self,
        start: Floats,
        span: tuple[float, float],
        times: Floats,
        constants: Sequence[float],
        options: Any,
    ) -> Floats:
        try:
            return self._solve(start, span, times, constants, {"method": "LSODA", **options})
        except _Stopped as stop:
            if "method" in options or not stop.is_undefined:
                raise
        # LSODA copes with stiff systems, but cannot take back a trial step that leaves the domain.
        return self._solve(start, span, times, constants, {"method": "DOP853", **options})

    def _solve(
        self,
        start: Floats,
        span: tuple[float, float],
        times: Floats,
        constants: Sequence[float],
        options: Any,
    ) -> Floats:
        middle, calls, checked, last = sum(span) / 2, itertools.count(1), span[0], (span[0], start)
        can_retreat, has_left = options["method"] in ("RK23", "RK45", "DOP853"), False

        def rates(time: float, state: Floats) -> list[float]:
            nonlocal checked, last, has_left
            values = self.rates(
                [*state.tolist(), *[drive(time, middle) for drive in self.drives], *constants]
            )
            if math.isfinite(sum(values)):
                last = time, state.copy()
            elif not can_retreat:
                raise _Stopped(*last, _UNDEFINED, is_undefined=True)
            else:
                has_left = True
            if next(calls) % _CALLS_PER_CHECK == 0:
                if abs(time - checked) * _MOST_CALLS < abs(span[1] - time) * _CALLS_PER_CHECK:
                    raise _Stopped(
                        *last, "the steps became tiny. The equations may switch to and fro, or blow up"
                    )
                checked = time
            return values

        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=UserWarning):
            solution = solve_ivp(rates, span, start, t_eval=times, **options)
        if not (solution.success and np.isfinite(solution.y).all()):
            cause = _UNDEFINED if has_left else "the path blows up, or cannot be followed"
            raise _Stopped(*last, cause)
        path: Floats = np.reshape(solution.y, (len(start), -1)).T
        return path
