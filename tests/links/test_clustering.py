"""The numba kernels, compared with a reference implementation of link clustering in exact fractions."""

import itertools
import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sensegraph.analysis.links import (
    Cut,
    build_dendrogram,
    cut_dendrogram,
    node_communities,
    parse_cut,
    spanning,
)
from sensegraph.errors import InputError


def create_random_graph(seed, weighted=False, max_node_count=16):
    """Map sorted edges to weights. Small graphs, from forests to near-cliques, have many ties."""
    rng = random.Random(seed)
    pairs = list(itertools.combinations(range(rng.randint(3, max_node_count)), 2))
    edges = rng.sample(pairs, rng.randint(1, min(len(pairs), rng.choice([8, 20, 50]))))
    return {edge: rng.randint(1, 3) if weighted else 1 for edge in sorted(edges)}


def compute_reference_similarities(graph):
    """Return the Tanimoto similarity of every pair of nodes."""
    vectors = {}
    for (source, target), weight in graph.items():
        vectors.setdefault(source, {})[target] = vectors.setdefault(target, {})[source] = Fraction(weight)
    for node, vector in vectors.items():
        vector[node] = sum(vector.values()) / len(vector)

    def compute_dot_product(i, j):
        return sum(weight * vectors[j].get(k, 0) for k, weight in vectors[i].items())

    def compute_tanimoto(i, j):
        product = compute_dot_product(i, j)
        return product / (compute_dot_product(i, i) + compute_dot_product(j, j) - product)

    return {pair: compute_tanimoto(*pair) for pair in itertools.combinations(sorted(vectors), 2)}


def count_nodes(cluster, edges):
    return len({node for edge_id in cluster for node in edges[edge_id]})


def compute_reference_density(clusters, edges):
    total = Fraction(0)
    for cluster in clusters:
        m, n = len(cluster), count_nodes(cluster, edges)
        total += Fraction(m * (m - n + 1), (n - 2) * (n - 1)) if n > 2 else 0
    return 2 * total / len(edges)


def compute_reference_susceptibility(clusters, edges):
    sizes = [len(cluster) for cluster in clusters if count_nodes(cluster, edges) >= 4]
    return sum(size**2 for size in sorted(sizes)[:-1])


def compute_reference_clustering(graph):
    """Return every merge as (edge id, edge id, similarity), and the partition after each count of merges."""
    edges = list(graph)
    similarities = compute_reference_similarities(graph)
    adjacent_pairs = sorted(
        (-similarities[tuple(sorted(set(edges[first_id]) ^ set(edges[second_id])))], first_id, second_id)
        for first_id, second_id in itertools.combinations(range(len(edges)), 2)
        if set(edges[first_id]) & set(edges[second_id])
    )
    merges = []
    partitions = [{frozenset([edge_id]) for edge_id in range(len(edges))}]
    for negated_similarity, first_id, second_id in adjacent_pairs:
        children = {cluster for cluster in partitions[-1] if first_id in cluster or second_id in cluster}
        if len(children) == 2:
            merges.append((first_id, second_id, -negated_similarity))
            partitions.append(partitions[-1] - children | {frozenset().union(*children)})
    return merges, partitions


def compute_reference_multilevel_cut(graph):
    """Enumerate every cut of the dendrogram, and return the coarsest of those with the highest density."""
    _, partitions = compute_reference_clustering(graph)
    subtree_cuts = {cluster: [{cluster}] for cluster in partitions[0]}
    for previous_partition, next_partition in itertools.pairwise(partitions):
        left_child, right_child = previous_partition - next_partition
        (parent,) = next_partition - previous_partition
        child_cuts = itertools.product(subtree_cuts[left_child], subtree_cuts[right_child])
        subtree_cuts[parent] = [{parent}, *(left_cut | right_cut for left_cut, right_cut in child_cuts)]
    root_cuts = itertools.product(*map(subtree_cuts.get, partitions[-1]))
    all_cuts = [set().union(*cuts) for cuts in root_cuts]
    return max(all_cuts, key=lambda cut: (compute_reference_density(cut, list(graph)), -len(cut)))


def get_edge_sets(partition):
    return {
        frozenset(np.flatnonzero(partition.labels == cluster_id).tolist())
        for cluster_id in range(partition.clusters)
    }


def cluster_graph(graph, weighted, node_similarities=None):
    return build_dendrogram(list(graph), list(graph.values()) if weighted else None, node_similarities)


def assert_dendrograms_equal(actual, expected):
    for field_name in ["edges", "merges", "similarities", "densities"]:
        assert np.array_equal(getattr(actual, field_name), getattr(expected, field_name)), field_name


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(80))
def test_merges_and_cuts_match_reference(seed, weighted):
    graph = create_random_graph(seed, weighted)
    merges, partitions = compute_reference_clustering(graph)
    similarities = [float(similarity) for *_, similarity in merges]
    densities = [compute_reference_density(partition, list(graph)) for partition in partitions]
    dendrogram = cluster_graph(graph, weighted)
    assert dendrogram.merges.tolist() == [edge_ids for *edge_ids, _ in merges]
    assert dendrogram.similarities.tolist() == pytest.approx(
        similarities, rel=0, abs=1e-12 if weighted else 0
    )
    assert dendrogram.densities.tolist() == pytest.approx(densities[1:])

    susceptibilities = [compute_reference_susceptibility(partition, list(graph)) for partition in partitions]
    levels = [
        level
        for level in range(len(partitions))
        if level in (0, len(merges)) or similarities[level - 1] != similarities[level]
    ]
    expected_merge_counts = {
        "density": max(levels, key=lambda level: (densities[level], level)),
        "auto": max(levels, key=lambda level: (susceptibilities[level], level)),
        "similarity=0.5": sum(similarity >= 0.5 for similarity in similarities),
        f"merges={seed % len(partitions)}": seed % len(partitions),
    }
    for cut, merge_count in expected_merge_counts.items():
        partition = cut_dendrogram(dendrogram, parse_cut(cut))
        assert (get_edge_sets(partition), partition.merges) == (partitions[merge_count], merge_count)
        assert partition.density == pytest.approx(densities[merge_count])
        assert partition.threshold == (pytest.approx(similarities[merge_count - 1]) if merge_count else None)
        assert np.all(np.diff(np.bincount(partition.labels)) <= 0)


def test_multilevel_cut_matches_exhaustive_search():
    improvement_count = 0
    for seed in range(150):
        graph = dict(itertools.islice(create_random_graph(seed, max_node_count=9).items(), 14))
        expected = compute_reference_multilevel_cut(graph)
        dendrogram = cluster_graph(graph, weighted=False)
        partition = cut_dendrogram(dendrogram, Cut("multilevel"))
        assert (get_edge_sets(partition), partition.threshold) == (expected, None)
        assert partition.density == pytest.approx(compute_reference_density(expected, list(graph)))
        improvement_count += partition.density > cut_dendrogram(dendrogram, Cut()).density + 1e-9
    assert improvement_count  # The sample includes dendrograms whose best cut is not at a single level.


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_precomputed_similarities_produce_same_dendrogram(seed, weighted):
    graph = create_random_graph(seed, weighted)
    matrix = np.zeros((20, 20))
    for pair, similarity in compute_reference_similarities(graph).items():
        matrix[pair] = similarity
    actual = cluster_graph(graph, weighted, sparse.coo_array(matrix))
    assert_dendrograms_equal(actual, cluster_graph(graph, weighted))


def test_build_dendrogram_rejects_undersized_similarity_matrix():
    with pytest.raises(InputError, match=r"shared has shape \(2, 2\), but the graph has 3 nodes"):
        build_dendrogram([(0, 1), (1, 2)], shared=sparse.coo_array((2, 2)))


@pytest.mark.parametrize("seed", range(20))
def test_dendrogram_ignores_row_order_direction_duplicates_and_self_loops(seed):
    graph = create_random_graph(seed, weighted=True)
    rows = np.array([(*edge, weight) for edge, weight in graph.items()])
    rows = np.random.default_rng(seed).permutation(np.vstack([rows[:, [1, 0, 2]], rows[::3], [[1, 1, 9]]]))
    assert_dendrograms_equal(build_dendrogram(rows[:, :2], rows[:, 2]), cluster_graph(graph, weighted=True))
    assert_dendrograms_equal(build_dendrogram(rows[:, :2]), cluster_graph(graph, weighted=False))


def test_dendrogram_is_independent_of_batch_size_and_rank_packing(monkeypatch):
    edges = np.array(nx.powerlaw_cluster_graph(1500, 6, 0.5, seed=0).edges)
    expected = build_dendrogram(edges)
    monkeypatch.setattr(spanning, "PAIR_BATCH_SIZE", 10_000)
    assert_dendrograms_equal(build_dendrogram(edges), expected)
    allocate_trees = spanning._allocate_trees
    monkeypatch.setattr(
        spanning, "_allocate_trees", lambda adjacency, allow_packing: allocate_trees(adjacency, False)
    )
    assert_dendrograms_equal(build_dendrogram(edges), expected)


@pytest.mark.parametrize("scale", [1e-200, 0.1, 1e200])
def test_dendrogram_is_invariant_to_weight_scale(scale):
    graph = create_random_graph(5, weighted=True)
    scaled_graph = {edge: weight * scale for edge, weight in graph.items()}
    assert_dendrograms_equal(cluster_graph(scaled_graph, weighted=True), cluster_graph(graph, weighted=True))


@pytest.mark.parametrize(
    ("create_network", "weighted", "density", "threshold", "cluster_count"),
    [
        (nx.karate_club_graph, False, 0.284757835, 5 / 14, 22),
        (nx.les_miserables_graph, False, 0.576545502, 4 / 11, 52),
        (nx.karate_club_graph, True, 0.294017, None, 38),
        (nx.les_miserables_graph, True, 0.505974, None, 46),
    ],
)
def test_density_cut_matches_ahn_implementation(create_network, weighted, density, threshold, cluster_count):
    network = nx.convert_node_labels_to_integers(create_network())
    graph = {(source, target): weight for source, target, weight in network.edges(data="weight")}
    partition = cut_dendrogram(cluster_graph(graph, weighted), Cut())
    assert partition.density == pytest.approx(density, abs=5e-7 if weighted else 5e-10)
    assert partition.clusters == cluster_count
    assert weighted or partition.threshold == threshold


def test_node_communities_counts_edges_and_applies_min_size():
    clique = itertools.combinations(range(4), 2)
    triangle = [(3, 4), (4, 5), (3, 5)]
    partition = cut_dendrogram(build_dendrogram([*clique, *triangle]), Cut())
    assert node_communities(partition).toarray().tolist() == [[3, 3, 3, 3, 0, 0], [0, 0, 0, 2, 2, 2]]
    assert node_communities(partition, min_size=4, nodes=7).toarray().tolist() == [[3, 3, 3, 3, 0, 0, 0]]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "cut", [Cut(), Cut("auto"), Cut("multilevel"), Cut("similarity", 0), Cut("merges", 9)]
)
@pytest.mark.parametrize(("edges", "labels"), [([], []), ([(2, 2)], [-1]), ([(3, 2), (0, 1)], [1, 0])])
def test_graph_without_adjacent_edges_has_no_merges(edges, labels, cut, weighted):
    partition = cut_dendrogram(build_dendrogram(edges, np.ones(len(edges)) if weighted else None), cut)
    assert (partition.row_labels.tolist(), partition.density, partition.threshold) == (labels, 0, None)
    assert node_communities(partition, min_size=4).shape[0] == 0


@pytest.mark.parametrize(
    ("edges", "weights", "message"),
    [
        ([(0, 1, 2)], None, r"shape \(1, 3\)"),
        ([(0.5, 1)], None, "dtype float64.*integers"),
        ([(-1, 1)], None, "from -1 to 1.*Renumber"),
        ([(0, 1)], [1, 2], "one weight per row"),
        ([(0, 1)], [0], "positive"),
        ([(0, 1)], [np.nan], "positive"),
        ([(0, 1), (1, 0)], [1, 2], "weight 1 and also 2"),
        ([(0, 1), (1, 2)], [1e-200, 1], "too small"),
    ],
)
def test_build_dendrogram_rejects_invalid_graph(edges, weights, message):
    with pytest.raises(InputError, match=message):
        build_dendrogram(edges, weights)


@pytest.mark.parametrize(
    ("text", "expected"), [("similarity=.5", Cut("similarity", 0.5)), ("Merges = 10", Cut("merges", 10))]
)
def test_parse_cut_accepts_valid_text(text, expected):
    assert parse_cut(text) == expected


@pytest.mark.parametrize(
    "text",
    ["", "best", "density=1", "similarity", "similarity=2", "similarity=nan", "merges=-1", "merges=1.5"],
)
def test_parse_cut_rejects_invalid_text(text):
    with pytest.raises(InputError, match="is not a cut"):
        parse_cut(text)
