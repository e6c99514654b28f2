"""Coarse and fine clustering of one word's occurrences, from (n, n) cosine similarity matrices."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.clustering.agglomerative import merge_into_clusters
from sensegraph.analysis.clustering.kmeans import reassign_to_centroids, run_kernel_kmeans
from sensegraph.analysis.clustering.partitions import merge_best_pair, relabel_by_size
from sensegraph.analysis.linalg import encode_one_hot
from sensegraph.analysis.substitutes.similarities import SimilarityMatrix

#: One cluster label per occurrence, shape (n,).
type Partition = NDArray[np.intp]

#: Clusters whose centroids have at least this cosine similarity are merged into one coarse sense.
COARSE_MERGE_THRESHOLD = 0.70
# As fractions of the word's occurrences.
_MIN_COARSE_CLUSTER_FRACTION = 0.025
_MIN_FINE_CLUSTER_FRACTION = 0.005
_KMEANS_ITERATION_COUNT = 4

_GROUPS_PER_ROOT = 1.5
# The terms of the merge score of two fine clusters, besides their mean similarity.
_MERGE_BIAS = -0.165
# A loose cluster has a low similarity to everything, even to another part of its own sense.
_COHESION_EXPONENT = 0.25
_MIN_COHESION = 0.05
_WORD_MEAN_WEIGHT = -0.5
# Two large clusters are more probably two senses, and a word seldom has many senses.
_SHARE_WEIGHT = -0.1
_CLUSTER_COUNT_WEIGHT = 0.015


def find_coarse_clusters(
    substitute_similarities: SimilarityMatrix, similarities: SimilarityMatrix
) -> Partition:
    """Over-cluster by `substitute_similarities`, then merge clusters with similar centroids.

    `similarities` include the hidden states, which also reflect syntax, so only the merging uses them.
    """
    occurrence_count = len(similarities)
    labels = merge_into_clusters(substitute_similarities, round(occurrence_count**0.5))
    min_cluster_size = max(3, _MIN_COARSE_CLUSTER_FRACTION * occurrence_count)
    labels = run_kernel_kmeans(substitute_similarities, labels, _KMEANS_ITERATION_COUNT, min_cluster_size)
    while labels.max() > 0:
        cosines = estimate_centroid_cosines(similarities, labels)
        if cosines.max() < COARSE_MERGE_THRESHOLD:
            break
        labels = merge_best_pair(labels, cosines)
    return reassign_to_centroids(similarities, labels, np.arange(labels.max() + 1))


def find_fine_clusters(similarities: SimilarityMatrix) -> Partition:
    """Over-cluster by average linkage, then merge the best pair of clusters while its score is positive.

    In a small sample a single outlier can be a cluster, since a rare sense often has one occurrence.
    """
    labels = merge_into_clusters(similarities, round(_GROUPS_PER_ROOT * len(similarities) ** 0.5))
    is_large = np.bincount(labels) >= _MIN_FINE_CLUSTER_FRACTION * len(labels)
    if not is_large.all():
        labels = reassign_to_centroids(similarities, labels, np.flatnonzero(is_large))
    while labels.max() > 0:
        scores = score_merges(similarities, labels)
        if scores.max() < 0:
            break
        labels = merge_best_pair(labels, scores)
    return labels


def score_merges(similarities: SimilarityMatrix, labels: Partition) -> NDArray[np.float64]:
    """Return the (k, k) merge scores of k clusters, with minus infinity on the diagonal."""
    sizes, pair_sums = _sum_pair_similarities(similarities, labels)
    word_mean = max(pair_sums.sum() / (len(labels) * (len(labels) - 1)), _MIN_COHESION)
    # The mean similarity within a cluster is smoothed with one pair at the word's mean.
    cohesions = ((pair_sums.diagonal() + 2 * word_mean) / (sizes * (sizes - 1) + 2)).clip(min=_MIN_COHESION)
    scales = sizes * (cohesions / word_mean) ** _COHESION_EXPONENT
    scores: NDArray[np.float64] = (
        pair_sums / np.outer(scales, scales)
        + _WORD_MEAN_WEIGHT * word_mean
        + _SHARE_WEIGHT * np.sqrt(np.minimum.outer(sizes, sizes) / len(labels))
        + _CLUSTER_COUNT_WEIGHT * len(sizes)
        + _MERGE_BIAS
    )
    np.fill_diagonal(scores, -np.inf)
    return scores


def nest_clusters(fine_labels: Partition, coarse_labels: Partition) -> Partition:
    """Return `fine_labels`, with a new cluster for each coarse cluster that would lose most of its members.

    An occurrence is lost if the parent of its fine cluster is another coarse cluster.
    """
    is_lost = find_parents(fine_labels, coarse_labels)[fine_labels] != coarse_labels
    is_absorbed = 2 * np.bincount(coarse_labels, is_lost) > np.bincount(coarse_labels)
    is_moved = is_lost & is_absorbed[coarse_labels]
    return relabel_by_size(np.where(is_moved, fine_labels.max() + 1 + coarse_labels, fine_labels))


def find_parents(fine_labels: Partition, coarse_labels: Partition) -> Partition:
    """Return the most frequent coarse label in each fine cluster."""
    return (encode_one_hot(fine_labels) @ encode_one_hot(coarse_labels).T).argmax(axis=1)


def estimate_centroid_cosines(similarities: SimilarityMatrix, labels: Partition) -> NDArray[np.float64]:
    """Estimate the (k, k) cosines between the population centroids of k clusters, with -1 on the diagonal.

    Excluding self-similarities removes the sampling noise from a centroid's norm, which would otherwise bias
    the cosines of small clusters downwards.
    """
    sizes, pair_sums = _sum_pair_similarities(similarities, labels)
    mean_similarities = pair_sums.diagonal() / (sizes * (sizes - 1)).clip(min=1)
    norms = sizes * np.sqrt(mean_similarities.clip(min=1e-6))
    cosines: NDArray[np.float64] = pair_sums / np.outer(norms, norms)
    np.fill_diagonal(cosines, -1)
    return cosines


def _sum_pair_similarities(
    similarities: SimilarityMatrix, labels: Partition
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the (k,) cluster sizes, and the (k, k) sums over ordered pairs of different occurrences."""
    membership = encode_one_hot(labels)
    pair_sums = (membership @ similarities).astype(float) @ membership.T
    return np.bincount(labels).astype(float), pair_sums - np.diag(membership @ similarities.diagonal())
