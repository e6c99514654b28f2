"""Whether other words can substitute for a lexeme in two of its topic clusters at once.

A monosemous word has topic clusters too: hotels in history, hotels in business. But "restaurant" is a
substitute in all contexts of "hotel", while no word substitutes for both a violin's bow and a ship's.
"""

import itertools

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.clustering.products import compute_dot_products
from sensegraph.analysis.neighbourhoods.contexts import WINDOW_RADIUS
from sensegraph.analysis.neighbourhoods.embeddings import Embeddings
from sensegraph.analysis.neighbourhoods.features import CorpusStatistics, InductionInput
from sensegraph.analysis.neighbourhoods.kernels import add_sparse_rows, average_top_minima, standardize_rows

# A substitute should also have a local embedding similar to that of the target word.
_TARGET_SIMILARITY_WEIGHT = 0.2
_COLLOCATION_RADIUS = 3
_COLLOCATION_COUNT_EXPONENT = 0.7
# Each cluster's scores are divided by the mean of this many of its highest.
_REFERENCE_SUBSTITUTE_COUNT = 20
_SHARED_SUBSTITUTE_COUNT = 3
_MIN_SUBSTITUTE_SCORE = 0.2


def compute_substitutability(
    lexeme: InductionInput, labels: NDArray[np.intp], centroids: Embeddings, statistics: CorpusStatistics
) -> NDArray[np.float32]:
    """Score each pair of clusters by its best shared substitutes; shape (cluster_count, cluster_count).

    The diagonal is infinite.
    A score near 1 means that they score as high in both clusters as each cluster's top substitutes.
    `labels` has the cluster of each occurrence, or -1, and `centroids` has one row for each cluster.
    """
    scores = _score_substitutes(lexeme, labels, centroids, statistics)
    for row in scores:
        row /= max(average_top_minima(row, row, _REFERENCE_SUBSTITUTE_COUNT), 1e-6)
    is_shared = (scores > _MIN_SUBSTITUTE_SCORE).sum(axis=0, dtype=np.uint8) > 1
    rows = list(scores.compress(is_shared, axis=1))
    substitutability = np.full((len(rows), len(rows)), np.inf, np.float32)
    for i, j in itertools.combinations(range(len(rows)), 2):
        score = average_top_minima(rows[i], rows[j], _SHARED_SUBSTITUTE_COUNT)
        substitutability[i, j] = substitutability[j, i] = score
    return substitutability


def _score_substitutes(
    lexeme: InductionInput, labels: NDArray[np.intp], centroids: Embeddings, statistics: CorpusStatistics
) -> NDArray[np.float32]:
    """Return (cluster_count, candidate_count) means of three z-scores: topic, local and collocation."""
    candidates = statistics.candidates_by_pos[lexeme.pos]
    target_embedding = statistics.word_embeddings.local[lexeme.word_id]
    scores = standardize_rows(compute_dot_products(centroids.topic, candidates.embeddings.topic))
    local_scores = standardize_rows(
        compute_dot_products(np.vstack([centroids.local, target_embedding]), candidates.embeddings.local)
    )
    collocation_scores = standardize_rows(_score_collocations(lexeme, labels, candidates.collocation_ppmi))
    scores += local_scores[:-1]
    scores += collocation_scores
    scores /= 3
    scores += _TARGET_SIMILARITY_WEIGHT * local_scores[-1]
    scores[:, candidates.word_ids == lexeme.word_id] = scores.min()
    return scores


def _score_collocations(
    lexeme: InductionInput, labels: NDArray[np.intp], ppmi: sparse.csr_array
) -> NDArray[np.float32]:
    """Sum each candidate's `ppmi` with the words near a cluster's occurrences."""
    word_count, candidate_count = ppmi.shape
    columns = slice(WINDOW_RADIUS - _COLLOCATION_RADIUS, WINDOW_RADIUS + _COLLOCATION_RADIUS + 1)
    feature_ids = lexeme.windows[:, columns]
    is_collocate = (feature_ids >= 0) & (feature_ids < word_count) & (feature_ids != lexeme.word_id)
    rows, positions = np.nonzero(is_collocate & (labels >= 0)[:, None])
    cluster_count = labels.max() + 1
    # In the order of words, a row of `ppmi` is still in the cache for the next cluster.
    flat_indices, counts = np.unique(
        feature_ids[rows, positions] * cluster_count + labels[rows], return_counts=True
    )
    word_ids, cluster_indices = np.divmod(flat_indices, cluster_count)
    weights = counts.astype(np.float32) ** _COLLOCATION_COUNT_EXPONENT
    scores = np.zeros((cluster_count, candidate_count), np.float32)
    add_sparse_rows(scores, cluster_indices, word_ids, weights, ppmi.indptr, ppmi.indices, ppmi.data)
    return scores
