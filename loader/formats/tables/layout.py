"""Detecting the delimiter, header and preamble of delimited text from its first lines."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from sensegraph.loader.formats.tables.delimited import Row, read_rows
from sensegraph.loader.formats.tables.fields import normalize_column_name
from sensegraph.loader.io.files import TextFile

MAX_COLUMN_NAME_CHARS = 60

_COLUMN_NAME = re.compile(r"[^\W\d]{1,20}([ .-][^\W\d]{1,20})?|")
_ID_CELL = re.compile(r"\s*+[^\s\d]*+\d\S*+\s*")
_QUOTED_SPEECH = re.compile(r'"[^"]+" \w')
_MAX_PREAMBLE_ROW_COUNT = 10


class TableLayout(NamedTuple):
    """The dialect of a table. `preamble_line_count` includes the header; `header` is empty if absent.

    `header` has normalised names, and `original_header` the file's.
    """

    delimiter: str
    column_count: int
    header: list[str]
    preamble_line_count: int = 0
    skip_initial_space: bool = False
    original_header: tuple[str, ...] = ()


class _Candidate(NamedTuple):
    """`score` is the number of known names in the header, then the number of rows of the modal width."""

    score: tuple[int, int]
    layout: TableLayout


def detect_layout(file: TextFile, known_names: Collection[str]) -> TableLayout:
    """Select the delimiter that yields a header with `known_names`, or else the most uniform rows."""
    delimiters = ",\t;|" if file.suffix == ".csv" else "\t,;|"
    candidates = {delimiter: _score_delimiter(file, delimiter, known_names) for delimiter in delimiters}
    layout = max(candidates.values(), key=lambda candidate: candidate.score).layout
    tab_layout = candidates["\t"].layout
    if len(layout.header) < 2 and _is_single_prose_column(file, layout.delimiter):
        return tab_layout
    if file.suffix == ".csv" or layout.header or layout.delimiter == "\t":
        return layout
    # Without a header, a comma may be punctuation. Unlike an id, a clause contains spaces.
    first_cells = [line.split(layout.delimiter)[0] for line in file.head[layout.preamble_line_count :]]
    has_id_column = all(cell.isascii() and len(cell.split()) < 2 for cell in first_cells)
    return layout if has_id_column and len(first_cells) > 2 and not layout.preamble_line_count else tab_layout


def detect_sheet_layout(head_rows: list[Row], known_names: Collection[str]) -> TableLayout:
    """Find the header and preamble among the first non-empty rows of a worksheet."""
    return _score_rows(head_rows, "\t", known_names).layout


def _read_head_rows(file: TextFile, delimiter: str, *, skip_initial_space: bool) -> list[Row]:
    rows: list[Row] = []
    with suppress(ValueError):  # The head may end inside a quoted cell.
        rows.extend(read_rows(file, file.head, delimiter, skip_initial_space))
    return rows


def _is_single_prose_column(file: TextFile, delimiter: str) -> bool:
    """Whether `delimiter` is punctuation in unquoted text: a space follows it, and no column contains ids."""
    if delimiter not in ",;" or any("\t" in line for line in file.head):
        return False
    rows = [cells for _, cells in _read_head_rows(file, delimiter, skip_initial_space=False)]
    delimited_row_count = sum(any(cell[:1].strip() for cell in cells[1:]) for cells in rows)
    split_rows = [cells for cells in rows if any(map(str.strip, cells[1:]))]
    has_id_column = 2 * len(split_rows) > len(rows) and any(
        all(_ID_CELL.fullmatch(cell) for cell in column) for column in zip(*split_rows, strict=False)
    )
    has_quoted_cells = any(f'"{delimiter} "' in line for line in file.head)
    has_punctuation = bool(split_rows) or any(map(_QUOTED_SPEECH.match, file.head))
    return (
        has_punctuation
        and 2 * delimited_row_count <= max(len(rows) - 1, 0)
        and not (has_id_column or has_quoted_cells)
    )


def _score_delimiter(file: TextFile, delimiter: str, known_names: Collection[str]) -> _Candidate:
    rows = _read_head_rows(file, delimiter, skip_initial_space=True)
    score, layout = _score_rows(rows, delimiter, known_names)
    if layout.header and f"{delimiter} " in file.head[layout.preamble_line_count - 1]:
        layout = layout._replace(skip_initial_space=True)
    return _Candidate(score, layout)


def _score_rows(rows: list[Row], delimiter: str, known_names: Collection[str]) -> _Candidate:
    if not rows:
        return _Candidate((0, 0), TableLayout(delimiter, column_count=1, header=[]))
    widths = [max(position for position, cell in enumerate(cells, 1) if cell.strip()) for _, cells in rows]
    uniform_row_count, modal_width = max((count, width) for width, count in Counter(widths).items())
    first_full_index = next(index for index, width in enumerate(widths) if width >= modal_width)
    header_index, known_name_count = _find_header_candidate(rows, first_full_index, known_names)
    line_number, cells = rows[header_index]
    data_rows = [row_cells for _, row_cells in rows[header_index + 1 :]]
    if modal_width == 1 or len(cells) == 1 or _is_punctuation_in_tsv(delimiter, [cells, *data_rows]):
        uniform_row_count = 0
    if known_name_count > 1 or _is_header(cells, data_rows, has_known_name=known_name_count > 0):
        layout = TableLayout(
            delimiter=delimiter,
            column_count=len(cells),
            header=list(map(normalize_column_name, cells)),
            preamble_line_count=line_number,
            original_header=tuple(cells),
        )
        return _Candidate((known_name_count, uniform_row_count), layout)
    has_title = first_full_index < _MAX_PREAMBLE_ROW_COUNT and all(
        width == 1 for width in widths[:first_full_index]
    )
    layout = TableLayout(
        delimiter=delimiter,
        column_count=max(widths[first_full_index:]),
        header=[],
        preamble_line_count=line_number - 1 if has_title else 0,
    )
    return _Candidate((0, uniform_row_count), layout)


def _find_header_candidate(
    rows: list[Row], first_full_index: int, known_names: Collection[str]
) -> tuple[int, int]:
    """Return the index of the row with the most `known_names`, and their count.

    After `first_full_index`, the first row of full width, a single known name is probably data.
    """
    best_index = first_full_index
    best_count = 0
    for index, (_, cells) in enumerate(rows[:_MAX_PREAMBLE_ROW_COUNT]):
        name_count = sum(normalize_column_name(cell[:MAX_COLUMN_NAME_CHARS]) in known_names for cell in cells)
        if name_count > best_count and (index <= first_full_index or name_count > 1):
            best_index = index
            best_count = name_count
    return best_index, best_count


def _is_punctuation_in_tsv(delimiter: str, rows: list[list[str]]) -> bool:
    """Whether `delimiter` only splits the text column of a tab-separated table."""
    return delimiter != "\t" and 2 * sum("\t" in cells[0] for cells in rows) > len(rows)


def _is_header(cells: list[str], data_rows: list[list[str]], *, has_known_name: bool) -> bool:
    if has_known_name:
        return not any(
            len(cell) > MAX_COLUMN_NAME_CHARS or cell.endswith((".", "。")) or cell.isdecimal()
            for cell in cells
        )
    has_repeated_value = any(
        cell and cell == data_cell for row in data_rows for cell, data_cell in zip(cells, row, strict=False)
    )
    is_distinctive = not any(map(_has_only_names, data_rows)) and (len(cells) > 1 or " " not in cells[0])
    return _has_only_names(cells) and is_distinctive and not has_repeated_value


def _has_only_names(cells: list[str]) -> bool:
    return all(_COLUMN_NAME.fullmatch(cell.strip()) for cell in cells)
