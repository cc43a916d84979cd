"""How one budget is shared between smoothing, the search for each rate, and the fit of the system."""

import time
from typing import Any

from eqsift.search.options import plain

_SMOOTHED_BY, _SEARCHED_BY, _FITTED_BY = 0.2, 0.5, 0.95
"""The shares of `max_time` at which the three stages end."""
_LEAST_SECONDS = 1e-3
_EVALUATIONS_PER_ROW, _MOST_EVALUATIONS = 2_000_000, 150_000_000
"""The default budget for each variable. Smoothed rates are too rough to repay a deep search."""
_EVALUATIONS_PER_WORK = 5
"""About as many point evaluations take as long as one error or slope of a path does."""
_LEAST_WORK, _DEFAULT_WORK = 5_000_000, 60_000_000
"""For each variable."""


class Budget:
    """A limit that is no positive number is left for the engine to refuse."""

    def __init__(self, options: Any, began: float) -> None:
        self.began = began
        self._is_default = options.max_time is None and options.max_evaluations is None
        given = [plain(name, getattr(options, name)) for name in ("max_time", "max_evaluations")]
        self._seconds, self._evaluations = (
            limit if isinstance(limit, int | float) and limit > 0 else None for limit in given
        )

    def _until(self, share: float) -> float | None:
        return self._seconds and max(self.began + share * self._seconds - time.monotonic(), _LEAST_SECONDS)

    def for_smoothing(self) -> float | None:
        """In seconds."""
        return self._until(_SMOOTHED_BY)

    def limit(self, search: Any, rows: int, searches_left: int, variables: int) -> None:
        """Set the budget of one search."""
        if seconds := self._until(_SEARCHED_BY):
            search.max_time = max(seconds / searches_left, _LEAST_SECONDS)
        if self._evaluations:
            search.max_evaluations = max(int(self._evaluations) // variables, 1)
        if self._is_default:
            search.max_evaluations = min(_EVALUATIONS_PER_ROW * rows, _MOST_EVALUATIONS)

    def for_system(self, variables: int) -> tuple[float | None, int]:
        """In seconds, and in errors and slopes."""
        work = variables * _DEFAULT_WORK if self._is_default else 2**63
        if self._evaluations:
            work = min(max(int(self._evaluations) // _EVALUATIONS_PER_WORK, variables * _LEAST_WORK), work)
        return self._until(_FITTED_BY), work
