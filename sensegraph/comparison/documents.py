"""The documents of a graph, and the mapping from occurrence ids to them. No text is read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.occurrences import pack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import read_block_properties
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import build_duplicate_mask, read_corpus_blocks, read_passage_tables
from sensegraph.loader.blocks import Origin
from sensegraph.loader.storage.passage_table import parse_passage_runs

#: The `starts`, `token_counts` and `origins` of one block's runs.
type _BlockRuns = tuple[NDArray[np.int64], NDArray[np.int64], list[Origin]]


@dataclass(frozen=True)
class DocumentIndex:
    """The corpus as runs of consecutive passages that have the same source, id and metadata.

    Run r begins at the occurrence id `starts[r]`. Its token count excludes duplicate passages.
    A document is a record, a marked-up document or else a file, and may consist of several runs.
    """

    starts: NDArray[np.int64]
    origins: list[Origin]
    token_counts: NDArray[np.int64]
    document_ids: NDArray[np.int64]

    def find_runs(self, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.starts.searchsorted(occurrence_ids, "right") - 1

    def get_values(self, field: str) -> list[str]:
        """Return the value of `field` in each run, or "". A date is in ISO 8601."""
        if field in ("source", "date", "genre"):
            return [getattr(origin, field) for origin in self.origins]
        if field == "year":
            return [origin.metadata.get(field, origin.date[:4]) for origin in self.origins]
        return [origin.metadata.get(field, "") for origin in self.origins]

    def list_fields(self) -> list[str]:
        """Return the fields that some document has, by descending number of runs."""
        run_counts = Counter(name for origin in self.origins for name in origin.metadata)
        for name in ("date", "genre"):
            run_counts[name] = sum(map(bool, self.get_values(name)))
        return [*(name for name, count in run_counts.most_common() if count and name != "source"), "source"]


def read_document_index(store: Store, metadata: GraphMetadata) -> DocumentIndex:
    starts, token_counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    origins: list[Origin] = []
    read_runs = _read_format_1_runs if metadata.format == 1 else _read_runs
    for block_starts, block_token_counts, block_origins in read_runs(store, metadata):
        starts.append(block_starts)
        token_counts.append(block_token_counts)
        origins += block_origins
    key_to_id: dict[tuple[str, str], int] = {}
    # The id of a CoNLL-U passage is that of its sentence.
    document_keys = ((origin.source, origin.metadata.get("doc_id", origin.id)) for origin in origins)
    document_ids = np.array([key_to_id.setdefault(key, len(key_to_id)) for key in document_keys], np.int64)
    return DocumentIndex(np.concatenate(starts), origins, np.concatenate(token_counts), document_ids)


def _read_runs(store: Store, metadata: GraphMetadata) -> Iterator[_BlockRuns]:
    properties = read_block_properties(store, range(metadata.block_count), "passages", "duplicates")
    for block_id, (table_data, duplicates) in properties:
        rows, first_rows, origins = parse_passage_runs(table_data)
        if origins:
            token_counts = rows["token_count"] * ~build_duplicate_mask(rows["start"], duplicates)
            starts = pack_occurrence_ids(block_id, rows["start"][first_rows])
            yield starts, np.add.reduceat(token_counts, first_rows), origins


def _read_format_1_runs(store: Store, metadata: GraphMetadata) -> Iterator[_BlockRuns]:
    """Each passage is a run. An occurrence id of format 1 holds a token index, not a character offset."""
    blocks = read_corpus_blocks(store, metadata, range(metadata.block_count))
    for (block_id, table, _), (_, block) in zip(read_passage_tables(store, metadata), blocks, strict=True):
        positions = np.append(block.tokens.positions, np.iinfo(np.int32).max)
        starts = pack_occurrence_ids(block_id, positions[block.starts.searchsorted(table.rows["start"])])
        yield starts, table.rows["token_count"], table.origins
