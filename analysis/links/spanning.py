"""The pairs of edges that single linkage can merge, computed without storing a similarity matrix.

The similarity of two edges that share a node (the keystone node of Ahn et al. 2010) is that of their other
endpoints. Single linkage uses only the maximum spanning tree over each keystone's edges, so two candidate
pairs per edge replace Σ degree² pairs.

Nodes are processed in order of id. A node's similarities to all earlier nodes are computed once, into one
row, and its edges are then inserted into the trees of their keystones by the update step of SLINK
(Sibson 1973). Time is O(Σ degree²), and memory is linear regardless of the maximum degree.

Pairs are ranked by similarity, then by their two edge ids. That order is strict, so the trees are unique.
Index arrays are unsigned, so that numba omits its test for negative indices in the inner loops.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
lazy from scipy import sparse

from sensegraph.analysis.links.graph import SimpleGraph
from sensegraph.utils.progress import track_progress

#: Tanimoto similarities are rounded to 12 decimals, so that floating-point error does not break exact ties.
TANIMOTO_SCALE = 1e12

#: If degrees fit 15 bits, two Jaccard indices are equal or over 2⁻³² apart. A pair's rank then packs into one
#: integer (33 bits of similarity and the local indices of its two edges), which is much faster to compare.
LOCAL_INDEX_BITS = 15
MAX_LOCAL_INDEX = (1 << LOCAL_INDEX_BITS) - 1
JACCARD_SCALE = 2.0**32

#: Pairs of edges per kernel call. Between calls, Python updates the progress bar and handles SIGINT.
PAIR_BATCH_SIZE = 500_000_000


class Adjacency(NamedTuple):
    """CSR adjacency lists. Slots `offsets[k]:offsets[k + 1]` hold the edges of node k.

    A node's slots are sorted by neighbour, and therefore by edge id. The local index of a slot is its
    distance from `offsets[k]`. `neighbors` and `edge_ids` are (slot_count,), which is 2 * edge_count.
    """

    offsets: NDArray[np.int64]
    neighbors: NDArray[np.uint32]
    edge_ids: NDArray[np.uint32]


class NodeVectors(NamedTuple):
    """Each node's row of the weighted adjacency matrix.

    `slot_weights` is (slot_count,). `self_weights` (the diagonal) and `squared_norms` are (node_count,).
    """

    is_weighted: bool
    slot_weights: NDArray[np.float64]
    self_weights: NDArray[np.float64]
    squared_norms: NDArray[np.float64]


class SpanningTrees(NamedTuple):
    """The tree of each keystone k over its first `sizes[k]` slots, in SLINK's pointer representation.

    Attributes:
        is_packed: whether a rank includes its pair of edges. If not, a rank is the bit pattern of the
            similarity, which orders as the float does.
        sizes: (node_count,) the number of slots inserted so far.
        parents: (slot_count,) the local index of each slot's parent, which is always a later slot.
        ranks: (slot_count,) the rank of the pair of edges that links a slot to its parent; -1 for a root.
        pairs: (slot_count,) that pair as `a << 32 | b`; unused if `is_packed`.
        candidate_ranks, candidate_pairs: (max_degree,) scratch buffers for an insertion.
    """

    is_packed: bool
    sizes: NDArray[np.int64]
    parents: NDArray[np.uint32]
    ranks: NDArray[np.int64]
    pairs: NDArray[np.int64]
    candidate_ranks: NDArray[np.int64]
    candidate_pairs: NDArray[np.int64]


def find_candidate_merges(
    graph: SimpleGraph, node_similarities: sparse.sparray | None
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return (pair_count,) pairs of edge ids as `a << 32 | b` and their similarities, in arbitrary order."""
    adjacency = _build_adjacency(graph)
    trees = _allocate_trees(adjacency, allow_packing=node_similarities is None and graph.weights is None)
    if node_similarities is None:
        _build_trees_from_graph(graph, adjacency, trees)
    else:
        matrix = sparse.csc_array(node_similarities, dtype=np.float64)
        _build_trees_from_matrix(matrix, graph.weights is not None, adjacency, trees)
    if trees.is_packed:
        return _unpack_ranks(adjacency, trees.ranks)
    has_parent = trees.ranks >= 0
    return trees.pairs[has_parent], trees.ranks[has_parent].view(np.float64)


def _build_trees_from_graph(graph: SimpleGraph, adjacency: Adjacency, trees: SpanningTrees) -> None:
    vectors = _build_node_vectors(graph, adjacency)
    dot_products = np.zeros(graph.nodes)
    visited_nodes = np.empty(graph.nodes, np.uint32)
    rank_row = np.zeros(graph.nodes, np.int64)
    for start_node, stop_node in _iterate_node_batches(adjacency):
        _insert_nodes_from_vectors(
            adjacency, vectors, trees, dot_products, visited_nodes, rank_row, start_node, stop_node
        )


def _build_trees_from_matrix(
    matrix: sparse.csc_array, is_weighted: bool, adjacency: Adjacency, trees: SpanningTrees
) -> None:
    similarities = np.rint(matrix.data * TANIMOTO_SCALE) / TANIMOTO_SCALE if is_weighted else matrix.data
    similarity_bits = similarities.view(np.int64)
    rank_row = np.zeros(matrix.shape[0], np.int64)
    for start_node, stop_node in _iterate_node_batches(adjacency):
        _insert_nodes_from_matrix(
            adjacency, matrix.indptr, matrix.indices, similarity_bits, trees, rank_row, start_node, stop_node
        )


def _build_adjacency(graph: SimpleGraph) -> Adjacency:
    endpoints = graph.edges.ravel()
    order = np.sort(endpoints.astype(np.int64) << 32 | np.arange(len(endpoints))) & 0xFFFFFFFF
    offsets = np.concatenate([[0], np.cumsum(np.bincount(endpoints, minlength=graph.nodes))])
    return Adjacency(offsets, endpoints[order ^ 1].astype(np.uint32), (order >> 1).astype(np.uint32))


def _build_node_vectors(graph: SimpleGraph, adjacency: Adjacency) -> NodeVectors:
    """With weights of 1, Tanimoto similarity is exactly the Jaccard index of inclusive neighbourhoods."""
    degrees = np.diff(adjacency.offsets)
    if graph.weights is None:
        return NodeVectors(False, np.ones(len(adjacency.edge_ids)), np.ones(graph.nodes), degrees + 1.0)
    # Scaling by a power of two keeps squares in range and changes no digit of the result.
    weights = np.ldexp(graph.weights, -np.frexp(graph.weights.max(initial=0))[1])
    endpoints = graph.edges.ravel()
    endpoint_weights = weights.repeat(2)
    mean_weights = np.bincount(endpoints, endpoint_weights, graph.nodes) / np.maximum(degrees, 1)
    squared_norms = np.bincount(endpoints, endpoint_weights**2, graph.nodes) + mean_weights**2
    return NodeVectors(True, weights[adjacency.edge_ids], mean_weights, squared_norms)


def _allocate_trees(adjacency: Adjacency, allow_packing: bool) -> SpanningTrees:
    degrees = np.diff(adjacency.offsets)
    slot_count = len(adjacency.edge_ids)
    max_degree = int(degrees.max(initial=0))
    return SpanningTrees(
        is_packed=allow_packing and max_degree < MAX_LOCAL_INDEX,
        sizes=np.zeros_like(degrees),
        parents=np.zeros(slot_count, np.uint32),
        ranks=np.full(slot_count, -1, np.int64),
        pairs=np.zeros(slot_count, np.int64),
        candidate_ranks=np.zeros(max_degree, np.int64),
        candidate_pairs=np.zeros(max_degree, np.int64),
    )


def _unpack_ranks(
    adjacency: Adjacency, ranks: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Recover the pairs, and their exact similarities from the integer count of common neighbours."""
    degrees = np.diff(adjacency.offsets)
    has_parent = ranks >= 0
    base_slots = adjacency.offsets[:-1].repeat(degrees)[has_parent]
    ranks = ranks[has_parent]
    first_slots = base_slots + (~ranks >> LOCAL_INDEX_BITS & MAX_LOCAL_INDEX)
    second_slots = base_slots + (~ranks & MAX_LOCAL_INDEX)
    size_sums = degrees[adjacency.neighbors[first_slots]] + degrees[adjacency.neighbors[second_slots]] + 2
    quantized_similarities = (ranks >> 2 * LOCAL_INDEX_BITS) / JACCARD_SCALE
    intersection_sizes = np.rint(size_sums * quantized_similarities / (1 + quantized_similarities))
    pairs = adjacency.edge_ids[first_slots].astype(np.int64) << 32 | adjacency.edge_ids[second_slots]
    return pairs, intersection_sizes / (size_sums - intersection_sizes)


def _iterate_node_batches(adjacency: Adjacency) -> Iterator[tuple[int, int]]:
    """Yield node ranges of about `PAIR_BATCH_SIZE` pairs each, with a progress bar if there are several."""
    degrees = np.diff(adjacency.offsets)
    node_count = len(degrees)
    if (degrees**2).sum() <= 2 * PAIR_BATCH_SIZE:
        yield 0, node_count
        return
    local_indices = np.arange(len(adjacency.edge_ids)) - adjacency.offsets[:-1].repeat(degrees)
    cumulative_pair_counts = np.bincount(adjacency.neighbors, local_indices, node_count).cumsum()
    pair_count = cumulative_pair_counts[-1]
    batch_limits = np.arange(PAIR_BATCH_SIZE, pair_count, PAIR_BATCH_SIZE)
    batch_offsets = [0, *np.searchsorted(cumulative_pair_counts, batch_limits), node_count]
    with track_progress(f"Comparing {pair_count:,.0f} pairs of edges", len(batch_offsets) - 1) as advance:
        for start_node, stop_node in pairwise(batch_offsets):
            yield int(start_node), int(stop_node)
            advance(1)


@njit(cache=True, nogil=True, error_model="numpy")
def _insert_nodes_from_vectors(
    adjacency: Adjacency,
    vectors: NodeVectors,
    trees: SpanningTrees,
    dot_products: NDArray[np.float64],
    visited_nodes: NDArray[np.uint32],
    rank_row: NDArray[np.int64],
    start_node: int,
    stop_node: int,
) -> None:
    """Compute each node's similarities and insert its edges. The arrays are (node_count,) scratch buffers."""
    similarity_row = rank_row.view(np.float64)
    for node in range(start_node, stop_node):
        visited_count = _accumulate_dot_products(
            adjacency, vectors, trees.sizes, node, dot_products, visited_nodes
        )
        for other_node in visited_nodes[:visited_count]:
            similarity = dot_products[other_node] / (
                vectors.squared_norms[node] + vectors.squared_norms[other_node] - dot_products[other_node]
            )
            dot_products[other_node] = 0.0
            if trees.is_packed:
                rank_row[other_node] = np.int64(similarity * JACCARD_SCALE) << 2 * LOCAL_INDEX_BITS
            elif vectors.is_weighted:
                similarity_row[other_node] = np.rint(similarity * TANIMOTO_SCALE) / TANIMOTO_SCALE
            else:
                similarity_row[other_node] = similarity
        _insert_node_edges(adjacency, trees, node, rank_row)


@njit(cache=True, nogil=True)
def _insert_nodes_from_matrix(
    adjacency: Adjacency,
    indptr: NDArray[np.integer],
    indices: NDArray[np.integer],
    similarity_bits: NDArray[np.int64],
    trees: SpanningTrees,
    rank_row: NDArray[np.int64],
    start_node: int,
    stop_node: int,
) -> None:
    """Read each node's similarities from its column of a CSC matrix, and insert its edges."""
    for node in range(start_node, stop_node):
        for entry in range(indptr[node], indptr[node + 1]):
            rank_row[indices[entry]] = similarity_bits[entry]
        _insert_node_edges(adjacency, trees, node, rank_row)
        for entry in range(indptr[node], indptr[node + 1]):
            rank_row[indices[entry]] = 0


@njit(cache=True, nogil=True)
def _accumulate_dot_products(
    adjacency: Adjacency,
    vectors: NodeVectors,
    tree_sizes: NDArray[np.int64],
    node: int,
    dot_products: NDArray[np.float64],
    visited_nodes: NDArray[np.uint32],
) -> int:
    """Sum the dot products of `node` with the earlier nodes that have a neighbour in common with it.

    Returns the length of the prefix of `visited_nodes` that includes all of those nodes.
    """
    slots = range(adjacency.offsets[node], adjacency.offsets[node + 1])
    path_count = 0
    for slot in slots:
        path_count += tree_sizes[adjacency.neighbors[slot]]
    # With more paths than earlier nodes, listing all of them is cheaper than tracking which are visited.
    visited_count = node if path_count > node else 0
    for other_node in range(visited_count):
        visited_nodes[other_node] = other_node
    for slot in slots:
        keystone = adjacency.neighbors[slot]
        weight = vectors.slot_weights[slot]
        base_slot = adjacency.offsets[keystone]
        neighbors = adjacency.neighbors[base_slot:]
        neighbor_weights = vectors.slot_weights[base_slot:]
        for index in range(tree_sizes[keystone]):
            if path_count <= node and dot_products[neighbors[index]] == 0.0:
                visited_nodes[visited_count] = neighbors[index]
                visited_count += 1
            dot_products[neighbors[index]] += weight * neighbor_weights[index]
    for slot in slots:
        other_node = adjacency.neighbors[slot]
        if dot_products[other_node] != 0.0:
            dot_products[other_node] += vectors.slot_weights[slot] * (
                vectors.self_weights[node] + vectors.self_weights[other_node]
            )
    return visited_count


@njit(cache=True, nogil=True)
def _insert_node_edges(
    adjacency: Adjacency, trees: SpanningTrees, node: int, rank_row: NDArray[np.int64]
) -> None:
    """Insert each edge of `node` into the tree at its other endpoint.

    `rank_row` (node_count,) holds the similarity of `node` to each earlier node, encoded as in a rank.
    """
    for slot in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
        keystone = adjacency.neighbors[slot]
        base_slot = adjacency.offsets[keystone]
        tree_size = trees.sizes[keystone]
        if trees.is_packed:
            _insert_packed_edge(adjacency, trees, rank_row, base_slot, tree_size)
        else:
            _insert_unpacked_edge(adjacency, trees, rank_row, base_slot, tree_size)
        trees.parents[base_slot + tree_size] = tree_size + 1
        trees.sizes[keystone] += 1


@njit(inline="always")
def _insert_packed_edge(
    adjacency: Adjacency, trees: SpanningTrees, rank_row: NDArray[np.int64], base_slot: int, tree_size: int
) -> None:
    """Apply the SLINK update for the edge at local index `tree_size`.

    Each slot stores the higher of its current and candidate ranks, and propagates the lower to its parent.
    """
    neighbors = adjacency.neighbors[base_slot:]
    parents = trees.parents[base_slot:]
    ranks = trees.ranks[base_slot:]
    candidate_ranks = trees.candidate_ranks
    for index in range(tree_size):
        candidate_ranks[index] = (
            rank_row[neighbors[index]]
            | (MAX_LOCAL_INDEX - index) << LOCAL_INDEX_BITS
            | MAX_LOCAL_INDEX - tree_size
        )
    for index in range(tree_size):
        parent = parents[index]
        rank = candidate_ranks[index]
        if rank > ranks[index]:
            rank, ranks[index] = ranks[index], rank
            parents[index] = tree_size
        # A branchless maximum, because this comparison is unpredictable.
        difference = rank - candidate_ranks[parent]
        candidate_ranks[parent] = rank - (difference & difference >> 63)


@njit(inline="always")
def _insert_unpacked_edge(
    adjacency: Adjacency, trees: SpanningTrees, rank_row: NDArray[np.int64], base_slot: int, tree_size: int
) -> None:
    """Apply the update of `_insert_packed_edge` to ranks and pairs that are stored separately."""
    neighbors = adjacency.neighbors[base_slot:]
    edge_ids = adjacency.edge_ids[base_slot:]
    parents = trees.parents[base_slot:]
    ranks = trees.ranks[base_slot:]
    pairs = trees.pairs[base_slot:]
    candidate_ranks, candidate_pairs = trees.candidate_ranks, trees.candidate_pairs
    new_edge_id = np.int64(edge_ids[tree_size])
    for index in range(tree_size):
        candidate_ranks[index] = rank_row[neighbors[index]]
        candidate_pairs[index] = np.int64(edge_ids[index]) << 32 | new_edge_id
    for index in range(tree_size):
        parent = parents[index]
        rank, pair = candidate_ranks[index], candidate_pairs[index]
        if rank >= ranks[index] and (rank > ranks[index] or pair < pairs[index]):
            rank, ranks[index] = ranks[index], rank
            pair, pairs[index] = pairs[index], pair
            parents[index] = tree_size
        parent_rank, parent_pair = candidate_ranks[parent], candidate_pairs[parent]
        replace_mask = -np.int64((rank > parent_rank) | ((rank == parent_rank) & (pair < parent_pair)))
        candidate_ranks[parent] = parent_rank ^ ((parent_rank ^ rank) & replace_mask)
        candidate_pairs[parent] = parent_pair ^ ((parent_pair ^ pair) & replace_mask)
