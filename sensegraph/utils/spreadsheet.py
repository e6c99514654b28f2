"""CSV and TSV output that is protected against formula injection in spreadsheets."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO, cast

from sensegraph.utils.files import PathLike, write_atomically

_FORMULA_PREFIX_PATTERN = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER_PATTERN = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write `header` and `rows` atomically, tab-separated if the suffix of `path` is .tsv.

    A cell that a spreadsheet would evaluate as a formula is prefixed with an apostrophe. The file starts with
    a byte-order mark, without which Excel does not decode it as UTF-8.
    """
    dialect = csv.excel_tab if Path(path).suffix.lower() == ".tsv" else csv.excel
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8-sig", newline="") as output,
    ):
        write_rows(output, chain([header], rows), dialect.delimiter)


def write_rows(
    output: IO[str], rows: Iterable[Sequence[object]], delimiter: str, line_terminator: str = "\r\n"
) -> None:
    """Append `rows` to the open stream `output`, escaping formulas as `write_csv` does."""
    writer = csv.writer(output, delimiter=delimiter, lineterminator=line_terminator)
    writer.writerows(map(_escape_formula, row) for row in rows)


def format_rows(rows: Iterable[Sequence[object]], delimiter: str) -> list[str]:
    """Return each row as `write_rows` writes it, without its terminator."""
    lines: list[str] = []
    write_rows(cast("IO[str]", SimpleNamespace(write=lines.append)), rows, delimiter)
    return [line.removesuffix("\r\n") for line in lines]


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA_PREFIX_PATTERN.match(cell) and not _NUMBER_PATTERN.fullmatch(cell):
        return f"'{cell}"
    return cell
