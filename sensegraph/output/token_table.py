"""The table of tagged tokens that `token_frame` returns and `tag --format csv` writes.

The columns of the input records follow TOKEN_COLUMNS, in the order in which they first appear.
"""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from compression import zstd
from itertools import chain
from typing import Any

lazy import pandas as pd

from sensegraph.core.records import InputFields
from sensegraph.errors import InputError
from sensegraph.loader.formats.tables.objects import is_missing
from sensegraph.tagging.text import TaggedContext, get_input_fields
from sensegraph.utils.files import open_scratch_file
from sensegraph.utils.spreadsheet import format_rows

TOKEN_COLUMNS = (
    *("source", "id", "start", "end", "form", "word", "sense", "score", "text"),
    *("offset", "record_start", "record_end"),
)

_COLLISION_PREFIX = "input_"

type _Contexts = Sequence[TaggedContext]


def token_frame(contexts: Iterable[TaggedContext]) -> pd.DataFrame:
    """Convert the contexts that `tag` yields to a frame with one row per tagged token.

    `form` is `text[start:end]`, where `text` is the context. It is also `[record_start:record_end]` of the
    record `id` (or of the whole plain file), in which the context starts at `offset`.

    The other columns of an input table follow, and then the index of a DataFrame or Series. A column whose
    name is taken gets the prefix "input_".
    """
    contexts = list(contexts)
    frame = pd.DataFrame(chain.from_iterable(map(_iter_token_rows, contexts)), columns=TOKEN_COLUMNS)
    names = _list_input_names(contexts)
    records = list(map(get_input_fields, contexts))
    token_counts = [len(context.tokens) for context in contexts]
    columns = [
        _build_column(records, name).repeat(token_counts).reset_index(drop=True).rename(output_name)
        for name, output_name in zip(names, _resolve_collisions(names), strict=True)
    ]
    return pd.concat([frame, *columns], axis=1)


def format_token_table(
    batches: Iterable[_Contexts], delimiter: str, row_terminator: str, is_streamed: bool
) -> Generator[str]:
    """Yield the header, and then the rows of each batch, as delimited text.

    Any record may add a column, so the rows are spooled until the input ends. If `is_streamed`, they are not,
    and the first batch determines the columns.
    """
    format_batches = _stream_batches if is_streamed else _spool_batches
    for lines in format_batches(iter(batches), delimiter):
        yield "".join([line + row_terminator for line in lines])


def _spool_batches(batches: Iterator[_Contexts], delimiter: str) -> Iterator[list[str]]:
    names: list[str] = []
    with open_scratch_file() as spool_file:
        with zstd.open(spool_file, "wt", level=1, encoding="ascii") as spool:
            for contexts in batches:
                names = list(dict.fromkeys([*names, *_list_input_names(contexts)]))
                print(json.dumps([len(names), _format_lines(contexts, names, delimiter)]), file=spool)
        yield _format_header(names, delimiter)
        spool_file.seek(0)
        with zstd.open(spool_file) as spooled_lines:
            for name_count, lines in map(json.loads, spooled_lines):
                padding = delimiter * (len(names) - name_count)
                yield [line + padding for line in lines]


def _stream_batches(batches: Iterator[_Contexts], delimiter: str) -> Iterator[list[str]]:
    first_batch = next(batches, [])
    names = _list_input_names(first_batch)
    yield _format_header(names, delimiter)
    for contexts in chain([first_batch], batches):
        if new_names := [name for name in _list_input_names(contexts) if name not in names]:
            raise InputError(
                f"The piped input has the column {new_names[0]!r}, which its first records lack, so the "
                "header that was already written lacks it too. Write to a file with --output."
            )
        yield _format_lines(contexts, names, delimiter)


def _iter_token_rows(context: TaggedContext) -> Iterator[tuple[object, ...]]:
    record_id, text, tokens, source, offset = context
    for start, end, word, sense, score in tokens:
        record_offsets = offset, offset + start, offset + end
        yield source, record_id, start, end, text[start:end], word, sense, score, text, *record_offsets


def _list_input_names(contexts: _Contexts) -> list[str]:
    return list(dict.fromkeys(name for context in contexts for name in get_input_fields(context).values))


def _resolve_collisions(names: Sequence[str]) -> list[str]:
    """Return the output name of each input column. TOKEN_COLUMNS keep their meaning for every input."""
    used_names = {*TOKEN_COLUMNS, *names}
    output_names = []
    for name in names:
        if name in TOKEN_COLUMNS:
            while name in used_names:
                name = _COLLISION_PREFIX + name
        output_names.append(name)
    return output_names


def _build_column(records: Sequence[InputFields], name: str) -> pd.Series:
    """Integers with missing values stay objects, since floats would corrupt large ids."""
    values = [record.values.get(name) for record in records]
    dtype = records[0].dtypes.get(name)
    if dtype is not None and all(record.dtypes.get(name) is dtype for record in records):
        return pd.Series(values, dtype=dtype)
    column = pd.Series(values, dtype=object)
    return (
        column if column.hasnans and pd.api.types.infer_dtype(column) == "integer" else column.infer_objects()
    )


def _format_header(names: Sequence[str], delimiter: str) -> list[str]:
    return format_rows([[*TOKEN_COLUMNS, *_resolve_collisions(names)]], delimiter)


def _format_lines(contexts: _Contexts, names: Sequence[str], delimiter: str) -> list[str]:
    rows: list[tuple[object, ...]] = []
    for context in contexts:
        cells = tuple(map(_format_cell, map(get_input_fields(context).values.get, names)))
        rows += [row + cells for row in _iter_token_rows(context)]
    return format_rows(rows, delimiter)


def _format_cell(value: Any) -> str:
    value = value.tolist() if getattr(value, "ndim", 0) else value
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.hex()
    return "" if is_missing(value) else str(value)
