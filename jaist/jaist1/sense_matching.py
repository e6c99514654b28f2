"""JAIST-1: each instance cluster is matched to a dictionary sense or classified as new (section 2.1.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sensegraph.analysis.linalg import normalize_rows
from sensegraph.core.records import NEW_SENSE
from sensegraph.jaist.data.features import build_count_matrix
from sensegraph.jaist.data.instances import TokenizedInstance
from sensegraph.jaist.jaist1.clustering import select_best_clustering
from sensegraph.jaist.jaist1.corpus_model import CorpusModel, compute_collocation_vectors

#: The paper's w_e: the weight of a word of an example, relative to a word of the definition.
EXAMPLE_WEIGHT = 2.0
#: The paper's γ: T_ns as a proportion of the lowest similarity in the development set (equations 5 and 6).
GAMMA = 0.95


class MatchedCluster(NamedTuple):
    """A cluster of instances, with the index of its most similar sense. `similarity` is the paper's MaxSim.

    `vector_type` names the vectors that were clustered. `is_out_of_vocabulary` means that the cluster, or
    every sense, has no word in the corpus vocabulary, so that a similarity of 0 is uninformative.
    """

    instance_indices: list[int]
    vector_type: str
    sense_index: int
    similarity: float
    is_out_of_vocabulary: bool = False

    def is_new(self, threshold: float) -> bool:
        return self.similarity < threshold and not self.is_out_of_vocabulary


def compute_sense_word_weights(
    corpus_model: CorpusModel,
    definitions: Sequence[TokenizedInstance],
    examples_by_sense: Sequence[Sequence[TokenizedInstance]],
) -> csr_array:
    """Return the word weights of equation 4, of shape (sense_count, word_count)."""
    definition_words = [_list_sense_words(definition) for definition in definitions]
    example_words = [
        [word for example in examples for word in _list_sense_words(example)]
        for examples in examples_by_sense
    ]
    definition_counts = build_count_matrix(definition_words, corpus_model.word_to_id)
    return definition_counts + EXAMPLE_WEIGHT * build_count_matrix(example_words, corpus_model.word_to_id)


def _list_sense_words(instance: TokenizedInstance) -> list[str]:
    """Return the content words in the window, or in the whole text if it has no target, like a definition."""
    return instance.get_content_words() if instance.has_target else instance.get_all_content_words()


def match_clusters(
    corpus_model: CorpusModel, instances: Sequence[TokenizedInstance], sense_word_weights: csr_array
) -> list[MatchedCluster]:
    """Cluster `instances`, and find each cluster's most similar sense. Ties select the lowest sense index."""
    association_vectors = corpus_model.compute_association_vectors(
        corpus_model.count_context_words(instances)
    )
    vectors_by_type = {
        "collocation": compute_collocation_vectors(instances),
        "context": corpus_model.compute_context_vectors(instances),
        "association": normalize_rows(association_vectors),
        "topic": corpus_model.compute_topic_vectors(instances),
    }
    vector_type, clusters = select_best_clustering(
        vectors_by_type, [instance.genre for instance in instances]
    )
    cluster_vectors = compute_cluster_vectors(association_vectors, clusters)
    sense_vectors = normalize_rows(corpus_model.compute_association_vectors(sense_word_weights))
    similarity_matrix = cluster_vectors @ sense_vectors.T
    return [
        MatchedCluster(
            instance_indices=instance_indices,
            vector_type=vector_type,
            sense_index=int(similarities.argmax()),
            similarity=float(similarities.max()),
            is_out_of_vocabulary=not (vector.any() and sense_word_weights.nnz),
        )
        for instance_indices, vector, similarities in zip(
            clusters, cluster_vectors, similarity_matrix, strict=True
        )
    ]


def compute_cluster_vectors(
    association_vectors: NDArray[np.float32], clusters: Sequence[list[int]]
) -> NDArray[np.float32]:
    """Equation 3: map vectors of shape (instance_count, word_count) to (cluster_count, word_count)."""
    return normalize_rows(np.stack([association_vectors[indices].sum(0) for indices in clusters]))


def fit_new_sense_threshold(clusters: Sequence[MatchedCluster], is_new: NDArray[np.bool_]) -> float:
    """Return T_ns from the development set's clusters. `is_new` has each instance's gold status.

    If any instance is new, T_ns is the lowest threshold with the highest accuracy; otherwise, equation 5.
    """
    sorted_clusters = sorted(
        (cluster for cluster in clusters if not cluster.is_out_of_vocabulary),
        key=lambda cluster: cluster.similarity,
    )
    if not sorted_clusters:
        return 0.0
    similarities = np.array([cluster.similarity for cluster in sorted_clusters])
    if not is_new.any():
        return float(similarities[0] * GAMMA)
    midpoints = (similarities[:-1] + similarities[1:]) / 2
    thresholds = np.concatenate([similarities[:1] * GAMMA, midpoints, similarities[-1:] / GAMMA])
    correct_count_deltas = [
        2 * is_new[cluster.instance_indices].sum() - len(cluster.instance_indices)
        for cluster in sorted_clusters
    ]
    cumulative_deltas = np.cumsum([0, *correct_count_deltas])
    return float(thresholds[cumulative_deltas[np.searchsorted(similarities, thresholds)].argmax()])


def assign_cluster_labels(
    clusters: Sequence[MatchedCluster], sense_labels: Sequence[str], threshold: float
) -> list[str]:
    """Return JAIST-1's label for each instance. `threshold` is T_ns."""
    index_to_label = {
        index: NEW_SENSE if cluster.is_new(threshold) else sense_labels[cluster.sense_index]
        for cluster in clusters
        for index in cluster.instance_indices
    }
    return [index_to_label[index] for index in range(len(index_to_label))]
