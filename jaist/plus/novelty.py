"""Novelty detection: the probability that an instance has a sense that is absent from the training set.

A single outlier is weak evidence, since known senses have outliers too. So each instance is first smoothed
with its nearest neighbours: an outlier of a known sense moves towards the training rows, while the instances
of a new sense move only towards each other. A logistic regression combines the resulting features.

Throughout, `similarities` is square, with the training rows first and the unlabelled instances after them.
`targets` has shape (training_count, sense_count).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster
from scipy.sparse import csr_array
from scipy.special import expit, logit

from sensegraph.analysis.clustering.linkage import compute_average_linkage
from sensegraph.analysis.linalg import normalize_gram_matrix
from sensegraph.jaist.plus.ridge import RIDGE_ALPHA

#: The minimum probability of a new-sense candidate.
CANDIDATE_THRESHOLD = 0.06
#: The minimum mean centred similarity at which clusters of candidates are merged.
MIN_MERGE_SIMILARITY = 0.05

_NEIGHBOR_COUNT = 3
# The Beta prior on the proportion of new instances: its mean, and its strength as a number of instances.
_PRIOR_NEW_PROPORTION = 0.08
_PRIOR_PSEUDO_COUNT = 10
_EM_STEP_COUNT = 10


class NoveltyDetector(NamedTuple):
    """A logistic regression on the columns of `compute_novelty_features`.

    `threshold` is the minimum probability of the label NEW. New senses are rare, so F1 peaks far below 0.5.
    """

    intercept: float
    coefficients: tuple[float, ...]
    threshold: float

    def compute_probabilities(
        self,
        similarities: NDArray[np.float64],
        targets: NDArray[np.float32],
        inverse_temperature: float,
        is_excluded: NDArray[np.bool_],
    ) -> NDArray[np.float64]:
        """Return a probability for each unlabelled instance. Excluded ones do not affect the prior."""
        features = compute_novelty_features(similarities, targets, inverse_temperature)
        log_odds = self.intercept + features @ self.coefficients
        probabilities = expit(log_odds)
        probabilities[~is_excluded] = adjust_prior(log_odds[~is_excluded])
        return probabilities


#: For a kernel with the hidden states of a truncated encoder. benchmarks/jaist_novelty.py fits it.
CONTEXTUAL_DETECTOR = NoveltyDetector(
    -3.231, (0.605, -0.414, -0.742, 0.125, 0.046, 0.719, 0.363, -0.312, -1.095), 0.15
)
#: For a kernel without a language model, and for every stored model of format 1, whose labels depend on it.
STATIC_DETECTOR = NoveltyDetector(-3.907, (0.973, -0.796, -0.248, -0.378, 0.119, 0, 0, 0, 0), 0.2)


def adjust_prior(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Convert `log_odds` to probabilities. Expectation-maximisation raises the prior if many are high."""
    probabilities = expit(log_odds)
    for _ in range(_EM_STEP_COUNT):
        new_count = probabilities.sum() + _PRIOR_NEW_PROPORTION * _PRIOR_PSEUDO_COUNT
        new_proportion = new_count / (len(log_odds) + _PRIOR_PSEUDO_COUNT)
        probabilities = expit(log_odds + max(logit(new_proportion) - logit(_PRIOR_NEW_PROPORTION), 0))
    return probabilities


def compute_novelty_features(
    similarities: NDArray[np.float64], targets: NDArray[np.float32], inverse_temperature: float
) -> NDArray[np.float64]:
    """Return features of shape (unlabelled_count, 9).

    They are scaled by `inverse_temperature`, which is low if the contexts predict the senses poorly.
    """
    training_count = len(targets)
    coverage = _predict_ridge_scores(_smooth_similarities(similarities), np.ones((training_count, 1)))[:, 0]
    sense_scores = _predict_ridge_scores(similarities, targets)
    sorted_similarities = np.sort(similarities[training_count:, :training_count])
    neighbor_similarities = sorted_similarities[:, -_NEIGHBOR_COUNT:].mean(1)
    columns = [
        np.ones(len(coverage)),
        coverage,
        sense_scores.max(1),
        neighbor_similarities,
        _compute_cluster_surprisals(similarities, training_count),
        *_compute_posterior_features(similarities, training_count),
        # A high second score indicates an instance between two known senses, rather than outside them.
        np.sort(np.pad(sense_scores, ((0, 0), (0, 1))))[:, -2],
    ]
    return inverse_temperature * np.column_stack(columns)


def _predict_ridge_scores(
    similarities: NDArray[np.float64], targets: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Apply ridge regression without a bias, so that an instance dissimilar to all training rows scores 0."""
    training_count = len(targets)
    kernel = similarities[:training_count, :training_count] + RIDGE_ALPHA * np.eye(training_count)
    return similarities[training_count:, :training_count] @ np.linalg.solve(kernel, targets)


def _compute_posterior_features(
    similarities: NDArray[np.float64], training_count: int
) -> list[NDArray[np.float64]]:
    """Return three columns from the posterior of a Gaussian process, given the training rows.

    They are an instance's variance; the mean of its two largest covariances, which is what it shares with
    other instances but not with any training row; and, as a reference that falls as the training set grows,
    the mean leave-one-out variance of the training rows.
    """
    training_rows, other_rows = slice(training_count), slice(training_count, None)
    inverse = np.linalg.inv(similarities[training_rows, training_rows] + RIDGE_ALPHA * np.eye(training_count))
    cross_similarities = similarities[other_rows, training_rows]
    covariances = similarities[other_rows, other_rows] - cross_similarities @ inverse @ cross_similarities.T
    variances = covariances.diagonal().copy()
    np.fill_diagonal(covariances, 0)
    reference_variance = np.mean(1 / inverse.diagonal()) - RIDGE_ALPHA
    return [variances, np.sort(covariances)[:, -2:].mean(1), np.full(len(variances), reference_variance)]


def _center_similarities(similarities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the cosines after subtracting the mean of all instances in the kernel's feature space."""
    means = similarities.mean(0)
    return normalize_gram_matrix(similarities - means - means[:, None] + means.mean())


def _smooth_similarities(similarities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the cosines after averaging each instance with the weighted mean of its nearest neighbours."""
    centered_similarities = _center_similarities(similarities)
    np.fill_diagonal(centered_similarities, -np.inf)
    neighbor_count = min(_NEIGHBOR_COUNT, len(similarities) - 1)
    min_similarities = np.sort(centered_similarities)[:, -neighbor_count, None]
    weights = (centered_similarities >= min_similarities) * np.maximum(centered_similarities, 1e-3) ** 2
    smoothing_matrix = csr_array(weights / weights.sum(1, keepdims=True) + np.eye(len(weights)))
    return normalize_gram_matrix(smoothing_matrix @ (smoothing_matrix @ similarities).T)


def _compute_cluster_surprisals(
    similarities: NDArray[np.float64], training_count: int
) -> NDArray[np.float64]:
    """For each unlabelled instance, return log(1 + surprisal) of the size of its largest unlabelled cluster.

    That is its cluster under average linkage, just before the first merge with a training row.
    """
    row_count = len(similarities)
    unlabelled_clusters = {index: [index] for index in range(training_count, row_count)}
    other_member_counts = np.zeros(row_count)
    merges = compute_average_linkage(1 - similarities)[:, :2].astype(int).tolist()
    for cluster_id, (first_id, second_id) in enumerate(merges, row_count):
        first_members = unlabelled_clusters.pop(first_id, [])
        second_members = unlabelled_clusters.pop(second_id, [])
        members = first_members + second_members
        if first_members and second_members:
            unlabelled_clusters[cluster_id] = members
        else:
            other_member_counts[members] = len(members) - 1
    surprisal_per_member = -np.log((row_count - training_count - 0.5) / row_count)
    return np.log1p(other_member_counts[training_count:] * surprisal_per_member)


def cluster_candidates(
    similarities: NDArray[np.float64], probabilities: NDArray[np.float64]
) -> list[tuple[list[int], float]]:
    """Cluster the unlabelled instances whose new-sense `probabilities` reach CANDIDATE_THRESHOLD.

    Returns each cluster's indices, most probable first, and its expected number of new instances.
    """
    training_count = len(similarities) - len(probabilities)
    candidate_count = np.count_nonzero(probabilities >= CANDIDATE_THRESHOLD)
    candidate_indices = np.argsort(-probabilities, kind="stable")[:candidate_count]
    cluster_ids = np.zeros(candidate_count)
    if candidate_count > 1:
        row_indices = training_count + candidate_indices
        distances = 1 - _center_similarities(similarities)[np.ix_(row_indices, row_indices)]
        cluster_ids = fcluster(compute_average_linkage(distances), 1 - MIN_MERGE_SIMILARITY, "distance")
    clusters = [candidate_indices[cluster_ids == cluster_id] for cluster_id in np.unique(cluster_ids)]
    return [(indices.tolist(), float(probabilities[indices].sum())) for indices in clusters]
