"""Listing a graph's sources, and removing files or records from it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from sensegraph.cypher.metadata import GraphMetadata, require_graph
from sensegraph.cypher.repositories.sources import read_sources
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.errors import InputError
from sensegraph.graph.blocks import read_passage_tables
from sensegraph.loader.blocks import Origin
from sensegraph.loader.ingest.deltas import PassageAddress
from sensegraph.loader.ingest.scanning import get_source_name
lazy from sensegraph.graph.counting import update_counts
lazy from sensegraph.graph.ingest.revisions import Revision, plan_revision, prepare_commit

_MAX_LISTED_NAME_COUNT = 5


@dataclass
class SourceCounts:
    """A file, archive member or stream. `duplicate_contexts` are stored, but counted in another source."""

    path: str
    contexts: int = 0
    tokens: int = 0
    duplicate_contexts: int = 0


@dataclass
class RemovalReport:
    """`contexts` is the decrease of the graph's context count. `sources` are the affected files.

    `copies` are the sources in which a duplicate of that text remains.
    """

    contexts: int
    sources: list[str]
    copies: list[str]


class _Selection(NamedTuple):
    """The passages to remove. `duplicate_hashes` are the identity hashes of those that are duplicates."""

    origins: dict[PassageAddress, Origin]
    duplicate_hashes: set[int]


def count_sources(store: Store) -> list[SourceCounts]:
    """Return the sources in the order in which they were first stored."""
    counts: dict[str, SourceCounts] = {}
    for _, table, is_duplicate in read_passage_tables(store, require_graph(store)):
        rows, names, name_indices = table.to_columns()
        weights = (
            rows["context_count"] * ~is_duplicate,
            rows["token_count"] * ~is_duplicate,
            rows["context_count"] * is_duplicate,
        )
        sums = (np.bincount(name_indices, column, len(names)).astype(int).tolist() for column in weights)
        for name, context_count, token_count, duplicate_count in zip(names, *sums, strict=True):
            source = counts.setdefault(name, SourceCounts(name))
            source.contexts += context_count
            source.tokens += token_count
            source.duplicate_contexts += duplicate_count
    return list(counts.values())


def remove_sources(
    writer: Writer,
    paths: Sequence[Path],
    record_ids: Collection[str],
    confirm: Callable[[RemovalReport], bool] | None,
) -> RemovalReport:
    """Remove the files at or under `paths`, or only the records `record_ids` in them, and recount."""
    metadata = require_graph(writer)
    if metadata.state != "ready":  # This finishes an interrupted removal.
        update_counts(writer, metadata)
    selection = _select_passages(writer, metadata, paths, record_ids)
    origins = selection.origins
    sources = read_sources(writer)
    changed_ids = {origin.source_id for origin in origins.values()}
    for source_id in changed_ids:  # A later load of the same file must restore what is removed.
        sources[source_id] = replace(sources[source_id], digest="", content_digest="")
    revision = plan_revision(writer, metadata, sources, dict.fromkeys(origins), metadata.block_count)
    names = list(dict.fromkeys(origin.source for origin in origins.values()))
    copy_names = _find_remaining_copies(writer, metadata, selection, revision)
    report = RemovalReport(metadata.context_count - revision.counted_contexts.total(), names, copy_names)
    if confirm and not confirm(report):
        raise InputError(f"Nothing was removed from graph {metadata.name!r}. Answer y, or pass --yes.")
    old_targets = metadata.source_targets
    statements = prepare_commit(writer, metadata, revision, sources, changed_ids)
    if revision.changes_counts or metadata.source_targets != old_targets:
        metadata.revision += 1
        metadata.state = "recounting"
    writer.run_transaction(*statements, metadata.build_update_statement())
    if metadata.state != "ready":
        update_counts(writer, metadata)
    return report


def _select_passages(
    store: Store, metadata: GraphMetadata, paths: Sequence[Path], record_ids: Collection[str]
) -> _Selection:
    """Raises InputError unless each of `paths` and `record_ids` matches a stored passage."""
    path_by_name = {name: path for path in paths for name in (get_source_name(path), str(path))}
    matches_by_name: dict[str, list[Path]] = {}
    origins, duplicate_hashes = {}, set()
    hashes_by_record: defaultdict[str, defaultdict[str, Counter[int]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for block_id, table, is_duplicate in read_passage_tables(store, metadata):
        for index, origin in enumerate(table.origins):
            if origin.source not in matches_by_name:
                ancestors = [origin.source, *map(str, PurePath(origin.source).parents[:-1])]
                matches_by_name[origin.source] = [
                    path_by_name[name] for name in ancestors if name in path_by_name
                ]
            if (not paths or matches_by_name[origin.source]) and (not record_ids or origin.id in record_ids):
                origins[PassageAddress(block_id, index)] = origin
                if is_duplicate[index]:
                    duplicate_hashes.add(int(table.rows["identity_hash"][index]))
                if not paths:
                    hashes_by_record[origin.id][origin.source][int(table.rows["content_hash"][index])] += 1
    _check_paths_matched(paths, matches_by_name, metadata.name)
    if missing_ids := set(record_ids) - {origin.id for origin in origins.values()}:
        location = ", ".join(map(str, paths)) or f"graph {metadata.name!r}"
        raise InputError(f"No record in {location} has the id {min(missing_ids)!r}. Nothing was removed.")
    for record_id, hashes_by_name in hashes_by_record.items():
        _check_same_record(record_id, hashes_by_name)
    return _Selection(origins, duplicate_hashes)


def _find_remaining_copies(
    store: Store, metadata: GraphMetadata, selection: _Selection, revision: Revision
) -> list[str]:
    """Return the sources with a duplicate that starts to count, or with the original of a removed one."""
    if metadata.context_count - revision.counted_contexts.total() == revision.deleted_contexts.total():
        return []
    return sorted(
        {
            origin.source
            for block_id, table, is_duplicate in read_passage_tables(store, metadata)
            for index, origin in enumerate(table.origins)
            if (block_id, index) not in selection.origins
            and (
                revision.added_contexts[origin.source_id]
                if is_duplicate[index]
                else int(table.rows["identity_hash"][index]) in selection.duplicate_hashes
            )
        }
    )


def _check_paths_matched(paths: Sequence[Path], matches_by_name: dict[str, list[Path]], graph: str) -> None:
    matched_paths = {path for matches in matches_by_name.values() for path in matches}
    if path := next((path for path in paths if path not in matched_paths), None):
        similar_names = [name for name in matches_by_name if PurePath(name).name == path.name]
        hint = (
            f"Did you mean {' or '.join(similar_names[:_MAX_LISTED_NAME_COUNT])}? " if similar_names else ""
        )
        raise InputError(f"{path} is not a source of graph {graph!r}. {hint}`sensegraph sources` lists them.")


def _check_same_record(record_id: str, hashes_by_name: dict[str, Counter[int]]) -> None:
    """Without a path, an id must identify one record, though several files may contain copies of it."""
    first_hashes, *other_hashes = hashes_by_name.values()
    if any(hashes != first_hashes for hashes in other_hashes):
        names = ", ".join(list(hashes_by_name)[:_MAX_LISTED_NAME_COUNT])
        raise InputError(f"The id {record_id!r} names different records in {names}. Also specify a PATH.")
