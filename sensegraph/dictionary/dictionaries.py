"""The dictionary that `match` reads: WordNet, a file, or records."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sensegraph.core.records import DictionarySense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.errors import InputError
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.datasets.dictionaries import read_inventory_file
from sensegraph.loader.datasets.wordnet import WORDNET_NAME, load_wordnet_senses
from sensegraph.utils.files import PathLike

type InventorySource = PathLike | Iterable[DictionarySense] | None


@dataclass
class Dictionary:
    """`senses` is None for WordNet, which is read on demand. `name` is "" for records.

    `vector_cache` holds the vectors of texts that were encoded for this object, by digest.
    """

    name: str
    senses: list[DictionarySense] | None
    vector_cache: dict[bytes, bytes] = field(default_factory=dict)

    def select_entries(
        self, metadata: GraphMetadata, word_keys: Collection[str]
    ) -> dict[str, list[DictionarySense]]:
        """Return the senses of those of `word_keys` that the dictionary has, in its order."""
        policy = create_vocabulary_policy(metadata)
        senses = self.senses
        if senses is None and metadata.language != "en":
            raise InputError(
                f"WordNet is English, but graph {metadata.name!r} has the language {metadata.language!r}. "
                "Specify a dictionary with --inventory."
            )
        if senses is None:
            senses = load_wordnet_senses(lambda lemma: policy.to_key(lemma) in word_keys)
        entries = defaultdict(list)
        for sense in senses:
            if (key := policy.get_lemma_key(sense.lemma)) in word_keys:
                entries[key].append(sense)
        return dict(entries)


def open_dictionary(inventory: InventorySource, encoding: str = "utf-8") -> Dictionary:
    """A file is named by its DMLex title, or else by its file name. None selects WordNet."""
    if inventory is None:
        return Dictionary(WORDNET_NAME, None)
    if isinstance(inventory, str | os.PathLike):
        title, senses = read_inventory_file(inventory, encoding)
        return Dictionary(title or Path(inventory).name, senses)
    return Dictionary("", list(inventory))
