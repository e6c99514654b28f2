"""Streaming selected elements from XML, without loading any DTD or external entity."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import chain, dropwhile
from typing import Literal, NamedTuple, NoReturn
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat
lazy from html.entities import html5

from sensegraph.loader.io.files import TextFile
from sensegraph.loader.io.limits import MAX_NESTING

# Senseval's text is from the British National Corpus, which defines these entities in addition to HTML's.
_BNC_ENTITIES = {"bquo": "“", "equo": "”", "ins": "″", "ft": "′"}


class MatchedElement(NamedTuple):
    """An element, the line on which it starts, and the merged attributes of its ancestors."""

    element: Element
    line_number: int
    ancestor_attributes: dict[str, str]

    def get_attribute(self, name: str) -> str:
        """Return an attribute of the element or of its nearest ancestor that has it, or ""."""
        return self.element.get(name, self.ancestor_attributes.get(name, ""))


class XmlEvent(NamedTuple):
    """`value` is the text, or the tag without its namespace prefix."""

    kind: Literal["start", "end", "text"]
    value: str
    attributes: dict[str, str]
    line_number: int


def find_elements(file: TextFile, tag_predicate: Callable[[str], object]) -> Iterator[MatchedElement]:
    """Yield the outermost elements whose tags satisfy `tag_predicate`."""
    return _parse_file(file, _ElementCollector(file, tag_predicate))


def iterate_events(file: TextFile) -> Iterator[XmlEvent]:
    """Yield every tag and text node, in document order."""
    return _parse_file(file, _EventCollector(file))


def _parse_file[T](file: TextFile, collector: _Collector[T]) -> Iterator[T]:
    remaining_chunks = dropwhile(str.isspace, file.read_line_chunks())
    first_chunk = next(remaining_chunks, "").lstrip()
    chunks = chain([first_chunk], remaining_chunks)
    if re.match(r"<lexelt\b", first_chunk):  # Senseval-3's training file has no root element.
        chunks = chain(["<corpus>"], chunks, ["</corpus>"])
    try:
        for chunk in chunks:
            yield from collector.parse_chunk(chunk)
        yield from collector.parse_chunk("", is_final=True)
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)} at column {error.offset + 1}"
        hint = "Check that the file is complete, and that its text escapes & as &amp; and < as &lt;."
        raise file.build_error(error.lineno, f"this is not valid XML ({cause}). {hint}") from error


class _Collector[T](ABC):
    """Configures expat, and buffers the items that a subclass builds from its events."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._items: list[T] = []
        self._text_buffer: list[str] = []
        self._char_count = 0  # Since the previous item.
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.SetBillionLaughsAttackProtectionMaximumAmplification(2.0)
        parser.UseForeignDTD(True)  # An undeclared entity is then reported as skipped, not as an error.
        parser.StartElementHandler = self._handle_start_tag
        parser.EndElementHandler = self._handle_end_tag
        parser.CharacterDataHandler = self._text_buffer.append
        parser.SkippedEntityHandler = self._resolve_undeclared_entity
        parser.ExternalEntityRefHandler = self._reject_external_entity

    def parse_chunk(self, chunk: str, is_final: bool = False) -> list[T]:
        """Return the items that end in `chunk`."""
        self._char_count += len(chunk)
        self._file.check_record_size(self._parser.CurrentLineNumber, self._char_count)
        self._parser.Parse(chunk, is_final)
        items = self._items
        self._items = []
        return items

    @abstractmethod
    def _handle_start_tag(self, tag: str, attributes: dict[str, str]) -> None: ...

    @abstractmethod
    def _handle_end_tag(self, tag: str) -> None: ...

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            self._raise_error(f"XML is nested beyond the limit of {MAX_NESTING} levels. Flatten it.")

    def _resolve_undeclared_entity(self, name: str, is_parameter: bool) -> None:
        self._text_buffer.append(_BNC_ENTITIES.get(name) or html5.get(f"{name};", " "))

    def _reject_external_entity(self, *_: object) -> NoReturn:
        self._raise_error("an entity refers to another file. External entities are not loaded: inline it.")

    def _raise_error(self, message: str) -> NoReturn:
        raise self._file.build_error(self._parser.CurrentLineNumber, message)


class _EventCollector(_Collector[XmlEvent]):
    _depth = 0

    def _handle_start_tag(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._check_depth(self._depth)
        self._append_tag("start", tag, attributes)

    def _handle_end_tag(self, tag: str) -> None:
        self._depth -= 1
        self._append_tag("end", tag, {})

    def _append_tag(self, kind: Literal["start", "end"], tag: str, attributes: dict[str, str]) -> None:
        line_number = self._parser.CurrentLineNumber
        if self._text_buffer:
            self._items.append(XmlEvent("text", "".join(self._text_buffer), {}, line_number))
            self._text_buffer.clear()
        self._items.append(XmlEvent(kind, tag.rpartition(":")[2], attributes, line_number))
        self._char_count = 0


class _ElementCollector(_Collector[MatchedElement]):
    """Builds a tree for each matching element from expat's events, and discards all other content."""

    def __init__(self, file: TextFile, tag_predicate: Callable[[str], object]) -> None:
        super().__init__(file)
        self._tag_predicate = tag_predicate
        self._attribute_stack: list[dict[str, str]] = [{}]  # The open ancestors of a matching element.
        self._element_stack: list[Element] = []  # A matching element and its open descendants.
        self._match_line_number = 0

    def _handle_start_tag(self, tag: str, attributes: dict[str, str]) -> None:
        self._check_depth(len(self._attribute_stack) + len(self._element_stack))
        self._flush_text()
        if self._element_stack:
            self._element_stack.append(SubElement(self._element_stack[-1], tag, attributes))
        elif self._tag_predicate(tag):
            self._element_stack.append(Element(tag, attributes))
            self._match_line_number = self._parser.CurrentLineNumber
        else:
            self._attribute_stack.append(self._attribute_stack[-1] | attributes)

    def _handle_end_tag(self, tag: str) -> None:
        self._flush_text()
        if not self._element_stack:
            self._attribute_stack.pop()
            return
        element = self._element_stack.pop()
        if not self._element_stack:
            self._items.append(MatchedElement(element, self._match_line_number, self._attribute_stack[-1]))
            self._char_count = 0

    def _flush_text(self) -> None:
        if self._element_stack and self._text_buffer:
            if len(parent := self._element_stack[-1]):
                parent[-1].tail = "".join(self._text_buffer)
            else:
                parent.text = "".join(self._text_buffer)
        self._text_buffer.clear()
