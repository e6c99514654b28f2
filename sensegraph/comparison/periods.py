"""Dividing ISO dates into periods. A date is a year, a month or a day, and dates compare as strings."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sensegraph.errors import InputError
from sensegraph.loader.dates import parse_date

#: A number of periods, or the dates at which the second and later periods start.
type Bins = int | str | Sequence[int | str]

#: With 100 sampled occurrences of a word, each period has about 20.
DEFAULT_PERIOD_COUNT = 5
MAX_PERIOD_COUNT = 50

_DATE_LENGTHS = (len("YYYY"), len("YYYY-MM"), len("YYYY-MM-DD"))
_ISO_DATE = r"\d{4}(?:-\d\d){0,2}"
_PERIOD_NAME = re.compile(rf"({_ISO_DATE})(?:(?:[-–/]|\.\.)({_ISO_DATE}))?")


class Period(NamedTuple):
    """The dates from `first` to `last`, inclusive."""

    first: str
    last: str

    @property
    def name(self) -> str:
        if self.first == self.last:
            return self.first
        return f"{self.first}{'/' if '-' in self.first + self.last else '-'}{self.last}"

    def contains_date(self, date: str) -> bool:
        """Whether all the days that `date` denotes are in the period."""
        return _get_first_day(self.first) <= _get_first_day(date) and (
            _get_last_day(date) <= _get_last_day(self.last)
        )


def create_periods(token_counts: Mapping[str, int], bins: Bins | None) -> list[Period]:
    """Return periods in chronological order. `token_counts` has the amount of text of each date."""
    values = [value.strip() for value in _split_bins(DEFAULT_PERIOD_COUNT if bins is None else bins)]
    if len(values) == 1 and values[0].isdecimal() and 2 <= int(values[0]) <= MAX_PERIOD_COUNT:
        return _divide_evenly(token_counts, int(values[0]))
    if not values or not all(re.fullmatch(_ISO_DATE, value) and parse_date(value) for value in values):
        raise InputError(
            f"--bins is {bins!r}. Use a number of periods from 2 to {MAX_PERIOD_COUNT}, or the dates at "
            "which periods start, such as 1900,1950 or 2020-03."
        )
    return _divide_at_dates(token_counts, sorted(set(values)))


def parse_periods(names: Sequence[str]) -> list[Period]:
    """Return the periods that `names` such as "1990" or "1990-1999" denote, in chronological order."""
    periods = []
    for name in names:
        if not (match := _PERIOD_NAME.fullmatch(name)):
            raise InputError(
                f"--groups has {name!r}, which is not a period. Use 1990, 1990-1999 or 2020-01/2020-06."
            )
        periods.append(Period(match[1], match[2] or match[1]))
    periods.sort()
    for earlier, later in itertools.pairwise(periods):
        if _get_first_day(later.first) <= _get_last_day(earlier.last):
            raise InputError(f"--groups has {earlier.name} and {later.name}, which overlap. Change one.")
    return periods


def join_periods(names: Sequence[str]) -> Period:
    """Return the period that spans those of `names`, which are in chronological order."""
    first, last = (parse_periods([name])[0] for name in (names[0], names[-1]))
    return Period(first.first, last.last)


def _split_bins(bins: Bins) -> list[str]:
    return str(bins).split(",") if isinstance(bins, int | str) else list(map(str, bins))


def _divide_evenly(token_counts: Mapping[str, int], period_count: int) -> list[Period]:
    """Return up to `period_count` periods of whole years, months or days with similar amounts of text."""
    candidates = [_sum_by_unit(token_counts, length) for length in _DATE_LENGTHS]
    # A finer unit is usable only if nearly all dates are that precise.
    candidates = [counts for counts in candidates if sum(counts.values()) >= 0.9 * sum(token_counts.values())]
    unit_counts = next((counts for counts in candidates if len(counts) >= period_count), None)
    unit_counts = unit_counts or max(candidates, key=len)
    units = list(unit_counts)
    sizes = np.array(list(unit_counts.values()))
    periods = []
    start = 0
    for remaining_count in range(min(period_count, len(units)), 0, -1):
        cumulative_sizes = sizes[start : len(units) - remaining_count + 1].cumsum()
        errors = np.abs(cumulative_sizes - sizes[start:].sum() / remaining_count)
        end = start + int(errors.argmin()) + 1
        periods.append(Period(units[start], units[end - 1]))
        start = end
    return periods


def _sum_by_unit(token_counts: Mapping[str, int], length: int) -> dict[str, int]:
    unit_counts: dict[str, int] = {}
    for date in sorted(token_counts):
        if len(date) >= length:
            unit_counts[date[:length]] = unit_counts.get(date[:length], 0) + token_counts[date]
    return unit_counts


def _divide_at_dates(token_counts: Mapping[str, int], start_dates: list[str]) -> list[Period]:
    """Each period is named by the first and last date that it has, at the precision of `start_dates`."""
    length = max(map(len, start_dates))
    first_days = np.array(list(map(_get_first_day, start_dates)))
    units_by_index: dict[int, list[str]] = {}
    for date in token_counts:
        first, last = first_days.searchsorted([_get_first_day(date), _get_last_day(date)], "right").tolist()
        if first == last:
            units_by_index.setdefault(first, []).append(date[:length])
    return [
        Period(min(units, key=_get_first_day), max(units, key=_get_last_day))
        for _, units in sorted(units_by_index.items())
    ]


def _get_first_day(date: str) -> str:
    return date + "-01-01"[len(date) - 4 :]


def _get_last_day(date: str) -> str:
    """The result is only an upper bound, since every month gets 31 days."""
    return date + "-12-31"[len(date) - 4 :]
