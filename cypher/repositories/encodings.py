"""The encoder's stored results: vectors of occurrences, and static embeddings of context features."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.repositories.senses import OCCURRENCE_DTYPE, VECTOR_DTYPE
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer

_NODE_BATCH_SIZE = 2000
_MAX_TRANSACTION_BYTES = 16 << 20
_REWRITE_BATCH_SIZE = 100


class EncodedOccurrences(NamedTuple):
    """`vectors[i]`, of shape (dimension,), belongs to the occurrence `ids[i]`."""

    ids: NDArray[np.int64]
    vectors: NDArray[np.int8]

    def get_vectors(self, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int8]:
        """Return the vectors of `occurrence_ids`, all of which must be in the ascending `ids`."""
        return self.vectors[self.ids.searchsorted(occurrence_ids)]


def write_encodings(writer: Writer, model: str, encodings: Mapping[str, EncodedOccurrences]) -> None:
    """Add vectors to those that are stored for each word key."""
    rows: list[tuple[str, bytes, bytes]] = []
    byte_count = 0
    for index, (key, (ids, vectors)) in enumerate(encodings.items(), 1):
        rows.append((key, ids.astype(OCCURRENCE_DTYPE).tobytes(), vectors.tobytes()))
        byte_count += vectors.size
        if index == len(encodings) or len(rows) == _NODE_BATCH_SIZE or byte_count >= _MAX_TRANSACTION_BYTES:
            writer.run_transaction(("encodings.create", {"model": model, "rows": rows}))
            rows, byte_count = [], 0


def read_encodings(
    store: Store, model: str, keys: Iterable[str], with_vectors: bool = True
) -> dict[str, EncodedOccurrences]:
    """Return the stored occurrences of each word that has any, by ascending id.

    Without `with_vectors`, the vectors have no columns.
    """
    parts: defaultdict[str, list[tuple[bytes, bytes]]] = defaultdict(list)
    for key, occurrences, vectors in store.read_records(
        "encodings.read", model=model, keys=list(keys), with_vectors=with_vectors
    ):
        parts[key].append((occurrences, vectors or b""))
    encodings = {}
    for key, word_parts in parts.items():
        ids, vectors = _parse_encoding(*map(b"".join, zip(*word_parts, strict=True)))
        distinct_ids, rows = np.unique(ids, return_index=True)
        encodings[key] = EncodedOccurrences(distinct_ids, vectors[rows])
    return encodings


def delete_encodings(writer: Writer, is_deleted: Callable[[NDArray[np.int64]], NDArray[np.bool]]) -> None:
    """Delete the vector of every occurrence in the mask that `is_deleted(occurrence_ids)` returns."""
    element_ids = [
        element_id
        for element_id, occurrences in writer.read_records("encodings.list_occurrences")
        if is_deleted(np.frombuffer(occurrences, OCCURRENCE_DTYPE)).any()
    ]
    for batch in itertools.batched(element_ids, _REWRITE_BATCH_SIZE, strict=False):
        rows = []
        for element_id, *data in writer.read_records("encodings.read_vectors", element_ids=batch):
            ids, vectors = _parse_encoding(*data)
            keep_mask = ~is_deleted(ids)
            rows.append((element_id, ids[keep_mask].tobytes(), vectors[keep_mask].tobytes()))
        writer.run_transaction(("encodings.replace", {"rows": rows}))


def write_static_embeddings(
    writer: Writer, model: str, keys: Sequence[str], vectors: NDArray[np.floating]
) -> None:
    rows = zip(keys, map(np.ndarray.tobytes, vectors.astype(VECTOR_DTYPE)), strict=True)
    for batch in itertools.batched(rows, _NODE_BATCH_SIZE, strict=False):
        writer.run_transaction(("encodings.write_embeddings", {"model": model, "rows": batch}))


def delete_other_embeddings(writer: Writer, model: str, keys: Sequence[str]) -> None:
    """Delete the static embeddings of `model`, except those of `keys`."""
    writer.delete_in_batches("encodings.delete_other_embeddings", _NODE_BATCH_SIZE, model=model, keys=keys)


def read_static_embeddings(
    store: Store, model: str, keys: Iterable[str], with_vectors: bool = True
) -> tuple[list[str], NDArray[np.float16]]:
    """Return those of `keys` that have an embedding, and the embeddings concatenated in one flat array."""
    [(stored_keys, vectors)] = store.read_records(
        "encodings.read_embeddings", model=model, keys=list(keys), with_vectors=with_vectors
    )
    return stored_keys, np.frombuffer(b"".join(vectors), VECTOR_DTYPE)


def read_all_static_embeddings(store: Store, model: str) -> dict[str, bytes]:
    """Return the bytes of each key's embedding, in VECTOR_DTYPE."""
    return dict(store.read_records("encodings.read_all_embeddings", model=model))


def _parse_encoding(occurrences: bytes, vectors: bytes) -> EncodedOccurrences:
    ids = np.frombuffer(occurrences, OCCURRENCE_DTYPE)
    return EncodedOccurrences(
        ids, np.frombuffer(vectors, np.int8).reshape(len(ids), len(vectors) // len(ids))
    )
