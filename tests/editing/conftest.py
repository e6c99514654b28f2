import pytest
from support import corpora, snapshots

import sensegraph


@pytest.fixture(scope="module")
def shared_graph(server):
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=corpora.generate_sentences(600), method="neighbourhoods", graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture
def edit_graph(shared_graph):
    """A graph in which mouse and bank have two senses each. Its edits are undone after the test."""
    yield shared_graph
    while any(record.status != "undone" for record in sensegraph.edit_history(graph=shared_graph)):
        sensegraph.edit_undo(graph=shared_graph)
