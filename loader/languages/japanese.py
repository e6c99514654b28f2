"""Japanese, tokenised into SudachiPy's shortest units (split mode A)."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import sudachipy
from numpy.typing import NDArray

from sensegraph.loader.languages.base import MAX_TOKEN_CHARS, Language, TokenizerOutput, classify_non_word
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.tokens import ADJECTIVE, ADVERB, FUNCTION, NOUN, NUMBER, VERB, TokenType
from sensegraph.utils.cache import BoundedCache

#: A morpheme's surface form, lemma and Sudachi part-of-speech id.
type _MorphemeKey = tuple[str, str, int]

_CATEGORY_TO_POS = {"名詞": NOUN, "動詞": VERB, "形容詞": ADJECTIVE, "形状詞": ADJECTIVE, "副詞": ADVERB}
# These take precedence over the category: numerals, and the stems of auxiliary verbs.
_SUBCATEGORY_TO_POS = {"数詞": NUMBER, "助動詞語幹": FUNCTION}
_STOPWORDS = "する いる ある なる ない おる こと もの ため よう ところ とき いう できる くる いく しまう"
_NORMALIZED_STOPWORDS = "為る する 居る いる 有る 成る なる 無い こと 事 ため 為 よう 出来る 仕舞う"
# These are content words, which are spelled in kana where they are grammatical: "という", "てくる".
_GRAMMATICALIZED_LEMMAS = frozenset(("物", "所", "時", "言う", "来る", "行く"))
_HIRAGANA_PATTERN = re.compile("[ぁ-ゖ]+")
_READING_PATTERN = re.compile(r"(.+?)\s*[(【\[]([ぁ-ヿ]+)[)】\]]")
_HIRAGANA_TO_KATAKANA = {code_point: code_point + 0x60 for code_point in range(ord("ぁ"), ord("ゖ") + 1)}
# Sudachi rejects input over 49,149 bytes, or over 65,535 once normalised (up to 33 bytes per character).
_MAX_CHUNK_CHARS = 1900
_LINE_BREAK_CODE_POINTS = (ord("\r"), ord("\n"))


class Japanese(Language):
    """With `merges_variants`, a lemma is Sudachi's normalised form, so 子ども and 子供 are one word."""

    min_display_proportion = 0.5

    def __init__(self, *, merges_variants: bool = True) -> None:
        super().__init__("ja")
        self._merges_variants = merges_variants
        self._dictionary = sudachipy.Dictionary(dict="small")
        self._reset_state()
        self._type_line_cache = BoundedCache[_MorphemeKey, str](
            lambda key: self._build_token_type(*key).to_line()
        )

    @cached_property
    def stopwords(self) -> frozenset[str]:
        return frozenset((_NORMALIZED_STOPWORDS if self._merges_variants else _STOPWORDS).split())

    def list_lemmas(self, form: str) -> list[str]:
        with self._lock:
            lemmas = [fold_case(self._get_lemma(morpheme)) for morpheme in self._iterate_morphemes(form, [0])]
        return list(dict.fromkeys([self.normalize_lemma(form), fold_case(form), *lemmas[:1]]))

    def normalize_lemma(self, lemma: str) -> str:
        """Accept any variant spelling, with or without a reading as in 居る(いる)."""
        if not self._merges_variants:
            return fold_case(lemma)
        match = _READING_PATTERN.fullmatch(lemma := normalize_form(lemma))
        headword, reading = match.groups() if match else (lemma, "")
        with self._lock:
            entries = [
                entry for entry in self._look_up_entries(headword) if entry.dictionary_form() == headword
            ]
            reading = reading.translate(_HIRAGANA_TO_KATAKANA)
            entries = [entry for entry in entries if entry.reading_form() == reading] or entries
            lemmas = list(map(self._get_lemma, entries))
            morpheme_lemmas = list(map(self._get_lemma, self._iterate_morphemes(headword, [0])))
        if headword in lemmas and not _HIRAGANA_PATTERN.fullmatch(headword):
            return fold_case(headword)
        # The tokeniser selects the most probable entry, whereas the dictionary's order is arbitrary.
        is_one_entry = len(morpheme_lemmas) == 1 and morpheme_lemmas[0] in lemmas
        return fold_case(morpheme_lemmas[0] if is_one_entry else next(iter(lemmas), headword))

    def spell_lemma(self, token_type: TokenType) -> str:
        with self._lock:
            for entry in self._look_up_entries(token_type.form):
                if entry.normalized_form() == token_type.lemma:
                    return normalize_form(entry.dictionary_form())
        return super().spell_lemma(token_type)

    def _look_up_entries(self, surface: str) -> list[Any]:
        return list(self._dictionary.lookup(surface)) if 0 < len(surface) <= MAX_TOKEN_CHARS else []

    def _get_lemma(self, morpheme: Any) -> str:
        lemma: str = morpheme.dictionary_form()
        # Sudachi would normalise an English word to its loanword.
        return morpheme.normalized_form() if self._merges_variants and not lemma.isascii() else lemma

    def _reset_state(self) -> None:
        self._tokenizer = self._dictionary.tokenizer(mode="A")

    def _tokenize_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput:
        # A line break inside a sentence may be inside a word, so line breaks are removed for Sudachi.
        code_points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
        source_offsets = np.flatnonzero(~np.isin(code_points, _LINE_BREAK_CODE_POINTS))
        joined_text = code_points[source_offsets].tobytes().decode("utf-32-le")
        joined_sentence_starts = np.searchsorted(source_offsets, sentence_starts).tolist()
        keys = (
            (morpheme.raw_surface(), self._get_lemma(morpheme), morpheme.part_of_speech_id())
            for morpheme in self._iterate_morphemes(joined_text, joined_sentence_starts)
        )
        key_to_id: defaultdict[_MorphemeKey, int] = defaultdict(itertools.count().__next__)
        type_ids = np.fromiter(map(key_to_id.__getitem__, keys), np.int32)
        lengths = np.array([len(surface) for surface, _, _ in key_to_id], np.int64)[type_ids]
        ends = lengths.cumsum()
        non_blank_mask = np.array([bool(surface.strip()) for surface, _, _ in key_to_id], bool)[type_ids]
        return TokenizerOutput(
            starts=source_offsets[(ends - lengths)[non_blank_mask]],
            ends=source_offsets[ends[non_blank_mask] - 1] + 1,
            type_ids=type_ids[non_blank_mask],
            type_lines=list(map(self._type_line_cache.__getitem__, key_to_id)),
        )

    def _iterate_morphemes(self, text: str, sentence_starts: list[int]) -> Iterator[Any]:
        """Yield morphemes whose surface forms, some of them empty, concatenate to `text`."""
        for start, end in itertools.pairwise([*sentence_starts, len(text)]):
            for chunk_start in range(start, end, _MAX_CHUNK_CHARS):
                yield from self._tokenizer.tokenize(
                    text[chunk_start : min(chunk_start + _MAX_CHUNK_CHARS, end)]
                )

    def _build_token_type(self, surface: str, lemma: str, pos_id: int) -> TokenType:
        category, subcategory, *_ = self._dictionary.pos_of(pos_id) or ("", "")
        form = normalize_form(surface)
        tag = category if subcategory == "*" else f"{category}-{subcategory}"
        pos = _SUBCATEGORY_TO_POS.get(subcategory) or _CATEGORY_TO_POS.get(category, FUNCTION)
        if lemma in _GRAMMATICALIZED_LEMMAS and _HIRAGANA_PATTERN.fullmatch(form):
            pos = FUNCTION
        is_name = subcategory == "固有名詞"
        return classify_non_word(form, tag) or TokenType(form, fold_case(lemma), pos, tag, is_name)
