"""HTML pages. Text is kept unless its markup identifies it as code, hidden content or navigation."""

import re
from collections.abc import Iterator
from typing import Any

lazy from lxml import etree

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.errors import InputError
from sensegraph.loader.formats.attributes import build_template
from sensegraph.loader.formats.markup.html_metadata import extract_page_metadata
from sensegraph.loader.formats.markup.html_tags import BLOCK_TAGS
from sensegraph.loader.formats.segments import Boundary, Segment, join_segments
from sensegraph.loader.io.files import TextFile

_NON_TEXT_TAGS = (
    *("title", "script", "style", "template", "svg", "math", "iframe", "noframes", "noembed", "canvas"),
    *("audio", "video", "select", "datalist", "textarea", "button", "rt", "rp", "xml"),
)
_NAVIGATION_ROLES = ("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog")
_NAVIGATION_CLASS = re.compile(
    r"(?<![a-z])(?:nav|navbar|navbox|navigation|menu|breadcrumbs?|sidebar|header|footer|toc|pagination|skip"
    r"|share|social|related|editsection)(?![a-z])"
)
_BANNER_CLASS = re.compile(r"(?:cookie|consent)s?[-_]?(?:banner|bar|notice|consent|popup)")
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none")
_PAGE_START = re.compile(r"\s*\ufeff?<(?:!doctype html|html[\s>])", re.IGNORECASE)
# Browsers show the text after these end tags, but libxml2 may discard it.
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_WHITESPACE = re.compile(r"\s+")
_BLANK_LINE = re.compile(r"\n\s*\n")
_MIN_BODY_CHARS = 500


def read_html_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    """Offsets index the extracted text of a page, which has one line break between blocks."""
    for markup in _read_pages(file):
        if (root := _parse_page(markup, file.name)) is None:
            continue
        template = build_template(file.name, extract_page_metadata(root))
        etree.strip_elements(root, *_NON_TEXT_TAGS, with_tail=False)
        segments = (
            Segment(paragraph, None, template, Boundary.PARAGRAPH)
            for paragraph in _split_paragraphs("".join(_iterate_text(root)))
        )
        yield from join_segments(segments, context)


def _read_pages(file: TextFile) -> Iterator[str]:
    """Yield the markup of each page. A stream may be a concatenation of pages."""
    chunks: list[str] = []
    char_count = 0
    is_page_closed = False
    for chunk in file.read_line_chunks():
        if is_page_closed and _PAGE_START.match(chunk):
            yield "".join(chunks)
            chunks, char_count = [], 0
        chunks.append(chunk)
        char_count += len(chunk)
        file.check_record_size(len(chunks), char_count)
        if not chunk.isspace():
            is_page_closed = chunk.rstrip()[-7:].lower() == "</html>"
    yield "".join(chunks)


def _parse_page(markup: str, source: str) -> Any:
    """Return the lxml root element, or None if `markup` has no elements."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(_PAGE_END.sub("", markup).encode() + b" ", parser)
    if root is not None and (errors := parser.error_log.filter_from_fatals()):
        raise InputError(
            f"{source}, line {errors[0].line}: the HTML cannot be parsed to its end "
            f"({errors[0].message.strip()}). Save the page again from a browser, or as plain text."
        )
    return root


def _iterate_text(root: Any) -> Iterator[str]:
    """Yield the text, with a blank line at each block boundary and a line break at each <br>."""
    page_char_count = _count_unlinked_chars(root)
    preformatted_depth = 0
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        is_start = event == "start"
        if element.tag == "pre":
            preformatted_depth += 1 if is_start else -1
        if element.tag in BLOCK_TAGS:
            yield "\n\n"
        elif element.tag == "br" and is_start:
            yield "\n"
        if is_start and _is_boilerplate(element) and not _contains_body(element, page_char_count):
            walker.skip_subtree()
        elif text := element.text if is_start else element.tail:
            yield text if preformatted_depth else _WHITESPACE.sub(" ", text)


def _split_paragraphs(text: str) -> Iterator[str]:
    for block in _BLANK_LINE.split(text):
        if paragraph := "\n".join(" ".join(line.split()) for line in block.strip().splitlines()):
            yield paragraph


def _is_boilerplate(element: Any) -> bool:
    tag = element.tag
    if tag in ("nav", "noscript", "dialog") or element.get("role") in _NAVIGATION_ROLES:
        return True
    if element.get("hidden") in ("", "hidden") or _HIDDEN_STYLE.search(element.get("style", "")):
        return True
    if tag in ("header", "footer"):  # Outside these elements, they belong to the site.
        return next(element.iterancestors("article", "main", "section", "blockquote"), None) is None
    if tag == "a" and element.get("href", "").startswith("#") and element.text in ("#", "¶", "§"):
        return True  # The permalink of a heading.
    names = f"{element.get('class', '')} {element.get('id', '')}".lower()
    if _BANNER_CLASS.search(names):
        return True
    # A class such as "menu" or "has-sidebar" may also be on content, so most of the text must be links.
    if tag in ("aside", "sup") or (tag not in ("html", "body") and _NAVIGATION_CLASS.search(names)):
        return 2 * _count_unlinked_chars(element) < _count_chars(element)
    return tag in ("ul", "ol", "menu") and len(element) > 1 and not _count_unlinked_chars(element)


def _contains_body(element: Any, page_char_count: int) -> bool:
    """Whether `element` has the page's content, as it does if its end tag is missing."""
    char_count = _count_unlinked_chars(element)
    if char_count > _MIN_BODY_CHARS:
        return 2 * char_count > page_char_count or element.find(".//main") is not None
    return char_count > 0.9 * page_char_count


def _count_chars(element: Any) -> int:
    return sum(len(text.strip()) for text in element.itertext())


def _count_unlinked_chars(element: Any) -> int:
    links = (link for link in element.iter("a") if link.get("href") is not None)
    return max(_count_chars(element) - sum(map(_count_chars, links)), 0)
