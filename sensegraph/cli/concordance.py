"""The output of the command `concordance`."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from sensegraph.cli.printing import create_console, print_json
from sensegraph.errors import InputError
from sensegraph.output.destination import open_output
from sensegraph.tagging.concordance import ConcordanceLine, to_table
from sensegraph.utils.progress import logger
from sensegraph.utils.spreadsheet import write_rows
from sensegraph.utils.text import replace_control_characters

_SUFFIX_FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".txt": "table"}
_NON_TERMINAL_CONTEXT_WIDTH = 60
_MIN_CONTEXT_WIDTH = 15
# The score, and the spaces between the columns.
_FIXED_WIDTH = 12


@contextmanager
def open_concordance_output(
    path: Path | None, requested_format: str | None
) -> Iterator[Callable[[Sequence[ConcordanceLine]], None]]:
    """Yield the function that writes the lines. An unusable `path` fails before any line is read."""
    suffix = path.suffix.lower() if path else ""
    output_format = requested_format or (_SUFFIX_FORMATS.get(suffix) if path else "table")
    if output_format is None:
        raise InputError(
            f"Cannot infer the format from the suffix of {path}. Use .csv, .tsv or .json, or set --format. "
            "`sensegraph export` writes a workbook."
        )

    def write_lines(lines: Sequence[ConcordanceLine]) -> None:
        if not lines:
            logger.warning("No line matches.")
        if output_format == "csv":
            columns, rows = to_table(lines)
            write_rows(sys.stdout, [columns, *rows], "\t" if suffix == ".tsv" else ",")
        elif output_format == "json":
            print_json(
                [dict(zip(line._fields[:-1], line[:-1], strict=True)) | dict(line.metadata) for line in lines]
            )
        else:
            _print_table(lines)

    with open_output(path, "csv" if output_format == "csv" else "text") as output, redirect_stdout(output):
        yield write_lines


def _print_table(lines: Sequence[ConcordanceLine]) -> None:
    """Print the lines under their senses' labels, aligned on the word."""
    console = create_console()
    id_width = max((len(line.occurrence) for line in lines), default=0)
    word_width = max((cell_len(line.word) for line in lines), default=0)
    width = _NON_TERMINAL_CONTEXT_WIDTH
    if console.is_terminal:
        width = max((console.width - id_width - word_width - _FIXED_WIDTH) // 2, _MIN_CONTEXT_WIDTH)
    # Rich is too slow for 100,000 lines, so only the escape sequences come from it.
    template = "{}"
    if console.is_terminal:
        with console.capture() as capture:
            console.print(Text(template, "bold yellow"), end="")
        template = capture.get()
    for label, group in itertools.groupby(lines, lambda line: line.sense):
        sense_lines = list(group)
        console.print(Text.assemble((label, "bold cyan"), f"  {len(sense_lines):,} lines"))
        for line in sense_lines:
            left, word, right = map(replace_control_characters, (line.left, line.word, line.right))
            left = set_cell_size(left[::-1], width)[::-1]
            right = set_cell_size(right, width + word_width - cell_len(word))
            source = "" if console.is_terminal else f"  {replace_control_characters(Path(line.source).name)}"
            text = f"{left}{template.format(word)}{right}{source}"
            print(f"{line.occurrence:{id_width}}  {line.score:.2f}  {text}".rstrip())
