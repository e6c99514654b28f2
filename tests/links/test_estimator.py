"""The scikit-learn estimator `LinkClustering`."""

import doctest

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from sensegraph.analysis.links import estimator
from sensegraph.analysis.links.estimator import LinkClustering
from sensegraph.errors import InputError

KARATE_GRAPH = nx.karate_club_graph()
KARATE_MATRIX = nx.to_scipy_sparse_array(KARATE_GRAPH)
KARATE_PAIRS = np.array(KARATE_GRAPH.edges)


@pytest.mark.parametrize(("weighted", "cluster_count"), [(False, 22), (True, 38)])
@pytest.mark.parametrize(
    "graph",
    [
        pytest.param(KARATE_GRAPH.to_directed(), id="digraph"),
        pytest.param(nx.MultiGraph(KARATE_GRAPH), id="multigraph"),
        pytest.param(KARATE_MATRIX, id="sparse"),
        pytest.param(sparse.triu(KARATE_MATRIX), id="triangular"),
        pytest.param(KARATE_MATRIX.toarray(), id="dense"),
    ],
)
def test_communities_are_independent_of_graph_type(graph, weighted, cluster_count):
    model = LinkClustering(weighted=weighted)
    expected = clone(model).fit(KARATE_GRAPH)
    assert expected.n_clusters_ == cluster_count
    assert model.fit(graph).communities_ == expected.communities_


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "pairs",
    [KARATE_PAIRS, KARATE_PAIRS.tolist(), pd.DataFrame(KARATE_PAIRS), KARATE_GRAPH.edges],
    ids=["array", "list", "dataframe", "edge_view"],
)
def test_labels_of_node_pairs_match_those_of_graph(pairs, weighted):
    model = LinkClustering(weighted=weighted)
    expected = model.fit_predict(KARATE_GRAPH)
    weights = [weight for *_, weight in KARATE_GRAPH.edges(data="weight")] if weighted else None
    assert np.array_equal(model.fit_predict(pairs, weights=weights), expected)


def test_fit_preserves_node_objects_and_edge_order():
    graph = nx.Graph([("a", (1, 2)), ((1, 2), 10**12), (10**12, "a"), ("a", "a"), ("x", "y")])
    graph.add_node("isolated")
    model = LinkClustering(min_size=3).fit(graph)
    assert model.communities_ == [{"a", (1, 2), 10**12}]
    assert model.memberships_.shape == (1, 6)
    assert [(model.nodes_[source], model.nodes_[target]) for source, target in model.edges_] == list(
        graph.edges
    )
    assert model.labels_.tolist() == [0, 0, -1, 0, 1]


@pytest.mark.parametrize(
    ("model", "graph", "weights", "message"),
    [
        (LinkClustering(weighted=True), nx.path_graph(3), None, "requires a weight"),
        (LinkClustering(weighted=True), KARATE_PAIRS, None, "requires a weight"),
        (LinkClustering(), KARATE_PAIRS, np.ones(78), "would be ignored"),
        (LinkClustering(), np.ones((5, 3)), None, "neither"),
        (LinkClustering(), [(0, 1, 2.0)], None, "pair of nodes"),
        (LinkClustering("best"), KARATE_PAIRS, None, "not a cut"),
    ],
)
def test_fit_rejects_invalid_arguments(model, graph, weights, message):
    with pytest.raises(InputError, match=message):
        model.fit(graph, weights=weights)


def test_docstring_example_passes():
    assert doctest.testmod(estimator) == (0, 1)
