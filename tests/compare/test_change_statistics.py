"""The statistics of `compare`, against reference implementations and their nominal error rates."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from sensegraph.analysis.change import divergence
from sensegraph.analysis.change.divergence import GroupedSample, compute_divergences, list_contrasts
from sensegraph.analysis.change.drift import estimate_drift, remove_drift
from sensegraph.analysis.change.proportions import compute_keyness, estimate_proportions
from sensegraph.analysis.change.significance import PermutationTest, adjust_p_values, run_tests
from sensegraph.analysis.change.similarity import compute_similarities, find_candidates
from sensegraph.comparison.lexemes import Lexeme, compare_categories
from sensegraph.comparison.scoring import measure_difference, measure_shift

TWO_GROUPS = list_contrasts(2, is_ordered=False)


def create_sample(group_ids, document_ids=None):
    document_ids = np.arange(len(group_ids)) if document_ids is None else document_ids
    return GroupedSample(np.array(group_ids), np.array(document_ids), np.ones(len(group_ids)))


def create_test(labels, sample):
    features = np.eye(max(labels) + 1, dtype=np.float32)[labels]
    return PermutationTest(features - features.mean(axis=0), sample)


def measure_labels(labels, sample, contrasts=TWO_GROUPS):
    return measure_difference(
        sample, [Lexeme(np.arange(len(labels)), compare_categories(np.array(labels)))], contrasts
    )


@pytest.mark.parametrize("seed", range(3))
def test_divergence_of_categories_approaches_jensen_shannon_divergence(seed):
    rng = np.random.default_rng(seed)
    counts = rng.multinomial(400, rng.dirichlet([2] * 3, 2))
    labels = np.repeat([0, 1, 2] * 2, counts.ravel())
    [actual] = compute_divergences(
        compare_categories(labels), create_sample([0] * 400 + [1] * 400), TWO_GROUPS
    )
    assert actual == pytest.approx(jensenshannon(*counts, base=2) ** 2, abs=0.012)


def test_divergence_of_equal_distributions_is_not_biased_upwards():
    rng = np.random.default_rng(0)
    sample = create_sample([0] * 15 + [1] * 45)
    values = [
        compute_divergences(compare_categories(rng.integers(4, size=60)), sample, TWO_GROUPS)
        for _ in range(200)
    ]
    assert -0.08 < np.mean(values) < 0.005


def test_sense_of_one_document_is_neither_scored_nor_significant():
    labels = [0] * 50 + [1] * 30
    groups = [0] * 40 + [1] * 40
    spread = measure_labels(labels, create_sample(groups))
    burst = measure_labels(labels, create_sample(groups, [*range(50), *[50] * 30]))
    assert burst.score < 0.3 < 0.6 < spread.score
    assert run_tests([spread.test], 0.001) <= 0.001 and run_tests([burst.test], 0.001) > 0.05


def test_change_of_part_of_speech_is_a_shift_and_has_no_score():
    pos = np.array(["n"] * 45 + ["v"] * 15 + ["n"] * 15 + ["v"] * 45)
    sample = create_sample([0] * 60 + [1] * 60)
    lexemes = [Lexeme(np.flatnonzero(pos == code), np.ones((60, 60), np.float32)) for code in "nv"]
    difference = measure_difference(sample, lexemes, TWO_GROUPS)
    assert difference.score < 0.01 and run_tests([difference.test], 0.01) == 1
    assert measure_shift(sample, pos, TWO_GROUPS) == pytest.approx(0.5)


def test_sparse_periods_are_pooled():
    groups = np.repeat(range(4), divergence.MIN_OCCURRENCE_COUNT - 1)
    assert not divergence.build_usable_mask(groups, list_contrasts(4, is_ordered=False)).any()
    difference = measure_labels(groups // 2, create_sample(groups), list_contrasts(4, is_ordered=True))
    assert difference.contrast.tolist() == [[True, True, False, False], [False, False, True, True]]


def test_p_value_equals_that_of_exhaustive_permutation():
    rng = np.random.default_rng(1)
    documents = np.repeat(range(9), rng.integers(1, 6, 9))
    values = (rng.normal(size=len(documents)) + (documents < 4)).astype(np.float32)
    values -= values.mean()

    def compute_statistic(first_documents):
        mask = np.isin(documents, first_documents)
        return sum(values[side].sum() ** 2 / side.sum() for side in (mask, ~mask))

    statistics = np.array([compute_statistic(subset) for subset in itertools.combinations(range(9), 4)])
    test = PermutationTest(values[:, None], create_sample(documents >= 4, documents))
    labels = rng.permuted(np.tile(np.arange(9) >= 4, (20_000, 1)), axis=1).astype(int)
    estimate = np.mean(test._compute_statistics(labels) >= test._threshold)
    assert estimate == pytest.approx(np.mean(statistics >= statistics[0] - 1e-5), abs=0.01)


def test_false_positive_rate_holds_for_correlated_occurrences():
    rng = np.random.default_rng(0)
    documents = np.repeat(range(20), 8)
    tests = [
        create_test(rng.integers(2, size=20)[documents], create_sample(documents // 10, documents))
        for _ in range(200)
    ]
    p_values = run_tests(tests, 0.005)
    assert np.mean(p_values <= 0.05) <= 0.08 and adjust_p_values(p_values).min() > 0.05


def test_one_change_among_many_words_gets_enough_permutations():
    rng = np.random.default_rng(0)
    sample = create_sample([0] * 20 + [1] * 20)
    tests = [create_test(labels, sample) for labels in [sample.group_ids, *rng.integers(2, size=(299, 40))]]
    assert np.flatnonzero(adjust_p_values(run_tests(tests, 0.005)) <= 0.05).tolist() == [0]
    assert tests[0].permutation_count > 6000 and np.median([test.permutation_count for test in tests]) == 200


def test_q_values_equal_those_of_scipy():
    p_values = np.random.default_rng(0).random(50) ** 3
    assert adjust_p_values(p_values) == pytest.approx(stats.false_discovery_control(p_values))


@pytest.mark.parametrize(("count", "total"), [(0, 20), (7, 30), (12, 12)])
def test_interval_of_one_document_is_wilson_interval(count, total):
    labels = (np.arange(total) < count).astype(int)
    _, lower, upper = estimate_proportions(labels, 2, create_sample([0] * total, [0] * total))
    expected = stats.binomtest(count, total).proportion_ci(method="wilson")
    assert (lower[1], upper[1]) == pytest.approx(expected, abs=1e-4)


def test_interval_covers_share_under_cluster_sampling():
    rng = np.random.default_rng(0)
    documents = np.repeat(range(25), 8)
    cover_count = 0
    for _ in range(300):
        labels = (rng.random(200) < rng.beta(0.3, 0.7, 25)[documents]).astype(int)
        _, lower, upper = estimate_proportions(labels, 2, create_sample([0] * 200, documents))
        cover_count += lower[1] <= 0.3 <= upper[1]
    assert 0.9 <= cover_count / 300 <= 0.99


def test_keyness_is_signed_log_likelihood_ratio():
    keyness = compute_keyness(np.array([[12], [3]]), np.array([100, 200]))
    expected = stats.power_divergence([12, 3], [5, 10], lambda_="log-likelihood").statistic
    assert keyness.ravel() == pytest.approx([expected, -expected])


def test_drift_is_removed_only_from_a_word_that_has_it():
    rng = np.random.default_rng(0)
    groups = np.repeat([0, 1], 50)
    shift = np.array([20, 0, 0])
    lexemes = [((rng.normal(0, 20, 3) + np.outer(groups, shift)).astype(np.int8), groups) for _ in range(100)]
    drift = estimate_drift(lexemes, 2, 3)
    corrected = remove_drift(np.outer(groups, [20, 30, 0]).astype(np.int8), groups, drift)
    assert corrected[-1] - corrected[0] == pytest.approx([0, 30, 0], abs=2.5)
    assert not remove_drift(np.zeros((100, 3), np.int8), groups, drift).any()


def test_similarities_equal_reference_and_candidates_cover_a_rare_sense():
    rng = np.random.default_rng(0)
    word_vectors = rng.normal(size=(2000, 16)).astype(np.float32)
    queries = (3 * word_vectors[[0] * 38 + [1] * 2] + rng.normal(size=(40, 16))).astype(np.float32)
    [candidates] = find_candidates([queries], word_vectors)
    assert set((queries @ word_vectors.T).argmax(axis=1)) <= set(candidates) and len(candidates) < 700
    lemma_ids = rng.integers(50, size=len(candidates))
    weights = np.exp((queries @ word_vectors[candidates].T).astype(float) / 4) @ np.eye(50)[lemma_ids]
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    actual = compute_similarities(queries, word_vectors[candidates], lemma_ids)
    assert actual == pytest.approx((weights @ weights.T) ** 2, abs=1e-4)
