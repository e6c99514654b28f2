"""Reading and maintaining the count cache, with which a load rereads neither old blocks nor the edges.

A summary is deleted in the transaction that changes one of its blocks. The snapshot is deleted before any
word or edge changes, and is stored again with the state "ready". So an entry that exists is never stale.
"""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
lazy from scipy import sparse

from sensegraph.cypher.count_cache import (
    SNAPSHOT_NAME,
    CacheEntry,
    build_create_entry_statement,
    build_delete_entries_statement,
    list_cache_entries,
    read_cache_entry,
)
from sensegraph.cypher.metadata import FORMAT, GraphMetadata
from sensegraph.cypher.repositories.words import read_edges, read_words
from sensegraph.cypher.writer import Statement, Writer
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.counting.summaries import BlockSummary, summarize_blocks
from sensegraph.loader.tokens import concatenate_tokens
from sensegraph.utils.serialization import downcast_integers, pack_fields, unpack_fields

# Increment it if the content of a summary changes, so that the stored ones are replaced.
_SUMMARY_VERSION = 2
# Fewer blocks are read again in about the time that storing their summary takes.
_MIN_SUMMARY_BLOCK_COUNT = 16
# These two bound the size of a property, which the server holds in its heap.
_MAX_SUMMARY_BLOCK_COUNT = 128
_MAX_SNAPSHOT_EDGE_COUNT = 10_000_000


# A type alias is evaluated lazily, so importing this module does not import scipy.
type _Matrix = sparse.csr_array


class GraphSnapshot(NamedTuple):
    """The result of `hash_words`, in the order of the keys, and the upper triangle of the edge weights."""

    word_hashes: dict[str, int]
    weights: _Matrix

    def to_bytes(self) -> bytes:
        return pack_fields(
            keys=list(self.word_hashes),
            hashes=np.fromiter(self.word_hashes.values(), np.int64),
            weights=downcast_integers(self.weights.data),
            neighbours=downcast_integers(self.weights.indices),
            offsets=self.weights.indptr,
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields = unpack_fields(data)
        keys = fields["keys"]
        csr_fields = (fields["weights"].astype(np.int64), fields["neighbours"], fields["offsets"])
        return cls(
            dict(zip(keys, fields["hashes"].tolist(), strict=True)),
            sparse.csr_array(csr_fields, shape=(len(keys), len(keys))),
        )


class CountCache:
    """The cache of a graph whose blocks and settings do not change during the lifetime of this object."""

    def __init__(self, writer: Writer, metadata: GraphMetadata) -> None:
        self._writer = writer
        self._metadata = metadata
        self._signature = _compute_signature(metadata)
        entries = list_cache_entries(writer)
        self._summary_names = {
            range(entry.first_block, entry.end_block): entry.name
            for entry in entries
            if entry.signature == self._signature
        }
        self._obsolete_names = [entry.name for entry in entries if entry.signature != self._signature]

    @property
    def has_summaries(self) -> bool:
        return bool(self._summary_names)

    def take_snapshot(self) -> GraphSnapshot:
        """Return the stored words and edges, and delete the snapshot and the summaries of other settings.

        Words that are read from the graph get the hash 0, so that all of them are written again.
        """
        if SNAPSHOT_NAME in self._obsolete_names:
            snapshot = GraphSnapshot.from_bytes(read_cache_entry(self._writer, SNAPSHOT_NAME))
        else:
            keys = read_words(self._writer).keys
            snapshot = GraphSnapshot(dict.fromkeys(keys, 0), read_edges(self._writer, keys, tau=1))
        if self._obsolete_names:
            self._writer.run_transaction(build_delete_entries_statement(self._obsolete_names))
        return snapshot

    def build_snapshot_statements(self, snapshot: GraphSnapshot) -> list[Statement]:
        if (
            self._metadata.block_count < _MIN_SUMMARY_BLOCK_COUNT
            or snapshot.weights.nnz > _MAX_SNAPSHOT_EDGE_COUNT
        ):
            return []
        return [build_create_entry_statement(CacheEntry(SNAPSHOT_NAME), snapshot.to_bytes())]

    def list_missing_ranges(self) -> list[range]:
        """Return the ranges of block ids that have no summary, and are long enough to store one."""
        return [
            block_ids
            for block_ids in self._partition_blocks()
            if block_ids not in self._summary_names and len(block_ids) >= _MIN_SUMMARY_BLOCK_COUNT
        ]

    def build_summary_statement(self, block_ids: range, summary: BlockSummary) -> Statement:
        entry = CacheEntry(f"summary-{block_ids.start}", self._signature, block_ids.start, block_ids.stop)
        return build_create_entry_statement(entry, summary.to_bytes())

    def read_summaries(self) -> Iterator[BlockSummary]:
        """Yield summaries of all blocks in order. The missing ones are computed and stored."""
        missing_ranges = self.list_missing_ranges()
        policy = create_vocabulary_policy(self._metadata)
        for block_ids in self._partition_blocks():
            if name := self._summary_names.get(block_ids):
                yield BlockSummary.from_bytes(read_cache_entry(self._writer, name))
                continue
            tokens, offsets = concatenate_tokens(read_corpus_tokens(self._writer, self._metadata, block_ids))
            summary = summarize_blocks(tokens, offsets, policy.build_eligible_mask(tokens))
            if block_ids in missing_ranges:
                self._writer.run_transaction(self.build_summary_statement(block_ids, summary))
            yield summary

    def _partition_blocks(self) -> Sequence[range]:
        """Return consecutive ranges of all block ids. They include the range of each stored summary."""
        stored_boundaries = (end for ids in self._summary_names for end in (ids.start, ids.stop))
        boundaries = sorted({0, self._metadata.block_count, *stored_boundaries})
        return [
            range(first_id, min(first_id + _MAX_SUMMARY_BLOCK_COUNT, end))
            for start, end in itertools.pairwise(boundaries)
            for first_id in range(start, end, _MAX_SUMMARY_BLOCK_COUNT)
        ]


def _compute_signature(metadata: GraphMetadata) -> str:
    """Hash the settings that determine a summary: the terms, and which token types are eligible."""
    policy = create_vocabulary_policy(metadata)
    builtin_stopwords = () if policy.replaces_builtin_stopwords else policy.language.stopwords
    settings = [
        FORMAT,
        _SUMMARY_VERSION,
        metadata.terms,
        sorted(policy.targets),
        sorted({*policy.stopwords, *builtin_stopwords}),
    ]
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()
