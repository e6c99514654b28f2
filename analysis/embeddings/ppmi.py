"""Word embeddings from counts: positive PMI, then a truncated SVD (Levy, Goldberg and Dagan 2015)."""

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from sensegraph.analysis.linalg import compute_truncated_svd, normalize_rows

# Context distribution smoothing reduces the bias of PMI towards rare columns.
_SMOOTHING_EXPONENT = 0.75
_SINGULAR_VALUE_EXPONENT = 0.5


def compute_ppmi(
    counts: sparse.sparray,
    row_totals: NDArray[np.floating] | None = None,
    column_totals: NDArray[np.floating] | None = None,
) -> sparse.csr_array:
    """Return the positive pointwise mutual information (PPMI) of each entry of `counts`, as float32.

    The totals default to the sums of `counts`. Pass the original totals if small counts have been dropped.
    """
    ppmi = sparse.csr_array(counts, dtype=np.float32, copy=True)
    if row_totals is None:
        row_totals = ppmi.sum(axis=1, dtype=float)
    if column_totals is None:
        column_totals = ppmi.sum(axis=0, dtype=float)
    smoothed_totals = column_totals**_SMOOTHING_EXPONENT
    ppmi.data /= np.repeat(row_totals.astype(np.float32), np.diff(ppmi.indptr))
    ppmi.data /= (smoothed_totals / max(smoothed_totals.sum(), 1e-9)).astype(np.float32)[ppmi.indices]
    ppmi.data = np.log(np.maximum(ppmi.data, 1))
    ppmi.eliminate_zeros()
    return ppmi


def compute_ppmi_embeddings(counts: sparse.sparray, dimension_count: int) -> NDArray[np.float32]:
    """Embed the rows of a (word_count, feature_count) count matrix; shape (word_count, dimension_count).

    Each embedding has unit norm, or is 0 if its row has no positive PMI.
    """
    left_vectors, singular_values = compute_truncated_svd(compute_ppmi(counts), dimension_count)
    return normalize_rows(left_vectors * singular_values**_SINGULAR_VALUE_EXPONENT)


def center_embeddings(
    embeddings: NDArray[np.floating], mean_embedding: NDArray[np.floating]
) -> NDArray[np.floating]:
    """Subtract `mean_embedding` from each non-zero row of `embeddings`, and normalise the rows.

    Without centring, the sum over any long context is close to the corpus mean, regardless of its topic.
    """
    return normalize_rows((embeddings - mean_embedding) * embeddings.any(axis=1, keepdims=True))
