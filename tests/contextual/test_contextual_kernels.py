"""The array kernels of the method `contextual`, against slow and obvious versions."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from sensegraph.analysis.contextual import budget, classifier
from sensegraph.loader.counting import segments

SEEDS = range(20)


def select_segments_slowly(segment_words, costs, candidates, prices, needs, remaining_budget):
    """The threshold greedy algorithm, which recomputes every gain in every pass."""
    selected = set()
    for pass_index in range(budget._MAX_PASS_COUNT):
        threshold = prices.max() * budget._THRESHOLD_DECAY**pass_index
        for segment in candidates:
            needed_words = [word for word in segment_words[segment] if word >= 0 and needs[word] > 0]
            gain = sum(prices[word] for word, _ in itertools.groupby(needed_words))
            is_affordable = costs[segment] <= remaining_budget
            if segment not in selected and is_affordable and gain / max(costs[segment], 16) >= threshold:
                selected.add(segment)
                remaining_budget -= costs[segment]
                for word in segment_words[segment]:
                    needs[word] -= word >= 0
    return selected


@pytest.mark.parametrize("seed", SEEDS)
def test_select_segments_equals_the_greedy_algorithm(seed):
    rng = np.random.default_rng(seed)
    word_count, type_count, segment_count = 12, 30, 40
    costs = rng.integers(1, 30, segment_count)
    offsets = np.cumulative_sum(costs, include_initial=True)
    type_ids = rng.integers(type_count, size=offsets[-1], dtype=np.int32)
    type_to_word = rng.integers(-word_count, word_count, type_count, dtype=np.int32).clip(min=-1)
    candidates = rng.permutation(segment_count)[:30]
    prices, needs = rng.uniform(0.01, 1, word_count), rng.integers(0, 12, word_count)
    token_budget = int(rng.integers(0, 400))
    expected_needs = needs.copy()
    segment_words = np.split(type_to_word[type_ids], offsets[1:-1])
    expected = select_segments_slowly(segment_words, costs, candidates, prices, expected_needs, token_budget)
    is_selected = budget.select_segments(
        type_ids, type_to_word, offsets, costs, candidates, prices, needs, token_budget
    )
    assert set(np.flatnonzero(is_selected)) == expected
    assert needs.tolist() == expected_needs.tolist()
    assert costs[is_selected].sum() <= token_budget


def split_into_segments_slowly(context_offsets):
    """Return the (start, end, read start, read end) of each segment."""
    rows = []
    for start, end in itertools.pairwise(context_offsets):
        part_count = math.ceil((end - start) / segments._MAX_SEGMENT_LENGTH)
        for part in range(part_count):
            part_start, part_end = (start + index * (end - start) // part_count for index in (part, part + 1))
            margin = segments._MARGIN_LENGTH
            rows.append((part_start, part_end, max(start, part_start - margin), min(end, part_end + margin)))
    return rows


@pytest.mark.parametrize("seed", SEEDS)
def test_split_into_segments_equals_a_loop_over_contexts(seed):
    max_length = segments._MAX_SEGMENT_LENGTH
    lengths = [0, 1, 7, max_length, max_length + 1, 2 * max_length, 500]
    context_offsets = np.cumsum([0, *np.random.default_rng(seed).choice(lengths, seed)])
    table = segments.split_into_segments(context_offsets)
    expected = split_into_segments_slowly(context_offsets)
    rows = zip(table.offsets[:-1], table.offsets[1:], table.read_starts, table.read_ends, strict=True)
    assert list(rows) == expected
    assert all(0 < end - start <= max_length for start, end, *_ in expected)
    assert table.get_segment_indices(np.arange(context_offsets[-1])).tolist() == [
        index for index, (start, end, *_) in enumerate(expected) for _ in range(start, end)
    ]


def order_by_variety_slowly(strata):
    sizes, seen_counts = Counter(strata), Counter()
    priorities = []
    for stratum in strata:
        rate = 1 if stratum < 0 else min(1, math.sqrt(0.02 * len(strata) / sizes[stratum]))
        priorities.append((seen_counts[stratum] + 0.5) / sizes[stratum] / rate)
        seen_counts[stratum] += 1
    return sorted(range(len(strata)), key=priorities.__getitem__)


@pytest.mark.parametrize("seed", SEEDS)
def test_order_by_variety_equals_a_loop_over_occurrences(seed):
    strata = np.random.default_rng(seed).geometric(0.3, 1 + 25 * seed) - 2
    assert budget.order_by_variety(strata).tolist() == order_by_variety_slowly(strata.tolist())


def test_prefix_of_the_order_overrepresents_rare_strata():
    strata = np.random.default_rng(0).permutation(np.repeat([5, 9, -1], [900, 50, 50]))
    counts = Counter(strata[budget.order_by_variety(strata)[:100]].tolist())
    assert min(counts[9], counts[-1]) > 10
    assert counts[5] > counts[9]


@pytest.mark.parametrize("has_emphasis", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_classifier_equals_the_normal_equations_of_ridge_regression(seed, has_emphasis):
    rng = np.random.default_rng(seed)
    row_count, label_count = rng.integers(5, 60), rng.integers(2, 5)
    features = classifier.prepare_features(rng.integers(-127, 128, (row_count, 20)))
    labels = rng.permutation(row_count) % label_count
    emphasis = rng.uniform(0.5, 10, row_count) if has_emphasis else np.ones(row_count)
    weighted_features = features.T.astype(float) * emphasis
    expected = np.linalg.solve(
        weighted_features @ features + classifier.ENCODER_RIDGE.penalty * np.eye(features.shape[1]),
        weighted_features @ np.eye(label_count)[labels],
    )
    weights = classifier.fit_classifier(features, labels, emphasis if has_emphasis else None)
    np.testing.assert_allclose(weights * classifier.ENCODER_RIDGE.temperature, expected.T, atol=1e-3)


def test_vectors_that_fit_no_sense_get_a_low_total_probability():
    rng = np.random.default_rng(0)
    centroids = rng.normal(0, 30, (3, 64))
    labels = np.arange(80) % 2
    features = classifier.prepare_features(centroids[labels] + rng.normal(0, 15, (80, 64)))
    typicality_weights = [classifier.fit_typicality(features[labels == label]) for label in range(2)]
    sense_vectors = np.hstack([typicality_weights, classifier.fit_classifier(features, labels)])
    probabilities = classifier.predict_probabilities(sense_vectors, centroids.round().astype(np.int8))
    assert probabilities[:2].diagonal().min() > 0.9
    assert probabilities[2].sum() < 0.1
