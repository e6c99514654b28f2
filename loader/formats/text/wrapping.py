"""Classifying line breaks as sentence boundaries or hard wrapping.

A line with unambiguous sentence-final punctuation is a boundary. The lines since the last boundary are
classified together, in bounded groups and from the widths of the preceding lines, so appending text never
changes a classification.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from sensegraph.loader.io.files import LINE_TERMINATORS
from sensegraph.loader.languages.segmentation import ABBREVIATIONS

#: A line, and whether a passage boundary follows it.
type MarkedLine = tuple[str, bool]

_MAX_WRAP_WIDTH = 160
_MAX_PENDING_LINE_COUNT = 24
_CLOSING_PUNCTUATION = "\"'”’»)] "
_HYPHENS = "-\u00ad\u2010"
_FIRST_CJK_CHARACTER = "\u3000"
# The next line is not yet known, so the abbreviations that depend on their context are included.
_ABBREVIATIONS = frozenset(word.lower() for word in (*ABBREVIATIONS, "etc", "Jan", "Eq", "Ch"))
_SENTENCE_PUNCTUATION = re.compile(r"[.!?](?<!\.\w\.)[\"'”’»)\]]*(?:\s|$)|[。．！？]|:$")
_INCOMPLETE_PHRASE_END = re.compile(r"(?:[,、，(]|\b(?:the|an?|of|and|or|from|by|with|to|in|at|its|their))$")
_SENTENCE_INITIAL_WORD = re.compile(
    r"(?:The|An?|This|That|These|Those|There|It|He|She|They|We|You|My|Our|In|On|But|If|When|What|How|Why)\b"
)
_LIST_MARKER = re.compile(r"(?:[-*•]|#+|\d\d?[.)])\s|[・●■【]")
_JAPANESE_CHARACTER = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]")


def mark_sentence_breaks(chunks: Iterable[str]) -> Iterator[MarkedLine]:
    """Yield each line chunk, and whether a sentence boundary follows it."""
    pending_lines: list[str] = []
    recent_widths: deque[int] = deque(maxlen=12)
    is_in_long_line = False
    for line in chunks:
        text = line.rstrip()
        if len(text) > _MAX_WRAP_WIDTH or is_in_long_line or not text:
            if pending_lines:
                yield from _classify_breaks(pending_lines, recent_widths, following_text=text)
                pending_lines = []
            is_in_long_line = line[-1] not in LINE_TERMINATORS
            yield line, not is_in_long_line
        elif not _is_sentence_end(text):
            pending_lines.append(line)
            if len(pending_lines) == _MAX_PENDING_LINE_COUNT:
                yield from _classify_breaks(pending_lines, recent_widths)[:-1]
                pending_lines = [line]
        elif pending_lines:
            yield from _classify_breaks([*pending_lines, line], recent_widths)
            pending_lines = []
        else:
            yield line, True
        if text:
            recent_widths.append(len(text))
    yield from _classify_breaks(pending_lines, recent_widths)


def _is_sentence_end(text: str) -> bool:
    """Whether `text` ends a sentence regardless of the next line. "Dr." and a quoted question may not."""
    if text[-1] in "!?。！？．":
        return True
    text = text.rstrip(_CLOSING_PUNCTUATION)
    if not text.endswith("."):
        return False
    word = text[-12:].split()[-1][:-1].lstrip("(\"'“‘")
    is_initial = word[-2:-1] in ("", ".") and word[-1:].isalpha()
    return not (is_initial or word.endswith(".") or word.lower() in _ABBREVIATIONS)


def _classify_breaks(
    lines: list[str], recent_widths: deque[int], following_text: str = ""
) -> list[MarkedLine]:
    """Mark consecutive `lines`, of which only the last can satisfy `_is_sentence_end`."""
    texts = [line.strip() for line in lines]
    if len(lines) > 1 and _SENTENCE_PUNCTUATION.search("\n".join(texts)):
        join_flags = _find_prose_joins(texts, recent_widths)
    else:
        join_flags = [_is_phrase_continued(text, next_text) for text, next_text in pairwise(texts)]
    for index, text in enumerate(texts[:-1]):
        if text[-1] in _HYPHENS and text[-2:-1].isalnum() and texts[index + 1][0].isalnum():
            join_flags[index] = True
    if texts:
        join_flags.append(_is_phrase_continued(texts[-1], following_text))
    return [(line, not is_joined) for line, is_joined in zip(lines, join_flags, strict=True)]


def _is_phrase_continued(text: str, next_text: str) -> bool:
    """Whether a phrase spans the break. A lower-case transcript line such as "look at" is complete."""
    return next_text[:1].islower() and _has_incomplete_phrase(text) and not text.islower()


def _has_incomplete_phrase(text: str) -> bool:
    return _INCOMPLETE_PHRASE_END.search(text, len(text) - 6) is not None


def _find_prose_joins(texts: list[str], recent_widths: deque[int]) -> list[bool]:
    """Return whether a sentence spans each break. A wrapped line is full: the next word would not fit."""
    width = max(map(len, texts))
    text_pairs = list(pairwise(texts))
    min_full_width = 0.8 * width
    full_flags = [
        len(text) >= min_full_width or len(text) + len(_get_first_word(next_text)) >= min_full_width
        for text, next_text in text_pairs
    ]
    is_wrapped = width >= 15 and full_flags.count(False) <= min(sum(full_flags), 1 + len(full_flags) // 5)
    # An upper-case letter after a break may start a name or a sentence, so joining requires more evidence.
    has_uniform_width = max(recent_widths) <= 1.25 * width and (
        50 <= width <= 110 or len(recent_widths) > 4 or texts[0][-1] >= _FIRST_CJK_CHARACTER
    )
    has_strong_evidence = has_uniform_width or any(text[0].islower() for text in texts[1:])
    join_flags: list[bool] = []
    is_joined = False
    for (text, next_text), is_full in zip(text_pairs, full_flags, strict=True):
        is_mid_sentence = is_joined
        if text[0] == "#":
            is_joined = False
        elif not next_text[0].islower():
            is_hard_wrap = is_wrapped and is_full and has_strong_evidence
            is_joined = _is_joined_before_capital(text, next_text, is_hard_wrap, is_mid_sentence)
        elif is_wrapped and is_full:
            is_joined = True
        else:
            is_in_sentence = is_mid_sentence or text.lstrip("\"'“‘(-*• ")[:1].isupper()
            is_joined = ((is_wrapped or len(texts) <= 4) and is_in_sentence) or _has_incomplete_phrase(text)
        join_flags.append(is_joined)
    return join_flags


def _is_joined_before_capital(text: str, next_text: str, is_hard_wrap: bool, is_mid_sentence: bool) -> bool:
    """Classify a break that is followed by any character other than a lower-case letter."""
    if _LIST_MARKER.match(next_text) and not (
        is_hard_wrap and is_mid_sentence and next_text[0] in "-0123456789"
    ):
        return False
    if _has_incomplete_phrase(text):
        return True
    if _JAPANESE_CHARACTER.match(text[-1]) or _JAPANESE_CHARACTER.match(next_text):
        return is_hard_wrap and len(text) <= _MAX_WRAP_WIDTH // 2
    if text.endswith("."):  # After an abbreviation, the decision is left to the sentence splitter.
        return not _SENTENCE_INITIAL_WORD.match(next_text)
    return is_hard_wrap and (is_mid_sentence or not _SENTENCE_INITIAL_WORD.match(next_text))


def _get_first_word(text: str) -> str:
    return text[0] if text[0] >= _FIRST_CJK_CHARACTER else text.split(None, 1)[0]
