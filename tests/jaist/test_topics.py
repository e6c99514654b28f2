"""PLSI, folding-in and LDA on a corpus with known topics."""

from itertools import islice

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array

from sensegraph.jaist.jaist1.topics import (
    compute_expected_counts,
    fit_lda,
    fit_plsi,
    fold_in_documents,
    iterate_plsi,
)


@pytest.fixture
def counts():
    """Sixty documents, each drawn mostly from one of three blocks of ten words."""
    rates = np.kron(np.eye(3), np.ones((20, 10))) * 3 + 0.05
    return csr_array(np.random.default_rng(0).poisson(rates).astype(np.float32))


def test_expectation_step_matches_the_dense_reference(counts):
    rng = np.random.default_rng(1)
    document_topics = rng.random((60, 4), np.float32)
    word_topics = rng.random((30, 4), np.float32)
    joint_probabilities = document_topics[:, None] * word_topics
    expected = counts.toarray()[..., None] * joint_probabilities / joint_probabilities.sum(2, keepdims=True)
    document_sums, word_sums = compute_expected_counts(counts, document_topics, word_topics)
    assert document_sums == approx(expected.sum(1), rel=1e-4)
    assert word_sums == approx(expected.sum(0), rel=1e-4)


def test_plsi_log_likelihood_increases_at_every_step(counts):
    log_likelihoods = [
        (counts.toarray() * np.log(document_topics.astype(float) @ word_topics.T)).sum()
        for document_topics, word_topics in islice(iterate_plsi(counts, 5), 25)
    ]
    assert (np.diff(log_likelihoods) > 0).all()
    assert log_likelihoods[-1] > 0.8 * log_likelihoods[0]  # Both are negative.


def test_folding_in_reproduces_the_topic_distributions_of_training_documents(counts):
    document_topics, word_topics = fit_plsi(counts, 3)
    assert fold_in_documents(counts, word_topics) == approx(document_topics, abs=0.01)


def test_lda_recovers_the_generating_topics(counts):
    word_topics = fit_lda(counts, *fit_plsi(counts, 3))
    assert word_topics.sum(0) == approx(1)
    top_word_ids = sorted(sorted(np.argsort(-probabilities)[:10]) for probabilities in word_topics.T)
    assert top_word_ids == np.arange(30).reshape(3, 10).tolist()
