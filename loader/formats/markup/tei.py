"""TEI documents and corpora (tei-c.org/guidelines), streamed one paragraph at a time."""

from collections.abc import Iterator
from itertools import chain, islice
lazy from xml.etree.ElementTree import Element, TreeBuilder

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.errors import InputError
from sensegraph.loader.formats.annotated.tagsets import detect_tagset
from sensegraph.loader.formats.attributes import build_template
from sensegraph.loader.formats.markup.tei_header import extract_header_metadata
from sensegraph.loader.formats.markup.tei_paragraphs import (
    LINE_BREAK,
    VERSE_BREAK,
    WORD_CONTINUATION,
    Paragraph,
    TokenElement,
    build_token,
    resolve_breaks,
)
from sensegraph.loader.formats.segments import Boundary, join_segments
from sensegraph.loader.io.files import TextFile
lazy from sensegraph.loader.formats.xml_stream import XmlEvent, iterate_events

_DOCUMENT_TAGS = ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2")
_BLOCK_TAGS = frozenset(
    (
        *("text", "front", "body", "back", "div", *(f"div{level}" for level in range(8)), "p", "ab", "head"),
        *("lg", "sp", "u", "item", "label", "cell", "opener", "closer", "dateline", "salute", "signed"),
        *("byline", "trailer", "epigraph", "argument", "titlePart", "docAuthor", "docImprint", "addrLine"),
        *("castItem", "entry", "def", "post", "line"),
    )
)
# Annotation, running headers and footers, and rejected readings.
_SKIPPED_TAGS = frozenset(
    (
        *("note", "fw", "del", "surplus", "rdg", "gap", "desc", "figDesc", "speaker", "formula", "index"),
        *("metamark", "facsimile", "standOff", "fs", "spanGrp", "linkGrp", "interpGrp", "binaryObject"),
        *("witDetail", "listPerson", "listPlace", "listWit", "rt"),
    )
)
_TOKEN_TAGS = ("w", "pc")
_SUBTREE_TAGS = frozenset(("teiHeader", "choice", "app", *_TOKEN_TAGS, *_SKIPPED_TAGS))
_PREFERRED_READINGS = ("corr", "reg", "expan", "lem")
_XML_ID = "xml:id"
_SAMPLE_PARAGRAPH_COUNT = 50


def read_tei_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    """Offsets index the extracted text of a <TEI> element, which has one character between blocks."""
    paragraphs = _TeiParser(file).parse_events(iterate_events(file))
    sample = list(islice(paragraphs, _SAMPLE_PARAGRAPH_COUNT))
    if not sample:
        raise InputError(f"{file.name} is TEI, but has no text outside its header and notes. Remove it.")
    tagset = detect_tagset(tag for paragraph in sample for tag in paragraph.list_tags())
    segments = (
        segment for paragraph in chain(sample, paragraphs) for segment in paragraph.build_segments(tagset)
    )
    yield from join_segments(segments, context)


class _TeiParser:
    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._metadata_stack: list[dict[str, str]] = [{}]  # A document inherits the metadata of its corpus.
        self._template = Passage("", file.name)
        self._parts: list[str | TokenElement] = []
        self._char_count = 0
        self._boundary = Boundary.DOCUMENT

    def parse_events(self, events: Iterator[XmlEvent]) -> Iterator[Paragraph]:
        for event in events:
            kind, value, attributes, line_number = event
            if kind == "text":
                self._parts.append(value)
                self._char_count += len(value)
                self._file.check_record_size(line_number, self._char_count)
            elif value in _SUBTREE_TAGS:
                self._handle_subtree(self._read_subtree(event, events))
            elif value in _DOCUMENT_TAGS:
                yield from self._flush_parts(Boundary.DOCUMENT)
                self._handle_document_tag(kind == "start", attributes)
            elif value in _BLOCK_TAGS:
                yield from self._flush_parts(Boundary.PARAGRAPH)
            elif value == "s":
                yield from self._flush_parts(Boundary.SENTENCE, is_sentence=kind == "end")
            elif kind == "start" or value in ("l", "stage"):
                self._parts.append(_get_break_marker(value, attributes))

    def _read_subtree(self, first_event: XmlEvent, events: Iterator[XmlEvent]) -> Element:
        builder = TreeBuilder()
        depth = char_count = 0
        for kind, value, attributes, line_number in chain([first_event], events):
            char_count += len(value)
            self._file.check_record_size(line_number, char_count)
            depth += (kind == "start") - (kind == "end")
            if depth == 0:
                break
            if depth > 1 and first_event.value in _SKIPPED_TAGS:
                char_count = 0
            elif kind == "start":
                builder.start(value, attributes)
            elif kind == "text":
                builder.data(value)
            elif first_event.value not in _SKIPPED_TAGS:
                builder.end(value)
        return builder.end(first_event.value)

    def _handle_subtree(self, element: Element) -> None:
        if element.tag == "teiHeader":
            self._metadata_stack[-1] |= extract_header_metadata(element)
            self._template = build_template(self._file.name, self._metadata_stack[-1])
        else:
            self._parts += _iterate_parts(element)

    def _handle_document_tag(self, is_start: bool, attributes: dict[str, str]) -> None:
        if is_start:
            document_id = attributes.get(_XML_ID) or attributes.get("id", "")
            language = {"language": attributes["xml:lang"]} if "xml:lang" in attributes else {}
            self._metadata_stack.append(self._metadata_stack[-1] | {"id": document_id} | language)
        else:
            self._metadata_stack.pop()
        self._template = build_template(self._file.name, self._metadata_stack[-1])

    def _flush_parts(self, next_boundary: Boundary, is_sentence: bool = False) -> Iterator[Paragraph]:
        if any(not isinstance(part, str) or resolve_breaks(part) for part in self._parts):
            yield Paragraph(self._parts, self._template, self._boundary, is_sentence)
            self._boundary = Boundary.SENTENCE
        self._parts, self._char_count = [], 0
        self._boundary = max(self._boundary, next_boundary)


def _get_break_marker(tag: str, attributes: dict[str, str]) -> str:
    if tag in ("lb", "pb", "cb"):
        is_in_word = attributes.get("break") == "no" or attributes.get("type", "").lower() == "inword"
        return WORD_CONTINUATION if is_in_word else LINE_BREAK
    return VERSE_BREAK if tag in ("l", "stage") else " " if tag in ("space", "pause", "gap") else ""


def _iterate_parts(element: Element) -> Iterator[str | TokenElement]:
    """Yield the text and tokens of `element`, with one reading of each <choice> and <app>."""
    yield _get_break_marker(element.tag, element.attrib)
    if element.tag in ("choice", "app"):
        readings = [child for child in element if child.tag != "note"]
        if readings:
            reading = next((child for child in readings if child.tag in _PREFERRED_READINGS), readings[0])
            yield from _iterate_content(reading)
    elif element.tag in _TOKEN_TAGS:
        text = "".join(part if isinstance(part, str) else part.form for part in _iterate_content(element))
        token = build_token(text, element.attrib)
        if element.tag == "pc" and element.get("force") == "weak":  # A hyphen at a line end.
            yield WORD_CONTINUATION
        elif token.form:
            yield token
            yield " " if text[-1].isspace() else ""
    elif element.tag not in _SKIPPED_TAGS:
        yield from _iterate_content(element)


def _iterate_content(element: Element) -> Iterator[str | TokenElement]:
    yield element.text or ""
    for child in element:
        yield from _iterate_parts(child)
        yield child.tail or ""
