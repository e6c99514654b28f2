"""The metadata of a record: its scalar fields as strings, and which of them are its genre and date."""

import re
from collections.abc import Collection, Mapping, Sequence
from numbers import Number
from typing import Any

from sensegraph.loader.dates import parse_date
from sensegraph.loader.formats.tables.fields import FIELD_ALIASES, format_scalar, normalize_column_name_cached

#: A longer value is omitted: it is a text, not a value to filter by.
MAX_VALUE_CHARS = 2_000
#: Only the first fields of a record are kept.
MAX_FIELD_COUNT = 200

_MAX_DEPTH = 8
# A field of another nested object, such as user.created_at, does not describe the record.
_PREFIX = r"(?:(?:meta|metadata|parent)\.)?"
_GENRE_NAME = re.compile(_PREFIX + "genre")
_DATE_NAME = re.compile(
    _PREFIX + r"(?:(?:pub|publish|published|publication|post|posted|create|created|creation|issue|issued)"
    r"_?(?:date|datetime|time|year|at|on|utc)|(?:date|year)_?(?:of_)?(?:published|publication|created|posted)"
    r"|date(?:_?time)?|timestamp(?:_ms)?|published|created|posted|issued|year"
    r"|datum|jahr|fecha|année|дата|год|日付|年月日|発行日|発行年|出版年)"
)
# As in interview_date or year_of_composition, but not the date of a person or of a file operation.
_QUALIFIED_DATE_NAME = re.compile(
    r"(?!.*(?:birth|born|death|died|modif|updat|edited|access|crawl|scrap|retriev|download|added|expir))"
    r"(?:(?:date|year)_[^.]+|[^.]+_(?:date|year))"
)


def extract_metadata(fields: Mapping[str, Any], text_columns: Collection[str] = ()) -> dict[str, str]:
    """Return the non-empty scalar `fields` other than `text_columns`. Nested ones have dotted names."""
    metadata: dict[str, str] = {}
    for name, value in fields.items():
        if name in text_columns:
            continue
        if type(value) is str:
            if (value := value.strip()) and len(value) <= MAX_VALUE_CHARS:
                metadata[name] = value
        elif type(value) is int:
            metadata[name] = str(value)
        elif value is not None:
            _add_value(metadata, name, value)
    return metadata if len(metadata) <= MAX_FIELD_COUNT else dict(list(metadata.items())[:MAX_FIELD_COUNT])


def _add_value(metadata: dict[str, str], name: str, value: object, depth: int = 0) -> None:
    if isinstance(value, dict):
        for child_name, child in value.items() if depth < _MAX_DEPTH else ():
            _add_value(metadata, f"{name}.{normalize_column_name_cached(str(child_name))}", child, depth + 1)
    elif isinstance(value, bool):
        metadata[name] = "true" if value else "false"
    elif _is_scalar(value) and 0 < len(text := format_scalar(value)) <= MAX_VALUE_CHARS:
        metadata[name] = text


def _is_scalar(value: object) -> bool:
    """Strings and numbers are scalars, as is any other non-container with a string form, such as a date."""
    if isinstance(value, (str, float, int, Number)):
        return True
    return not hasattr(value, "__len__") and type(value).__str__ is not object.__str__


def find_genre_column(columns: Collection[str]) -> str | None:
    return "genre" if "genre" in columns else next(filter(_GENRE_NAME.fullmatch, columns), None)


def find_date_columns(columns: Collection[str], sample: Sequence[Mapping[str, str]]) -> list[str]:
    """Return the date column, or the year, month and day columns that exist, or an empty list.

    A name outside FIELD_ALIASES is selected only if no other column of its kind has dates in `sample`.
    """
    alias_columns = [name for name in FIELD_ALIASES["date"] if name in columns]
    column = next((name for name in alias_columns if _has_dates(name, sample)), None)
    if column == "year" and "month" in columns:
        return ["year", "month", "day"] if "day" in columns else ["year", "month"]
    if column:
        return [column]
    for pattern in (_DATE_NAME, _QUALIFIED_DATE_NAME):
        if candidates := [name for name in columns if pattern.fullmatch(name) and _has_dates(name, sample)]:
            return candidates if len(candidates) == 1 else []
    return ["date"] if "date" in columns else []


def _has_dates(column: str, sample: Sequence[Mapping[str, str]]) -> bool:
    values = [metadata[column] for metadata in sample if column in metadata]
    return not values or any(map(parse_date, values))


def get_raw_date(metadata: Mapping[str, str], date_columns: Sequence[str]) -> str:
    """Return the date as written, or the ISO date of separate year, month and day columns."""
    parts = [metadata.get(column, "") for column in date_columns]
    while len(parts) > 1:
        if all(parts) and len(parts[0]) == 4 and (date := parse_date(" ".join(parts))):
            return date
        parts.pop()
    return parts[0] if parts else ""
