"""Criteria over the levels of a dendrogram, for selecting a cut without a gold key.

Each criterion is (level_count,), in the order of `Dendrogram.levels()`. A community is a cluster with at
least `MIN_COMMUNITY_SIZE` nodes.
"""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.links.dendrogram import Dendrogram
from sensegraph.analysis.links.scoring import MIN_COMMUNITY_SIZE


def sum_over_communities(
    dendrogram: Dendrogram, cluster_values: NDArray[np.int64] | NDArray[np.float64]
) -> NDArray[np.float64]:
    """Sum the (cluster_count,) `cluster_values` over the communities of each level."""
    community_values = cluster_values * (dendrogram.node_counts >= MIN_COMMUNITY_SIZE)
    deltas = community_values[len(dendrogram.edges) :] - community_values[dendrogram.children].sum(axis=1)
    return np.append(0.0, deltas.cumsum())[dendrogram.levels()]


def compute_max_community_sizes(dendrogram: Dendrogram) -> NDArray[np.float64]:
    """Return the edge count of the largest community of each level."""
    edge_counts = dendrogram.edge_counts * (dendrogram.node_counts >= MIN_COMMUNITY_SIZE)
    return np.maximum.accumulate(np.append(0.0, edge_counts[len(dendrogram.edges) :]))[dendrogram.levels()]


def compute_susceptibility(dendrogram: Dendrogram) -> NDArray[np.float64]:
    """Sum the squared edge counts of all communities but the largest.

    As in percolation theory, the sum peaks just before a giant component forms.
    """
    squared_size_sums = sum_over_communities(dendrogram, dendrogram.edge_counts**2)
    return squared_size_sums - compute_max_community_sizes(dendrogram) ** 2


def select_best_level(
    dendrogram: Dendrogram, criterion: NDArray[np.float64], relative_tolerance: float = 0
) -> int:
    """Return the merge count of the coarsest level that maximises `criterion` within `relative_tolerance`."""
    return int(dendrogram.levels()[criterion >= criterion.max() * (1 - relative_tolerance)][-1])
