"""Records from CSV, TSV and other delimited text."""

from collections.abc import Iterator
from itertools import chain, islice

from sensegraph.core.records import InputFields
from sensegraph.loader.formats.tables.delimited import read_rows
from sensegraph.loader.formats.tables.fields import (
    KNOWN_COLUMN_NAMES,
    NormalizedFields,
    Record,
    assign_column_names,
    find_duplicate_column,
    normalize_column_name,
    normalize_column_name_cached,
)
from sensegraph.loader.formats.tables.layout import MAX_COLUMN_NAME_CHARS, detect_layout
from sensegraph.loader.io.files import TextFile


def read_delimited_records(file: TextFile, text_field: str, keep_fields: bool = False) -> Iterator[Record]:
    """Yield one record per row. Columns without a header are named "1", "2" and so on."""
    text_columns = {name for name in text_field.split(",") if not name.isdecimal()}
    layout = detect_layout(file, KNOWN_COLUMN_NAMES | text_columns)
    header = layout.header
    if name := find_duplicate_column(header, text_field):
        raise file.build_error(layout.preamble_line_count, f"two columns are named {name!r}. Rename one.")
    columns = assign_column_names(header or [""] * layout.column_count)
    original_names = assign_column_names(layout.original_header or columns)
    # Blank lines replace the preamble, to preserve line numbers.
    data_lines = islice(file.read_lines(), layout.preamble_line_count, None)
    lines = chain(["\n"] * layout.preamble_line_count, data_lines)
    for line_number, cells in read_rows(file, lines, layout.delimiter, layout.skip_initial_space):
        if len(cells) > len(columns) and any(map(str.strip, cells[len(columns) :])):
            raise file.build_error(
                line_number,
                f"the row has {len(cells)} cells, but the table has {len(columns)} columns. "
                f"Quote every cell that contains {layout.delimiter!r}.",
            )
        is_comment = len(cells) == 1 < len(columns) and cells[0].startswith("#")
        # Concatenated files repeat the header. The fastest conditions are tested first.
        is_repeated_header = (
            header
            and len(cells[-1]) < MAX_COLUMN_NAME_CHARS
            and normalize_column_name_cached(cells[0][:MAX_COLUMN_NAME_CHARS]) == header[0]
            and list(map(normalize_column_name, cells)) == header
        )
        if not is_comment and not is_repeated_header:
            fields = dict(zip(columns, cells))  # noqa: B905 (a keyword slows every row)
            if keep_fields:
                fields = NormalizedFields(fields, InputFields(dict(zip(original_names, cells, strict=False))))
            yield line_number, fields
