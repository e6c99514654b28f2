"""Ranking the occurrences of each sense as examples: typical, of a readable length, and diverse."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sensegraph.analysis.clustering.kmeans import compute_centroids
from sensegraph.analysis.clustering.products import compute_dot_product

_CANDIDATE_COUNT = 12
_MIN_TOKEN_COUNT = 8
_MAX_TOKEN_COUNT = 36
_NEAR_DUPLICATE_THRESHOLD = 0.8


def build_example_mask(windows: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Return whether each window contains a whole context, whose length is in the range for examples."""
    token_counts = (windows >= 0).sum(axis=1, dtype=np.uint8)
    is_whole_context = (windows[:, 0] < 0) & (windows[:, -1] < 0)
    return is_whole_context & (token_counts >= _MIN_TOKEN_COUNT) & (token_counts <= _MAX_TOKEN_COUNT)


def rank_examples(
    vectors: NDArray[np.float32], labels: NDArray[np.intp], is_preferred: NDArray[np.bool_]
) -> list[NDArray[np.intp]]:
    """Return the row indices of each cluster, best first. Near-duplicates among the best are last."""
    scores = _compute_centroid_similarities(vectors, labels, compute_centroids(vectors, labels))
    order = np.lexsort((-scores - is_preferred, labels))
    ends = np.bincount(labels).cumsum().tolist()
    rankings = [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    for ranking in rankings:
        _demote_near_duplicates(ranking, vectors)
    return rankings


@njit(cache=True, nogil=True)
def _compute_centroid_similarities(
    vectors: NDArray[np.float32], labels: NDArray[np.intp], centroids: NDArray[np.float32]
) -> NDArray[np.float32]:
    similarities = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        similarities[row] = compute_dot_product(vectors[row], centroids[labels[row]])
    return similarities


@njit(cache=True, nogil=True)
def _demote_near_duplicates(ranking: NDArray[np.intp], vectors: NDArray[np.float32]) -> None:
    """Move each top-ranked row that is similar to a higher-ranked one to the end of `ranking`, in place."""
    candidates = ranking[:_CANDIDATE_COUNT].copy()
    norms = np.empty(len(candidates), np.float32)
    duplicate_count = 0
    for rank, row in enumerate(candidates):
        norms[rank] = np.sqrt(compute_dot_product(vectors[row], vectors[row]))
        for higher_rank in range(rank):
            dot_product = compute_dot_product(vectors[row], vectors[candidates[higher_rank]])
            if dot_product > _NEAR_DUPLICATE_THRESHOLD * norms[rank] * norms[higher_rank]:
                for index in range(rank - duplicate_count, len(ranking) - 1):
                    ranking[index] = ranking[index + 1]
                ranking[-1] = row
                duplicate_count += 1
                break
