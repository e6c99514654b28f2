"""The Jensen-Shannon divergence between groups of occurrences, generalised to graded similarities.

The probability of an occurrence's sense in a group is replaced by its mean similarity to the group's
occurrences. If similarities are 1 within a sense and 0 between senses, this is the usual divergence.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: Each side of a contrast needs this many occurrences.
MIN_OCCURRENCE_COUNT = 10

# A side's density is smoothed towards that of both sides with the weight of this many occurrences.
_PRIOR_COUNT = 3
_MIN_DENSITY = 1e-3


class GroupedSample(NamedTuple):
    """Arrays of shape (n,). `weights` undo the bias of sampling, and are 1 on average."""

    group_ids: NDArray[np.int64]
    document_ids: NDArray[np.int64]
    weights: NDArray[np.float64]

    def select_rows(self, rows: NDArray[np.integer] | NDArray[np.bool]) -> GroupedSample:
        return GroupedSample(self.group_ids[rows], self.document_ids[rows], self.weights[rows])


def list_contrasts(group_count: int, is_ordered: bool) -> NDArray[np.bool]:
    """Return the (contrast_count, 2, group_count) masks of the two sides of each contrast.

    A side is one group. Ordered groups are also pooled, the earliest against the latest, because a word that
    is rare in most periods still has a before and an after.
    """
    indices = np.arange(group_count)
    pairs = list(itertools.combinations(range(group_count), 2))
    contrasts = [(indices == first, indices == second) for first, second in pairs]
    if is_ordered:
        contrasts += [(indices <= first, indices >= second) for first, second in pairs]
    return np.unique(contrasts, axis=0)


def build_usable_mask(group_ids: NDArray[np.int64], contrasts: NDArray[np.bool]) -> NDArray[np.bool]:
    """Return which contrasts have enough occurrences on both sides."""
    counts = np.bincount(group_ids, minlength=contrasts.shape[2])
    return (contrasts @ counts).min(axis=1) >= MIN_OCCURRENCE_COUNT


def compute_divergences(
    similarities: NDArray[np.float32], sample: GroupedSample, contrasts: NDArray[np.bool]
) -> NDArray[np.float64]:
    """Return each contrast's divergence in bits. Sampling noise can make a small one negative.

    `similarities` is (n, n). Both sides of each contrast must have at least two occurrences.
    """
    membership = np.eye(contrasts.shape[2])[sample.group_ids] * _compute_damped_weights(sample)[:, None]
    is_evidence = _build_evidence_mask(sample)
    sides = contrasts.transpose(1, 2, 0).astype(np.float64)
    sums = (similarities * is_evidence) @ membership @ sides
    counts = is_evidence @ membership @ sides
    means = sums / counts.clip(min=1e-9)
    densities = (sums + _PRIOR_COUNT * means.mean(axis=0)) / (counts + _PRIOR_COUNT) + _MIN_DENSITY
    side_weights = membership @ sides
    log_ratios = np.log2(densities / densities.mean(axis=0))
    return ((side_weights * log_ratios).sum(axis=1) / side_weights.sum(axis=1)).mean(axis=0)


def _compute_damped_weights(sample: GroupedSample) -> NDArray[np.float64]:
    """A document with n occurrences weighs √n, so that one long document cannot determine its group."""
    _, document_ids, counts = np.unique(sample.document_ids, return_inverse=True, return_counts=True)
    weights = sample.weights / np.sqrt(counts[document_ids])
    group_ids = sample.group_ids
    return weights * np.bincount(group_ids)[group_ids] / np.bincount(group_ids, weights)[group_ids]


def _build_evidence_mask(sample: GroupedSample) -> NDArray[np.bool]:
    """A document repeats its own usage, so only other documents are evidence, if its group has any."""
    is_same_document = sample.document_ids[:, None] == sample.document_ids
    is_same_group = sample.group_ids[:, None] == sample.group_ids
    has_other_documents = (is_same_group & ~is_same_document).any(axis=1, keepdims=True)
    is_evidence = ~(is_same_document & is_same_group & has_other_documents)
    np.fill_diagonal(is_evidence, False)
    return is_evidence
