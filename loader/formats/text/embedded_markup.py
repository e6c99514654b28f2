"""HTML tags and entities in text that is not an HTML page, such as a table cell or a Markdown file."""

import re
from html.entities import html5

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.formats.markup.html_tags import BLOCK_TAGS, INLINE_TAGS

_TAG_NAMES = BLOCK_TAGS | INLINE_TAGS | {"br"}
_ATTRIBUTE = r"""[ ]++[\w:-]++[ ]*+=[ ]*+(?:"[^"<>\n]*+"|'[^'<>\n]*+'|[^\s<>"']++)"""
# Separate patterns with literal prefixes are several times as fast as their alternation.
_TAG = re.compile(rf"<(/?)([a-zA-Z][a-zA-Z\d]*+)((?:{_ATTRIBUTE})*+)[ ]*+(/?)>")
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[a-zA-Z][a-zA-Z\d]{1,31};)")


def find_markup_ranges(text: str) -> NDArray[np.int64]:
    """Return the ascending, disjoint character ranges of tags and entities, with shape (n, 2).

    An unknown name in angle brackets without a slash or attribute, such as "<laughs>", is text.
    """
    spans = [
        match.span()
        for match in _TAG.finditer(text)
        if any(match.group(1, 3, 4)) or match[2].lower() in _TAG_NAMES
    ]
    spans += [match.span() for match in _ENTITY.finditer(text) if match[1][0] == "#" or match[1] in html5]
    if not spans:
        return np.zeros((0, 2), np.int64)
    ranges = np.array(sorted(spans), np.int64).reshape(-1, 2)
    return ranges[ranges[:, 1] == np.maximum.accumulate(ranges[:, 1])]  # An attribute may have an entity.
