"""Public functions on a graph's text: listing and removing its sources, and suggesting multiword terms."""

from collections.abc import Callable, Iterable
from dataclasses import replace

lazy import neo4j

from sensegraph.cypher.metadata import require_counts
from sensegraph.cypher.store import open_store
from sensegraph.errors import InputError
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.graph.ingest.sources import RemovalReport, SourceCounts, count_sources, remove_sources
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.counting.term_candidates import TermCandidate, rank_term_candidates
from sensegraph.loader.tokens import concatenate_tokens
from sensegraph.utils.files import Paths, to_path_list
from sensegraph.utils.notebook import TableRows
from sensegraph.utils.progress import track_progress
lazy from sensegraph.editing.history import warn_of_inactive_edits
lazy from sensegraph.graph.migration import open_migrated_writer


def sources(*, graph: str = "default", driver: neo4j.Driver | None = None) -> TableRows[SourceCounts]:
    """List the files and streams of a graph, with their context and token counts.

    Args:
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store:
        return TableRows(count_sources(store))


def remove(
    paths: Paths = (),
    *,
    id: str | int | Iterable[str | int] = (),
    confirm: Callable[[RemovalReport], bool] | None = None,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> RemovalReport:
    """Remove files or records. The words and edges become those of a graph loaded without them.

    Their examples are deleted immediately, as are keywords that no longer occur. The senses are stale until
    the next `cluster`.

    Args:
        paths: files, directories, or stream names as `sources` lists them. They need not exist any more.
        id: the ids of the records to remove from `paths`, or without `paths` from the whole graph.
        confirm: called with the report before anything changes. False cancels the removal.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    path_list = to_path_list(paths)
    record_ids = set(map(str, [id] if isinstance(id, str | int) else id))
    if not path_list and not record_ids:
        raise InputError(
            "There is nothing to remove. Specify a PATH that `sensegraph sources` lists, or an --id."
        )
    if "" in record_ids:
        raise InputError("--id is empty. Specify the id of a record, or omit --id to remove whole files.")
    with open_migrated_writer(graph, driver) as writer:
        report = remove_sources(writer, path_list, record_ids, confirm)
        warn_of_inactive_edits(writer)
        return report


def terms(
    *, limit: int = 100, graph: str = "default", driver: neo4j.Driver | None = None
) -> TableRows[TermCandidate]:
    """Rank the corpus's phrases of two to four words as candidates for the `terms` of `load`.

    The terms that the graph already has do not affect the ranking.

    Args:
        limit: the maximum number of candidates.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    if limit < 1:
        raise InputError(f"--limit is {limit}. It must be 1 or more.")
    with open_store(graph, driver) as store, track_progress("Ranking phrases"):
        metadata = replace(require_counts(store), terms=[])
        tokens, _ = concatenate_tokens(read_corpus_tokens(store, metadata))
        return TableRows(rank_term_candidates(tokens, create_vocabulary_policy(metadata), limit))
