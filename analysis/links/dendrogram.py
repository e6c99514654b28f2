"""The single-linkage dendrogram over a graph's edges (Ahn, Bagrow and Lehmann 2010)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray
lazy from scipy import sparse

from sensegraph.analysis.links.graph import SimpleGraph, build_simple_graph, unpack_pairs
from sensegraph.analysis.links.spanning import find_candidate_merges
from sensegraph.errors import InputError

_FIXED_POINT_UNIT = 2.0**-62


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """All k merges of a graph's m edges, by descending similarity, then by ascending edge ids.

    Edge ids index `graph.edges`. Cluster ids follow scipy: edge e is cluster e, and merge t creates cluster
    m + t. Separate connected components are never merged. Field and method names are public API.

    Attributes:
        merges: (k, 2) the two adjacent edges whose clusters each merge joins.
        similarities: (k,) the similarity of those two edges.
        densities: (k,) the partition density after each merge. Before the first it is 0.
        children: (k, 2) the two clusters that each merge joins.
        edge_counts, node_counts: (m + k,) the size of every cluster.
        scores: (m + k,) each cluster's contribution to the density of a partition that contains it.
    """

    graph: SimpleGraph
    merges: NDArray[np.int32]
    similarities: NDArray[np.float64]
    densities: NDArray[np.float64]
    children: NDArray[np.int64]
    edge_counts: NDArray[np.int64]
    node_counts: NDArray[np.int64]
    scores: NDArray[np.float64]

    @property
    def edges(self) -> NDArray[np.int32]:
        """(m, 2) the endpoints of each edge: smaller id first, sorted, without self-loops or duplicates."""
        return self.graph.edges

    def levels(self) -> NDArray[np.int64]:
        """Return the (level_count,) merge counts at which a cut splits no tie, ascending from 0 to k."""
        return np.flatnonzero(np.diff(self.similarities, prepend=np.inf, append=-np.inf))


class _DisjointSets(NamedTuple):
    """Union-find by size over edges. It omits path compression, to retain the step that joined two edges.

    All arrays are (edge_count,). The edges of a set also form a linked list, from its root along `next_edges`
    to `tail_edges[root]`. `cluster_ids[root]` is the set's cluster in the dendrogram.
    """

    parents: NDArray[np.int64]
    merge_steps: NDArray[np.int64]
    next_edges: NDArray[np.int64]
    tail_edges: NDArray[np.int64]
    cluster_ids: NDArray[np.int64]


def build_dendrogram(
    edges: ArrayLike, weights: ArrayLike | None = None, shared: sparse.sparray | None = None
) -> Dendrogram:
    """Cluster the edges of an undirected graph.

    Args:
        edges: (row_count, 2) node ids from 0. Order, direction, duplicates and self-loops have no effect.
        weights: (row_count,) positive numbers, for Tanimoto similarity instead of Jaccard similarity.
        shared: precomputed similarities, as an upper-triangular node × node matrix with an entry for every
            two nodes that have a common neighbour. If they are Tanimoto similarities, pass `weights` too.
    """
    graph = build_simple_graph(edges, weights)
    if shared is not None and min(shared.shape) < graph.nodes:
        raise InputError(
            f"shared has shape {shared.shape}, but the graph has {graph.nodes} nodes. "
            "Pass a matrix with a row and a column for every node."
        )
    return cluster_edges(graph, shared)


def cluster_edges(graph: SimpleGraph, node_similarities: sparse.sparray | None = None) -> Dendrogram:
    """Build the dendrogram of a SimpleGraph. `node_similarities` is `shared` of `build_dendrogram`."""
    pairs, similarities = _sort_candidates(*find_candidate_merges(graph, node_similarities))
    edge_count = len(graph.edges)
    sets = _create_singleton_sets(edge_count)
    children = np.empty((edge_count, 2), np.int64)
    edge_counts = np.ones(2 * edge_count, np.int64)
    merge_mask = np.zeros(len(pairs), np.bool_)
    merge_count = _run_kruskal(pairs, sets, merge_mask, children, edge_counts)
    children = children[:merge_count]
    edge_counts = edge_counts[: edge_count + merge_count]
    node_counts = np.repeat(np.array([2, 0], np.int64), [edge_count, merge_count])
    _count_cluster_nodes(graph.edges, sets, children, np.full(graph.nodes, -1), node_counts)
    scores = _compute_density_terms(edge_counts, node_counts, edge_count)
    return Dendrogram(
        graph=graph,
        merges=pairs[merge_mask],
        similarities=similarities[merge_mask],
        densities=_accumulate_densities(scores, children),
        children=children,
        edge_counts=edge_counts,
        node_counts=node_counts,
        scores=scores,
    )


def _create_singleton_sets(edge_count: int) -> _DisjointSets:
    return _DisjointSets(
        parents=np.arange(edge_count),
        merge_steps=np.full(edge_count, edge_count),  # Greater than every step: a root has not been merged.
        next_edges=np.full(edge_count, -1),
        tail_edges=np.arange(edge_count),
        cluster_ids=np.arange(edge_count),
    )


def _sort_candidates(
    packed_pairs: NDArray[np.int64], similarities: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Return (pair_count, 2) edge ids and their similarities in merge order.

    The order is that of `np.lexsort`, which is slower because numpy does not vectorise it.
    """
    pair_order = np.argsort(packed_pairs)
    similarity_ranks = np.unique(-similarities[pair_order], return_inverse=True)[1]
    order = pair_order[np.sort(similarity_ranks << 32 | np.arange(len(similarity_ranks))) & 0xFFFFFFFF]
    return unpack_pairs(packed_pairs[order]), similarities[order]


def _compute_density_terms(
    edge_counts: NDArray[np.int64], node_counts: NDArray[np.int64], total_edge_count: int
) -> NDArray[np.float64]:
    """Return 2/M · m (m − n + 1) / ((n − 2)(n − 1)) for each cluster, which is 0 for a single edge."""
    denominators = np.maximum((node_counts - 2) * (node_counts - 1), 1)
    return 2.0 * edge_counts * (edge_counts - node_counts + 1) / denominators / total_edge_count


def _accumulate_densities(
    density_terms: NDArray[np.float64], children: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return the (merge_count,) partition densities. Fixed-point sums accumulate no rounding error."""
    fixed_terms = np.rint(density_terms / _FIXED_POINT_UNIT).astype(np.int64)
    edge_count = len(density_terms) - len(children)
    deltas = fixed_terms[edge_count:] - fixed_terms[children[:, 0]] - fixed_terms[children[:, 1]]
    return deltas.cumsum() * _FIXED_POINT_UNIT


@njit(cache=True, nogil=True)
def _run_kruskal(
    pairs: NDArray[np.int32],
    sets: _DisjointSets,
    merge_mask: NDArray[np.bool_],
    children: NDArray[np.int64],
    edge_counts: NDArray[np.int64],
) -> int:
    """Mark the pairs that join two clusters, fill `children` and `edge_counts`, and count the merges."""
    edge_count = len(sets.parents)
    step = 0
    for pair_index in range(len(pairs)):
        root, other_root = np.int64(pairs[pair_index, 0]), np.int64(pairs[pair_index, 1])
        while sets.parents[root] != root:
            root = sets.parents[root]
        while sets.parents[other_root] != other_root:
            other_root = sets.parents[other_root]
        if root == other_root:
            continue
        merge_mask[pair_index] = True
        left_child, right_child = sets.cluster_ids[root], sets.cluster_ids[other_root]
        children[step, 0], children[step, 1] = left_child, right_child
        edge_counts[edge_count + step] = edge_counts[left_child] + edge_counts[right_child]
        if edge_counts[left_child] < edge_counts[right_child]:
            root, other_root = other_root, root
        sets.parents[other_root] = root
        sets.merge_steps[other_root] = step
        sets.cluster_ids[root] = edge_count + step
        sets.next_edges[sets.tail_edges[root]] = other_root
        sets.tail_edges[root] = sets.tail_edges[other_root]
        step += 1
    return step


@njit(cache=True, nogil=True)
def _count_cluster_nodes(
    edges: NDArray[np.int32],
    sets: _DisjointSets,
    children: NDArray[np.int64],
    previous_edges: NDArray[np.int64],
    node_counts: NDArray[np.int64],
) -> None:
    """Fill `node_counts` with the number of distinct nodes in every cluster, without storing node sets.

    Every cluster is a contiguous range of a linked list. A node is therefore counted twice at exactly the
    merges that join two of its edges which are consecutive in list order. `previous_edges` is a
    (node_count,) scratch buffer filled with -1.
    """
    edge_count = len(edges)
    for root in range(edge_count):
        edge = root if sets.parents[root] == root else -1
        while edge >= 0:
            for endpoint in range(2):
                node = edges[edge, endpoint]
                if previous_edges[node] >= 0:
                    node_counts[edge_count + _find_merge_step(sets, previous_edges[node], edge)] -= 1
                previous_edges[node] = edge
            edge = sets.next_edges[edge]
    for step in range(len(children)):
        node_counts[edge_count + step] += node_counts[children[step, 0]] + node_counts[children[step, 1]]


@njit(cache=True, nogil=True)
def _find_merge_step(sets: _DisjointSets, edge: int, other_edge: int) -> int:
    """Return the merge that first put two edges of one set in the same cluster."""
    step = -1
    while edge != other_edge:
        if sets.merge_steps[edge] > sets.merge_steps[other_edge]:
            edge, other_edge = other_edge, edge
        step = sets.merge_steps[edge]
        edge = sets.parents[edge]
    return step
