"""Cutting a dendrogram into link communities."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
lazy from scipy import sparse

from sensegraph.analysis.links.dendrogram import Dendrogram
from sensegraph.analysis.links.graph import SimpleGraph
from sensegraph.analysis.links.levels import compute_susceptibility, select_best_level
from sensegraph.errors import InputError

#: Densities within this relative tolerance differ only by rounding, and the coarser cut is selected.
TIE_TOLERANCE = 1e-13


class Cut(NamedTuple):
    """A cut criterion. `value` is the minimum similarity or the merge count, for those two kinds."""

    kind: Literal["density", "auto", "multilevel", "similarity", "merges"] = "density"
    value: float = 0


@dataclass(frozen=True, eq=False)
class LinkPartition:
    """An assignment of each edge to a cluster. Its field names are public API.

    Attributes:
        labels: (edge_count,) the cluster of each of `graph.edges`. Clusters are numbered from 0 by descending
            edge count, then by their first edge.
        density: the partition density.
        threshold: the similarity of the last merge; None for a multilevel cut, or if nothing was merged.
        merges: the merge count.
        clusters: the cluster count, including single edges.
    """

    graph: SimpleGraph
    labels: NDArray[np.int64]
    density: float
    threshold: float | None
    merges: int
    clusters: int

    @property
    def row_labels(self) -> NDArray[np.int64]:
        """(row_count,) the cluster of each input row, or -1 for a self-loop."""
        return np.append(self.labels, -1)[self.graph.rows]


def parse_cut(text: str) -> Cut:
    """Parse `density`, `multilevel`, `auto`, `similarity=0.5` or `merges=1000`."""
    match [token.strip() for token in text.lower().split("=")]:
        case ["density"]:
            return Cut("density")
        case ["auto"]:
            return Cut("auto")
        case ["multilevel"]:
            return Cut("multilevel")
        case ["similarity", value] if (
            re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d+)?", value) and float(value) <= 1
        ):
            return Cut("similarity", float(value))
        case ["merges", value] if re.fullmatch(r"\d{1,18}", value):
            return Cut("merges", int(value))
    raise InputError(
        f"cut={text!r} is not a cut criterion. Use density, multilevel, auto, similarity=X with X from 0 "
        "to 1, or merges=N with N a non-negative integer."
    )


def cut_dendrogram(dendrogram: Dendrogram, cut: Cut) -> LinkPartition:
    """Partition the edges at `cut`. A merge count above the dendrogram's total applies all merges."""
    edge_count = len(dendrogram.edges)
    is_merged = np.ones(len(dendrogram.scores), np.bool_)
    threshold = None
    if cut.kind == "multilevel":
        _optimize_multilevel_cut(dendrogram.children, dendrogram.scores.copy(), is_merged)
    else:
        merge_count = resolve_merge_count(dendrogram, cut)
        is_merged[edge_count + merge_count :] = False
        threshold = float(dendrogram.similarities[merge_count - 1]) if merge_count else None
    root_ids = np.arange(len(is_merged))
    _propagate_root_ids(dendrogram.children, is_merged, root_ids)
    cluster_ids, first_edges, cluster_indices = np.unique(
        root_ids[:edge_count], return_index=True, return_inverse=True
    )
    size_ranks = np.argsort(np.lexsort((first_edges, -dendrogram.edge_counts[cluster_ids])))
    return LinkPartition(
        graph=dendrogram.graph,
        labels=size_ranks[cluster_indices],
        density=float(dendrogram.scores[cluster_ids].sum()),
        threshold=threshold,
        merges=edge_count - len(cluster_ids),
        clusters=len(cluster_ids),
    )


def resolve_merge_count(dendrogram: Dendrogram, cut: Cut) -> int:
    """Return the number of merges below a single-level `cut`."""
    match cut.kind:
        case "merges":
            return min(int(cut.value), len(dendrogram.merges))
        case "similarity":
            return int(np.count_nonzero(dendrogram.similarities >= cut.value))
        case "density":
            level_densities = np.append(0.0, dendrogram.densities)[dendrogram.levels()]
            return select_best_level(dendrogram, level_densities, TIE_TOLERANCE)
        case "auto":
            return select_best_level(dendrogram, compute_susceptibility(dendrogram))
    raise InputError(
        f"cut.kind is {cut.kind!r}, which has no single level. Use density, auto, similarity or merges."
    )


def node_communities(partition: LinkPartition, min_size: int = 1, nodes: int = 0) -> sparse.csr_array:
    """Return a community × node matrix that counts the node's edges in the community.

    Args:
        partition: the result of `cut_dendrogram`. Communities keep the order of its clusters.
        min_size: the minimum node count of a community. Jurgens 2011 uses 4.
        nodes: the minimum column count, for graphs whose last nodes are isolated.
    """
    endpoints = partition.graph.edges.ravel()
    edge_counts = sparse.csr_array(
        (np.ones(len(endpoints), np.int32), (partition.labels.repeat(2), endpoints)),
        shape=(partition.clusters, max(partition.graph.nodes, nodes)),
    )
    return edge_counts[np.diff(edge_counts.indptr) >= min_size]


@njit(cache=True, nogil=True)
def _optimize_multilevel_cut(
    children: NDArray[np.int64], best_scores: NDArray[np.float64], is_merged: NDArray[np.bool_]
) -> None:
    """Clear `is_merged` (cluster_count,) for each cluster whose children's best cuts have a higher density.

    Density is additive over clusters, so one bottom-up pass that updates `best_scores` finds the optimum.
    """
    edge_count = len(best_scores) - len(children)
    for step in range(len(children)):
        split_score = best_scores[children[step, 0]] + best_scores[children[step, 1]]
        if best_scores[edge_count + step] < split_score * (1 - TIE_TOLERANCE):
            best_scores[edge_count + step] = split_score
            is_merged[edge_count + step] = False


@njit(cache=True, nogil=True)
def _propagate_root_ids(
    children: NDArray[np.int64], is_merged: NDArray[np.bool_], root_ids: NDArray[np.int64]
) -> None:
    """Set `root_ids` (cluster_count,) to the highest merged cluster that contains each cluster."""
    edge_count = len(root_ids) - len(children)
    for step in range(len(children) - 1, -1, -1):
        root_id = root_ids[edge_count + step]
        if is_merged[root_id]:
            root_ids[children[step, 0]] = root_id
            root_ids[children[step, 1]] = root_id
