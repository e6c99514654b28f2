"""WikiExtractor's output: <doc> elements in which each line is a paragraph."""

import re
from collections.abc import Iterator
from itertools import chain

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.errors import InputError
from sensegraph.loader.formats.attributes import (
    ATTRIBUTE,
    build_template,
    parse_attributes,
    unescape_entities,
)
from sensegraph.loader.formats.text.plain_text import is_single_context_unit, join_lines
from sensegraph.loader.formats.text.wiki_markup import LINE_PREFIXES, remove_wiki_markup
from sensegraph.loader.formats.text.wrapping import MarkedLine
from sensegraph.loader.io.files import LINE_TERMINATORS, TextFile
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS

_OPENING_TAG = re.compile(rf"[\s\ufeff]*+<doc(?:{ATTRIBUTE.pattern})*+\s*/?>(?:\s*\Z)?")
# In the middle of a line, "</doc>" may be text that an article quotes.
_CLOSING_TAG = re.compile(r"\A\s*+</doc>|</doc>(?=[\s\ufeff]*+(?:\Z|<doc[\s>]))")
_MAX_TAG_CHARS = 2000


def read_wiki_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    """Yield one passage per line or, if `context` is "document", per <doc> element.

    Offsets start at the end of the opening tag or, if no text follows it on its line, at the next line.
    Markup is removed, which shifts the offsets in the rest of its line only.
    """
    chunks = _align_chunks_to_tags(file.read_line_chunks())
    pushback_buffer: list[str] = []
    is_split_by_line = context != "document"
    is_single_context = is_single_context_unit(context)
    while line := pushback_buffer.pop() if pushback_buffer else next(chunks, ""):
        if line.isspace():
            continue
        if not (opening_tag := _OPENING_TAG.match(line)):
            raise InputError(f"{file.name}: {line.strip()[:40]!r} is outside any <doc>. Move or remove it.")
        template = build_template(file.name, parse_attributes(opening_tag[0]), is_single_context)
        remaining_chunks = chain(filter(None, [line[opening_tag.end() :]]), chunks)
        title = template.metadata.get("title", "")
        body = _read_document_body(remaining_chunks, title, is_split_by_line, pushback_buffer)
        yield from join_lines(body, template)


def _align_chunks_to_tags(chunks: Iterator[str]) -> Iterator[str]:
    """Move the boundaries between the chunks of a very long line, so that none is inside a tag."""
    remainder = ""
    for chunk in chunks:
        chunk = remainder + chunk
        remainder = ""
        if len(chunk) >= MAX_PASSAGE_CHARS and chunk[-1] not in LINE_TERMINATORS:
            search_start = len(chunk) - _MAX_TAG_CHARS
            for tag_prefix in ("</doc>", "<"):
                if (index := chunk.rfind(tag_prefix, search_start)) > 0:
                    chunk, remainder = chunk[:index], chunk[index:]
                    break
        yield chunk
    if remainder:
        yield remainder


def _read_document_body(
    chunks: Iterator[str], title: str, is_split_by_line: bool, pushback_buffer: list[str]
) -> Iterator[MarkedLine]:
    """Yield a document's lines, with `title` replaced by spaces to preserve offsets.

    Text that was read beyond the end of the document is appended to `pushback_buffer`.
    """
    for line in chunks:
        # This is the hot path, and a search for one character is much faster than a regular expression.
        if not (title or "<" in line or "&" in line or "_" in line or line.startswith(LINE_PREFIXES)):
            yield line, is_split_by_line and line[-1] in LINE_TERMINATORS
            continue
        closing_tag = None
        if "<" in line:
            if line.startswith("<doc id=") or _OPENING_TAG.match(line):
                pushback_buffer.append(line)
                return
            if closing_tag := _CLOSING_TAG.search(line):
                if trailing_text := line[closing_tag.end() :]:
                    pushback_buffer.append(trailing_text)
                line = line[: closing_tag.start()]
        if title and line.strip():
            if unescape_entities(line).split() in (title.split(), unescape_entities(title).split()):
                line = " " * len(line)
            title = ""
        if line := remove_wiki_markup(line):
            yield line, is_split_by_line and line[-1] in LINE_TERMINATORS
        if closing_tag:
            return
