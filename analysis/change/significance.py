"""Permutation tests in which a document is the independent unit, with control of the false discovery rate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.change.divergence import GroupedSample

#: The expected proportion of false discoveries among the significant words.
FALSE_DISCOVERY_RATE = 0.05

_COMPONENT_COUNT = 10
_BATCH_SIZE = 200
# With this many permutations as extreme as the observation, a p-value has a relative error of about 30%.
_MAX_EXCEEDANCE_COUNT = 10
# A test is refined until its p-value is this many times below the threshold of significance.
_THRESHOLD_MARGIN = 4
_TIE_TOLERANCE = 1e-4


class PermutationTest:
    """Tests whether the mean of (n, d) `features` differs between groups, by permuting whole documents.

    The statistic is the between-group sum of squares. `features` must have the mean 0.
    """

    def __init__(self, features: NDArray[np.float32], sample: GroupedSample) -> None:
        # A document with text in several groups is one unit in each.
        unit_keys = sample.document_ids * (sample.group_ids.max() + 1) + sample.group_ids
        _, first_rows, unit_ids = np.unique(unit_keys, return_index=True, return_inverse=True)
        self._sums = np.zeros((len(first_rows), features.shape[1] + 1), np.float32)
        np.add.at(self._sums, unit_ids, np.column_stack([features, np.ones(len(features), np.float32)]))
        self._labels = np.unique(sample.group_ids[first_rows], return_inverse=True)[1]
        self._rng = np.random.default_rng(first_rows.tolist())
        self._threshold = self._compute_statistics(self._labels[None])[0] * (1 - _TIE_TOLERANCE) - 1e-9
        self.permutation_count = 0
        self.exceedance_count = 0

    @property
    def p_value(self) -> float:
        return (self.exceedance_count + 1) / (self.permutation_count + 1)

    def refine_p_value(self, min_p_value: float) -> None:
        """Permute until the p-value is known roughly or is at most `min_p_value` (a sequential test)."""
        while self.exceedance_count < _MAX_EXCEEDANCE_COUNT and self.p_value > min_p_value:
            labels = self._rng.permuted(np.tile(self._labels, (_BATCH_SIZE, 1)), axis=1)
            self.exceedance_count += int((self._compute_statistics(labels) >= self._threshold).sum())
            self.permutation_count += _BATCH_SIZE

    def _compute_statistics(self, labels: NDArray[np.intp]) -> NDArray[np.float32]:
        """`labels` has one row per permutation, and one column per document."""
        group_sums = (labels == np.arange(self._labels.max() + 1)[:, None, None]).astype(
            np.float32
        ) @ self._sums
        return (np.square(group_sums[..., :-1]).sum(axis=2) / group_sums[..., -1]).sum(axis=0)


def extract_components(similarities: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the occurrences' coordinates on the leading kernel principal components, approximately."""
    means = similarities.mean(axis=0)
    kernel = similarities - means - means[:, None] + means.mean()
    random_basis = np.random.default_rng(0).standard_normal((len(kernel), _COMPONENT_COUNT), np.float32)
    basis = np.linalg.qr(kernel @ (kernel @ random_basis))[0]
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ kernel @ basis)
    return basis @ (eigenvectors * np.sqrt(eigenvalues.clip(min=0)))


def run_tests(tests: Sequence[PermutationTest], min_p_value: float) -> NDArray[np.float64]:
    """Return p-values that resolve `min_p_value`, and the threshold of significance for this many tests.

    That threshold rises with the number of discoveries, so many permutations are needed only for few tests.
    """
    while True:
        for test in tests:
            test.refine_p_value(min_p_value)
        p_values = np.array([test.p_value for test in tests])
        discovery_count = int((adjust_p_values(p_values) <= FALSE_DISCOVERY_RATE).sum())
        threshold = FALSE_DISCOVERY_RATE * max(discovery_count, 1) / max(len(tests), 1)
        if min_p_value <= threshold / _THRESHOLD_MARGIN:
            return p_values
        min_p_value /= 2


def adjust_p_values(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the q-values of Benjamini and Hochberg (1995). It avoids the import time of scipy.stats."""
    order = np.argsort(p_values)[::-1]
    q_values = np.empty(len(p_values))
    q_values[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q_values
