"""Which occurrences follow the few that an editor moves to a sense.

Similarities are cosines of centred vectors. The constants were fitted to simulated corrections of SemCor
words other than the benchmark's, and of CoarseWSD's training set.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.corrections import center_vectors, predict_left_out

_NOISE_VARIANCE = 0.3
# A logistic regression of whether an occurrence belongs to the target sense rather than to its own.
_COEFFICIENTS = np.array([1.74, 4.32, -2.31, 3.09, 0.17])
_INTERCEPT = -1.75
# While a new sense grows, an occurrence's similarity to its present sense counts against it by this factor.
_OWN_SENSE_WEIGHT = 0.5
_MAX_GROWN_PROPORTION = 0.7
# The members of a grown sense must be this much more similar to each other than to the senses they leave.
_MIN_SEPARATION = 0.36


class Move(NamedTuple):
    """`labels` (n,) are those before the rows in `is_moved` go to `target`. `is_pinned` includes them."""

    labels: NDArray[np.intp]
    is_pinned: NDArray[np.bool]
    is_moved: NDArray[np.bool]
    target: int


def propagate_move(vectors: NDArray[np.number], move: Move) -> NDArray[np.bool]:
    """Return the mask of the unpinned occurrences that change to the target sense too."""
    is_eligible: NDArray[np.bool] = ~move.is_pinned & (move.labels != move.target)
    if (move.labels[move.is_moved] == move.target).all() or not is_eligible.any():
        return np.zeros_like(is_eligible)
    unit_vectors = center_vectors(vectors)
    similarities = unit_vectors @ unit_vectors.T
    if move.target not in move.labels:
        is_member = _grow_sense(similarities, move)
        if _compute_separation(similarities, move.labels, is_member) > _MIN_SEPARATION:
            return is_member & is_eligible
    return (_compute_evidence(vectors, similarities, move) @ _COEFFICIENTS + _INTERCEPT > 0) & is_eligible


def _compute_evidence(
    vectors: NDArray[np.number], similarities: NDArray[np.float32], move: Move
) -> NDArray[np.float64]:
    """Return the (n, 5) inputs of the logistic regression."""
    old_labels, is_pinned, is_moved, target = move
    labels = np.where(is_moved, target, old_labels)
    # Gaussian process regression spreads the corrections, and the earlier pins limit their reach.
    covariances = similarities[is_pinned][:, is_pinned] + _NOISE_VARIANCE * np.eye(is_pinned.sum())
    corrections = similarities[:, is_pinned] @ np.linalg.solve(covariances, (labels != old_labels)[is_pinned])
    mean_similarities = _compute_mean_similarities(similarities, labels)
    sizes = np.bincount(labels)
    return np.column_stack(
        [
            corrections,
            mean_similarities[:, target],
            mean_similarities[np.arange(len(labels)), labels],
            predict_left_out(vectors, labels)[:, target],
            np.log(sizes[target] / sizes[labels]),
        ]
    )


def _compute_mean_similarities(
    similarities: NDArray[np.float32], labels: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Return each occurrence's mean similarity to the other members of each sense."""
    membership = np.eye(labels.max() + 1)[labels]
    return (similarities @ membership - membership) / np.maximum(membership.sum(axis=0) - membership, 1)


def _grow_sense(similarities: NDArray[np.float32], move: Move) -> NDArray[np.bool]:
    """Add the nearest occurrence repeatedly, and stop where the set agrees best with the moved ones."""
    rows = np.arange(len(move.labels))
    penalties = _OWN_SENSE_WEIGHT * _compute_mean_similarities(similarities, move.labels)[rows, move.labels]
    sums = similarities[:, move.is_moved].sum(axis=1)
    moved_count = int(move.is_moved.sum())
    gains = sums / moved_count - penalties.clip(min=0)
    is_taken = move.is_pinned.copy()
    order: list[int] = []
    while not is_taken.all() and len(order) < _MAX_GROWN_PROPORTION * len(rows):
        row = int(np.where(is_taken, -np.inf, sums / (moved_count + len(order)) - penalties).argmax())
        is_taken[row] = True
        sums += similarities[row]
        order.append(row)
    scores = np.cumsum(gains[order]) / np.sqrt(np.arange(1, len(order) + 1))
    return move.is_moved | np.isin(rows, order[: np.append(0, scores).argmax()])


def _compute_separation(
    similarities: NDArray[np.float32], labels: NDArray[np.intp], is_member: NDArray[np.bool]
) -> float:
    size = int(is_member.sum())
    remainders = np.eye(labels.max() + 1)[labels] * ~is_member[:, None]
    outer_similarities = similarities[is_member] @ remainders / np.maximum(remainders.sum(axis=0), 1)
    inner_similarity = (similarities[is_member][:, is_member].sum() - size) / max(size * (size - 1), 1)
    return float(inner_similarity - outer_similarities[np.arange(size), labels[is_member]].mean())
