"""Dot products with a few dozen float32 vectors, for which BLAS spends most of its time packing operands."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sensegraph.analysis.linalg import MIN_NORM

# These flags allow SIMD and fused multiply-add, so results differ from NumPy's by rounding.
_FASTMATH_FLAGS = {"reassoc", "contract"}


@njit(cache=True, nogil=True, fastmath=_FASTMATH_FLAGS)
def compute_dot_product(first: NDArray[np.float32], second: NDArray[np.float32]) -> np.float32:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@njit(cache=True, nogil=True, fastmath=_FASTMATH_FLAGS)
def compute_dot_products(queries: NDArray[np.float32], vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return `queries @ vectors.T`, reading each of `vectors` from memory once.

    A tile of 2 × 4 sums stays in registers. A partial tile repeats the last row.
    """
    products = np.empty((len(queries), len(vectors)), np.float32)
    last_query, last_vector = len(queries) - 1, len(vectors) - 1
    for v0 in range(0, len(vectors), 4):
        v1, v2, v3 = min(v0 + 1, last_vector), min(v0 + 2, last_vector), min(v0 + 3, last_vector)
        for q0 in range(0, len(queries), 2):
            q1 = min(q0 + 1, last_query)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = np.float32(0)
            for i in range(vectors.shape[1]):
                s0 += queries[q0, i] * vectors[v0, i]
                s1 += queries[q0, i] * vectors[v1, i]
                s2 += queries[q0, i] * vectors[v2, i]
                s3 += queries[q0, i] * vectors[v3, i]
                t0 += queries[q1, i] * vectors[v0, i]
                t1 += queries[q1, i] * vectors[v1, i]
                t2 += queries[q1, i] * vectors[v2, i]
                t3 += queries[q1, i] * vectors[v3, i]
            products[q0, v0], products[q0, v1], products[q0, v2], products[q0, v3] = s0, s1, s2, s3
            products[q1, v0], products[q1, v1], products[q1, v2], products[q1, v3] = t0, t1, t2, t3
    return products


@njit(cache=True, nogil=True)
def compute_inverse_norm(vector: NDArray[np.float32]) -> np.float32:
    """Return the factor that scales `vector` to unit norm, or 0 if its norm is about 0."""
    norm = np.sqrt(compute_dot_product(vector, vector))
    return np.float32(1 / norm if norm > MIN_NORM else 0)


@njit(cache=True, nogil=True)
def compute_cosines(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the result of `linalg.compute_cosine_matrix`, without a normalised copy of `vectors`."""
    cosines = compute_dot_products(vectors, vectors)
    for row in range(len(vectors)):
        inverse_norm = compute_inverse_norm(vectors[row])
        for column in range(len(vectors)):
            cosines[row, column] *= inverse_norm
            cosines[column, row] *= inverse_norm
    return cosines
