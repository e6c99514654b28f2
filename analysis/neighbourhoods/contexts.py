"""The embedding of an occurrence's context, as a weighted sum of the embeddings of its features."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.linalg import normalize_rows
from sensegraph.analysis.neighbourhoods.embeddings import Embeddings, get_embedding_widths
from sensegraph.utils.jit import LazyJitFunction
lazy from sensegraph.analysis.neighbourhoods import kernels

#: The number of tokens on either side of an occurrence that form its context window.
WINDOW_RADIUS = 30

_WINDOW_OFFSETS = np.arange(-WINDOW_RADIUS, WINDOW_RADIUS + 1)
_DISTANCE_WEIGHTS = (np.maximum(np.abs(_WINDOW_OFFSETS), 1) ** -0.4).astype(np.float32)
# The offsets that have a positional embedding, in the order of their segments.
_LOCAL_OFFSETS = (-2, -1, 1, 2)
# A topic sum with a norm below about this has a norm well below 1 after scaling, so its confidence is low.
_NORM_SMOOTHING = 0.5
_MAX_INTERPRETED_WINDOW_COUNT = 5000


def compute_context_embeddings(
    embedding_matrix: NDArray[np.float32],
    windows: NDArray[np.int32],
    *,
    use_numba: bool = True,
    topic_segments: NDArray[np.float32] | None = None,
) -> Embeddings:
    """Return the topic embedding and the local embedding of each occurrence.

    Args:
        embedding_matrix: shape (feature_count, 8 * segment_width).
        windows: feature ids, shape (occurrence_count, 2 * WINDOW_RADIUS + 1), with the target in the centre
            column and -1 as padding.
        use_numba: if false, a short run does not load numba. The result differs by rounding.
        topic_segments: a contiguous copy of those columns of `embedding_matrix`, which numba reads faster.
    """
    topic_width, local_width = get_embedding_widths(embedding_matrix)
    topic_sums = np.zeros((len(windows), topic_width), np.float32)
    local_sums = np.zeros((len(windows), local_width), np.float32)
    if use_numba:
        topic_source = embedding_matrix if topic_segments is None else topic_segments
        kernels.add_topic_embeddings(topic_source, windows, _DISTANCE_WEIGHTS, topic_sums)
        kernels.add_positional_embeddings(embedding_matrix, windows, _LOCAL_OFFSETS, local_sums)
    else:
        add_embeddings = _ADD_EMBEDDINGS_KERNEL.select_implementation(len(windows))
        add_embeddings(embedding_matrix, windows, topic_sums, local_sums)
    topic_sums /= np.sqrt(np.einsum("ij,ij->i", topic_sums, topic_sums) + _NORM_SMOOTHING**2)[:, None]
    return Embeddings(topic=topic_sums, local=normalize_rows(local_sums))


def _add_embeddings(
    embedding_matrix: NDArray[np.float32],
    windows: NDArray[np.int32],
    topic_sums: NDArray[np.float32],
    local_sums: NDArray[np.float32],
) -> None:
    """Each step adds a whole embedding, so that the interpreter is fast enough for a few windows."""
    topic_width, local_width = topic_sums.shape[1], local_sums.shape[1]
    for row in range(len(windows)):
        window, topic_sum, local_sum = windows[row], topic_sums[row], local_sums[row]
        # A feature without a topic embedding has a zero row. Repetitions of the target are ignored.
        for column in ((window >= 0) & (window != window[WINDOW_RADIUS])).nonzero()[0]:
            if embedding_matrix[window[column], 0] != 0:
                topic_sum += _DISTANCE_WEIGHTS[column] * embedding_matrix[window[column], :topic_width]
        for index, offset in enumerate(_LOCAL_OFFSETS):
            feature_id = window[WINDOW_RADIUS + offset]
            if feature_id >= 0:
                start = topic_width + (index + 1) * local_width
                local_sum += embedding_matrix[feature_id, start : start + local_width]


_ADD_EMBEDDINGS_KERNEL = LazyJitFunction(_add_embeddings, _MAX_INTERPRETED_WINDOW_COUNT)
