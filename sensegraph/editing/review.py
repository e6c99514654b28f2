"""What an editor should look at next: the least certain lines of a word, and the next unreviewed word."""

from typing import NamedTuple

import numpy as np

from sensegraph.analysis.senses.corrections import compute_certainties
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.edits import find_unreviewed_word
from sensegraph.cypher.repositories.senses import read_with_retry, require_senses
from sensegraph.cypher.store import Store
from sensegraph.editing.inventory import encode_labels
from sensegraph.editing.words import read_edited_word
from sensegraph.graph.lookup import find_word


class ReviewLine(NamedTuple):
    """A sampled occurrence and its coarse label. `is_pinned` marks one whose sense the editor has given.

    `certainty` is the probability of `sense` under a model that is fitted to the other lines. It is 1 for a
    pinned line, and for the lines of a word that was not encoded.
    """

    occurrence_id: int
    sense: str
    certainty: float
    is_pinned: bool


def read_review_lines(store: Store, query: str) -> list[ReviewLine]:
    """Return the sampled lines of the word `query`, least certain first. Nothing is written."""

    def read_lines(metadata: GraphMetadata) -> list[ReviewLine]:
        headword = find_word(store, metadata, query, [])
        word, inventories = read_edited_word(store, metadata, headword.key)
        inventory = word.restore_inventory(next(iter(inventories), None))
        labels, is_pinned = inventory.coarse_labels, inventory.is_pinned
        certainties = np.ones(len(labels))
        for pos in {sense.pos for sense in headword.senses if sense.is_encoded}:
            if (mask := inventory.build_lexeme_mask(pos)).any():
                vectors = word.features.read_vectors(inventory.ids[mask])
                certainties[mask] = compute_certainties(vectors, encode_labels(labels[mask])[1])
        certainties[is_pinned] = 1
        is_listed = inventory.build_sense_mask(sense.label for sense in headword.senses) & (
            inventory.ids >= 0
        )
        rows = [row for row in np.argsort(certainties, kind="stable").tolist() if is_listed[row]]
        return [
            ReviewLine(int(inventory.ids[row]), labels[row], float(certainties[row]), bool(is_pinned[row]))
            for row in rows
        ]

    return read_with_retry(store, read_lines)


def find_next_unreviewed_word(store: Store, after: str | None = None) -> str | None:
    """Return the name of the unapproved word that follows the word `after`, by descending ambiguity."""
    metadata = require_senses(store)
    return find_unreviewed_word(store, find_word(store, metadata, after, []).key if after else None)
