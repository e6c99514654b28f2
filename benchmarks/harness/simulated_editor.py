"""An editor that corrects one lexeme from gold labels, in memory or through the edit commands."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

import sensegraph
from sensegraph.analysis.senses.corrections import compute_certainties
from sensegraph.cypher.store import Store
from sensegraph.editing.inventory import Pin, encode_labels
from sensegraph.editing.operations import InventoryEditor
from sensegraph.editing.review import read_review_lines

_EXAMPLE_COUNT = 3
# A missing sense with fewer lines than this is added only when nothing else is left to correct.
_MIN_MISSING_COUNT = 5


class EditTarget(Protocol):
    """Each edit returns the label that it creates."""

    def list_lines(self) -> list[tuple[int, str]]:
        """Return the sampled occurrence ids with their coarse labels, least certain first."""

    def merge_senses(self, labels: list[str]) -> str: ...

    def add_sense(self, occurrence_ids: list[int]) -> str: ...

    def move_occurrence(self, occurrence_id: int, label: str) -> None: ...


class MemoryTarget:
    """Runs the commands' operations on an inventory, and writes nothing."""

    def __init__(self, editor: InventoryEditor, pos: str) -> None:
        self.editor = editor
        self.pos = pos

    def list_lines(self) -> list[tuple[int, str]]:
        inventory = self.editor.inventory
        mask = inventory.build_lexeme_mask(self.pos)
        ids, labels = inventory.ids[mask], inventory.coarse_labels[mask]
        certainties = compute_certainties(self.editor.read_vectors(ids), encode_labels(labels)[1])
        return [(int(ids[row]), labels[row]) for row in np.argsort(certainties, kind="stable")]

    def merge_senses(self, labels: list[str]) -> str:
        return self.editor.merge_senses(labels)

    def add_sense(self, occurrence_ids: list[int]) -> str:
        label = self.editor.create_sense(self.pos)
        self.editor.move_occurrences({key: Pin(label, key) for key in occurrence_ids})
        return label

    def move_occurrence(self, occurrence_id: int, label: str) -> None:
        self.editor.move_occurrences({occurrence_id: Pin(label, occurrence_id)})

    def predict_labels(self, vectors: NDArray[np.int8]) -> list[str]:
        """Return the coarse labels that the refitted classifier gives `vectors`."""
        inventory = self.editor.inventory
        fine_labels = inventory.classify_vectors(self.pos, vectors, self.editor.read_vectors)
        return [inventory.parents[label] for label in fine_labels]


class GraphTarget:
    """Runs the public functions. `texts` has the sentence of each labelled occurrence."""

    def __init__(self, store: Store, word: str, texts: Mapping[int, str]) -> None:
        self._store = store
        self._word = word
        self._texts = texts
        self._connection = {"graph": store.graph, "driver": store.driver}

    def list_lines(self) -> list[tuple[int, str]]:
        return [(line.occurrence_id, line.sense) for line in read_review_lines(self._store, self._word)]

    def merge_senses(self, labels: list[str]) -> str:
        entry = sensegraph.edit_merge(labels, **self._connection)
        return next(retired.successors[0] for retired in entry.retired if retired.label == labels[0])

    def add_sense(self, occurrence_ids: list[int]) -> str:
        name = f"like {occurrence_ids[0]}"
        examples = [self._texts[occurrence_id] for occurrence_id in occurrence_ids]
        entry = sensegraph.edit_add(self._word, name, examples, **self._connection)
        return next(sense.label for sense in entry.senses if sense.name == name)

    def move_occurrence(self, occurrence_id: int, label: str) -> None:
        sensegraph.edit_move(occurrence_id, label, **self._connection)


class SimulatedEditor:
    """`meanings` maps each label to a gold sense: that of most of its lines, or the one an edit intended.

    `touched_ids` are the occurrences whose gold sense an edit has used.
    """

    def __init__(self, target: EditTarget, gold: Mapping[int, str]) -> None:
        self._target = target
        self._gold = gold
        self.touched_ids: set[int] = set()
        self.action_counts: Counter[str] = Counter()
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for occurrence_id, label in sorted(self._list_labelled_lines()):
            counts[label][gold[occurrence_id]] += 1
        ranked_labels = sorted(counts, key=lambda label: -counts[label].most_common(1)[0][1])
        self.meanings = {label: counts[label].most_common(1)[0][0] for label in ranked_labels}

    def get_one_to_one_meanings(self) -> dict[str, str]:
        """Return `meanings` with only the largest sense of each gold sense, so that a split is wrong."""
        return {label: meaning for meaning, label in self._get_main_labels().items()}

    def correct_word(self) -> None:
        """Merge senses with one meaning, or add a missing sense, or move the least certain wrong line."""
        lines = self._list_labelled_lines()
        current_labels = {label for _, label in lines}
        self.meanings = {
            label: meaning for label, meaning in self.meanings.items() if label in current_labels
        }
        main_labels = self._get_main_labels()
        wrong_ids = [
            key
            for key, label in lines
            if self.meanings.get(label) != self._gold[key] and key not in self.touched_ids
        ]
        movable_ids = [key for key in wrong_ids if self._gold[key] in main_labels]
        missing_counts = Counter(
            self._gold[key] for key in sorted(wrong_ids) if self._gold[key] not in main_labels
        )
        if len(main_labels) < len(self.meanings):
            self._merge_senses(Counter(self.meanings.values()).most_common(1)[0][0])
        elif missing_counts and (max(missing_counts.values()) >= _MIN_MISSING_COUNT or not movable_ids):
            meaning = missing_counts.most_common(1)[0][0]
            self._add_sense(meaning, sorted(key for key in wrong_ids if self._gold[key] == meaning))
        elif movable_ids:
            self._target.move_occurrence(movable_ids[0], main_labels[self._gold[movable_ids[0]]])
            self.touched_ids.add(movable_ids[0])
            self.action_counts["move"] += 1

    def _merge_senses(self, meaning: str) -> None:
        labels = [label for label, other in self.meanings.items() if other == meaning]
        self.meanings = {label: other for label, other in self.meanings.items() if other != meaning}
        self.meanings[self._target.merge_senses(labels)] = meaning
        self.action_counts["merge"] += 1

    def _add_sense(self, meaning: str, occurrence_ids: list[int]) -> None:
        example_ids = np.random.default_rng(0).permutation(occurrence_ids)[:_EXAMPLE_COUNT].tolist()
        self.meanings[self._target.add_sense(example_ids)] = meaning
        self.touched_ids.update(example_ids)
        self.action_counts["add"] += 1

    def _get_main_labels(self) -> dict[str, str]:
        return {meaning: label for label, meaning in reversed(self.meanings.items())}

    def _list_labelled_lines(self) -> list[tuple[int, str]]:
        return [line for line in self._target.list_lines() if line[0] in self._gold]
