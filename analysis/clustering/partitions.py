"""Operations on a partition, represented as one cluster label for each item."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


def relabel_by_size(
    labels: NDArray[np.intp], weights: NDArray[np.integer | np.floating] | None = None
) -> NDArray[np.intp]:
    """Renumber the clusters consecutively from 0, by descending size or total of item `weights`."""
    return (-np.bincount(labels, weights)).argsort(kind="stable").argsort()[labels]


def merge_best_pair(labels: NDArray[np.intp], scores: NDArray[np.floating]) -> NDArray[np.intp]:
    """Merge the two clusters that have the highest of the (k, k) `scores`, and relabel by size."""
    target_label, source_label = np.unravel_index(scores.argmax(), scores.shape)
    return relabel_by_size(np.where(labels == source_label, target_label, labels))


@njit(cache=True, nogil=True)
def sum_by_cluster(vectors: NDArray[np.floating], labels: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return the sum of each cluster's rows of `vectors`, shape (cluster_count, dimension_count)."""
    cluster_sums = np.zeros((labels.max() + 1, vectors.shape[1]), np.float32)
    for item_index in range(len(labels)):
        cluster_sum = cluster_sums[labels[item_index]]
        vector = vectors[item_index]
        for i in range(len(cluster_sum)):
            cluster_sum[i] += vector[i]
    return cluster_sums
