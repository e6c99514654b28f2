"""Updating a graph's stored passages and their duplicate flags in one transaction."""

import itertools
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.occurrences import pack_occurrence_ids
from sensegraph.cypher.count_cache import build_delete_summaries_statement
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import build_update_blocks_statement, read_block_properties
from sensegraph.cypher.repositories.comparisons import build_delete_comparisons_statement
from sensegraph.cypher.repositories.encodings import delete_encodings
from sensegraph.cypher.repositories.occurrences import update_samples
from sensegraph.cypher.repositories.sources import StoredSource, build_replace_sources_statement
from sensegraph.cypher.repositories.usages import delete_usages
from sensegraph.cypher.writer import Statement, Writer
from sensegraph.graph.blocks import build_duplicate_mask
from sensegraph.loader.blocks import Origin
from sensegraph.loader.ingest.deduplication import CorpusFile, find_duplicates
from sensegraph.loader.ingest.deltas import PassageEdits
from sensegraph.loader.storage.codec import parse_block, serialize_block, serialize_table
from sensegraph.loader.storage.passage_table import (
    PASSAGE_DTYPE,
    PassageColumns,
    PassageTable,
    get_char_ranges,
    parse_passage_columns,
)
from sensegraph.loader.storage.removal import remove_passages
from sensegraph.utils.ragged import build_range_mask


class _BlockState(NamedTuple):
    columns: PassageColumns
    was_duplicate: NDArray[np.bool]


@dataclass
class Revision:
    """A planned change of the corpus. The counters are of contexts, by source id.

    `inactive_ranges` are the ranges of occurrence ids that are no longer counted, each of shape (n, 2).
    `recounted_block_ids` are the blocks in which a passage starts or ceases to be counted.
    """

    block_updates: defaultdict[int, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    inactive_ranges: list[NDArray[np.int64]] = field(default_factory=list)
    recounted_block_ids: set[int] = field(default_factory=set)
    counted_contexts: Counter[int] = field(default_factory=Counter)
    added_contexts: Counter[int] = field(default_factory=Counter)
    duplicate_contexts: Counter[int] = field(default_factory=Counter)
    deleted_contexts: Counter[int] = field(default_factory=Counter)
    source_ids: set[int] = field(default_factory=set)

    @property
    def changes_counts(self) -> bool:
        return bool(self.recounted_block_ids)

    def deactivate_passages(self, block_id: int, rows: NDArray[np.void]) -> None:
        if len(rows):
            self.inactive_ranges.append(pack_occurrence_ids(block_id, get_char_ranges(rows)))
            self.recounted_block_ids.add(block_id)


def plan_revision(
    writer: Writer,
    metadata: GraphMetadata,
    sources: Mapping[int, StoredSource],
    edits: PassageEdits,
    block_count: int,
) -> Revision:
    """Compute the effect of `edits`, and of the blocks staged up to `block_count`. Nothing is written."""
    revision = Revision()
    states = {}
    for block_id, (table_data, duplicates) in read_block_properties(
        writer, range(block_count), "passages", "duplicates"
    ):
        columns = parse_passage_columns(table_data)
        is_staged = block_id >= metadata.block_count
        states[block_id] = _BlockState(
            columns, build_duplicate_mask(columns.rows["start"], duplicates) | is_staged
        )
    _apply_edits(writer, edits, states, revision)
    masks = _find_duplicate_masks([state.columns for state in states.values()], sources)
    for (block_id, (columns, was_duplicate)), is_duplicate in zip(states.items(), masks, strict=True):
        rows = columns.rows
        if (
            (is_duplicate != was_duplicate).any()
            or block_id >= metadata.block_count
            or block_id in revision.block_updates
        ):
            revision.block_updates[block_id]["duplicates"] = (
                get_char_ranges(rows[is_duplicate]).ravel().tolist() or None
            )
        revision.deactivate_passages(block_id, rows[is_duplicate & ~was_duplicate])
        if (was_duplicate & ~is_duplicate).any():
            revision.recounted_block_ids.add(block_id)
        revision.counted_contexts.update(_sum_contexts_by_source(rows[~is_duplicate]))
        revision.added_contexts.update(_sum_contexts_by_source(rows[was_duplicate & ~is_duplicate]))
        revision.duplicate_contexts.update(_sum_contexts_by_source(rows[is_duplicate]))
    revision.source_ids = {*revision.counted_contexts, *revision.duplicate_contexts}
    return revision


def prepare_commit(
    writer: Writer,
    metadata: GraphMetadata,
    revision: Revision,
    sources: Mapping[int, StoredSource],
    changed_ids: set[int],
) -> list[Statement]:
    """Update `metadata`, and return the statements that commit `revision` with the sources `changed_ids`.

    Inactive occurrences are first removed from the senses' samples, so no example refers to deleted text.
    """
    if revision.inactive_ranges and (metadata.generation or metadata.pending_signature):
        ranges = np.sort(np.concatenate(revision.inactive_ranges), axis=0)
        update_samples(
            writer, lambda occurrence_ids: occurrence_ids[~build_range_mask(occurrence_ids, ranges)]
        )
        delete_encodings(writer, lambda occurrence_ids: build_range_mask(occurrence_ids, ranges))
        delete_usages(writer, lambda occurrence_ids: build_range_mask(occurrence_ids, ranges))
        metadata.publication = uuid.uuid4().hex
    metadata.source_targets = sorted(
        {name for source_id in revision.source_ids for name in sources[source_id].targets}
    )
    changed_sources = [sources[source_id] for source_id in sorted(changed_ids & revision.source_ids)]
    stale_ids = sorted(
        block_id for block_id in revision.recounted_block_ids if block_id < metadata.block_count
    )
    return [
        *([build_delete_summaries_statement(stale_ids)] if stale_ids else []),
        build_delete_comparisons_statement(),
        build_update_blocks_statement(revision.block_updates),
        build_replace_sources_statement(changed_sources, sources.keys() - revision.source_ids),
    ]


def _apply_edits(
    writer: Writer, edits: PassageEdits, states: dict[int, _BlockState], revision: Revision
) -> None:
    edits_by_block: defaultdict[int, dict[int, Origin | None]] = defaultdict(dict)
    for (block_id, passage_index), origin in edits.items():
        edits_by_block[block_id][passage_index] = origin
    for block_id, (token_data, text_data, table_data) in read_block_properties(
        writer, edits_by_block, "tokens", "text", "passages"
    ):
        block_edits = edits_by_block[block_id]
        table = PassageTable.from_bytes(table_data).replace_origins(
            {index: origin for index, origin in block_edits.items() if origin}
        )
        is_removed = np.zeros(len(table.rows), bool)
        is_removed[[index for index, origin in block_edits.items() if origin is None]] = True
        was_duplicate = states[block_id].was_duplicate
        revision.deactivate_passages(block_id, table.rows[is_removed & ~was_duplicate])
        revision.deleted_contexts.update(_sum_contexts_by_source(table.rows[is_removed]))
        if is_removed.any():
            block, table = remove_passages(parse_block(token_data, text_data, table), table, is_removed)
            revision.block_updates[block_id] |= serialize_block(block, table)
        else:
            revision.block_updates[block_id] |= serialize_table(table)
        states[block_id] = _BlockState(table.to_columns(), was_duplicate[~is_removed])


def _find_duplicate_masks(
    blocks: list[PassageColumns], sources: Mapping[int, StoredSource]
) -> Iterator[NDArray[np.bool]]:
    """Yield the mask of each block's duplicate passages."""
    keys_by_block = [_list_file_keys(columns) for columns in blocks]
    file_keys = sorted({key for keys, _ in keys_by_block for key in keys})
    key_to_id = {key: file_id for file_id, key in enumerate(file_keys)}
    file_ids = [
        np.array([key_to_id[key] for key in keys], np.int64)[indices] for keys, indices in keys_by_block
    ]
    files = [
        CorpusFile(name if sources[source_id].is_file else "", sources[source_id].content_digest)
        for source_id, name in file_keys
    ]
    rows = np.concatenate([np.zeros(0, PASSAGE_DTYPE), *(columns.rows for columns in blocks)])
    is_duplicate = find_duplicates(rows, np.concatenate([np.zeros(0, np.int64), *file_ids]), files)
    offsets = itertools.accumulate((len(columns.rows) for columns in blocks), initial=0)
    return (is_duplicate[start:end] for start, end in itertools.pairwise(offsets))


def _list_file_keys(columns: PassageColumns) -> tuple[list[tuple[int, str]], NDArray[np.int64]]:
    """Return a block's distinct (source id, file name) pairs, and each passage's index in them."""
    name_count = max(len(columns.source_names), 1)
    codes, indices = np.unique(
        columns.rows["source_id"].astype(np.int64) * name_count + columns.name_indices, return_inverse=True
    )
    return [(code // name_count, columns.source_names[code % name_count]) for code in codes.tolist()], indices


def _sum_contexts_by_source(rows: NDArray[np.void]) -> dict[int, int]:
    if not len(rows):
        return {}
    source_ids, indices = np.unique(rows["source_id"], return_inverse=True)
    counts = np.bincount(indices, rows["context_count"], len(source_ids)).astype(int)
    return dict(zip(source_ids.tolist(), counts.tolist(), strict=True))
