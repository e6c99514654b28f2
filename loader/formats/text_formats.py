"""Dispatch to the reader of each text-based format that has no records or test-set instances."""

from collections.abc import Iterator

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.annotated.conllu import read_conllu_passages
from sensegraph.loader.formats.detect import Format, detect_unsupported_format
from sensegraph.loader.formats.text.plain_text import is_single_context_unit, split_plain_text
from sensegraph.loader.formats.text.wiki import read_wiki_passages
from sensegraph.loader.io.files import TextFile
lazy from sensegraph.loader.formats.annotated.vertical import read_vertical_passages
lazy from sensegraph.loader.formats.annotated.word_tag import read_word_tag_passages
lazy from sensegraph.loader.formats.markup.html_pages import read_html_passages
lazy from sensegraph.loader.formats.markup.subtitles import read_subtitle_passages
lazy from sensegraph.loader.formats.markup.tei import read_tei_passages


def read_text_passages(file: TextFile, file_format: Format, context: ContextUnit | None) -> Iterator[Passage]:
    """Read `file`. A pretokenized passage may exceed MAX_PASSAGE_CHARS, so the caller splits it."""
    match file_format:
        case "wiki":
            return read_wiki_passages(file, context)
        case "conllu":
            return read_conllu_passages(file, context)
        case "html":
            return read_html_passages(file, context)
        case "tei":
            return read_tei_passages(file, context)
        case "vertical":
            return read_vertical_passages(file, context)
        case "word_tag":
            return read_word_tag_passages(file, context)
        case "subtitles":
            return read_subtitle_passages(file, context)
        case "unsupported" if unsupported_format := detect_unsupported_format(file):
            raise unsupported_format.build_error(file.name)
        case _:
            return _read_plain_passages(file, context)


def _read_plain_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    template = Passage("", file.name)
    if file.stream.isatty() and not is_single_context_unit(context):
        # Terminal input is not hard-wrapped, so each line can be processed as soon as it is entered.
        passages = split_plain_text(file.read_line_chunks(), template, "line")
        return (passage._replace(is_single_context=False) for passage in passages)
    return split_plain_text(file.read_line_chunks(), template, context)
