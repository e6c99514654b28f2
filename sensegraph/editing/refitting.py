"""From an inventory to the senses that the graph stores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sensegraph.core.senses import Annotation, Community, Sense
from sensegraph.editing.features import FeatureCache
from sensegraph.editing.fitters import LexemeRows, SenseFitter
from sensegraph.editing.inventory import Inventory, encode_labels

#: The coarse label and the sorted occurrence ids of each fine label.
type _Signature = dict[str, tuple[str, list[int]]]


def build_senses(
    key: str,
    inventory: Inventory,
    fitter: SenseFitter,
    features: FeatureCache,
    automatic_senses: Sequence[Sense],
    current_senses: Sequence[Sense] = (),
) -> list[Sense]:
    """Return all senses of `inventory`, with the discarded ones and the candidates.

    A lexeme is refitted only if its partition is neither that of `automatic_senses` nor of `current_senses`.
    """
    senses: list[Sense] = []
    for pos in sorted({state.pos for state in inventory.senses.values()}):
        if signature := _compute_inventory_signature(inventory, pos):
            lexemes = (_copy_lexeme(source, pos) for source in (automatic_senses, current_senses))
            unchanged = next((lexeme for lexeme in lexemes if _compute_signature(lexeme) == signature), None)
            senses += (
                unchanged
                or _copy_unencoded_lexeme(automatic_senses, pos, signature)
                or _fit_lexeme(inventory, pos, fitter, features)
            )
    fitted_labels = {sense.label for sense in senses}
    communities = {sense.label: sense.community for sense in automatic_senses}
    for label, state in inventory.senses.items():
        if label not in fitted_labels:  # A candidate, or a sense whose occurrences are all gone.
            keywords = communities[label].keywords if label in communities else []
            ids = inventory.ids[inventory.build_sense_mask([label])]
            senses.append(
                Sense(key, state.pos, "coarse", 0, Community(keywords, {key: 1.0}), ids, label=label)
            )
    _set_shares(senses, inventory)
    _annotate_senses(senses, inventory)
    return senses


def _fit_lexeme(inventory: Inventory, pos: str, fitter: SenseFitter, features: FeatureCache) -> list[Sense]:
    mask = inventory.build_lexeme_mask(pos)
    fine_labels, fine_indices = encode_labels(inventory.fine_labels[mask])
    coarse_labels, parent_indices = encode_labels(np.array([inventory.parents[key] for key in fine_labels]))
    ids = inventory.ids[mask]
    emphasis = inventory.emphasis[mask]
    senses = fitter.fit_lexeme(
        LexemeRows(pos, ids, features.read_features(ids), emphasis, fine_indices, parent_indices)
    )
    for sense, label in zip(senses, coarse_labels + fine_labels, strict=True):
        sense.label = label
        sense.occurrences = sense.occurrences[sense.occurrences >= 0]
        sense.annotation = Annotation(is_refitted=True)
    return senses


def _copy_lexeme(senses: Sequence[Sense], pos: str) -> list[Sense]:
    """Return copies of the fine senses that have the part of speech `pos`, and of their parents."""
    fine_senses = [sense for sense in senses if sense.pos == pos and sense.parent]
    parents = {sense.parent: replace(sense.parent) for sense in fine_senses if sense.parent}
    return [
        *parents.values(),
        *(replace(sense, parent=parents[sense.parent]) for sense in fine_senses if sense.parent),
    ]


def _copy_unencoded_lexeme(automatic_senses: Sequence[Sense], pos: str, signature: _Signature) -> list[Sense]:
    """Return no senses unless the lexeme is unencoded and undivided. A classifier would then add nothing."""
    senses = _copy_lexeme(automatic_senses, pos)
    if len(signature) > 1 or not senses or senses[0].is_encoded:
        return []
    [(fine_label, (coarse_label, ids))] = signature.items()
    for sense, label in zip(senses, (coarse_label, fine_label), strict=True):
        sense.label, sense.occurrences = label, np.array(ids, np.int64)
    return senses


def _compute_signature(senses: Sequence[Sense]) -> _Signature:
    return {
        sense.label: (sense.parent.label, sorted(sense.occurrences.tolist()))
        for sense in senses
        if sense.parent
    }


def _compute_inventory_signature(inventory: Inventory, pos: str) -> _Signature:
    is_occurrence = inventory.ids >= 0
    return {
        label: (
            inventory.parents[label],
            inventory.ids[is_occurrence & (inventory.fine_labels == label)].tolist(),
        )
        for label in set(inventory.fine_labels[inventory.build_lexeme_mask(pos)])
    }


def _set_shares(senses: Sequence[Sense], inventory: Inventory) -> None:
    """The shares of the visible senses of one level sum to 1."""
    total = inventory.weights[inventory.build_sense_mask(inventory.list_labels("automatic", "edited"))].sum()
    coarse_labels = inventory.coarse_labels
    for sense in senses:
        labels = inventory.fine_labels if sense.parent else coarse_labels
        # A share is the prior of tagging, so a sense that has only example sentences needs a positive one.
        sense.share = max(float(inventory.weights[labels == sense.label].sum() / (total or 1)), 1e-9)


def _annotate_senses(senses: Sequence[Sense], inventory: Inventory) -> None:
    for sense in senses:
        state = inventory.senses[(sense.parent or sense).label]
        annotation = Annotation(
            status=state.status,
            is_approved=inventory.is_approved,
            is_refitted=bool(sense.annotation and sense.annotation.is_refitted),
        )
        if sense.parent is None:
            hashes = sorted({pin.context_hash for pin in inventory.pins.values() if pin.label == sense.label})
            annotation = replace(annotation, name=state.name, definition=state.definition, pins=hashes)
        sense.annotation = annotation
