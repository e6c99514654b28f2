"""Snapshots of a graph's content, read with plain Cypher against the documented schema."""

import uuid

from sensegraph.cypher.store import open_store

_METADATA_KEYS = ("state", "contexts", "tokens", "words", "increments", "edges", "floor", "tau")


def run_cypher(query, /, graph="default", **parameters):
    """Run `query` with `$graph` and `parameters`, and return its rows as lists."""
    with open_store(graph) as store, store.open_session() as session:
        return session.run(query, parameters, graph=graph).values()


def generate_graph_name():
    return f"test-{uuid.uuid4().hex[:12]}"


def read_edge_weights(graph):
    """Return the weight of each edge, by the sorted pair of its word keys."""
    rows = run_cypher(
        "MATCH (a:Word {graph: $graph})-[r:CO_OCCURS]->(b) RETURN a.key, b.key, r.weight", graph
    )
    weights_by_pair = {tuple(sorted(keys)): weight for *keys, weight in rows}
    assert len(weights_by_pair) == len(rows), f"graph {graph!r} has duplicate edges"
    return weights_by_pair


def read_counts(graph):
    """Return the metadata's totals, the (key, name, count) of each word, and the edge weights."""
    [[metadata]] = run_cypher("MATCH (c:Sensegraph:Corpus {name: $graph}) RETURN properties(c)", graph)
    words = run_cypher("MATCH (w:Sensegraph:Word {graph: $graph}) RETURN w.key, w.name, w.count", graph)
    return {key: metadata[key] for key in _METADATA_KEYS}, sorted(words), read_edge_weights(graph)


def read_senses(graph):
    """Return every stored sense, including those of a pending or superseded generation."""
    query = """
        MATCH (c:Community {graph: $graph}) OPTIONAL MATCH (w)-[h:HAS_SENSE]->(c)
        RETURN h.label, w.key, h.share, c.words, c.vector,
          COLLECT { MATCH (m)-[r:MEMBER_OF]->(c) RETURN [m.key, r.weight] ORDER BY m.key },
          COLLECT { MATCH (c)-[:PART_OF]->(coarse) RETURN coarse.name }
        ORDER BY h.label"""
    return run_cypher(query, graph)


def count_nodes(graph):
    query = "MATCH (n:Sensegraph) WHERE n.graph = $graph OR (n:Corpus AND n.name = $graph) RETURN count(n)"
    return run_cypher(query, graph)[0][0]
