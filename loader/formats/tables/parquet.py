"""Records from a Parquet file. Only the columns that may be needed are decoded."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, repeat
from typing import Any, cast
lazy import io

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from sensegraph.core.records import InputFields
from sensegraph.errors import InputError
from sensegraph.loader.formats.tables.concordance import find_named_concordance
from sensegraph.loader.formats.tables.fields import (
    KNOWN_COLUMN_NAMES,
    NormalizedFields,
    Record,
    normalize_column_name,
    normalize_column_name_cached,
)
from sensegraph.loader.formats.tables.metadata import MAX_FIELD_COUNT
from sensegraph.loader.io.files import TextFile

# An unknown time zone raises KeyError.
_CONVERSION_ERRORS = (OverflowError, ValueError, KeyError)


def read_parquet_records(file: TextFile, text_field: str, keep_fields: bool = False) -> Iterator[Record]:
    """Yield one record per row.

    Without `keep_fields`, lists and binary values are None, unless they are known or are text candidates.
    """
    try:
        byte_stream = cast("io.TextIOWrapper", file.stream).buffer
        parquet_file = pq.ParquetFile(byte_stream, buffer_size=1 << 20, pre_buffer=False)
        names = list(map(normalize_column_name, parquet_file.schema_arrow.names))
        null_columns = dict.fromkeys(names, repeat(None))
        required_columns = _select_columns(parquet_file.schema_arrow, names, text_field)
        paths = required_columns + _select_metadata_paths(parquet_file, required_columns)
        batches = parquet_file.iter_batches(
            _compute_batch_size(parquet_file.metadata),
            columns=None if keep_fields else paths,
            use_threads=False,
        )
        row_number = 1
        for batch in batches:
            columns = _convert_batch(batch, required_columns)
            _check_row_sizes(file, row_number, [columns[name] for name in required_columns])
            normalized_columns = {normalize_column_name_cached(name): columns[name] for name in columns}
            rows = _iterate_rows(null_columns | normalized_columns, batch.num_rows)
            if keep_fields:
                original_rows = map(InputFields, _iterate_rows(columns, batch.num_rows))
                rows = map(NormalizedFields, rows, original_rows, strict=True)
            yield from enumerate(rows, row_number)
            row_number += batch.num_rows
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        hint = "It must be a complete, seekable file, not a pipe."
        raise InputError(f"Cannot read {file.name} as Parquet: {str(error).rstrip('.')}. {hint}") from error


def _iterate_rows(columns: Mapping[str, Iterable[Any]], row_count: int) -> Iterator[dict[str, Any]]:
    return map(dict, map(zip, repeat(columns), islice(zip(*columns.values(), strict=False), row_count)))


def _convert_batch(batch: Any, required_columns: list[str]) -> dict[str, Iterable[Any]]:
    return {
        name: _convert_column(column, is_required=name in required_columns)
        for name, column in zip(batch.schema.names, batch.columns, strict=True)
    }


def _check_row_sizes(file: TextFile, first_row_number: int, columns: list[Iterable[Any]]) -> None:
    for row_number, values in enumerate(zip(*columns, strict=True), first_row_number):
        file.check_record_size(row_number, sum([len(value) for value in values if isinstance(value, str)]))


def _select_metadata_paths(parquet_file: Any, required_columns: list[str]) -> list[str]:
    """Return the dotted paths of the scalars outside `required_columns`, without decoding audio or images."""
    return [
        leaf.path
        for leaf, path in zip(parquet_file.schema, parquet_file.reader.column_paths, strict=True)
        if path[0] not in required_columns
        and leaf.max_repetition_level == 0
        and not (leaf.physical_type.endswith("BYTE_ARRAY") and leaf.logical_type.type == "NONE")
    ][:MAX_FIELD_COUNT]


def _select_columns(schema: Any, normalized_names: list[str], text_field: str) -> list[str]:
    """Return the recognised columns and, if there is no column `text_field`, all that contain strings."""
    required_names = {
        *KNOWN_COLUMN_NAMES,
        text_field,
        *text_field.split(","),
        *find_named_concordance(normalized_names, []),
    }
    return [
        field.name
        for field in schema
        if normalize_column_name(field.name) in required_names
        or (text_field not in normalized_names and _has_strings(field.type))
    ]


def _has_strings(data_type: Any) -> bool:
    if pa.types.is_dictionary(data_type):
        return _has_strings(data_type.value_type)
    children = (data_type.field(index).type for index in range(data_type.num_fields))
    is_string = data_type in (pa.string(), pa.large_string(), pa.string_view())
    return is_string or any(map(_has_strings, children))


def _convert_column(column: Any, *, is_required: bool) -> list[Any]:
    try:
        return cast("list[Any]", column.to_pylist())
    except _CONVERSION_ERRORS:
        return [_convert_scalar(value, is_required=is_required) for value in column]


def _convert_scalar(value: Any, *, is_required: bool) -> Any:
    """Convert an Arrow scalar. An unconvertible one is None if it is a date or time, or is not required."""
    try:
        return value.as_py()
    except _CONVERSION_ERRORS:
        if isinstance(value, pa.StructScalar):
            return {name: _convert_scalar(child, is_required=is_required) for name, child in value.items()}
        if isinstance(value, pa.ListScalar):
            return [_convert_scalar(child, is_required=is_required) for child in value.values]
        if pa.types.is_temporal(value.type) or not is_required:
            return None
        raise


def _compute_batch_size(metadata: Any) -> int:
    """Return the row count of a batch of about 1 MiB, since one row may contain a whole book."""
    byte_count = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
    return min(256, max(1, (metadata.num_rows << 20) // max(byte_count, 1)))
