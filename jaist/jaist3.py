"""JAIST-3: JAIST-1 for new senses and for its most reliable clusters, JAIST-2 otherwise (section 2.3)."""

from collections.abc import Sequence

import numpy as np

from sensegraph.core.records import NEW_SENSE
from sensegraph.jaist.jaist1.sense_matching import MatchedCluster


def combine_labels(
    clusters: Sequence[MatchedCluster],
    jaist1_labels: Sequence[str],
    jaist2_labels: Sequence[str],
    reliable_cluster_count: int,
) -> list[str]:
    """Select the label of JAIST-1 or JAIST-2 for each instance. `reliable_cluster_count` is N_cl."""
    reliable_clusters = _sort_by_reliability(clusters)[:reliable_cluster_count]
    reliable_indices = {index for cluster in reliable_clusters for index in cluster.instance_indices}
    return [
        jaist1_label if jaist1_label == NEW_SENSE or index in reliable_indices else jaist2_label
        for index, (jaist1_label, jaist2_label) in enumerate(zip(jaist1_labels, jaist2_labels, strict=True))
    ]


def compute_cluster_gains(
    clusters: Sequence[MatchedCluster],
    jaist1_labels: Sequence[str],
    jaist2_labels: Sequence[str],
    gold_labels: Sequence[Sequence[str]],
) -> list[int]:
    """Return JAIST-1's correct labels minus JAIST-2's in each cluster, the most reliable cluster first."""
    return [
        sum(
            (jaist1_labels[index] in gold_labels[index]) - (jaist2_labels[index] in gold_labels[index])
            for index in cluster.instance_indices
            if jaist1_labels[index] != NEW_SENSE
        )
        for cluster in _sort_by_reliability(clusters)
    ]


def select_reliable_cluster_count(gains_by_word: Sequence[Sequence[int]]) -> int:
    """Return the smallest N_cl that maximises precision over all words, from `compute_cluster_gains`."""
    total_gains = np.zeros(max(map(len, gains_by_word), default=0) + 1, np.int64)
    for gains in gains_by_word:
        total_gains[1 : len(gains) + 1] += np.array(gains, np.int64)
    return int(total_gains.cumsum().argmax())


def _sort_by_reliability(clusters: Sequence[MatchedCluster]) -> list[MatchedCluster]:
    return sorted(clusters, key=lambda cluster: -cluster.similarity)
