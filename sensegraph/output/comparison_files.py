"""Writing the result of `compare` as CSV, TSV or JSON."""

import dataclasses
import json
from pathlib import Path

from sensegraph.comparison.results import TABLE_COLUMNS, Comparison
from sensegraph.errors import InputError
from sensegraph.utils.files import PathLike, write_atomically
from sensegraph.utils.output_checks import check_not_input
from sensegraph.utils.spreadsheet import write_csv

TABLE_SUFFIXES = (".csv", ".tsv", ".json")
PLOT_SUFFIXES = (".svg", ".png", ".pdf")


def check_output_path(
    option: str, path: PathLike, suffixes: tuple[str, ...], source_paths: list[str]
) -> None:
    """Raise InputError if `path` has none of `suffixes`, is not writable, or is a file of the corpus."""
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{option} is {path}. The file name must end in {', '.join(suffixes)}.")
    check_not_input(path, source_paths if Path(path).exists() else [])


def write_comparison(comparison: Comparison, path: PathLike) -> None:
    """Write atomically, in the format that the suffix of `path` specifies."""
    if Path(path).suffix.lower() != ".json":
        write_csv(path, TABLE_COLUMNS, comparison.generate_rows())
        return
    with write_atomically(path) as temporary_path:
        text = json.dumps(comparison, ensure_ascii=False, default=dataclasses.asdict)
        temporary_path.write_text(f"{text}\n", "utf-8")
