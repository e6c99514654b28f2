"""From the occurrences of one lexeme to its coarse and fine senses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.clustering.agglomerative import cluster_agglomeratively
from sensegraph.analysis.clustering.kmeans import find_nearest_centroids, run_spherical_kmeans
from sensegraph.analysis.clustering.partitions import sum_by_cluster
from sensegraph.analysis.clustering.products import compute_cosines
from sensegraph.analysis.neighbourhoods.coarse import find_coarse_senses
from sensegraph.analysis.neighbourhoods.collocates import select_keywords
from sensegraph.analysis.neighbourhoods.examples import build_example_mask, rank_examples
from sensegraph.analysis.neighbourhoods.features import (
    CorpusStatistics,
    InductionInput,
    OccurrenceFeatures,
    extract_occurrence_features,
)
from sensegraph.analysis.neighbourhoods.prototypes import (
    COARSE_NOUN_LOCAL_WEIGHT,
    DEFAULT_LOCAL_WEIGHT,
    build_prototypes,
    concatenate_weighted,
)

_MAX_FINE_CLUSTER_COUNT = 16
_OCCURRENCES_PER_FINE_CLUSTER = 25
_FINE_MERGE_THRESHOLD = 0.62
_SMALL_CLUSTER_BONUS = 0.5
_KMEANS_ITERATION_COUNT = 4
_KEYWORD_COUNT = 8


class InducedSense(NamedTuple):
    """One sense of a lexeme.

    Attributes:
        occurrence_indices: rows of `InductionInput.windows`, with the best examples first.
        keyword_ids: the word ids of its most distinctive collocates, in descending order.
        keyword_weights: the proportion of its occurrences that have each keyword.
        prototypes: shape (prototype_count, width + 1), or None if the sense has no sibling.
        parent_index: for a fine sense, the index of its coarse sense.
    """

    occurrence_indices: NDArray[np.intp]
    keyword_ids: list[int]
    keyword_weights: list[float]
    prototypes: NDArray[np.float32] | None = None
    parent_index: int | None = None


class InductionResult(NamedTuple):
    """`sense_separation` is how distinct the two most frequent coarse senses are, from 0 to 1."""

    coarse_senses: list[InducedSense]
    fine_senses: list[InducedSense]
    sense_separation: float


def induce_senses(lexeme: InductionInput, statistics: CorpusStatistics, seed: int) -> InductionResult:
    features = extract_occurrence_features(lexeme, statistics)
    local_weight = COARSE_NOUN_LOCAL_WEIGHT if lexeme.is_noun else DEFAULT_LOCAL_WEIGHT
    vectors = concatenate_weighted(*features.embeddings, local_weight)
    micro_labels, sense_labels, sense_separation = find_coarse_senses(lexeme, features, vectors, statistics)
    coarse_labels = sense_labels[micro_labels]
    is_preferred_example = build_example_mask(lexeme.windows)
    coarse_senses = _build_senses(features, coarse_labels, vectors, is_preferred_example, statistics)
    if len(coarse_senses) > 1:
        prototypes = _build_cluster_prototypes(features, micro_labels, vectors, local_weight)
        coarse_senses = [
            sense._replace(prototypes=prototypes[sense_labels == label])
            for label, sense in enumerate(coarse_senses)
        ]

    if local_weight != DEFAULT_LOCAL_WEIGHT:
        vectors = concatenate_weighted(*features.embeddings, DEFAULT_LOCAL_WEIGHT)
    fine_labels, parent_indices = _split_coarse_senses(vectors, coarse_labels, np.random.default_rng(seed))
    if len(parent_indices) == len(coarse_senses):
        fine_senses = [
            sense._replace(prototypes=None, parent_index=index) for index, sense in enumerate(coarse_senses)
        ]
    else:
        fine_senses = _assign_parents_and_prototypes(
            _build_senses(features, fine_labels, vectors, is_preferred_example, statistics),
            parent_indices,
            _build_cluster_prototypes(features, fine_labels, vectors, DEFAULT_LOCAL_WEIGHT),
        )
    return InductionResult(coarse_senses, fine_senses, sense_separation)


def _build_cluster_prototypes(
    features: OccurrenceFeatures, labels: NDArray[np.intp], vectors: NDArray[np.float32], local_weight: float
) -> NDArray[np.float32]:
    topic_width = features.embeddings.topic.shape[1]
    return build_prototypes(sum_by_cluster(vectors, labels), np.bincount(labels), topic_width, local_weight)


def _assign_parents_and_prototypes(
    senses: list[InducedSense], parent_indices: list[int], prototypes: NDArray[np.float32]
) -> list[InducedSense]:
    """Set each sense's parent and, if it has a sibling, its row of `prototypes`."""
    return [
        sense._replace(
            prototypes=prototypes[[index]] if parent_indices.count(parent_index) > 1 else None,
            parent_index=parent_index,
        )
        for index, (sense, parent_index) in enumerate(zip(senses, parent_indices, strict=True))
    ]


def _split_coarse_senses(
    vectors: NDArray[np.float32], coarse_labels: NDArray[np.intp], rng: np.random.Generator
) -> tuple[NDArray[np.int64], list[int]]:
    """Return the fine sense of each occurrence, and the coarse sense of each fine sense."""
    fine_labels = np.zeros(len(coarse_labels), np.int64)
    parent_indices: list[int] = []
    for coarse_label in range(coarse_labels.max() + 1):
        member_indices = np.flatnonzero(coarse_labels == coarse_label)
        proportion = len(member_indices) / len(coarse_labels)
        cluster_count = min(
            len(member_indices) // _OCCURRENCES_PER_FINE_CLUSTER,
            round(_MAX_FINE_CLUSTER_COUNT * proportion**0.5),
        )
        if cluster_count > 1:
            labels = _find_fine_clusters(vectors[member_indices], cluster_count, rng)
        else:
            labels = np.zeros(len(member_indices), np.int64)
        fine_labels[member_indices] = len(parent_indices) + labels
        parent_indices += [coarse_label] * (labels.max() + 1)
    return fine_labels, parent_indices


def _find_fine_clusters(
    vectors: NDArray[np.float32], max_cluster_count: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Run k-means from random centroids, then merge similar clusters."""
    initial_centroids = vectors[rng.choice(len(vectors), max_cluster_count, replace=False)]
    labels = run_spherical_kmeans(
        vectors, find_nearest_centroids(vectors, initial_centroids), _KMEANS_ITERATION_COUNT
    )
    merged_labels = cluster_agglomeratively(
        compute_cosines(sum_by_cluster(vectors, labels)),
        np.bincount(labels),
        _FINE_MERGE_THRESHOLD,
        small_cluster_bonus=_SMALL_CLUSTER_BONUS,
    )
    return run_spherical_kmeans(vectors, merged_labels[labels], iteration_count=1)


def _build_senses(
    features: OccurrenceFeatures,
    labels: NDArray[np.intp],
    vectors: NDArray[np.float32],
    is_preferred_example: NDArray[np.bool_],
    statistics: CorpusStatistics,
) -> list[InducedSense]:
    """Rank the occurrences and the keywords of each sense. The results have no prototypes and no parent."""
    word_ids = features.collocates.word_ids
    counts = features.collocates.count_by_cluster(labels)
    return [
        InducedSense(ranking, word_ids[columns].tolist(), (sense_counts[columns] / len(ranking)).tolist())
        for ranking, columns, sense_counts in zip(
            rank_examples(vectors, labels, is_preferred_example),
            select_keywords(counts, statistics.surprisal[word_ids], _KEYWORD_COUNT),
            counts,
            strict=True,
        )
    ]
