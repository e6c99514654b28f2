"""Spherical k-means, on explicit vectors or on their Gram matrix. Results are labelled by descending size."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sensegraph.analysis.clustering.partitions import relabel_by_size, sum_by_cluster
from sensegraph.analysis.clustering.products import compute_dot_products, compute_inverse_norm


@njit(cache=True, nogil=True)
def compute_centroids(vectors: NDArray[np.float32], labels: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return the unit-norm centroid of each cluster, shape (cluster_count, dimension_count)."""
    centroids = sum_by_cluster(vectors, labels)
    for label in range(len(centroids)):
        inverse_norm = compute_inverse_norm(centroids[label])
        for i in range(centroids.shape[1]):
            centroids[label, i] *= inverse_norm
    return centroids


@njit(cache=True, nogil=True)
def find_nearest_centroids(vectors: NDArray[np.float32], centroids: NDArray[np.float32]) -> NDArray[np.intp]:
    """Return the index of the first centroid that has the highest dot product with each row of `vectors`."""
    products = compute_dot_products(centroids, vectors)
    labels = np.zeros(len(vectors), np.intp)
    max_products = products[0].copy()
    for label in range(1, len(centroids)):
        for row in range(len(vectors)):
            labels[row] = label if products[label, row] > max_products[row] else labels[row]
            max_products[row] = max(max_products[row], products[label, row])
    return labels


def run_spherical_kmeans(
    vectors: NDArray[np.float32], labels: NDArray[np.intp], iteration_count: int
) -> NDArray[np.intp]:
    """Refine the initial `labels` by assigning each row of `vectors` to its most similar centroid."""
    for _ in range(iteration_count):
        previous_labels, labels = labels, find_nearest_centroids(vectors, compute_centroids(vectors, labels))
        if (labels == previous_labels).all():
            break
    return relabel_by_size(labels)


def run_kernel_kmeans(
    similarities: NDArray[np.float32], labels: NDArray[np.intp], iteration_count: int, min_cluster_size: float
) -> NDArray[np.intp]:
    """Run spherical k-means on the Gram matrix `similarities`, shape (item_count, item_count).

    Each iteration removes the clusters smaller than `min_cluster_size`, but always retains the largest.
    """
    for _ in range(iteration_count):
        sizes = np.bincount(labels)
        candidate_labels = np.flatnonzero(sizes >= min_cluster_size)
        if not len(candidate_labels):
            candidate_labels = np.array([sizes.argmax()])
        labels = reassign_to_centroids(similarities, labels, candidate_labels)
    return labels


def reassign_to_centroids(
    similarities: NDArray[np.float32], labels: NDArray[np.intp], candidate_labels: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Assign each item to the most similar centroid among the clusters `candidate_labels`."""
    indicators = (labels[:, None] == candidate_labels).astype(np.float32)
    dot_products = similarities @ indicators
    centroid_norms = np.sqrt((indicators * dot_products).sum(axis=0)).clip(min=1e-12)
    return relabel_by_size((dot_products / centroid_norms).argmax(axis=1))
