"""Sense induction and prediction on synthetic encoder output with known senses."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity

from sensegraph.analysis.encoder.outputs import EncoderOutput
from sensegraph.analysis.substitutes.clustering import estimate_centroid_cosines, nest_clusters, score_merges
from sensegraph.analysis.substitutes.features import extract_features
from sensegraph.analysis.substitutes.induction import induce_senses, predict_sense_probabilities
from sensegraph.analysis.substitutes.similarities import ClusteringEvidence, compute_fine_similarities
from sensegraph.errors import InputError

VOCABULARY = [f"w{index}" for index in range(2000)]


def generate_encoder_output(gold_labels, seed=0):
    """Return one occurrence per gold label. Each label has a mean state and 200 exclusive substitutes."""
    rng = np.random.default_rng(seed)
    mean_states = np.random.default_rng(99).normal(size=(10, 64))
    substitutes = np.array([200 * label + rng.permutation(200)[:60] for label in gold_labels], np.int32)
    states = mean_states[gold_labels] + 0.6 * rng.normal(size=(len(gold_labels), 64))
    probabilities = rng.dirichlet(np.full(60, 5), len(gold_labels))
    return EncoderOutput(VOCABULARY, substitutes, probabilities.astype(np.float32), states.astype(np.float32))


def build_label_array(senses):
    labels = np.full(sum(len(sense.occurrence_indices) for sense in senses), -1)
    for label, sense in enumerate(senses):
        labels[sense.occurrence_indices] = label
    return labels


@pytest.mark.parametrize("sense_sizes", [[80], [400], [50, 30], [180, 12], [40, 35, 30, 25, 20, 15]])
@pytest.mark.parametrize("seed", range(3))
def test_coarse_senses_match_gold_labels_and_generalize(sense_sizes, seed):
    gold_labels = np.repeat(np.arange(len(sense_sizes)), sense_sizes)
    hierarchy = induce_senses(generate_encoder_output(gold_labels, seed), "word", str)
    assert build_label_array(hierarchy.coarse).tolist() == gold_labels.tolist()
    assert [sense.share for sense in hierarchy.coarse] == pytest.approx(
        np.divide(sense_sizes, sum(sense_sizes))
    )
    test_output = generate_encoder_output(gold_labels, 7)
    fine_probabilities = predict_sense_probabilities(hierarchy.classifier.tolist(), test_output, "word", str)
    coarse_probabilities = fine_probabilities @ np.eye(len(hierarchy.coarse))[hierarchy.parent_indices]
    assert coarse_probabilities.argmax(axis=1).tolist() == gold_labels.tolist()
    np.testing.assert_allclose(coarse_probabilities.sum(axis=1), 1)
    for label, sense in enumerate(hierarchy.coarse):
        assert {int(word[1:]) // 200 for word, _ in sense.substitutes} == {label}


def test_distinct_states_with_shared_substitutes_split_only_fine_senses():
    output = generate_encoder_output(np.zeros(100, int))
    output.states[60:] += 1.8 * np.random.default_rng(1).normal(size=64).astype(np.float32)
    hierarchy = induce_senses(output, "word", str)
    assert hierarchy.parent_indices == [0, 0]
    assert build_label_array(hierarchy.fine).tolist() == [0] * 60 + [1] * 40


@pytest.mark.parametrize("occurrence_count", [1, 2, 3, 5, 12, 40, 150])
@pytest.mark.parametrize("seed", range(4))
def test_levels_are_nested_and_consistent_with_prediction(occurrence_count, seed):
    rng = np.random.default_rng(seed)
    output = generate_encoder_output(rng.integers(0, 10, occurrence_count), seed)
    output.states[:] += seed * rng.normal(size=output.states.shape).astype(np.float32)
    hierarchy = induce_senses(output, "word", str)
    fine_labels = build_label_array(hierarchy.fine)
    assert (
        np.array(hierarchy.parent_indices)[fine_labels].tolist()
        == build_label_array(hierarchy.coarse).tolist()
    )
    probabilities = predict_sense_probabilities(hierarchy.classifier, output, "word", str)
    assert probabilities.argmax(axis=1).tolist() == fine_labels.tolist()
    vectors = extract_features(output, "word", str).compute_vectors()
    for senses in (hierarchy.fine, hierarchy.coarse):
        shares = [sense.share for sense in senses]
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(1)
        for sense in senses:
            members = vectors[sense.occurrence_indices]
            assert (np.diff(members @ members.mean(axis=0)) <= 1e-6).all()


@pytest.mark.parametrize(("occurrence_count", "expected_sense_count"), [(60, 2), (500, 1)])
def test_single_outlier_is_a_fine_sense_only_in_a_small_sample(occurrence_count, expected_sense_count):
    hierarchy = induce_senses(generate_encoder_output([0] * occurrence_count + [1]), "word", str)
    assert (len(hierarchy.coarse), len(hierarchy.fine)) == (1, expected_sense_count)


def test_identical_occurrences_give_one_sense():
    output = generate_encoder_output([0]).select_rows([0] * 30)
    assert [sense.share for sense in induce_senses(output, "word", str).fine] == [1]


def test_empty_input_gives_no_predictions():
    output = generate_encoder_output([0]).select_rows(slice(0))
    assert predict_sense_probabilities(np.ones((2, 256 + 64)), output, "word", str).shape == (0, 2)


def test_large_input_is_sampled_by_seed_and_fully_assigned(monkeypatch):
    monkeypatch.setattr("sensegraph.analysis.substitutes.induction.MAX_SAMPLE_SIZE", 60)
    gold_labels = np.arange(300) % 3
    baseline, same_seed_result, other_seed_result = (
        induce_senses(generate_encoder_output(gold_labels), "word", str, seed) for seed in (1, 1, 2)
    )
    assert adjusted_rand_score(gold_labels, build_label_array(baseline.coarse)) == 1
    assert np.array_equal(baseline.classifier, same_seed_result.classifier)
    assert not np.array_equal(baseline.classifier, other_seed_result.classifier)


def test_substitutes_are_summed_by_lemma_and_exclude_target():
    forms = ["Banks", "bank", "shores", "Shore", "edge"]
    probabilities = np.full((1, 5), 0.2, np.float32)
    output = EncoderOutput(forms, np.arange(5)[None], probabilities, np.ones((1, 4), np.float32))
    [sense] = induce_senses(output, "Bank", lambda form: form.removesuffix("s")).fine
    assert dict(sense.substitutes) == pytest.approx({"shore": 2 / 5**0.5, "edge": 1 / 5**0.5})


def test_feature_hashing_preserves_similarities():
    features = extract_features(generate_encoder_output(np.arange(60) % 3), "word", str)
    weights = features.substitute_weights
    expected = ((weights @ weights.T).toarray() + features.states @ features.states.T) / 2
    vectors = features.compute_vectors()
    assert np.abs(vectors @ vectors.T - expected).mean() < 0.04


def test_centroid_cosines_match_pairwise_reference():
    vectors = extract_features(generate_encoder_output(np.arange(30) % 2), "word", str).compute_vectors()
    labels = np.arange(30) % 3

    def compute_mean_similarity(*label_pair):
        pairs = [
            (i, j) for i, j in itertools.permutations(range(30), 2) if (labels[i], labels[j]) == label_pair
        ]
        return np.mean([vectors[i] @ vectors[j] for i, j in pairs])

    norm_product = np.sqrt(compute_mean_similarity(0, 0) * compute_mean_similarity(2, 2))
    expected = compute_mean_similarity(0, 2) / norm_product
    assert estimate_centroid_cosines(vectors @ vectors.T, labels)[0, 2] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_merge_scores_match_pairwise_reference(seed):
    rng = np.random.default_rng(seed)
    vectors = extract_features(
        generate_encoder_output(rng.integers(0, 2, 21), seed), "word", str
    ).compute_vectors()
    labels = np.append(rng.permutation(20) % 3, 3)
    pairs = list(itertools.permutations(range(21), 2))

    def list_similarities(*label_pair):
        return [vectors[i] @ vectors[j] for i, j in pairs if (labels[i], labels[j]) == label_pair]

    word_mean = np.mean([vectors[i] @ vectors[j] for i, j in pairs])
    cohesions = [np.mean([*list_similarities(label, label), word_mean, word_mean]) for label in range(4)]
    scores = score_merges(vectors @ vectors.T, labels)
    for first, second in itertools.permutations(range(4), 2):
        scale = (cohesions[first] * cohesions[second] / word_mean**2) ** 0.25
        share = np.bincount(labels)[[first, second]].min() / 21
        expected = np.mean(list_similarities(first, second)) / scale - 0.5 * word_mean - 0.1 * share**0.5
        assert scores[first, second] == pytest.approx(expected + 4 * 0.015 - 0.165, abs=1e-5)


def test_coarse_cluster_that_would_lose_most_members_becomes_a_fine_cluster():
    fine_labels = nest_clusters(np.array([0, 0, 0, 0, 0, 1, 1, 1, 2]), np.array([0, 0, 0, 2, 2, 1, 1, 0, 2]))
    assert fine_labels.tolist() == [0, 0, 0, 2, 2, 1, 1, 1, 3]


def test_fine_similarities_are_the_weighted_mean_of_all_evidence():
    output, pattern_output = (generate_encoder_output(np.arange(8) % 2, seed) for seed in (1, 2))
    projection = np.random.default_rng(0).normal(size=(64, 5)).astype(np.float32)
    evidence = ClusteringEvidence(list("aaabbbcc"), pattern_output, projection)
    rows = np.array([0, 2, 5, 7])

    def compute_cosines(vectors):
        return cosine_similarity(vectors[rows])

    features, pattern_features = (extract_features(item, "word", str) for item in (output, pattern_output))
    expected = (
        compute_cosines(features.substitute_weights)
        + compute_cosines(output.states @ projection)
        + compute_cosines(pattern_features.substitute_weights)
        + 0.5 * compute_cosines(pattern_output.states)
        - 0.15 * np.equal.outer(list("aabc"), list("aabc"))
    ) / 3.35
    actual = compute_fine_similarities(features, evidence, rows, "word", str)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_classifier_reproduces_senses_that_only_the_second_model_separates():
    gold_labels = np.arange(60) % 2
    output = generate_encoder_output(np.zeros(60, int))
    evidence = ClusteringEvidence(pattern_output=generate_encoder_output(gold_labels))
    assert len(induce_senses(output, "word", str).fine) == 1
    hierarchy = induce_senses(output, "word", str, evidence=evidence)
    labels = predict_sense_probabilities(hierarchy.classifier, output, "word", str).argmax(axis=1)
    assert adjusted_rand_score(gold_labels, labels) == 1


def test_prediction_rejects_weights_of_wrong_dimension():
    with pytest.raises(InputError, match="not induced with this model"):
        predict_sense_probabilities(np.ones((2, 10)), generate_encoder_output([0]), "word", str)
