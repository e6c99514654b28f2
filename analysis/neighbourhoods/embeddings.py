"""Embeddings of context features, by which two contexts can be compared even if they share no word.

A row of the embedding matrix consists of eight segments of equal width:
    0 to 2: the topic embedding, from co-occurrence within a context.
    3: the local embedding of a word, from the features within two tokens of its occurrences.
    4 to 7: positional embeddings. Each is the feature's contribution to the local embedding of an occurrence,
        when the feature is at offset -2, -1, +1 or +2 from that occurrence.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from sensegraph.analysis.embeddings.ppmi import center_embeddings, compute_ppmi
from sensegraph.analysis.linalg import (
    compute_converged_svd,
    compute_truncated_svd,
    drop_counts_below,
    normalize_rows,
)
lazy from sensegraph.analysis.embeddings.sparse_product import multiply_sparse_dense
lazy from sensegraph.utils.parallel import map_in_threads

_SEGMENT_COUNT = 8
_TOPIC_SEGMENT_COUNT = 3
_MIN_SEGMENT_WIDTH = 4
_MAX_SEGMENT_WIDTH = 64
# With more dimensions than the vocabulary supports, the SVD would overfit single contexts.
_WORDS_PER_DIMENSION = 100
# Shifted PPMI (Levy and Goldberg 2014) drops weak associations, which also makes the matrix much sparser.
_PPMI_SHIFT = 1.0
# A converged SVD of a matrix with this many entries takes about ten seconds.
_MAX_CONVERGED_ENTRY_COUNT = 5_000_000

# Unlike a field annotation, an alias is not resolved, so tagging does not import scipy.
type _SparseMatrix = sparse.csr_array


class CooccurrenceCounts(NamedTuple):
    """The training data of the embeddings. The first word_count features are the words of the vocabulary.

    Attributes:
        pair_counts: (word_count, word_count), upper triangle: the number of contexts containing both words.
        skipgram_counts: for distances 1 and 2, (feature_count, feature_count): how often the column's feature
            follows the row's.
        context_frequencies: (word_count,), the proportion of contexts containing each word.
        token_counts: (feature_count,), the number of tokens of each feature.
    """

    pair_counts: _SparseMatrix
    skipgram_counts: Sequence[_SparseMatrix]
    context_frequencies: NDArray[np.float64]
    token_counts: NDArray[np.int64]


class Embeddings(NamedTuple):
    """One row for each word or context. `topic` is three segments wide, and `local` is one."""

    topic: NDArray[np.float32]
    local: NDArray[np.float32]


def get_embedding_widths(embedding_matrix: NDArray[np.float32]) -> tuple[int, int]:
    """Return the number of dimensions of a topic embedding and of a local embedding."""
    segment_width = embedding_matrix.shape[1] // _SEGMENT_COUNT
    return _TOPIC_SEGMENT_COUNT * segment_width, segment_width


def get_context_topic_width(context_width: int) -> int:
    """Return the number of topic dimensions of a context: its topic embedding followed by its local one."""
    return context_width // (_TOPIC_SEGMENT_COUNT + 1) * _TOPIC_SEGMENT_COUNT


def extract_word_embeddings(embedding_matrix: NDArray[np.float32]) -> Embeddings:
    """Return the unit-norm embeddings of each feature, which are comparable to those of contexts."""
    topic_width, local_width = get_embedding_widths(embedding_matrix)
    return Embeddings(
        topic=normalize_rows(embedding_matrix[:, :topic_width]),
        local=embedding_matrix[:, topic_width : topic_width + local_width],
    )


def build_embedding_matrix(counts: CooccurrenceCounts, min_count: int, seed: int) -> NDArray[np.float32]:
    """Train the (feature_count, 8 * segment_width) matrix, ignoring pair counts below `min_count`."""
    word_count = len(counts.context_frequencies)
    segment_width = int(np.clip(word_count // _WORDS_PER_DIMENSION, _MIN_SEGMENT_WIDTH, _MAX_SEGMENT_WIDTH))
    tasks = (
        partial(_train_topic_segments, counts, min_count, _TOPIC_SEGMENT_COUNT * segment_width, seed),
        partial(_train_local_segments, counts, min_count, segment_width, seed),
    )
    topic_segments, local_segments = map_in_threads(lambda task: task(), tasks)
    topic_segments = np.pad(topic_segments, ((0, len(local_segments) - word_count), (0, 0)))
    return np.hstack([topic_segments, local_segments]).astype(np.float32)


def _compute_svd(
    ppmi: sparse.csr_array, dimension_count: int, iteration_count: int, seed: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Converge if that is cheap, and otherwise run `iteration_count` power iterations.

    The spectrum of PPMI is so flat that a few iterations leave a subspace that depends on `seed`, and on the
    order of the rows, which one new word shifts.
    """
    if ppmi.nnz <= _MAX_CONVERGED_ENTRY_COUNT:
        return compute_converged_svd(ppmi, dimension_count, seed)
    return compute_truncated_svd(ppmi, dimension_count, iteration_count, seed, multiply_sparse_dense)


def _compute_topic_ppmi(counts: CooccurrenceCounts, min_count: int) -> sparse.csr_array:
    # These are the largest matrices of a run, so each step rebinds `matrix` to release its predecessor.
    word_count = len(counts.context_frequencies)
    matrix = sum(
        (skipgrams[:word_count, :word_count] for skipgrams in counts.skipgram_counts),
        counts.pair_counts.astype(np.float32),
    )
    matrix = matrix + matrix.T
    totals = matrix.sum(axis=1, dtype=float)
    matrix = drop_counts_below(matrix, min_count)
    matrix = compute_ppmi(matrix, totals, totals)
    if word_count > _WORDS_PER_DIMENSION:
        matrix.data = np.maximum(matrix.data - _PPMI_SHIFT, 0)
        matrix.eliminate_zeros()
    return matrix


def _train_topic_segments(
    counts: CooccurrenceCounts, min_count: int, dimension_count: int, seed: int
) -> NDArray[np.floating]:
    """Return (word_count, dimension_count) centred embeddings, whose norms are IDF weights."""
    left_vectors, _ = _compute_svd(
        _compute_topic_ppmi(counts, min_count), dimension_count, iteration_count=2, seed=seed
    )
    embeddings = normalize_rows(left_vectors)
    idf_weights = np.log1p(1 / counts.context_frequencies) ** 1.5
    idf_weights /= np.average(idf_weights, weights=counts.context_frequencies)
    mean_embedding = np.average(embeddings, axis=0, weights=counts.context_frequencies * idf_weights)
    return center_embeddings(embeddings, mean_embedding) * idf_weights[:, None]


def _train_local_segments(
    counts: CooccurrenceCounts, min_count: int, segment_width: int, seed: int
) -> NDArray[np.floating]:
    """Return the local embeddings and the four positional ones, shape (feature_count, 5 * segment_width)."""
    word_count = len(counts.context_frequencies)
    totals = counts.token_counts + 1.0
    distance_1, distance_2 = counts.skipgram_counts
    ppmi_by_offset = [
        compute_ppmi(drop_counts_below(offset_counts[:word_count], min_count), totals[:word_count], totals)
        for offset_counts in (distance_2.T.tocsr(), distance_1.T.tocsr(), distance_1, distance_2)
    ]
    left_vectors, singular_values = _compute_svd(
        sparse.hstack(ppmi_by_offset, "csr"), segment_width, iteration_count=1, seed=seed
    )
    feature_weights = np.log(totals.sum() / totals)[:, None] ** 0.5
    left_2, left_1, right_1, right_2 = (
        normalize_rows(ppmi.T @ left_vectors / np.maximum(singular_values, 1e-6)) * feature_weights
        for ppmi in ppmi_by_offset
    )
    local_embeddings = np.pad(normalize_rows(left_vectors), ((0, len(totals) - word_count), (0, 0)))
    return np.hstack([local_embeddings, left_2 / 2, left_1, right_1, right_2 / 2])


def compute_collocation_ppmi(
    skipgram_counts: Sequence[sparse.csr_array], word_count: int, min_count: int
) -> sparse.csr_array:
    """Return the PPMI of words within two tokens of each other: (word_count, word_count), unit-norm rows."""
    counts = (skipgram_counts[0] + skipgram_counts[1])[:word_count, :word_count]
    counts = counts + counts.T
    totals = counts.sum(axis=1) + 1.0
    ppmi = compute_ppmi(drop_counts_below(counts, min_count), totals, totals)
    ppmi.data /= np.repeat(np.sqrt(ppmi.power(2).sum(axis=1)), np.diff(ppmi.indptr))
    return ppmi
