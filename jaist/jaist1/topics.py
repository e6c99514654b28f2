"""Topic models: PLSI with folding-in (Hofmann 1999), and LDA by variational Bayes (Blei et al. 2003).

The two share their expectation step. Throughout, `counts` has shape (document_count, word_count),
`document_topics` is P(z|d) of shape (document_count, topic_count), and `word_topics` is P(w|z) of shape
(word_count, topic_count).
"""

from collections.abc import Iterator
from itertools import islice

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
lazy from scipy.special import digamma

TOPIC_COUNT = 50
PLSI_STEP_COUNT = 40
FOLDING_IN_STEP_COUNT = 20
LDA_STEP_COUNT = 15
#: LDA's Dirichlet prior on the topics of a document.
LDA_ALPHA = 0.1
#: LDA's Dirichlet prior on the words of a topic.
LDA_ETA = 0.01

# Keeps products of probabilities above the denormal range, where arithmetic is a hundred times slower.
_MIN_PROBABILITY = np.float32(1e-12)


def iterate_plsi(
    counts: csr_array, topic_count: int = TOPIC_COUNT
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Yield (document_topics, word_topics) after each step of expectation-maximisation, indefinitely."""
    rng = np.random.default_rng(0)
    document_count, word_count = counts.shape
    document_topics = _normalize_counts(rng.random((document_count, topic_count), np.float32), axis=1)
    word_topics = _normalize_counts(rng.random((word_count, topic_count), np.float32), axis=0)
    while True:
        document_sums, word_sums = compute_expected_counts(counts, document_topics, word_topics)
        document_topics = _normalize_counts(document_sums, axis=1)
        word_topics = _normalize_counts(word_sums, axis=0)
        yield document_topics, word_topics


def fit_plsi(
    counts: csr_array, topic_count: int = TOPIC_COUNT
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return (document_topics, word_topics) after PLSI_STEP_COUNT steps."""
    return next(islice(iterate_plsi(counts, topic_count), PLSI_STEP_COUNT - 1, None))


def fold_in_documents(counts: csr_array, word_topics: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return P(z|d) of unseen documents, with P(w|z) fixed. An empty row of `counts` gets zeros."""
    document_topics = np.ones((counts.shape[0], word_topics.shape[1]), np.float32)
    for _ in range(FOLDING_IN_STEP_COUNT):
        document_sums, _ = compute_expected_counts(counts, document_topics, word_topics)
        document_topics = _normalize_counts(document_sums, axis=1)
    return document_topics * (np.diff(counts.indptr) > 0)[:, None]


def fit_lda(
    counts: csr_array, document_topics: NDArray[np.float32], word_topics: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Return the posterior mean of P(w|z). Initialised with PLSI's solution, it converges in a few steps."""
    for _ in range(LDA_STEP_COUNT):
        document_sums, word_sums = compute_expected_counts(counts, document_topics, word_topics)
        document_topics = _compute_geometric_mean(document_sums + LDA_ALPHA, axis=1)
        word_topics = _compute_geometric_mean(word_sums + LDA_ETA, axis=0)
    return _normalize_counts(word_sums + LDA_ETA, axis=0)


def compute_expected_counts(
    counts: csr_array, document_topics: NDArray[np.float32], word_topics: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return n(d, w) P(z|d, w) summed over words, and over documents, in the shapes of the two arguments."""
    document_sums = np.zeros_like(document_topics)
    word_sums = np.zeros_like(word_topics)
    _accumulate_expected_counts(
        counts.indptr.astype(np.int64),
        counts.indices.astype(np.int32, copy=False),
        counts.data.astype(np.float32, copy=False),
        document_topics,
        word_topics,
        document_sums,
        word_sums,
    )
    return document_sums * document_topics, word_sums * word_topics


@numba.njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _accumulate_expected_counts(
    indptr: NDArray[np.int64],
    word_ids: NDArray[np.int32],
    counts: NDArray[np.float32],
    document_topics: NDArray[np.float32],
    word_topics: NDArray[np.float32],
    document_sums: NDArray[np.float32],
    word_sums: NDArray[np.float32],
) -> None:
    """Add n(d, w) / P(w|d) times P(w|z) to `document_sums`, and times P(z|d) to `word_sums`."""
    for document_id in range(len(indptr) - 1):
        document_row, document_sum_row = document_topics[document_id], document_sums[document_id]
        for index in range(indptr[document_id], indptr[document_id + 1]):
            word_row, word_sum_row = word_topics[word_ids[index]], word_sums[word_ids[index]]
            probability = np.float32(0)
            for z in range(len(document_row)):
                probability += document_row[z] * word_row[z]
            ratio = counts[index] / probability
            for z in range(len(document_row)):
                document_sum_row[z] += ratio * word_row[z]
            for z in range(len(document_row)):
                word_sum_row[z] += ratio * document_row[z]


def _normalize_counts(counts: NDArray[np.float32], axis: int) -> NDArray[np.float32]:
    totals = np.maximum(counts.sum(axis, keepdims=True), _MIN_PROBABILITY)
    return np.maximum(counts / totals, _MIN_PROBABILITY)


def _compute_geometric_mean(concentrations: NDArray[np.float32], axis: int) -> NDArray[np.float32]:
    """Return exp E[log p] under the Dirichlet distributions whose parameters lie along `axis`."""
    expected_logs = digamma(concentrations) - digamma(concentrations.sum(axis, keepdims=True))
    return np.maximum(np.exp(expected_logs), _MIN_PROBABILITY)
