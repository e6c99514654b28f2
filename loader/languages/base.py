"""The interface of a language, and the token classification that all languages share."""

import re
import threading
from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import stopwordsiso

from sensegraph.loader.languages.function_words import get_function_words
from sensegraph.loader.languages.normalization import fold_case
from sensegraph.loader.tokens import NUMBER, OVERLONG, SYMBOL, TokenType

MAX_TOKEN_CHARS = 100

_ORDINAL_OR_DECADE_PATTERN = re.compile(r"\d+(?:st|nd|rd|th|s)")


class TokenizerOutput(NamedTuple):
    """Token t is `text[starts[t]:ends[t]]`, and `type_lines[type_ids[t]]` is its `TokenType.to_line`."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    type_ids: NDArray[np.integer]
    type_lines: list[str]


class Language(ABC):
    #: The proportion of a word's tokens that must differ from its lemma in `spell_lemma` to change its
    #: display name. It is high enough that sentence-initial capitals alone do not capitalise a name.
    min_display_proportion = 0.8

    def __init__(self, code: str) -> None:
        self.code = code
        # Reentrant, since an interrupt between acquiring it and entering the block would leave it held.
        self._lock = threading.RLock()
        self._is_state_valid = True

    def analyze_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput:
        """Tokenise, tag and lemmatise. `sentence_starts` are ascending character offsets, from 0."""
        with self._lock:  # Every language keeps state between texts.
            # An exception, such as KeyboardInterrupt, may leave parallel arrays half updated. A flag detects
            # that on the next call, whereas an exception handler could itself be interrupted.
            if not self._is_state_valid:
                self._reset_state()
            self._is_state_valid = False
            output = self._tokenize_text(text, sentence_starts)
            self._is_state_valid = True
            return output

    @abstractmethod
    def _reset_state(self) -> None:
        """Replace all the mutable state that `_tokenize_text` keeps between texts."""

    @abstractmethod
    def _tokenize_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput: ...

    @abstractmethod
    def list_lemmas(self, form: str) -> list[str]:
        """Return the possible lemmas of `form` without context, most probable first."""

    def fold_case(self, word: str) -> str:
        """Return `word` normalised and in this language's lower case."""
        return fold_case(word)

    def normalize_lemma(self, lemma: str) -> str:
        """Return the stored spelling of a lemma that a user or a file gives. It is not lemmatised."""
        return self.fold_case(lemma)

    def spell_lemma(self, token_type: TokenType) -> str:
        """Return the lemma of `token_type` with the spelling and capitalisation of its form."""
        form, lemma = token_type.form, token_type.lemma
        prefix = form[: len(lemma)]
        if prefix == lemma or self.fold_case(prefix) == lemma:
            return prefix
        return lemma.capitalize() if form.istitle() else lemma

    @staticmethod
    def format_headword(name: str, pos: str) -> str:
        """Return a word's display name as it is written for the part of speech `pos`, which may be ""."""
        return name

    @cached_property
    def stopwords(self) -> frozenset[str]:
        # The lists of stopwordsiso include frequent content words, so they are only the fallback.
        return frozenset(
            map(self.fold_case, get_function_words(self.code) or stopwordsiso.stopwords(self.code))
        )


def classify_non_word(form: str, tag: str = "") -> TokenType | None:
    """Return the token type of a number, symbol, URL, email address or overlong token, or None for a word."""
    if len(form) > MAX_TOKEN_CHARS:
        return TokenType("…", "…", OVERLONG, tag)
    if form.isalpha():
        return None
    if not any(map(str.isalnum, form)) or "/" in form or "@" in form:
        return TokenType(form, form, SYMBOL, tag)
    if not any(map(str.isalpha, form)) or _ORDINAL_OR_DECADE_PATTERN.fullmatch(form):
        return TokenType(form, form, NUMBER, tag)
    return None
