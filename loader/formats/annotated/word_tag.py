"""Running text with a tag after each word: word/TAG, word_TAG or word/TAG/lemma."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.annotated.tagsets import detect_tagset
from sensegraph.loader.formats.annotated.vertical_columns import infer_layout
from sensegraph.loader.formats.segments import (
    Boundary,
    Segment,
    build_sentence,
    build_sentences,
    join_segments,
)
from sensegraph.loader.io.files import TextFile

_TAG = re.compile(r"[A-Za-z$][!-~]{0,11}|[^\w\s]{1,3}(?:-\w+)*|-[LR][RSC]B-|-NONE-")
# Chunk brackets and sentence separators of the Penn Treebank, and sentence tags of CLAWS.
_DELIMITER = re.compile(r"[\[\]]|={3,}|</?[sp]>")
_MIN_TAGGED_PROPORTION = 0.9
_MIN_UNKNOWN_TAG_COUNT = 8
_SAMPLE_LINE_COUNT = 60


def is_word_tag(lines: Sequence[str]) -> bool:
    """Whether nearly all tokens of `lines` are tagged. Prose has only some, such as "and/or"."""
    tokens = _list_tokens(lines)
    separator = _select_separator(tokens)
    if sum(separator in token for token in tokens) < max(_MIN_TAGGED_PROPORTION * len(tokens), 3):
        return False
    field_count = _count_fields(tokens, separator)
    rows = [_split_token(token, separator, field_count) for token in tokens]
    if field_count > 2:
        return infer_layout(rows).tagset is not None
    tags = [row[1] for row in rows if len(row) > 1 and _TAG.fullmatch(row[1])]
    if len(tags) < _MIN_TAGGED_PROPORTION * len(tokens):
        return False
    # The tags of an unknown tagset recur, unlike the ends of paths and identifiers.
    has_recurring_tags = _MIN_UNKNOWN_TAG_COUNT <= len(tags) >= 1.3 * len(set(tags))
    return bool(detect_tagset(tags)) or (
        separator == "/" and has_recurring_tags and len(tags) > 3 * len(lines)
    )


def read_word_tag_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    """Offsets are relative to the text of the untagged words, joined by spaces."""
    return join_segments(_read_sentences(file, context), context)


def _read_sentences(file: TextFile, context: ContextUnit | None) -> Iterator[Segment]:
    lines = file.read_lines()
    sample = list(islice(lines, _SAMPLE_LINE_COUNT))
    tokens = _list_tokens(sample)
    separator = _select_separator(tokens)
    field_count = _count_fields(tokens, separator)
    layout = infer_layout([_split_token(token, separator, field_count) for token in tokens])
    template = Passage("", file.name)
    boundary = Boundary.DOCUMENT
    for line in chain(sample, lines):
        rows = [_split_token(token, separator, field_count) for token in _list_tokens([line])]
        if words := [layout.parse_row(row) for row in rows if row[-1] != "-NONE-"]:
            if context == "line":
                yield build_sentence(words, template, boundary)
            else:
                yield from build_sentences(words, template, boundary)
            boundary = Boundary.SENTENCE
        else:
            boundary = max(boundary, Boundary.PARAGRAPH)


def _list_tokens(lines: Iterable[str]) -> list[str]:
    return [token for line in lines for token in line.split() if not _DELIMITER.fullmatch(token)]


def _select_separator(tokens: list[str]) -> str:
    return max("/_|", key=lambda separator: sum(separator in token for token in tokens))


def _count_fields(tokens: list[str], separator: str) -> int:
    return 3 if 2 * sum(token.count(separator) > 1 for token in tokens) > len(tokens) else 2


def _split_token(token: str, separator: str, field_count: int) -> list[str]:
    """The form may contain the separator, as in "1/2/CD", and the Penn Treebank escapes it."""
    form, *annotations = token.rsplit(separator, field_count - 1)
    return [form.replace("\\/", "/"), *annotations] if form else [token]
