"""Vertical files of Sketch Engine, CWB and TreeTagger: one token per line, between structure tags."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.annotated.vertical_columns import ColumnLayout, infer_layout
from sensegraph.loader.formats.attributes import build_template, parse_attributes
from sensegraph.loader.formats.segments import (
    AnnotatedToken,
    Boundary,
    Segment,
    build_sentence,
    build_sentences,
    is_sentence_terminator,
    join_segments,
)
from sensegraph.loader.io.files import TextFile

#: A line that has only tags, comments or declarations.
STRUCTURE_LINE = re.compile(r"<(?:/?[^\W\d][^<>]*>\s*<)*+(?:[!?].*|/?[^\W\d][\w:.-]*(?:\s[^\t]*=.*|\s*/?))>")

_TAG = re.compile(r"""<(/?)([^\W\d][\w:.-]*)((?:"[^"]*"|[^>])*+)>""")
_DOCUMENT_TAGS = ("doc", "text", "document", "article")
_PARAGRAPH_TAGS = ("p", "paragraph", "head", "u", "div")
_SENTENCE_TAGS = ("s", "sentence")
_SAMPLE_LINE_COUNT = 500
# A sentence is buffered, so it is split at a terminator after this many tokens, or at ten times as many.
_MAX_PENDING_WORD_COUNT = 1000


def is_vertical(lines: Sequence[str]) -> bool:
    """Whether the stripped, non-blank first `lines` of a file are tokens with annotations or structures."""
    rows = [_split_row(line) for line in lines if not STRUCTURE_LINE.fullmatch(line)]
    token_rows = [row for row in rows if len(row[0]) < 60 and all(cell.count(" ") < 3 for cell in row[:3])]
    if not rows or len(token_rows) < 0.9 * len(rows) or any(re.search("</[a-zA-Z]", row[0]) for row in rows):
        return False
    has_structures = len(rows) < len(lines)
    if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        has_sentence_tags = any(re.match(r"<(s[ >]|g ?/>)", line) for line in lines)
        return has_sentence_tags and not any(" " in row[0] for row in rows)
    return has_structures or (len(rows) > 2 and infer_layout(rows).tagset is not None)


def read_vertical_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    """Offsets are relative to a document's tokens, joined by spaces except at `<g/>`."""
    lines = (line.strip().lstrip("\ufeff") for line in file.read_lines())
    sample = list(islice(lines, _SAMPLE_LINE_COUNT))
    rows = [_split_row(line) for line in sample if line and not STRUCTURE_LINE.fullmatch(line)]
    if 2 * sum(row[0].count(" ") > 2 for row in rows) > len(rows):
        raise file.build_error(
            1, "a vertical file needs one token per line and tab-separated columns. Name running text *.txt."
        )
    parser = _VerticalParser(file.name, infer_layout(rows))
    return join_segments(parser.parse_lines(chain(sample, lines)), context)


def _split_row(line: str) -> list[str]:
    if "\t" in line:
        return [cell.strip() for cell in line.split("\t")]
    cells = line.split()  # An editor may have replaced the tabs.
    return cells if 1 < len(cells) <= 3 and (cells[1].isupper() or cells[-1].isupper()) else [line]


class _VerticalParser:
    def __init__(self, source: str, layout: ColumnLayout) -> None:
        self._source = source
        self._layout = layout
        self._open_structures: dict[str, dict[str, str]] = {}  # Each one's metadata, outermost first.
        self._template = Passage("", source)
        self._words: list[AnnotatedToken] = []
        self._boundary = Boundary.DOCUMENT
        self._is_in_sentence = False
        self._has_no_space_before = False

    def parse_lines(self, lines: Iterable[str]) -> Iterator[Segment]:
        for line in lines:
            if not line:
                if not self._is_in_sentence:
                    yield from self._flush_words(Boundary.SENTENCE)
            elif line[0] == "<" and STRUCTURE_LINE.fullmatch(line):
                for slash, name, attribute_text in [] if line[1] in "!?" else _TAG.findall(line):
                    yield from self._handle_tag(name.lower(), attribute_text, is_closing=bool(slash))
            else:
                self._words.append(self._layout.parse_row(_split_row(line), self._has_no_space_before))
                self._has_no_space_before = False
                if len(self._words) >= _MAX_PENDING_WORD_COUNT and self._is_buffer_full():
                    yield from self._flush_words(Boundary.SENTENCE)
        yield from self._flush_words(Boundary.SENTENCE)

    def _is_buffer_full(self) -> bool:
        return is_sentence_terminator(self._words[-1].form) or len(self._words) > 10 * _MAX_PENDING_WORD_COUNT

    def _handle_tag(self, name: str, attribute_text: str, is_closing: bool) -> Iterator[Segment]:
        if name == "g" or attribute_text.endswith("/"):
            self._has_no_space_before |= name == "g"
            return
        is_unit = name in (*_DOCUMENT_TAGS, *_PARAGRAPH_TAGS, *_SENTENCE_TAGS)
        is_inline = self._is_in_sentence or (self._words and not is_sentence_terminator(self._words[-1].form))
        if not is_unit and is_inline and name not in self._open_structures:
            return
        metadata = {} if is_closing else _parse_metadata(name, attribute_text)
        self._close_structure(name)
        yield from self._flush_words(self._get_boundary(name, has_id="id" in metadata))
        self._is_in_sentence = name in _SENTENCE_TAGS and not is_closing
        if not is_closing:
            self._open_structures[name] = metadata
        attributes = dict(chain.from_iterable(map(dict.items, self._open_structures.values())))
        if attributes != self._template.metadata:
            self._template = build_template(self._source, attributes)

    def _close_structure(self, name: str) -> None:
        """CWB's structures may overlap, so only the end of a document closes the ones inside it."""
        if name in _DOCUMENT_TAGS:
            while name in self._open_structures:
                self._open_structures.popitem()
        self._open_structures.pop(name, None)

    def _get_boundary(self, name: str, has_id: bool) -> Boundary:
        if name not in _DOCUMENT_TAGS:
            return Boundary.PARAGRAPH if name in _PARAGRAPH_TAGS else Boundary.SENTENCE
        is_outermost = self._open_structures.keys().isdisjoint(_DOCUMENT_TAGS)
        return Boundary.DOCUMENT if is_outermost or has_id else Boundary.PARAGRAPH

    def _flush_words(self, next_boundary: Boundary) -> Iterator[Segment]:
        if self._words:
            if self._is_in_sentence:
                yield build_sentence(self._words, self._template, self._boundary)
            else:
                yield from build_sentences(self._words, self._template, self._boundary)
            self._words = []
            self._boundary = Boundary.SENTENCE
        self._boundary = max(self._boundary, next_boundary)


def _parse_metadata(name: str, attribute_text: str) -> dict[str, str]:
    """Name the attributes of structures other than documents as CWB does: `<u who>` is "u_who"."""
    attributes = parse_attributes(f"{attribute_text}>")
    if name in _DOCUMENT_TAGS:
        return attributes
    ignored_names = ("id", "n") if name in (*_SENTENCE_TAGS, *_PARAGRAPH_TAGS) else ()
    return {f"{name}_{key}": value for key, value in attributes.items() if key not in ignored_names}
