"""The first rows of a table, read without consuming its stream, to classify it while listing files."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from python_calamine import CalamineError, CalamineWorkbook

from sensegraph.loader.formats.tables.fields import normalize_column_name
from sensegraph.loader.io.binary_formats import FileContent, check_document_size

type _Row = dict[str, Any]

_SAMPLE_ROW_COUNT = 50
_SAMPLE_BYTES = 1 << 16
_JSON_SEPARATOR = re.compile(r"[\s\[,]*")


def sample_columns(content: FileContent, encoding: str) -> dict[str, list[str]]:
    """Map normalised column names to their first values. An invalid table is left to its reader to report."""
    if content.format:
        rows = _sample_xlsx(content) if content.format == "xlsx" else _sample_parquet(content)
        content.stream.seek(0)
    else:
        text = content.stream.peek(_SAMPLE_BYTES)[:_SAMPLE_BYTES].decode(encoding, "replace")
        text = text.lstrip("\ufeff \r\n")
        is_json = text.startswith(("[", "{"))
        rows = list(islice(_iter_json_rows(text), _SAMPLE_ROW_COUNT)) if is_json else _sample_delimited(text)
    columns: dict[str, list[str]] = {}
    for row in rows:
        _add_fields(columns, row, "")
    return columns


def _add_fields(columns: dict[str, list[str]], fields: _Row, prefix: str) -> None:
    for name, value in fields.items():
        if isinstance(value, dict) and not prefix:
            _add_fields(columns, value, f"{name}.")
        else:
            columns.setdefault(normalize_column_name(prefix + name), []).append(str(value).strip())


def _convert_rows_to_records(rows: Iterable[Sequence[Any]]) -> list[_Row]:
    """Use the first row that has several values as the header."""
    multi_value_rows = (row for row in rows if sum(cell != "" for cell in row) > 1)
    header = list(map(str, next(multi_value_rows, [])))
    return [dict(zip(header, row, strict=False)) for row in islice(multi_value_rows, _SAMPLE_ROW_COUNT)]


def _sample_delimited(text: str) -> list[_Row]:
    delimiter = max("\t;,", key=text.partition("\n")[0].count)
    with suppress(csv.Error):
        return _convert_rows_to_records(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    return []


def _iter_json_rows(text: str) -> Iterator[_Row]:
    """Yield the complete objects of an array or of JSON Lines, or the values of an object of objects."""
    offset = 0
    with suppress(ValueError, RecursionError):
        while separator := _JSON_SEPARATOR.match(text, offset):
            value, offset = json.JSONDecoder().raw_decode(text, separator.end())
            if not isinstance(value, dict):
                return
            if all(isinstance(child, dict) for child in value.values()):
                yield from ({"file": name, **child} for name, child in value.items())
            else:
                yield value


def _sample_xlsx(content: FileContent) -> list[_Row]:
    check_document_size(content)
    rows = []
    with suppress(CalamineError), CalamineWorkbook.from_filelike(content.stream) as workbook:
        for name in workbook.sheet_names:
            rows += _convert_rows_to_records(
                workbook.get_sheet_by_name(name, load_merged_cells=False).iter_rows()
            )
    return rows


def _sample_parquet(content: FileContent) -> list[_Row]:
    with suppress(pa.ArrowException, OSError, OverflowError, ValueError, KeyError):
        for batch in pq.ParquetFile(content.stream).iter_batches(_SAMPLE_ROW_COUNT):
            return list(batch.to_pylist())
    return []
