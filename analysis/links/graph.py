"""Converting the rows of an edge list to a simple undirected graph in canonical order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensegraph.errors import InputError

#: Beyond this ratio between two weights, their squares do not fit the range of a float64.
MAX_WEIGHT_RATIO = 1e150


class SimpleGraph(NamedTuple):
    """A graph without self-loops or duplicate edges. Its field names are public API.

    Attributes:
        nodes: the node count.
        edges: (edge_count, 2) node ids, smaller first, sorted. An edge's id is its index in this array.
        weights: (edge_count,) or None for an unweighted graph.
        rows: (row_count,) the edge id of each input row, or -1 for a self-loop.
    """

    nodes: int
    edges: NDArray[np.int32]
    weights: NDArray[np.float64] | None
    rows: NDArray[np.int64]


def build_simple_graph(
    edges: ArrayLike, weights: ArrayLike | None = None, node_names: Sequence[object] | None = None
) -> SimpleGraph:
    """Drop self-loops and merge duplicate or reversed rows. `node_names` appear only in error messages."""
    endpoints = _validate_endpoints(edges)
    node_count = int(endpoints.max(initial=-1)) + 1
    smaller_ids = np.minimum(endpoints[:, 0], endpoints[:, 1])
    larger_ids = np.maximum(endpoints[:, 0], endpoints[:, 1])
    non_loop_mask = smaller_ids != larger_ids
    packed_edges, edge_ids = np.unique((smaller_ids << 32 | larger_ids)[non_loop_mask], return_inverse=True)
    row_edge_ids = np.full(len(endpoints), -1, np.int64)
    row_edge_ids[non_loop_mask] = edge_ids
    graph = SimpleGraph(node_count, unpack_pairs(packed_edges), None, row_edge_ids)
    if weights is None:
        return graph
    if node_names is None:
        node_names = range(node_count)
    return graph._replace(weights=_merge_weights(graph, weights, node_names))


def unpack_pairs(packed_pairs: NDArray[np.int64]) -> NDArray[np.int32]:
    """Convert (n,) values `a << 32 | b`, which sort as single integers, to (n, 2) rows of (a, b)."""
    return np.column_stack([packed_pairs >> 32, packed_pairs & 0xFFFFFFFF]).astype(np.int32)


def _validate_endpoints(edges: ArrayLike) -> NDArray[np.int64]:
    """Return `edges` as a (row_count, 2) array, or raise InputError."""
    endpoints = np.asarray(edges)
    if endpoints.size == 0:
        return np.empty((0, 2), np.int64)
    if endpoints.ndim != 2 or endpoints.shape[1] != 2 or endpoints.dtype.kind not in "iu":
        raise InputError(
            f"edges has dtype {endpoints.dtype} and shape {endpoints.shape}. "
            "Pass integers of shape (edge_count, 2)."
        )
    if endpoints.min() < 0 or endpoints.max() >= 2**31:
        raise InputError(
            f"edges has node ids from {endpoints.min()} to {endpoints.max()}, outside the range "
            f"0 to {2**31 - 1}. Renumber the nodes from 0."
        )
    return endpoints.astype(np.int64)


def _merge_weights(
    graph: SimpleGraph, weights: ArrayLike, node_names: Sequence[object]
) -> NDArray[np.float64]:
    """Convert (row_count,) `weights` to (edge_count,) weights, or raise InputError for an invalid one."""
    row_weights = np.asarray(weights, np.float64)
    if row_weights.shape != graph.rows.shape:
        raise InputError(
            f"weights has shape {row_weights.shape}, but edges has {len(graph.rows)} rows. "
            "Pass one weight per row."
        )
    row_weights = row_weights[graph.rows >= 0]
    edge_ids = graph.rows[graph.rows >= 0]
    edge_weights = np.empty(len(graph.edges))
    edge_weights[edge_ids] = row_weights

    def describe_row(row: int) -> str:
        source, target = (node_names[node] for node in graph.edges[edge_ids[row]])
        return f"The edge between {source!r} and {target!r} has weight {row_weights[row]:.15g}"

    invalid_rows = np.flatnonzero(~np.isfinite(row_weights) | (row_weights <= 0))
    if invalid_rows.size:
        raise InputError(
            f"{describe_row(invalid_rows[0])}. Weights must be positive numbers: correct or remove the edge."
        )
    conflicting_rows = np.flatnonzero(edge_weights[edge_ids] != row_weights)
    if conflicting_rows.size:
        row = conflicting_rows[0]
        raise InputError(
            f"{describe_row(row)} and also {edge_weights[edge_ids[row]]:.15g}. "
            "Edges are undirected: specify one weight."
        )
    underflow_rows = np.flatnonzero(row_weights < row_weights.max(initial=0) / MAX_WEIGHT_RATIO)
    if underflow_rows.size:
        raise InputError(
            f"{describe_row(underflow_rows[0])}, too small to compare with the maximum weight "
            f"{row_weights.max():g}. Remove the edge, or rescale the weights."
        )
    return edge_weights
