"""Russian: the most probable analysis of each form in pymorphy3's OpenCorpora dictionary."""

from typing import Any

import numpy as np
import pymorphy3
from numpy.typing import NDArray

from sensegraph.loader.languages.base import Language, TokenizerOutput, classify_non_word
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.languages.splitting import (
    DEFAULT_TOKEN_PATTERN,
    CachingTokenizer,
    CasedSpelling,
    split_cased_text,
)
from sensegraph.loader.tokens import ADJECTIVE, ADVERB, FUNCTION, NOUN, VERB, TokenType
from sensegraph.utils.cache import BoundedCache

_TAG_TO_POS = {
    **dict.fromkeys(("NOUN", "LATN", "UNKN"), NOUN),
    **dict.fromkeys(("VERB", "INFN", "PRTF", "PRTS", "GRND"), VERB),
    **dict.fromkeys(("ADJF", "ADJS", "COMP"), ADJECTIVE),
    "ADVB": ADVERB,
}
_NAME_GRAMMEMES = frozenset(("Name", "Surn", "Patr", "Geox", "Orgn", "Trad"))
_PRONOMINAL_GRAMMEME = "Apro"
_STRESS_MARK_TABLE = str.maketrans("ѐѝ", "еи", "\u0300\u0301")


class Russian(Language):
    """Lemmas have е for ё, since most texts omit the diaeresis."""

    def __init__(self) -> None:
        super().__init__("ru")
        self._analyzer = pymorphy3.MorphAnalyzer()
        self._reset_state()
        self._parse_cache = BoundedCache[str, list[tuple[str, Any]]](self._parse_word)
        self._type_line_cache = BoundedCache[CasedSpelling, str](
            lambda key: self._build_token_type(normalize_form(key[0]), key[1]).to_line()
        )

    def fold_case(self, word: str) -> str:
        return fold_case(word).translate(_STRESS_MARK_TABLE).replace("ё", "е")

    def list_lemmas(self, form: str) -> list[str]:
        lemmas = [lemma for lemma, _ in self._parse_cache[fold_case(form)]]
        return list(dict.fromkeys([*lemmas, self.fold_case(form)]))

    def _reset_state(self) -> None:
        self._tokenizer = CachingTokenizer(DEFAULT_TOKEN_PATTERN)

    def _tokenize_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput:
        if self._tokenizer.is_full:
            self._reset_state()
        tokens = split_cased_text(self._tokenizer, text, sentence_starts)
        type_lines = list(map(self._type_line_cache.__getitem__, tokens.spellings))
        return TokenizerOutput(tokens.starts, tokens.ends, tokens.spelling_ids, type_lines)

    def _parse_word(self, word: str) -> list[tuple[str, Any]]:
        """Return the (lemma, OpenCorpora tag) pairs of a lower-case word, most probable first."""
        parses = self._analyzer.parse(word.translate(_STRESS_MARK_TABLE))
        return [(self.fold_case(parse.normal_form), parse.tag) for parse in parses]

    def _build_token_type(self, form: str, is_initial: bool) -> TokenType:
        if non_word_type := classify_non_word(form):
            return non_word_type
        parses = self._parse_cache[form.lower()]
        has_name_capital = form[0].isupper() and not form.isupper() and not is_initial
        if (has_name_capital or form.islower()) and parses[0][0] not in self.stopwords:
            parses = [parse for parse in parses if _is_name(parse[1]) == has_name_capital] or parses
        lemma, tag = parses[0]
        tag_name = str(tag.POS or str(tag).partition(",")[0])
        pos = FUNCTION if _PRONOMINAL_GRAMMEME in tag.grammemes else _TAG_TO_POS.get(tag_name, FUNCTION)
        is_name = pos == NOUN and (has_name_capital or (form[0].isupper() and _is_name(tag)))
        return TokenType(form, lemma, pos, tag_name, is_name)


def _is_name(tag: Any) -> bool:
    return not _NAME_GRAMMEMES.isdisjoint(tag.grammemes)
