"""Dates and times as an input: the time since an origin.

The input's name states the unit and the origin, as in `day (h since 2026-03-02 08:00:00)`. So they go
wherever a formula goes, and new stamps are always read and counted as the fitted ones were.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.columns.dates import ADVICE, DATE, Instants, read_dates
from eqsift.columns.names import ELAPSED

_SECONDS = {"d": 86400, "h": 3600, "min": 60, "s": 1}


def are_stamps(values: Any) -> bool:
    """Whether a column starts with dates, as text or in any library's type for them."""
    return any(DATE.match(str(value)) for value in islice(values, 10))


@dataclass(frozen=True)
class Clock:
    """How the stamps of one column become numbers."""

    column: str
    unit: str
    origin: str
    """In ISO form, or as in `04/05/2026` if the order is open. " UTC" follows if there is a time zone."""
    order: str | None = None
    """Whether the "day" or the "month" came first, if the year came last."""

    @classmethod
    def starting(cls, column: str, values: Any) -> tuple["Clock", NDArray[np.float64]]:
        """A clock from the earliest stamp, in the largest unit of which they span five, and their times."""
        readings = read_dates(values, column)
        if len(readings) > 1:
            # A log that runs steadily through midnight does not leap a month there.
            readings = {order: each for order, each in readings.items() if _is_steady(each)} or readings
        times = _agreed([each.since(np.nanmin(each.whole)) for each in readings.values()], readings, column)
        unit = next((unit for unit, size in _SECONDS.items() if np.nanmax(times) >= 5 * size), "s")
        (order, stamps), *others = readings.items()
        first = np.nanmin(stamps.whole)
        origin = str(first).replace("T", " ")
        if any(np.nanmin(other.whole) != first for _, other in others):
            # Within one day the order does not matter, so it stays open until a later date needs it.
            origin = f"{first.item():%d/%m/%Y %H:%M:%S}"
        return cls(
            column, unit, origin + " UTC" * stamps.has_zone, None if others else order
        ), times / _SECONDS[unit]

    @classmethod
    def named(cls, name: str) -> "Clock | None":
        """The clock that an input's name states, if it states one."""
        match = ELAPSED.fullmatch(name)
        return cls(*match.groups()) if match else None

    @property
    def name(self) -> str:
        """The name of the input."""
        order = f", {self.order} first" if self.order else ""
        return f"{self.column} ({self.unit} since {self.origin}{order})"

    def elapsed(self, values: Any) -> NDArray[np.float64]:
        """The time from the origin to each stamp, with NaN where one is missing."""
        readings, origins = (
            read_dates(values, self.column, self.order),
            read_dates([self.origin], self.column),
        )
        times = [
            stamps.since(origin.whole[0])
            for order, stamps in readings.items()
            for its_order, origin in origins.items()
            if order == its_order or None in (order, its_order)
        ]
        has_zone = next(iter(readings.values())).has_zone
        if has_zone != self.origin.endswith(" UTC"):
            raise ValueError(
                f"the times in {self.column!r} have {'a' if has_zone else 'no'} time zone, "
                "unlike those that were fitted"
            )
        return _agreed(times, readings if len(readings) > 1 else origins, self.column) / _SECONDS[self.unit]


def counted(column: str, runs: Sequence[Any]) -> tuple[str, list[NDArray[np.float64]]]:
    """The name of a clock that starts with the first of several `runs` of stamps, and each run by it."""
    clock, first = Clock.starting(column, runs[0])
    return clock.name, [first, *map(clock.elapsed, runs[1:])]


def _is_steady(stamps: Instants) -> bool:
    steps = np.diff(np.unique(stamps.whole[~np.isnat(stamps.whole)])) / np.timedelta64(1, "h")
    return len(steps) > 1 and bool(steps.max() < min(24, 3 * np.median(steps)))


def _agreed(
    times: list[NDArray[np.float64]], readings: dict[str | None, Instants], column: str
) -> NDArray[np.float64]:
    """The elapsed times, if every way to read the dates gives the same."""
    if any(not np.array_equal(times[0], other, equal_nan=True) for other in times[1:]):
        example = next(iter(readings.values())).example
        raise ValueError(f"{example!r} in {column!r} could have the day or the month first; {ADVICE}")
    return times[0]
