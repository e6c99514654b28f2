"""The array operations of editing one lexeme: splitting, classifying and ranking its occurrences.

`vectors` (n, dimension) has one row per occurrence, and `labels` (n,) are integers.
"""

import numpy as np
from numpy.typing import NDArray
lazy from scipy.cluster import hierarchy

from sensegraph.analysis.contextual.classifier import (
    ENCODER_RIDGE,
    apply_softmax,
    fit_classifier,
    fit_typicality,
    prepare_features,
)
from sensegraph.analysis.linalg import encode_one_hot, normalize_rows

_KMEANS_ITERATION_COUNT = 10


def center_vectors(vectors: NDArray[np.number]) -> NDArray[np.float32]:
    """Return unit rows without the component that all occurrences of the lexeme share."""
    unit_vectors = normalize_rows(vectors.astype(np.float32))
    return normalize_rows(unit_vectors - unit_vectors.mean(axis=0))


def split_occurrences(vectors: NDArray[np.number], part_count: int) -> NDArray[np.intp]:
    """Return labels from 0 to `part_count` - 1, by Ward linkage and then spherical k-means."""
    unit_vectors = center_vectors(vectors)
    labels = hierarchy.cut_tree(hierarchy.ward(unit_vectors), part_count).ravel().astype(np.intp)
    for _ in range(_KMEANS_ITERATION_COUNT):
        new_labels = find_nearest_centroids(unit_vectors, labels, unit_vectors)
        if len(np.unique(new_labels)) < part_count:
            break
        labels = new_labels
    return labels


def find_nearest_centroids(
    vectors: NDArray[np.number], labels: NDArray[np.intp], queries: NDArray[np.number]
) -> NDArray[np.intp]:
    """Return the label whose centroid has the highest cosine to each of `queries`."""
    membership = encode_one_hot(labels)
    centroids = normalize_rows(membership @ normalize_rows(vectors.astype(np.float32)))
    return np.argmax(queries @ centroids.T, axis=1)


def classify_occurrences(
    vectors: NDArray[np.number],
    fine_labels: NDArray[np.intp],
    parent_labels: NDArray[np.intp],
    emphasis: NDArray[np.float64],
    queries: NDArray[np.number],
) -> NDArray[np.intp]:
    """Return each query's most probable fine label within its most probable coarse sense."""
    weights = fit_classifier(prepare_features(vectors), fine_labels, emphasis)
    probabilities = apply_softmax(prepare_features(queries) @ weights.T)
    best_parents = (probabilities @ np.eye(parent_labels.max() + 1)[parent_labels]).argmax(axis=1)
    return np.argmax(probabilities * (parent_labels == best_parents[:, None]), axis=1)


def rank_typicality(
    vectors: NDArray[np.number], labels: NDArray[np.intp], queries: NDArray[np.number]
) -> NDArray[np.float64]:
    """Return, for each query, the proportion of `vectors` that are further from their nearest centroid.

    A member is left out of its own centroid. Unlike a cosine, the result is comparable across methods.
    """
    unit_vectors = normalize_rows(vectors.astype(np.float32))
    sums = np.eye(labels.max() + 1, dtype=np.float32)[labels].T @ unit_vectors
    cosines = unit_vectors @ normalize_rows(sums).T
    own_centroids = normalize_rows(sums[labels] - unit_vectors)
    cosines[np.arange(len(labels)), labels] = np.einsum("ij,ij->i", unit_vectors, own_centroids)
    query_cosines = normalize_rows(queries.astype(np.float32)) @ normalize_rows(sums).T
    return np.sort(cosines.max(axis=1)).searchsorted(query_cosines.max(axis=1)) / len(labels)


def predict_left_out(vectors: NDArray[np.number], labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return (n, label_count) outputs of ridge regression, each from a fit to all other occurrences."""
    features = prepare_features(vectors)
    targets = np.eye(labels.max() + 1)[labels]
    inverse = np.linalg.inv(features @ features.T + ENCODER_RIDGE.penalty * np.eye(len(labels)))
    return targets - inverse @ targets / inverse.diagonal()[:, None]


def compute_certainties(vectors: NDArray[np.number], labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the leave-one-out probability of each occurrence's label, times its typicality."""
    probabilities = apply_softmax(predict_left_out(vectors, labels) / ENCODER_RIDGE.temperature)
    certainties = probabilities[np.arange(len(labels)), labels]
    for label in np.unique(labels):
        members = prepare_features(vectors[labels == label])
        certainties[labels == label] /= 1 + np.exp(-members @ fit_typicality(members))
    return certainties


def rank_by_similarity(vectors: NDArray[np.number], examples: NDArray[np.number]) -> NDArray[np.intp]:
    """Return the rows of `vectors` by descending similarity to the mean and the nearest of `examples`."""
    unit_vectors = center_vectors(np.vstack([examples, vectors]))
    similarities = unit_vectors[len(examples) :] @ unit_vectors[: len(examples)].T
    return np.argsort(-similarities.max(axis=1) - similarities.mean(axis=1), kind="stable")
