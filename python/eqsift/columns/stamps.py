"""Dates and times as an input: the time since an origin.

The input's name states the unit and the origin, as in `day (h since 2026-03-02 08:00:00)`. So they go
wherever a formula goes, and new stamps are always read and counted as the fitted ones were.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.columns.names import ELAPSED

_SECONDS = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_ORDERS = {"day": r"\3-\2-\1", "month": r"\3-\1-\2"}
_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})($|[ T])")


def are_stamps(values: Any) -> bool:
    """Whether a column starts with dates, as text or in any library's type for them."""
    return any(_DATE.match(str(value)) for value in islice(values, 10))


@dataclass(frozen=True)
class Clock:
    """How the stamps of one column become numbers."""

    column: str
    unit: str
    origin: str
    """In ISO form, followed by " UTC" if the stamps have a time zone."""
    order: str | None = None
    """Whether the "day" or the "month" came first, if the year came last."""

    @classmethod
    def starting(cls, column: str, values: Any) -> "Clock":
        """From the earliest stamp, in the largest unit of which the stamps span five."""
        stamps, zone, order = _read(values, column)
        first, last = np.nanmin(stamps), np.nanmax(stamps)
        span = (last - first) / np.timedelta64(1, "s")
        unit = next((unit for unit, seconds in _SECONDS.items() if span >= 5 * seconds), "s")
        return cls(column, unit, str(first.astype("M8[s]")).replace("T", " ") + zone, order)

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
        stamps, zone, _ = _read(values, self.column, self.order)
        if bool(zone) != self.origin.endswith(" UTC"):
            raise ValueError(
                f"the times in {self.column!r} have {'a' if zone else 'no'} time zone, "
                "unlike those that were fitted"
            )
        since = stamps - np.datetime64(self.origin.removesuffix(" UTC"))
        return np.asarray(since / np.timedelta64(_SECONDS[self.unit], "s"), np.float64)


def counted(column: str, runs: Sequence[Any]) -> tuple[str, list[NDArray[np.float64]]]:
    """The name of a clock that starts with the first of several `runs` of stamps, and each run by it."""
    clock = Clock.starting(column, runs[0])
    return clock.name, [clock.elapsed(run) for run in runs]


def _read(
    values: Any, column: str, fitted: str | None = None
) -> tuple[NDArray[np.datetime64], str, str | None]:
    """The stamps, " UTC" if they had a time zone, and their order, which must be any `fitted` one."""
    # Arrow is slow to import, and most fits have no dates.
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return values.astype("M8[us]"), "", None
    is_arrow = hasattr(values, "__arrow_c_stream__")
    text = pc.utf8_trim_whitespace((pa.chunked_array if is_arrow else pa.array)(values).cast(pa.string()))
    text = pc.if_else(pc.match_substring_regex(text, r"\d"), text, None)
    example = next((cell.as_py() for cell in text if cell.is_valid), "")
    # Arrow wants two digits for each part of 3/2/2026 8:00, and at most six for a fraction of a second.
    # A fraction of one digit gets its zero first, or in 00.5-05:00 it would be padded as such a part is.
    text = pc.replace_substring_regex(text, r"(:\d\d?\.\d)-", r"\10-")
    text = pc.replace_substring_regex(text, r"\b(\d)([-/.:])", r"0\1\2")
    text = pc.replace_substring_regex(text, r"^(\d{4}[-/]\d\d[-/])(\d)\b", r"\10\2")
    text = pc.replace_substring_regex(text, r"(:\d\d\.\d{6})\d+", r"\1")
    zone = " UTC" if re.search(r":.*(Z|[-+][\d:]+)$", example) else ""
    year_last = text.filter(pc.match_substring_regex(text, _YEAR_LAST))
    # With dots, the day is first everywhere.
    orders = list(_ORDERS) if len(year_last) and year_last[0].as_py()[2] != "." else ["day"]
    if fitted and len(year_last):
        orders = [order for order in orders if order == fitted]
    readings, fault = {}, repr(example)
    for order in orders:
        iso = pc.replace_substring(pc.replace_substring_regex(text, _YEAR_LAST, _ORDERS[order]), "/", "-")
        try:
            readings[order] = np.asarray(iso.cast(pa.timestamp("us", "UTC" if zone else None)))
        except pa.ArrowInvalid as error:
            fault = "".join(re.findall(r"'.*'", str(error))[:1])
    if not readings:
        how = f" with the {fitted} first, like those that were fitted" if fitted and len(year_last) else ""
        raise ValueError(
            f"cannot read {fault} in {column!r} as a date{how}; write it as in 2026-03-02 14:30:00"
        )
    (order, stamps), *others = readings.items()
    if any(not np.array_equal(stamps, other, equal_nan=True) for _, other in others):
        raise ValueError(
            f"{example!r} in {column!r} could have the day or the month first; "
            "write the dates as in 2026-03-02 14:30:00"
        )
    return stamps, zone, order if len(year_last) and not others else None
