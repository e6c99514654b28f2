"""Estimation of each word's tag frequencies, from a tagged corpus, a tag lexicon and a lemma table.

HanTa has counts for 29,000 words of the British National Corpus. The other sources cover more words but have
no counts, so each of their entries adds a pseudo-count.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.languages.english.tagset import (
    BOUNDARY_STATE_ID,
    OPEN_CLASS_TAG_TO_STATES,
    STATE_IDS,
    STATE_TO_TAGS,
    STATES,
)

MAX_CANDIDATE_COUNT = 6
MAX_SUFFIX_LENGTH = 3
# The keys of word classes contain a space, which no token does.
NUMBER_KEY = " number"
SYMBOL_KEY = " symbol"
ADDRESS_KEY = " address"

_CORPUS_TOKEN_COUNT = 2_170_000  # HanTa stores probabilities.
_LEXICON_PSEUDO_COUNT = 10.0
_LEXICON_TAG_PROPORTION = 0.2  # Of a word's count, added to its most frequent tag in the lexicon.
_NAME_PSEUDO_COUNT = 3.0
_UNATTESTED_NAME_PSEUDO_COUNT = 0.2
_LEMMA_TABLE_PSEUDO_COUNT = 0.5
_CONVERSION_PROPORTION = 0.015  # Of a noun's count, added to its use as a verb ("to book").
_UNKNOWN_NAME_PROPORTION = 0.6
_MAX_RARE_WORD_COUNT = 40
_MIN_NAME_PROPORTION = 0.03
_MIN_SUFFIX_WORD_COUNT = 8
_MIN_CANDIDATE_PROPORTION = 0.005

_HANTA_BOUNDARY_HISTORY = (0, 1)

# Closed-class words that the corpus splits or lacks.
_CLOSED_CLASS_WORDS = {
    "VM0": "cannot couldnt wouldnt shouldnt dont doesnt didnt",
    "TO0": "gonna wanna gotta",
    "XX0": "nt",
    "VHB": "havent hasnt hadnt",
    "VBZ": "isnt wasnt arent",
}


class FloatCounter(dict[str, float]):
    """Like `collections.Counter`, whose values are typed as integers."""

    def __missing__(self, key: str) -> float:
        return 0.0

    def sum_counts(self) -> float:
        return sum(self.values())


type StateCounts = defaultdict[str, FloatCounter]


class CandidateTable(NamedTuple):
    """The candidate tags of each lexicon entry, in arrays of shape (entry_count, MAX_CANDIDATE_COUNT)."""

    candidate_states: NDArray[np.int8]  # Most frequent first, padded with -1.
    candidate_tags: NDArray[np.int8]
    candidate_log_counts: NDArray[np.float32]


class StateModel(NamedTuple):
    """The log probabilities of a trigram model of states. A history may contain BOUNDARY_STATE_ID."""

    transitions: NDArray[np.float32]  # (second previous state, previous state, state)
    state_priors: NDArray[np.float32]


class HantaModel(NamedTuple):
    """The fields of HanTa's model that describe whole words. All values are log probabilities."""

    state_names: dict[int, str]
    transitions: dict[tuple[int, int], dict[int, float]]
    priors: dict[int, float]
    word_states: dict[str, list[tuple[int, float]]]

    @classmethod
    def from_hanta(cls, fields: tuple[Any, ...]) -> HantaModel:
        return cls(state_names=fields[1], transitions=fields[9], priors=fields[10], word_states=fields[15])


def build_state_model(corpus: HantaModel) -> StateModel:
    name_to_id = {name: hanta_id for hanta_id, name in corpus.state_names.items()}
    hanta_ids = [name_to_id[state] for state in STATES]
    priors = [corpus.priors[hanta_id] for hanta_id in hanta_ids]
    transitions = np.tile(np.array(priors, np.float32), (len(STATES) + 1, len(STATES) + 1, 1))
    histories = {
        (second_previous, previous): (second_previous_id, previous_id)
        for second_previous, second_previous_id in enumerate([*hanta_ids, _HANTA_BOUNDARY_HISTORY[1]])
        for previous, previous_id in enumerate(hanta_ids)
    } | {(BOUNDARY_STATE_ID, BOUNDARY_STATE_ID): _HANTA_BOUNDARY_HISTORY}
    for index, history in histories.items():
        if successors := corpus.transitions.get(history):
            transitions[index] = [successors[hanta_id] for hanta_id in hanta_ids]
    return StateModel(transitions, np.array(priors, np.float32))


def build_suffix_key(word: str, suffix_length: int) -> str:
    """Return the lexicon key of the unknown words that end like `word`."""
    return ("- " if "-" in word else " ") + word[len(word) - suffix_length :]


def build_lexicon(
    corpus: HantaModel, lexicon_tags: dict[str, str], lemmas: dict[str, str], tag_to_id: dict[str, int]
) -> tuple[CandidateTable, dict[str, int]]:
    """Return the candidates, and the entry id of each lower-case word, suffix key and word class."""
    counts = _count_corpus_states(corpus)
    _add_lexicon_counts(counts, lexicon_tags)
    _add_lemma_table_counts(counts, lemmas)
    suffix_counts = _count_suffix_states(counts)
    _add_name_counts(counts, lexicon_tags)
    counts.update(suffix_counts)
    counts.update(
        {NUMBER_KEY: FloatCounter(CRD=1), SYMBOL_KEY: FloatCounter(PUN=1), ADDRESS_KEY: FloatCounter(NP0=1)}
    )
    for state, words in _CLOSED_CLASS_WORDS.items():
        counts.update({word: FloatCounter({state: 100}) for word in words.split()})
    entries: dict[tuple[tuple[int, int, float], ...], int] = {}
    entry_ids = {}
    for word, state_counts in counts.items():
        frequent_tag = lexicon_tags.get(word) or lexicon_tags.get(word.capitalize(), "")
        if candidates := _select_candidates(state_counts, frequent_tag, tag_to_id):
            entry_ids[word] = entries.setdefault(candidates, len(entries))
    return _build_candidate_table(entries), entry_ids


def _count_corpus_states(corpus: HantaModel) -> StateCounts:
    counts: StateCounts = defaultdict(FloatCounter)
    for word, states in corpus.word_states.items():
        for hanta_id, log_probability in states:
            if (state := corpus.state_names[hanta_id]) in STATE_IDS:
                counts[word][state] = math.exp(log_probability) * _CORPUS_TOKEN_COUNT
    return counts


def _add_lexicon_counts(counts: StateCounts, lexicon_tags: dict[str, str]) -> None:
    for form, tag in lexicon_tags.items():
        word = form.lower()
        if tag == "NNP" or (form != word and word in lexicon_tags):
            continue
        state_counts = counts[word]
        if any(
            state.startswith(("VB", "VD", "VH", "DT0", "ITJ")) for state in _list_main_states(state_counts)
        ):
            continue  # Penn tags do not distinguish auxiliaries from verbs, or quantifiers from adjectives.
        states = OPEN_CLASS_TAG_TO_STATES.get(tag, ())
        if not state_counts:
            states = states or {"CD": ("CRD",), "UH": ("ITJ",), "IN": ("PRP",)}.get(tag, ())
        pseudo_count = _LEXICON_PSEUDO_COUNT + _LEXICON_TAG_PROPORTION * state_counts.sum_counts()
        for state in states:
            state_counts[state] += pseudo_count / len(states)


def _list_main_states(state_counts: FloatCounter) -> list[str]:
    return [state for state, count in state_counts.items() if count > 0.05 * state_counts.sum_counts()]


def _add_lemma_table_counts(counts: StateCounts, lemmas: dict[str, str]) -> None:
    for key, joined_lemmas in lemmas.items():
        pos, word = key[0], key[1:].lower()
        state_counts = counts[word]
        is_noun = (
            sum(state_counts[state] for state in ("NN0", "NN1", "NN2")) > 0.5 * state_counts.sum_counts()
        )
        proportion = _CONVERSION_PROPORTION if pos == "v" and is_noun else 0.0
        pseudo_count = _LEMMA_TABLE_PSEUDO_COUNT + proportion * state_counts.sum_counts()
        for lemma in joined_lemmas.split("/"):
            for state in _list_inflection_states(pos, word, lemma):
                state_counts[state] += pseudo_count


def _list_inflection_states(pos: str, word: str, lemma: str) -> tuple[str, ...]:
    if word == lemma:
        return {"n": ("NN1",), "v": ("VVI", "VVB"), "a": ("AJ0",), "r": ("AV0",)}[pos]
    if pos == "v":
        return ("VVZ",) if word.endswith("s") else ("VVG",) if word.endswith("ing") else ("VVD", "VVN")
    return {"n": ("NN2",), "a": ("AJS",) if word.endswith("st") else ("AJC",), "r": ("AV0",)}[pos]


def _add_name_counts(counts: StateCounts, lexicon_tags: dict[str, str]) -> None:
    """Allow any word as a name, except a plural that either source lacks as one ("Women", but "Wales")."""
    names = {form.lower() for form, tag in lexicon_tags.items() if tag == "NNP"}
    for word in sorted(names | counts.keys()):
        state_counts = counts[word]
        is_plural = state_counts["NN2"] > (_LEXICON_PSEUDO_COUNT if word in names else 0)
        is_attested_name = word in names and state_counts["NP0"] > _MIN_NAME_PROPORTION * state_counts["NN2"]
        if is_plural and not is_attested_name and state_counts["NN2"] > state_counts["NP0"]:
            state_counts.pop("NP0", None)
        else:
            state_counts["NP0"] += _NAME_PSEUDO_COUNT if word in names else _UNATTESTED_NAME_PSEUDO_COUNT


def _count_suffix_states(counts: StateCounts) -> StateCounts:
    """Return the distribution of open-class states among the rare words with each suffix."""
    open_class_states = {state for states in OPEN_CLASS_TAG_TO_STATES.values() for state in states} - {"NP0"}
    suffix_counts: StateCounts = defaultdict(FloatCounter)
    for word, state_counts in counts.items():
        total_count = state_counts.sum_counts()
        if len(word) > MAX_SUFFIX_LENGTH and word[0].isalpha() and total_count < _MAX_RARE_WORD_COUNT:
            proportions = [(state, count / total_count) for state, count in state_counts.items()]
            for suffix_length in range(MAX_SUFFIX_LENGTH + 1):
                suffix_state_counts = suffix_counts[build_suffix_key(word, suffix_length)]
                for state, proportion in proportions:
                    if state in open_class_states:
                        suffix_state_counts[state] += proportion
    distributions: StateCounts = defaultdict(FloatCounter)
    for key, state_counts in suffix_counts.items():
        if (total_count := state_counts.sum_counts()) >= _MIN_SUFFIX_WORD_COUNT:
            distributions[key].update({state: count / total_count for state, count in state_counts.items()})
            distributions[key]["NP0"] = _UNKNOWN_NAME_PROPORTION
    return distributions


def _select_candidates(
    state_counts: FloatCounter, frequent_tag: str, tag_to_id: dict[str, int]
) -> tuple[tuple[int, int, float], ...]:
    """Return the state id, tag id and log count of the frequent states."""
    total_count = state_counts.sum_counts()
    candidates = []
    for state, count in sorted(state_counts.items(), key=lambda item: (-item[1], item[0])):
        if count > _MIN_CANDIDATE_PROPORTION * total_count:
            tag = _select_tag(state, count / total_count, frequent_tag)
            candidates.append((STATE_IDS[state], tag_to_id[tag], round(math.log(count), 1)))
    return tuple(candidates[:MAX_CANDIDATE_COUNT])


def _select_tag(state: str, proportion: float, frequent_tag: str) -> str:
    """Return the Penn tag for a state that has `proportion` of a word's count."""
    if state == "AV0" and frequent_tag == "NN" and proportion > 0.75:
        return "NN"  # Nouns of time, such as "today", are adverbs in C5.
    if state == "DT0" and frequent_tag.startswith("RB"):
        return frequent_tag.replace("RB", "JJ")  # A quantifier before a noun: "most people".
    tags = STATE_TO_TAGS[state]
    return frequent_tag if frequent_tag in tags else tags[0]


def _build_candidate_table(entries: Iterable[tuple[tuple[int, int, float], ...]]) -> CandidateTable:
    padding = ((-1, -1, 0.0),) * MAX_CANDIDATE_COUNT
    table = np.array([(candidates + padding)[:MAX_CANDIDATE_COUNT] for candidates in entries], np.float32)
    return CandidateTable(table[..., 0].astype(np.int8), table[..., 1].astype(np.int8), table[..., 2].copy())
