"""Tables that give the metadata of corpus files, one row per file."""

import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from sensegraph.core.names import normalize_name
from sensegraph.errors import InputError
from sensegraph.loader.dates import DateOrder, find_date_order, is_ambiguous_date, parse_date
from sensegraph.loader.formats.tables.fields import assign_column_names, normalize_column_name
from sensegraph.loader.formats.tables.metadata import (
    extract_metadata,
    find_date_columns,
    find_genre_column,
    get_raw_date,
)
from sensegraph.loader.formats.tables.records import read_file_records
from sensegraph.loader.io.files import TextFile, open_text
from sensegraph.utils.files import PathLike
from sensegraph.utils.progress import logger

#: A line number, and the non-empty fields of that row.
type _Row = tuple[int, dict[str, str]]

_NAME_COLUMNS = ("file", "filename", "file_name", "path", "filepath", "file_path", "name")
_MAX_SUFFIX_COUNT = 2  # As in a.txt.gz.
_RELATIVE_PREFIX = re.compile(r"\A(?:\.\./)+")


def read_file_metadata(
    path: PathLike, encoding: str, source_names: Collection[str], date_order: DateOrder | None = None
) -> dict[str, dict[str, str]]:
    """Map each of `source_names` that a row names to the row's other non-empty fields.

    `source_names` are absolute paths. "date" is an ISO date; an invalid date is stored as "date_text".
    """
    table_path = Path(path).resolve()
    source_names = [name for name in dict.fromkeys(source_names) if name != str(table_path)]
    index = _SourceIndex(source_names, str(table_path.parent))
    with open_text(path, encoding) as file:
        rows = _read_rows(file, index)
    name_column = _select_name_column(file, rows, index)
    names = [fields.pop(name_column, "") for _, fields in rows]
    sources = [_match_row(file, row, name, index) for row, name in zip(rows, names, strict=True)]
    _set_genres_and_dates(file, rows, sources, date_order)
    metadata_by_source = _merge_rows(file, rows, sources)
    unmatched_names = [name for name, source in zip(names, sources, strict=True) if not source]
    _log_values(file, "rows that match no loaded file", unmatched_names)
    _log_values(
        file, "files without a row", [name for name in source_names if name not in metadata_by_source]
    )
    return metadata_by_source


class _SourceIndex:
    """Finds sources by the trailing components of their paths, with or without suffixes."""

    def __init__(self, source_names: Collection[str], table_directory: str) -> None:
        self.source_names = source_names
        self._table_directory = _normalize_path(table_directory)
        self._sources_by_key: dict[tuple[int, str], list[str]] = {}
        self._paths = {source: _normalize_path(source) for source in source_names}
        for source, path in self._paths.items():
            for key in _generate_keys(path.casefold()):
                self._sources_by_key.setdefault(key, []).append(source)

    def find_sources(self, name: str) -> list[str]:
        """Return the best matches of `name`: with suffix before without, and relative to the table first."""
        if not name:
            return []
        path = _normalize_path(name)
        candidates = (posixpath.normpath(f"{self._table_directory}/{path}"), _RELATIVE_PREFIX.sub("", path))
        for rank in range(_MAX_SUFFIX_COUNT + 2):
            for candidate in candidates:
                if sources := self._sources_by_key.get((rank, candidate.casefold())):
                    return self._prefer_exact_case(sources, candidate)
        return []

    def _prefer_exact_case(self, sources: list[str], path: str) -> list[str]:
        if not 1 < len(sources) <= 10:  # The bound avoids O(n²) time if a name matches every file.
            return sources
        exact_sources = [source for source in sources if path in self._paths[source]]
        has_case_variants = len({self._paths[source].casefold() for source in sources}) == 1
        return exact_sources if has_case_variants and exact_sources else sources


def _normalize_path(name: str) -> str:
    return posixpath.normpath(normalize_name(name).replace("\\", "/"))


def _generate_keys(path: str) -> Iterator[tuple[int, str]]:
    """Yield each trailing part of `path` with its rank, which is the number of removed suffixes."""
    for rank in range(_MAX_SUFFIX_COUNT + 1):
        yield rank, path
        yield from ((rank, path[match.end() :]) for match in re.finditer("/", path))
        stem = posixpath.basename(path)
        path, suffix = posixpath.splitext(path)
        if not suffix:
            break
    if stem.isdecimal():  # A spreadsheet stores 007 as 7.
        yield _MAX_SUFFIX_COUNT + 1, stem.lstrip("0") or "0"


def _read_rows(file: TextFile, index: _SourceIndex) -> list[_Row]:
    if file.binary_format not in (None, "parquet", "xlsx"):
        raise InputError(f"{file.name} is not a table. Pass CSV, TSV, JSON, Parquet or XLSX to --metadata.")
    records = list(read_file_records(file, ",".join(_NAME_COLUMNS)))
    if records and all(map(str.isdecimal, records[0][1])):
        # A header without a recognised name resembles the rows, so the reader parses it as data.
        (line_number, header), *records = records
        cells = [str(cell) for cell in header.values()]
        if any(index.find_sources(cell) or cell[:1].isdecimal() for cell in cells):
            raise _build_header_error(file, line_number)
        names = dict(zip(header, assign_column_names(map(normalize_column_name, cells)), strict=True))
        records = [
            (number, {names.get(column, column): value for column, value in fields.items()})
            for number, fields in records
        ]
    if not records:
        raise InputError(f"{file.name} has no rows. List one file per row, below a header such as file,date.")
    return [(line_number, extract_metadata(fields)) for line_number, fields in records]


def _build_header_error(file: TextFile, line_number: int) -> InputError:
    return file.build_error(line_number, "the table has no header. Add one, such as file,genre,date.")


def _select_name_column(file: TextFile, rows: list[_Row], index: _SourceIndex) -> str:
    """Return the column that identifies the most files. A matching column of _NAME_COLUMNS has precedence."""
    columns = list(dict.fromkeys(name for _, fields in rows for name in fields))
    named_columns = [name for name in _NAME_COLUMNS if name in columns]
    if best_columns := _find_best_columns(named_columns, rows, index):
        return best_columns[0]
    if not (best_columns := _find_best_columns(columns, rows, index)):
        raise _build_no_match_error(file, rows, next(iter(named_columns or columns), ""), index)
    column, *other_columns = best_columns
    if "." in column and index.find_sources(column):
        raise _build_header_error(file, 1)
    if other_columns:
        raise InputError(
            f"{file.name}: both {column!r} and {other_columns[0]!r} contain file names. Rename one to 'file'."
        )
    return column


def _find_best_columns(columns: list[str], rows: list[_Row], index: _SourceIndex) -> list[str]:
    """Return the columns that identify the most files, omitting one that only repeats an earlier one."""
    best_matches: dict[str, list[list[str]]] = {}
    best_file_count = 0
    for column in columns:
        matches = [index.find_sources(fields.get(column, "")) for _, fields in rows]
        file_count = len({sources[0] for sources in matches if len(sources) == 1})
        if file_count > best_file_count:
            best_matches, best_file_count = {column: matches}, file_count
        elif file_count == best_file_count and any(matches) and matches not in best_matches.values():
            best_matches[column] = matches
    return list(best_matches)


def _build_no_match_error(file: TextFile, rows: list[_Row], column: str, index: _SourceIndex) -> InputError:
    line_number, fields = next((row for row in rows if column in row[1]), rows[0])
    example_name = Path(next(iter(index.source_names), "a.txt")).name
    return file.build_error(
        line_number,
        f"{fields.get(column, '')!r} matches no loaded file, and neither does any other value. "
        f"Add a column 'file' with names such as {example_name!r}.",
    )


def _match_row(file: TextFile, row: _Row, name: str, index: _SourceIndex) -> str:
    """Return the source that `name` identifies, or "" if there is none."""
    sources = index.find_sources(name)
    if len(sources) > 1:
        raise file.build_error(
            row[0],
            f"{name!r} matches {len(sources):,} files, such as {sources[0]} and {sources[1]}. "
            "Add the directory or the suffix.",
        )
    return sources[0] if sources else ""


def _set_genres_and_dates(
    file: TextFile, rows: list[_Row], sources: list[str], date_order: DateOrder | None
) -> None:
    """Set "genre" and "date" in each row that has a source. Every row is evidence of the date order."""
    columns = dict.fromkeys(name for _, fields in rows for name in fields)
    genre_column = find_genre_column(columns)
    date_columns = find_date_columns(columns, [fields for _, fields in rows])
    raw_dates = [get_raw_date(fields, date_columns) for _, fields in rows]
    date_order = date_order or find_date_order(raw_dates)
    invalid_dates = []
    for (line_number, fields), source, raw_date in zip(rows, sources, raw_dates, strict=True):
        if genre_column in fields:
            fields["genre"] = fields[genre_column]
        if not source or not raw_date:
            continue
        _check_date_order(file, line_number, raw_date, date_order)
        fields.pop("date", None)
        if date := parse_date(raw_date, date_order):
            fields["date"] = date
        else:
            fields["date_text"] = raw_date
            invalid_dates.append(raw_date)
    _log_values(file, "values that are not dates, kept as date_text", invalid_dates)


def _check_date_order(file: TextFile, line_number: int, raw_date: str, date_order: DateOrder | None) -> None:
    if date_order is None and is_ambiguous_date(raw_date):
        raise file.build_error(
            line_number,
            f"the date {raw_date!r} is {parse_date(raw_date, 'dmy')} or {parse_date(raw_date, 'mdy')}. "
            "Pass --date-order dmy or --date-order mdy.",
        )
    if date_order and find_date_order([raw_date]) not in (None, date_order):
        raise file.build_error(
            line_number,
            f"the date {raw_date!r} contradicts --date-order {date_order}. Correct the date or the option.",
        )


def _merge_rows(file: TextFile, rows: list[_Row], sources: list[str]) -> dict[str, dict[str, str]]:
    """Combine the rows of each source. They may repeat or complement each other, but not conflict."""
    metadata_by_source: dict[str, dict[str, str]] = {}
    for (line_number, fields), source in zip(rows, sources, strict=True):
        if not source:
            continue
        metadata = metadata_by_source.setdefault(source, {})
        for name, value in fields.items():
            if metadata.setdefault(name, value) != value:
                raise file.build_error(
                    line_number,
                    f"the {name} of {source} is {value!r}, but an earlier row gives {metadata[name]!r}. "
                    "Keep one row per file.",
                )
    return metadata_by_source


def _log_values(file: TextFile, description: str, values: list[str]) -> None:
    if values:
        examples = ", ".join(map(repr, values[:3])) + (", …" if len(values) > 3 else "")
        logger.warning("%s: %s: %d (%s).", file.name, description, len(values), examples)
