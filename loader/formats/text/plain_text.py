"""Splitting running text into passages: plain text files and the text of records."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.text.wrapping import MarkedLine, mark_sentence_breaks
from sensegraph.loader.io.files import LINE_TERMINATORS
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS

# In order of preference: the last sentence boundary, line break or word boundary.
_SPLIT_PATTERNS = [
    re.compile(r".*(?:[.!?][\"'”’)]*\s+(?![a-z\s])|[。！？][」』）]*)", re.DOTALL),
    re.compile(r".*[\r\n]", re.DOTALL),
    re.compile(r".*[\s、]", re.DOTALL),
]


def is_single_context_unit(context: ContextUnit | None) -> bool:
    """Whether each passage is one context, and so needs no sentence segmentation."""
    return context not in (None, "sentence")


def find_split_offset(text: str, start: int = 0) -> int:
    """Return the end offset of a passage at `start`, when more than MAX_PASSAGE_CHARS of `text` remain."""
    max_end = start + MAX_PASSAGE_CHARS
    for pattern in _SPLIT_PATTERNS:
        if match := pattern.match(text, max_end - MAX_PASSAGE_CHARS // 10, max_end):
            return match.end()
    return max_end


def split_plain_text(
    chunks: Iterable[str], template: Passage, context: ContextUnit | None
) -> Iterator[Passage]:
    """Group line chunks into passages with the source, id, base offset, genre and date of `template`."""
    marked_lines: Iterable[MarkedLine]
    match context:
        case "line":
            marked_lines = ((line, line[-1] in LINE_TERMINATORS) for line in chunks)
        case "paragraph":
            marked_lines = ((line, line.isspace()) for line in chunks)
        case "document":
            marked_lines = ((line, False) for line in chunks)
        case _:
            marked_lines = mark_sentence_breaks(chunks)
    return join_lines(marked_lines, template._replace(is_single_context=is_single_context_unit(context)))


def split_record(record: Passage, context: ContextUnit | None) -> Iterable[Passage]:
    """Split the text of one record. The caller sets `record.is_single_context` to agree with `context`."""
    text = record.text
    if 0 < len(text) == len(text.strip()) <= MAX_PASSAGE_CHARS and "\n" not in text and "\r" not in text:
        return (record,)
    chunks = iter(partial(io.StringIO(text, newline="").readline, MAX_PASSAGE_CHARS), "")
    return split_plain_text(chunks, record, context)


def join_lines(marked_lines: Iterable[MarkedLine], template: Passage) -> Iterator[Passage]:
    """Join lines into passages that end at each boundary, without leading or trailing whitespace."""
    _, source, record_id, offset = template[:4]
    other_fields = template[4:]
    buffer = ""
    for line, is_boundary in chain(marked_lines, [("", True)]):
        if is_boundary and not buffer and len(line) <= MAX_PASSAGE_CHARS:  # Fast path.
            if text := line.strip():
                start = offset if text[0] == line[0] else offset + line.index(text[0])
                yield tuple.__new__(Passage, (text, source, record_id, start) + other_fields)  # noqa: RUF005
            offset += len(line)
            continue
        buffer += line
        while len(buffer) > MAX_PASSAGE_CHARS or (is_boundary and buffer):
            end = find_split_offset(buffer) if len(buffer) > MAX_PASSAGE_CHARS else len(buffer)
            if text := buffer[:end].strip():
                start = offset + buffer.index(text[0])
                # Twice as fast as calling Passage.
                yield tuple.__new__(Passage, (text, source, record_id, start, *other_fields))
            offset += end
            buffer = buffer[end:]
