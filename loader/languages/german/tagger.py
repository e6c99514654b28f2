"""Part-of-speech tagging with HanTa's trigram model. Tags are ids, and scores are log probabilities."""

import numpy as np
from HanTa.HanoverTagger import EMPTY, END, START, UNKNOWN
from numpy.typing import NDArray

from sensegraph.loader.languages.german.morphology import MorphologicalAnalyzer
from sensegraph.utils.jit import LazyJitFunction

MAX_CANDIDATE_COUNT = 5

_MAX_SCORE_GAP = 7.0
# The model was trained on newspapers, which have more names than other text.
_AMBIGUOUS_NAME_PENALTY = 1.0
_UNSEEN_TRANSITION_SCORE = -30.0
_MAX_INTERPRETED_TOKENS = 20_000
_NOUN_TAGS = ("NN", "NNI", "NNA")


class TrigramTagger:
    def __init__(self, analyzer: MorphologicalAnalyzer) -> None:
        self._analyzer = analyzer
        self._name_tag = analyzer.tag2int["NE"]
        self._noun_tags = {analyzer.tag2int[tag] for tag in _NOUN_TAGS}
        self._transition_scores = np.full((analyzer.tag_count,) * 3, _UNSEEN_TRANSITION_SCORE, np.float32)
        for (first_tag, second_tag), tag_scores in analyzer.LP_trans_word.items():
            self._transition_scores[first_tag, second_tag, list(tag_scores)] = list(tag_scores.values())

    def rank_tags(self, word: str, is_capitalized: bool | None) -> list[tuple[int, float]]:
        """Return the candidate tags of a lower-case word with their emission scores, most probable first.

        `is_capitalized` is None where case is uninformative, as at the start of a sentence.
        """
        analyzer = self._analyzer
        scores = dict(analyzer.cache.get(word) or analyzer.analyze_forward(word))
        if is_capitalized and word in analyzer.cache and self._noun_tags.isdisjoint(scores):
            # Any verb or adjective can be a noun, whether or not the training corpus has it as one.
            scores |= {tag: score for tag, score in analyzer.analyze_forward(word) if tag in self._noun_tags}
        if UNKNOWN in scores:
            scores = {analyzer.tag2int["XY"]: 0.0}
        if self._name_tag in scores and not self._noun_tags.isdisjoint(scores):
            scores[self._name_tag] -= _AMBIGUOUS_NAME_PENALTY
        if is_capitalized is not None:
            scores = {tag: score + analyzer.LP_case_t[tag][is_capitalized] for tag, score in scores.items()}
        tags = sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_CANDIDATE_COUNT]
        min_score = scores[tags[0]] - _MAX_SCORE_GAP
        return [(tag, scores[tag] - analyzer.LP_wtag[tag]) for tag in tags if scores[tag] >= min_score]

    def select_candidates(
        self,
        candidates: NDArray[np.float64],
        word_ids: NDArray[np.int64],
        sentence_offsets: NDArray[np.int64],
    ) -> NDArray[np.int64]:
        """Return the index of each token's best candidate, of shape (token_count,).

        `candidates` has shape (word_count, MAX_CANDIDATE_COUNT, 2), and holds the results of `rank_tags`
        padded with zeros.
        """
        tags = candidates[:, :, 0].astype(np.int64)
        return _VITERBI_KERNEL.select_implementation(len(word_ids))(
            word_ids,
            sentence_offsets,
            np.count_nonzero(tags, axis=1),
            tags,
            np.ascontiguousarray(candidates[:, :, 1]),
            self._transition_scores,
        )


def _decode_sentences(
    word_ids: NDArray[np.int64],
    sentence_offsets: NDArray[np.int64],
    candidate_counts: NDArray[np.int64],
    tags: NDArray[np.int64],
    emission_scores: NDArray[np.float64],
    transition_scores: NDArray[np.float32],
) -> NDArray[np.int64]:
    """Run the Viterbi algorithm. A state is the candidate indices of the previous and the current token."""
    best_indices = np.zeros(len(word_ids), np.int64)
    backpointers = np.zeros((len(word_ids), MAX_CANDIDATE_COUNT, MAX_CANDIDATE_COUNT), np.int8)
    scores = np.zeros((MAX_CANDIDATE_COUNT, MAX_CANDIDATE_COUNT))
    next_scores = scores.copy()
    empty_tags, start_tags = np.full(1, EMPTY, np.int64), np.full(1, START, np.int64)
    for sentence in range(len(sentence_offsets) - 1):
        start, end = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        first_tags, second_tags = empty_tags, start_tags
        scores[0, 0] = 0
        for token in range(start, end):
            third_tags = tags[word_ids[token], : candidate_counts[word_ids[token]]]
            for second, second_tag in enumerate(second_tags):
                for third, third_tag in enumerate(third_tags):
                    best_score = -np.inf
                    for first, first_tag in enumerate(first_tags):
                        score = scores[first, second] + transition_scores[first_tag, second_tag, third_tag]
                        if score > best_score:
                            best_score, backpointers[token, second, third] = score, first
                    next_scores[second, third] = best_score + emission_scores[word_ids[token], third]
            first_tags, second_tags, scores, next_scores = second_tags, third_tags, next_scores, scores
        best_score, previous, current = -np.inf, 0, 0
        for first, first_tag in enumerate(first_tags):
            for second, second_tag in enumerate(second_tags):
                score = scores[first, second] + transition_scores[first_tag, second_tag, END]
                if score > best_score:
                    best_score, previous, current = score, first, second
        for token in range(end - 1, start - 1, -1):
            best_indices[token] = current
            previous, current = int(backpointers[token, previous, current]), previous
    return best_indices


_VITERBI_KERNEL = LazyJitFunction(_decode_sentences, _MAX_INTERPRETED_TOKENS)
