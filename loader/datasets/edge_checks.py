"""Ambiguities in an edge list that only the whole file resolves: a leading "#", and a point in a weight."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from sensegraph.errors import InputError
from sensegraph.loader.io.files import TextFile
from sensegraph.utils.progress import logger

_GROUPED_INTEGER = re.compile(r"^[-+]?[1-9]\d{0,2}\.\d{3}$", re.MULTILINE)
_DECIMAL_POINT = re.compile(r"(?:^[-+]?0?|\d{4})\.\d|\.(?:\d{1,2}|\d{4,})(?:[eE].*)?$|,\d+\.", re.MULTILINE)
_DECIMAL_COMMA = re.compile(r",\d+(?:[eE].*)?$", re.MULTILINE)


class WeightNotation:
    """Collects evidence of whether the point in a weight such as 1.200 is a thousands separator."""

    def __init__(self) -> None:
        self._first_ambiguous_cell: tuple[int, str] | None = None
        self._has_decimal_comma = self._has_decimal_point = False

    def add_cells(self, cells: Sequence[str], line_numbers: Sequence[int]) -> None:
        text = "\n".join(cells)
        self._has_decimal_comma |= "," in text and bool(_DECIMAL_COMMA.search(text))
        if "." not in text:
            return
        self._has_decimal_point = self._has_decimal_point or bool(_DECIMAL_POINT.search(text))
        if not self._first_ambiguous_cell and (match := _GROUPED_INTEGER.search(text)):
            self._first_ambiguous_cell = line_numbers[text.count("\n", 0, match.start())], match[0]

    def check_unambiguous(self, file: TextFile, delimiter: str | None) -> None:
        # Spreadsheets delimit with semicolons in the locales that have a decimal comma.
        if self._first_ambiguous_cell and (
            self._has_decimal_comma or (delimiter == ";" and not self._has_decimal_point)
        ):
            line_number, cell = self._first_ambiguous_cell
            evidence = "decimal commas" if self._has_decimal_comma else "semicolon delimiters"
            raise file.build_error(
                line_number,
                f"weight {cell!r} is ambiguous in a file with {evidence}: the point may be a thousands "
                f"separator. Write it as {cell.replace('.', '')} or {cell}0.",
            )


class HashPrefixedRow(NamedTuple):
    """A row that starts with "#name": an edge from a hashtag, or a comment.

    If the row does not parse as an edge, `edge_index` is -1 and `error` is the parse error.
    """

    line_number: int
    edge_index: int
    name: str
    other_name: str
    error: InputError | None = None


def find_comment_rows(
    file: TextFile, rows: list[HashPrefixedRow], name_counts: Counter[str]
) -> list[HashPrefixedRow]:
    """Return the parsed `rows` that are comments. `name_counts` counts the node names of all other rows."""
    parsed_rows = [row for row in rows if row.edge_index >= 0]
    hash_name_counts = Counter(name for row in parsed_rows for name in (row.name, row.other_name))
    if _has_hashtag_nodes(parsed_rows, name_counts):
        _check_malformed_rows(rows, name_counts + hash_name_counts)
        if (
            parsed_rows
            and parsed_rows[0].line_number == 1
            and _is_possible_title(parsed_rows[0], name_counts + hash_name_counts)
        ):
            _reject_ambiguous_row(file, parsed_rows[0])
        return []
    is_numeric = all(map(str.isdecimal, name_counts))
    for row in parsed_rows:
        if row.other_name in name_counts and row.name[1:] not in name_counts and not is_numeric:
            _reject_ambiguous_row(file, row)
    # A comment on line 1 is common, so only later comments are reported.
    if first_row := next((row for row in parsed_rows if row.line_number > 1), None):
        logger.warning(
            "%s: %d row(s) that start with # were read as comments, the first on line %d. "
            'If %s is a node name, write it as "%s".',
            file.name,
            sum(row.line_number > 1 for row in parsed_rows),
            first_row.line_number,
            first_row.name,
            first_row.name,
        )
    return parsed_rows


def _has_hashtag_nodes(rows: list[HashPrefixedRow], name_counts: Counter[str]) -> bool:
    """Whether "#name" occurs where no comment can start, or on most edges and never without its "#"."""
    if any(name.startswith("#") for name in (*name_counts, *(row.other_name for row in rows))):
        return True
    is_majority = 2 * len(rows) > name_counts.total()
    is_connected = len({name for row in rows for name in (row.name, row.other_name)}) < 2 * len(rows)
    return not name_counts or (
        is_majority and is_connected and not any(row.name[1:] in name_counts for row in rows)
    )


def _is_possible_title(row: HashPrefixedRow, name_counts: Counter[str]) -> bool:
    is_isolated = name_counts[row.name] == name_counts[row.other_name] == 1
    return is_isolated and not row.other_name.startswith("#") and name_counts.total() > len(name_counts)


def _reject_ambiguous_row(file: TextFile, row: HashPrefixedRow) -> NoReturn:
    raise file.build_error(
        row.line_number,
        f'{row.name!r} may be a node name or start a comment. Quote the name, as "{row.name}", '
        "or insert a space after the # of a comment.",
    )


def _check_malformed_rows(rows: list[HashPrefixedRow], name_counts: Counter[str]) -> None:
    """A malformed row that contains a node name is an invalid edge, not a comment."""
    for row in rows:
        has_node_name = row.name in name_counts or row.other_name in name_counts or row.other_name[:1] == "#"
        if row.error and has_node_name:
            raise row.error
