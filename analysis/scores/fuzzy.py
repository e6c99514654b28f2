"""Fuzzy NMI and fuzzy B-cubed, the measures of SemEval-2013 Task 13 (Jurgens and Klapaftis 2013).

Both treat an instance's weights as membership degrees, scaled to a maximum of 1. Instances with identical
labels in both keys are processed once, as a group. The key may have more instances than the gold key: as in
the task's published results, the extra instances are scored as having no sense.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.scores.arithmetic import (
    clear_rounding_error,
    compute_entropy_terms,
    divide_or_default,
)
from sensegraph.analysis.scores.labelings import Labeling

#: NMI discretises membership degrees into ten right-closed bins.
_BIN_EDGES = np.arange(1, 10) / 10

#: The approximate element count of a temporary array, so that it fits the CPU cache.
_BLOCK_SIZE = 1 << 17

#: One label's ascending (member_count,) group ids and their membership degrees.
type _LabelColumn = tuple[NDArray[np.int64], NDArray[np.float64]]


class _Memberships(NamedTuple):
    """A sparse group × label matrix as (entry_count,) arrays, sorted by group."""

    group_ids: NDArray[np.int64]
    label_ids: NDArray[np.int64]
    degrees: NDArray[np.float64]
    label_count: int


def compute_fuzzy_nmi(gold: Labeling, key: Labeling) -> float:
    """Return the mutual information of overlapping labels (after Lancichetti et al. 2009), normalised.

    Each label is matched with the label of the other key that minimises its conditional entropy. The
    normaliser is the larger of the two keys' entropies.
    """
    if not key.label_count:
        return 0.0
    group_sizes, senses, clusters = _group_instances(gold.resize_instances(key.instance_count), key)
    sense_degrees = np.zeros((senses.label_count, len(group_sizes)))
    sense_degrees[senses.label_ids, senses.group_ids] = senses.degrees
    batch_size = max(1, _BLOCK_SIZE // len(clusters.label_ids))
    batch_results = [
        _compute_entropies(sense_degrees[start : start + batch_size], clusters, group_sizes)
        for start in range(0, senses.label_count, batch_size)
    ]
    sense_entropies, cluster_entropies, information_blocks = zip(*batch_results, strict=True)
    mutual_information = np.concatenate(information_blocks)
    max_entropy = max(np.concatenate(sense_entropies).sum(), cluster_entropies[0].sum())
    matched_information = (mutual_information.max(0).sum() + mutual_information.max(1).sum()) / 2
    return float(divide_or_default(matched_information, max_entropy, default=1))


def _compute_entropies(
    sense_degrees: NDArray[np.float64], clusters: _Memberships, group_sizes: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Return each sense's entropy, each cluster's, and their (sense_count, cluster_count) mutual information.

    `sense_degrees` is (sense_count, group_count).
    """
    instance_count = group_sizes.sum()
    counts = _count_joint_bins(
        _assign_bins(sense_degrees), _assign_bins(clusters.degrees), clusters, group_sizes
    )
    sense_entropies = compute_entropy_terms(counts[..., 0].sum(1) / instance_count).sum(0)
    cluster_entropies = compute_entropy_terms(counts[:, :, 0].sum(0) / instance_count).sum(0)
    joint_entropies = compute_entropy_terms(counts / instance_count).sum((0, 1))
    mutual_information = sense_entropies[:, None] + cluster_entropies - joint_entropies
    # A label predicts its complement perfectly, but must not be matched with it.
    binary_counts = _count_joint_bins(sense_degrees > 0, clusters.degrees > 0, clusters, group_sizes)
    terms = compute_entropy_terms(binary_counts / instance_count)
    is_complementary = terms[0, 0] + terms[1, 1] < terms[0, 1] + terms[1, 0]
    mutual_information = np.where(is_complementary, 0, clear_rounding_error(mutual_information))
    return sense_entropies, cluster_entropies, mutual_information


def _assign_bins(degrees: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the bin of each degree. The lowest bin is 0, and other non-empty bins are numbered from 1."""
    bins = _BIN_EDGES.searchsorted(degrees)
    is_occupied = np.bincount(bins.ravel()) > 0
    is_occupied[0] = False
    return is_occupied.cumsum()[bins]


def _count_joint_bins(
    sense_bins: NDArray[np.integer | np.bool],
    cluster_bins: NDArray[np.integer | np.bool],
    clusters: _Memberships,
    group_sizes: NDArray[np.int64],
) -> NDArray[np.float64]:
    """Return instance counts of shape (sense_bin_count, cluster_bin_count, sense_count, cluster_count).

    `sense_bins` is (sense_count, group_count), and `cluster_bins` has one bin per entry of `clusters`.
    Non-members are in bin 0.
    """
    sense_count = len(sense_bins)
    sense_bin_count = max(int(sense_bins.max()) + 1, 2)
    cluster_bin_count = max(int(cluster_bins.max()) + 1, 2)
    sense_ids = np.arange(sense_count)[:, None]
    joint_bins = sense_bins[:, clusters.group_ids] * cluster_bin_count + cluster_bins
    counts = _accumulate_counts(
        (joint_bins * sense_count + sense_ids) * clusters.label_count + clusters.label_ids,
        group_sizes[clusters.group_ids],
        (sense_bin_count, cluster_bin_count, sense_count, clusters.label_count),
    )
    marginal_counts = _accumulate_counts(
        sense_bins * sense_count + sense_ids, group_sizes, (sense_bin_count, sense_count, 1)
    )
    counts[:, 0] = marginal_counts - counts[:, 1:].sum(1)
    return counts


def _accumulate_counts(
    cell_indices: NDArray[np.int64], increments: NDArray[np.int64], shape: tuple[int, ...]
) -> NDArray[np.float64]:
    """Add (n,) `increments` to an array of `shape` at each row of (sense_count, n) flat `cell_indices`."""
    counts = np.zeros(shape)
    repeated_increments = increments[None].astype(float).repeat(len(cell_indices), 0)
    np.add.at(counts.reshape(-1), cell_indices.ravel(), repeated_increments.ravel())
    return counts


def compute_fuzzy_bcubed(gold: Labeling, key: Labeling) -> tuple[float, float]:
    """Return fuzzy B-cubed precision and recall (after Amigó et al. 2009).

    A pair's score is the proportion of its agreement in one key that it also has in the other. As in the
    official scorer, precision averages over pairs that share a sense, and recall over pairs that share a
    cluster. An instance that shares no label scores 0. Time is quadratic in the group count; memory is not.
    """
    group_sizes, senses, clusters = _group_instances(
        _unlabel_singletons(gold.resize_instances(key.instance_count)), _unlabel_singletons(key)
    )
    group_count = len(group_sizes)
    group_weights = group_sizes.astype(float)
    sense_columns, cluster_columns = _split_by_label(senses), _split_by_label(clusters)
    # Row 0 is for senses and row 1 for clusters.
    score_sums, pair_counts = np.zeros((2, group_count)), np.zeros((2, group_count))
    batch_size = max(1, _BLOCK_SIZE // group_count)
    for start in range(0, group_count, batch_size):
        stop = min(start + batch_size, group_count)
        blocks = [
            _compute_agreement(senses, sense_columns, start, stop, group_count),
            _compute_agreement(clusters, cluster_columns, start, stop, group_count),
        ]
        min_agreement = np.minimum(blocks[0][0], blocks[1][0])
        for row, (agreement, has_shared_label) in enumerate(blocks):
            pair_scores = min_agreement / np.maximum(agreement, np.finfo(float).tiny)
            _accumulate_pair_values(score_sums[row], pair_scores, group_weights, start, stop)
            _accumulate_pair_values(
                pair_counts[row], has_shared_label.astype(float), group_weights, start, stop
            )
    precision, recall = divide_or_default(score_sums, pair_counts) @ group_weights / gold.instance_count
    return float(precision), float(recall)


def _accumulate_pair_values(
    totals: NDArray[np.float64],
    pair_values: NDArray[np.float64],
    group_weights: NDArray[np.float64],
    start: int,
    stop: int,
) -> None:
    """Add the values of groups `start:stop` against groups `start:` to the (group_count,) `totals`."""
    # An instance is not paired with itself, and a pair counts for both of its instances.
    totals[start:stop] += pair_values @ group_weights[start:] - pair_values.diagonal()
    totals[stop:] += group_weights[start:stop] @ pair_values[:, stop - start :]


def _split_by_label(memberships: _Memberships) -> list[_LabelColumn]:
    order = memberships.label_ids.argsort(kind="stable")
    group_ids, degrees = memberships.group_ids[order], memberships.degrees[order]
    offsets = [0, *np.bincount(memberships.label_ids, minlength=memberships.label_count).cumsum().tolist()]
    return [(group_ids[start:stop], degrees[start:stop]) for start, stop in pairwise(offsets)]


def _compute_agreement(
    memberships: _Memberships, columns: list[_LabelColumn], start: int, stop: int, group_count: int
) -> tuple[NDArray[np.float64], NDArray[np.bool]]:
    """Return Σ 1 − |a − b| over the degrees a and b of shared labels, and whether any label is shared.

    Both arrays are (stop - start, group_count - start): groups `start:stop` against groups `start:`.
    """
    agreement = np.zeros((stop - start, group_count - start))
    has_shared_label = np.zeros(agreement.shape, bool)
    entry_start, entry_stop = memberships.group_ids.searchsorted((start, stop))
    for label_id in set(memberships.label_ids[entry_start:entry_stop].tolist()):
        group_ids, degrees = columns[label_id]
        member_start, member_stop = group_ids.searchsorted((start, stop))
        column_indices = group_ids[member_start:] - start
        dense_degrees = np.full(group_count - start, np.inf)
        dense_degrees[column_indices] = degrees[member_start:]
        row_indices = column_indices[: member_stop - member_start]
        agreement[row_indices] += np.maximum(
            1 - np.abs(degrees[member_start:member_stop, None] - dense_degrees), 0
        )
        has_shared_label[row_indices] |= dense_degrees <= 1
    return agreement, has_shared_label


def _unlabel_singletons(labeling: Labeling) -> Labeling:
    """Remove the labels of instances that share none. They are in no pair, so they can form one group."""
    entry_rows = labeling.get_entry_rows()
    label_instance_counts = np.bincount(labeling.label_ids, np.bincount(labeling.row_indices)[entry_rows])
    is_shared_entry = label_instance_counts[labeling.label_ids] > 1
    has_shared_label = np.bincount(entry_rows[is_shared_entry], minlength=labeling.row_count) > 0
    empty_row_index = labeling.row_count
    return labeling._replace(
        row_indices=np.where(has_shared_label[labeling.row_indices], labeling.row_indices, empty_row_index),
        offsets=np.append(labeling.offsets, len(entry_rows)),
    )


def _group_instances(gold: Labeling, key: Labeling) -> tuple[NDArray[np.int64], _Memberships, _Memberships]:
    """Return the (group_count,) group sizes, and the groups' memberships in senses and in clusters."""
    stride = len(key.offsets)
    packed_rows, group_sizes = np.unique(gold.row_indices * stride + key.row_indices, return_counts=True)
    gold_rows, key_rows = np.divmod(packed_rows, stride)
    return group_sizes, _build_memberships(gold, gold_rows), _build_memberships(key, key_rows)


def _build_memberships(labeling: Labeling, group_rows: NDArray[np.int64]) -> _Memberships:
    group_ids, entry_indices = labeling.gather_entries(group_rows)
    weights = labeling.weights[entry_indices]
    max_weights = np.zeros(len(group_rows))
    np.maximum.at(max_weights, group_ids, weights)
    degrees = divide_or_default(weights, max_weights[group_ids])
    return _Memberships(group_ids, labeling.label_ids[entry_indices], degrees, labeling.label_count)
