"""Fuzzy NMI and fuzzy B-cubed. A row is one instance's dict from label to weight."""

import math
import random
import tracemalloc
from collections import Counter

import numpy as np
import pytest

from sensegraph.analysis.scores import fuzzy
from sensegraph.analysis.scores.fuzzy import compute_fuzzy_bcubed, compute_fuzzy_nmi
from sensegraph.analysis.scores.labelings import Labeling


def create_labeling(rows):
    return Labeling.from_weighted_labels(list(row.items()) for row in rows)


def create_hard_labeling(labels):
    return create_labeling({label: 1} for label in labels)


def create_random_rows(rng, instance_count, label_count, min_row_length):
    weights = rng.choice([[1], [0, 1, 2, 5, 10], [rng.random() for _ in range(9)]])
    row_lengths = [rng.randint(min_row_length, 3) for _ in range(instance_count)]
    return [
        {str(label): rng.choice(weights) for label in rng.sample(range(label_count), row_length)}
        for row_length in row_lengths
    ]


def normalize_weights(rows, instance_count):
    """Scale each row to a maximum of 1, and pad with empty rows to `instance_count`."""
    rows = [{label: weight / (max(row.values()) or 1) for label, weight in row.items()} for row in rows]
    return rows + [{}] * (instance_count - len(rows))


def compute_reference_bcubed(gold, key):
    def compute_agreement(row, other_row):
        return sum(1 - abs(row[label] - other_row[label]) for label in row.keys() & other_row.keys())

    def generate_pair_scores(rows, other_rows):
        for i, row in enumerate(rows):
            paired_indices = [j for j in range(len(rows)) if j != i and row.keys() & rows[j].keys()]
            for j in paired_indices:
                if agreement := compute_agreement(row, rows[j]):
                    other_agreement = compute_agreement(other_rows[i], other_rows[j])
                    yield min(agreement, other_agreement) / agreement / len(paired_indices)

    senses, clusters = normalize_weights(gold, len(key)), normalize_weights(key, len(key))
    precision = sum(generate_pair_scores(senses, clusters)) / len(gold)
    recall = sum(generate_pair_scores(clusters, senses)) / len(gold)
    return precision, recall


def compute_reference_nmi(gold, key):
    def build_columns(rows):
        normalized_rows = normalize_weights(rows, len(key))
        return [[row.get(label, 0) for row in normalized_rows] for label in set().union(*rows)]

    def compute_entropy_term(count):
        return -count / len(key) * math.log(count / len(key)) if count else 0

    def compute_entropy(*columns):
        bins = [[sum(degree > edge / 10 for edge in range(1, 10)) for degree in column] for column in columns]
        return sum(map(compute_entropy_term, Counter(zip(*bins, strict=True)).values()))

    def compute_mutual_information(x, y):
        counts = Counter((a > 0, b > 0) for a, b in zip(x, y, strict=True))
        matching_entropy = compute_entropy_term(counts[1, 1]) + compute_entropy_term(counts[0, 0])
        if matching_entropy < compute_entropy_term(counts[1, 0]) + compute_entropy_term(counts[0, 1]):
            return 0
        return compute_entropy(x) + compute_entropy(y) - compute_entropy(x, y)

    def sum_best_matches(columns, other_columns):
        return sum(max(compute_mutual_information(x, y) for y in other_columns) for x in columns)

    senses, clusters = build_columns(gold), build_columns(key)
    max_entropy = max(sum(map(compute_entropy, senses)), sum(map(compute_entropy, clusters)))
    return (sum_best_matches(senses, clusters) + sum_best_matches(clusters, senses)) / 2 / max_entropy


def test_bcubed_matches_worked_example():
    # Per-instance precision is 1/2, 1/2, 0 and 0 (a singleton sense). Per-instance recall is 1, 1, 0 and 0.
    scores = compute_fuzzy_bcubed(create_hard_labeling("aaab"), create_hard_labeling("xxyy"))
    assert scores == pytest.approx((1 / 4, 1 / 2))


def test_weights_are_normalized_by_instance_maximum():
    key = create_labeling([{"x": 8, "y": 2}, {"y": 3}])
    assert compute_fuzzy_bcubed(create_hard_labeling("aa"), key) == pytest.approx((1 / 4, 1))


@pytest.mark.parametrize(("labels", "expected"), [("xxyy", 1), ("xyxy", 0), ("xxxx", 0)])
def test_nmi_is_one_for_identical_and_zero_for_independent_clusters(labels, expected):
    assert compute_fuzzy_nmi(create_hard_labeling("aabb"), create_hard_labeling(labels)) == pytest.approx(
        expected
    )


def test_nmi_does_not_match_cluster_with_its_complement():
    # Cluster x matches sense a exactly, and is the complement of sense b.
    key = create_labeling([{"x": 1}, {"x": 1}, {}, {}])
    assert compute_fuzzy_nmi(create_hard_labeling("aabb"), key) == pytest.approx(1 / 2)


def test_unlabelled_word_scores_zero():
    gold, key = create_hard_labeling("aa"), create_labeling([{}, {}])
    assert (compute_fuzzy_nmi(gold, key), *compute_fuzzy_bcubed(gold, key)) == (0, 0, 0)


@pytest.mark.parametrize("block_size", [1, 100, 1 << 17])
@pytest.mark.parametrize("seed", range(25))
def test_fuzzy_measures_match_reference(seed, block_size, monkeypatch):
    monkeypatch.setattr(fuzzy, "_BLOCK_SIZE", block_size)
    rng = random.Random(seed)
    gold_rows = create_random_rows(rng, rng.randint(5, 30), 4, min_row_length=1)
    instance_count = len(gold_rows) + rng.choice([0, 4])
    key_rows = create_random_rows(rng, instance_count, rng.choice([3, 6, 40]), min_row_length=0)
    gold, key = create_labeling(gold_rows), create_labeling(key_rows)
    assert compute_fuzzy_bcubed(gold, key) == pytest.approx(compute_reference_bcubed(gold_rows, key_rows))
    assert compute_fuzzy_nmi(gold, key) == pytest.approx(compute_reference_nmi(gold_rows, key_rows))


@pytest.mark.parametrize(("cluster_count", "expected_bcubed"), [(20, (2499 / 4999, 1)), (50_000, (0, 0))])
def test_peak_memory_is_bounded_for_many_instances(cluster_count, expected_bcubed):
    instance_indices = np.arange(50_000)
    gold = Labeling.from_cluster_ids(instance_indices % 10)
    key = Labeling.from_cluster_ids(instance_indices % cluster_count)
    tracemalloc.start()
    bcubed = compute_fuzzy_bcubed(gold, key)
    compute_fuzzy_nmi(gold, key)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 100e6
    assert bcubed == pytest.approx(expected_bcubed)
