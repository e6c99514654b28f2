"""Embeds induced senses and dictionary senses in one vector space, trained on the co-occurrence graph."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.embeddings.ppmi import center_embeddings, compute_ppmi_embeddings
from sensegraph.analysis.embeddings.weighting import compute_sif_weights
from sensegraph.analysis.linalg import normalize_rows

# A sense is reported as unmatched only with this share of its word's occurrences and this KL divergence from
# the corpus. Most others are topic-neutral senses of words like "become", which resemble no definition.
_MIN_UNMATCHED_SHARE = 0.05
_MIN_UNMATCHED_DIVERGENCE = 1.0

_DIMENSION_COUNT = 200
# Subtracted from each count, so that a word that occurs once has little weight.
_ABSOLUTE_DISCOUNT = 0.75


class SenseEmbedder:
    """Embeds bags of words, given as count matrices of shape (row_count, word_count).

    Each embedding has unit norm, or is 0 if no word of its bag has an edge.
    """

    def __init__(self, edges: sparse.csr_array, token_counts: NDArray[np.int64]) -> None:
        """`edges` is the upper triangle of the edge weights, and `token_counts` has shape (word_count,)."""
        adjacency = (edges + edges.T).tocsr()
        embeddings = compute_ppmi_embeddings(adjacency, _DIMENSION_COUNT)
        self._relative_frequencies = (token_counts / token_counts.sum()).astype(np.float32)
        self._word_embeddings = center_embeddings(embeddings, self._relative_frequencies @ embeddings)
        # In a corpus with few topics every divergence is low, so the threshold adapts to the median.
        word_divergences = self.compute_divergences(adjacency)[np.diff(adjacency.indptr) > 0]
        median_divergence = float(np.median(word_divergences)) if len(word_divergences) else 0
        self._min_divergence = min(_MIN_UNMATCHED_DIVERGENCE, median_divergence / 2)

    def is_reportable(self, share: float, divergence: float) -> bool:
        """Return whether a sense is frequent and topical enough to be reported as unmatched."""
        return divergence >= self._min_divergence and share >= _MIN_UNMATCHED_SHARE

    def compute_divergences(self, counts: sparse.csr_array) -> NDArray[np.floating]:
        """Estimate each row's KL divergence from the corpus, in nats. Words with a count of 1 add 0."""
        return self._compute_pmi_weights(counts, discount=1).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)

    def embed_induced_senses(self, context_counts: sparse.csr_array) -> NDArray[np.floating]:
        weights = self._compute_pmi_weights(context_counts, _ABSOLUTE_DISCOUNT)
        return normalize_rows(weights @ self._word_embeddings)

    def embed_dictionary_senses(
        self, definition_counts: sparse.csr_array, example_counts: sparse.csr_array
    ) -> NDArray[np.floating]:
        """A definition has the same weight as all of its examples together."""
        return normalize_rows(self._embed_texts(definition_counts) + self._embed_texts(example_counts))

    def _compute_pmi_weights(self, counts: sparse.csr_array, discount: float) -> sparse.csr_array:
        """Return (count - discount) × max(0, log(P(word | row) / P(word))) for each entry."""
        weights = counts.astype(np.float32)
        row_totals = np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
        ppmi = np.log(np.maximum(weights.data / row_totals / self._relative_frequencies[weights.indices], 1))
        weights.data = (weights.data - discount) * ppmi
        return weights

    def _embed_texts(self, counts: sparse.csr_array) -> NDArray[np.floating]:
        weights = counts.astype(np.float32)
        weights.data = compute_sif_weights(self._relative_frequencies[weights.indices], np.sqrt(weights.data))
        return normalize_rows(weights @ self._word_embeddings)


def build_count_matrix(
    row_indices: NDArray[np.integer],
    word_ids: NDArray[np.integer],
    headword_ids: NDArray[np.integer],
    word_count: int,
) -> sparse.csr_array:
    """Count `word_ids[i]` in row `row_indices[i]`; the shape is (len(headword_ids), word_count).

    The id -1 is ignored, and so is each row's headword, which does not distinguish its senses.
    """
    mask = (word_ids >= 0) & (word_ids != headword_ids[row_indices])
    values = np.ones(np.count_nonzero(mask), np.float32)
    return sparse.csr_array((values, (row_indices[mask], word_ids[mask])), (len(headword_ids), word_count))
