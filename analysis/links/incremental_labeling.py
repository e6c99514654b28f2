"""Labelling contexts at successive cuts of a dendrogram, from the leaves to the root.

The score |C| · |C ∩ W| / |C ∪ W| of Jurgens 2011 never decreases when C grows, and ties select the community
with more edges. A merged community therefore outranks both of its children, and a context's best community
at a cut is its running maximum. Each cut scores only the communities created since the previous cut.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.links.dendrogram import Dendrogram
from sensegraph.analysis.links.scoring import MIN_COMMUNITY_SIZE


class _ClusterTree(NamedTuple):
    """A dendrogram with a buffer for the node sets of the current cut.

    `children` is (merge_count, 2), `node_buffer` is (2 * edge_count,), and the rest are (cluster_count,).
    Each cluster has a range of `node_buffer` from its offset, with two elements per edge. While the cluster
    is in the current cut, the range begins with its nodes. The larger child comes first, so a growing
    community keeps its offset, which serves as its label.
    """

    children: NDArray[np.int64]
    parents: NDArray[np.int64]
    buffer_offsets: NDArray[np.int64]
    first_edges: NDArray[np.int64]
    edge_counts: NDArray[np.int64]
    node_counts: NDArray[np.int64]
    node_buffer: NDArray[np.int64]


class _ContextIndex(NamedTuple):
    """Two ragged arrays: the `word_ids` of each context, and the `context_ids` of each target node."""

    word_ids: NDArray[np.int64]
    context_offsets: NDArray[np.int64]
    context_ids: NDArray[np.int64]
    target_offsets: NDArray[np.int64]


class _LabelerState(NamedTuple):
    """The mutable state at the current cut.

    Attributes:
        best_clusters, best_scores: (context_count,) each context's best cluster (or -1) and its score.
        membership_counts: (node_count,) the number of communities that contain each node.
        last_clusters: (node_count,) the cluster that each node was most recently added to.
    """

    best_clusters: NDArray[np.int64]
    best_scores: NDArray[np.float64]
    membership_counts: NDArray[np.int64]
    last_clusters: NDArray[np.int64]


class IncrementalLabeler:
    """Selects the same best communities as `cut_dendrogram` followed by `score_communities` at each cut.

    Args:
        contexts: a binary context × node matrix, with a column for every node.
        target_ids: (context_count,) the node to disambiguate, which its context must contain; -1 for none.
    """

    def __init__(
        self, dendrogram: Dendrogram, contexts: sparse.csr_array, target_ids: NDArray[np.int64]
    ) -> None:
        context_count, node_count = contexts.shape
        context_ids = np.argsort(target_ids, kind="stable")
        self._tree = _build_cluster_tree(dendrogram)
        self._context_index = _ContextIndex(
            word_ids=contexts.indices.astype(np.int64),
            context_offsets=contexts.indptr.astype(np.int64),
            context_ids=context_ids,
            target_offsets=target_ids[context_ids].searchsorted(np.arange(node_count + 1)),
        )
        self._state = _LabelerState(
            best_clusters=np.full(context_count, -1),
            best_scores=np.zeros(context_count),
            membership_counts=np.zeros(node_count, int),
            last_clusters=np.full(node_count, -1),
        )
        self._edge_count = len(dendrogram.edges)
        self._next_cluster = self._edge_count

    @property
    def membership_counts(self) -> NDArray[np.int64]:
        """(node_count,) the number of communities that contain each node at the current cut."""
        return self._state.membership_counts

    def advance_to_cut(self, merge_count: int) -> NDArray[np.int64]:
        """Return the (context_count,) label of each context's best community after `merge_count` merges.

        The label is -1 if the target is in no community. `merge_count` must not decrease between calls.
        """
        stop_cluster = self._edge_count + merge_count
        _apply_merges(self._tree, self._context_index, self._state, self._next_cluster, stop_cluster)
        self._next_cluster = stop_cluster
        best_clusters = self._state.best_clusters
        return np.where(best_clusters < 0, -1, self._tree.buffer_offsets[best_clusters])


def _build_cluster_tree(dendrogram: Dendrogram) -> _ClusterTree:
    edge_counts = dendrogram.edge_counts
    edge_count = len(dendrogram.edges)
    cluster_count = len(edge_counts)
    is_left_smaller = edge_counts[dendrogram.children[:, :1]] < edge_counts[dendrogram.children[:, 1:]]
    children = np.where(is_left_smaller, dendrogram.children[:, ::-1], dendrogram.children)
    parents = np.full(cluster_count, cluster_count)
    parents[children] = np.arange(edge_count, cluster_count)[:, None]
    is_root = parents == cluster_count
    buffer_offsets = np.zeros(cluster_count, np.int64)
    buffer_offsets[is_root] = 2 * (edge_counts[is_root].cumsum() - edge_counts[is_root])
    tree = _ClusterTree(
        children=children,
        parents=parents,
        buffer_offsets=buffer_offsets,
        first_edges=np.arange(cluster_count),
        edge_counts=edge_counts,
        node_counts=dendrogram.node_counts,
        node_buffer=np.empty(2 * edge_count, np.int64),
    )
    _compute_tree_layout(tree, edge_count)
    tree.node_buffer.reshape(edge_count, 2)[buffer_offsets[:edge_count] // 2] = dendrogram.edges
    return tree


@njit(cache=True, nogil=True)
def _compute_tree_layout(tree: _ClusterTree, edge_count: int) -> None:
    """Fill `tree.first_edges` bottom-up, and `tree.buffer_offsets` top-down from those of the roots."""
    for step in range(len(tree.children)):
        left_child, right_child = tree.children[step, 0], tree.children[step, 1]
        tree.first_edges[edge_count + step] = min(tree.first_edges[left_child], tree.first_edges[right_child])
    for step in range(len(tree.children) - 1, -1, -1):
        left_child, right_child = tree.children[step, 0], tree.children[step, 1]
        tree.buffer_offsets[left_child] = tree.buffer_offsets[edge_count + step]
        tree.buffer_offsets[right_child] = tree.buffer_offsets[left_child] + 2 * tree.edge_counts[left_child]


@njit(cache=True, nogil=True)
def _apply_merges(
    tree: _ClusterTree,
    context_index: _ContextIndex,
    state: _LabelerState,
    start_cluster: int,
    stop_cluster: int,
) -> None:
    """Create and score the clusters in `range(start_cluster, stop_cluster)` that belong to the new cut."""
    for cluster in range(start_cluster, stop_cluster):
        if tree.parents[cluster] < stop_cluster:
            continue
        _merge_node_sets(tree, state, cluster, start_cluster)
        if tree.node_counts[cluster] >= MIN_COMMUNITY_SIZE:
            _score_community(tree, context_index, state, cluster)


@njit(cache=True, nogil=True)
def _merge_node_sets(tree: _ClusterTree, state: _LabelerState, cluster: int, start_cluster: int) -> None:
    """Store the union of the nodes of the descendants of `cluster` in the previous cut.

    The traversal is left to right, so the union can be written in place.
    """
    edge_count = len(tree.node_buffer) // 2
    write_index = tree.buffer_offsets[cluster]
    stack = [cluster]
    while stack:
        descendant = stack.pop()
        if descendant >= start_cluster:
            stack.append(tree.children[descendant - edge_count, 1])
            stack.append(tree.children[descendant - edge_count, 0])
            continue
        offset = tree.buffer_offsets[descendant]
        for read_index in range(offset, offset + tree.node_counts[descendant]):
            node = tree.node_buffer[read_index]
            state.membership_counts[node] -= tree.node_counts[descendant] >= MIN_COMMUNITY_SIZE
            if state.last_clusters[node] != cluster:
                state.last_clusters[node] = cluster
                tree.node_buffer[write_index] = node
                write_index += 1


@njit(cache=True, nogil=True)
def _score_community(
    tree: _ClusterTree, context_index: _ContextIndex, state: _LabelerState, cluster: int
) -> None:
    """Count the memberships of a new community, and score it for the contexts whose target it contains."""
    word_ids, context_offsets, context_ids, target_offsets = context_index
    best_clusters, best_scores, membership_counts, last_clusters = state
    edge_counts, first_edges = tree.edge_counts, tree.first_edges
    community_size = tree.node_counts[cluster]
    offset = tree.buffer_offsets[cluster]
    for node in tree.node_buffer[offset : offset + community_size]:
        membership_counts[node] += 1
        for entry in range(target_offsets[node], target_offsets[node + 1]):
            context = context_ids[entry]
            start, stop = context_offsets[context], context_offsets[context + 1]
            intersection_size = 0
            for word_index in range(start, stop):
                intersection_size += last_clusters[word_ids[word_index]] == cluster
            score = community_size * intersection_size / (community_size + stop - start - intersection_size)
            best_cluster = best_clusters[context]
            sort_key = (score, edge_counts[cluster], -first_edges[cluster])
            if sort_key > (best_scores[context], edge_counts[best_cluster], -first_edges[best_cluster]):
                best_clusters[context] = cluster
                best_scores[context] = score
