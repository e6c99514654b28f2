"""Scores the dictionary senses of a word against one of its induced senses, in the space of an encoder.

The weights are rounded from two logistic regressions. The first separates senses that WordNet lacks, or whose
meaning was removed from it, from listed ones, with and without synonyms and examples. The second does the
same among the senses that the first scores lowest.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from sensegraph.analysis.contextual.classifier import apply_softmax

_BIAS = -10.0
_USAGE_COSINE_WEIGHT = 5.3
_DEFINITION_COSINE_WEIGHT = 5.6
_SUBSTITUTE_COSINE_WEIGHT = 2.5
_EMBEDDING_COSINE_WEIGHT = 4.7
_COVERAGE_WEIGHT = 7.1
# A long gloss, or one of many candidates, can resemble a sense by chance.
_GLOSS_SIZE_WEIGHT = -0.74
_CANDIDATE_COUNT_WEIGHT = -0.25
# The centroid of a small sample is noisy, which lowers every cosine.
_SAMPLE_NOISE_WEIGHT = 5.8
# The substitutes of other parts of speech depend on their arguments, and so resemble a definition less.
_NON_NOUN_TAGS = ("v", "a", "r")
_NON_NOUN_BIAS = 1.2

# Dictionaries list frequent senses first. That is stronger evidence for a word's main induced sense.
_FIRST_SENSE_SHARE_WEIGHT = 1.8
_RANK_WEIGHT = 0.5
_RANK_SHARE_WEIGHT = 2.0

_PRIORITY_BIAS = -1.3
_PRIORITY_LOGIT_WEIGHT = -0.95
_PRIORITY_NON_NOUN_BIAS = -2.3
# Most senses that a dictionary lacks are technical terms, whereas an idiom occurs in any topic.
_PRIORITY_FOCUS_WEIGHT = 0.6
_FOCUS_SMOOTHING = 0.05
# The model predicts the headword in an established sense, but less so in a name or a tagging error.
_PRIORITY_HEADWORD_WEIGHT = 13.0

_MIN_CONFIDENT_LOGIT = 2.0
_MIN_CONFIDENT_PROBABILITY = 0.7
_MIN_CONFIDENT_SAMPLE_SIZE = 10


class SenseProfile(NamedTuple):
    """An induced sense. Its vectors have unit length.

    `query` is its mean input to the output layer, and `substitutes` (lemma_count,) is the output for that.
    `embedding` is the sum of the substitutes' static embeddings. `top_embeddings` has those of the most
    probable substitutes, whose `top_weights` sum to 1. `headword_cosine` compares `query` with the output
    vector of the word itself, and is None if the model's vocabulary lacks the word.
    """

    query: NDArray[np.float32]
    substitutes: NDArray[np.float32]
    embedding: NDArray[np.float32]
    top_embeddings: NDArray[np.float32]
    top_weights: NDArray[np.float32]
    headword_cosine: float | None
    pos: str
    sample_size: int


class GlossProfiles(NamedTuple):
    """Dictionary senses, one per row. All vectors have unit length.

    `usage_queries` come from the headword in the examples and before the definition. `definition_queries`
    and `substitutes` come from the definition's tokens. An item of `word_embeddings` is a matrix of the
    static embeddings of the distinct words in all the sense's text, and `embeddings` has their weighted sum.
    """

    usage_queries: NDArray[np.float32]
    definition_queries: NDArray[np.float32]
    substitutes: sparse.csr_array
    embeddings: NDArray[np.float32]
    word_embeddings: NDArray[np.object_]

    def select_rows(self, rows: list[int]) -> GlossProfiles:
        return GlossProfiles._make(field[rows] for field in self)


class GlossChoice(NamedTuple):
    """`row` is the most probable candidate, and `logit` is the highest of any candidate."""

    row: int
    logit: float
    is_confident: bool

    @property
    def similarity(self) -> float:
        return float(expit(self.logit))


def compute_match_logits(sense: SenseProfile, glosses: GlossProfiles) -> NDArray[np.float64]:
    logits: NDArray[np.float64] = (
        _USAGE_COSINE_WEIGHT * glosses.usage_queries @ sense.query
        + _DEFINITION_COSINE_WEIGHT * glosses.definition_queries @ sense.query
        + _SUBSTITUTE_COSINE_WEIGHT * np.sqrt(glosses.substitutes @ sense.substitutes)
        + _EMBEDDING_COSINE_WEIGHT * glosses.embeddings @ sense.embedding
        + _COVERAGE_WEIGHT * np.array([_compute_coverage(sense, words) for words in glosses.word_embeddings])
        + _GLOSS_SIZE_WEIGHT * np.log1p(list(map(len, glosses.word_embeddings)))
        + _CANDIDATE_COUNT_WEIGHT * np.log(len(glosses.embeddings))
        + _SAMPLE_NOISE_WEIGHT / np.sqrt(sense.sample_size)
        + (_BIAS + _NON_NOUN_BIAS * (sense.pos in _NON_NOUN_TAGS))
    )
    return logits


def _compute_coverage(sense: SenseProfile, word_embeddings: NDArray[np.float32]) -> float:
    """Return the weighted mean cosine between a top substitute and its nearest word of a gloss."""
    return float(sense.top_weights @ (sense.top_embeddings @ word_embeddings.T).max(axis=1, initial=0))


def choose_gloss(logits: NDArray[np.float64], lexeme_share: float, sample_size: int) -> GlossChoice:
    """`logits` are in the dictionary's order. A choice that only this order supports is not confident.

    `lexeme_share` is the sense's proportion of the occurrences of its word in its part of speech.
    """
    ranks = np.arange(1, len(logits) + 1)
    adjusted_logits = logits + _FIRST_SENSE_SHARE_WEIGHT * lexeme_share * (ranks == 1)
    rank_weight = _RANK_WEIGHT + _RANK_SHARE_WEIGHT * lexeme_share
    [probabilities] = apply_softmax((adjusted_logits - rank_weight * np.log(ranks))[None])
    row = int(probabilities.argmax())
    is_confident = (
        logits[row] >= max(logits.max(), _MIN_CONFIDENT_LOGIT)
        and probabilities[row] >= _MIN_CONFIDENT_PROBABILITY
        and sample_size >= _MIN_CONFIDENT_SAMPLE_SIZE
    )
    return GlossChoice(row, float(adjusted_logits.max()), bool(is_confident))


def compute_missing_priority(sense: SenseProfile, logit: float, focus: float, median_cosine: float) -> float:
    """Estimate the probability that the dictionary lacks a flagged `sense`, whose best match has `logit`.

    `median_cosine` is the median `headword_cosine` in the model.
    """
    headword_excess = 0 if sense.headword_cosine is None else sense.headword_cosine - median_cosine
    return float(
        expit(
            _PRIORITY_LOGIT_WEIGHT * logit
            + _PRIORITY_FOCUS_WEIGHT * np.log(focus + _FOCUS_SMOOTHING)
            + _PRIORITY_HEADWORD_WEIGHT * headword_excess
            + (_PRIORITY_BIAS + _PRIORITY_NON_NOUN_BIAS * (sense.pos in _NON_NOUN_TAGS))
        )
    )
