"""Pairing the sources of a load with their stored versions."""

import itertools
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import cast

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import read_block_properties
from sensegraph.cypher.repositories.sources import StoredSource, read_sources
from sensegraph.cypher.store import Store
from sensegraph.graph.settings import format_target_names
from sensegraph.loader.dates import DateOrder
from sensegraph.loader.ingest.deduplication import MIN_SHARED_CHARS
from sensegraph.loader.ingest.deltas import (
    ALL_FILES,
    FileMetadata,
    PassageAddress,
    PassageEdits,
    SourceDelta,
    StoredPassage,
    add_file_metadata,
)
from sensegraph.loader.ingest.scanning import Source, hash_partial_prefixes
from sensegraph.loader.storage.passage_table import PassageTable


@dataclass
class SourceChanges:
    """`sources` are all the graph's sources after the load, of which `changed_ids` must be written."""

    sources: dict[int, StoredSource]
    changed_ids: set[int] = field(default_factory=set)
    deltas: list[SourceDelta] = field(default_factory=list)
    edits: PassageEdits = field(default_factory=dict)
    unchanged_names: list[str] = field(default_factory=list)


def compare_sources(
    store: Store,
    metadata: GraphMetadata,
    sources: Sequence[Source],
    file_metadata: FileMetadata,
    date_order: DateOrder | None,
    skipped_names: Collection[str],
) -> SourceChanges:
    """A file replaces the stored source with its path. A stream is new unless it equals or extends one.

    The stored archive members that are at or under one of `skipped_names` are not replaced.
    """
    changes = SourceChanges(read_sources(store))
    stored_files = {source.name: source for source in changes.sources.values() if source.is_file}
    stream_digests = {source.digest for source in changes.sources.values() if not source.is_file}
    new_ids = itertools.count(max(changes.sources, default=-1) + 1)
    edited_deltas = {}
    for source in sources:
        stored_source = (
            stored_files.get(source.name) if source.is_file else _find_extended_stream(source, changes)
        )
        if not (stored_source or source.summary.char_count):
            continue
        delta = _create_delta(
            source,
            stored_source or StoredSource(next(new_ids), source.name, source.is_file),
            file_metadata,
            date_order,
        )
        if (stored_source and stored_source.digest == delta.digest) or (
            not source.is_file and delta.digest in stream_digests
        ):
            changes.unchanged_names.append(source.name)
            continue
        changes.deltas.append(delta)
        changes.changed_ids.add(delta.source_id)
        changes.sources[delta.source_id] = _build_stored_source(delta, metadata)
        if stored_source:
            edited_deltas[stored_source.id] = delta
    for source_id, passages in _read_stored_passages(store, metadata, set(edited_deltas)):
        delta = edited_deltas[source_id]
        if retained_names := _find_skipped_members(passages, delta, skipped_names):
            passages = [passage for passage in passages if passage.origin.source not in retained_names]
            changes.sources[source_id] = _merge_versions(
                stored_files[delta.source.name], changes.sources[source_id]
            )
        changes.edits |= delta.compare_with_stored(passages)
    return changes


def _find_extended_stream(stream: Source, changes: SourceChanges) -> StoredSource | None:
    """Return the longest stored stream whose last passage `stream` continues.

    That passage has changed, so the rule for duplicates would count both of its versions.
    """
    candidates = {
        source.content_digest: source
        for source in changes.sources.values()
        if source.content_digest
        and source.id not in changes.changed_ids
        and MIN_SHARED_CHARS <= (source.content_size or 0) < stream.summary.content_size
    }
    if not (candidates and stream.summary.content_digest):
        return None
    digests = hash_partial_prefixes(stream, (source.content_size or 0 for source in candidates.values()))
    matches = [candidates[digest] for digest in digests if digest in candidates]
    return matches[-1] if matches else None


def _find_skipped_members(
    passages: Sequence[StoredPassage], delta: SourceDelta, skipped_names: Collection[str]
) -> set[str]:
    read_names = set(map(delta.source.get_stored_name, delta.source.summary.member_names))
    return {
        name
        for name in {passage.origin.source for passage in passages} - read_names
        if any(str(path) in skipped_names for path in (name, *PurePath(name).parents))
    }


def _merge_versions(old: StoredSource, new: StoredSource) -> StoredSource:
    """Return the source that has passages of both versions, and so the digests of neither."""
    return replace(
        new,
        digest="",
        content_digest="",
        targets=sorted({*old.targets, *new.targets}),
        file_metadata_json=json.dumps(old.file_metadata | new.file_metadata),
    )


def annotate_stored_sources(
    store: Store, metadata: GraphMetadata, file_metadata: FileMetadata
) -> SourceChanges:
    """Return the changes that add `file_metadata` to stored files, which need not exist any more."""
    changes = SourceChanges(read_sources(store))
    names_by_source: defaultdict[int, set[str]] = defaultdict(set)
    for source_id, passages in _read_stored_passages(store, metadata, set(changes.sources)):
        stored_metadata = changes.sources[source_id].file_metadata
        for address, _, origin in passages:
            if (fields := file_metadata.get(origin.source)) and fields != stored_metadata.get(origin.source):
                changes.edits[address] = add_file_metadata(origin, fields)
                names_by_source[source_id].add(origin.source)
    for source_id, names in names_by_source.items():
        source = changes.sources[source_id]
        old_metadata = source.file_metadata
        merged_metadata = old_metadata | {
            name: {**old_metadata.get(name, {}), **file_metadata[name]} for name in names
        }
        changes.sources[source_id] = replace(
            source, digest="", content_digest="", file_metadata_json=json.dumps(merged_metadata)
        )
        changes.changed_ids.add(source_id)
    return changes


def _create_delta(
    source: Source, stored_source: StoredSource, file_metadata: FileMetadata, date_order: DateOrder | None
) -> SourceDelta:
    """`--metadata`, `--field` and `--date-order` of an earlier load apply unless they are given again."""
    stored_metadata = stored_source.file_metadata
    names = map(source.get_stored_name, source.summary.member_names)
    member_metadata = {
        name: fields for name in names if (fields := file_metadata.get(name) or stored_metadata.get(name))
    }
    if common_fields := {**stored_metadata.get(ALL_FILES, {}), **file_metadata.get(ALL_FILES, {})}:
        member_metadata[ALL_FILES] = common_fields
    resolved_date_order = (
        source.summary.date_order or date_order or cast("DateOrder | None", stored_source.date_order)
    )
    return SourceDelta(source, stored_source.id, member_metadata, resolved_date_order)


def _build_stored_source(delta: SourceDelta, metadata: GraphMetadata) -> StoredSource:
    source = delta.source
    has_dates = any("date" in fields for fields in delta.file_metadata.values())
    return StoredSource(
        id=delta.source_id,
        name=source.name,
        is_file=source.is_file,
        digest=delta.digest,
        content_digest="" if has_dates else source.summary.content_digest,
        targets=sorted(format_target_names(metadata, source.summary.targets)),
        date_order=delta.date_order,
        file_metadata_json=json.dumps(delta.file_metadata),
        content_size=None if source.is_file else source.summary.content_size,
    )


def _read_stored_passages(
    store: Store, metadata: GraphMetadata, source_ids: set[int]
) -> Iterator[tuple[int, list[StoredPassage]]]:
    """Yield the passages of each source as soon as its last block is read, which bounds the memory."""
    ids_by_block = read_block_properties(
        store, range(metadata.block_count) if source_ids else (), "source_ids"
    )
    relevant_ids: Mapping[int, set[int]] = {
        block_id: ids
        for block_id, (block_ids,) in ids_by_block
        if (ids := source_ids.intersection(block_ids))
    }
    last_block_ids = {source_id: block_id for block_id, ids in relevant_ids.items() for source_id in ids}
    passages: defaultdict[int, list[StoredPassage]] = defaultdict(list)
    for block_id, (table_data,) in read_block_properties(store, relevant_ids, "passages"):
        table = PassageTable.from_bytes(table_data)
        for index, (exact_hash, origin) in enumerate(
            zip(table.rows["exact_hash"].tolist(), table.origins, strict=True)
        ):
            if origin.source_id in source_ids:
                passages[origin.source_id].append(
                    StoredPassage(PassageAddress(block_id, index), exact_hash, origin)
                )
        yield from (
            (source_id, passages.pop(source_id))
            for source_id in relevant_ids[block_id]
            if last_block_ids[source_id] == block_id
        )
