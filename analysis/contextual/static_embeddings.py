"""Static embeddings of context features, in the layout that `compute_context_embeddings` reads."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.linalg import normalize_rows

#: The width of a stored embedding: the model's reduced input embedding, and the feature's topic weight.
STORED_WIDTH = 193
#: The width of a context's concatenated topic and local embeddings.
CONTEXT_WIDTH = 256

_SEGMENT_WIDTH = 64
# For the offsets -2, -1, 1 and 2: the columns of the local embedding that receive the leading components.
_POSITION_COLUMNS = (slice(0, 8), slice(8, 32), slice(32, 56), slice(56, 64))
_POSITION_WEIGHTS = (0.5, 1, 1, 0.5)
_LOCAL_WEIGHT = 0.3


def build_stored_embeddings(
    embeddings: NDArray[np.float32], is_content: NDArray[np.bool]
) -> NDArray[np.float32]:
    return np.column_stack([normalize_rows(embeddings), is_content]).astype(np.float32)


def expand_embeddings(stored_values: NDArray[np.floating]) -> NDArray[np.float32]:
    """Return the (feature_count, 8 * 64) embedding matrix of concatenated stored embeddings."""
    rows = stored_values.reshape(-1, STORED_WIDTH).astype(np.float32)
    segments = np.zeros((len(rows), 5, _SEGMENT_WIDTH), np.float32)
    for index, (columns, weight) in enumerate(zip(_POSITION_COLUMNS, _POSITION_WEIGHTS, strict=True), 1):
        segments[:, index, columns] = weight * normalize_rows(rows[:, : columns.stop - columns.start])
    return np.hstack([rows[:, :-1] * rows[:, -1:], segments.reshape(len(rows), 5 * _SEGMENT_WIDTH)])


def weight_contexts(contexts: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scale the local part of concatenated topic and local embeddings, in place."""
    contexts[:, -_SEGMENT_WIDTH:] *= _LOCAL_WEIGHT
    return contexts


def quantize_contexts(contexts: NDArray[np.float32]) -> NDArray[np.int8]:
    """Weight concatenated topic and local embeddings in place, and scale each row to the range of int8."""
    weight_contexts(contexts)
    return np.rint(127 * contexts / np.abs(contexts).max(axis=1, keepdims=True).clip(min=1e-6)).astype(
        np.int8
    )
