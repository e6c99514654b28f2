"""Measures of a contingency table, which counts one word's instances by gold sense and by cluster.

Each measure takes counts of shape (..., sense_count, cluster_count) and returns scores of shape (...). Empty
rows and columns have no effect, so tables of different sizes can be zero-padded and scored in one call.
The function names are public API and, as in `sklearn.metrics`, are the names of the measures.
"""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.scores.arithmetic import (
    clear_rounding_error,
    compute_entropy_terms,
    divide_or_default,
)

_TABLE_AXES = (-2, -1)


def contingency(senses: NDArray[np.int64], clusters: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the (sense_count, cluster_count) table of two (instance_count,) arrays of ids from 0."""
    sense_count, cluster_count = senses.max() + 1, clusters.max() + 1
    counts = np.bincount(senses * cluster_count + clusters, minlength=sense_count * cluster_count)
    return counts.reshape(sense_count, cluster_count)


def v_measure(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the harmonic mean of homogeneity and completeness (Rosenberg and Hirschberg 2007)."""
    joint_probabilities = divide_or_default(table, table.sum(_TABLE_AXES, keepdims=True))
    instance_counts = table.sum(_TABLE_AXES)[..., None]
    marginal_entropy_sum = sum(
        compute_entropy_terms(divide_or_default(table.sum(axis), instance_counts)).sum(-1)
        for axis in _TABLE_AXES
    )
    mutual_information = marginal_entropy_sum - compute_entropy_terms(joint_probabilities).sum(_TABLE_AXES)
    return divide_or_default(2 * clear_rounding_error(mutual_information), marginal_entropy_sum, default=1)


def paired_f(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the F-score over pairs of instances, as defined in SemEval-2010.

    A singleton sense or cluster counts as one pair, which matches only if it is a singleton in both keys.
    """
    sense_sizes, cluster_sizes = table.sum(-1), table.sum(-2)
    singleton_mask = (sense_sizes == 1)[..., :, None] & (cluster_sizes == 1)[..., None, :]
    matched_pair_count = (_count_pairs(table) + table * singleton_mask).sum(_TABLE_AXES)
    total_pair_count = sum(
        (_count_pairs(sizes) + (sizes == 1)).sum(-1) for sizes in (sense_sizes, cluster_sizes)
    )
    return divide_or_default(2 * matched_pair_count, total_pair_count)


def adjusted_rand(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the Rand index adjusted for its expected value (Hubert and Arabie 1985)."""
    sense_pair_count = _count_pairs(table.sum(-1)).sum(-1)
    cluster_pair_count = _count_pairs(table.sum(-2)).sum(-1)
    total_pair_count = _count_pairs(table.sum(_TABLE_AXES))
    expected_index = sense_pair_count * divide_or_default(cluster_pair_count, total_pair_count)
    max_index = (sense_pair_count + cluster_pair_count) / 2
    observed_index = _count_pairs(table).sum(_TABLE_AXES)
    return divide_or_default(observed_index - expected_index, max_index - expected_index, default=1)


def purity(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the proportion of instances that have their cluster's most frequent sense."""
    return divide_or_default(table.max(-2).sum(-1), table.sum(_TABLE_AXES))


def inverse_purity(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the proportion of instances that are in their sense's most frequent cluster."""
    return purity(table.swapaxes(-2, -1))


def bcubed_precision(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the mean proportion of an instance's cluster that has its sense (Bagga and Baldwin 1998)."""
    proportions = divide_or_default(table, table.sum(-2, keepdims=True))
    return divide_or_default((table * proportions).sum(_TABLE_AXES), table.sum(_TABLE_AXES))


def bcubed_recall(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the mean proportion of an instance's sense that is in its cluster."""
    return bcubed_precision(table.swapaxes(-2, -1))


def bcubed_f(table: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the harmonic mean of B-cubed precision and recall."""
    precision, recall = bcubed_precision(table), bcubed_recall(table)
    return divide_or_default(2 * precision * recall, precision + recall)


def _count_pairs(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    return counts * (counts - 1) // 2
