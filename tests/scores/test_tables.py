"""The measures of a contingency table."""

import statistics
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from sklearn import metrics

from sensegraph.analysis.scores import tables

MEASURES = [
    tables.v_measure,
    tables.paired_f,
    tables.adjusted_rand,
    tables.purity,
    tables.inverse_purity,
    tables.bcubed_f,
]


def create_random_labels(seed):
    """Return the sense ids and the cluster ids of the same instances."""
    rng = np.random.default_rng(seed)
    instance_count = rng.integers(1, 30)
    sense_ids = rng.integers(rng.integers(1, 6), size=instance_count)
    cluster_ids = rng.integers(rng.integers(1, 20), size=instance_count)
    return sense_ids, cluster_ids


def compute_reference_pairs(labels):
    """Return the index pairs with equal labels, and a 1-tuple for each singleton."""
    label_counts = Counter(labels)
    singletons = {(i,) for i, label in enumerate(labels) if label_counts[label] == 1}
    return singletons | {(i, j) for i, j in combinations(range(len(labels)), 2) if labels[i] == labels[j]}


def test_measures_match_worked_example():
    table = np.array([[3, 0], [1, 2]])
    # Of 15 pairs, 3 + 3 share a sense, 6 + 1 share a cluster, and 3 + 1 share both.
    assert tables.paired_f(table) == pytest.approx(2 * 4 / (6 + 7))
    assert tables.adjusted_rand(table) == pytest.approx((4 - 2.8) / (6.5 - 2.8))
    assert tables.purity(table) == tables.inverse_purity(table) == pytest.approx(5 / 6)
    # In bits, the entropies are 1 (senses), 0.9183 (clusters) and 1.4591 (joint).
    assert tables.v_measure(table) == pytest.approx(2 * 0.4592 / 1.9183, abs=1e-4)


def test_single_cluster_has_exactly_zero_v_measure_and_ari():
    table = np.array([[7], [3], [1]])
    assert (tables.v_measure(table), tables.adjusted_rand(table)) == (0, 0)
    assert (tables.purity(table), tables.inverse_purity(table)) == (7 / 11, 1)


def test_paired_f_counts_singleton_as_one_pair():
    assert tables.paired_f(np.array([[1, 1, 0], [0, 0, 1]])) == pytest.approx(2 * 1 / (2 + 3))


@pytest.mark.parametrize("seed", range(60))
def test_measures_match_sklearn_and_reference(seed):
    senses, clusters = create_random_labels(seed)
    table = tables.contingency(senses, clusters)
    assert tables.v_measure(table) == pytest.approx(metrics.v_measure_score(senses, clusters), abs=1e-12)
    assert tables.adjusted_rand(table) == pytest.approx(metrics.adjusted_rand_score(senses, clusters))
    sense_pairs, cluster_pairs = compute_reference_pairs(senses), compute_reference_pairs(clusters)
    expected_paired_f = 2 * len(sense_pairs & cluster_pairs) / (len(sense_pairs) + len(cluster_pairs))
    assert tables.paired_f(table) == pytest.approx(expected_paired_f)
    majority_count = sum(max(Counter(senses[clusters == cluster]).values()) for cluster in set(clusters))
    assert tables.purity(table) == pytest.approx(majority_count / len(senses))


@pytest.mark.parametrize("seed", range(20))
def test_bcubed_matches_its_definition_over_instances(seed):
    senses, clusters = create_random_labels(seed)
    instances = list(zip(senses, clusters, strict=True))
    precision = np.mean([np.mean(senses[clusters == cluster] == sense) for sense, cluster in instances])
    recall = np.mean([np.mean(clusters[senses == sense] == cluster) for sense, cluster in instances])
    table = tables.contingency(senses, clusters)
    actual = tables.bcubed_precision(table), tables.bcubed_recall(table), tables.bcubed_f(table)
    assert actual == pytest.approx((precision, recall, statistics.harmonic_mean([precision, recall])))


@pytest.mark.parametrize("measure", MEASURES)
def test_batch_of_padded_tables_matches_individual_scores(measure):
    unpadded_tables = [tables.contingency(*create_random_labels(seed)) for seed in range(12)]
    batch = np.array([np.pad(table, [(0, 20 - size) for size in table.shape]) for table in unpadded_tables])
    expected = np.stack([measure(table) for table in unpadded_tables])
    assert measure(batch.reshape(3, 4, 20, 20)).ravel() == pytest.approx(expected)
