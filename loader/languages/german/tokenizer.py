"""Splitting German text into tokens."""

import re
from collections.abc import Mapping

from sensegraph.loader.languages.german.spelling import is_dictionary_word
from sensegraph.loader.languages.splitting import AMPERSAND, LETTER, CachingTokenizer, compile_token_pattern

# The clitic of "geht's" and the genitive of "Goethe's" are separate tokens.
_TOKEN_PATTERN = compile_token_pattern(
    rf"{LETTER}+(?:(?:[-‐‑_]|{AMPERSAND}|['’ʼ](?!s\b)){LETTER}+)*", r"(?<=\p{L})['’ʼ]s\b"
)
_COMPOUND_PATTERN = re.compile(r"[^\W\d_]{2,}(?:[-‐‑][A-ZÄÖÜ][^\W\d_]+)+")
_COMPONENT_PATTERN = re.compile(r"\w+|\W")


class GermanTokenizer(CachingTokenizer):
    """Splits ad hoc compounds such as "Bundeswehr-Konzept", and keeps the full stop of an abbreviation.

    `common_words` has the lower-case tokens of the tagger's training corpus, with their (tag, log
    probability) pairs, most probable first.
    """

    def __init__(self, common_words: Mapping[str, list[tuple[int, float]]]) -> None:
        super().__init__(_TOKEN_PATTERN)
        self._common_words = common_words

    def _find_spans(self, chunk: str) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for start, end in super()._find_spans(chunk):
            spelling = chunk[start:end]
            if spelling == "." and spans and self._is_abbreviation(chunk[spans[-1][0] : start].lower()):
                spans[-1] = (spans[-1][0], end)
            elif _is_ad_hoc_compound(spelling):
                spans += [match.span() for match in _COMPONENT_PATTERN.finditer(chunk, start, end)]
            else:
                spans.append((start, end))
        return spans

    def _is_abbreviation(self, word: str) -> bool:
        if len(word) < 2 or not word.isalpha() or not (tag_scores := self._common_words.get(f"{word}.")):
            return False
        return word not in self._common_words or self._common_words[word][0][1] < tag_scores[0][1]


def _is_ad_hoc_compound(word: str) -> bool:
    if not _COMPOUND_PATTERN.fullmatch(word):
        return False
    return word[:2].isupper() or not is_dictionary_word(word)  # Any noun combines with an acronym.
