"""Joining the sentences and paragraphs of a structured document into passages of one context unit."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from sensegraph.core.records import ContextUnit, Passage, PretokenizedToken
from sensegraph.loader.formats.text.plain_text import is_single_context_unit, split_record
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS

_SENTENCE_TERMINATORS = ".!?。！？"
_CLOSING_PUNCTUATION = frozenset((*_SENTENCE_TERMINATORS, *")]}”’»」』）", "''"))
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class Boundary(IntEnum):
    SENTENCE = 0
    PARAGRAPH = 1
    DOCUMENT = 2


_BOUNDARY_BY_CONTEXT = {"paragraph": Boundary.PARAGRAPH, "document": Boundary.DOCUMENT}


class AnnotatedToken(NamedTuple):
    """A token of annotated input. "_" is an unspecified value."""

    form: str
    lemma: str = "_"
    upos: str = "_"
    has_no_space_before: bool = False


class Segment(NamedTuple):
    """A pretokenized sentence, or raw text if `tokens` is None. `boundary` is the one that precedes it."""

    text: str
    tokens: tuple[PretokenizedToken, ...] | None
    template: Passage
    boundary: Boundary


def build_sentence(words: Iterable[AnnotatedToken], template: Passage, boundary: Boundary) -> Segment:
    text = ""
    tokens = []
    for form, lemma, upos, has_no_space_before in words:
        if form in _BRACKETS:
            form = lemma = _BRACKETS[form]
        if text and not has_no_space_before:
            text += " "
        tokens.append(PretokenizedToken(len(text), len(text) + len(form), lemma, upos))
        text += form
    return Segment(text, tuple(tokens), template, boundary)


def build_sentences(
    words: Iterable[AnnotatedToken], template: Passage, boundary: Boundary
) -> Iterator[Segment]:
    """Split `words`, whose sentences are not marked, after each sentence-final punctuation token."""
    sentence: list[AnnotatedToken] = []
    has_terminator = is_in_quotation = False
    for word in words:
        is_closing = word.form in _CLOSING_PUNCTUATION or (word.form == '"' and is_in_quotation)
        if has_terminator and not is_closing:
            yield build_sentence(sentence, template, boundary)
            sentence, boundary, has_terminator = [], Boundary.SENTENCE, False
        sentence.append(word)
        has_terminator |= is_sentence_terminator(word.form)
        is_in_quotation ^= word.form == '"'
    if sentence:
        yield build_sentence(sentence, template, boundary)


def is_sentence_terminator(form: str) -> bool:
    return not form.strip(_SENTENCE_TERMINATORS) and not form.startswith("..")


def join_segments(segments: Iterable[Segment], context: ContextUnit | None) -> Iterator[Passage]:
    """Yield passages whose offsets index their document's segments, joined by one character each."""
    min_boundary = _BOUNDARY_BY_CONTEXT.get(context or "", Boundary.SENTENCE)
    pending_segments: list[Segment] = []
    start = end = 0
    for segment in segments:
        if pending_segments and (
            segment.boundary >= min_boundary
            or end - start + len(segment.text) > MAX_PASSAGE_CHARS
            or (segment.tokens is None) != (pending_segments[0].tokens is None)
        ):
            yield from _build_passages(pending_segments, start, context)
            pending_segments, start = [], end
        if segment.boundary == Boundary.DOCUMENT:
            start = end = 0
        pending_segments.append(segment)
        end += len(segment.text) + 1
        if min_boundary == Boundary.SENTENCE:  # Output to a pipe does not wait for the next segment.
            yield from _build_passages(pending_segments, start, context)
            pending_segments, start = [], end
    if pending_segments:
        yield from _build_passages(pending_segments, start, context)


def _build_passages(segments: list[Segment], offset: int, context: ContextUnit | None) -> Iterable[Passage]:
    first_segment = segments[0]
    if first_segment.tokens is None:
        passage = first_segment.template._replace(
            text="\n".join(segment.text for segment in segments),
            offset=offset,
            is_single_context=is_single_context_unit(context),
        )
        # Lines are split only on request: in markup, a line break is not evidence of a sentence boundary.
        needs_split = context == "line" or len(passage.text) > MAX_PASSAGE_CHARS
        return split_record(passage, context) if needs_split else [passage]
    text, tokens = concatenate_sentences((segment.text, segment.tokens or ()) for segment in segments)
    return [first_segment.template._replace(text=text, offset=offset, is_single_context=True, tokens=tokens)]


def concatenate_sentences(
    sentences: Iterable[tuple[str, tuple[PretokenizedToken, ...]]],
) -> tuple[str, tuple[PretokenizedToken, ...]]:
    """Join (text, tokens) pairs with spaces."""
    texts = []
    all_tokens: list[PretokenizedToken] = []
    offset = 0
    for text, tokens in sentences:
        texts.append(text)
        all_tokens += (
            [token._replace(start=token.start + offset, end=token.end + offset) for token in tokens]
            if offset
            else tokens
        )
        offset += len(text) + 1
    return " ".join(texts), tuple(all_tokens)
