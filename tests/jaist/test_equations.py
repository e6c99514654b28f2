"""Each equation and rule of Shirai and Nakamura (2010), on cases small enough to derive in a comment."""

from math import sqrt

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array

from sensegraph.analysis.linalg import compute_gram_matrix, normalize_gram_matrix
from sensegraph.jaist.jaist1.clustering import (
    cluster_instances,
    compute_cohesiveness,
    evaluate_clustering,
    select_best_clustering,
)
from sensegraph.jaist.jaist1.corpus_model import CorpusModel, compute_collocation_vectors
from sensegraph.jaist.jaist1.sense_matching import (
    MatchedCluster,
    assign_cluster_labels,
    compute_cluster_vectors,
    compute_sense_word_weights,
    fit_new_sense_threshold,
    match_clusters,
)
from sensegraph.jaist.jaist3 import combine_labels, compute_cluster_gains, select_reliable_cluster_count
from sensegraph.jaist.metrics import Prediction, compute_cluster_scores, compute_sense_scores

CLUSTERS = [
    MatchedCluster([0, 1], "", sense_index=0, similarity=0.9),
    MatchedCluster([2], "", sense_index=1, similarity=0.4),
    MatchedCluster([3, 4, 5], "", sense_index=1, similarity=0.6),
]


@pytest.fixture
def corpus_model():
    """The documents are {a, b}, {a, b}, {a, c} and {a}, so the columns P(·|w) over (a, b, c) are

    o(a) = (1, 1/2, 1/4), o(b) = (1, 1, 0) and o(c) = (1, 0, 1). One topic is a or b, and the other is c.
    """
    document_words = csr_array(np.array([[1, 1, 0], [1, 1, 0], [1, 0, 1], [1, 0, 0]], bool))
    word_topics = np.array([[0.5, 0], [0.5, 0], [0, 1]], np.float32)
    return CorpusModel(["a", "b", "c"], document_words, word_topics, [["a", "b"], ["b", "c"]])


def test_collocation_vector_encodes_adjacent_words_and_tags(parse_instance):
    instances = [parse_instance(text) for text in ("far a *t b", "near a *t c", "b/v *t a/v")]
    # The first two share "a" on the left and a noun on either side. The third has its words swapped.
    expected = [[4, 3, 0], [3, 4, 0], [0, 0, 4]]
    assert compute_gram_matrix(compute_collocation_vectors(instances)).tolist() == expected


def test_context_vector_weights_related_words_by_half(corpus_model, parse_instance):
    vectors = corpus_model.compute_context_vectors([parse_instance("a a *t the/f z"), parse_instance("*t b")])
    # The columns are a, z, b, c. Relatedness is not transitive, so a does not activate c.
    assert vectors.toarray().tolist() == [[1, 1, 0.5, 0], [0.5, 0, 1, 0.5]]


def test_window_radius_is_fifty_tokens(parse_instance):
    padding = " ,/. " * 49
    instance = parse_instance(f"outside left {padding} *t {padding} right outside")
    assert instance.get_content_words() == ["left", "right"]


def test_association_vector_sums_conditional_probabilities(corpus_model, parse_instance):
    word_counts = corpus_model.count_context_words([parse_instance("a *t"), parse_instance("b *t c unknown")])
    assert corpus_model.compute_association_vectors(word_counts).tolist() == [[1, 0.5, 0.25], [2, 1, 1]]


def test_association_vectors_match_the_dense_reference():
    rng = np.random.default_rng(0)
    document_words = rng.random((40, 12)) < 0.3
    word_counts = rng.integers(0, 3, (150, 12))
    reference_matrix = [
        [document_words[document_words[:, j], i].mean() for j in range(12)] for i in range(12)
    ]
    corpus_model = CorpusModel(list("abcdefghijkl"), csr_array(document_words), np.zeros((12, 1)), [])
    expected = word_counts @ np.transpose(reference_matrix)
    assert corpus_model.compute_association_vectors(csr_array(word_counts)) == approx(expected, rel=1e-5)


def test_topic_vector_folds_in_the_document(corpus_model, parse_instance):
    vectors = corpus_model.compute_topic_vectors([parse_instance("a b b *t c"), parse_instance("*t unknown")])
    assert vectors == approx(np.array([[3 / 4, 1 / 4], [0, 0]]))


@pytest.mark.parametrize(
    ("vectors", "expected"),
    [
        # The centroid is (2/3, 1/3). The cosines to it are 2/√5, 2/√5 and 1/√5, in the ratio 1 : 1 : 1/2.
        ([[1, 0], [1, 0], [0, 1]], 5 / 6),
        # The centroid is (3/2, 1/2), and the cosines are 3/√10 and 1/√10.
        ([[3, 0], [0, 1]], 2 / 3),
    ],
)
def test_equation_2_averages_relative_cosines_to_the_centroid(vectors, expected):
    assert compute_cohesiveness(compute_gram_matrix(np.array(vectors))) == approx(expected)


def test_equation_1_sums_cohesiveness_over_clusters():
    gram_matrix = compute_gram_matrix(np.array([[1, 0], [1, 0], [0, 1], [5, 5]]))
    assert evaluate_clustering([[0, 1, 2], [3]], gram_matrix) == approx(5 / 6 + 1)


def test_equation_1_selects_the_vector_type():
    # One cluster of four has E = 1, and two pairs have E = 2.
    vectors_by_type = {"identical": np.ones((4, 2)), "pairs": np.array([[1, 0], [0, 1], [1, 0], [0, 1]])}
    assert select_best_clustering(vectors_by_type, [""] * 4) == ("pairs", [[0, 2], [1, 3]])


def test_clustering_stops_when_a_cluster_exceeds_five_instances():
    angles = np.radians([0, 1, 3, 6, 10, 15, 50, 80])
    similarities = np.cos(angles - angles[:, None])
    assert cluster_instances(similarities, [""] * 8) == [[0, 1, 2, 3, 4, 5], [6], [7]]


def test_clustering_does_not_merge_across_genres():
    assert cluster_instances(np.ones((4, 4)), ["PB", "OW", "PB", "OW"]) == [[0, 2], [1, 3]]


def compute_reference_clusters(similarities, genres):
    clusters = [[index] for index in range(len(genres))]
    while max(map(len, clusters)) <= 5:
        pairs = [
            (first, second)
            for first in clusters
            for second in clusters
            if first < second and genres[first[0]] == genres[second[0]]
        ]
        best_pair = max(pairs, key=lambda pair: similarities[np.ix_(*pair)].mean())
        clusters = [cluster for cluster in clusters if cluster not in best_pair]
        clusters.append(sorted(best_pair[0] + best_pair[1]))
    return sorted(clusters)


@pytest.mark.parametrize("seed", range(10))
def test_clustering_matches_the_reference_implementation(seed):
    rng = np.random.default_rng(seed)
    similarities = normalize_gram_matrix(compute_gram_matrix(rng.random((25, 6))))
    genres = rng.choice(["a", "b"], 25).tolist()
    assert cluster_instances(similarities, genres) == compute_reference_clusters(similarities, genres)


def test_equation_3_normalizes_the_sum_of_association_vectors(corpus_model, parse_instance):
    word_counts = corpus_model.count_context_words([parse_instance("b *t b"), parse_instance("c *t")])
    association_vectors = corpus_model.compute_association_vectors(word_counts)
    # 2 o(b) + o(c) = (3, 2, 1)
    assert compute_cluster_vectors(association_vectors, [[0, 1]])[0] == approx(np.array([3, 2, 1]) / sqrt(14))


def test_equation_4_sense_vectors_determine_the_nearest_sense(corpus_model, parse_instance):
    definitions = [parse_instance("c"), parse_instance("c")]
    word_weights = compute_sense_word_weights(corpus_model, definitions, [[parse_instance("*t b")], []])
    # o(c) + 2 o(b) = (3, 2, 1), and o(c) = (1, 0, 1).
    assert corpus_model.compute_association_vectors(word_weights).tolist() == [[3, 2, 1], [1, 0, 1]]
    instances = [parse_instance("b *t", "PB"), parse_instance("c *t", "OW")]
    clusters = match_clusters(corpus_model, instances, word_weights)
    assert [(cluster.sense_index, cluster.similarity) for cluster in clusters] == [
        (0, approx(5 / sqrt(2 * 14))),
        (1, approx(1)),
    ]


def test_equation_5_sets_the_threshold_when_no_instance_is_new():
    assert fit_new_sense_threshold(CLUSTERS, np.zeros(6, bool)) == approx(0.4 * 0.95)


def test_equation_6_labels_a_cluster_new_below_gamma_times_the_minimum_similarity():
    threshold = fit_new_sense_threshold(CLUSTERS, np.zeros(6, bool))
    clusters = [MatchedCluster([0], "", 0, 0.94 * 0.4), MatchedCluster([1], "", 0, 0.96 * 0.4)]
    assert assign_cluster_labels(clusters, ["s"], threshold) == ["NEW", "s"]


@pytest.mark.parametrize(
    ("is_new", "expected"),
    [
        # With zero to three clusters labelled NEW, 3, 4, 5 and 3 of the six instances are correct.
        ([0, 0, 1, 1, 1, 0], 0.75),
        # Here 4, 5, 4 and 2 are correct.
        ([0, 0, 1, 1, 0, 0], 0.5),
    ],
)
def test_threshold_maximizes_accuracy_when_some_instances_are_new(is_new, expected):
    assert fit_new_sense_threshold(CLUSTERS, np.array(is_new, bool)) == approx(expected)


def test_out_of_vocabulary_cluster_is_not_new_and_does_not_affect_the_threshold():
    clusters = [*CLUSTERS, MatchedCluster([6], "", sense_index=0, similarity=0.0, is_out_of_vocabulary=True)]
    assert fit_new_sense_threshold(clusters, np.zeros(7, bool)) == approx(0.38)
    assert assign_cluster_labels(clusters, ["x", "y"], 0.38)[6] == "x"


@pytest.mark.parametrize(
    ("reliable_cluster_count", "expected"),
    [
        (0, ["z", "z", "NEW", "z", "z", "z"]),
        (1, ["x", "x", "NEW", "z", "z", "z"]),
        (2, ["x", "x", "NEW", "y", "y", "y"]),
    ],
)
def test_ensemble_takes_new_senses_and_reliable_clusters_from_jaist_1(reliable_cluster_count, expected):
    jaist1_labels = assign_cluster_labels(CLUSTERS, ["x", "y"], 0.5)
    assert combine_labels(CLUSTERS, jaist1_labels, ["z"] * 6, reliable_cluster_count) == expected


def test_cluster_gains_are_ordered_by_reliability():
    jaist1_labels = assign_cluster_labels(CLUSTERS, ["x", "y"], 0.5)
    gold_labels = [["x"], ["x"], ["z"], ["z"], ["z"], ["y"]]
    assert compute_cluster_gains(CLUSTERS, jaist1_labels, ["z"] * 6, gold_labels) == [2, -1, 0]


@pytest.mark.parametrize(
    ("gains_by_word", "expected"),
    [([[2, -1, 0]], 1), ([[2, -1, 0], [-3]], 0), ([[2, -1, 0], [0, 2]], 2), ([[]], 0)],
)
def test_reliable_cluster_count_maximizes_the_cumulative_gain(gains_by_word, expected):
    assert select_reliable_cluster_count(gains_by_word) == expected


def test_sense_scores_follow_the_definitions_of_table_1():
    predictions = [
        Prediction("a", ["a"]),
        Prediction("b", ["a", "b"]),
        Prediction("NEW", ["NEW"]),
        Prediction("NEW", ["a"]),
        Prediction("a", ["NEW"]),
        Prediction("", ["NEW"]),
    ]
    scores = compute_sense_scores(predictions)
    detection = scores.new_sense
    assert scores.precision == approx(3 / 6)
    assert (detection.accuracy, detection.precision, detection.recall, detection.f1) == approx(
        (3 / 6, 1 / 2, 1 / 3, 2 / 5)
    )


def test_cluster_scores_are_purity_inverse_purity_and_their_harmonic_mean():
    # The clusters are {a, a, b}, {a} and {b}: purity is (2 + 1 + 1) / 5, and inverse purity (2 + 1) / 5.
    scores = compute_cluster_scores([[Prediction(*pair) for pair in zip("11123", "aabab", strict=True)]])
    assert (scores.purity, scores.inverse_purity, scores.f) == approx((4 / 5, 3 / 5, 24 / 35))
