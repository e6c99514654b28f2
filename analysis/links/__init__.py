"""Exact link clustering (Ahn, Bagrow and Lehmann 2010): arrays in, arrays out."""

lazy from sensegraph.analysis.links.cuts import (
    Cut,
    LinkPartition,
    cut_dendrogram,
    node_communities,
    parse_cut,
)
lazy from sensegraph.analysis.links.dendrogram import Dendrogram, build_dendrogram

__all__ = [
    "Cut",
    "Dendrogram",
    "LinkPartition",
    "build_dendrogram",
    "cut_dendrogram",
    "node_communities",
    "parse_cut",
]
