"""English tokens: their forms, tags, lemmas and name flags."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.languages.base import MAX_TOKEN_CHARS, Language, TokenizerOutput, classify_non_word
from sensegraph.loader.languages.english.auxiliaries import find_auxiliaries
from sensegraph.loader.languages.english.data import load_english_data
from sensegraph.loader.languages.english.lemmatizer import TAG_PREFIX_TO_POS, Lemmatizer
from sensegraph.loader.languages.english.tagger import Tagger
from sensegraph.loader.languages.english.tagset import NAME_STATE, STATES
from sensegraph.loader.languages.english.token_pattern import DOMAIN_PATTERN, ENGLISH_TOKEN_PATTERN
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.languages.splitting import CachingTokenizer
from sensegraph.loader.languages.stopwords import ENGLISH_STOPWORDS
from sensegraph.loader.tokens import ADJECTIVE, FUNCTION, NOUN, SYMBOL, TokenType, format_type_line
from sensegraph.utils.cache import BoundedCache
from sensegraph.utils.ragged import factorize_keys

# A type key packs a form id and a label: a state id and a tag id of 6 bits each, and two flags.
_FORM_SHIFT, _STATE_SHIFT, _TAG_SHIFT = 14, 8, 2
_LABEL_MASK, _TAG_MASK = (1 << _FORM_SHIFT) - 1, (1 << _STATE_SHIFT - _TAG_SHIFT) - 1
_AUXILIARY_FLAG, _CAPITAL_FLAG = 1, 2
_BRACKET_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_TREEBANK_TO_FORM = _BRACKET_ESCAPES | {"/.": ".", "/?": "?", "``": '"', "''": '"', "“": '"', "”": '"'}
_FORM_TO_TREEBANK = (
    dict.fromkeys("([{", "-LRB-") | dict.fromkeys(")]}", "-RRB-") | {'"': "''", "—": "--", "–": "--"}
)


class English(Language):
    def __init__(self) -> None:
        super().__init__("en")
        self._data = load_english_data()
        self._lemmatizer = Lemmatizer(self._data)
        self._label_cache = BoundedCache(self._decode_label)
        self._reset_state()

    @cached_property
    def stopwords(self) -> frozenset[str]:
        return ENGLISH_STOPWORDS

    def list_lemmas(self, form: str) -> list[str]:
        return self._lemmatizer.list_lemmas(_fold_word(form))

    def _reset_state(self) -> None:
        self._tokenizer = CachingTokenizer(ENGLISH_TOKEN_PATTERN)
        self._tagger = Tagger(self._data)
        self._forms: list[str] = []  # The normalised form of each of `self._tokenizer.spellings`.
        self._type_line_cache = BoundedCache(self._build_type_line)

    def _tokenize_text(self, text: str, sentence_starts: NDArray[np.int64]) -> TokenizerOutput:
        if self._tokenizer.is_full:
            self._reset_state()
        starts, ends, form_ids = self._tokenizer.split_text(text)
        for spelling in self._tokenizer.spellings[len(self._forms) :]:
            form = _TREEBANK_TO_FORM.get(spelling) or normalize_form(spelling)
            self._forms.append(form)
            self._tagger.add_form(_FORM_TO_TREEBANK.get(form, form))
        sentence_offsets = np.concatenate((starts.searchsorted(sentence_starts), [len(form_ids)]))
        state_ids, tag_ids, capital_mask = self._tagger.predict_tags(form_ids, sentence_offsets)
        labels = state_ids.astype(np.int16) << _STATE_SHIFT | tag_ids.astype(np.int16) << _TAG_SHIFT
        labels[capital_mask] |= _CAPITAL_FLAG
        labels[find_auxiliaries(state_ids, sentence_offsets)] |= _AUXILIARY_FLAG
        type_keys, type_ids = factorize_keys(form_ids.astype(np.int64) << _FORM_SHIFT | labels)
        type_lines = list(map(self._type_line_cache.__getitem__, type_keys.tolist()))
        return TokenizerOutput(starts, ends, type_ids, type_lines)

    def _build_type_line(self, type_key: int) -> str:
        form = self._forms[type_key >> _FORM_SHIFT]
        state, tag, pos, is_name = self._label_cache[type_key & _LABEL_MASK]
        if form.isalpha() and form.isascii() and len(form) <= MAX_TOKEN_CHARS:
            word = form.lower()
        elif non_word_type := classify_non_word(form, tag):
            return non_word_type.to_line()
        elif "." in form and DOMAIN_PATTERN.fullmatch(form):
            return TokenType(form, form, SYMBOL, tag).to_line()
        else:
            word = _fold_word(form)
        lemma = word if state == NAME_STATE else self._lemmatizer.find_lemma(word, state, tag)
        return format_type_line(form, lemma, pos, tag, is_name)

    def _decode_label(self, label: int) -> tuple[str, str, str, bool]:
        """Return the state, tag, part of speech and name flag that `label` encodes."""
        state = STATES[label >> _STATE_SHIFT]
        tag = self._data.tags[label >> _TAG_SHIFT & _TAG_MASK]
        # An indefinite pronoun has the Penn tag of a noun.
        is_function_word = label & _AUXILIARY_FLAG or state == "PNI"
        pos = FUNCTION if is_function_word else TAG_PREFIX_TO_POS.get(tag[:2], FUNCTION)
        is_name = state == NAME_STATE or (label & _CAPITAL_FLAG != 0 and pos in (NOUN, ADJECTIVE))
        return state, tag, pos, is_name


def _fold_word(form: str) -> str:
    """Return `form` in lower case, and without the full stop of an abbreviation unless it has several."""
    word = fold_case(form)
    return word[:-1] if len(word) > 1 and word.find(".") == len(word) - 1 else word
