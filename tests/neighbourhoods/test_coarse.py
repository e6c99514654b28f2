"""Coarse senses and substitutability on constructed embeddings, without a database."""

import numpy as np
import pytest
from scipy import sparse

from sensegraph.analysis.linalg import normalize_rows
from sensegraph.analysis.neighbourhoods.coarse import find_coarse_senses
from sensegraph.analysis.neighbourhoods.contexts import WINDOW_RADIUS
from sensegraph.analysis.neighbourhoods.embeddings import Embeddings, extract_word_embeddings
from sensegraph.analysis.neighbourhoods.features import (
    CorpusStatistics,
    InductionInput,
    SubstituteCandidates,
    extract_occurrence_features,
)
from sensegraph.analysis.neighbourhoods.prototypes import concatenate_weighted
from sensegraph.analysis.neighbourhoods.substitutability import compute_substitutability

TOPIC_COUNT = 8
TOPIC_SIZE = 25
SEGMENT_WIDTH = 8
WORD_COUNT = TOPIC_COUNT * TOPIC_SIZE
TARGET_ID = WORD_COUNT - 1
TOPIC_VECTORS = np.eye(TOPIC_COUNT, 3 * SEGMENT_WIDTH, dtype=np.float32)
LOCAL_VECTORS = np.eye(TOPIC_COUNT, SEGMENT_WIDTH, dtype=np.float32)


def create_statistics(shared_substitutes=()):
    """Word i has the topic i // TOPIC_SIZE. As candidates, `shared_substitutes` have topics 0 and 1."""
    membership = np.eye(TOPIC_COUNT, dtype=np.float32).repeat(TOPIC_SIZE, axis=0)
    embedding_matrix = np.hstack([membership @ TOPIC_VECTORS, *[membership @ LOCAL_VECTORS] * 5])
    embedding_matrix += np.random.default_rng(0).normal(0, 0.02, embedding_matrix.shape).astype(np.float32)
    embedding_matrix[TARGET_ID] = 0
    embeddings = extract_word_embeddings(embedding_matrix.copy())
    rows = list(shared_substitutes)
    candidate_membership = membership.copy()
    candidate_membership[rows] = np.eye(TOPIC_COUNT)[:2].sum(axis=0)
    embeddings.topic[rows] = normalize_rows(candidate_membership[rows] @ TOPIC_VECTORS)
    embeddings.local[rows] = normalize_rows(candidate_membership[rows] @ LOCAL_VECTORS)
    candidates = SubstituteCandidates(
        word_ids=np.arange(WORD_COUNT),
        embeddings=embeddings,
        collocation_ppmi=sparse.csr_array(membership @ candidate_membership.T),
        mean_local_embedding=embeddings.local.mean(axis=0),
    )
    return CorpusStatistics(embedding_matrix, np.full(WORD_COUNT, 100), {"n": candidates})


def create_lexeme(topic_ids, share=1):
    """Occurrence i of TARGET_ID has four words of the topic `topic_ids[i]` on either side."""
    windows = np.full((len(topic_ids), 2 * WINDOW_RADIUS + 1), -1, np.int32)
    word_offsets = np.random.default_rng(1).integers(TOPIC_SIZE, size=(len(topic_ids), 9))
    windows[:, WINDOW_RADIUS - 4 : WINDOW_RADIUS + 5] = TOPIC_SIZE * topic_ids[:, None] + word_offsets
    windows[:, WINDOW_RADIUS] = TARGET_ID
    return InductionInput(
        word_id=TARGET_ID,
        pos="n",
        windows=windows,
        neighbor_ids=np.zeros(0, np.int64),
        edge_weights=np.zeros(0),
        share=share,
    )


def compute_topic_substitutability(shared_substitutes):
    """Return the substitutability matrix of the first three topics."""
    topic_ids = np.arange(3).repeat(30)
    centroids = Embeddings(TOPIC_VECTORS[:3], LOCAL_VECTORS[:3])
    return compute_substitutability(
        create_lexeme(topic_ids), topic_ids, centroids, create_statistics(shared_substitutes)
    )


def cluster_occurrences(topic_sizes, shared_substitutes=(), share=1):
    """Return each occurrence's sense, and the separation of the two most frequent senses."""
    lexeme = create_lexeme(np.arange(len(topic_sizes)).repeat(topic_sizes), share)
    statistics = create_statistics(shared_substitutes)
    features = extract_occurrence_features(lexeme, statistics)
    result = find_coarse_senses(
        lexeme, features, concatenate_weighted(*features.embeddings, 0.45), statistics
    )
    return result.sense_labels[result.micro_labels].tolist(), result.sense_separation


def test_only_topics_with_shared_substitutes_are_substitutable():
    scores = compute_topic_substitutability(range(100, 103))
    assert np.array_equal(scores, scores.T)
    assert scores[0, 1] > 0.7 and max(scores[0, 2], scores[1, 2]) < 0.1


def test_substitutability_averages_the_three_best_substitutes():
    scores = [compute_topic_substitutability([*range(100, 100 + count)])[0, 1] for count in (0, 3, 6)]
    assert scores[0] == 0 and scores[2] == pytest.approx(scores[1], abs=0.05)


def test_word_is_not_its_own_substitute():
    assert compute_topic_substitutability([TARGET_ID])[0, 1] == 0


@pytest.mark.parametrize("topic_sizes", [[120, 60], [190, 12], [100, 70, 40]])
def test_unrelated_topics_become_senses_in_order_of_size(topic_sizes):
    senses, separation = cluster_occurrences(topic_sizes)
    assert senses == np.arange(len(topic_sizes)).repeat(topic_sizes).tolist()
    assert separation > 0.9


@pytest.mark.parametrize("topic_sizes", [[200], [8, 7], [100, 7], [490, 10]])
def test_one_topic_or_too_few_occurrences_give_one_sense(topic_sizes):
    assert cluster_occurrences(topic_sizes) == ([0] * sum(topic_sizes), 0)


def test_minimum_share_is_relative_to_all_parts_of_speech():
    assert set(cluster_occurrences([190, 12], share=0.3)[0]) == {0}


def test_topics_with_shared_substitutes_are_one_sense():
    assert cluster_occurrences([120, 60], range(100, 120)) == ([0] * 180, 0)


def test_substitutable_topics_merge_within_a_homonym():
    assert cluster_occurrences([100, 70, 40], range(50))[0] == [0] * 170 + [1] * 40
