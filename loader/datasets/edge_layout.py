"""Detecting the delimiter, preamble and columns of an edge list from its first lines."""

import re
from typing import NamedTuple

from sensegraph.loader.datasets.edge_rows import (
    COMMENT_START,
    INTEGER_NAME,
    find_endpoint_columns,
    is_hash_prefixed,
    parse_weight,
    read_edge_rows,
)
from sensegraph.loader.formats.tables.delimited import Row
from sensegraph.loader.formats.tables.fields import normalize_column_name
from sensegraph.loader.io.files import TextFile

_WEIGHT_COLUMN_NAMES = ("weight", "weights", "count", "value", "w", "frequency")


class EdgeListLayout(NamedTuple):
    """`delimiter` is None for whitespace. `column_indices` are the source, target and optional weight."""

    delimiter: str | None
    preamble_line_count: int
    column_count: int
    column_indices: tuple[int, ...]


def detect_edge_layout(file: TextFile) -> EdgeListLayout | None:
    """Return None if the file contains no edges.

    Rows that start with "#name" may be comments, so they determine the layout only if no other row does.
    """
    unprefixed_lines = ["" if is_hash_prefixed(line) else line for line in file.head]
    is_only_header_unprefixed = (
        not any(map(str.strip, unprefixed_lines[1:])) and sum(map(is_hash_prefixed, file.head)) > 2
    )
    layout = None if is_only_header_unprefixed else _infer_layout(file, unprefixed_lines)
    return layout or _infer_layout(file, file.head)


def _infer_layout(file: TextFile, lines: list[str]) -> EdgeListLayout | None:
    delimiter = _detect_delimiter(lines)
    rows = list(read_edge_rows(file, lines, 0, delimiter))
    preamble_line_count = 0
    # KONECT's files start with comments that are marked with "%".
    while rows and rows[0][1][0].startswith("%") and _is_free_text(rows[0][1]):
        preamble_line_count, _ = rows.pop(0)
    first_edge_index = _count_preamble_rows(rows)
    if first_edge_index == len(rows):
        return None
    header: list[str] = []
    if first_edge_index:
        preamble_line_count, header = rows[first_edge_index - 1]
    _, first_edge = rows[first_edge_index]
    return EdgeListLayout(delimiter, preamble_line_count, *_select_columns(header, first_edge))


def _select_columns(header: list[str], first_edge: list[str]) -> tuple[int, tuple[int, ...]]:
    """Return the column count, and the indices of the source, target and optional weight."""
    endpoint_indices = find_endpoint_columns(header)
    if len(endpoint_indices) != 2:
        return max(len(first_edge), 2), (0, 1, 2) if len(first_edge) > 2 else (0, 1)
    names = [normalize_column_name(cell) for cell in header]
    if names[endpoint_indices[0]].startswith(("t", "d")):  # "target", "to", "dst" or "dest".
        endpoint_indices.reverse()
    weight_indices = [index for index, name in enumerate(names) if name in _WEIGHT_COLUMN_NAMES][:1]
    if (
        not weight_indices
        and 2 not in endpoint_indices
        and len(first_edge) > 2
        and names[2:3] != ["id"]
        and parse_weight(first_edge[2]) is not None
    ):
        weight_indices = [2]
    return max(len(header), len(first_edge)), (*endpoint_indices, *weight_indices)


def _detect_delimiter(head: list[str]) -> str | None:
    """Return the delimiter that most rows contain, ignoring decimal commas, or None for whitespace."""
    lines = [
        line[:1000].strip()
        for line in head
        if line.strip() and line[0] != "%" and not COMMENT_START.match(line)
    ]
    lines = [re.sub(r"^([^\s,]+ +[^\s,]+) +(\d+,\d+|\{.*)$", r"\1", line) for line in lines]
    for delimiter in "\t;,|":
        if 2 * sum(delimiter in line for line in lines) > len(lines):
            return delimiter
    return None


def _count_preamble_rows(rows: list[Row]) -> int:
    """Return the number of leading rows that are a title or a header."""
    for index, (_, cells) in enumerate(rows[:10]):
        has_endpoint_names = len(find_endpoint_columns(cells)) == 2
        is_header = has_endpoint_names and all(parse_weight(cell) is None for cell in cells)
        same_width_rows = (row for row in rows[:index] if len(row[1]) == len(cells))
        if is_header and all(_is_title(row, rows[index + 1 :]) for row in same_width_rows):
            return index + 1
    for row_count in range(min(5, len(rows) - 1), 0, -1):
        if all(_is_title(row, rows[row_count:]) for row in rows[:row_count]):
            return row_count
    return 0


def _is_title(row: Row, following_rows: list[Row]) -> bool:
    """Whether `row` is clearly not an edge like `following_rows`. A malformed edge must not be skipped."""
    line_number, cells = row
    edges = [edge for _, edge in following_rows]
    node_names = {name for edge in edges for name in edge[:2]}
    if not edges or any(map(_is_free_text, edges[:3])) or cells[0] in node_names or cells[0].startswith('"'):
        return False
    if len(cells) == 1:
        return True
    if len(edges) > 2 and all(map(INTEGER_NAME.fullmatch, node_names)):
        return not all(map(str.isdecimal, cells[:2]))
    has_blank_line_after = following_rows[0][0] > line_number + 1
    has_edge_width = len(cells) == len(edges[0])
    is_only_capitalized_row = cells[0][:1].isupper() and not any(name[:1].isupper() for name in node_names)
    if has_blank_line_after and (not has_edge_width or is_only_capitalized_row):
        return True
    has_invalid_weight = has_edge_width and not re.fullmatch(r"(?i)(?!nan|inf|null)[a-z_]{4,}", cells[-1])
    return _is_free_text(cells) and cells[1] not in node_names and not has_invalid_weight


def _is_free_text(cells: list[str]) -> bool:
    """Whether `cells` are neither two names, nor two names and a number."""
    return len(cells) == 1 or cells[0] == "%" or (len(cells) > 2 and not re.match(r"[-+.]?\d", cells[2]))
