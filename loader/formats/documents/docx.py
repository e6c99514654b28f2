"""The paragraphs and core properties of a DOCX file, with tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import Any

from docx.opc.exceptions import OpcError
from docx.package import Package
from lxml import etree

from sensegraph.loader.io.binary_formats import FileContent
from sensegraph.loader.io.streams import build_corrupt_file_error

type _Element = Any

_PROPERTY_NAMES = {
    "creator": "author",
    **{name: name for name in ("title", "subject", "keywords", "description", "category", "language")},
    **{name: name for name in ("identifier", "created", "modified")},
}
# Deleted text, the duplicate of a text box for old readers, ruby readings, equations and formatting.
_SKIPPED_TAGS = frozenset({"del", "moveFrom", "Fallback", "rt", "oMath", "pPr", "rPr", "sdtPr"})
_TEXT_BY_TAG = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_TABLE_OF_CONTENTS_STYLE = re.compile(r"toc ?\d", re.IGNORECASE)
_FALSE_VALUES = ("0", "false", "off")


def read_docx(content: FileContent) -> tuple[dict[str, str], Iterator[str]]:
    """Return the properties, and the paragraphs of the body, footnotes and endnotes in that order."""
    try:
        # docx.Document accepts neither templates, nor macro-enabled or Strict documents.
        package = Package.open(content.stream)
        (main_part,) = _find_parts(package, "officeDocument")
        note_parts = [*_find_parts(main_part, "footnotes"), *_find_parts(main_part, "endnotes")]
        roots = [_parse_part(part) for part in (main_part, *note_parts)]
        property_roots = [_parse_part(part) for part in _find_parts(package, "core-properties")]
    except (OpcError, etree.LxmlError, KeyError, ValueError, AttributeError, RuntimeError) as error:
        raise build_corrupt_file_error(content.path, f"invalid DOCX: {error}") from error
    properties = {
        _PROPERTY_NAMES[name]: element.text or ""
        for root in property_roots
        for element in root
        if (name := _get_local_name(element)) in _PROPERTY_NAMES
    }
    return properties, (paragraph for root in roots for paragraph in _iter_paragraphs(root))


def _find_parts(parent: Any, relationship_name: str) -> list[Any]:
    return [
        relationship.target_part
        for relationship in parent.rels.values()
        if relationship.reltype.endswith(f"/{relationship_name}") and not relationship.is_external
    ]


def _parse_part(part: Any) -> _Element:
    if hasattr(part, "element"):
        return part.element
    return etree.fromstring(part.blob, etree.XMLParser(resolve_entities=False))


def _get_local_name(element: _Element) -> str:
    """Return the tag without its namespace, which differs in Strict documents. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _get_val_attribute(element: _Element) -> str:
    return next((value for name, value in element.items() if name.endswith("}val")), "")


def _iter_paragraphs(container: _Element) -> Iterator[str]:
    """Yield the non-empty paragraphs. The text boxes of a paragraph follow it."""
    fragments: list[str] = []
    text_boxes: list[_Element] = []
    for paragraph in _find_paragraphs(container):
        fragments += _iter_fragments(paragraph, text_boxes)
        if _is_merged_with_next(paragraph):
            continue
        if text := "".join(fragments).replace("\xad", "").strip():
            yield text
        for text_box in text_boxes:
            yield from _iter_paragraphs(text_box)
        fragments, text_boxes = [], []
    if text := "".join(fragments).strip():
        yield text


def _is_merged_with_next(paragraph: _Element) -> bool:
    """Whether the paragraph mark is deleted. No paragraph continues into a table or the next cell."""
    is_deleted = any(
        paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{tag}") is not None for tag in ("del", "moveFrom")
    )
    next_element = paragraph.getnext()
    return is_deleted and next_element is not None and _get_local_name(next_element) not in ("tbl", "sectPr")


def _find_paragraphs(container: _Element) -> Iterator[_Element]:
    """Yield paragraph elements, descending into tables and content controls."""
    for element in container:
        name = _get_local_name(element)
        if name == "p":
            style = element.find("{*}pPr/{*}pStyle")
            if style is None or not _TABLE_OF_CONTENTS_STYLE.fullmatch(_get_val_attribute(style)):
                yield element
        elif name not in _SKIPPED_TAGS and not _is_omitted(element, name):
            yield from _find_paragraphs(element)


def _is_omitted(element: _Element, name: str) -> bool:
    """Whether `element` is a hidden run, a deleted table row, a placeholder or a table of contents."""
    match name:
        case "r":
            flag = element.find("{*}rPr/{*}vanish")
            return flag is not None and _get_val_attribute(flag) not in _FALSE_VALUES
        case "tr":
            return element.find("{*}trPr/{*}del") is not None
        case "sdt":
            gallery = element.find("{*}sdtPr/{*}docPartObj/{*}docPartGallery")
            is_table_of_contents = gallery is not None and _get_val_attribute(gallery) == "Table of Contents"
            return is_table_of_contents or element.find("{*}sdtPr/{*}showingPlcHdr") is not None
    return False


def _iter_fragments(parent: _Element, text_boxes: list[_Element]) -> Iterator[str]:
    """Yield the text in `parent`, and append its text boxes to `text_boxes`."""
    for element in parent:
        name = _get_local_name(element)
        if name == "t":
            yield element.text or ""
        elif name in _TEXT_BY_TAG:
            yield _TEXT_BY_TAG[name]
        elif name == "txbxContent":
            text_boxes.append(element)
        elif name not in _SKIPPED_TAGS and not _is_omitted(element, name):
            yield from _iter_fragments(element, text_boxes)
