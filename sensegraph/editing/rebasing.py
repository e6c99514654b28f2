"""Combining an edited inventory with the automatic senses of a later clustering."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.corrections import rank_typicality
from sensegraph.editing.inventory import Inventory, VectorReader, encode_labels

# An automatic sense is novel if it has enough occurrences, most of which the edited inventory has not seen,
# and if their median typicality is lower than that of nine in ten of its own occurrences.
_MIN_NOVEL_SIZE = 5
_MIN_UNSEEN_PROPORTION = 0.75
_MAX_NOVEL_TYPICALITY = 0.1


def rebase_inventory(
    edited: Inventory, automatic: Inventory, read_vectors: VectorReader, occurrence_weight: float
) -> Inventory:
    """Return `automatic` with the edited senses of `edited`, which keep their labels and occurrences.

    They also take the new occurrences that they fit best. The other senses are those of `automatic`.
    """
    kept_labels = edited.list_labels("edited", "discarded")
    result = automatic.copy()
    if edited.is_approved:
        result.senses = {label: state._replace(status="candidate") for label, state in result.senses.items()}
    for pos in sorted({edited.senses[label].pos for label in kept_labels}):
        _assign_lexeme(result, edited, automatic, pos, read_vectors)
    result.senses |= {label: edited.senses[label] for label in kept_labels}
    result.senses = edited.senses | result.senses
    result.parents = edited.parents | result.parents
    is_kept = edited.build_sense_mask(kept_labels)
    kept_ids = edited.ids[is_kept]
    result.add_rows(kept_ids, occurrence_weight * (kept_ids >= 0), edited.fine_labels[is_kept])
    result.fine_labels[result.ids.searchsorted(kept_ids)] = edited.fine_labels[is_kept]
    result.pins, result.examples = dict(edited.pins), dict(edited.examples)
    result.successors, result.is_approved = dict(edited.successors), edited.is_approved
    _apply_pins(result)
    result.remove_empty_senses()
    return result


def _assign_lexeme(
    result: Inventory, edited: Inventory, automatic: Inventory, pos: str, read_vectors: VectorReader
) -> None:
    """Give edited fine labels to the rows of `result` that have the part of speech `pos`."""
    rows = np.flatnonzero(automatic.build_lexeme_mask(pos))
    if not len(rows) or not edited.build_lexeme_mask(pos).any():
        return
    old_labels = set(edited.fine_labels[edited.build_lexeme_mask(pos)])
    if len(old_labels) == len(set(automatic.fine_labels[rows])) == 1:  # An unencoded word stays so.
        result.fine_labels[rows] = old_labels.pop()
        return
    fine_labels, typicalities = _predict_fine_labels(edited, pos, automatic.ids[rows], read_vectors)
    kept_labels = edited.list_labels("edited", "discarded")
    is_claimed = np.array([edited.parents[label] in kept_labels for label in fine_labels], bool)
    is_unseen = np.isfinite(typicalities)
    coarse_labels = automatic.coarse_labels[rows]
    for label in set(coarse_labels):
        is_member = coarse_labels == label
        is_label_free = label not in kept_labels and label not in edited.successors
        if is_label_free and _is_novel(typicalities[is_member]):
            is_member &= ~is_unseen & is_claimed
        elif is_label_free and is_claimed[is_member].mean() <= 0.5:
            is_member &= is_claimed
        result.fine_labels[rows[is_member]] = fine_labels[is_member]


def _predict_fine_labels(
    edited: Inventory, pos: str, ids: NDArray[np.int64], read_vectors: VectorReader
) -> tuple[NDArray[np.object_], NDArray[np.float64]]:
    """Return the edited fine label of each of `ids`, and its typicality: infinity if `edited` has it."""
    mask = edited.build_lexeme_mask(pos)
    known_ids, known_labels = edited.ids[mask], edited.fine_labels[mask]
    fine_labels = known_labels[known_ids.searchsorted(ids).clip(max=len(known_ids) - 1)]
    typicalities = np.full(len(ids), np.inf)
    if (is_unseen := ~np.isin(ids, known_ids)).any():
        vectors = read_vectors(ids[is_unseen])
        fine_labels[is_unseen] = edited.classify_vectors(pos, vectors, read_vectors)
        typicalities[is_unseen] = rank_typicality(
            read_vectors(known_ids), encode_labels(known_labels)[1], vectors
        )
    return fine_labels, typicalities


def _is_novel(typicalities: NDArray[np.float64]) -> bool:
    unseen_typicalities = typicalities[np.isfinite(typicalities)]
    return bool(
        len(unseen_typicalities) >= max(_MIN_NOVEL_SIZE, _MIN_UNSEEN_PROPORTION * len(typicalities))
        and np.median(unseen_typicalities) < _MAX_NOVEL_TYPICALITY
    )


def _apply_pins(inventory: Inventory) -> None:
    """Correct the pinned occurrences that have entered the sample, using their sense's largest fine sense."""
    for row in np.flatnonzero(inventory.is_pinned):
        label = inventory.pins[int(inventory.ids[row])].label
        if inventory.parents[inventory.fine_labels[row]] != label:
            fine_labels, indices = encode_labels(inventory.fine_labels[inventory.build_sense_mask([label])])
            if fine_labels:
                inventory.fine_labels[row] = fine_labels[np.bincount(indices).argmax()]
