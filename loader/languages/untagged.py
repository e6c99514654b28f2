"""Languages without a tagger. Lemmas come from simplemma, or are the forms if it has no dictionary."""

import numpy as np
import simplemma
from numpy.typing import NDArray
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from sensegraph.loader.languages.base import Language, TokenizerOutput, classify_non_word
from sensegraph.loader.languages.function_words import CODE_ALIASES
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.languages.splitting import (
    DEFAULT_TOKEN_PATTERN,
    ELISION_TOKEN_PATTERN,
    CachingTokenizer,
)
from sensegraph.loader.tokens import FUNCTION, UNTAGGED, TokenType
from sensegraph.utils.cache import BoundedCache

_ELISION_LANGUAGE_CODES = frozenset(("ca", "it", "oc"))
_TURKIC_TABLE = str.maketrans("Iİ", "ıi")
# Legacy Romanian text has a cedilla instead of the comma below.
_CODE_TO_LETTER_TABLE = {"az": _TURKIC_TABLE, "tr": _TURKIC_TABLE, "ro": str.maketrans("şţŞŢ", "șțșț")}


def has_lemmatizer(code: str) -> bool:
    return CODE_ALIASES.get(code, code) in SUPPORTED_LANGUAGES


class UntaggedLanguage(Language):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._pattern = ELISION_TOKEN_PATTERN if code in _ELISION_LANGUAGE_CODES else DEFAULT_TOKEN_PATTERN
        self._letter_table = _CODE_TO_LETTER_TABLE.get(code)
        self._reset_state()
        self._type_line_cache = BoundedCache[str, str](
            lambda spelling: self._build_token_type(normalize_form(spelling)).to_line()
        )

    def fold_case(self, word: str) -> str:
        return fold_case(normalize_form(word).translate(self._letter_table) if self._letter_table else word)

    def list_lemmas(self, form: str) -> list[str]:
        return [self._build_token_type(normalize_form(form)).lemma, self.fold_case(form)]

    def _reset_state(self) -> None:
        self._tokenizer = CachingTokenizer(self._pattern)

    def _tokenize_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput:
        if self._tokenizer.is_full:
            self._reset_state()
        starts, ends, spelling_ids = self._tokenizer.split_text(text)
        distinct_ids, type_ids = np.unique(spelling_ids, return_inverse=True)
        spellings = map(self._tokenizer.spellings.__getitem__, distinct_ids.tolist())
        return TokenizerOutput(
            starts, ends, type_ids, list(map(self._type_line_cache.__getitem__, spellings))
        )

    def _build_token_type(self, form: str) -> TokenType:
        if non_word_type := classify_non_word(form):
            return non_word_type
        if form.endswith("'"):  # An elided article or pronoun.
            return TokenType(form, fold_case(form), FUNCTION, "")
        return TokenType(form, self._lemmatize_form(form), UNTAGGED, "")

    def _lemmatize_form(self, form: str) -> str:
        word = self.fold_case(form)
        if not form or not has_lemmatizer(self.code):
            return word
        # simplemma's own case conversion does not handle the letters in `_letter_table`.
        lemma = simplemma.lemmatize(
            word if self._letter_table else form, CODE_ALIASES.get(self.code, self.code)
        )
        lemma = self.fold_case(lemma)
        # A function word must not be counted as a content word that has the same form: "para" and "parar".
        return word if word in self.stopwords and lemma not in self.stopwords else lemma
