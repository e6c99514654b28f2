"""One word as editing sees it: its automatic senses, its inventory, and the features of its occurrences."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.ambiguity import compute_ambiguity
from sensegraph.analysis.senses.labels import LabelFactory, MatchingEvidence, assign_labels
from sensegraph.core.senses import Sense, Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories import edits
from sensegraph.cypher.repositories.edits import Baseline
from sensegraph.cypher.repositories.labels import read_snapshots
from sensegraph.cypher.repositories.senses import read_memberships, read_senses
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement
from sensegraph.editing.features import FeatureCache
from sensegraph.editing.fitters import EncoderFitter, NeighbourhoodsFitter, SenseFitter
from sensegraph.editing.inventory import Inventory
from sensegraph.editing.operations import InventoryEditor
from sensegraph.editing.rebasing import rebase_inventory
from sensegraph.editing.refitting import build_senses
from sensegraph.editing.snippets import read_snippets, tokenize_examples
from sensegraph.errors import InputError, UnknownWordError
from sensegraph.graph.settings import create_vocabulary_policy


class EditedWord:
    """`word` has the senses whose occurrences are known to be in the corpus, and the method of `baseline`."""

    def __init__(self, store: Store, metadata: GraphMetadata, word: Word, baseline: Baseline) -> None:
        self.store = store
        self.metadata = replace(
            metadata, feature_generation=word.feature_generation or metadata.feature_generation
        )
        self.word = word
        self.fitter = self._create_fitter()
        self.features = FeatureCache(store, self.metadata, word.key, self.fitter)
        is_live = self._build_live_mask(np.concatenate([sense.occurrences for sense in baseline.senses]))
        offsets = np.cumsum([len(sense.occurrences) for sense in baseline.senses])
        for sense, mask in zip(baseline.senses, np.split(is_live, offsets[:-1]), strict=True):
            sense.occurrences = sense.occurrences[mask]
        self.baseline = baseline

    @property
    def occurrence_weight(self) -> float:
        return 1 / max(self.word.count, 1)

    def restore_inventory(self, data: bytes | None) -> Inventory:
        """Return the current form of a logged inventory, or without `data` that of the automatic senses."""
        automatic = Inventory.from_senses(self.baseline.senses, self.baseline.generation)
        inventory = automatic if data is None else Inventory.from_bytes(data)
        inventory.select_rows(self._build_live_mask(inventory.ids))
        self.features.examples = inventory.examples
        if inventory.generation != automatic.generation:
            inventory = rebase_inventory(
                inventory, automatic, self.features.read_vectors, self.occurrence_weight
            )
            self.features.examples = inventory.examples
        return inventory

    def create_editor(self, inventory: Inventory) -> InventoryEditor:
        word = self.word
        senses = (*word.senses, *word.hidden_senses, *self.baseline.senses)
        used_labels = {*word.retired_labels, *inventory.successors, *(sense.label for sense in senses)}
        labels = LabelFactory(word.name, used_labels)
        return InventoryEditor(inventory, labels, self.features.read_vectors, self.occurrence_weight)

    def build_senses(self, inventory: Inventory, current_senses: Sequence[Sense] = ()) -> list[Sense]:
        inventory.remove_empty_senses()
        return build_senses(
            self.word.key, inventory, self.fitter, self.features, self.baseline.senses, current_senses
        )

    def build_statements(self, inventory: Inventory | None) -> list[Statement]:
        """Replace the word's stored senses by those of `inventory`, or else by the automatic ones."""
        word = self.word
        senses = self.baseline.senses if inventory is None else self.build_senses(inventory, word.senses)
        visible_senses = [sense for sense in senses if not sense.is_hidden]
        snapshots = read_snapshots(self.store, [word.key]).get(word.key, [])
        history = assign_labels(word, visible_senses, snapshots, MatchingEvidence(), inherit_labels=False)
        if history and inventory:
            # The edit's own record is exact, while that of the alignment is estimated from samples.
            exact: dict[str, list[str]] = {label: [] for label in inventory.list_labels("discarded")}
            exact = inventory.successors | exact
            ended_labels = {sense.label for sense in word.senses} & history.successors.keys() & exact.keys()
            history.successors.update({label: exact[label] for label in ended_labels})
        ambiguity = self.baseline.ambiguity
        if _list_coarse_labels(visible_senses) != _list_coarse_labels(self.baseline.senses):
            ambiguity = compute_ambiguity(visible_senses, word.count, None)
        generation, _ = edits.read_word_state(self.store, word.key)
        return [
            edits.build_baseline_statement(word.key, self.baseline),
            *edits.build_replace_statements(word.key, generation, senses, ambiguity, history),
        ]

    @cached_property
    def _live_ids(self) -> NDArray[np.int64]:
        return np.concatenate([sense.occurrences for sense in (*self.word.senses, *self.word.hidden_senses)])

    def _build_live_mask(self, ids: NDArray[np.int64]) -> NDArray[np.bool]:
        """Return which of `ids` are example sentences, or still occurrences of the word."""
        is_live = np.isin(ids, self._live_ids) | (ids < 0)
        if not is_live.all():
            snippets = read_snippets(self.store, self.metadata, ids[~is_live])
            is_word = np.array([key == self.word.key for key in snippets.list_word_keys(self.metadata)], bool)
            is_live |= np.isin(ids, snippets.ids[is_word])
        return is_live

    def _create_fitter(self) -> SenseFitter:
        word = self.word
        if word.model:
            return EncoderFitter(self.store, self.metadata, word.key, word.method or "", word.model)
        return NeighbourhoodsFitter(self.store, self.metadata, word.key, self._list_keyword_keys)

    def _list_keyword_keys(self) -> set[str]:
        keys = {key for sense in self.baseline.senses for key in sense.community.members}
        tokens = tokenize_examples(
            list(self.features.examples.values()), self.metadata, self.word.key
        ).block.tokens
        return keys.union(filter(None, create_vocabulary_policy(self.metadata).get_type_keys(tokens)))


def read_edited_word(store: Store, metadata: GraphMetadata, key: str) -> tuple[EditedWord, list[bytes]]:
    """Return the word `key`, and its two newest logged inventories. Raises an error if not editable."""
    word = read_senses(store, [key], ["keywords", "vectors", "fast_vectors", "occurrences"]).get(key)
    if word is None or not (word.senses or word.hidden_senses):
        raise UnknownWordError(f"{key!r} has no senses. `sensegraph cluster --words {key}` finds them.")
    if word.method == "links":
        raise InputError(
            f"The senses of {word.name!r} are link communities, to which no edit applies: they are sets "
            "of words that many headwords share, and not sets of occurrences. Run `sensegraph cluster "
            f"--method contextual --words {word.name}` first."
        )
    communities = {sense.community.id: sense.community for sense in word.senses}
    for community_id, member_key, weight in sorted(read_memberships(store, word.senses)):
        communities[community_id].members[member_key] = weight
    if inventories := edits.read_inventories(store, key):
        baseline = edits.read_baseline(store, key)
    else:
        baseline = Baseline(*edits.read_word_state(store, key), word.senses)
    return EditedWord(store, metadata, word, baseline), inventories


def _list_coarse_labels(senses: Iterable[Sense]) -> set[str]:
    return {sense.label for sense in senses if sense.parent is None}
