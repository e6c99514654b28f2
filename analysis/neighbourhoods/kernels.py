"""Compiled inner loops. Modules that tagging uses import this one lazily, since numba is slow to load."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

# These flags allow SIMD and fused multiply-add, so results differ from NumPy's by rounding.
_FASTMATH_FLAGS = {"reassoc", "contract"}


@njit(cache=True, nogil=True, fastmath={"contract"})
def add_topic_embeddings(
    embedding_matrix: NDArray[np.float32],
    windows: NDArray[np.int32],
    distance_weights: NDArray[np.float32],
    topic_sums: NDArray[np.float32],
) -> None:
    """Add the weighted topic embeddings of each window to its row; see `compute_context_embeddings`.

    Four embeddings are added at a time, so that their cache misses overlap.
    """
    ids = np.zeros(windows.shape[1] + 4, np.uint32)
    weights = np.zeros(len(ids), np.float32)
    for row in range(len(windows)):
        target_id = windows[row, windows.shape[1] // 2]
        count = 0
        for column in range(windows.shape[1]):
            feature_id = windows[row, column]
            ids[count], weights[count] = max(feature_id, 0), distance_weights[column]
            count += (feature_id >= 0) & (feature_id != target_id) & (embedding_matrix[ids[count], 0] != 0)
        for index in range(count, count + 3):
            ids[index], weights[index] = 0, 0
        for start in range(0, count, 4):
            id0, id1, id2, id3 = ids[start], ids[start + 1], ids[start + 2], ids[start + 3]
            w0, w1, w2, w3 = weights[start], weights[start + 1], weights[start + 2], weights[start + 3]
            for i in range(topic_sums.shape[1]):
                total = topic_sums[row, i] + w0 * embedding_matrix[id0, i] + w1 * embedding_matrix[id1, i]
                topic_sums[row, i] = total + w2 * embedding_matrix[id2, i] + w3 * embedding_matrix[id3, i]


@njit(cache=True, nogil=True)
def add_positional_embeddings(
    embedding_matrix: NDArray[np.float32],
    windows: NDArray[np.int32],
    offsets: tuple[int, ...],
    local_sums: NDArray[np.float32],
) -> None:
    """Add the features at `offsets` from each window's centre. Each offset has one of the last segments."""
    width = local_sums.shape[1]
    for row in range(len(windows)):
        for index, offset in enumerate(offsets):
            feature_id = windows[row, windows.shape[1] // 2 + offset]
            if feature_id >= 0:
                segment = embedding_matrix[feature_id, (index - len(offsets)) * width :]
                for i in range(width):
                    local_sums[row, i] += segment[i]


@njit(cache=True, nogil=True)
def concatenate_scaled(
    left: NDArray[np.float32], left_scale: np.float32, right: NDArray[np.float32], right_scale: np.float32
) -> NDArray[np.float32]:
    """Return `np.hstack([left * left_scale, right * right_scale])`, in one pass."""
    output = np.empty((len(left), left.shape[1] + right.shape[1]), np.float32)
    for row in range(len(output)):
        for i in range(left.shape[1]):
            output[row, i] = left[row, i] * left_scale
        right_output = output[row, left.shape[1] :]
        for i in range(right.shape[1]):
            right_output[i] = right[row, i] * right_scale
    return output


@njit(cache=True, nogil=True, fastmath=_FASTMATH_FLAGS)
def compute_logits(
    contexts: NDArray[np.float32],
    prototypes: NDArray[np.float32],
    context_indices: NDArray[np.int64],
    prototype_indices: NDArray[np.int64],
) -> NDArray[np.float64]:
    """Return the prototype's bias plus its dot product with the context, for each pair of indices."""
    logits = np.empty(len(prototype_indices))
    for pair_index in range(len(prototype_indices)):
        context = contexts[context_indices[pair_index]]
        prototype = prototypes[prototype_indices[pair_index]]
        logit = prototype[-1]
        for i in range(len(context)):
            logit += context[i] * prototype[i]
        logits[pair_index] = logit
    return logits


@njit(cache=True, nogil=True)
def add_sparse_rows(
    output: NDArray[np.float32],
    output_rows: NDArray[np.int64],
    source_rows: NDArray[np.int64],
    weights: NDArray[np.float32],
    indptr: NDArray[np.integer],
    indices: NDArray[np.integer],
    data: NDArray[np.float32],
) -> None:
    """Add `weights[i]` times row `source_rows[i]` of a CSR matrix to `output[output_rows[i]]`, for each i.

    This is several times as fast as a sparse matrix product.
    """
    for i in range(len(source_rows)):
        output_row, weight = output[output_rows[i]], weights[i]
        # Unsigned indices spare numba's check for negative ones.
        for entry_index in range(np.uint64(indptr[source_rows[i]]), np.uint64(indptr[source_rows[i] + 1])):
            output_row[np.uint32(indices[entry_index])] += weight * data[entry_index]


@njit(cache=True, nogil=True, fastmath=_FASTMATH_FLAGS)
def standardize_rows(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Convert each row to z-scores in place, and return `matrix`."""
    width = matrix.shape[1]
    for row in range(len(matrix)):
        total = squared_total = np.float32(0)
        for i in range(width):
            total += matrix[row, i]
        mean = np.float32(total / width)
        for i in range(width):
            matrix[row, i] -= mean
            squared_total += matrix[row, i] * matrix[row, i]
        scale = np.float32(1 / max(np.sqrt(squared_total / width), 1e-6))
        for i in range(width):
            matrix[row, i] *= scale
    return matrix


@njit(cache=True, nogil=True)
def average_top_minima(first: NDArray[np.float32], second: NDArray[np.float32], k: int) -> float:
    """Return the mean of the `k` highest values of `np.minimum(first, second)`, or 0 if it is empty."""
    k = min(k, len(first))
    top_values = np.full(k, -np.inf, np.float32)
    threshold = np.float32(-np.inf)
    for i in range(len(first)):
        value = min(first[i], second[i])
        if value > threshold:
            rank = k - 1
            while rank and value > top_values[rank - 1]:
                top_values[rank] = top_values[rank - 1]
                rank -= 1
            top_values[rank] = value
            threshold = top_values[k - 1]
    return float(top_values.mean()) if k else 0.0
