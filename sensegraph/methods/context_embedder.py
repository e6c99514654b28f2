"""Context embeddings for tagging, from feature embeddings that are read on demand."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.neighbourhoods.contexts import WINDOW_RADIUS, compute_context_embeddings
from sensegraph.loader.counting.context_features import (
    assign_feature_ids,
    extract_windows,
    list_candidate_features,
)
from sensegraph.methods.base import ScoringBatch

#: Returns those of the feature keys that have an embedding, and their rows of the embedding matrix.
type EmbeddingReader = Callable[[set[str]], tuple[list[str], NDArray[np.floating]]]

# Up to this many window features, or pairs of a token and a prototype, a batch is scored without loading
# numba. The choice depends on the batch alone, so rounding never depends on earlier calls.
MAX_NUMPY_INPUT_SIZE = 1000
#: Bounds the caches of keys that were not found, since a long-running process sees ever new ones.
MAX_CACHED_KEY_COUNT = 1_000_000


class GrowableMatrix:
    """A float32 matrix with amortised appends. Only the first `row_count` rows of `buffer` are valid."""

    def __init__(self) -> None:
        self.buffer = np.zeros((0, 0), np.float32)
        self.row_count = 0

    def append_rows(self, rows: NDArray[np.floating]) -> range:
        """Return the indices of the appended rows."""
        start, end = self.row_count, self.row_count + len(rows)
        if end > len(self.buffer):
            # Zeroed pages take no memory until they are written to.
            buffer = np.zeros((4 * end, rows.shape[1]), np.float32)
            buffer[:start, : self.buffer.shape[1]] = self.buffer[:start]
            self.buffer = buffer
        self.buffer[start:end] = rows
        self.row_count = end
        return range(start, end)


class ContextEmbedder:
    def __init__(self, read_embeddings: EmbeddingReader) -> None:
        self._read_embeddings = read_embeddings
        self._embeddings = GrowableMatrix()
        self._feature_ids: dict[str, int] = {}
        self._requested_keys: set[str] = set()

    def embed_contexts(self, batch: ScoringBatch) -> NDArray[np.float32] | None:
        """Return (token_count, width) unweighted embeddings, or None if no feature has a stored embedding."""
        tokens = batch.block.tokens
        candidate_features = list_candidate_features(tokens, batch.type_keys)
        self._load_embeddings(set(itertools.chain(*candidate_features)))
        if not self._feature_ids:
            return None
        center_indices = batch.token_indices
        # An instance without a target gets the topic embedding at its context's midpoint, and no local one.
        if len(targetless_rows := (center_indices < 0).nonzero()[0]):
            offsets = tokens.context_offsets
            midpoints = (offsets[batch.context_indices] + offsets[batch.context_indices + 1]) // 2
            center_indices = np.where(center_indices < 0, midpoints, center_indices)
        type_to_feature = assign_feature_ids(candidate_features, self._feature_ids)
        windows = extract_windows(tokens, type_to_feature, center_indices, WINDOW_RADIUS)
        use_numba = int(np.count_nonzero(windows >= 0)) > MAX_NUMPY_INPUT_SIZE
        embeddings = compute_context_embeddings(self._embeddings.buffer, windows, use_numba=use_numba)
        embeddings.local[targetless_rows] = 0
        return np.concatenate(embeddings, axis=1)

    def _load_embeddings(self, feature_keys: set[str]) -> None:
        if new_keys := feature_keys - self._requested_keys:
            stored_keys, values = self._read_embeddings(new_keys)
            if stored_keys:
                feature_ids = self._embeddings.append_rows(values.reshape(len(stored_keys), -1))
                self._feature_ids.update(zip(stored_keys, feature_ids, strict=True))
            if len(self._requested_keys) > MAX_CACHED_KEY_COUNT:
                self._requested_keys = set(self._feature_ids)
            self._requested_keys |= new_keys  # Last, so that an interrupted read is repeated.
