"""The link communities of an edge list file, and their summary, JSON and CSV representations."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.links.cuts import Cut, LinkPartition, cut_dendrogram
from sensegraph.analysis.links.dendrogram import build_dendrogram, cluster_edges
from sensegraph.analysis.links.graph import build_simple_graph
from sensegraph.errors import InputError
from sensegraph.loader.datasets.edge_lists import read_edge_list
from sensegraph.utils.files import PathLike
from sensegraph.utils.progress import logger
from sensegraph.utils.spreadsheet import write_csv


@dataclass(frozen=True, eq=False)
class EdgeCommunities:
    """The clustered edges of a file. Field and method names are public API.

    Attributes:
        names: the name of each node id of `partition`.
        rows: (row_count, 2) the node ids of the file's edges, in file order.
        self_loops, repeats: the number of rows ignored as self-loops and as duplicates.
        seconds: the clustering time, excluding file I/O and JIT compilation.
    """

    names: list[str]
    rows: NDArray[np.int32]
    partition: LinkPartition
    self_loops: int
    repeats: int
    seconds: float

    def summary(self) -> dict[str, float | None]:
        """Return the statistics that `--json` prints. A node with only a self-loop is not counted."""
        partition = self.partition
        return {
            "nodes": int(np.count_nonzero(np.bincount(partition.graph.edges.ravel()))),
            "edges": len(partition.labels),
            "density": partition.density,
            "threshold": partition.threshold,
            "merges": partition.merges,
            "clusters": partition.clusters,
            "self_loops": self.self_loops,
            "repeats": self.repeats,
            "seconds": self.seconds,
        }

    def members(self, cluster: int) -> list[str]:
        """Return the node names of `cluster`, by descending degree within it."""
        edges = self.partition.graph.edges[self.partition.labels == cluster]
        node_ids, degrees = np.unique(edges, return_counts=True)
        return [self.names[node_id] for node_id in node_ids[np.argsort(-degrees, kind="stable")]]

    def list_communities(self) -> list[dict[str, Any]]:
        """Return each cluster's id, edge count and node names, which are ordered as in `members`."""
        labels = self.partition.labels.astype(np.int64)
        node_count = len(self.names)
        packed_memberships, degrees = np.unique(
            labels[:, None] * node_count + self.partition.graph.edges, return_counts=True
        )
        cluster_ids, node_ids = np.divmod(packed_memberships, node_count)
        names = np.array(self.names, dtype=object)[node_ids[np.lexsort((-degrees, cluster_ids))]].tolist()
        offsets = np.searchsorted(cluster_ids, np.arange(self.partition.clusters + 1)).tolist()
        return [
            {
                "community": cluster_id,
                "edges": edge_count,
                "nodes": names[offsets[cluster_id] : offsets[cluster_id + 1]],
            }
            for cluster_id, edge_count in enumerate(np.bincount(labels).tolist())
        ]

    def write(self, path: PathLike) -> None:
        """Write `source,target,community` as CSV. An edge has the order and direction of its first row."""
        edge_ids, first_rows = np.unique(self.partition.graph.rows, return_index=True)
        row_indices = np.sort(first_rows[edge_ids >= 0])
        sources, targets = np.array(self.names, dtype=object)[self.rows[row_indices].T]
        records = zip(sources, targets, self.partition.row_labels[row_indices].tolist(), strict=True)
        write_csv(path, ["source", "target", "community"], records)


def cluster_edge_list(path: PathLike, cut: Cut, weighted: bool, encoding: str) -> EdgeCommunities:
    """Read the edge list at `path` and partition its edges. Ignored rows are counted in a warning."""
    node_names, rows, weights = read_edge_list(path, encoding=encoding)
    if weighted and weights is None:
        raise InputError(f"{path} has no weights. Add them as a third column, or omit --weighted.")
    cut_dendrogram(build_dendrogram([(0, 1)]), cut)  # Loads or compiles the kernels before the timer starts.
    start_time = time.perf_counter()
    try:
        graph = build_simple_graph(rows, weights if weighted else None, node_names)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if not len(graph.edges):
        raise InputError(f"{path} has no edge between two different nodes. Write one such pair per line.")
    self_loop_count = int(np.count_nonzero(graph.rows < 0))
    duplicate_count = len(rows) - self_loop_count - len(graph.edges)
    if self_loop_count or duplicate_count:
        logger.warning(
            "%s: ignored %d self-loop(s) and %d repeated or reversed edge(s).",
            path,
            self_loop_count,
            duplicate_count,
        )
    partition = cut_dendrogram(cluster_edges(graph), cut)
    return EdgeCommunities(
        names=node_names,
        rows=rows,
        partition=partition,
        self_loops=self_loop_count,
        repeats=duplicate_count,
        seconds=time.perf_counter() - start_time,
    )
