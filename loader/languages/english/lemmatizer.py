"""English lemmas, from the lemma table or, for unlisted words, from suffix rules."""

import math
import re

from sensegraph.loader.languages.english.data import EnglishData
from sensegraph.loader.languages.english.lexicon import FloatCounter
from sensegraph.loader.languages.english.tagset import STATES
from sensegraph.loader.tokens import ADJECTIVE, ADVERB, FUNCTION, NOUN, VERB

TAG_PREFIX_TO_POS = {"NN": NOUN, "VB": VERB, "JJ": ADJECTIVE, "RB": ADVERB}

_INFLECTED_TAGS = frozenset(("NNS", "NNPS", "VBZ", "VBD", "VBN", "VBG", "JJR", "JJS"))
_BASE_FORM_STATES = {"NN0": NOUN, "NN1": NOUN, "VVB": VERB, "VVI": VERB}
_PRIMARY_VERB_LEMMAS = {"VB": "be", "VD": "do", "VH": "have"}
_CONTRACTION_LEMMAS = {
    "wo": "will",
    "'ll": "will",
    "ca": "can",
    "cannot": "can",
    "sha": "shall",
    "'d": "would",
    "n't": "not",
}
_MIN_COMPOUND_HEAD_LENGTH = 4
_MIN_LEMMA_PROPORTION = 0.2
_INFLECTION_PATTERN = re.compile(r"(.{2,}?)(ed|ing|er|est)")
# A stem ends like this only if it has lost a final "e": "argu", "produc", "automat", "googl".
_SILENT_E_PATTERN = re.compile(
    r"(?:[cuv]|[^z]z|[^s]s|[^n]g|[^aeiourlw]l|[^aeiou](?:at|[aiou][dkm]|[iu]r|in))$"
)


class Lemmatizer:
    def __init__(self, data: EnglishData) -> None:
        self._data = data

    def find_lemma(self, word: str, state: str, tag: str) -> str:
        """Return the lemma of the lower-case `word`."""
        if state[:2] in _PRIMARY_VERB_LEMMAS:
            return _PRIMARY_VERB_LEMMAS[state[:2]]
        if state in ("VM0", "XX0"):
            return _CONTRACTION_LEMMAS.get(word, word)
        if state in _BASE_FORM_STATES:  # The lemma table corrects the number or tense, never the word class.
            lemmas = self._data.lemmas.get(_BASE_FORM_STATES[state] + word, word).split("/")
            return word if word in lemmas else lemmas[0]
        if tag not in _INFLECTED_TAGS or state == "DT0":
            return word
        pos = TAG_PREFIX_TO_POS[tag[:2]]
        if lemma := self._look_up_lemma(word, pos):
            return lemma
        lemma = self._infer_lemma(word, pos)
        is_unknown_name = tag == "NNPS" and not self._is_common_word(lemma) and not self._is_common_word(word)
        return word if is_unknown_name else lemma

    def list_lemmas(self, word: str) -> list[str]:
        """Return the lemmas of all the analyses of the lower-case `word`, most frequent first."""
        lemma_counts = FloatCounter()
        for state, tag, count in self._list_analyses(word):
            lemma_counts[self.find_lemma(word, state, tag)] += count
        lemmas = sorted(lemma_counts, key=lemma_counts.__getitem__, reverse=True)
        for pos in (NOUN, VERB, ADJECTIVE):
            lemmas += self._list_table_lemmas(word, pos)
        if word not in self._data.entry_ids:
            lemmas.append(self._infer_lemma(word, VERB if word.endswith(("ed", "ing")) else NOUN))
        return list(dict.fromkeys([*lemmas, word]))

    def _list_analyses(self, word: str) -> list[tuple[str, str, float]]:
        """Return the state, tag and estimated count of each candidate of `word` in the lexicon."""
        entry_id = self._data.entry_ids.get(word)
        if entry_id is None:
            return []
        candidates = zip(*(column[entry_id].tolist() for column in self._data.candidates), strict=True)
        return [
            (STATES[state_id], self._data.tags[tag_id], math.exp(log_count))
            for state_id, tag_id, log_count in candidates
            if state_id >= 0
        ]

    def _is_common_word(self, word: str) -> bool:
        return any(state != "NP0" for state, _, _ in self._list_analyses(word)[:1])

    def _compute_pos_proportion(self, word: str, pos: str) -> float:
        pos_counts = FloatCounter()
        for _, tag, count in self._list_analyses(word):
            pos_counts[TAG_PREFIX_TO_POS.get(tag[:2], FUNCTION)] += count
        return pos_counts[pos] / (pos_counts.sum_counts() or 1)

    def _list_table_lemmas(self, word: str, pos: str) -> list[str]:
        lemmas = self._data.lemmas.get(pos + word) or self._data.lemmas.get(pos + word.capitalize())
        return lemmas.split("/") if lemmas else []

    def _look_up_lemma(self, word: str, pos: str) -> str | None:
        """Prefer a lemma that often has the part of speech: the noun "leaves" is "leaf", not "leave"."""
        lemmas = self._list_table_lemmas(word, pos)
        if len(lemmas) > 1:
            return min(
                lemmas, key=lambda lemma: self._compute_pos_proportion(lemma, pos) < _MIN_LEMMA_PROPORTION
            )
        return lemmas[0] if lemmas else None

    def _infer_lemma(self, word: str, pos: str) -> str:
        """Prefer a stem that is a known word, then the inflection of a known final part ("super-heroes")."""
        stems = _list_stems(word, pos)
        if "-" in word:
            prefix, hyphen, head = word.rpartition("-")
            if lemma := self._look_up_lemma(head, pos):
                return prefix + hyphen + lemma
        for stem in stems:
            if stem in self._data.entry_ids:
                return stem
        for start in range(2, len(word) - _MIN_COMPOUND_HEAD_LENGTH):
            if pos + word[start:] in self._data.lemmas:
                return f"{word[:start]}{self._look_up_lemma(word[start:], pos)}"
        return stems[0] if stems else word


def _list_stems(word: str, pos: str) -> list[str]:
    """Return the base forms of which `word` may be a regular inflection, most probable first."""
    if word.endswith("s"):
        if len(word) < 3 or word.endswith(("ss", "us", "is")):
            return []
        if word.endswith("ies"):
            return [word[:-3] + "y", word[:-1]]
        if word.endswith(("sses", "shes", "ches", "xes", "zzes")):
            return [word[:-2], word[:-1]]
        return [word[:-1], word[:-2]] if word.endswith(("oes", "ses")) else [word[:-1]]
    match = _INFLECTION_PATTERN.fullmatch(word)
    if pos == NOUN or not match:
        return []
    stem = match[1]
    if stem.endswith("i") and match[2] != "ing":
        return [stem[:-1] + "y", stem + "e", stem]
    if stem[-1] == stem[-2]:
        return [stem, stem[:-1]] if stem[-1] in "eflosz" else [stem[:-1], stem]
    return [stem + "e", stem] if _SILENT_E_PATTERN.search(stem) else [stem, stem + "e"]
