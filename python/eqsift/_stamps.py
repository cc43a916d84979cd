"""Dates and times as an input: the time since an origin.

The input's name states the unit and the origin, as in `day (h since 2026-03-02 08:00:00)`. So they go
wherever a formula goes, and new stamps are always counted as the fitted ones were.
"""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.names import ELAPSED

_SECONDS = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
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

    @classmethod
    def starting(cls, column: str, values: Any) -> "Clock":
        """From the earliest stamp, in the largest unit of which the stamps span five."""
        stamps, zone = _read(values, column)
        first, last = np.nanmin(stamps), np.nanmax(stamps)
        span = (last - first) / np.timedelta64(1, "s")
        unit = next((unit for unit, seconds in _SECONDS.items() if span >= 5 * seconds), "s")
        return cls(column, unit, str(first.astype("M8[s]")).replace("T", " ") + zone)

    @classmethod
    def named(cls, name: str) -> "Clock | None":
        """The clock that an input's name states, if it states one."""
        match = ELAPSED.fullmatch(name)
        return cls(*match.groups()) if match else None

    @property
    def name(self) -> str:
        """The name of the input."""
        return f"{self.column} ({self.unit} since {self.origin})"

    def elapsed(self, values: Any) -> NDArray[np.float64]:
        """The time from the origin to each stamp, with NaN where one is missing."""
        stamps, zone = _read(values, self.column)
        if bool(zone) != self.origin.endswith(" UTC"):
            raise ValueError(
                f"the times in {self.column!r} have {'a' if zone else 'no'} time zone, "
                "unlike those that were fitted"
            )
        since = stamps - np.datetime64(self.origin.removesuffix(" UTC"))
        return np.asarray(since / np.timedelta64(_SECONDS[self.unit], "s"), np.float64)


def _read(values: Any, column: str) -> tuple[NDArray[np.datetime64], str]:
    """The stamps, and " UTC" if they had a time zone."""
    # Arrow is slow to import, and most fits have no dates.
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return values.astype("M8[us]"), ""
    is_arrow = hasattr(values, "__arrow_c_stream__")
    text = pc.utf8_trim_whitespace((pa.chunked_array if is_arrow else pa.array)(values).cast(pa.string()))
    text = pc.if_else(pc.match_substring_regex(text, r"\d"), text, None)
    example = next((cell.as_py() for cell in text if cell.is_valid), "")
    # Arrow wants two digits for each part of 3/2/2026 8:00, and at most six for a fraction of a second.
    text = pc.replace_substring_regex(text, r"\b(\d)([-/.:])", r"0\1\2")
    text = pc.replace_substring_regex(text, r"^(\d{4}[-/]\d\d[-/])(\d)\b", r"\10\2")
    text = pc.replace_substring_regex(text, r"(:\d\d\.\d{6})\d+", r"\1")
    orders = [r"\3-\2-\1"] + [r"\3-\1-\2"] * bool(re.match(r"\d\d?[-/]", example))
    zone = " UTC" if re.search(r":.*(Z|[-+][\d:]+)$", example) else ""
    readings = []
    for order in orders:
        iso = pc.replace_substring(pc.replace_substring_regex(text, _YEAR_LAST, order), "/", "-")
        try:
            readings.append(np.asarray(iso.cast(pa.timestamp("us", "UTC" if zone else None))))
        except pa.ArrowInvalid as error:
            fault = "".join(re.findall(r"'.*'", str(error))[:1])
    if not readings:
        raise ValueError(f"cannot read {fault} in {column!r} as a date; write it as in 2026-03-02 14:30:00")
    if not np.array_equal(readings[0], readings[-1], equal_nan=True):
        raise ValueError(
            f"{example!r} in {column!r} could have the day or the month first; "
            "write the dates as in 2026-03-02 14:30:00"
        )
    return readings[0], zone
