"""Proportions within groups: their intervals under cluster sampling, and the keyness of counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.change.divergence import GroupedSample

_Z_95 = 1.96


class Proportions(NamedTuple):
    """Each array has one value per category. `lower` and `upper` bound a 95% interval."""

    shares: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]


def estimate_proportions(labels: NDArray[np.intp], label_count: int, sample: GroupedSample) -> Proportions:
    """Return each label's weighted share of a non-empty sample, with a Wilson interval.

    The occurrences of a document are correlated, so the interval uses the effective sample size that the
    variance between documents implies. For a single document, it describes only that document.
    """
    document_ids = np.unique(sample.document_ids, return_inverse=True)[1]
    document_count = int(document_ids.max()) + 1
    table = np.bincount(document_ids * label_count + labels, sample.weights, document_count * label_count)
    table = table.reshape(document_count, label_count) / sample.weights.sum()
    shares, document_shares = table.sum(axis=0).clip(max=1), table.sum(axis=1)
    sizes = np.full(label_count, sample.weights.sum() ** 2 / np.square(sample.weights).sum())
    if document_count > 1:
        residuals = table - np.outer(document_shares, shares)
        variances = np.square(residuals).sum(axis=0) * document_count / (document_count - 1)
        # A share of 0 or 1 shows no variance, so each document counts as one observation.
        design_sizes = np.full(label_count, 1 / np.square(document_shares).sum())
        is_mixed = shares * (1 - shares) > 1e-9
        design_sizes[is_mixed] = (shares * (1 - shares) / variances.clip(min=1e-12))[is_mixed]
        sizes = np.minimum(sizes, design_sizes)
    spread = _Z_95**2 / sizes
    centers = (shares + spread / 2) / (1 + spread)
    radii = np.sqrt(spread * shares * (1 - shares) + spread**2 / 4) / (1 + spread)
    return Proportions(shares, (centers - radii).clip(0, shares), (centers + radii).clip(shares, 1))


def compute_keyness(counts: NDArray[np.int64], totals: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the log-likelihood ratio G² of each item in each group against the other groups.

    `counts` is (group_count, item_count), out of `totals` (group_count,). An underused item is negative.
    """
    observed = np.array([counts, counts.sum(axis=0) - counts], np.float64)
    sizes = np.array([totals, totals.sum() - totals])[:, :, None]
    expected = sizes * counts.sum(axis=0) / totals.sum()
    log_ratios = np.log(observed.clip(min=1e-9) / expected.clip(min=1e-9))
    return 2 * (observed * log_ratios).sum(axis=0) * np.sign(observed[0] - expected[0])
