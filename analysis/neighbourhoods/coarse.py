"""The coarse senses of one lexeme.

Communities of its graph neighbours initialise many micro-clusters of occurrences, and similar micro-clusters
merge into topic clusters. The lexeme is a homonym if two topic clusters share no substitute. Topic clusters
that do share substitutes then merge into senses.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.clustering.agglomerative import cluster_agglomeratively, merge_into_clusters
from sensegraph.analysis.clustering.kmeans import (
    compute_centroids,
    find_nearest_centroids,
    run_spherical_kmeans,
)
from sensegraph.analysis.clustering.partitions import relabel_by_size, sum_by_cluster
from sensegraph.analysis.clustering.products import compute_cosines
from sensegraph.analysis.linalg import encode_one_hot, normalize_rows
from sensegraph.analysis.neighbourhoods.collocates import SINGLETON_PENALTY, compute_local_mutual_information
from sensegraph.analysis.neighbourhoods.embeddings import Embeddings
from sensegraph.analysis.neighbourhoods.features import CorpusStatistics, InductionInput, OccurrenceFeatures
from sensegraph.analysis.neighbourhoods.substitutability import compute_substitutability

_MAX_NEIGHBOR_COUNT = 150
_NEIGHBORS_PER_COMMUNITY = 12
_MAX_MICRO_CLUSTER_COUNT = 24
_OCCURRENCES_PER_MICRO_CLUSTER = 12
_KMEANS_ITERATION_COUNT = 4
# The weights in the similarity of two micro-clusters, where their topic embeddings have weight 1.
_LOCAL_WEIGHT = 0.6
_COLLOCATE_WEIGHT = 4.0
_SMALL_CLUSTER_BONUS = 0.3
# A smaller topic cluster cannot seed a sense, and is assigned to the most similar one.
# The proportion is of the word's occurrences in all parts of speech.
_MIN_SEED_PROPORTION = 0.03
_MIN_SEED_SIZE = 8
_SUBSTITUTABILITY_COLLOCATE_WEIGHT = 0.3
# Each pair is (small corpus, large corpus). Embeddings from a small corpus give higher similarities.
_TOPIC_MERGE_THRESHOLDS = (0.3, 0.28)
_HOMONYM_THRESHOLDS = (0.65, 0.55)
# Once a lexeme is known to be a homonym, weaker evidence separates its other topic clusters.
_HOMONYM_MERGE_MARGINS = (0.2, 0.33)
# Verbs and adjectives occur in many topics with one meaning, so splitting them needs more evidence.
_NON_NOUN_MARGIN = 0.12


class CoarseClustering(NamedTuple):
    """Occurrence i has the sense `sense_labels[micro_labels[i]]`.

    Attributes:
        micro_labels: the micro-cluster of each occurrence, shape (occurrence_count,).
        sense_labels: the sense of each micro-cluster, numbered by descending size.
        sense_separation: how distinct the two most frequent senses are, from 0 to 1.
    """

    micro_labels: NDArray[np.intp]
    sense_labels: NDArray[np.intp]
    sense_separation: float = 0


class _MicroClusters(NamedTuple):
    """`labels` has one element for each occurrence; the other fields have one row for each micro-cluster."""

    labels: NDArray[np.intp]
    sizes: NDArray[np.intp]
    embedding_sums: Embeddings
    collocate_similarities: NDArray[np.float32]
    similarities: NDArray[np.floating]


class _TopicClusters(NamedTuple):
    """The seeds are the topic clusters that are large enough to be a sense. They have the lowest labels.

    Attributes:
        labels: the topic cluster of each micro-cluster.
        seed_sizes: the number of occurrences in each seed, shape (seed_count,).
        seed_mixtures: (seed_count, micro_cluster_count), the proportion of a seed in each micro-cluster.
    """

    labels: NDArray[np.intp]
    seed_sizes: NDArray[np.floating]
    seed_mixtures: NDArray[np.float32]


def find_coarse_senses(
    lexeme: InductionInput,
    features: OccurrenceFeatures,
    vectors: NDArray[np.float32],
    statistics: CorpusStatistics,
) -> CoarseClustering:
    """Cluster the occurrences. `vectors` are their concatenated topic and local embeddings."""
    if len(features) < 2 * _MIN_SEED_SIZE or len(features.collocates.word_ids) < 2:
        return CoarseClustering(np.zeros(len(features), np.int64), np.zeros(1, np.int64))
    micro_clusters = _find_micro_clusters(lexeme, features, vectors, statistics)
    topic_clusters = _find_topic_clusters(lexeme, micro_clusters, statistics)
    single_sense = CoarseClustering(micro_clusters.labels, np.zeros_like(topic_clusters.labels))
    if len(topic_clusters.seed_sizes) < 2:
        return single_sense

    substitutability = _compare_seeds(lexeme, micro_clusters, topic_clusters, statistics)
    pos_margin = 0 if lexeme.is_noun else _NON_NOUN_MARGIN
    homonym_threshold = _interpolate_threshold(_HOMONYM_THRESHOLDS, statistics) - pos_margin
    if substitutability.min() >= homonym_threshold:
        return single_sense

    merge_threshold = (
        homonym_threshold + _interpolate_threshold(_HOMONYM_MERGE_MARGINS, statistics) - pos_margin
    )
    seed_senses = cluster_agglomeratively(
        substitutability,
        topic_clusters.seed_sizes,
        merge_threshold,
        min_cluster_count=2,
        use_complete_linkage=True,
    )
    sense_labels = _assign_micro_clusters(micro_clusters, topic_clusters, seed_senses)
    first_seed, second_seed = (topic_clusters.labels[sense_labels == label].min() for label in (0, 1))
    sense_separation = float(np.clip(1 - substitutability[first_seed, second_seed], 0, 1))
    return CoarseClustering(micro_clusters.labels, sense_labels, sense_separation)


def _interpolate_threshold(thresholds: tuple[float, float], statistics: CorpusStatistics) -> float:
    return thresholds[0] + statistics.corpus_size_factor * (thresholds[1] - thresholds[0])


def _compute_initial_centroids(
    lexeme: InductionInput, features: OccurrenceFeatures, statistics: CorpusStatistics
) -> NDArray[np.float32]:
    """Return the topic centroid of each community among the lexeme's most strongly associated neighbours.

    Neighbours come from the graph. If τ leaves too few, the collocates of the sampled occurrences are added.
    """
    word_ids = features.collocates.word_ids
    counts = np.bincount(features.collocates.word_indices).astype(np.float32)
    total_count = float(counts.sum())
    singleton_penalties = np.where(counts > 1, 1, SINGLETON_PENALTY)
    collocate_indices = word_ids[:-1].searchsorted(lexeme.neighbor_ids)
    is_collocate = word_ids[collocate_indices] == lexeme.neighbor_ids
    collocate_indices, edge_weights = collocate_indices[is_collocate], lexeme.edge_weights[is_collocate]
    # Edge weights cover the whole corpus, so they replace the sample's counts, rescaled to the same total.
    counts[collocate_indices] = edge_weights * counts[collocate_indices].sum() / max(edge_weights.sum(), 1)
    surprisal = statistics.surprisal[word_ids]
    scores = compute_local_mutual_information(counts, total_count, surprisal) * singleton_penalties

    community_count = min(max(len(features) // _OCCURRENCES_PER_MICRO_CLUSTER, 2), _MAX_MICRO_CLUSTER_COUNT)
    neighbor_count = min(_MAX_NEIGHBOR_COUNT, _NEIGHBORS_PER_COMMUNITY * community_count, len(scores))
    top_indices = np.flatnonzero(scores >= np.partition(scores, -neighbor_count)[-neighbor_count])
    top_indices = top_indices[np.argsort(-scores[top_indices], kind="stable")[:neighbor_count]]
    embeddings = statistics.word_embeddings.topic[word_ids[top_indices]]
    return compute_centroids(embeddings, merge_into_clusters(embeddings @ embeddings.T, community_count))


def _find_micro_clusters(
    lexeme: InductionInput,
    features: OccurrenceFeatures,
    vectors: NDArray[np.float32],
    statistics: CorpusStatistics,
) -> _MicroClusters:
    initial_centroids = _compute_initial_centroids(lexeme, features, statistics)
    initial_labels = find_nearest_centroids(features.embeddings.topic, initial_centroids)
    labels = run_spherical_kmeans(vectors, initial_labels, _KMEANS_ITERATION_COUNT)
    sizes = np.bincount(labels)
    topic_sums = sum_by_cluster(features.embeddings.topic, labels)
    local_sums = sum_by_cluster(features.embeddings.local, labels)
    mean_local_embedding = statistics.candidates_by_pos[lexeme.pos].mean_local_embedding
    collocate_similarities = compute_cosines(
        features.collocates.count_by_cluster(labels) * statistics.surprisal[features.collocates.word_ids]
    )
    similarities = (
        compute_cosines(topic_sums)
        + _LOCAL_WEIGHT
        * compute_cosines(local_sums - sizes[:, None].astype(np.float32) * mean_local_embedding)
        + _COLLOCATE_WEIGHT * collocate_similarities
    )
    similarities /= 1 + _LOCAL_WEIGHT + _COLLOCATE_WEIGHT
    return _MicroClusters(
        labels=labels,
        sizes=sizes,
        embedding_sums=Embeddings(topic_sums, local_sums),
        collocate_similarities=collocate_similarities,
        similarities=similarities,
    )


def _find_topic_clusters(
    lexeme: InductionInput, micro_clusters: _MicroClusters, statistics: CorpusStatistics
) -> _TopicClusters:
    labels = cluster_agglomeratively(
        micro_clusters.similarities,
        micro_clusters.sizes,
        _interpolate_threshold(_TOPIC_MERGE_THRESHOLDS, statistics),
        small_cluster_bonus=_SMALL_CLUSTER_BONUS,
    )
    sizes = np.bincount(labels, micro_clusters.sizes)
    min_seed_size = max(_MIN_SEED_PROPORTION * len(micro_clusters.labels) / lexeme.share, _MIN_SEED_SIZE)
    seed_count = np.count_nonzero(sizes >= min_seed_size)
    mixtures = encode_one_hot(labels) * micro_clusters.sizes / sizes[:, None]
    return _TopicClusters(labels, sizes[:seed_count], mixtures[:seed_count].astype(np.float32))


def _compare_seeds(
    lexeme: InductionInput,
    micro_clusters: _MicroClusters,
    topic_clusters: _TopicClusters,
    statistics: CorpusStatistics,
) -> NDArray[np.float32]:
    """Return substitutability plus collocate similarity: (seed_count, seed_count), inf on the diagonal."""
    topic_labels, seed_sizes, mixtures = topic_clusters
    occurrence_seeds = np.where(topic_labels < len(seed_sizes), topic_labels, -1)[micro_clusters.labels]
    centroids = Embeddings(
        topic=mixtures @ normalize_rows(micro_clusters.embedding_sums.topic),
        local=mixtures @ normalize_rows(micro_clusters.embedding_sums.local),
    )
    scores = compute_substitutability(lexeme, occurrence_seeds, centroids, statistics)
    scores += (
        _SUBSTITUTABILITY_COLLOCATE_WEIGHT * mixtures @ micro_clusters.collocate_similarities @ mixtures.T
    )
    return scores


def _assign_micro_clusters(
    micro_clusters: _MicroClusters, topic_clusters: _TopicClusters, seed_senses: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Give each micro-cluster the sense of its seed, or the most similar sense if it is in no seed."""
    topic_labels, seed_sizes, seed_mixtures = topic_clusters
    occurrence_counts = encode_one_hot(seed_senses) * seed_sizes @ seed_mixtures
    sense_mixtures = occurrence_counts / occurrence_counts.sum(axis=1, keepdims=True)
    nearest_senses = (sense_mixtures @ micro_clusters.similarities).argmax(axis=0)
    is_in_seed = topic_labels < len(seed_sizes)
    sense_labels = np.where(is_in_seed, seed_senses.take(topic_labels, mode="clip"), nearest_senses)
    return relabel_by_size(sense_labels, micro_clusters.sizes)
