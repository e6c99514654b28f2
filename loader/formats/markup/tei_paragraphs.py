"""Assembling the text and tokens of one TEI paragraph or sentence."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sensegraph.core.records import Passage
from sensegraph.loader.formats.annotated.tagsets import convert_tag
from sensegraph.loader.formats.segments import (
    AnnotatedToken,
    Boundary,
    Segment,
    build_sentence,
    build_sentences,
)

# XML cannot contain these control characters, so they can mark breaks until the paragraph is complete.
LINE_BREAK = "\x01"
WORD_CONTINUATION = "\x02"
VERSE_BREAK = "\x03"

_CONTINUATION = re.compile(r"[-¬\u00ad\u2010⸗=]?[\s\x01]*+\x02[\s\x01\x02]*|[¬\u00ad] ?\x01[\s\x01]*")
_HYPHENATED_BREAK = re.compile(r"(?<=\w[-\u2010]) ?\x01[ \x01]*")
_VERSE_BREAKS = re.compile(r" ?\x03[ \x03]*")
_UNMARKED_TOKEN = re.compile(r"(\s*)(\w+(?:[-'’]\w+)*|\S)")
_UPOS_FEATURE = re.compile(r"UPosTag=(\w+)")
_FIRST_CJK_CHARACTER = "\u3000"


class TokenElement(NamedTuple):
    """A <w> or <pc>. `join` names the sides on which it has no whitespace."""

    form: str
    lemma: str
    tag: str
    join: str


def build_token(text: str, attributes: Mapping[str, str]) -> TokenElement:
    upos_match = _UPOS_FEATURE.search(attributes.get("msd", ""))
    tags = map(attributes.get, ("upos", "c5", "pos", "type", "ana"))
    tag = upos_match[1] if upos_match else next(filter(None, tags), "").lstrip("#")
    lemma = attributes.get("lemma", "").strip() or "_"
    form = resolve_breaks(text).replace("-\n", "")
    return TokenElement(form, lemma, tag, attributes.get("join", ""))


def resolve_breaks(text: str) -> str:
    """Return `text` with single spaces. A line break remains after a verse line and after a hyphen."""
    text = _CONTINUATION.sub("", " ".join(text.split()))
    text = _HYPHENATED_BREAK.sub(VERSE_BREAK, text)
    return _VERSE_BREAKS.sub("\n", " ".join(text.replace(LINE_BREAK, " ").split())).strip()


class Paragraph(NamedTuple):
    parts: list[str | TokenElement]
    template: Passage
    boundary: Boundary
    is_sentence: bool

    def list_tags(self) -> list[str]:
        return [part.tag for part in self.parts if isinstance(part, TokenElement)]

    def build_segments(self, tagset: str | None) -> Iterable[Segment]:
        """The paragraph is pretokenized if most of its words are <w> elements."""
        untokenized_text = "".join(part for part in self.parts if isinstance(part, str))
        token_count = sum(isinstance(part, TokenElement) for part in self.parts)
        if not token_count or token_count < len(re.findall(r"\w+", untokenized_text)):
            text = resolve_breaks(
                "".join(part if isinstance(part, str) else part.form for part in self.parts)
            )
            return [Segment(text, None, self.template, self.boundary)]
        if self.is_sentence:
            return [build_sentence(self._iterate_words(tagset), self.template, self.boundary)]
        return build_sentences(self._iterate_words(tagset), self.template, self.boundary)

    def _iterate_words(self, tagset: str | None) -> Iterator[AnnotatedToken]:
        has_space = is_joined = False
        previous_form = ""
        for part in self.parts:
            if isinstance(part, str):
                text = re.sub("[\x01-\x03]", " ", part)
                for space, previous_form in _UNMARKED_TOKEN.findall(text.rstrip()):
                    yield AnnotatedToken(previous_form, has_no_space_before=not (space or has_space))
                    has_space = is_joined = False
                has_space |= text[-1:].isspace()
                continue
            is_adjacent = not has_space and not _needs_space(previous_form, part.form)
            has_no_space_before = is_joined or part.join in ("left", "both") or is_adjacent
            yield AnnotatedToken(part.form, part.lemma, convert_tag(part.tag, tagset), has_no_space_before)
            has_space, is_joined, previous_form = False, part.join in ("right", "both"), part.form


def _needs_space(previous_form: str, form: str) -> bool:
    """Whether adjacent elements are separate words. Many files have no whitespace between tokens."""
    is_word = form[0].isalnum() and form[0] < _FIRST_CJK_CHARACTER and form.lower() not in ("n't", "n’t")
    return is_word and (previous_form[-1:].isalnum() or previous_form[-1:] in ".,;:!?)")
