"""Removing the escapes, tags and placeholders that WikiExtractor leaves in its output."""

import re

from sensegraph.loader.formats.attributes import unescape_entities
from sensegraph.loader.formats.markup.html_tags import BLOCK_TAGS, INLINE_TAGS

#: WikiExtractor 2.75 marks headings and list items with these.
LINE_PREFIXES = ("Section::::", "BULLET::::")

_JOINING_TAGS = INLINE_TAGS | {"nowiki", "noinclude", "onlyinclude", "includeonly"}
_SEPARATING_TAGS = BLOCK_TAGS | {"br", "poem", "ref", "references", "templatestyles", "gallery", "math"}
_NON_TEXT_ELEMENT = re.compile(
    r"<(?:!--.{0,2000}?-->|(ref|math|chem|ce|score|timeline|syntaxhighlight|source|mapframe|script|style)\b"
    r"[^<>]*(?<!/)>.{0,2000}?</\1>)"
)
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z\d]*)((?:\s+[\w:-]+\s*=[^<>]*)?\s*/?)>")
# Separate patterns with literal prefixes are several times as fast as their alternation.
_PLACEHOLDERS = {
    prefix: re.compile(prefix + pattern)
    for prefix, pattern in (("formula_", r"\d+\b"), ("codice_", r"\d+\b"), ("__", "[A-Z]{3,}__"))
}
_LINE_PREFIX = re.compile(r"\w+::::-?")


def remove_wiki_markup(line: str) -> str:
    """Return `line` without markup, padded to its length so that the offsets of other lines are preserved."""
    text = line
    if "&" in text:  # Entities in the article's source are escaped a second time.
        text = unescape_entities(unescape_entities(text))
    if "<" in text:
        text = _TAG.sub(_replace_tag, _NON_TEXT_ELEMENT.sub("", text))
    if "_" in text:
        for prefix, pattern in _PLACEHOLDERS.items():
            text = pattern.sub("", text) if prefix in text else text
    if text.startswith(LINE_PREFIXES):
        text = _LINE_PREFIX.sub("", text, 1)
    if len(text) == len(line):
        return line
    content = line.rstrip("\r\n")
    while "  " in text:
        text = text.replace("  ", " ")
    if len(content) == len(line):  # A chunk of a longer line may end inside a word, so it is not padded.
        return text
    return text.strip().ljust(len(content)) + line[len(content) :]


def _replace_tag(match: re.Match[str]) -> str:
    """An unknown name in angle brackets, such as "<M>" in a formula, is text."""
    slash, name, attribute_text = match.groups()
    if name in _JOINING_TAGS:
        return ""
    return " " if slash or attribute_text.strip() or name.lower() in _SEPARATING_TAGS else match[0]
