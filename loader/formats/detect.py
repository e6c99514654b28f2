"""Detecting a file's format from its suffix or, if the suffix is unknown, from its first lines."""

import re
from itertools import islice
from typing import Literal

from sensegraph.loader.formats.annotated.vertical import STRUCTURE_LINE, is_vertical
from sensegraph.loader.formats.annotated.word_tag import is_word_tag
from sensegraph.loader.formats.markup.html_tags import BLOCK_TAGS, INLINE_TAGS
from sensegraph.loader.formats.markup.subtitles import SUBTITLE_PREFIX
from sensegraph.loader.formats.markup.unsupported import (
    MAIL_HEADER,
    UnsupportedTextFormat,
    find_unsupported_format,
)
from sensegraph.loader.io.files import TextFile

type _MarkupFormat = Literal["wiki", "xml", "html", "tei", "subtitles", "unsupported"]
type _AnnotatedFormat = Literal["conllu", "vertical", "word_tag"]
type Format = (
    Literal["plain", "json", "table", "parquet", "xlsx", "docx", "pdf"] | _MarkupFormat | _AnnotatedFormat
)

RECORD_FORMATS = ("json", "table", "parquet", "xlsx")

_FORMAT_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".csv", ".tsv", ".tab"), "table"),
    **dict.fromkeys((".key", ".dtd", ".md", ".markdown"), "plain"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".vrt", ".vert"), "vertical"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    ".conllu": "conllu",
}
_PREFIX_PATTERNS: dict[Format, re.Pattern[str]] = {
    "xml": re.compile(r"<(\?xml|!DOCTYPE corpus|(corpus|instances|lexelt|root|\S+\.(train|test))[\s>])"),
    "json": re.compile(r'(\[\s*)?\{\s*"[^"\n]*"\s*:'),
    "conllu": re.compile(r"# ?(sent_id|text|global\.columns) ?=|# ?new(doc|par)\b|1(-\d)?(\t[^\t\n]+){9}"),
    "subtitles": SUBTITLE_PREFIX,
}
_ROOT_ELEMENT = re.compile(
    r"(?:<(?:\?.*?>|!--.*?-->|!(?i:DOCTYPE)[^\[>]*(?:\[.*?\]\s*)?>)\s*)*+"
    r"<([^\W\d][\w:.-]*)(?:\s*/?>|\s+[\w:.-]+\s*=|\s*\Z)",
    re.DOTALL,
)
_HTML_DECLARATION = re.compile(r"<!doctype html|/1999/xhtml", re.IGNORECASE)
_HTML_PAGE_TAGS = ("html", "head", "body", "meta", "link", "title", "script", "style")
_TEI_ROOTS = ("tei", "tei.2", "teicorpus", "teicorpus.2")
# On standard input, these first lines do not identify the format.
_AMBIGUOUS_FIRST_LINE = re.compile(rf"[<%]|\d+$|{MAIL_HEADER}|[^\t ]+(?:\t[^\t ]+)+$")
_ID_AND_TEXT_ROW = re.compile(r"(\S+\t){1,2}(?=.*[ \u3000-\uffff])[^\t]+")
_MAX_INSPECTED_LINE_CHARS = 1000
_MAX_LOOKAHEAD_LINE_COUNT = 300
_MIN_CONTENT_LINE_COUNT = 8


def detect_format(file: TextFile) -> Format:
    if file.binary_format:
        return file.binary_format
    if file.suffix == ".parquet":
        raise file.build_error(1, "the content is not Parquet. Export the file again, or correct its suffix.")
    _extend_ambiguous_head(file)
    prefix = _get_prefix(file)
    suffix_format = _FORMAT_BY_SUFFIX.get(file.suffix)
    if prefix.startswith("<doc id=") and suffix_format != "vertical":
        return "vertical" if is_vertical(_list_head_lines(file)) else "wiki"
    if suffix_format:
        return suffix_format
    if detect_unsupported_format(file):
        return "unsupported"
    if markup_format := _detect_markup_format(file, prefix):
        return markup_format
    for file_format, pattern in _PREFIX_PATTERNS.items():
        if pattern.match(prefix):
            return file_format
    return _detect_line_format(file)


def detect_unsupported_format(file: TextFile) -> UnsupportedTextFormat | None:
    prefix = _get_prefix(file)
    return find_unsupported_format(file.suffix, prefix, _find_root_tag(file, prefix))


def _get_prefix(file: TextFile) -> str:
    lines = (line[:_MAX_INSPECTED_LINE_CHARS].rstrip("\r\n") for line in file.head)
    return "\n".join(lines).lstrip() + "\n"


def _list_head_lines(file: TextFile) -> list[str]:
    return [line[:_MAX_INSPECTED_LINE_CHARS].strip() for line in file.head if not line.isspace()]


def _extend_ambiguous_head(file: TextFile) -> None:
    """Read more lines into `file.head`, which on standard input ends at the first non-blank line."""
    lines = _list_head_lines(file)
    if not lines or not _AMBIGUOUS_FIRST_LINE.match(lines[0]) or _is_header(lines[0]):
        return
    if file.stream.isatty() or not (file.is_interactive or lines[0][0] == "<"):
        return
    chunks = islice(file.read_line_chunks(), len(file.head), _MAX_LOOKAHEAD_LINE_COUNT)
    next_chunks = []
    while not _is_sufficient_head(lines) and (chunk := next(chunks, "")):
        next_chunks.append(chunk)
        lines += filter(None, [chunk[:_MAX_INSPECTED_LINE_CHARS].strip()])
    file.head += next_chunks


def _is_sufficient_head(lines: list[str]) -> bool:
    content_lines = [line for line in lines if not STRUCTURE_LINE.fullmatch(line)]
    if lines[0].startswith("<doc "):  # A line of running text rules out a vertical file.
        return len(content_lines) >= _MIN_CONTENT_LINE_COUNT or any(
            " " in line and "\t" not in line for line in content_lines
        )
    if lines[0].isdecimal():
        return len(lines) > 1
    if lines[0][0] == "<" and not _ROOT_ELEMENT.match("\n".join(lines)):
        return lines[0][1:2] not in ("!", "?")
    is_mail_header = re.match(MAIL_HEADER, lines[0]) is not None
    return len(content_lines) >= _MIN_CONTENT_LINE_COUNT * (8 if is_mail_header else 1)


def _find_root_tag(file: TextFile, prefix: str) -> str:
    """Return the lower-case tag of the first element, or "" if the file is not markup."""
    if not (match := _ROOT_ELEMENT.match(prefix)):
        return ""
    # Prose may begin with a word in angle brackets, as a chat log does, but it has no end tags.
    is_markup = prefix[1] in "!?" or "=" in match[0] or match[1].lower() == "html"
    if is_markup or re.match(r"\s*<", prefix[match.end() :]) or any("</" in line for line in file.head):
        return match[1].lower()
    return ""


def _detect_markup_format(file: TextFile, prefix: str) -> Format | None:
    root_tag = _find_root_tag(file, prefix)
    has_html_declaration = prefix[0] == "<" and _HTML_DECLARATION.search(prefix)
    if root_tag.rpartition(":")[2] in _TEI_ROOTS:
        return "tei"
    if prefix[0] == "<" and root_tag != "html" and is_vertical(_list_head_lines(file)):
        return "vertical"
    if file.suffix == ".xml" or prefix.startswith("<?xml"):
        return "html" if has_html_declaration and root_tag == "html" else "xml"
    if root_tag in ("s", "p") and is_word_tag(_list_head_lines(file)):
        return "word_tag"
    if root_tag in (*_HTML_PAGE_TAGS, *BLOCK_TAGS, *INLINE_TAGS) or (has_html_declaration and not root_tag):
        return "html"
    if root_tag == "doc":
        return "wiki" if re.match(r"<doc\s[^>]*\b(?:id|title|url)=[^>]*>\s*[^<\s]", prefix) else "xml"
    return "xml" if root_tag else None


def _detect_line_format(file: TextFile) -> Format:
    lines = _list_head_lines(file)
    if _is_tabular(file):
        return "table"
    if any("\t" in line for line in lines) and is_vertical(lines):
        return "vertical"
    return "word_tag" if is_word_tag(lines) else "plain"


def _is_tabular(file: TextFile) -> bool:
    lines = [line[:_MAX_INSPECTED_LINE_CHARS] for line in file.head if line.strip()]
    if any(map(_is_header, lines[:3])):
        return True
    # Numbered paragraphs also match _ID_AND_TEXT_ROW, so a .txt suffix takes precedence.
    has_constant_width = len({line.count("\t") for line in lines}) == 1
    return file.suffix != ".txt" and has_constant_width and all(map(_ID_AND_TEXT_ROW.fullmatch, lines))


def _is_header(line: str) -> bool:
    names = [cell.strip('"') for cell in re.split(r"[\t,;]", line.strip().lower()) if cell]
    return len(names) > 1 and not {"text", "lemma"}.isdisjoint(names) and all(map(str.isidentifier, names))
