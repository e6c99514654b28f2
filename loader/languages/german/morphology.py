"""HanTa's morphological analyser, with its search over morphemes replaced by a compiled kernel.

The model is a second-order hidden Markov model whose observations are the morphemes of a word. A transition
to a negative tag ends the word, and names its part of speech. Scores are log probabilities.
"""

import itertools
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from HanTa.HanoverTagger import EMPTY, END_UNKNOWN, START, UNKNOWN, HanoverTagger
from numpy.typing import NDArray

from sensegraph.utils.jit import LazyJitFunction

MODEL_PATH = str(files("HanTa") / "morphmodel_ger.pgz")

# These have the values that HanTa's own search uses.
_BEAM_RANK = 3
_BEAM_MARGIN = 1.0
_WHOLE_WORD_PENALTY = 4.6
_MAX_SUFFIX_LENGTH = 4
_MAX_MODELED_LENGTH = 24
_MIN_UNKNOWN_MORPHEME_LENGTH = 3

_MAX_INTERPRETED_CHARS = 300


class _ModelTables(NamedTuple):
    """A state is a pair of tags, and state 0 is the start. A string is a morpheme or a morpheme's suffix."""

    transition_offsets: NDArray[np.int64]  # (state_count + 1,)
    transition_states: NDArray[np.int64]  # (transition_count,)
    transition_scores: NDArray[np.float64]  # (transition_count,)
    state_tags: NDArray[np.int64]  # (state_count,): the second tag of each state.
    final_scores: NDArray[np.float64]  # (state_count, tag_count)
    emission_offsets: NDArray[np.int64]  # (string_count + 1,)
    emission_tags: NDArray[np.int64]  # (emission_count,)
    emission_scores: NDArray[np.float64]  # (emission_count,)
    open_tags: NDArray[np.int64]  # (open_tag_count,): the tags that an unknown morpheme may have.
    length_scores: NDArray[np.float64]  # (open_tag_count, _MAX_MODELED_LENGTH + 1)
    suffix_scores: NDArray[np.float64]  # (open_tag_count, suffix_count): NaN where there is no estimate.


class MorphologicalAnalyzer(HanoverTagger):
    """Returns the analyses of its base class, many times faster."""

    def __init__(self) -> None:
        super().__init__(MODEL_PATH)
        self.tag_count: int = max(self.int2tag) + 1
        self._open_tags = [tag for tag in self.LP_hapax_t if tag in self.LP_s_t]
        self._suffixes = sorted({"", *itertools.chain.from_iterable(self.LP_s_t.values())})
        # The suffixes have the lowest ids, and "" has id 0.
        strings = dict.fromkeys(itertools.chain(self._suffixes, *self.LP_m_t.values()))
        self._string_to_id = {string: string_id for string_id, string in enumerate(strings)}
        self._tables = _ModelTables(
            *self._build_transitions(), *self._build_emissions(), *self._build_unknown_emissions()
        )
        self._all_tags_mask = np.ones(self.tag_count, bool)
        self._reachable_masks = {
            final_tag: np.isin(np.arange(self.tag_count), list(tags))
            for final_tag, tags in self.reachability.items()
        }

    def analyze_forward(self, word: str) -> list[tuple[int, float]]:
        """Return each possible part of speech of `word` with its score, best first."""
        scores, _ = self._search_morphemes(word, self._find_string_ids(word), self._all_tags_mask, True, 0)
        tags = np.flatnonzero(scores > -np.inf)
        ranking = sorted(zip(tags.tolist(), scores[tags].tolist(), strict=True), key=lambda pair: -pair[1])
        return ranking or [(UNKNOWN, 0)]

    def analyze_viterbi(self, word: str, final_tag: int) -> list[tuple[int, int]]:
        """Return the tag and end offset of each morpheme, followed by those of the end of the word."""
        string_ids = self._find_string_ids(word)
        for allows_unknown in (False, True) if final_tag in self._reachable_masks else ():
            tag_mask = self._reachable_masks[final_tag]
            _, path = self._search_morphemes(word, string_ids, tag_mask, allows_unknown, -final_tag)
            if len(path):
                return [*map(tuple, path.tolist()), (final_tag, len(word) + 1)]
        return [(UNKNOWN, len(word)), (END_UNKNOWN, len(word) + 1)]

    def is_morpheme(self, morpheme: str, tag: str) -> bool:
        """Return whether the training corpus has `morpheme` with the morpheme tag named `tag`."""
        return morpheme in self.LP_m_t.get(self.tag2int[tag], ())

    def has_unknown_morpheme(self, word: str, tag: str) -> bool:
        _, morphemes, _ = self.analyze(word, tag, taglevel=3)
        return not all(itertools.starmap(self.is_morpheme, morphemes))

    def _find_string_ids(self, word: str) -> NDArray[np.int64]:
        """Return the id of each substring of `word`, or -1, ordered by end and then by start."""
        substrings = map(word.__getitem__, _list_substring_slices(len(word)))
        return np.fromiter(map(self._string_to_id.get, substrings, itertools.repeat(-1)), np.int64)

    def _search_morphemes(
        self,
        word: str,
        string_ids: NDArray[np.int64],
        tag_mask: NDArray[np.bool],
        allows_unknown: bool,
        pos: int,
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        kernel: Callable[..., tuple[NDArray[np.float64], NDArray[np.int64]]]
        kernel = _SEARCH_KERNEL.select_implementation(len(word))
        return kernel(len(word), string_ids, tag_mask, allows_unknown, pos, *self._tables)

    def _build_transitions(self) -> tuple[NDArray[Any], ...]:
        states = dict.fromkeys([(EMPTY, START), *self.LP_trans])
        state_to_id = {state: state_id for state_id, state in enumerate(states)}
        rows = [
            [(state_to_id[state[1], tag], score) for tag, score in self.LP_trans_nonfinal[state]]
            for state in states
        ]
        final_scores = np.full((len(states), self.tag_count), -np.inf)
        for state, state_id in state_to_id.items():
            for final_tag, score in self.LP_trans_final[state]:
                final_scores[state_id, -final_tag] = score
        return *_compress_rows(rows), np.array([tag for _, tag in states]), final_scores

    def _build_emissions(self) -> tuple[NDArray[Any], ...]:
        rows: list[list[tuple[int, float]]] = [[] for _ in self._string_to_id]
        for tag, morpheme_scores in self.LP_m_t.items():
            for morpheme, score in morpheme_scores.items():
                rows[self._string_to_id[morpheme]].append((tag, score))
        return _compress_rows(rows)

    def _build_unknown_emissions(self) -> tuple[NDArray[Any], ...]:
        tags = self._open_tags
        length_scores = [
            self.Int_t + self.LP_hapax_t[tag] + np.array(self.LP_len_t[tag][: _MAX_MODELED_LENGTH + 1])
            for tag in tags
        ]
        suffix_scores = [[self.LP_s_t[tag].get(suffix, np.nan) for suffix in self._suffixes] for tag in tags]
        return np.array(tags), np.array(length_scores), np.array(suffix_scores)


@cache
def _list_substring_slices(length: int) -> list[slice]:
    return [slice(start, end) for end in range(1, length + 1) for start in range(end)]


def _compress_rows(rows: list[list[tuple[int, float]]]) -> tuple[NDArray[Any], ...]:
    """Return the row offsets, column indices and values of a sparse matrix."""
    columns, values = zip(*itertools.chain.from_iterable(rows), strict=True)
    return np.cumsum([0, *map(len, rows)]), np.array(columns), np.array(values, np.float64)


def _search_morphemes(
    length: int,
    string_ids: NDArray[np.int64],
    tag_mask: NDArray[np.bool],
    allows_unknown: bool,
    pos: int,
    transition_offsets: NDArray[np.int64],
    transition_states: NDArray[np.int64],
    transition_scores: NDArray[np.float64],
    state_tags: NDArray[np.int64],
    final_scores: NDArray[np.float64],
    emission_offsets: NDArray[np.int64],
    emission_tags: NDArray[np.int64],
    emission_scores: NDArray[np.float64],
    open_tags: NDArray[np.int64],
    length_scores: NDArray[np.float64],
    suffix_scores: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Run a beam search over the segmentations of a word, with the morpheme tags in `tag_mask`.

    Return the score of each part of speech, of shape (tag_count,), and the best path for `pos` as rows of
    (tag, end offset), of shape (morpheme_count, 2).
    """
    state_count, tag_count = final_scores.shape
    scores = np.full((length + 1, state_count), -np.inf)
    backpointers = np.empty((length + 1, state_count, 2), np.int32)
    scores[0, 0] = 0
    emissions = np.empty(tag_count)
    for start in range(length):
        states = np.flatnonzero(scores[start] > -np.inf)
        if len(states) == 0:
            continue
        if len(states) > _BEAM_RANK:
            state_scores = scores[start][states]
            states = states[state_scores >= np.sort(state_scores)[-_BEAM_RANK - 1] - _BEAM_MARGIN]
        for end in range(start + 1, length + 1):
            row_offset = end * (end - 1) // 2
            string_id = string_ids[row_offset + start]
            may_be_unknown = allows_unknown and (
                end - start >= _MIN_UNKNOWN_MORPHEME_LENGTH or length <= _MIN_UNKNOWN_MORPHEME_LENGTH
            )
            if string_id < 0 and not may_be_unknown:
                continue
            emissions[:] = -np.inf
            for index in range(len(open_tags) if may_be_unknown else 0):
                suffix_score = suffix_scores[index, 0]
                for suffix_length in range(1, min(_MAX_SUFFIX_LENGTH + 1, end - start)):
                    suffix_id = string_ids[row_offset + end - suffix_length]
                    if 0 <= suffix_id < suffix_scores.shape[1] and not np.isnan(
                        suffix_scores[index, suffix_id]
                    ):
                        suffix_score = suffix_scores[index, suffix_id]
                score = length_scores[index, min(end - start, _MAX_MODELED_LENGTH)] + suffix_score
                emissions[open_tags[index]] = score - (_WHOLE_WORD_PENALTY if end - start == length else 0)
            if string_id >= 0:
                for index in range(emission_offsets[string_id], emission_offsets[string_id + 1]):
                    emissions[emission_tags[index]] = emission_scores[index]
            for state in states:
                for index in range(transition_offsets[state], transition_offsets[state + 1]):
                    next_state = transition_states[index]
                    tag = state_tags[next_state]
                    score = scores[start, state] + transition_scores[index] + emissions[tag]
                    if score > scores[end, next_state] and tag_mask[tag]:
                        scores[end, next_state] = score
                        backpointers[end, next_state, 0] = start
                        backpointers[end, next_state, 1] = state

    pos_scores = np.full(tag_count, -np.inf)
    states = np.flatnonzero(scores[length] > -np.inf)
    path_scores = np.empty(tag_count)
    # A score is the sum, over the tags of the last morpheme, of the best path's probability.
    for last_tag in np.unique(state_tags[states]):
        path_scores[:] = -np.inf
        for state in states:
            for tag in range(tag_count if state_tags[state] == last_tag else 0):
                path_scores[tag] = max(path_scores[tag], scores[length, state] + final_scores[state, tag])
        for tag in range(tag_count):
            if path_scores[tag] > -np.inf:
                pos_scores[tag] = np.logaddexp(pos_scores[tag], path_scores[tag])
    path = np.empty((length, 2), np.int64)
    path_start = length
    end = length if pos_scores[pos] > -np.inf else 0
    state = np.argmax(scores[length] + final_scores[:, pos])
    while end > 0:
        path_start -= 1
        path[path_start, 0], path[path_start, 1] = state_tags[state], end
        end, state = backpointers[end, state, 0], backpointers[end, state, 1]
    return pos_scores, path[path_start:]


_SEARCH_KERNEL = LazyJitFunction(_search_morphemes, _MAX_INTERPRETED_CHARS)
