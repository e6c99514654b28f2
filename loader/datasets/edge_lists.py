"""Edge lists: two node names per row, and an optional weight."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched, count, islice
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from sensegraph.core.names import normalize_unicode
from sensegraph.errors import InputError
from sensegraph.loader.datasets.edge_checks import HashPrefixedRow, WeightNotation, find_comment_rows
from sensegraph.loader.datasets.edge_layout import EdgeListLayout, detect_edge_layout
from sensegraph.loader.datasets.edge_rows import INTEGER_NAME, is_hash_prefixed, parse_weight, read_edge_rows
from sensegraph.loader.io.files import TextFile, open_text
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS
from sensegraph.utils.files import PathLike

_LINE_BATCH_SIZE = 2000
_FORMAT_HINT = "Each row needs two names and, in all rows or none, a weight."


class EdgeList(NamedTuple):
    """Edges in file order.

    `edges` has shape (edge_count, 2) and indexes `names`; `weights` has shape (edge_count,).
    """

    names: list[str]
    edges: NDArray[np.int32]
    weights: NDArray[np.float64] | None


class _EdgeBatch(NamedTuple):
    endpoint_names: list[list[str]]  # The source names, then the target names.
    weights: list[float]
    weight_cells: list[str]
    line_numbers: Sequence[int]


def read_edge_list(path: PathLike, encoding: str = "utf-8") -> EdgeList:
    """Read an edge list. Node ids follow the sorted order of the names, and not the row order."""
    node_ids: dict[str, int] = defaultdict(count().__next__)
    edge_arrays: list[NDArray[np.int32]] = []
    weight_arrays: list[NDArray[np.float64]] = []
    hash_rows: list[HashPrefixedRow] = []
    notation = WeightNotation()
    edge_count = 0
    with open_text(path, encoding) as file:
        if not (layout := detect_edge_layout(file)):
            raise _build_no_edges_error(file)
        for line_offset, lines in _read_line_batches(file, layout.preamble_line_count):
            batch = _parse_uniform_batch(lines, line_offset, layout)
            if batch is None:
                batch = _parse_batch_by_row(file, lines, line_offset, layout, hash_rows, edge_count)
            endpoint_ids = [list(map(node_ids.__getitem__, names)) for names in batch.endpoint_names]
            edge_arrays.append(np.array(endpoint_ids, np.int32).T)
            weight_arrays.append(np.array(batch.weights, np.float64))
            notation.add_cells(batch.weight_cells, batch.line_numbers)
            edge_count += len(batch.line_numbers)
        notation.check_unambiguous(file, layout.delimiter)
    weights = np.concatenate(weight_arrays) if len(layout.column_indices) == 3 else None
    edge_list = EdgeList(list(node_ids), np.concatenate(edge_arrays), weights)
    return _sort_nodes(_drop_comments(file, edge_list, hash_rows) if hash_rows else edge_list)


def _build_no_edges_error(file: TextFile) -> InputError:
    return InputError(f"{file.name} contains no edges. {_FORMAT_HINT}")


def _drop_comments(file: TextFile, edge_list: EdgeList, hash_rows: list[HashPrefixedRow]) -> EdgeList:
    names, edges, weights = edge_list
    other_edges = np.delete(edges, [row.edge_index for row in hash_rows if row.edge_index >= 0], axis=0)
    name_counts = Counter(map(names.__getitem__, other_edges.ravel().tolist()))
    comment_indices = [row.edge_index for row in find_comment_rows(file, hash_rows, name_counts)]
    node_ids, renumbered_edges = np.unique(np.delete(edges, comment_indices, axis=0), return_inverse=True)
    if not len(renumbered_edges):
        raise _build_no_edges_error(file)
    return EdgeList(
        names=[names[node_id] for node_id in node_ids],
        edges=renumbered_edges.astype(np.int32),
        weights=None if weights is None else np.delete(weights, comment_indices),
    )


def _sort_nodes(edge_list: EdgeList) -> EdgeList:
    """Renumber the nodes in the order of their names, numerically if all names are integers."""
    names, edges, weights = edge_list
    is_numeric = all(map(INTEGER_NAME.fullmatch, names))
    sort_keys: Sequence[int | str] = list(map(int, names)) if is_numeric else names
    order = sorted(range(len(names)), key=sort_keys.__getitem__)
    ranks = np.empty(len(names), np.int32)
    ranks[order] = np.arange(len(names))
    return EdgeList([names[node_id] for node_id in order], np.ascontiguousarray(ranks[edges]), weights)


def _read_line_batches(file: TextFile, preamble_line_count: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield each batch of lines, preceded by the number of earlier lines in the file."""
    line_offset = preamble_line_count
    data_lines = islice(file.read_line_chunks(), preamble_line_count, None)
    for lines in batched(data_lines, _LINE_BATCH_SIZE, strict=False):
        if len(longest_line := max(lines, key=len)) == MAX_PASSAGE_CHARS:
            raise file.build_error(
                line_offset + lines.index(longest_line) + 1,
                f"the row is longer than {MAX_PASSAGE_CHARS:,} characters. {_FORMAT_HINT}",
            )
        yield line_offset, lines
        line_offset += len(lines)


def _parse_uniform_batch(
    lines: tuple[str, ...], line_offset: int, layout: EdgeListLayout
) -> _EdgeBatch | None:
    """Fast path: split all `lines` at once. Return None if any row requires `_parse_batch_by_row`."""
    text = "".join(lines)
    delimiter = layout.delimiter
    if (
        any(character in text for character in '"#{')
        or (delimiter and " " in text)
        or normalize_unicode(text) != text
    ):
        return None
    if delimiter:
        widths = {line.count(delimiter) + 1 for line in lines}
        cells = text.replace(delimiter, " ").split()
    else:
        widths = set(map(len, map(str.split, lines)))
        cells = text.split()
    if widths != {layout.column_count} or len(cells) != layout.column_count * len(lines):
        return None
    columns = [cells[index :: layout.column_count] for index in layout.column_indices]
    weight_cells = columns[2] if len(columns) == 3 else []
    with suppress(ValueError):
        weights = list(map(float, weight_cells))
        if math.isfinite(sum(weights)):
            line_numbers = range(line_offset + 1, line_offset + len(lines) + 1)
            return _EdgeBatch(columns[:2], weights, weight_cells, line_numbers)
    return None


def _parse_batch_by_row(
    file: TextFile,
    lines: tuple[str, ...],
    line_offset: int,
    layout: EdgeListLayout,
    hash_rows: list[HashPrefixedRow],
    edge_offset: int,
) -> _EdgeBatch:
    """Rows that start with "#name" are also appended to `hash_rows`. `edge_offset` edges precede `lines`."""
    line_numbers: list[int] = []
    batch = _EdgeBatch(endpoint_names=[[], []], weights=[], weight_cells=[], line_numbers=line_numbers)
    for line_number, cells in read_edge_rows(file, lines, line_offset, layout.delimiter):
        is_hash_row = is_hash_prefixed(lines[line_number - line_offset - 1])
        try:
            (source, target, *weight_cells), weights = _parse_edge(file, line_number, cells, layout)
        except InputError as error:
            if not is_hash_row:
                raise
            hash_row = HashPrefixedRow(
                line_number=line_number,
                edge_index=-1,
                name=cells[0],
                other_name=cells[1] if len(cells) > 1 else "",
                error=error,
            )
            hash_rows.append(hash_row)
            continue
        if is_hash_row:
            other_name = source if target == cells[0] else target
            edge_index = edge_offset + len(line_numbers)
            hash_rows.append(HashPrefixedRow(line_number, edge_index, cells[0], other_name))
        batch.endpoint_names[0].append(source)
        batch.endpoint_names[1].append(target)
        batch.weights.extend(weights)
        batch.weight_cells.extend(weight_cells)
        line_numbers.append(line_number)
    return batch


def _parse_edge(
    file: TextFile, line_number: int, cells: list[str], layout: EdgeListLayout
) -> tuple[list[str], list[float]]:
    """Return the cells at `layout.column_indices`, and a list with the weight if there is one."""
    _, _, column_count, column_indices = layout
    edge_cells = [cells[index] for index in column_indices if index < len(cells) and cells[index]]
    # Digits in an extra cell are the remainder of a weight that contains the delimiter, such as "1 200".
    has_extra_cell = len(cells) > column_count and (
        column_count == 2
        or (column_indices[2:] == (column_count - 1,) and cells[column_count][:1].isdecimal())
    )
    if len(edge_cells) < len(column_indices) or has_extra_cell:
        raise file.build_error(
            line_number,
            f"{' '.join(cells)[:60]!r} does not match the columns of the preceding rows. {_FORMAT_HINT}",
        )
    if len(edge_cells) == 2:
        return edge_cells, []
    if (weight := parse_weight(edge_cells[2])) is None:
        raise file.build_error(
            line_number,
            f"cannot parse weight {edge_cells[2][:40]!r}. Use a finite number such as 1234.5.",
        )
    return edge_cells, [weight]
