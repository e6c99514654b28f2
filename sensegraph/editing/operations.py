"""The edits, as changes of an inventory in memory. Labels are current coarse labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.corrections import find_nearest_centroids, split_occurrences
from sensegraph.analysis.senses.labels import LabelFactory
from sensegraph.analysis.senses.propagation import Move, propagate_move
from sensegraph.editing.inventory import Inventory, Pin, SenseState, VectorReader, encode_labels
from sensegraph.errors import InputError

# Fewer occurrences that arrive in a sense together join its nearest fine senses.
_MIN_FINE_SENSE_SIZE = 5


@dataclass
class InventoryEditor:
    """Changes `inventory` in place. `occurrence_weight` is the share of one occurrence of the word."""

    inventory: Inventory
    labels: LabelFactory
    read_vectors: VectorReader
    occurrence_weight: float

    def rename_sense(self, label: str, name: str) -> None:
        self.inventory.senses[label] = self._keep_sense(label)._replace(name=name)

    def define_sense(self, label: str, definition: str) -> None:
        self.inventory.senses[label] = self._keep_sense(label)._replace(definition=definition)

    def discard_sense(self, label: str) -> None:
        inventory = self.inventory
        if inventory.list_labels("automatic", "edited") == [label]:
            raise InputError(
                f"{label} is the word's only sense, so it cannot be discarded. Split it, or add a sense."
            )
        inventory.senses[label] = inventory.senses[label]._replace(status="discarded")

    def approve_senses(self) -> None:
        for label in self.inventory.list_labels("automatic"):
            self._keep_sense(label)
        self.inventory.is_approved = True

    def create_sense(self, pos: str, name: str = "") -> str:
        label = self.labels.create_coarse_label(pos)
        self.inventory.senses[label] = SenseState(pos, "edited", name)
        return label

    def merge_senses(self, labels: Sequence[str]) -> str:
        """Return the merged sense's label, which is new unless all senses but one are candidates."""
        inventory = self.inventory
        states = [inventory.senses[label] for label in labels]
        if len({state.pos for state in states}) > 1:
            raise InputError(
                f"{' and '.join(labels)} have different parts of speech, so they cannot be merged. "
                "Move their occurrences, or give the senses one name."
            )
        accepted_labels = [label for label in labels if inventory.senses[label].status != "candidate"]
        target = accepted_labels[0] if len(accepted_labels) == 1 else self.create_sense(states[0].pos)
        inventory.senses[target] = SenseState(
            pos=states[0].pos,
            status="edited",
            name=next((state.name for state in states if state.name), ""),
            definition=next((state.definition for state in states if state.definition), ""),
        )
        for label in labels:
            if label != target:
                self._transfer_rows(inventory.build_sense_mask([label]), target)
                self._retire_sense(label, [target])
        return target

    def split_sense(self, label: str, part_count: int) -> list[str]:
        """Return the labels of the parts, by descending share."""
        inventory = self.inventory
        rows = np.flatnonzero(inventory.build_sense_mask([label]))
        if not 2 <= part_count <= len(rows):
            raise InputError(
                f"--into is {part_count}. It must be at least 2, and at most the {len(rows)} sampled "
                f"occurrences of {label}."
            )
        parts = split_occurrences(self.read_vectors(inventory.ids[rows]), part_count)
        part_labels = []
        for part in np.argsort(-np.bincount(parts, inventory.weights[rows]), kind="stable"):
            part_labels.append(self.create_sense(inventory.senses[label].pos))
            self._transfer_rows(np.isin(np.arange(len(inventory.ids)), rows[parts == part]), part_labels[-1])
        self._retire_sense(label, part_labels)
        return part_labels

    def move_occurrences(self, pins: Mapping[int, Pin], sample_ids: NDArray[np.int64] | None = None) -> None:
        """Pin occurrences, and move the similar ones too. If given, only `sample_ids` become new rows."""
        inventory = self.inventory
        labels_by_hash = {pin.context_hash: pin.label for pin in pins.values()}
        # Tagging cannot tell identical contexts apart, so they share the sense that was given last.
        pins = {
            occurrence_id: pin._replace(label=labels_by_hash[pin.context_hash])
            for occurrence_id, pin in (inventory.pins | dict(pins)).items()
            if occurrence_id in pins
            or (pin.context_hash in labels_by_hash and occurrence_id in inventory.ids)
        }
        for occurrence_id, pin in inventory.pins.items():
            inventory.pins[occurrence_id] = pin._replace(
                label=labels_by_hash.get(pin.context_hash, pin.label)
            )
        inventory.pins |= pins
        old_labels = set(inventory.coarse_labels)
        for target in dict.fromkeys(pin.label for pin in pins.values()):
            ids = np.array([key for key, pin in pins.items() if pin.label == target], np.int64)
            if sample_ids is not None:
                ids = ids[np.isin(ids, sample_ids) | np.isin(ids, inventory.ids)]
            self._move_to_sense(ids, target)
        for label in sorted(old_labels - set(inventory.coarse_labels)):
            self._retire_sense(label, sorted(set(labels_by_hash.values())))

    def add_occurrences(self, ids: NDArray[np.int64], pos: str) -> None:
        """Add rows to the senses that the classifier of the lexeme `pos` gives them."""
        inventory = self.inventory
        ids = np.setdiff1d(ids, inventory.ids)
        if len(ids) and inventory.build_lexeme_mask(pos).any():
            fine_labels = inventory.classify_vectors(pos, self.read_vectors(ids), self.read_vectors)
            inventory.add_rows(ids, self.occurrence_weight * (ids >= 0), fine_labels)

    def _move_to_sense(self, ids: NDArray[np.int64], target: str) -> None:
        inventory = self.inventory
        if inventory.senses[target].status != "discarded":
            self._keep_sense(target)
        pos = inventory.senses[target].pos
        self.add_occurrences(ids, pos)
        if len(missing_ids := np.setdiff1d(ids, inventory.ids)):  # The lexeme has no rows.
            inventory.add_rows(missing_ids, self.occurrence_weight, self._create_fine_sense(target))
        is_moved = np.isin(inventory.ids, ids)
        rows = np.flatnonzero(inventory.build_lexeme_mask(pos) | is_moved)
        coarse_labels, indices = encode_labels(np.append(inventory.coarse_labels[rows], target))
        move = Move(indices[:-1], inventory.is_pinned[rows], is_moved[rows], indices[-1])
        is_following = propagate_move(self.read_vectors(inventory.ids[rows]), move)
        for index, label in enumerate(coarse_labels):
            is_member = indices[:-1] == index
            is_leaving = is_member & (is_following | is_moved[rows])
            if inventory.senses[label].status != "automatic" and (is_leaving == is_member).all():
                is_following &= ~is_member  # Only an explicit move may empty a sense that was edited.
            if is_leaving.any() and inventory.senses[label].status == "automatic":
                self._keep_sense(label)
        is_moved[rows[is_following]] = True
        self._join_sense(is_moved & ~inventory.build_sense_mask([target]), target)

    def _join_sense(self, mask: NDArray[np.bool], target: str) -> None:
        inventory = self.inventory
        is_member = inventory.build_sense_mask([target])
        if mask.sum() >= _MIN_FINE_SENSE_SIZE or (mask.any() and not is_member.any()):
            inventory.fine_labels[mask] = self._create_fine_sense(target)
        elif mask.any():
            inventory.fine_labels[mask] = self._find_fine_labels(is_member, inventory.ids[mask])

    def _transfer_rows(self, mask: NDArray[np.bool], target: str) -> None:
        """Move the rows in `mask` with their pins. They keep their division into fine senses."""
        inventory = self.inventory
        for occurrence_id in inventory.ids[mask & inventory.is_pinned].tolist():
            inventory.pins[occurrence_id] = inventory.pins[occurrence_id]._replace(label=target)
        fine_labels, indices = encode_labels(inventory.fine_labels[mask])
        rows = np.flatnonzero(mask)
        for index in np.argsort(-np.bincount(indices), kind="stable"):
            is_in_group = np.isin(np.arange(len(mask)), rows[indices == index])
            if is_in_group.sum() < (inventory.fine_labels == fine_labels[index]).sum():
                self._join_sense(is_in_group, target)
            else:
                new_label = self._create_fine_sense(target)
                inventory.fine_labels[is_in_group] = new_label
                inventory.successors[fine_labels[index]] = [new_label]

    def _find_fine_labels(self, mask: NDArray[np.bool], ids: NDArray[np.int64]) -> NDArray[np.object_]:
        """Return the nearest fine sense of each of `ids`, among those of the rows in `mask`."""
        fine_labels, indices = encode_labels(self.inventory.fine_labels[mask])
        vectors = self.read_vectors(self.inventory.ids[mask])
        return np.array(fine_labels, object)[find_nearest_centroids(vectors, indices, self.read_vectors(ids))]

    def _create_fine_sense(self, parent: str) -> str:
        label = self.labels.create_fine_label(parent)
        self.inventory.parents[label] = parent
        return label

    def _keep_sense(self, label: str) -> SenseState:
        """Mark a sense as edited, so that clustering preserves it. This accepts a candidate."""
        self.inventory.senses[label] = self.inventory.senses[label]._replace(status="edited")
        return self.inventory.senses[label]

    def _retire_sense(self, label: str, successors: list[str]) -> None:
        """Remove a sense without rows. Its pins outside the sample pass to the first successor."""
        inventory = self.inventory
        del inventory.senses[label]
        inventory.successors[label] = successors
        for occurrence_id, pin in inventory.pins.items():
            if pin.label == label:
                inventory.pins[occurrence_id] = pin._replace(label=successors[0])
