"""Agglomerative clustering of weighted items into a flat partition, labelled by descending size."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sensegraph.analysis.clustering.partitions import relabel_by_size


def cluster_agglomeratively(
    similarities: NDArray[np.floating],
    sizes: NDArray[np.integer | np.floating],
    min_similarity: float = -np.inf,
    min_cluster_count: int = 1,
    small_cluster_bonus: float = 0,
    use_complete_linkage: bool = False,
) -> NDArray[np.intp]:
    """Merge the most similar pair of clusters until a stopping condition holds; return each item's label.

    Args:
        similarities: symmetric, shape (item_count, item_count).
        sizes: the weight of each item, shape (item_count,).
        min_similarity: stop when no pair of clusters is this similar.
        min_cluster_count: stop when this many clusters remain.
        small_cluster_bonus: divided by the square root of the smaller cluster's size and added to the
            similarity of a pair. A small cluster has a noisy centroid, which lowers all its similarities.
        use_complete_linkage: whether to use complete linkage instead of average linkage.
    """
    labels = _merge_clusters(
        similarities.astype(float),
        sizes.astype(float),
        float(min_similarity),
        min_cluster_count,
        float(small_cluster_bonus),
        use_complete_linkage,
    )
    return relabel_by_size(labels, sizes)


def merge_into_clusters(similarities: NDArray[np.floating], cluster_count: int) -> NDArray[np.intp]:
    """Merge items of equal weight by average linkage until at most `cluster_count` clusters remain."""
    return cluster_agglomeratively(similarities, np.ones(len(similarities)), min_cluster_count=cluster_count)


@njit(cache=True, nogil=True)
def _merge_clusters(
    similarities: NDArray[np.float64],
    sizes: NDArray[np.float64],
    min_similarity: float,
    min_cluster_count: int,
    small_cluster_bonus: float,
    use_complete_linkage: bool,
) -> NDArray[np.intp]:
    """Label each item with the index of its cluster's root item. Overwrites `similarities` and `sizes`."""
    item_count = len(sizes)
    labels = np.arange(item_count)
    nearest_indices = np.full(item_count, -1)
    nearest_scores = np.full(item_count, -np.inf)
    bonuses = small_cluster_bonus / np.sqrt(sizes)
    # A similarity of -inf excludes an item itself and the merged items, without a branch in the search.
    for i in range(item_count):
        similarities[i, i] = -np.inf
    for _ in range(item_count - min_cluster_count):
        target = 0
        for i in range(item_count):
            if nearest_indices[i] < 0 and labels[i] == i:
                nearest_scores[i] = -np.inf
                for j in range(item_count):
                    score = similarities[i, j] + max(bonuses[i], bonuses[j])
                    if score > nearest_scores[i]:
                        nearest_scores[i] = score
                        nearest_indices[i] = j
            if nearest_scores[i] > nearest_scores[target]:
                target = i
        if nearest_scores[target] < min_similarity:
            break
        source = nearest_indices[target]
        merged_size = sizes[target] + sizes[source]
        for i in range(item_count):
            if use_complete_linkage:
                similarity = min(similarities[target, i], similarities[source, i])
            else:
                total = sizes[target] * similarities[target, i] + sizes[source] * similarities[source, i]
                similarity = total / merged_size
            similarities[target, i] = similarities[i, target] = similarity
            similarities[i, source] = -np.inf
            # A merge never raises a similarity, so every other cached nearest neighbour stays valid.
            if nearest_indices[i] == target or nearest_indices[i] == source:
                nearest_indices[i] = -1
            if labels[i] == source:
                labels[i] = target
        sizes[target] = merged_size
        bonuses[target] = small_cluster_bonus / np.sqrt(merged_size)
        nearest_scores[source] = -np.inf
    return labels
