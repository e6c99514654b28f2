"""Unsupervised criteria for selecting a cut. Each depends only on the dendrogram."""

import functools

import numpy as np

from sensegraph.analysis.links.cuts import Cut, resolve_merge_count
from sensegraph.analysis.links.dendrogram import Dendrogram
from sensegraph.analysis.links.levels import (
    compute_max_community_sizes,
    select_best_level,
    sum_over_communities,
)

DENSITY_CRITERION = "partition density"


def select_candidate_cuts(dendrogram: Dendrogram) -> dict[str, int]:
    """Return each criterion's merge count. No cut splits a tie, and equal scores favour the coarser cut."""
    sum_by_level = functools.partial(sum_over_communities, dendrogram)
    select_level = functools.partial(select_best_level, dendrogram)
    edge_counts = dendrogram.edge_counts
    covered_edge_counts = sum_by_level(edge_counts)
    max_sizes = compute_max_community_sizes(dendrogram)
    denominators = np.maximum(covered_edge_counts, 1)
    entropies = np.log(denominators) - sum_by_level(edge_counts * np.log(edge_counts)) / denominators
    has_no_majority = max_sizes <= len(dendrogram.edges) / 2
    return {
        DENSITY_CRITERION: resolve_merge_count(dendrogram, Cut("density")),
        "most memberships": select_level(sum_by_level(dendrogram.node_counts)),
        "most communities": select_level(sum_by_level(np.ones(len(edge_counts)))),
        "entropy of community sizes, times the edges in communities": select_level(
            entropies * covered_edge_counts
        ),
        "percolation: most squared size outside the largest community": resolve_merge_count(
            dendrogram, Cut("auto")
        ),
        "most edges in communities other than the largest": select_level(covered_edge_counts - max_sizes),
        "the largest community has half of the edges": select_level(has_no_majority.astype(np.float64)),
    }
