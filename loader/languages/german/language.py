"""The German analyser."""

import numpy as np
import simplemma
from numpy.typing import NDArray

from sensegraph.loader.languages.base import Language, TokenizerOutput, classify_non_word
from sensegraph.loader.languages.german.morphology import MorphologicalAnalyzer
from sensegraph.loader.languages.german.spelling import is_dictionary_word, modernize_form, modernize_sharp_s
from sensegraph.loader.languages.german.tagger import MAX_CANDIDATE_COUNT, TrigramTagger
from sensegraph.loader.languages.german.tokenizer import GermanTokenizer
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.languages.splitting import CasedSpelling, split_cased_text
from sensegraph.loader.tokens import ADJECTIVE, ADVERB, FUNCTION, NOUN, NUMBER, VERB, TokenType
from sensegraph.utils.cache import BoundedCache

# The keys are the first letters of the tags of the Stuttgart-Tübingen tag set.
_TAG_PREFIX_TO_POS = {"NN": NOUN, "NE": NOUN, "FM": NOUN, "VV": VERB, "ADJ": ADJECTIVE, "ADV": ADVERB}
_NAME_TAGS = ("NE", "FM")  # Foreign material is mostly in names and titles.
_PUNCTUATION_TAGS = {",": "$,", **dict.fromkeys(".!?:;", "$.")}
_PADDING = [(0, 0.0)] * MAX_CANDIDATE_COUNT


class German(Language):
    min_display_proportion = 0.5

    def __init__(self) -> None:
        super().__init__("de")
        self._analyzer = MorphologicalAnalyzer()
        self._tagger = TrigramTagger(self._analyzer)
        self._reset_state()
        self._modern_form_cache = BoundedCache[str, str](self._modernize_form)
        self._candidate_cache = BoundedCache[CasedSpelling, bytes](self._pack_candidates)
        self._type_line_cache = BoundedCache[tuple[str, int], str](
            lambda key: self._build_token_type(normalize_form(key[0]), key[1]).to_line()
        )

    def list_lemmas(self, form: str) -> list[str]:
        form = normalize_form(form)
        tags = [tag for tag, _ in self._rank_tags(form, is_initial=not form[:1].isupper())]
        lemmas = [self._build_token_type(form, tag).lemma for tag in tags]
        return list(dict.fromkeys([*lemmas, self.normalize_lemma(form), fold_case(form)]))

    def normalize_lemma(self, lemma: str) -> str:
        return modernize_sharp_s(self._modern_form_cache[normalize_form(lemma)], self._analyzer.cache)

    def spell_lemma(self, token_type: TokenType) -> str:
        if token_type.pos != NOUN:
            return token_type.lemma
        spelling = super().spell_lemma(token_type)
        return self.format_headword(spelling, NOUN) if spelling.islower() else spelling

    @staticmethod
    def format_headword(name: str, pos: str) -> str:
        if " " in name:  # A term has the case in which it is listed or written: "kalter Krieg".
            return name
        if pos == NOUN:
            return "-".join(part[:1].upper() + part[1:] for part in name.split("-"))
        return name.lower() if pos else name

    def _reset_state(self) -> None:
        self._tokenizer = GermanTokenizer(self._analyzer.cache)

    def _tokenize_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput:
        if self._tokenizer.is_full:
            self._reset_state()
        tokens = split_cased_text(self._tokenizer, text, sentence_starts)
        packed_candidates = b"".join(map(self._candidate_cache.__getitem__, tokens.spellings))
        candidates = np.frombuffer(packed_candidates).reshape(-1, MAX_CANDIDATE_COUNT, 2)
        indices = self._tagger.select_candidates(candidates, tokens.spelling_ids, tokens.sentence_offsets)
        pair_ids, type_ids = np.unique(
            tokens.spelling_ids * MAX_CANDIDATE_COUNT + indices, return_inverse=True
        )
        spellings = [tokens.spellings[index][0] for index in (pair_ids // MAX_CANDIDATE_COUNT).tolist()]
        tags = candidates[:, :, 0].ravel()[pair_ids].astype(int).tolist()
        type_lines = list(map(self._type_line_cache.__getitem__, zip(spellings, tags, strict=True)))
        return TokenizerOutput(tokens.starts, tokens.ends, type_ids, type_lines)

    def _modernize_form(self, form: str) -> str:
        word = form.lower()
        common_words = self._analyzer.cache
        # A surname in the modern corpus, such as Roth, does not make "roth" a current spelling.
        if form.islower() and self._analyzer.int2tag[common_words.get(word, [(0, 0)])[0][0]] == "NE":
            return word.replace("th", "t") if word.replace("th", "t") in common_words else word
        return modernize_form(word, common_words)

    def _pack_candidates(self, key: CasedSpelling) -> bytes:
        candidates = self._rank_tags(normalize_form(key[0]), key[1])
        return np.array((candidates + _PADDING)[:MAX_CANDIDATE_COUNT]).tobytes()

    def _rank_tags(self, form: str, is_initial: bool) -> list[tuple[int, float]]:
        if non_word_type := classify_non_word(form):
            tag = "CARD" if non_word_type.pos == NUMBER else _PUNCTUATION_TAGS.get(form, "$(")
            return [(self._analyzer.tag2int[tag], 0.0)]
        is_capitalized = None if is_initial or form.isupper() else form[0].isupper()
        if form[0].isdigit() or form[0].islower():  # In "3-Zimmer-Wohnung", the head determines the case.
            is_capitalized = None if is_initial else form.rpartition("-")[2][:1].isupper()
        return self._tagger.rank_tags(self._modern_form_cache[form], is_capitalized)

    def _build_token_type(self, form: str, tag_id: int) -> TokenType:
        tag = self._analyzer.int2tag[tag_id]
        if non_word_type := classify_non_word(form, tag):
            return non_word_type
        pos = _TAG_PREFIX_TO_POS.get(tag[:2]) or _TAG_PREFIX_TO_POS.get(tag[:3], FUNCTION)
        if tag in _NAME_TAGS:
            if form.islower():
                return TokenType(form, form, FUNCTION if tag == "FM" else NOUN, tag)
            return TokenType(form, self._lemmatize_name(form.lower(), tag), NOUN, tag, is_name=True)
        lemma = modernize_sharp_s(self._lemmatize_word(form, tag, pos), self._analyzer.cache)
        return TokenType(form, lemma, pos, tag)

    def _lemmatize_name(self, word: str, tag: str) -> str:
        """Remove a genitive s. A surname's spelling is not modernised."""
        if not word.endswith("s"):
            return word
        lemma: str = self._analyzer.analyze(word, tag)[0].lower()
        is_known = self._analyzer.is_morpheme(lemma, "NE") or is_dictionary_word(lemma)
        return lemma if is_known and word.startswith(lemma) else word

    def _lemmatize_word(self, form: str, tag: str, pos: str) -> str:
        word = self._modern_form_cache[form]
        lemma: str = self._analyzer.analyze(word, tag)[0].lower()
        if pos not in (NOUN, VERB, ADJECTIVE) or is_dictionary_word(lemma):
            return lemma
        # A stem that the model has inferred is less reliable than the dictionary and its suffix rules.
        if is_dictionary_word(word) or (pos == NOUN and self._analyzer.has_unknown_morpheme(word, tag)):
            return simplemma.lemmatize(word.capitalize() if pos == NOUN else word, "de").lower()
        return lemma
