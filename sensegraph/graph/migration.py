"""Migration of a graph from an older stored format.

Only a command that writes migrates a graph. Readers use an older graph as it is, and change nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

lazy import neo4j

from sensegraph.cypher.metadata import FORMAT, read_metadata
from sensegraph.cypher.store import open_store
from sensegraph.cypher.writer import Writer, open_writer
from sensegraph.graph import format_2
from sensegraph.utils.progress import logger


class MigrationStep(NamedTuple):
    """A step that graphs older than `target_format` need.

    `apply` may be killed after any transaction and is then called again, so it must be idempotent.
    """

    target_format: int
    apply: Callable[[Writer], None]


#: The steps in their order. The names are stored in the graph while the steps are pending.
MIGRATION_STEPS = {
    "convert_occurrence_ids": MigrationStep(2, format_2.convert_occurrence_ids),
    "copy_corpus_model": MigrationStep(2, format_2.copy_corpus_model),
    "convert_sources": MigrationStep(2, format_2.convert_sources),
    "reanalyze_blocks": MigrationStep(2, format_2.reanalyze_blocks),
    "mark_duplicates": MigrationStep(2, format_2.mark_duplicates),
    "recount_words": MigrationStep(2, format_2.recount_words),
}


@contextmanager
def open_migrated_writer(graph: str, driver: neo4j.Driver | None) -> Iterator[Writer]:
    """Lock a graph for writing, and migrate it to the current format."""
    with open_store(graph, driver) as store, open_writer(store) as writer:
        migrate_graph(writer)
        yield writer


def migrate_graph(writer: Writer) -> None:
    """Start the migration of an older graph, or resume an interrupted one."""
    metadata = read_metadata(writer)
    if metadata.state == "dropping":
        return
    if metadata.format < FORMAT:
        logger.info("Migrating graph %r from format %d to format %d.", metadata.name, metadata.format, FORMAT)
        metadata.pending_migrations += [
            name for name, step in MIGRATION_STEPS.items() if step.target_format > metadata.format
        ]
        metadata.format = FORMAT  # Stored first, so that an older release rejects a partly migrated graph.
        writer.run_transaction(metadata.build_update_statement())
    for name in metadata.pending_migrations:
        MIGRATION_STEPS[name].apply(writer)
        metadata = read_metadata(writer)
        metadata.pending_migrations.remove(name)
        writer.run_transaction(metadata.build_update_statement())
