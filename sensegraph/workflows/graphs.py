"""Public functions that list and delete graphs."""

from dataclasses import dataclass, replace

lazy import neo4j

from sensegraph.cypher.metadata import GraphMetadata, list_graph_metadata
from sensegraph.cypher.repositories.deletion import delete_graph
from sensegraph.cypher.repositories.senses import read_method_names
from sensegraph.cypher.store import Store, open_store
from sensegraph.cypher.writer import open_writer
from sensegraph.utils.notebook import TableRows


@dataclass
class GraphSummary:
    """`state` is "ready", or "counting" or "dropping" if a command did not finish.

    `method` is that of most words. `methods` lists those of the current senses, by descending word count.
    """

    name: str
    language: str
    preset: str | None
    contexts: int
    tokens: int
    words: int
    edges: int
    floor: int
    tau: int
    method: str | None
    state: str | None
    stale: bool
    format: int
    methods: list[str]


def graphs(*, driver: neo4j.Driver | None = None) -> TableRows[GraphSummary]:
    """List the graphs in the database.

    Args:
        driver: an open connection to use instead of the configured server.
    """
    with open_store("default", driver) as store:
        return TableRows(summarize_graph(store, metadata) for metadata in list_graph_metadata(store))


def drop(*, graph: str = "default", driver: neo4j.Driver | None = None) -> None:
    """Delete a graph with its text, senses and models, without confirmation.

    Args:
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    with open_store(graph, driver) as store, open_writer(store) as writer:
        delete_graph(writer)


def summarize_graph(store: Store, metadata: GraphMetadata) -> GraphSummary:
    return GraphSummary(
        name=metadata.name,
        language=metadata.language,
        preset=metadata.preset,
        contexts=metadata.context_count,
        tokens=metadata.token_count,
        words=metadata.word_count,
        edges=metadata.edge_count,
        floor=metadata.min_edge_weight,
        tau=metadata.tau,
        method=metadata.method,
        state=metadata.state,
        stale=metadata.has_stale_senses,
        format=metadata.format,
        methods=read_method_names(replace(store, graph=metadata.name)) if metadata.generation else [],
    )
