"""Setting τ, the minimum weight of an edge that clustering uses."""

from dataclasses import dataclass, replace

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.words import count_above_tau, count_edges_by_weight
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.errors import GraphError
from sensegraph.graph.counting import finish_pending_recount, update_counts
from sensegraph.graph.settings import resolve_min_edge_weight, resolve_tau, set_requested_tau

_SUGGESTED_EDGES_PER_WORD = 3


@dataclass
class PruneReport:
    """The number of edges of weight τ or more, and of words that have one."""

    tau: int
    words: int
    edges: int


def apply_tau(writer: Writer, tau: int | None) -> PruneReport:
    """Store `tau`, or the default for None. Raises GraphError, and stores nothing, if it keeps no edge."""
    stored_metadata = finish_pending_recount(writer)
    metadata = replace(stored_metadata)
    set_requested_tau(metadata, tau)
    if resolve_min_edge_weight(metadata) < stored_metadata.min_edge_weight:
        update_counts(writer, stored_metadata, pending_tau=resolve_tau(metadata))
        metadata = replace(stored_metadata, requested_tau=tau)
    metadata.tau = resolve_tau(metadata)
    word_count, edge_count = count_above_tau(writer, metadata.tau)
    if not edge_count:
        raise build_threshold_error(writer, metadata)
    writer.run_transaction(metadata.build_update_statement())
    return PruneReport(metadata.tau, word_count, edge_count)


def build_threshold_error(
    store: Store, metadata: GraphMetadata, cause: str = "no pair of words occurs that often"
) -> GraphError:
    """Return the error for a τ that is too high, suggesting a τ that keeps `_SUGGESTED_EDGES_PER_WORD`."""
    edge_count = suggested_tau = 0
    for suggested_tau, count in count_edges_by_weight(store):
        edge_count += count
        if edge_count >= _SUGGESTED_EDGES_PER_WORD * metadata.word_count and suggested_tau < metadata.tau:
            break
    if 0 < suggested_tau < metadata.tau:
        hint = f"Try --tau {suggested_tau} (with `prune` or `induce`), which keeps {edge_count:,} edges."
    elif metadata.min_edge_weight == 1:
        hint = "Load more text."
    elif metadata.requested_min_edge_weight:
        hint = "Load more text, or load it into another --graph with --floor 1."
    else:
        hint = "Try --tau 1 (with `prune` or `induce`), or load more text."
    return GraphError(
        f"The corpus ({metadata.token_count:,} tokens) is too small for τ = {metadata.tau}: {cause}. {hint}"
    )
