"""Splitting the lines of an edge list into cells, and parsing its weights."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sensegraph.core.names import normalize_unicode
from sensegraph.errors import InputError
from sensegraph.loader.formats.tables.delimited import Row, read_rows
from sensegraph.loader.formats.tables.fields import normalize_column_name
from sensegraph.loader.io.files import TextFile

COMMENT_START = re.compile(r"(?:^#+|\s#)(?:\s|$)|^##")
INTEGER_NAME = re.compile(r"0|-?[1-9][0-9]{0,17}")

_ENDPOINT_COLUMN_NAME = re.compile(
    r"(source|target|from|to|src|dst|dest)_?(node)?_?(id)?|(node|word|vertex|id|name)_?[12abuv]"
)
_NETWORKX_ATTRIBUTES = re.compile(r" \{(?:.*'weight': ([^,}]+))?.*\}\s*$")


def read_edge_rows(
    file: TextFile, lines: Iterable[str], line_offset: int, delimiter: str | None
) -> Iterator[Row]:
    """Yield the non-empty rows without comments. `line_offset` lines of the file precede `lines`.

    A `delimiter` of None is whitespace.
    """
    for line_number, line in enumerate(lines, line_offset + 1):
        line = normalize_unicode(line).strip(" \r\n")
        if "#" in line and (comment := COMMENT_START.search(line)) and not (comment.start() and '"' in line):
            line = line[: comment.start()]
        if line.startswith("#") and (line.count('"') % 2 or _is_commented_header(line)):
            continue
        if line.endswith("}") and not delimiter:
            line = _NETWORKX_ATTRIBUTES.sub(r" \1", line)
        if '"' in line:
            cells = _split_quoted_line(file, line_number, line, delimiter or " ")
        else:
            cells = line.split(delimiter if delimiter != "\t" or "\t" in line else None)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line_number, cells


def _split_quoted_line(file: TextFile, line_number: int, line: str, delimiter: str) -> list[str]:
    try:
        row = next(read_rows(file, [line], delimiter, skip_initial_space=True), None)
    except InputError:
        raise file.build_error(
            line_number, "a quoted name is not terminated correctly. Add the closing quote."
        ) from None
    return row[1] if row else []


def _is_commented_header(line: str) -> bool:
    return line.count("#") == 1 and len(find_endpoint_columns(re.split(r"[\s,;|]+", line[1:]))) == 2


def find_endpoint_columns(header: list[str]) -> list[int]:
    """Return the indices of the columns with names such as "source" and "target"."""
    return [
        index
        for index, cell in enumerate(header)
        if _ENDPOINT_COLUMN_NAME.fullmatch(normalize_column_name(cell))
    ]


def is_hash_prefixed(line: str) -> bool:
    return normalize_unicode(line).lstrip(" ").startswith("#")


def parse_weight(cell: str) -> float | None:
    """Parse a finite number with a decimal point or comma. Return None if it is invalid or ambiguous."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):  # "1,234" may be 1234 or 1.234.
        return None
    if match := re.fullmatch(r"\d{1,3}([,. ])\d{3}(\1\d{3})*(?!\1)[.,]\d+", cell):
        thousands_separator = match[1]
        cell = cell.replace(thousands_separator, "")
    with suppress(ValueError):
        if math.isfinite(weight := float(cell.replace(",", "."))):
            return weight
    return None
