"""Assigning a graph's documents to the groups that `--by`, `--groups` and `--bins` specify."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from sensegraph.comparison.documents import DocumentIndex
from sensegraph.comparison.periods import Bins, create_periods, parse_periods
from sensegraph.comparison.results import Group
from sensegraph.core.names import normalize_name
from sensegraph.errors import InputError
from sensegraph.loader.dates import find_date_order, parse_date
from sensegraph.loader.formats.tables.fields import normalize_column_name

#: A word's sample cannot fill more groups than this, so only the largest are compared by default.
MAX_DEFAULT_GROUP_COUNT = 20

_MAX_LISTED_COUNT = 20
_NO_GROUP = -1


@dataclass(frozen=True)
class Grouping:
    """Run r of `documents` is in `groups[group_ids[r]]`, or in none if that index is -1.

    `dates[r]` is its ISO date or "". With `is_ordered`, the groups are periods in chronological order.
    `missing_count` documents have no value, and `invalid_count` have one that is not a date or is too
    imprecise for any period. `omitted_count` is the number of values that exceeded MAX_DEFAULT_GROUP_COUNT.
    """

    field: str
    groups: list[Group]
    is_ordered: bool
    documents: DocumentIndex
    group_ids: NDArray[np.int64]
    dates: list[str]
    missing_count: int
    invalid_count: int
    omitted_count: int

    @property
    def names(self) -> list[str]:
        return [group.name for group in self.groups]

    def find_groups(self, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.group_ids[self.documents.find_runs(occurrence_ids)]


def create_grouping(
    documents: DocumentIndex, field: str, names: Sequence[str] = (), bins: Bins | None = None
) -> Grouping:
    """Group the documents by `field`. `names` selects values or periods, and `bins` divides dates."""
    field = _resolve_field(documents, field)
    raw_values = values = documents.get_values(field)
    if is_ordered := field == "date" or bins is not None or _are_dates(values):
        raw_values, values = _read_dates(documents, field)
    token_counts: Counter[str] = Counter()
    for value, token_count in zip(values, documents.token_counts.tolist(), strict=True):
        if value and token_count:
            token_counts[value] += token_count
    if is_ordered:
        values_by_name = _group_dates(field, token_counts, names, bins)
    else:
        values_by_name = _group_values(field, token_counts, names)
    _check_groups(field, values_by_name, token_counts)
    value_to_id = {value: index for index, members in enumerate(values_by_name.values()) for value in members}
    group_ids = np.array([value_to_id.get(value, _NO_GROUP) for value in values], np.int64)
    has_raw_value, has_value = (np.array(list(map(bool, column))) for column in (raw_values, values))
    is_invalid = has_raw_value & (~has_value if names else group_ids == _NO_GROUP) & is_ordered
    return Grouping(
        field=field,
        groups=[
            Group(name, _count_documents(documents, mask), int(documents.token_counts[mask].sum()))
            for index, name in enumerate(values_by_name)
            for mask in [group_ids == index]
        ],
        is_ordered=is_ordered,
        documents=documents,
        group_ids=group_ids,
        dates=values if is_ordered else documents.get_values("date"),
        missing_count=_count_documents(documents, ~has_raw_value),
        invalid_count=_count_documents(documents, is_invalid),
        omitted_count=0 if names or is_ordered else len(token_counts) - len(values_by_name),
    )


def list_comparable_fields(documents: DocumentIndex) -> list[str]:
    """Return the fields to offer: "date" if it varies, and then those with a few values that recur."""
    fields = []
    for field in sorted(documents.list_fields(), key=lambda field: field != "date"):
        values = list(filter(None, documents.get_values(field)))
        value_count = len(set(values))
        if value_count > 1 and (
            field == "date" or value_count <= min(MAX_DEFAULT_GROUP_COUNT, len(values) / 2)
        ):
            fields.append(field)
    return fields


def _count_documents(documents: DocumentIndex, run_mask: NDArray[np.bool]) -> int:
    return len(np.unique(documents.document_ids[run_mask & (documents.token_counts > 0)]))


def _resolve_field(documents: DocumentIndex, requested_field: str) -> str:
    field = normalize_column_name(requested_field)
    if any(documents.get_values(field)):
        return field
    raise InputError(
        f"--by is {requested_field!r}, but no document has {'a valid' if field == 'date' else 'that'} "
        f"{'date' if field == 'date' else 'field'}. The graph has: {_format_list(documents.list_fields())}. "
        "`sensegraph load` adds fields with --metadata or --field."
    )


def _are_dates(values: list[str]) -> bool:
    """Whether a field has too many values to compare, and nearly all are years or dates."""
    distinct_values = set(values) - {""}
    if len(distinct_values) <= MAX_DEFAULT_GROUP_COUNT:
        return False
    # Most numbers of five or more digits parse as serial dates or timestamps, but are ids.
    date_count = sum(
        bool(re.search(r"(?<!\d)(?:1[0-9]|20)\d\d(?!\d)", value) and parse_date(value))
        for value in distinct_values
    )
    return date_count >= 0.9 * len(distinct_values)


def _read_dates(documents: DocumentIndex, field: str) -> tuple[list[str], list[str]]:
    """Return each run's date as written, and in ISO 8601 or else ""."""
    values = documents.get_values(field)
    if field == "date":
        return [
            origin.date or origin.metadata.get("date") or origin.metadata.get("date_text", "")
            for origin in documents.origins
        ], values
    date_order = find_date_order(set(values))
    return values, [parse_date(value, date_order) for value in values]


def _group_dates(
    field: str, token_counts: Counter[str], names: Sequence[str], bins: Bins | None
) -> dict[str, list[str]]:
    if not token_counts:
        raise InputError(f"--bins divides dates, but no value of {field!r} is a date. Omit --bins.")
    periods = parse_periods(names) if names else create_periods(token_counts, bins)
    return {period.name: list(filter(period.contains_date, token_counts)) for period in periods}


def _group_values(field: str, token_counts: Counter[str], names: Sequence[str]) -> dict[str, list[str]]:
    if names:
        return {name: _match_values(field, name, list(token_counts)) for name in names}
    values = sorted(sorted(token_counts), key=lambda value: -token_counts[value])[:MAX_DEFAULT_GROUP_COUNT]
    values.sort(key=_get_natural_key)
    if field == "source" and len(values) > 1 and all(PurePath(value).is_absolute() for value in values):
        directory = os.path.commonpath(values)
        return {os.path.relpath(value, directory): [value] for value in values}
    return {value: [value] for value in values}


def _match_values(field: str, name: str, values: list[str]) -> list[str]:
    """An exact match has precedence. A source also matches the trailing part of its path or of a parent."""
    if name in values:
        return [name]
    if field == "source":
        suffixes = tuple(
            os.sep + path.lstrip(os.sep) for path in (str(PurePath(name)), os.path.realpath(name))
        )
        return [
            value
            for value in values
            if any(str(path).endswith(suffixes) for path in (PurePath(value), *PurePath(value).parents))
        ]
    folded_name = normalize_name(name).casefold()
    return [value for value in values if normalize_name(value).casefold() == folded_name]


def _check_groups(field: str, values_by_name: dict[str, list[str]], token_counts: Counter[str]) -> None:
    for name, members in values_by_name.items():
        if not members:
            similar_values = difflib.get_close_matches(name, token_counts)
            values = [*dict.fromkeys([*similar_values, *(value for value, _ in token_counts.most_common())])]
            raise InputError(
                f"--groups has {name!r}, but no document has that {field}. "
                f"The values are: {_format_list(values)}."
            )
    value_counts = Counter(value for members in values_by_name.values() for value in members)
    if repeated_values := [value for value, count in value_counts.items() if count > 1]:
        raise InputError(
            f"Several of --groups contain {repeated_values[0]!r}. Name groups that are disjoint."
        )
    if len(values_by_name) < 2:
        raise InputError(
            f"A comparison needs two groups, but {field} gives only {_format_list(list(values_by_name))}. "
            "Change --by, --groups or --bins."
        )


def _get_natural_key(value: str) -> list[str | int]:
    """Sort "part 2" before "part 10"."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", value))]


def _format_list(items: list[str]) -> str:
    suffix = f" and {len(items) - _MAX_LISTED_COUNT:,} more" if len(items) > _MAX_LISTED_COUNT else ""
    return ", ".join(map(repr, items[:_MAX_LISTED_COUNT])) + suffix
