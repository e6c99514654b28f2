"""Records from JSON Lines, or from one JSON document."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any
lazy import json

from sensegraph.core.records import InputFields
from sensegraph.loader.formats.tables.fields import NormalizedFields, Record, normalize_column_name_cached
from sensegraph.loader.io.files import TextFile
from sensegraph.loader.io.limits import MAX_NESTING

# A longer first line may be a chunk of a line, so its last character does not identify the layout.
_MAX_FIRST_LINE_CHARS = 10_000
_SURROGATE = re.compile("[\ud800-\udfff]")
_NESTING_MESSAGE = f"JSON is nested beyond the limit of {MAX_NESTING} levels. Flatten the record."


def read_json_records(file: TextFile, keep_fields: bool = False) -> Iterator[Record]:
    """Read JSON Lines, or one JSON document that is a record or a list of records."""
    if _is_single_document(file):
        document = _parse_json(file, 1, _read_document(file))
        for record_number, value in enumerate(document if isinstance(document, list) else [document], 1):
            yield record_number, _extract_fields(file, record_number, value, keep_fields)
        return
    for line_number, line in enumerate(file.read_lines(), 1):
        if line := line.strip().lstrip("\ufeff"):
            value = _parse_json(file, line_number, line)
            yield line_number, _extract_fields(file, line_number, value, keep_fields)


def _is_single_document(file: TextFile) -> bool:
    """Whether the first line starts an array, or an object that continues on the next line."""
    line = next((line.strip() for line in file.head if line.strip()), "")
    if line.startswith("["):
        return True
    return line.startswith("{") and line.endswith(("{", "[", ",")) and len(line) < _MAX_FIRST_LINE_CHARS


def _read_document(file: TextFile) -> str:
    chunks = []
    char_count = 0
    for chunk in file.read_line_chunks():
        char_count += len(chunk)
        file.check_record_size(1, char_count)
        chunks.append(chunk)
    return "".join(chunks)


def _parse_json(file: TextFile, line_number: int, text: str) -> Any:
    try:
        value = json.loads(text, strict=False) if "\t" in text else json.loads(text)
    except RecursionError:
        raise file.build_error(line_number, _NESTING_MESSAGE) from None
    except ValueError as error:
        cause = getattr(error, "msg", "a number has too many digits")
        raise file.build_error(
            line_number + getattr(error, "lineno", 1) - 1,
            f"this is not valid JSON ({cause}). Write one object per line.",
        ) from error
    if text.count("[") + text.count("{") > MAX_NESTING and _is_nested_too_deeply(value):
        raise file.build_error(line_number, _NESTING_MESSAGE)
    if "\\ud" in text or "\\uD" in text:  # A lone surrogate, as in a truncated post, cannot be stored.
        value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def _is_nested_too_deeply(value: Any) -> bool:
    containers = [value]
    for _ in range(MAX_NESTING):
        children = chain.from_iterable(
            container.values() if isinstance(container, dict) else container for container in containers
        )
        containers = [child for child in children if isinstance(child, list | dict)]
    return bool(containers)


def _extract_fields(file: TextFile, line_number: int, value: Any, keep_fields: bool) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise file.build_error(line_number, 'a record must be a JSON object, such as {"text": "…"}.')
    names = _normalize_names(keys := tuple(value))
    if names == keys:
        return value
    fields = dict(zip(names, value.values(), strict=True))
    return NormalizedFields(fields, InputFields(value)) if keep_fields else fields


@lru_cache(maxsize=16)
def _normalize_names(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(normalize_column_name_cached, keys))
