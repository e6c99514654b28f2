"""Reading a corpus in any format as a stream of passages."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.annotated.annotations import AnnotatedText
from sensegraph.loader.formats.annotated.instance_tables import is_instance_table, read_annotated_table
from sensegraph.loader.formats.annotated.instance_xml import read_annotated_xml
from sensegraph.loader.formats.detect import RECORD_FORMATS, detect_format
from sensegraph.loader.formats.documents.passages import DOCUMENT_FORMATS, read_document_passages
from sensegraph.loader.formats.tables.objects import Texts, normalize_texts
from sensegraph.loader.formats.tables.passages import read_table_passages
from sensegraph.loader.formats.tables.records import SAMPLE_SIZE, RecordStream, RecordTable
from sensegraph.loader.formats.text.plain_text import (
    find_split_offset,
    is_single_context_unit,
    split_record,
)
from sensegraph.loader.formats.text_formats import read_text_passages
from sensegraph.loader.io.archives import ARCHIVE_FORMATS, ArchiveReader
from sensegraph.loader.io.binary_formats import FileContent
from sensegraph.loader.io.files import decode_content, open_file_content
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS
from sensegraph.loader.io.skip_rules import SkipRules
from sensegraph.loader.io.streams import STANDARD_INPUT, convert_read_errors
from sensegraph.utils.files import PathLike, is_pipe
from sensegraph.utils.progress import logger

#: Yields passages, and returns the name of their text field, or None if the input has no fields.
type PassageStream = Generator[Passage, None, str | None]

#: The 1-based position of an item in `texts`, and the normalised item.
type _NumberedItem = tuple[int, Any]


def read_passages(
    path: PathLike,
    *,
    context: ContextUnit | None = None,
    text_field: str | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] = (),
    keep_fields: bool = False,
) -> PassageStream:
    """Stream one file, or standard input for "-", in bounded memory.

    If `context` is None or "sentence", the passages still require sentence segmentation; for the other
    units each is one context. Each instance of a test set is one context unless `context` is "sentence".
    `text_field` selects the field of a table that contains the text. With `keep_fields`, the passages of
    a table have its other columns as `input_fields`.

    `exclude` has globs of archive members to skip. `find_files` reports skipped members, except those of
    an archive in a pipe, which are logged here.
    """
    path = Path(path)
    with open_file_content(path, encoding) as content:
        if content.format not in ARCHIVE_FORMATS:
            return (yield from _read_content(content, context, text_field, encoding, keep_fields))
        reader = ArchiveReader(content, encoding, SkipRules(exclude))
        text_paths = []
        for member in reader.iter_files():
            with convert_read_errors(member.path):
                text_path = yield from _read_content(member, context, text_field, encoding, keep_fields)
            text_paths.append(text_path)
    reader.check_has_files()
    for member_path, reason in reader.skipped.items() if is_pipe(path) else ():
        logger.warning("Skipped %s: %s.", member_path, reason)
    return ", ".join(dict.fromkeys(filter(None, text_paths))) or None


def _read_content(
    content: FileContent,
    context: ContextUnit | None,
    text_field: str | None,
    encoding: str,
    keep_fields: bool,
) -> PassageStream:
    if content.format in DOCUMENT_FORMATS:
        yield from read_document_passages(content, context)
        return None
    with decode_content(content, encoding, is_interactive=content.path == STANDARD_INPUT) as file:
        match detect_format(file):
            case "xml":
                yield from _convert_annotated_texts(read_annotated_xml(file), file.name, context)
            case "plain" | "wiki" as file_format:  # Their passages are never too long.
                yield from read_text_passages(file, file_format, context)
            case file_format if file_format not in RECORD_FORMATS:
                for passage in read_text_passages(file, file_format, context):
                    yield from _split_long_passage(passage)
            case _ if is_instance_table(table := RecordTable(file, text_field, keep_fields)):
                yield from _convert_annotated_texts(read_annotated_table(table), file.name, context)
                return _get_text_path(table)
            case _ if table.sample:
                yield from read_table_passages(table, file.name, context)
                return _get_text_path(table)
    return None


def create_passages(
    texts: Texts,
    source: str,
    context: ContextUnit | None = None,
    text_field: str | None = None,
    keep_fields: bool = False,
) -> PassageStream:
    """Read a string, strings, spaCy Docs, dict records, or a pandas DataFrame or Series.

    NaN and None are empty texts. `keep_fields` is as in `read_passages`, and includes a pandas index.
    Records are read like a table's rows. The default id of an item is its position: "1", "2" and so on.
    """
    items = enumerate(normalize_texts(texts, text_field, keep_fields), 1)
    is_single_context = is_single_context_unit(context)
    for position, item in items:
        if not item:
            continue
        if isinstance(item, dict):
            head = [(position, item), *islice(items, SAMPLE_SIZE - 1)]
            return (yield from _read_mixed_items(head, items, source, context, text_field, keep_fields))
        passage = Passage(item, source, str(position), is_single_context=is_single_context)
        yield from split_record(passage, context)
    return None


def _read_mixed_items(
    head: list[_NumberedItem],
    remaining_items: Iterator[_NumberedItem],
    source: str,
    context: ContextUnit | None,
    text_field: str | None,
    keep_fields: bool,
) -> PassageStream:
    """Read records that may be interleaved with strings. The records in `head` determine the text field."""
    sample = [(position, item) for position, item in head if isinstance(item, dict)]
    text_path = _get_text_path(RecordStream("`texts`", iter(sample), text_field))
    is_single_context = is_single_context_unit(context)
    items = ((position, item) for position, item in chain(head, remaining_items) if item)
    for is_string, group in groupby(items, key=lambda pair: isinstance(pair[1], str)):
        if is_string:
            for position, text in group:
                passage = Passage(text, source, str(position), is_single_context=is_single_context)
                yield from split_record(passage, context)
        else:
            records = RecordStream("`texts`", group, text_path, keep_fields=keep_fields)
            yield from read_table_passages(records, source, context)
    return text_path


def _get_text_path(table: RecordStream) -> str:
    """Return the value of `text_field` that selects the text of `table`."""
    return ".".join((*table.parent_path, table.select_text_column()))


def _convert_annotated_texts(
    annotated_texts: Iterable[AnnotatedText], source: str, context: ContextUnit | None
) -> Iterator[Passage]:
    instance_counts: Counter[str] = Counter()
    is_single_context = context != "sentence"
    for annotated_text in annotated_texts:
        # A text with several targets becomes one passage, so that it is counted once.
        instance_ids = annotated_text.assign_instance_ids(instance_counts)
        if annotated_text.text.strip():
            passage = Passage(
                annotated_text.text,
                source,
                instance_ids[0] if instance_ids else str(annotated_text.line_number),
                is_single_context=is_single_context,
                genre=annotated_text.genre,
                date=annotated_text.date,
                target=annotated_text.annotations[0].target if instance_ids else None,
                metadata=annotated_text.metadata,
                input_fields=annotated_text.input_fields,
            )
            yield from _split_long_passage(passage)


def _split_long_passage(passage: Passage) -> Iterator[Passage]:
    """Split `passage` into passages of at most MAX_PASSAGE_CHARS."""
    text_length = len(passage.text)
    if text_length <= MAX_PASSAGE_CHARS:
        yield passage
        return
    start = 0
    while start < text_length:
        is_too_long = text_length - start > MAX_PASSAGE_CHARS
        end = find_split_offset(passage.text, start) if is_too_long else text_length
        yield _slice_passage(passage, start, end)
        start = end


def _slice_passage(passage: Passage, start: int, end: int) -> Passage:
    """Return the text from `start` to `end`, with the target and tokens in that range."""
    target = passage.target
    if target and target.start < end and target.end > start:
        target = target._replace(start=max(target.start - start, 0), end=min(target.end, end) - start)
    else:
        target = None
    tokens = passage.tokens
    if tokens:
        tokens = tuple(
            token._replace(start=token.start - start, end=min(token.end, end) - start)
            for token in tokens
            if start <= token.start < end
        )
    return passage._replace(
        text=passage.text[start:end], offset=passage.offset + start, target=target, tokens=tokens
    )
