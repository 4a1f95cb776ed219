"""Reading --time-column as spreadsheets and databases write it.

03/04/2024 may be in March or April, and only other rows can say which. So each cell gets two readings, day first
and month first, with NaN for one that is impossible. `choose_reading` decides once all rows are read.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from tfidf_cli.errors import DataError
from tfidf_cli.runtime.array_types import Doubles2D
from tfidf_cli.runtime.arrays.index import HashIndex
from tfidf_cli.runtime.arrays.strings import Strings

EPOCH = datetime(1899, 12, 30, tzinfo=UTC)  # of a spreadsheet's serial numbers, so that they mix with dates
SECONDS_PER_DAY = 86_400

# These match once separators have become spaces.
DAY_FIRST, MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
UNAMBIGUOUS = (
    *("%Y %m %d", "%Y %m", "%m %Y"),
    *("%d %b %Y", "%d %B %Y", "%d %b %y", "%d %B %y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y"),
)
CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%H:%M:%S%z", "%H:%M:%S.%f%z")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+", re.IGNORECASE)
_CLOCK = re.compile(r",?\s+(?=\d{1,2}:\d\d)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_MONTH_AND_YEAR = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
LONGEST_DATE, CACHED_PARTS = 60, 2**17


def parse_times(cells: Strings, source: str) -> Doubles2D:
    """Shaped (row, reading), in days."""
    index, readings = HashIndex(cells.strip()), []
    for cell in index.distinct.tolist():
        day_first, month_first = _readings(cell) if len(cell) <= LONGEST_DATE else (math.nan, math.nan)
        if math.isnan(day_first) and math.isnan(month_first):
            problem = f"the time {cell[:LONGEST_DATE]!r} is not a date or a number" if cell else "a row has no time"
            raise DataError(f"{source}: {problem}. Write it as in 2024-03-31 14:05, or check --time-column.")
        readings.append((day_first, month_first))
    return np.array(readings, np.float64).reshape(-1, 2)[index.ids]


def _readings(cell: str) -> tuple[float, float]:
    if _NUMBER.fullmatch(cell) and not _MONTH_AND_YEAR.fullmatch(cell):
        return float(cell), float(cell)
    try:
        days = _days(datetime.fromisoformat(cell))
        return days, days
    except ValueError:
        date, *clock = _CLOCK.split(_WEEKDAY.sub("", cell), maxsplit=1)
        day_first, month_first = _date_readings(date)
        part_of_day = _part_of_day(clock[0]) if clock else 0.0
        return day_first + part_of_day, month_first + part_of_day


@lru_cache(CACHED_PARTS)
def _date_readings(date: str) -> tuple[float, float]:
    words = " ".join(re.split(r"[\s,./-]+", date))
    day_first, month_first = (_parse(words, (*UNAMBIGUOUS, *formats)) for formats in (DAY_FIRST, MONTH_FIRST))
    is_european = "." in date and not math.isnan(day_first)  # as in 03.04.2024, which is taken for April
    return day_first, math.nan if is_european else month_first


@lru_cache(CACHED_PARTS)
def _part_of_day(clock: str) -> float:
    compact = re.sub(r"\s+|(GMT|UTC)$", "", clock)
    return _parse(compact, CLOCKS) - _days(datetime(1900, 1, 1))  # the date that strptime fills in


def _parse(text: str, formats: Sequence[str]) -> float:
    for own in formats:
        try:
            return _days(datetime.strptime(text, own))
        except ValueError:
            continue
    return math.nan


def _days(moment: datetime) -> float:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds() / SECONDS_PER_DAY


def rows_deciding_order(times: Doubles2D) -> Doubles2D:
    """A few of the rows, from which `choose_reading` decides as it would from all."""
    kinds = (np.isnan(times[:, 0]), np.isnan(times[:, 1]), times[:, 0] != times[:, 1])
    return times[[int(is_of_kind.argmax()) for is_of_kind in kinds if is_of_kind.any()]]


def choose_reading(parts: Iterable[Doubles2D]) -> int:
    """The column of these times that holds the only reading which suits them all."""
    times = np.concatenate(list(parts))
    possible = np.flatnonzero(~np.isnan(times).any(axis=0))
    if not len(possible):
        problem = "Some dates in --time-column have the day first, and others the month"
    elif len(possible) == 2 and (times[:, 0] != times[:, 1]).any():
        problem = "The dates in --time-column could have the day first or the month first"
    else:
        return int(possible[0])
    raise DataError(f"{problem}. Write them year first, as in 2024-03-31.")
