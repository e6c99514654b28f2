"""An inventory: a word's senses as sets of occurrences, with the editor's decisions about them."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.corrections import classify_occurrences
from sensegraph.core.senses import Sense, SenseStatus
from sensegraph.utils.serialization import pack_fields, unpack_fields

#: Returns the (n, dimension) vectors of occurrence ids, or of the negative ids of example sentences.
type VectorReader = Callable[[NDArray[np.int64]], NDArray[np.int8]]

_PIN_EMPHASIS = 4.0


class SenseState(NamedTuple):
    """A coarse sense. The field order is stored format."""

    pos: str
    status: SenseStatus = "automatic"
    name: str = ""
    definition: str = ""


class Pin(NamedTuple):
    """The coarse sense that the editor gave an occurrence, and a hash of the occurrence's context."""

    label: str
    context_hash: int


@dataclass
class Inventory:
    """Row i is the occurrence `ids[i]`, which has the fine sense `fine_labels[i]` and `weights[i]` as share.

    `ids` ascend. A negative id is the editor's example sentence `examples[id]`, which is pinned and has no
    weight. `parents` maps fine labels to coarse ones, and `successors` maps the labels that edits retired.
    `generation` is that of the automatic senses from which the rows are derived.
    """

    generation: int
    senses: dict[str, SenseState]
    parents: dict[str, str]
    ids: NDArray[np.int64]
    weights: NDArray[np.float64]
    fine_labels: NDArray[np.object_]
    pins: dict[int, Pin] = field(default_factory=dict)
    examples: dict[int, str] = field(default_factory=dict)
    successors: dict[str, list[str]] = field(default_factory=dict)
    is_approved: bool = False

    @classmethod
    def from_senses(cls, senses: Iterable[Sense], generation: int) -> Self:
        """Return the inventory of labelled automatic senses."""
        inventory = cls(generation, {}, {}, np.zeros(0, np.int64), np.zeros(0), np.zeros(0, object))
        for sense in senses:
            if sense.parent is None:
                inventory.senses[sense.label] = SenseState(sense.pos)
            else:
                inventory.parents[sense.label] = sense.parent.label
                weight = sense.share / max(len(sense.occurrences), 1)
                inventory.add_rows(sense.occurrences, weight, sense.label)
        return inventory

    @property
    def coarse_labels(self) -> NDArray[np.object_]:
        return np.array([self.parents[label] for label in self.fine_labels], object)

    @property
    def is_pinned(self) -> NDArray[np.bool]:
        return np.isin(self.ids, list(self.pins))

    @property
    def emphasis(self) -> NDArray[np.float64]:
        """The factor of each row's loss in a classifier."""
        return np.where(self.is_pinned, _PIN_EMPHASIS, 1.0)

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def list_labels(self, *statuses: SenseStatus, pos: str | None = None) -> list[str]:
        """Return the coarse labels that have one of `statuses`, and `pos` unless it is None."""
        return [
            label
            for label, state in self.senses.items()
            if state.status in statuses and pos in (None, state.pos)
        ]

    def build_sense_mask(self, labels: Iterable[str]) -> NDArray[np.bool]:
        """Return which rows have one of the coarse `labels`."""
        label_set = set(labels)
        return np.array([self.parents[label] in label_set for label in self.fine_labels], bool)

    def build_lexeme_mask(self, pos: str) -> NDArray[np.bool]:
        """Return which rows train the classifier of the lexeme `pos`. Those of candidates do not."""
        return self.build_sense_mask(self.list_labels("automatic", "edited", "discarded", pos=pos))

    def classify_vectors(
        self, pos: str, vectors: NDArray[np.int8], read_vectors: VectorReader
    ) -> NDArray[np.object_]:
        """Return the fine labels that a classifier of the lexeme `pos` gives `vectors`."""
        mask = self.build_lexeme_mask(pos)
        labels, indices = encode_labels(self.fine_labels[mask])
        _, parent_indices = encode_labels(np.array([self.parents[label] for label in labels], object))
        predictions = classify_occurrences(
            read_vectors(self.ids[mask]), indices, parent_indices, self.emphasis[mask], vectors
        )
        return np.array(labels, object)[predictions]

    def add_rows(
        self,
        ids: NDArray[np.int64],
        weights: NDArray[np.floating] | float,
        fine_labels: NDArray[np.object_] | str,
    ) -> None:
        """Add the occurrences `ids`. One that is already a row is unchanged."""
        self.ids, rows = np.unique(np.concatenate([self.ids, ids]), return_index=True)
        self.weights = np.concatenate([self.weights, np.broadcast_to(weights, len(ids))])[rows]
        new_labels = np.broadcast_to(np.asarray(fine_labels, object), len(ids))
        self.fine_labels = np.concatenate([self.fine_labels, new_labels])[rows]

    def select_rows(self, mask: NDArray[np.bool]) -> None:
        self.ids, self.weights, self.fine_labels = self.ids[mask], self.weights[mask], self.fine_labels[mask]

    def remove_empty_senses(self) -> None:
        """Remove the senses without rows, except for the coarse ones that the editor has decided on."""
        self.parents = {label: self.parents[label] for label in sorted(set(self.fine_labels))}
        kept_labels = {*self.parents.values(), *self.list_labels("edited", "discarded")}
        self.senses = {label: state for label, state in self.senses.items() if label in kept_labels}

    def to_bytes(self) -> bytes:
        label_to_index = {label: index for index, label in enumerate(self.parents)}
        return pack_fields(
            generation=self.generation,
            senses=self.senses,
            parents=self.parents,
            ids=self.ids,
            weights=self.weights,
            label_indices=np.array([label_to_index[label] for label in self.fine_labels], np.int32),
            pins=[[occurrence_id, *pin] for occurrence_id, pin in self.pins.items()],
            examples=list(self.examples.items()),
            successors=self.successors,
            approved=self.is_approved,
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields = unpack_fields(data)
        return cls(
            generation=fields["generation"],
            senses={label: SenseState(*values) for label, values in fields["senses"].items()},
            parents=fields["parents"],
            ids=fields["ids"],
            weights=fields["weights"],
            fine_labels=np.array(list(fields["parents"]), object)[fields["label_indices"]],
            pins={occurrence_id: Pin(*values) for occurrence_id, *values in fields["pins"]},
            examples=dict(fields["examples"]),
            successors=fields["successors"],
            is_approved=fields["approved"],
        )


def encode_labels(labels: NDArray[np.object_]) -> tuple[list[str], NDArray[np.intp]]:
    """Return the sorted distinct `labels`, and each label's index in them."""
    distinct_labels, indices = np.unique(labels, return_inverse=True)
    return distinct_labels.tolist(), indices
