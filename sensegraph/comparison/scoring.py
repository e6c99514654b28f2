"""A word's score and permutation test, from the similarities of its occurrences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.change.divergence import GroupedSample, build_usable_mask, compute_divergences
from sensegraph.analysis.change.significance import PermutationTest, extract_components
from sensegraph.comparison.lexemes import Lexeme


class Difference(NamedTuple):
    """`score` is the Jensen-Shannon distance between the two sides of `contrast` (2, group_count)."""

    score: float
    contrast: NDArray[np.bool]
    test: PermutationTest


def measure_difference(
    sample: GroupedSample, lexemes: Sequence[Lexeme], contrasts: NDArray[np.bool]
) -> Difference | None:
    """Return the largest difference within `lexemes`, or None if there are none.

    A lexeme is weighted by its size on the smaller side, so a change of part of speech adds nothing.
    """
    if not lexemes:
        return None
    weighted_sums, weights = np.zeros((2, len(contrasts)))
    for rows, similarities in lexemes:
        lexeme_sample = sample.select_rows(rows)
        is_usable = build_usable_mask(lexeme_sample.group_ids, contrasts)
        group_sizes = np.bincount(lexeme_sample.group_ids, lexeme_sample.weights, contrasts.shape[2])
        sizes = (contrasts[is_usable] @ group_sizes).min(axis=1)
        weighted_sums[is_usable] += sizes * compute_divergences(
            similarities, lexeme_sample, contrasts[is_usable]
        )
        weights[is_usable] += sizes
    divergences = np.where(weights > 0, weighted_sums / weights.clip(min=1e-9), -np.inf)
    index = divergences.argmax()
    return Difference(
        float(divergences[index].clip(0, 1) ** 0.5), contrasts[index], _create_test(sample, lexemes)
    )


def measure_shift(
    sample: GroupedSample, categories: NDArray[np.generic], contrasts: NDArray[np.bool]
) -> float:
    """Return the largest total variation distance between the distributions of the (n,) `categories`."""
    contrasts = contrasts[build_usable_mask(sample.group_ids, contrasts)]
    is_member = categories[:, None] == np.unique(categories)
    counts = (contrasts[:, :, sample.group_ids] * sample.weights) @ is_member
    shares = counts / counts.sum(axis=2, keepdims=True)
    return float(np.abs(shares[:, 0] - shares[:, 1]).sum(axis=1).max(initial=0) / 2)


def _create_test(sample: GroupedSample, lexemes: Sequence[Lexeme]) -> PermutationTest:
    """Each lexeme has its own centred columns, so the proportions of the lexemes are not tested."""
    components = [extract_components(lexeme.similarities) for lexeme in lexemes]
    row_ends, column_ends = np.cumsum([matrix.shape for matrix in components], axis=0).T
    features = np.zeros((row_ends[-1], column_ends[-1]), np.float32)
    for matrix, row_end, column_end in zip(components, row_ends, column_ends, strict=True):
        features[row_end - len(matrix) : row_end, column_end - matrix.shape[1] : column_end] = matrix
    return PermutationTest(features, sample.select_rows(np.concatenate([lexeme.rows for lexeme in lexemes])))
