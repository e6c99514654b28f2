"""Drift: the shift that the vectors of all words share in a group, because of its style and its topics."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# A lexeme with this many occurrences in a group has half of the maximum weight in the estimate.
_HALF_WEIGHT_COUNT = 5
# The estimate shrinks to 0 as if this many more lexemes had no shift. One word's change is then not drift.
_PRIOR_LEXEME_COUNT = 10

#: A lexeme's (n, dimension) vectors, and the (n,) group of each occurrence.
type GroupedVectors = tuple[NDArray[np.int8], NDArray[np.int64]]


def estimate_drift(
    lexemes: Iterable[GroupedVectors], group_count: int, dimension: int
) -> NDArray[np.float32]:
    """Return the (group_count, dimension) group effects in `mean = lexeme effect + group effect`."""
    laplacian = _PRIOR_LEXEME_COUNT * np.eye(group_count) / group_count
    shifts = np.zeros((group_count, dimension))
    for vectors, group_ids in lexemes:
        counts, means = _compute_group_means(vectors, group_ids, group_count)
        weights = counts / (counts + _HALF_WEIGHT_COUNT)
        centered_weights = np.diag(weights) - np.outer(weights, weights) / weights.sum()
        laplacian += centered_weights
        shifts += centered_weights @ means
    return np.linalg.solve(laplacian, shifts).astype(np.float32)


def remove_drift(
    vectors: NDArray[np.int8], group_ids: NDArray[np.int64], drift: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Subtract as much of `drift` as the lexeme shows, so that the correction never creates a difference."""
    counts, means = _compute_group_means(vectors, group_ids, len(drift))
    centered_drift = drift - counts @ drift / counts.sum()
    covariance, variance = (
        counts @ (centered_drift * values).sum(axis=1) for values in (means, centered_drift)
    )
    slope = np.clip(covariance / variance, 0, 1) if variance else 0
    return vectors - (slope * centered_drift).astype(np.float32)[group_ids]


def _compute_group_means(
    vectors: NDArray[np.int8], group_ids: NDArray[np.int64], group_count: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    membership = (group_ids == np.arange(group_count)[:, None]).astype(np.float32)
    counts = membership.sum(axis=1)
    return counts, membership @ vectors.astype(np.float32) / counts.clip(min=1)[:, None]
