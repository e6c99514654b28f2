"""Collocates, keywords and examples against reference implementations, on random input."""

import numpy as np
import pytest

from sensegraph.analysis.clustering.kmeans import compute_centroids
from sensegraph.analysis.linalg import compute_cosine_matrix, normalize_rows
from sensegraph.analysis.neighbourhoods.collocates import find_collocates, select_keywords
from sensegraph.analysis.neighbourhoods.examples import rank_examples


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def test_collocate_counts_equal_counts_of_sets(rng):
    windows = rng.integers(-1, 40, (12, 9), np.int32)
    labels = rng.permutation(12) % 3
    word_sets = [set(window[2:7]) & set(range(30)) - {5} for window in windows.tolist()]
    collocates = find_collocates(windows, radius=2, target_id=5, word_count=30)
    assert collocates.word_ids.tolist() == sorted(set().union(*word_sets))
    assert collocates.count_by_cluster(labels).tolist() == [
        [
            sum(word_id in word_sets[row] for row in np.flatnonzero(labels == label))
            for word_id in collocates.word_ids
        ]
        for label in range(3)
    ]


@pytest.mark.parametrize("collocate_count", [0, 6, 60])
def test_keywords_equal_stable_sort_of_positive_scores(rng, collocate_count):
    """There are two values of surprisal, so many scores are equal."""
    counts = rng.poisson(1, (3, collocate_count)).astype(np.float32)
    counts[0] += 1
    surprisal = rng.choice([1.1, 5.3], collocate_count).astype(np.float32)
    pmi = np.log(counts.clip(min=1e-9) / counts.sum(axis=1, keepdims=True).clip(min=1)) + surprisal
    scores = counts * pmi * counts / counts.sum(axis=0) * np.where(counts > 1, 1, 1e-3)
    expected = [
        [column for column in np.argsort(-row, kind="stable")[:8] if row[column] > 0] for row in scores
    ]
    assert select_keywords(counts, surprisal, 8) == expected


def test_examples_rank_by_preference_and_centrality_with_near_duplicates_last(rng):
    vectors = normalize_rows(rng.normal(size=(45, 8)).astype(np.float32))
    labels = rng.permutation(np.arange(3).repeat([30, 14, 1]))
    is_preferred = rng.random(45) < 0.5
    scores = (vectors * compute_centroids(vectors, labels)[labels]).sum(axis=1) + is_preferred
    for label, ranking in enumerate(rank_examples(vectors, labels, is_preferred)):
        rows = sorted(np.flatnonzero(labels == label), key=lambda row: -scores[row])
        cosines = compute_cosine_matrix(vectors[rows[:12]])
        duplicates = [row for rank, row in enumerate(rows[:12]) if (cosines[rank, :rank] > 0.8).any()]
        assert ranking.tolist() == [row for row in rows if row not in duplicates] + duplicates
