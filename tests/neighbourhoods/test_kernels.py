"""Each numeric kernel against a reference implementation, on random input."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse, stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from sensegraph.analysis.clustering.agglomerative import cluster_agglomeratively
from sensegraph.analysis.clustering.kmeans import run_kernel_kmeans, run_spherical_kmeans
from sensegraph.analysis.clustering.partitions import sum_by_cluster
from sensegraph.analysis.clustering.products import compute_cosines, compute_dot_products
from sensegraph.analysis.embeddings.ppmi import compute_ppmi
from sensegraph.analysis.embeddings.sparse_product import multiply_sparse_dense
from sensegraph.analysis.hashing import build_signed_hashing_matrix
from sensegraph.analysis.linalg import (
    compute_converged_svd,
    compute_cosine_matrix,
    compute_gram_matrix,
    compute_truncated_svd,
    normalize_gram_matrix,
    normalize_rows,
)
from sensegraph.analysis.neighbourhoods.contexts import (
    _ADD_EMBEDDINGS_KERNEL,
    WINDOW_RADIUS,
    compute_context_embeddings,
)
from sensegraph.analysis.neighbourhoods.kernels import add_sparse_rows, average_top_minima, standardize_rows
from sensegraph.analysis.neighbourhoods.prototypes import compute_exp_logits, concatenate_weighted
from sensegraph.loader.counting.context_features import extract_windows
from sensegraph.loader.tokens import TokenSequence
from sensegraph.utils.jit import LazyJitFunction


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def to_partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


@pytest.mark.parametrize("method", ["average", "complete"])
@pytest.mark.parametrize(
    ("stop_options", "scipy_arguments"),
    [({"min_cluster_count": 4}, (4, "maxclust")), ({"min_similarity": 0.3}, (0.7, "distance"))],
)
def test_agglomerative_clustering_equals_scipy(rng, method, stop_options, scipy_arguments):
    similarities = compute_cosine_matrix(rng.normal(size=(30, 5)))
    dendrogram = hierarchy.linkage(squareform(1 - similarities, checks=False), method)
    labels = cluster_agglomeratively(
        similarities, np.ones(30), use_complete_linkage=method == "complete", **stop_options
    )
    assert to_partition(labels) == to_partition(hierarchy.fcluster(dendrogram, *scipy_arguments))
    assert (np.diff(np.bincount(labels)) <= 0).all()


def compute_reference_clusters(similarities, sizes, min_similarity, small_cluster_bonus):
    def score_pair(pair):
        first, second = pair
        total = sizes[first] @ similarities[np.ix_(first, second)] @ sizes[second]
        first_size, second_size = sizes[first].sum(), sizes[second].sum()
        return total / first_size / second_size + small_cluster_bonus / min(first_size, second_size) ** 0.5

    clusters = [[index] for index in range(len(sizes))]
    while score_pair(best_pair := max(itertools.combinations(clusters, 2), key=score_pair)) >= min_similarity:
        clusters = [cluster for cluster in clusters if cluster not in best_pair]
        clusters.append(best_pair[0] + best_pair[1])
    return set(map(frozenset, clusters))


def test_clustering_with_small_cluster_bonus_equals_reference(rng):
    similarities = compute_cosine_matrix(rng.normal(size=(15, 6)))
    sizes = rng.integers(1, 50, 15)
    labels = cluster_agglomeratively(similarities, sizes, 0.3, small_cluster_bonus=0.5)
    assert to_partition(labels) == compute_reference_clusters(similarities, sizes, 0.3, 0.5)


def test_kernel_kmeans_equals_kmeans_on_vectors(rng):
    vectors = normalize_rows(rng.normal(size=(60, 6)).astype(np.float32))
    initial_labels = rng.integers(4, size=60)
    labels = run_kernel_kmeans(vectors @ vectors.T, initial_labels, iteration_count=3, min_cluster_size=1)
    assert to_partition(labels) == to_partition(run_spherical_kmeans(vectors, initial_labels, 3))


@pytest.mark.parametrize(("min_cluster_size", "expected_count"), [(2, 3), (3, 2), (100, 1)])
def test_kernel_kmeans_removes_clusters_below_min_size(min_cluster_size, expected_count):
    initial_labels = np.arange(3).repeat([5, 5, 2])
    similarities = (initial_labels[:, None] == initial_labels).astype(np.float32)
    assert len(set(run_kernel_kmeans(similarities, initial_labels, 1, min_cluster_size))) == expected_count


@pytest.mark.parametrize("matrix_type", [np.asarray, sparse.csr_array])
def test_normalized_gram_matrix_equals_cosine_matrix(rng, matrix_type):
    vectors = rng.normal(size=(6, 4))
    vectors[0] = 0
    cosines = normalize_gram_matrix(compute_gram_matrix(matrix_type(vectors)))
    assert np.allclose(cosines, compute_cosine_matrix(vectors))


def test_signed_hashing_uses_crc32():
    """Stored vectors depend on the hash. The CRC-32 of these strings is 0xCBF43926 and 0x352441C2."""
    expected = np.zeros((2, 256))
    expected[0, 0x26] = -1
    expected[1, 0xC2] = 1
    assert np.array_equal(build_signed_hashing_matrix(["123456789", "abc"], 256).toarray(), expected)


@pytest.mark.parametrize(("query_count", "vector_count"), [(1, 1), (2, 4), (3, 10), (7, 5), (0, 3)])
def test_dot_products_equal_matrix_product(rng, query_count, vector_count):
    queries, vectors = (rng.standard_normal((count, 37), np.float32) for count in (query_count, vector_count))
    assert np.allclose(compute_dot_products(queries, vectors), queries @ vectors.T, atol=1e-4)


def test_cosine_kernel_equals_cosine_matrix(rng):
    vectors = rng.standard_normal((7, 20), np.float32)
    vectors[2] = 0
    assert np.allclose(compute_cosines(vectors), compute_cosine_matrix(vectors), atol=1e-5)


def test_standardized_rows_equal_z_scores(rng):
    matrix = rng.normal(3, 2, (4, 50)).astype(np.float32)
    expected = np.vstack([np.zeros(50), stats.zscore(matrix[1:], axis=1)])
    matrix[0] = 0
    assert np.allclose(standardize_rows(matrix), expected, atol=1e-4)


@pytest.mark.parametrize("length", [0, 2, 50])
def test_average_of_top_minima_equals_that_of_sorted_minima(rng, length):
    first, second = rng.standard_normal((2, length), np.float32)
    expected = np.sort(np.minimum(first, second))[-3:].mean() if length else 0
    assert average_top_minima(first, second, 3) == pytest.approx(expected, abs=1e-6)


def test_weighted_concatenation_equals_scaled_hstack(rng):
    topic, local = rng.standard_normal((5, 9), np.float32), rng.standard_normal((5, 3), np.float32)
    assert np.allclose(concatenate_weighted(topic, local, 0.75), np.hstack([topic, 0.75 * local]) / 1.25)


def test_cluster_sums_equal_masked_sums(rng):
    vectors = rng.normal(size=(400, 8)).astype(np.float32)
    labels = rng.integers(4, size=400)
    expected = [vectors[labels == label].sum(axis=0) for label in range(4)]
    assert np.allclose(sum_by_cluster(vectors, labels), expected, atol=1e-4)


@pytest.mark.parametrize("use_numba", [False, True])
def test_exp_logits_equal_dense_product(rng, use_numba):
    contexts = rng.normal(size=(400, 8)).astype(np.float32)
    prototypes = rng.normal(size=(4, 9)).astype(np.float32)
    context_indices = rng.integers(400, size=400)
    prototype_indices = rng.integers(4, size=400)
    expected = np.exp(contexts @ prototypes[:, :-1].T + prototypes[:, -1])[context_indices, prototype_indices]
    actual = compute_exp_logits(contexts, prototypes, context_indices, prototype_indices, use_numba=use_numba)
    assert np.allclose(actual, expected, rtol=1e-4)


@pytest.mark.parametrize("density", [0.0005, 0.01])
def test_tiled_sparse_product_equals_scipy(rng, density):
    """There are three tiles, and the lower density leaves rows with fewer than four entries."""
    matrix = sparse.random_array((30, 5000), density=density, dtype=np.float32, rng=rng).tocsr()
    for operand in (matrix, matrix.T):
        dense = rng.standard_normal((operand.shape[1], 11), np.float32)
        assert np.allclose(multiply_sparse_dense(operand, dense), operand @ dense, atol=1e-4)


def test_add_sparse_rows_equals_matrix_product(rng):
    matrix = sparse.random_array((9, 7), density=0.4, rng=rng).tocsr()
    weights = rng.random((3, 9))
    output = np.zeros((3, 7))
    output_rows, source_rows = np.nonzero(weights)
    add_sparse_rows(
        output, output_rows, source_rows, weights.ravel(), matrix.indptr, matrix.indices, matrix.data
    )
    assert np.allclose(output, weights @ matrix)


def compute_reference_context_embeddings(embedding_matrix, window):
    segments = embedding_matrix.reshape(len(embedding_matrix), 8, -1)
    features_by_offset = {
        offset: feature_id
        for offset, feature_id in enumerate(window, -WINDOW_RADIUS)
        if feature_id >= 0 and offset != 0
    }
    topic_sum = sum(
        abs(offset) ** -0.4 * segments[feature_id, :3].ravel()
        for offset, feature_id in features_by_offset.items()
        if feature_id != window[WINDOW_RADIUS]
    )
    local_sum = sum(
        segments[features_by_offset[offset], segment_index]
        for segment_index, offset in enumerate((-2, -1, 1, 2), 4)
        if offset in features_by_offset
    )
    return topic_sum / np.hypot(np.linalg.norm(topic_sum), 0.5), local_sum / np.linalg.norm(local_sum)


@pytest.mark.parametrize("use_numba", [False, True])
def test_context_embeddings_equal_reference(rng, use_numba):
    embedding_matrix = rng.normal(size=(20, 32)).astype(np.float32)
    windows = rng.integers(-1, 20, (9, 2 * WINDOW_RADIUS + 1)).astype(np.int32)
    embeddings = compute_context_embeddings(embedding_matrix, windows, use_numba=use_numba)
    for window, topic_embedding, local_embedding in zip(windows, *embeddings, strict=True):
        expected_topic, expected_local = compute_reference_context_embeddings(embedding_matrix, window)
        assert np.allclose(topic_embedding, expected_topic, atol=1e-4)
        assert np.allclose(local_embedding, expected_local, atol=1e-4)


def test_interpreted_and_compiled_context_embeddings_are_identical(rng):
    embedding_matrix = rng.normal(size=(20, 512)).astype(np.float32)
    windows = rng.integers(-1, 20, (9, 2 * WINDOW_RADIUS + 1)).astype(np.int32)
    sums = np.zeros((2, 9, 256), np.float32)
    for function, values in zip(
        (_ADD_EMBEDDINGS_KERNEL.interpreted, _ADD_EMBEDDINGS_KERNEL.compiled), sums, strict=True
    ):
        topic_sums, local_sums = values[:, :192].copy(), values[:, 192:].copy()
        function(embedding_matrix, windows, topic_sums, local_sums)
        values[:] = np.hstack([topic_sums, local_sums])
    assert sums.all() and np.array_equal(*sums)


@pytest.mark.parametrize("implementation", ["interpreted", "compiled"])
def test_windows_equal_padded_slices_of_contexts(rng, implementation, monkeypatch):
    monkeypatch.setattr(
        LazyJitFunction, "select_implementation", lambda kernel, input_size: getattr(kernel, implementation)
    )
    offsets = np.cumulative_sum(rng.integers(1, 9, 6), include_initial=True)
    type_ids = rng.integers(5, size=offsets[-1], dtype=np.int32)
    type_to_feature = rng.permutation(5).astype(np.int32)
    contexts = np.split(type_to_feature[type_ids], offsets[1:-1])
    expected = np.vstack(
        [sliding_window_view(np.pad(context, 3, constant_values=-1), 7) for context in contexts]
    )
    tokens = TokenSequence([], type_ids, offsets, np.zeros(0, np.int64))
    assert extract_windows(tokens, type_to_feature, np.arange(len(type_ids)), 3).tolist() == expected.tolist()


def compute_reference_ppmi(counts):
    smoothed_totals = counts.sum(axis=0) ** 0.75
    ratios = counts / counts.sum(axis=1, keepdims=True) / (smoothed_totals / smoothed_totals.sum())
    return np.log(np.maximum(ratios, 1))


def test_ppmi_equals_reference(rng):
    counts = rng.poisson(1, (12, 20))
    assert np.allclose(
        compute_ppmi(sparse.csr_array(counts)).toarray(), compute_reference_ppmi(counts), atol=1e-5
    )


def test_truncated_svd_equals_exact_svd(rng):
    counts = rng.poisson(1, (12, 20))
    left_vectors, singular_values = compute_truncated_svd(compute_ppmi(sparse.csr_array(counts)), 4)
    expected_vectors, expected_values, _ = np.linalg.svd(compute_reference_ppmi(counts))
    assert np.allclose(singular_values, expected_values[:4], atol=1e-3)
    assert np.allclose(np.abs(left_vectors), np.abs(expected_vectors[:, :4]), atol=1e-2)


@pytest.mark.parametrize("row_count", [60, 520])
@pytest.mark.parametrize("seed", [0, 1])
def test_converged_svd_of_a_flat_spectrum_does_not_depend_on_the_seed(rng, row_count, seed):
    matrix = rng.poisson(0.05, (row_count, 530)).astype(np.float32)
    left_vectors, singular_values = compute_converged_svd(sparse.csr_array(matrix), 8, seed)
    expected_vectors, expected_values, _ = np.linalg.svd(matrix, full_matrices=False)
    assert np.allclose(singular_values, expected_values[:8], atol=1e-3)
    assert np.allclose(np.abs(left_vectors), np.abs(expected_vectors[:, :8]), atol=1e-2)
