"""JAIST-1's agglomerative clustering of instances (Shirai and Nakamura 2010, section 2.1.1)."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sensegraph.analysis.clustering.linkage import compute_average_linkage
from sensegraph.analysis.linalg import compute_gram_matrix, normalize_gram_matrix

#: The paper's N_c: clustering stops as soon as a cluster has more instances than this.
CLUSTER_SIZE_THRESHOLD = 5

# The distance between genres: large enough that any average that includes it exceeds 1.
_CANNOT_LINK_DISTANCE = 1e9


def cluster_instances(similarities: NDArray[np.float64], genres: Sequence[str]) -> list[list[int]]:
    """Merge by average linkage until a cluster exceeds CLUSTER_SIZE_THRESHOLD, and return instance indices.

    `similarities` has shape (instance_count, instance_count). Clusters of different genres, or with no
    positive similarity, are never merged.
    """
    clusters = {index: [index] for index in range(len(genres))}
    if len(genres) > 1:
        genre_ids = np.unique(genres, return_inverse=True)[1]
        distances = np.where(genre_ids == genre_ids[:, None], 1 - similarities, _CANNOT_LINK_DISTANCE)
        merges = compute_average_linkage(distances).tolist()
        for cluster_id, (first_id, second_id, distance, size) in enumerate(merges, len(genres)):
            if distance >= 1:
                break
            clusters[cluster_id] = sorted(clusters.pop(int(first_id)) + clusters.pop(int(second_id)))
            if size > CLUSTER_SIZE_THRESHOLD:
                break
    return sorted(clusters.values())


def compute_cohesiveness(gram_matrix: NDArray[np.float64]) -> float:
    """Equation 2, from the Gram matrix of one cluster's vectors, of shape (cluster_size, cluster_size)."""
    # These are the cosines to the centroid times its norm, which cancels in the ratio.
    scaled_cosines = gram_matrix.sum(1) / np.maximum(np.sqrt(gram_matrix.diagonal()), 1e-20)
    return float(scaled_cosines.mean() / scaled_cosines.max()) if scaled_cosines.max() > 0 else 0.0


def evaluate_clustering(clusters: Sequence[list[int]], gram_matrix: NDArray[np.float64]) -> float:
    """Equation 1: E(C). `gram_matrix` has shape (instance_count, instance_count)."""
    return sum(compute_cohesiveness(gram_matrix[np.ix_(indices, indices)]) for indices in clusters)


def select_best_clustering(
    vectors_by_type: Mapping[str, NDArray[np.float32] | csr_array], genres: Sequence[str]
) -> tuple[str, list[list[int]]]:
    """Cluster the rows of each matrix, and return the vector type and the clusters with the highest E(C)."""
    clusters_by_type = {}
    scores_by_type = {}
    for vector_type, vectors in vectors_by_type.items():
        gram_matrix = compute_gram_matrix(vectors)
        clusters_by_type[vector_type] = cluster_instances(normalize_gram_matrix(gram_matrix), genres)
        scores_by_type[vector_type] = evaluate_clustering(clusters_by_type[vector_type], gram_matrix)
    best_type = max(scores_by_type, key=lambda vector_type: scores_by_type[vector_type])
    return best_type, clusters_by_type[best_type]
