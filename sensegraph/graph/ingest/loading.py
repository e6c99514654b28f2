"""Adding text to a graph: scan the input, stage its new passages, commit them, and count."""

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from sensegraph.cypher.metadata import GraphMetadata, check_not_dropping, read_metadata
from sensegraph.cypher.writer import Statement, Writer
from sensegraph.engines.base import Engine
from sensegraph.graph.counting import TokenizedCorpus, update_counts
from sensegraph.graph.ingest.load_report import LoadReport, log_load_report
from sensegraph.graph.ingest.load_request import LoadRequest, merge_request
from sensegraph.graph.ingest.revisions import Revision, plan_revision, prepare_commit
from sensegraph.graph.ingest.scanning import scan_input
from sensegraph.graph.ingest.sources import count_sources
from sensegraph.graph.ingest.staging import stage_blocks
from sensegraph.graph.ingest.versions import SourceChanges, annotate_stored_sources, compare_sources
from sensegraph.graph.settings import resolve_min_edge_weight
from sensegraph.graph.terms import warn_about_missing_terms
from sensegraph.loader.ingest.deltas import ALL_FILES, FileMetadata
from sensegraph.loader.ingest.scanning import Source, get_source_name
from sensegraph.utils.progress import logger
lazy from sensegraph.loader.datasets.file_metadata import read_file_metadata


def load_sources(
    writer: Writer, engine: Engine, request: LoadRequest, pending_tau: int | None = None
) -> tuple[LoadReport, TokenizedCorpus | None]:
    """Return the report and the counted corpus, which is None if its blocks were not all read.

    `pending_tau` is a τ that the caller may set later. It can lower `min_edge_weight`, but is not stored.
    """
    start_time = time.perf_counter()
    report = LoadReport()
    stored_metadata = read_metadata(writer)
    check_not_dropping(stored_metadata)
    metadata = merge_request(stored_metadata, request, pending_tau)
    sources = scan_input(engine, metadata, request, report)
    annotation_sets = (source.summary.given_annotations for source in sources)
    metadata.given_annotations = sorted(set(metadata.given_annotations).union(*annotation_sets))
    changes = _find_changes(writer, metadata, request, sources, report.skipped_files)
    _store_changes(writer, engine, stored_metadata, metadata, changes, report)
    required_weight = resolve_min_edge_weight(
        replace(metadata, requested_tau=pending_tau or metadata.requested_tau)
    )
    needs_recount = metadata.state != "ready" or required_weight < metadata.min_edge_weight
    corpus = update_counts(writer, metadata, engine, pending_tau) if needs_recount else None
    if corpus:  # New terms invalidate the summaries, so the corpus was read.
        warn_about_missing_terms(metadata, stored_metadata.terms, corpus.vocabulary.keys)
    report = replace(
        report,
        contexts=metadata.context_count,
        tokens=metadata.token_count,
        words=metadata.word_count,
        increments=metadata.total_pair_count,
        edges=metadata.edge_count,
        floor=metadata.min_edge_weight,
        changed=needs_recount or bool(changes.edits),
        new_contexts=metadata.context_count - stored_metadata.context_count,
        seconds=time.perf_counter() - start_time,
    )
    log_load_report(report, metadata.name)
    return report, corpus


def _find_changes(
    writer: Writer,
    metadata: GraphMetadata,
    request: LoadRequest,
    sources: list[Source],
    skipped_paths: Collection[str],
) -> SourceChanges:
    if request.metadata_file and not sources:
        stored_names = [source.path for source in count_sources(writer)]
        return annotate_stored_sources(writer, metadata, _read_file_metadata(request, stored_names))
    names = [source.get_stored_name(name) for source in sources for name in source.summary.member_names]
    skipped_names = {get_source_name(Path(path)) for path in skipped_paths}
    file_metadata = {**_read_file_metadata(request, names), ALL_FILES: request.fields}
    changes = compare_sources(writer, metadata, sources, file_metadata, request.date_order, skipped_names)
    for delta in changes.deltas:
        if delta.date_order is None and (date := delta.source.summary.ambiguous_date):
            logger.warning(
                "%s: the date %r can be read with the day or the month first, so such dates keep only "
                "their year. Load the file again with --date-order dmy or mdy.",
                delta.source.name,
                date,
            )
    return changes


def _read_file_metadata(request: LoadRequest, source_names: Collection[str]) -> FileMetadata:
    if not request.metadata_file:
        return {}
    return read_file_metadata(request.metadata_file, request.encoding, source_names, request.date_order)


def _store_changes(
    writer: Writer,
    engine: Engine,
    stored_metadata: GraphMetadata,
    metadata: GraphMetadata,
    changes: SourceChanges,
    report: LoadReport,
) -> None:
    """Stage the new passages, then commit them, the edits and the settings in one transaction."""
    if changes.deltas:
        staging_metadata = replace(
            stored_metadata, state=stored_metadata.state or "counting", is_staging=True
        )
        writer.run_transaction(staging_metadata.build_update_statement())
    staged_blocks = stage_blocks(writer, engine, metadata, changes.deltas)
    report.split_contexts, report.skipped_tokens = (
        staged_blocks.split_context_count,
        staged_blocks.skipped_token_count,
    )
    revision = Revision()
    statements: list[Statement] = []
    if changes.changed_ids:
        revision = plan_revision(writer, metadata, changes.sources, changes.edits, staged_blocks.block_count)
        statements = prepare_commit(writer, metadata, revision, changes.sources, changes.changed_ids)
    _report_sources(report, changes, revision)
    metadata.block_count = staged_blocks.block_count
    metadata.is_staging = False
    if revision.changes_counts or _get_counting_settings(metadata) != _get_counting_settings(stored_metadata):
        metadata.revision += 1
        metadata.state = "counting"
    metadata.state = metadata.state or "counting"
    writer.run_transaction(*statements, metadata.build_update_statement())


def _report_sources(report: LoadReport, changes: SourceChanges, revision: Revision) -> None:
    report.already_loaded = list(changes.unchanged_names)
    for delta in changes.deltas:
        source_id, name = delta.source_id, delta.source.name
        report.removed_contexts += revision.deleted_contexts[source_id]
        report.duplicate_contexts += revision.duplicate_contexts[source_id]
        if revision.deleted_contexts[source_id]:
            report.replaced.append(name)
        if not (revision.added_contexts[source_id] or revision.deleted_contexts[source_id]):
            report.already_loaded.append(name)
        elif delta.retained_hashes or revision.duplicate_contexts[source_id]:
            report.continued.append(name)


def _get_counting_settings(metadata: GraphMetadata) -> tuple[object, ...]:
    """Return the settings that determine the words and edges."""
    return (
        metadata.stopwords,
        metadata.replaces_builtin_stopwords,
        metadata.targets,
        metadata.source_targets,
        metadata.terms,
        metadata.requested_vocabulary_size,
        metadata.requested_min_edge_weight,
    )
