"""Matrix operations that several analyses share: thresholding, truncated SVD, normalisation and cosines."""

import operator
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
lazy from scipy import linalg, sparse
lazy from scipy.sparse.linalg import svds

_OVERSAMPLE_COUNT = 16
_MAX_DENSE_ROW_COUNT = 500
#: A row with a smaller norm is rounding noise, and is normalised to zero.
MIN_NORM = 1e-5

type _SparseProduct = Callable[[sparse.sparray, NDArray[np.float32]], NDArray[np.float32]]


def drop_counts_below(counts: sparse.csr_array, min_count: int) -> sparse.csr_array:
    """Return a copy of `counts` without the entries below `min_count`."""
    thresholded = counts.copy()
    thresholded.data[thresholded.data < min_count] = 0
    thresholded.eliminate_zeros()
    return thresholded


def compute_truncated_svd(
    matrix: sparse.csr_array,
    dimension_count: int,
    iteration_count: int = 1,
    seed: int = 0,
    multiply: _SparseProduct = operator.matmul,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Compute a randomised SVD with `iteration_count` power iterations (Halko, Martinsson and Tropp 2011).

    `multiply` computes the products of `matrix`, or of its transpose, with a dense matrix.

    Returns:
        The left singular vectors, shape (row_count, dimension_count), and the singular values, shape
        (dimension_count,). Both are padded with zeros if `matrix` has fewer rows or columns than that.
    """
    left_vectors = np.zeros((matrix.shape[0], dimension_count), np.float32)
    singular_values = np.zeros(dimension_count, np.float32)
    if not matrix.nnz:
        return left_vectors, singular_values
    basis_size = min(dimension_count + _OVERSAMPLE_COUNT, *matrix.shape)
    basis = multiply(
        matrix, np.random.default_rng(seed).standard_normal((matrix.shape[1], basis_size), np.float32)
    )
    for _ in range(iteration_count):
        basis = multiply(matrix, multiply(matrix.T, linalg.lu(basis, permute_l=True, check_finite=False)[0]))
    basis = linalg.qr(basis, mode="economic", check_finite=False)[0]
    projection = multiply(matrix.T, basis).astype(float)
    eigenvalues, eigenvectors = np.linalg.eigh(projection.T @ projection)
    rank = min(dimension_count, basis_size)
    left_vectors[:, :rank] = basis @ eigenvectors[:, ::-1][:, :rank].astype(np.float32)
    singular_values[:rank] = np.sqrt(np.maximum(eigenvalues[::-1][:rank], 0))
    return left_vectors, singular_values


def compute_converged_svd(
    matrix: sparse.csr_array, dimension_count: int, seed: int = 0
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return what `compute_truncated_svd` approximates. This takes about four times as long.

    `seed` selects the starting vector of the Lanczos iteration, and so affects only signs and rounding.
    """
    if matrix.shape[0] <= max(_MAX_DENSE_ROW_COUNT, 2 * dimension_count) or not matrix.nnz:
        # A basis with a vector for each row spans the whole column space.
        left_vectors, singular_values = compute_truncated_svd(
            matrix, max(dimension_count, matrix.shape[0] if matrix.nnz else 0), 0, seed
        )
        return left_vectors[:, :dimension_count], singular_values[:dimension_count]
    left_vectors, singular_values, _ = svds(matrix, dimension_count, return_singular_vectors="u", rng=seed)
    return left_vectors[:, ::-1].astype(np.float32), singular_values[::-1].astype(np.float32)


def encode_one_hot(labels: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return the indicator matrix of `labels`, shape (cluster_count, item_count)."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)


def normalize_rows[T: np.floating](vectors: NDArray[T]) -> NDArray[T]:
    """Scale each row to unit L2 norm. A row whose norm is about 0 becomes 0."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.divide(vectors, np.where(norms > MIN_NORM, norms, np.inf).astype(vectors.dtype))


def compute_cosine_matrix[T: np.floating](vectors: NDArray[T]) -> NDArray[T]:
    """Return the cosines of all pairs of rows, shape (row_count, row_count), in the dtype of `vectors`."""
    unit_vectors = normalize_rows(vectors)
    return np.matmul(unit_vectors, unit_vectors.T)


def compute_gram_matrix(vectors: NDArray[np.floating] | sparse.csr_array) -> NDArray[np.float64]:
    """Return the dot products of all pairs of rows, shape (row_count, row_count)."""
    gram_matrix = vectors @ vectors.T
    return (gram_matrix if isinstance(gram_matrix, np.ndarray) else gram_matrix.toarray()).astype(np.float64)


def normalize_gram_matrix(gram_matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Convert dot products to cosines, for vectors that are sparse or are known only through a kernel."""
    norms = np.sqrt(np.maximum(gram_matrix.diagonal(), 1e-9))
    return gram_matrix / norms / norms[:, None]
