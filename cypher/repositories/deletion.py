"""Deleting a whole graph."""

from sensegraph.cypher.metadata import GraphMetadata, read_metadata, require_graph
from sensegraph.cypher.repositories.blocks import delete_blocks, read_block_properties
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer, open_writer

_RELATIONSHIP_BATCH_SIZE = 200_000
_NODE_BATCH_SIZE = 20_000


def delete_graph(writer: Writer) -> None:
    """Delete all nodes of the graph in batches. Repeating an interrupted deletion finishes it."""
    metadata = read_metadata(writer)
    had_staging_graph = delete_staging_graph(writer)
    # A first load that was killed leaves blocks without metadata.
    if not (metadata.state or had_staging_graph or any(read_block_properties(writer, [0]))):
        require_graph(writer)
    if metadata.state:
        metadata.state = "dropping"
        writer.run_transaction(metadata.build_update_statement())
    _delete_content(writer)


def get_staging_store(store: Store) -> Store:
    """Return the graph in which a restore stages its nodes, and then discards the replaced ones.

    No user's graph has a tab in its name. The state is "dropping" for as long as the graph has nodes.
    """
    return Store(store.driver, store.database, f"{store.graph}\tstaging")


def delete_staging_graph(store: Store) -> bool:
    """Delete the staging graph of `store`, whose lock the caller holds. Return whether it existed."""
    staging_store = get_staging_store(store)
    if not read_metadata(staging_store).state:
        return False
    with open_writer(staging_store) as writer:
        _delete_content(writer)
    return True


def _delete_content(writer: Writer) -> None:
    writer.delete_in_batches("drop.delete_relationships", _RELATIONSHIP_BATCH_SIZE)
    delete_blocks(writer, first_id=0)
    writer.delete_in_batches("drop.delete_nodes", _NODE_BATCH_SIZE)
    # A Corpus node without a state is deleted when the writer closes.
    writer.run_transaction(GraphMetadata(writer.graph).build_update_statement())
