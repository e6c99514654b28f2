"""The co-occurrence graph: words and weighted edges. A word's id is its index in the sorted keys."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from sensegraph.core.senses import format_sense_name
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement, Writer
from sensegraph.utils.progress import track_progress

_EDGE_BATCH_SIZE = 40_000
_WORD_BATCH_SIZE = 10_000
_NEIGHBOURHOOD_BATCH_SIZE = 2000
_SIMILARITY_BATCH_SIZE = 20


class WordTable(NamedTuple):
    """Parallel columns, sorted by key. `counts` are occurrence counts, shape (word_count,)."""

    keys: list[str]
    names: list[str]
    counts: NDArray[np.int64]


class _MatrixRow(NamedTuple):
    word_id: int
    neighbour_ids: NDArray[np.int32]
    weights: NDArray[np.int64]


def read_words(store: Store) -> WordTable:
    [(keys, names, counts)] = store.read_records("words.read_all")
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return WordTable(
        [keys[index] for index in order], [names[index] for index in order], np.array(counts, np.int64)[order]
    )


def hash_words(words: WordTable, block_bitmaps: Sequence[bytes]) -> dict[str, int]:
    """Return a 64-bit hash of the properties of each word, by its key."""
    return {
        key: int.from_bytes(hashlib.sha256(f"{name}\0{count}\0".encode() + bitmap).digest()[:8], signed=True)
        for key, name, count, bitmap in zip(
            words.keys, words.names, words.counts.tolist(), block_bitmaps, strict=True
        )
    }


def write_words(
    writer: Writer,
    words: WordTable,
    block_bitmaps: Sequence[bytes],
    stored_keys: Set[str],
    unchanged_keys: Set[str],
) -> None:
    """Store `words` as the vocabulary instead of `stored_keys`, and delete other words' edges."""
    removed_keys = sorted(stored_keys - set(words.keys))
    for keys in itertools.batched(removed_keys, _NEIGHBOURHOOD_BATCH_SIZE, strict=False):
        writer.run_transaction(("words.remove_words", {"keys": keys}))
    if stored_keys and (added_keys := sorted(set(words.keys) - stored_keys)):
        writer.run_transaction(("words.restore_former_words", {"keys": added_keys}))
    rows = (
        {"key": key, "name": name, "count": int(count), "blocks": bitmap}
        for key, name, count, bitmap in zip(*words, block_bitmaps, strict=True)
        if key not in unchanged_keys
    )
    for batch in itertools.batched(rows, _WORD_BATCH_SIZE, strict=False):
        writer.run_transaction(("words.merge_words", {"words": batch}))


def build_rename_words_statement(new_keys: Mapping[str, str]) -> Statement:
    """Change the keys of words, which keep their senses and feature embeddings."""
    return "words.rename_words", {"rows": [{"old_key": old, "new_key": new} for old, new in new_keys.items()]}


def build_mark_legacy_words_statement(keys: Iterable[str]) -> Statement:
    """Keep the senses of these words readable after they leave the vocabulary."""
    return "words.mark_legacy_words", {"keys": list(keys)}


def read_former_keywords(store: Store) -> dict[str, str]:
    """Return the names of the keywords of senses that have left the vocabulary, by key."""
    return dict(store.read_records("words.read_former_keywords"))


def delete_keywords(writer: Writer, keys: Sequence[str]) -> None:
    """Delete the former words `keys` from the keywords, and so from the default names, of all senses."""
    rows = (
        {"element_id": element_id, "keywords": keywords, "name": given_name or format_sense_name(keywords)}
        for element_id, given_name, keywords in writer.read_records("words.read_keyword_deletions", keys=keys)
    )
    for batch in itertools.batched(rows, _WORD_BATCH_SIZE, strict=False):
        writer.run_transaction(("words.write_keywords", {"rows": batch}))


def count_above_tau(store: Store, tau: int) -> tuple[int, int]:
    """Return the number of words with an edge of weight `tau` or more, and the number of such edges."""
    [(word_count, edge_count)] = store.read_records("words.count_above_tau", tau=tau)
    return word_count, edge_count


def count_edges_by_weight(store: Store) -> list[tuple[int, int]]:
    """Return (weight, edge count) pairs by descending weight."""
    return store.read_records("words.count_edges_by_weight")


def read_edges(store: Store, keys: Sequence[str], tau: int) -> sparse.csr_array:
    """Return the (word_count, word_count) upper triangle of the weights of `tau` or more."""
    records = _read_in_batches(
        store, "words.read_neighbourhoods", keys, _NEIGHBOURHOOD_BATCH_SIZE, "Reading edges", tau=tau
    )
    return _build_matrix(records, keys).astype(np.int64)


def read_adjacency_rows(
    store: Store, keys: Sequence[str], row_keys: Sequence[str], tau: int
) -> sparse.csr_array:
    """Return the symmetric matrix of the weights of `tau` or more, with only the rows of `row_keys`."""
    records = store.stream_records(
        "words.read_adjacency_rows", _NEIGHBOURHOOD_BATCH_SIZE, tau=tau, keys=row_keys
    )
    return _build_matrix(records, keys).astype(np.int64)


def read_similarities(
    store: Store, keys: Sequence[str], edges: sparse.csr_array, tau: int, weighted: bool
) -> sparse.csr_array:
    """Compute in Neo4j the upper triangle of the similarities of all words that share a neighbour."""
    adjacency = (edges + edges.T).astype(float)
    degrees = np.diff(adjacency.indptr)
    if weighted:
        means = adjacency.sum(axis=1) / np.maximum(degrees, 1)
        statistics = {"means": means, "squared_norms": (adjacency**2).sum(axis=1) + means**2}
    else:
        statistics = {"degrees": degrees}
    linked_ids: list[int] = np.flatnonzero(degrees).tolist()  # τ can leave most words without an edge.
    linked_keys = [keys[word_id] for word_id in linked_ids]
    parameters = {
        name: dict(zip(linked_keys, values[linked_ids].tolist(), strict=True))
        for name, values in statistics.items()
    }
    query_name = "words.compute_tanimoto" if weighted else "words.compute_jaccard"
    records = _read_in_batches(
        store,
        query_name,
        linked_keys,
        _SIMILARITY_BATCH_SIZE,
        "Comparing neighbourhoods",
        tau=tau,
        **parameters,
    )
    similarities = _build_matrix(records, keys)
    return sparse.triu(similarities + similarities.T, format="csr")


def _read_in_batches(
    store: Store, query_name: str, keys: Sequence[str], batch_size: int, description: str, **parameters: Any
) -> Iterator[Any]:
    with track_progress(description, len(keys)) as advance:
        for batch in itertools.batched(keys, batch_size, strict=False):
            yield from store.read_records(query_name, keys=batch, **parameters)
            advance(len(batch))


def _build_matrix(records: Iterable[Any], keys: Sequence[str]) -> sparse.csr_array:
    """Each record is a key, the keys of its neighbours, and their values."""
    key_to_id = {key: word_id for word_id, key in enumerate(keys)}
    rows, columns, values = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)], [np.zeros(0)]
    for key, neighbours, weights in records:
        rows.append(np.full(len(neighbours), key_to_id[key], np.int32))
        columns.append(np.fromiter(map(key_to_id.__getitem__, neighbours), np.int32, len(neighbours)))
        values.append(np.array(weights, float))
    coordinates = (np.concatenate(rows), np.concatenate(columns))
    return sparse.csr_array((np.concatenate(values), coordinates), shape=(len(keys), len(keys)))


def reindex_edges(
    weights: sparse.csr_array, keys: Iterable[str], new_keys: Sequence[str]
) -> sparse.csr_array:
    """Return the edges among `new_keys` of the matrix `weights` over `keys`. Both are in sort order."""
    key_to_id = {key: word_id for word_id, key in enumerate(new_keys)}
    new_ids = np.array([key_to_id.get(key, -1) for key in keys], np.int32)
    edges = weights.tocoo()
    rows, columns = new_ids[edges.row], new_ids[edges.col]
    mask = (rows >= 0) & (columns >= 0)
    return sparse.csr_array((edges.data[mask], (rows[mask], columns[mask])), shape=(len(new_keys),) * 2)


def write_edges(
    writer: Writer, keys: Sequence[str], weights: sparse.csr_array, stored_weights: sparse.csr_array
) -> None:
    """Change `stored_weights` to `weights`: update or delete the existing edges, and create the others."""
    is_stored = stored_weights > 0
    retained_weights = weights.multiply(is_stored)
    is_changed = retained_weights != stored_weights
    updates = (retained_weights + is_stored).multiply(is_changed).tocsr()  # The extra 1 keeps deleted edges.
    updates.eliminate_zeros()
    updates.data -= 1
    new_edges = weights - retained_weights
    with track_progress("Writing edges", updates.nnz + new_edges.nnz) as advance:
        for matrix, is_update in ((updates, True), (new_edges, False)):
            for rows in _batch_rows(matrix):
                writer.run_transaction(_build_edge_statement(rows, keys, is_update))
                advance(sum(len(row.weights) for row in rows))


def _build_edge_statement(rows: list[_MatrixRow], keys: Sequence[str], is_update: bool) -> Statement:
    is_used = np.zeros(len(keys), bool)
    is_used[np.concatenate([[row.word_id for row in rows], *(row.neighbour_ids for row in rows)])] = True
    batch_indices = is_used.cumsum() - 1
    records = []
    for word_id, neighbour_ids, weights in rows:
        values: Any = weights.tolist()
        if is_update:
            values = dict(zip(map(keys.__getitem__, neighbour_ids.tolist()), values, strict=True))
        neighbours = batch_indices[neighbour_ids].tolist()
        records.append({"word": int(batch_indices[word_id]), "neighbours": neighbours, "weights": values})
    parameters = {"keys": list(itertools.compress(keys, is_used.tolist())), "rows": records}
    return "words.update_edges" if is_update else "words.create_edges", parameters


def _batch_rows(matrix: sparse.csr_array) -> Iterator[list[_MatrixRow]]:
    """Yield the non-empty rows in batches of about _EDGE_BATCH_SIZE entries."""
    matrix.sort_indices()
    offsets = matrix.indptr

    def get_row(word_id: int) -> _MatrixRow:
        entries = slice(offsets[word_id], offsets[word_id + 1])
        return _MatrixRow(word_id, matrix.indices[entries], matrix.data[entries])

    word_ids = np.flatnonzero(np.diff(offsets)).tolist()
    for _, batch in itertools.groupby(word_ids, lambda word_id: offsets[word_id] // _EDGE_BATCH_SIZE):
        yield list(map(get_row, batch))


def read_word_counts(store: Store, keys: Iterable[str]) -> dict[str, tuple[str, int]]:
    """Return the display name and the occurrence count of those `keys` that are in the vocabulary."""
    return {
        key: (name, count) for key, name, count in store.read_records("words.read_counts", keys=list(keys))
    }
