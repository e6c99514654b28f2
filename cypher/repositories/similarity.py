"""The SIMILAR_TO relationships between the senses of different words."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sensegraph.core.entries import SimilarSense
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer

_EDGE_BATCH_SIZE = 5000


class SimilarityEdge(NamedTuple):
    first_key: str
    first_community_id: int
    second_key: str
    second_community_id: int
    score: float


def replace_similarity_edges(
    writer: Writer, word_keys: Iterable[str], edges: Sequence[SimilarityEdge]
) -> None:
    """Delete the relationships of `word_keys`, and create `edges`. A small change is one transaction."""
    first_batch, *batches = list(itertools.batched(map(tuple, edges), _EDGE_BATCH_SIZE, strict=False)) or [()]
    writer.run_transaction(
        ("similarity.delete", {"keys": list(word_keys)}), ("similarity.create", {"edges": first_batch})
    )
    for batch in batches:
        writer.run_transaction(("similarity.create", {"edges": batch}))


def read_similar_senses(store: Store, key: str, limit: int) -> dict[str, list[SimilarSense]]:
    """Return up to `limit` senses of distinct words for each label of the word, by descending score."""
    senses_by_label: dict[str, dict[str, SimilarSense]] = {}
    for own_label, label, word, name, score in store.read_records("similarity.read", key=key):
        senses_by_label.setdefault(own_label, {}).setdefault(
            word, SimilarSense(label, word, name or word, score)
        )
    return {label: list(senses.values())[:limit] for label, senses in senses_by_label.items()}


def read_referring_keys(store: Store, keys: Iterable[str], limit: int) -> list[str]:
    """Return, for each of `keys`, up to `limit` words of whose coarse senses it is a member."""
    return [
        row[0] for row in store.read_records("similarity.read_referring_keys", keys=list(keys), limit=limit)
    ]
