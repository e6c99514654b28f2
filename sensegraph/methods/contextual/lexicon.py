"""The words of a model's vocabulary that can be substitutes in a language, with their lemmas."""

import functools
import json
import unicodedata
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
lazy import simplemma
lazy from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from sensegraph.analysis.contextual.substitutes import Substitutes, predict_substitutes
from sensegraph.analysis.encoder.model import Encoder, load_encoder
from sensegraph.loader.languages import get_language
from sensegraph.loader.languages.base import Language
from sensegraph.loader.vocabulary import get_key_function
from sensegraph.utils.files import write_atomically

# A model with more whole words than this is multilingual, so most of them belong to other languages.
_MAX_MONOLINGUAL_WORD_COUNT = 50_000
# In an alphabet, a shorter token is usually the first piece of a longer word.
_MIN_FORM_LENGTH = 3
_FIRST_SYLLABIC_CHARACTER = "\u2e80"


class SubstituteLexicon:
    def __init__(self, model: str, language_code: str, is_jurgens_preset: bool) -> None:
        self.encoder = load_encoder(model)
        self.language = get_language(language_code)
        self.to_key = get_key_function(is_jurgens_preset)
        head = self.encoder.head
        lemmas_by_form = _read_form_lemmas(self.encoder, self.language)
        is_complete = len(lemmas_by_form) == len(head.words)
        self.word_vectors = head.word_vectors if is_complete else head.word_vectors[list(lemmas_by_form)]
        self._forms_by_key: defaultdict[str, list[int]] = defaultdict(list)
        lemma_to_id: dict[str, int] = {}
        lemma_ids = []
        for form_id, (word_index, lemmas) in enumerate(lemmas_by_form.items()):
            lemma_ids.append(lemma_to_id.setdefault(lemmas[0], len(lemma_to_id)))
            for key in set(map(self.to_key, [self.language.fold_case(head.words[word_index]), *lemmas])):
                self._forms_by_key[key].append(form_id)
        self.lemmas = list(lemma_to_id)
        self.lemma_ids = np.array(lemma_ids, np.int32)

    def get_own_forms(self, word_key: str) -> NDArray[np.intp]:
        """Return the rows of `word_vectors` that may be forms of the word."""
        return np.array(self._forms_by_key.get(word_key, []), np.intp)

    def predict_substitutes(self, word_key: str, vectors: NDArray[np.int8]) -> Substitutes:
        return next(predict_substitutes(self.encoder, self, [(vectors, self.get_own_forms(word_key))]))


@functools.lru_cache(maxsize=2)
def load_lexicon(model: str, language_code: str, is_jurgens_preset: bool) -> SubstituteLexicon:
    return SubstituteLexicon(model, language_code, is_jurgens_preset)


def _read_form_lemmas(encoder: Encoder, language: Language) -> dict[int, list[str]]:
    """Map the index of each of the model's words that belongs to `language` to its possible lemmas.

    Lemmatising a vocabulary takes seconds in some languages, so the result is cached with the model.
    """
    path = encoder.directory / f"lemmas-{language.code}.json"
    if not path.exists():
        words = encoder.head.words
        indices = (
            range(len(words)) if len(words) <= _MAX_MONOLINGUAL_WORD_COUNT else _select_words(words, language)
        )
        with write_atomically(path) as temporary_path:
            rows = [(index, language.list_lemmas(words[index])) for index in indices]
            temporary_path.write_text(json.dumps(rows), "ascii")
    return dict(json.loads(path.read_bytes()))


def _select_words(words: list[str], language: Language) -> list[int]:
    """Return the indices of the words in the scripts of the stop list, and in its dictionary if any."""
    scripts = {
        _get_script(character) for word in language.stopwords for character in word if character.isalpha()
    }
    has_dictionary = language.code in SUPPORTED_LANGUAGES
    return [
        index
        for index, word in enumerate(words)
        if (len(word) >= _MIN_FORM_LENGTH or word[0] >= _FIRST_SYLLABIC_CHARACTER)
        and (not scripts or _get_script(word[0]) in scripts)
        and (not has_dictionary or simplemma.is_known(word, language.code))
    ]


def _get_script(character: str) -> str:
    """Japanese mixes kana and ideographs, so they count as one script."""
    script = unicodedata.name(character, "").partition(" ")[0]
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script
