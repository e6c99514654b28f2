"""Tables with one instance per record: a lemma, a text and optionally a span and senses."""

from collections.abc import Iterator

from sensegraph.core.names import normalize_name
from sensegraph.core.pos import format_word_name, parse_word_name
from sensegraph.loader.formats.annotated.annotations import (
    AnnotatedText,
    TargetAnnotation,
    check_offset_unit,
    parse_target,
)
from sensegraph.loader.formats.tables.fields import format_scalar, select_input_fields
from sensegraph.loader.formats.tables.metadata import extract_metadata
from sensegraph.loader.formats.tables.records import RecordTable

_INSTANCE_FIELDS = ("id", "lemma", "pos", "start", "end", "genre", "date", "sense")


def is_instance_table(table: RecordTable) -> bool:
    """Whether each record has a target word. In a corpus, a field named "lemma" is lemmatised text."""
    lemma_column = table.find_column("lemma")
    if lemma_column is None:
        return False
    values = [fields.get(lemma_column) for _, fields in table.sample]
    text_count = sum(isinstance(value, list) or format_scalar(value).count(" ") > 1 for value in values)
    return all(values) and 2 * text_count < len(values)


def read_annotated_table(table: RecordTable, *, require_text: bool = True) -> Iterator[AnnotatedText]:
    """Yield one text per record. If `require_text` is false, as for gold senses, the texts are empty."""
    table.require_column("lemma")
    text_column = table.select_text_column() if require_text else None
    columns = {field: table.find_column(field) or field for field in _INSTANCE_FIELDS}
    for record in table:
        line_number, fields = record
        values = {field: format_scalar(fields.get(column)) for field, column in columns.items()}
        text = table.get_text(record, text_column) if text_column else ""
        if not (word := normalize_name(values["lemma"])):
            raise table.file.build_error(
                line_number, "the instance has no lemma. Add it, or remove the record."
            )
        raw_span = (values["start"], values["end"]) if text_column else ("", "")
        target = parse_target(table.file, line_number, text, parse_word_name(word, values["pos"]), raw_span)
        annotation = TargetAnnotation(
            id=normalize_name(values["id"]),
            word=format_word_name(word, values["pos"]),
            target=target,
            senses=_parse_senses(fields.get(columns["sense"])),
        )
        check_offset_unit(table.file, line_number, text, annotation)
        yield AnnotatedText(
            text=text,
            annotations=[annotation],
            line_number=line_number,
            genre=values["genre"],
            date=values["date"],
            metadata=extract_metadata(fields, {text_column}) if text_column else {},
            input_fields=select_input_fields(fields, [text_column or ""]) if table.keep_fields else None,
        )


def _parse_senses(value: object) -> tuple[str, ...]:
    labels = value if isinstance(value, list) else [value]
    return tuple(filter(None, (normalize_name(format_scalar(label)) for label in labels)))
