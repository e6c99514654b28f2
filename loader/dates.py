"""Converting dates in their common written forms to ISO 8601, at the precision that they have."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product
from typing import Literal
lazy import datetime
lazy import unicodedata

lazy from babel.dates import get_day_names, get_month_names

#: The order of day and month in a date such as 5/3/1990.
type DateOrder = Literal["dmy", "mdy"]

#: The ISO date if the day comes first, and if the month does. An invalid interpretation is "".
type _Interpretations = tuple[str, str]

_MAX_DATE_CHARS = 80
_ISO_PREFIX = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[TZ +]")
_NUMBER = re.compile(r"([0-9]+)(?:[.,]([0-9]+))?")
_TIME = re.compile(
    r"(?:(?<=\d)t|\b)(?:\d\d?[:h]\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]\.?m\b\.?)?|\d\d? ?[ap]\.?m\b\.?)"
    r"(?: ?(?:(?:z|utc|gmt|uhr|[a-z]{1,2}[sd]t|[cew]et)\b|[a-z]{3,4}(?= \d{4}$|$)))?"  # The zone's name,
    r"(?: ?[+-]\d\d(?::?\d\d)?\b)?(?: ?[(\[].*[)\]])?"  # its offset and a comment.
    r"|(?<=\d{8})t\d{4,6}\S*|(?<=日).*"
)
_CJK_DATE = re.compile(r"(\d{4}) ?[年년](?: ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일]?)?)?")
_DOTTED_DATE = re.compile(r"\d\d?\. ?\d\d?\. ?\d")
_TOKEN = re.compile(r"([0-9]+)(?:(?:st|nd|rd|th|er|o)\b)?|([^\W\d_]+)")
_CONNECTIVES = frozenset(
    ("of", "the", "at", "on", "de", "del", "den", "am", "um", "le", "à", "г", "года", "r")
)
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "ru", "uk")
_NAME_WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
_NAME_CONTEXTS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")
_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_ENGLISH_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
#: English month names map to 1 to 12, and weekday names to 0.
_ENGLISH_MONTH_BY_WORD = {
    name[:length]: month
    for month, names in enumerate([_ENGLISH_WEEKDAYS, *_ENGLISH_MONTHS.split()])
    for name in names.split()
    for length in (3, 4, 5, None)
}


def parse_date(value: str, order: DateOrder | None = None) -> str:
    """Return `value` as "1990", "1990-05" or "1990-05-03", or "" if it is not a date.

    If day and month are ambiguous and `order` is None, only the year is returned. A time and its zone are
    ignored. Two-digit years are 1969 to 2068, as in POSIX.
    """
    day_first, month_first = _interpret_date(value)
    if day_first == month_first or not (day_first and month_first):
        return day_first or month_first
    if order is None:
        return day_first if _DOTTED_DATE.search(value) else day_first[:4]
    return day_first if order == "dmy" else month_first


def is_ambiguous_date(value: str) -> bool:
    """Whether `value` needs a date order. With dots, as in 03.05.1990, the day comes first by convention."""
    day_first, month_first = _interpret_date(value)
    return bool(day_first and month_first) and day_first != month_first and not _DOTTED_DATE.search(value)


def find_date_order(values: Iterable[str]) -> DateOrder | None:
    """Return the order that some value implies, or None if no value does or if two values contradict."""
    orders: set[DateOrder] = set()
    for value in values:
        day_first, month_first = _interpret_date(value)
        if bool(day_first) != bool(month_first):
            orders.add("dmy" if day_first else "mdy")
    return orders.pop() if len(orders) == 1 else None


def _interpret_date(value: str) -> _Interpretations:
    if _ISO_PREFIX.match(value):  # Timestamps rarely repeat, but their dates do.
        return _interpret_date_cached(value[:10])
    return _interpret_date_cached(value) if len(value) <= _MAX_DATE_CHARS else ("", "")


@lru_cache(maxsize=65_536)
def _interpret_date_cached(value: str) -> _Interpretations:
    text = _TIME.sub(" ", unicodedata.normalize("NFKC", value).lower()).strip()
    if match := _NUMBER.fullmatch(text):
        date = _parse_number(match[1], match[2] or "")
    elif match := _CJK_DATE.fullmatch(text):
        date = _format_date(*filter(None, match.groups()))
    else:
        return _interpret_tokens(_TOKEN.findall(text))
    return date, date


def _parse_number(digits: str, fraction: str) -> str:
    """Parse a year, a date without separators, a spreadsheet serial number or a Unix timestamp."""
    digit_count = len(digits)
    if digit_count == 4:  # 1990.05 is a month, but 1990.5 may be a fraction of a year.
        return (len(fraction) == 2 and _format_date(digits, fraction)) or _format_date(digits)
    if digit_count <= 2:
        return _format_date(fraction, digits) if len(fraction) == 4 else ""
    if digit_count == 5:
        return (datetime.date(1899, 12, 30) + datetime.timedelta(days=int(digits))).isoformat()
    if digit_count == 6:
        return _format_date(digits[:4], digits[4:]) if "1500" <= digits[:4] < "2100" else ""
    is_calendar_date = digit_count in (8, 14) or (digit_count in (10, 12) and digits.startswith(("19", "20")))
    if is_calendar_date and (date := _format_date(digits[:4], digits[4:6], digits[6:8])):
        return date
    if digit_count in (9, 10, 12, 13):
        seconds = int(digits) // (1000 if digit_count > 10 else 1)
        return (datetime.date(1970, 1, 1) + datetime.timedelta(seconds=seconds)).isoformat()
    return ""


def _interpret_tokens(tokens: list[tuple[str, str]]) -> _Interpretations:
    numbers = [number for number, _ in tokens if number]
    words = [word for _, word in tokens if word and word not in _CONNECTIVES]
    if not 1 <= len(numbers) <= 3 or len(words) > 3:
        return "", ""
    months = [_find_month(word) for word in words]
    if None in months:
        return "", ""
    named_months = list(filter(None, months))
    if len(named_months) > len(numbers):  # A range, such as May-June 1990.
        return "", ""
    if named_months:
        # A weekday precedes the month, and its abbreviation may be a month's too, as "mar" is in Spanish.
        date = _combine_with_month(numbers, str(named_months[-1]))
    elif len(numbers) < 3:
        date = _format_date(*sorted(numbers, key=len, reverse=True))
    elif len(numbers[0]) == 4 or int(numbers[0]) > 31:
        date = _format_date(_expand_year(numbers[0]), *numbers[1:])
    else:
        first, second, year = numbers[0], numbers[1], _expand_year(numbers[2])
        return _format_date(year, second, first), _format_date(year, first, second)
    return date, date


def _combine_with_month(numbers: list[str], month: str) -> str:
    """Return the date of a named `month` and `numbers`, which are a year, or a day and a year."""
    match numbers:
        case [year]:  # "May 12" may be a day without a year.
            return _format_date(_expand_year(year) if int(year) > 31 else year, month)
        case [year, day] if len(year) == 4 or int(year) > 31:
            return _format_date(_expand_year(year), month, day)
        case [day, year]:
            return _format_date(_expand_year(year), month, day)
    return ""


def _expand_year(year: str) -> str:
    return year if len(year) != 2 else ("19" if year >= "69" else "20") + year


def _format_date(year: str, month: str = "", day: str = "") -> str:
    """Return the ISO form, or "" if the date does not exist. Databases write an unknown part as 00."""
    if len(year) != 4 or year > "2999" or len(month) > 2 or len(day) > 2:
        return ""
    if day in ("", "00"):
        length, month, day = (4, "1", "1") if month in ("", "00") else (7, month, "1")
    else:
        length = 10
    try:
        return datetime.date(int(year), int(month), int(day)).isoformat()[:length]
    except ValueError:
        return ""


def _find_month(word: str) -> int | None:
    """Return the number of the month that `word` names, 0 for a weekday, or None for any other word."""
    if word in _ENGLISH_MONTH_BY_WORD:
        return _ENGLISH_MONTH_BY_WORD[word]
    return _load_month_names().get(word)


@cache
def _load_month_names() -> dict[str, int]:
    """Map the CLDR month and weekday names of _LANGUAGES as `_find_month` does."""
    month_by_word: dict[str, int] = {}
    for get_names, language, width, context in product(
        (get_day_names, get_month_names), _LANGUAGES, _NAME_WIDTHS, _NAME_CONTEXTS
    ):
        for number, name in get_names(width, context, language).items():
            month = number if get_names is get_month_names else 0
            month_by_word |= dict.fromkeys(re.findall(r"[^\W\d_]+", name.lower()), month)
    return month_by_word
