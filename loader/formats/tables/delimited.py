"""Splitting delimited text into rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator

from sensegraph.loader.io.files import TextFile
from sensegraph.loader.io.limits import MAX_RECORD_CHARS

#: The number of the line on which a row starts, and its cells.
type Row = tuple[int, list[str]]

_TSV_CELL = re.compile(r'\t(?:"((?:[^"]++|"")*+)"(?=\t|\Z)|([^\t]*))')
_UNTERMINATED_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]++|"")*+\Z')
# Group 1 matches the closing quote, if the cell ends on this line.
_CELL_CONTINUATION = re.compile(r'(?:[^"\t]++|"")*+(?:\Z|("(?:[\t\r\n]|\Z)))')


def read_rows(
    file: TextFile, lines: Iterable[str], delimiter: str, skip_initial_space: bool = False
) -> Iterator[Row]:
    """Yield the non-empty rows. With `skip_initial_space`, spaces after a delimiter are ignored."""
    if delimiter == "\t":
        rows = _read_tsv_rows(file, lines)
    else:
        rows = _read_csv_rows(file, lines, delimiter, skip_initial_space)
    return (row for row in rows if any(map(str.strip, row[1])))


def _read_csv_rows(
    file: TextFile, lines: Iterable[str], delimiter: str, skip_initial_space: bool
) -> Iterator[Row]:
    line_number = 1
    row_char_count = 0

    def read_checked_lines() -> Iterator[str]:
        nonlocal row_char_count
        for line in lines:
            row_char_count += len(line)
            file.check_record_size(line_number, row_char_count)
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    reader = csv.reader(
        read_checked_lines(), delimiter=delimiter, strict=True, skipinitialspace=skip_initial_space
    )
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
            row_char_count = 0
    except csv.Error as error:
        hint = "Enclose the whole cell in quotes, and double each quote inside it."
        raise file.build_error(line_number, f"a quoted cell is not terminated correctly. {hint}") from error


def _read_tsv_rows(file: TextFile, lines: Iterable[str]) -> Iterator[Row]:
    """Spreadsheets quote cells in TSV and scripts do not, so only a well-formed quoted cell is unquoted."""
    for line_number, row_text in _join_multiline_cells(file, lines):
        row_text = row_text.rstrip("\r\n")
        if '"' in row_text:
            matches = _TSV_CELL.findall("\t" + row_text)
            yield line_number, [quoted.replace('""', '"') or unquoted for quoted, unquoted in matches]
        else:
            yield line_number, row_text.split("\t")


def _join_multiline_cells(file: TextFile, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Join the lines of a quoted cell. An opening quote without a valid closing quote is literal text."""
    pending_lines: list[tuple[int, str]] = []
    char_count = 0
    for line_number, line in enumerate(lines, 1):
        if pending_lines and (match := _CELL_CONTINUATION.match(line)):
            first_line_number = pending_lines[0][0]
            char_count += len(line)
            file.check_record_size(first_line_number, char_count)
            pending_lines.append((line_number, line))
            if match[1] and not _UNTERMINATED_CELL.search(line, match.end() - 1):
                yield first_line_number, "".join(text for _, text in pending_lines)
                pending_lines = []
            continue
        yield from pending_lines
        if '"' in line and _UNTERMINATED_CELL.search(line):
            pending_lines = [(line_number, line)]
            char_count = len(line)
        else:
            pending_lines = []
            yield line_number, line
    yield from pending_lines
