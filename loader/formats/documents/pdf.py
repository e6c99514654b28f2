"""The text layer and properties of a PDF file."""

import math
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from unicodedata import normalize

import pypdfium2 as pdfium

from sensegraph.errors import InputError
from sensegraph.loader.formats.documents.hyphenation import LineJoiner
from sensegraph.loader.formats.documents.page_layout import (
    PositionedLine,
    group_paragraphs,
    remove_margin_lines,
)
from sensegraph.loader.io import limits
from sensegraph.loader.io.binary_formats import PASSWORD_HINT, FileContent, UnsupportedBinaryFormat
from sensegraph.loader.io.streams import build_corrupt_file_error
from sensegraph.utils.progress import logger

_MAX_LISTED_PAGE_COUNT = 10
_ENCRYPTED_PDF = UnsupportedBinaryFormat("an encrypted PDF", PASSWORD_HINT)
_IMAGE_PDF = UnsupportedBinaryFormat(
    "a PDF without a text layer", "If it is a scan, add one with OCR software."
)

# PDFium replaces a line-end hyphen and its line break by U+0002.
_LINE = re.compile(r"[^\s\0\x02](?:[^\r\n\x02]*[^\s\0\x02])?\x02?")
_CHARACTER_REPLACEMENTS = {
    **dict.fromkeys([*range(9), *range(14, 32), 0xFFFE, 0xFFFF], ""),
    **{code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},  # Ligatures such as ﬁ.
    2: "-",
}
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?")


def read_pdf(content: FileContent) -> tuple[dict[str, str], Iterator[str]]:
    """Return the properties and paragraphs, without running headers and page numbers."""
    try:
        with _open_pdf(content) as document:
            properties = _read_properties(document)
            pages = _read_pages(document, content)
            body_pages = remove_margin_lines(pages)
            scanned_page_numbers = [
                index + 1
                for index, lines in enumerate(body_pages)
                if not lines and _has_image(document, index)
            ]
    except pdfium.PdfiumError as error:
        if _is_password_error(error):
            raise _ENCRYPTED_PDF.build_error(content.path) from error
        raise build_corrupt_file_error(content.path, str(error).rstrip(".")) from error
    if not any(pages):
        raise _IMAGE_PDF.build_error(content.path)
    if scanned_page_numbers:
        logger.warning(
            "%s: pages with an image but no text: %d (%s). If they are scans, run OCR software on the file.",
            content.path,
            len(scanned_page_numbers),
            ", ".join(map(str, scanned_page_numbers[:_MAX_LISTED_PAGE_COUNT])),
        )
    joiner = LineJoiner(line.text for page in body_pages for line in page)
    return properties, map(joiner.join_lines, group_paragraphs(body_pages))


def detect_unreadable_pdf(content: FileContent) -> UnsupportedBinaryFormat | None:
    """Detect encryption or a missing text layer. `read_pdf` reports other errors."""
    try:
        with _open_pdf(content) as document:
            has_text = any(_read_lines(document, index) for index in range(len(document)))
    except pdfium.PdfiumError as error:
        return _ENCRYPTED_PDF if _is_password_error(error) else None
    return None if has_text else _IMAGE_PDF


def _is_password_error(error: Any) -> bool:
    return error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


@contextmanager
def _open_pdf(content: FileContent) -> Iterator[Any]:
    with pdfium.PdfDocument(content.stream) as document:
        if len(document) > limits.MAX_PDF_PAGE_COUNT:
            raise InputError(
                f"{content.path} has {len(document):,} pages, and the limit is "
                f"{limits.MAX_PDF_PAGE_COUNT:,}. Split it."
            )
        yield document


def _read_properties(document: Any) -> dict[str, str]:
    properties = {}
    for key in ("Title", "Author", "Subject", "Keywords"):
        properties[key.lower()] = _read_property(document, key)
    for name, key in (("created", "CreationDate"), ("modified", "ModDate")):
        if match := _DATE.match(_read_property(document, key)):
            properties[name] = "-".join(filter(None, match.groups()))
    return properties


def _read_property(document: Any, key: str) -> str:
    try:
        return str(document.get_metadata_value(key)).replace("\0", "")
    except UnicodeError:
        return ""


def _read_pages(document: Any, content: FileContent) -> list[list[PositionedLine]]:
    pages = []
    char_count = 0
    for index in range(len(document)):
        pages.append(lines := _read_lines(document, index))
        char_count += sum(len(line.text) for line in lines)
        if char_count > limits.MAX_PDF_CHARS:
            raise InputError(
                f"{content.path} has more than the limit of {limits.MAX_PDF_CHARS:,} characters. Split it."
            )
    return pages


def _has_image(document: Any, page_index: int) -> bool:
    with closing(document[page_index]) as page:
        return any(True for _ in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))


def _read_lines(document: Any, page_index: int) -> list[PositionedLine]:
    with closing(document[page_index]) as page, closing(page.get_textpage()) as text_page:
        # Unlike those of get_text_range, the indices of this string are PDFium's character indices.
        get_code, handle = pdfium.raw.FPDFText_GetUnicode, text_page.raw
        codes = (get_code(handle, index) for index in range(text_page.count_chars()))
        text = "".join([chr(code) if code <= 0x10FFFF else "\0" for code in codes])
        if not (matches := list(_LINE.finditer(text))):
            return []
        angle = pdfium.raw.FPDFText_GetCharAngle(
            handle, max(matches, key=lambda match: len(match[0])).start()
        )
        quarter_turn_count = round(angle / (math.pi / 2)) % 4
        lines = (_create_line(text_page, match, quarter_turn_count) for match in matches)
        return [line for line in lines if line.text]


def _create_line(text_page: Any, match: re.Match[str], quarter_turn_count: int) -> PositionedLine:
    """Measure a line from a few characters. The median ignores a drop capital or a footnote mark."""
    start, end = match.span()
    indices = [index for index in range(start, end) if not match.string[index].isspace()]
    sample_indices = [indices[(len(indices) - 1) * step // 4] for step in range(5)]
    boxes = [_read_box(text_page, index, quarter_turn_count) for index in sample_indices]
    _, bottom, _, top = sorted(boxes, key=lambda box: box[3] - box[1])[2]
    text = match[0].translate(_CHARACTER_REPLACEMENTS)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    left, right = min(box[0] for box in boxes), max(box[2] for box in boxes)
    return PositionedLine(" ".join(text.split()), left, right, bottom, top - bottom)


def _read_box(text_page: Any, index: int, quarter_turn_count: int) -> tuple[float, float, float, float]:
    """Return (left, bottom, right, top), rotated so that the page's text is horizontal."""
    left, bottom, right, top = text_page.get_charbox(index, loose=True)
    for _ in range(quarter_turn_count):
        left, bottom, right, top = -top, left, -bottom, right
    return left, bottom, right, top
