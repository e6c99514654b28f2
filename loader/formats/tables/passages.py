"""Converting the records of a table to passages."""

from collections.abc import Iterator

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.annotated.spacy_docs import is_doc, split_doc
from sensegraph.loader.formats.tables.fields import format_scalar, select_input_fields
from sensegraph.loader.formats.tables.metadata import (
    extract_metadata,
    find_date_columns,
    find_genre_column,
    get_raw_date,
)
from sensegraph.loader.formats.tables.records import RecordStream
from sensegraph.loader.formats.text.plain_text import is_single_context_unit, split_record

# The other id columns number sentences or instances, and a column without a header may number lines.
_RECORD_ID_COLUMNS = ("id", "doc_id", "document_id", "_id")


def read_table_passages(table: RecordStream, source: str, context: ContextUnit | None) -> Iterator[Passage]:
    """Yield the passages of each record. Its other scalar fields are their metadata."""
    text_column = table.select_text_column()
    text_columns = {text_column} if text_column in table.columns else set(text_column.split(","))
    sample = [extract_metadata(fields, text_columns) for _, fields in table.sample]
    columns = dict.fromkeys([*table.columns, *(name for metadata in sample for name in metadata)])
    id_column, genre_column = _select_headerless_columns(table, text_column) or (
        table.find_column("id") or "id",
        find_genre_column(columns) or "genre",
    )
    date_columns = find_date_columns(columns, sample) or ["date"]
    date_column = date_columns[0] if len(date_columns) == 1 else None
    has_record_ids = id_column in _RECORD_ID_COLUMNS
    is_single_context = is_single_context_unit(context)
    for record in table:
        line_number, fields = record
        metadata = extract_metadata(fields, text_columns)
        record_id = metadata.get(id_column) or format_scalar(fields.get(id_column))
        if date_column:
            date = metadata.get(date_column) or format_scalar(fields.get(date_column))
        else:
            date = get_raw_date(metadata, date_columns)
        text = fields.get(text_column)
        passage = Passage(  # Keyword arguments would double the time of this call.
            text if type(text) is str else table.get_text(record, text_column),
            source,
            record_id or str(line_number),
            0,
            is_single_context,
            metadata.get(genre_column) or format_scalar(fields.get(genre_column)),
            date,
            None,
            None,
            metadata,
            has_record_ids and bool(record_id),
            -1,
            select_input_fields(fields, text_columns) if table.keep_fields else None,
        )
        if type(text) is not str and is_doc(text):
            yield from split_doc(text, passage, context)
        else:
            yield from split_record(passage, context)


def _select_headerless_columns(table: RecordStream, text_column: str) -> tuple[str, str] | None:
    """Return the id and genre columns of a headerless table, which is (genre, id, text) or (id, text)."""
    if table.columns == ["1", "2", "3"] and text_column == "3":
        return "2", "1"
    if table.columns == ["1", "2"] and text_column == "2":
        _, first_fields = table.sample[0]
        if any(map(str.isdecimal, format_scalar(first_fields.get("1")))):
            return "1", "genre"
    return None
