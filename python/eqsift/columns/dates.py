"""Reading dates and times, in each order of day and month that they allow."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

ADVICE = "write the dates as in 2026-03-02 14:30:00"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR = r"(?:\d\d){1,2}"
DATE = re.compile(
    rf"(?:[A-Z][a-z]{{2,8}},? )?(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|\d\d?[-/ ]?{_MONTH}[-/ ]?{_YEAR}|{_MONTH} \d\d?,? \d{{4}})(?:$|[ T,])"
)
"""What a cell with a date starts with."""
_PARTS = (
    r"^(?P<day>.*?)"
    r"(?:[ T,]+(?P<minute>\d\d?:\d\d?)(?::(?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?)?(?P<rest>.*))?$"
)
_YEAR_LAST = re.compile(r"(?<![-/.\d])(\d\d?)([-/.])(\d\d?)[-/.](\d+)")


@dataclass(frozen=True)
class Instants:
    """Points in time. Seconds and their fractions are apart, so that both centuries and nanoseconds fit."""

    whole: NDArray[np.datetime64]
    fraction: NDArray[np.float64]
    has_zone: bool = False
    example: str = ""

    def since(self, origin: np.datetime64) -> NDArray[np.float64]:
        """The seconds from a whole second to each."""
        return np.asarray((self.whole - origin) / np.timedelta64(1, "s") + self.fraction)


def read_dates(values: Any, column: str, fitted: str | None = None) -> dict[str | None, Instants]:
    """The stamps by the order, "day" or "month" first, or under None if there is no such choice.

    If an order was `fitted`, no other is tried.
    """
    # Arrow is slow to import, and most fits have no dates.
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        whole = values.astype("M8[s]")
        return {None: Instants(whole, (values - whole) / np.timedelta64(1, "s"))}
    if hasattr(values, "__arrow_c_array__"):
        text = pa.array(values)
    elif hasattr(values, "__arrow_c_stream__") and getattr(values, "dtype", None) != np.dtype(object):
        text = pa.chunked_array(values).combine_chunks()
    else:
        text = pa.array(map(str, values), pa.string())  # Arrow would give a list the type of its first item
    text = pc.utf8_trim_whitespace(text.cast(pa.string()))
    text = pc.if_else(pc.match_substring_regex(text, r"\d"), text, None)
    text = pc.replace_substring_regex(text, r"^(\d{4}-\d\d-\d\d[ T]\d\d)($|[-+Z])", r"\1:00\2")
    day, minute, second, fraction, rest = pc.extract_regex(text, _PARTS).flatten()

    def refuse(where: Any, how: str = "") -> ValueError:
        return ValueError(
            f"cannot read {text[int(where.argmax())].as_py()!r} in {column!r} as a date{how}; {ADVICE}"
        )

    def number(*pieces: Any) -> NDArray[np.float64]:
        return np.asarray(pc.binary_join_element_wise(*pieces, "").cast(pa.float64()))

    is_given = np.asarray(text.is_valid())
    clock = pc.binary_join_element_wise(minute, rest, "")
    seconds, has_zone = _each_distinct(clock, _time_of_day, (np.nan, np.nan)).T
    if (unread := is_given & (np.isnan(seconds) | ~(number("0", second) <= 60))).any():
        raise refuse(unread)
    if (odd := is_given & (has_zone != has_zone[is_given.argmax()])).any():
        raise refuse(odd, ", since only some of the times have a zone")
    times = (seconds + number("0", second)).astype("m8[s]")
    example = text[int(is_given.argmax())].as_py() or ""
    orders = _orders(day.drop_null().unique().to_pylist(), example, fitted)
    readings, unread = {}, is_given
    for order in orders:
        days = _each_distinct(day, lambda cell: _day(cell, order), np.datetime64("NaT", "s"))  # noqa: B023
        if not (failed := is_given & np.isnat(days)).any():
            readings[order] = Instants(days + times, number("0.", fraction, "0"), 1 in has_zone, example)
        unread = failed if failed.sum() < unread.sum() else unread
    if not readings:
        how = f" with the {fitted} first, like those that were fitted" if fitted and orders != [None] else ""
        raise refuse(unread, how)
    if _may_start_with_year(day, next(iter(readings.values()))):
        raise ValueError(f"{example!r} in {column!r} could have the year first or last; {ADVICE}")
    return readings


def _each_distinct(cells: Any, read: Callable[[str], Any], missing: Any) -> NDArray[Any]:
    """Parsing is slow, but even a long log has few different days and minutes."""
    coded = cells.dictionary_encode()
    results = np.array([*map(read, coded.dictionary.to_pylist()), missing])
    return np.asarray(results[np.asarray(coded.indices.fill_null(-1))])


def _parse(text: str, **order: bool) -> datetime | None:
    from dateutil import parser

    try:
        with warnings.catch_warnings(action="error"):  # it only warns of a zone that it does not know
            return parser.parse(text, **order)  # type: ignore[no-any-return]
    except (ValueError, OverflowError, Warning):
        return None


def _time_of_day(text: str) -> tuple[float, float]:
    """The seconds since midnight, in UTC if there is a zone, and whether there is."""
    # To dateutil, as to POSIX, GMT+2 lies west of Greenwich.
    if (time := _parse(re.sub(r"(?:UTC|GMT)(?=[-+])", "", text) or "0:00")) is None:
        return np.nan, np.nan
    offset = time.utcoffset()
    return (
        timedelta(hours=time.hour, minutes=time.minute) - (offset or timedelta())
    ).total_seconds(), offset is not None


def _day(text: str, order: str | None) -> np.datetime64:
    digits = _YEAR_LAST.search(text)
    is_day_first = bool(digits) and order == "day"
    date = _parse(text, dayfirst=is_day_first) if DATE.fullmatch(text) else None
    # dateutil swaps the day and the month where that alone makes a date.
    if date is None or (
        digits and (date.day != int(digits[1 if is_day_first else 3]) or _is_dotted(digits, order))
    ):
        return np.datetime64("NaT", "s")
    return np.datetime64(date, "s")


def _is_dotted(digits: re.Match[str], order: str | None) -> bool:
    """With dots, the day is first everywhere."""
    return digits[2] == "." and order == "month"


def _orders(days: list[str], example: str, fitted: str | None) -> list[str | None]:
    written = [match[0] for day in days if (match := _YEAR_LAST.search(day))]
    if not written:
        return [None]
    # Other countries that write AM and PM pad the month with a zero.
    is_american = re.search(r"(?i)\d\s*[ap]\.?m", example) and all(
        re.fullmatch(r"([1-9]|1[0-2])/[1-9]\d?/\d+", day) for day in written
    )
    is_american = is_american and any(re.search(r"\b\d/", day) for day in written)
    return [fitted] if fitted else ["month"] if is_american else ["day", "month"]


def _may_start_with_year(day: Any, stamps: Instants) -> bool:
    """Read with the year last, a log of 26/05/04, 26/05/05 would leap a year each day."""
    days = day.drop_null().unique().to_pylist()
    if len(days) < 2 or not all(re.fullmatch(r"\d\d([-/])\d\d\1\d\d", cell) for cell in days):
        return False
    others = np.array([_day(f"20{cell}", None) for cell in days])
    return bool(np.ptp(others) < np.nanmax(stamps.whole) - np.nanmin(stamps.whole) - np.timedelta64(300, "D"))
