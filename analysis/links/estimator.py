"""A scikit-learn estimator for link clustering. It is a separate module because sklearn is slow to import."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin

from sensegraph.analysis.links.cuts import cut_dendrogram, node_communities, parse_cut
from sensegraph.analysis.links.dendrogram import cluster_edges
from sensegraph.analysis.links.graph import build_simple_graph
from sensegraph.errors import InputError


class _InputGraph(NamedTuple):
    """`edges` is (row_count, 2), and indexes `nodes`. `weights` is (row_count,)."""

    nodes: list[Any]
    edges: NDArray[np.integer]
    weights: ArrayLike | None


class LinkClustering(ClusterMixin, BaseEstimator):
    """Overlapping communities of an undirected graph, by clustering its edges (Ahn et al. 2010).

    Args:
        cut: "density", "multilevel", "auto", "similarity=0.5" or "merges=1000".
        weighted: use Tanimoto similarity on the edge weights.
        min_size: the minimum node count of a community in `communities_` and `memberships_`.

    Attributes:
        nodes_: the nodes, in the order of the columns of `memberships_`.
        edges_: (row_count, 2) indices into `nodes_`, in input order.
        labels_: (row_count,) the cluster of each edge, numbered by descending size; -1 for a self-loop.
        communities_: the node set of each community.
        memberships_: a sparse community × node matrix that counts the node's edges in the community.
        density_, threshold_, n_clusters_, dendrogram_: as in `LinkPartition` and `Dendrogram`.

    >>> LinkClustering().fit_predict(["ab", "bc", "ca", "cd", "de", "ec"]).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(self, cut: str = "density", *, weighted: bool = False, min_size: int = 1) -> None:
        self.cut = cut
        self.weighted = weighted
        self.min_size = min_size

    def fit(self, X: Any, y: None = None, weights: ArrayLike | None = None) -> Self:
        """Cluster a networkx graph, a square adjacency matrix (sparse or dense), or pairs of nodes.

        Weights are a graph's "weight" attributes, a matrix's values, or `weights` for pairs.
        An array of two columns is always read as pairs.
        """
        cut = parse_cut(self.cut)
        graph = _convert_graph(X)
        weights = self._resolve_weights(graph, weights)
        self.dendrogram_ = cluster_edges(build_simple_graph(graph.edges, weights, graph.nodes))
        partition = cut_dendrogram(self.dendrogram_, cut)
        self.nodes_ = graph.nodes
        self.edges_ = graph.edges
        self.labels_ = partition.row_labels
        self.density_ = partition.density
        self.threshold_ = partition.threshold
        self.n_clusters_ = partition.clusters
        self.memberships_ = node_communities(partition, self.min_size, len(graph.nodes))
        self.communities_ = [{graph.nodes[node] for node in row} for row in self.memberships_.tolil().rows]
        return self

    def _resolve_weights(self, graph: _InputGraph, weights: ArrayLike | None) -> ArrayLike | None:
        if weights is not None and not self.weighted:
            raise InputError(
                "weights would be ignored, because weighted=False. Use LinkClustering(weighted=True)."
            )
        if weights is not None or not self.weighted:
            return weights
        if graph.weights is None:
            raise InputError(
                "weighted=True requires a weight for every edge. Pass weights to fit, or set weighted=False."
            )
        return graph.weights


def _convert_graph(graph: Any) -> _InputGraph:
    if hasattr(graph, "is_multigraph"):
        return _convert_networkx_graph(graph)
    if sparse.issparse(graph):
        return _convert_matrix(graph)
    if hasattr(graph, "shape"):
        array = np.asarray(graph)
        return _convert_pairs(array.tolist()) if array.shape[1:] == (2,) else _convert_matrix(array)
    return _convert_pairs(list(graph))


def _convert_networkx_graph(graph: Any) -> _InputGraph:
    weighted_edges = list(graph.edges(data="weight"))
    weights = [weight for _, _, weight in weighted_edges]
    input_graph = _convert_pairs([edge[:2] for edge in weighted_edges], graph.nodes)
    return input_graph if None in weights else input_graph._replace(weights=weights)


def _convert_pairs(pairs: list[Any], extra_nodes: Iterable[Hashable] = ()) -> _InputGraph:
    try:
        endpoints = [node for source, target in pairs for node in (source, target)]
        nodes: list[Any] = list(dict.fromkeys([*extra_nodes, *endpoints]))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Every edge in X must be a pair of nodes ({error}). Pass weights as fit(X, weights=…)."
        ) from error
    try:
        nodes = sorted(nodes)  # Tie-breaking must not depend on the order of the edges.
    except TypeError:
        nodes = sorted(nodes, key=repr)
    node_to_id = {node: node_id for node_id, node in enumerate(nodes)}
    edges = np.array([(node_to_id[source], node_to_id[target]) for source, target in pairs], np.int64)
    return _InputGraph(nodes, edges.reshape(-1, 2), None)


def _convert_matrix(matrix: Any) -> _InputGraph:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"X has shape {matrix.shape}, which is neither pairs of nodes nor a square matrix.")
    entries = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return _InputGraph(list(range(matrix.shape[0])), np.column_stack(entries.coords), entries.data)
