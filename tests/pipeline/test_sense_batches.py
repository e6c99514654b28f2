"""Senses are written in bounded transactions, and `graphs` lists the methods that induced them."""

import json

import pytest
from support import corpora, snapshots

from sensegraph import cluster, graphs, induce, load
from sensegraph.cypher.repositories import generations
from sensegraph.cypher.writer import Writer

COMMUNITY_IDS_QUERY = """
    MATCH (c:Community {graph: $graph})
    RETURN c.number, COLLECT { MATCH ()-[h:HAS_SENSE]->(c) RETURN h.label ORDER BY h.label }
    ORDER BY c.number"""


def read_stored_senses(graph):
    return snapshots.read_senses(graph), snapshots.run_cypher(COMMUNITY_IDS_QUERY, graph)


@pytest.mark.parametrize("method", ["links", "neighbourhoods"])
def test_interrupted_batched_write_resumes_with_identical_senses(create_graph_name, monkeypatch, method):
    reference_graph = create_graph_name()
    graph = create_graph_name()
    induce(texts=corpora.generate_sentences(120), graph=reference_graph, method=method)
    load(texts=corpora.generate_sentences(120), graph=graph)
    run_transaction = Writer.run_transaction
    transactions = []

    def interrupt_second_transaction(writer, *statements):
        if any(query_name == "senses.create_communities" for query_name, _ in statements):
            transactions.append(statements)
            if len(transactions) == 2:
                raise KeyboardInterrupt
        return run_transaction(writer, *statements)

    monkeypatch.setattr(generations, "_RELATIONSHIP_BATCH_SIZE", 10)
    monkeypatch.setattr(Writer, "run_transaction", interrupt_second_transaction)
    with pytest.raises(KeyboardInterrupt):
        cluster(graph=graph, method=method)
    assert snapshots.read_senses(graph)
    cluster(graph=graph, method=method)
    assert read_stored_senses(graph) == read_stored_senses(reference_graph)


def test_graphs_lists_every_method_with_current_senses(graph, run_command):
    def get_methods():
        return next(summary.methods for summary in graphs() if summary.name == graph)

    load(texts=corpora.generate_sentences(120), graph=graph)
    assert get_methods() == []
    cluster(method="neighbourhoods", graph=graph)
    cluster(graph=graph, method="links", words=["mouse"])
    [summary] = [row for row in json.loads(run_command("graphs", "--json").stdout) if row["name"] == graph]
    assert (summary["method"], summary["methods"]) == ("neighbourhoods", ["neighbourhoods", "links"])
    assert "neighbourhoods, links" in run_command("graphs").stdout
    cluster(graph=graph, method="links")
    assert get_methods() == ["links"]
