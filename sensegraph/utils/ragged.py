"""Ragged arrays: row i consists of `values[offsets[i]:offsets[i + 1]]`.

Tagging one sentence calls these on tiny arrays, so they avoid NumPy's Python wrappers, such as `np.diff`.
"""

import itertools
from collections.abc import Iterable, Iterator, Sized

import numpy as np
from numpy.typing import ArrayLike, NDArray


def compute_offsets(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the len(lengths) + 1 offsets of consecutive rows."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    return offsets


def compute_list_offsets(rows: Iterable[Sized]) -> NDArray[np.int64]:
    """Return the offsets of `rows` in their concatenation."""
    return np.array([0, *itertools.accumulate(map(len, rows))], np.int64)


def compute_lengths[T: np.integer](offsets: NDArray[T]) -> NDArray[T]:
    return np.subtract(offsets[1:], offsets[:-1])


def compute_row_indices(offsets: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the row of each value."""
    return np.arange(len(offsets) - 1).repeat(compute_lengths(offsets))


def gather_ranges(
    offsets: NDArray[np.integer], row_indices: NDArray[np.integer]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the concatenated value indices of the given rows, and their len(row_indices) + 1 offsets."""
    starts = offsets[row_indices]
    lengths = offsets[1:][row_indices] - starts
    gathered_offsets = compute_offsets(lengths)
    shifts = (starts - gathered_offsets[:-1]).repeat(lengths)
    return np.arange(len(shifts)) + shifts, gathered_offsets


def invert_rows(
    values: NDArray[np.integer], offsets: NDArray[np.integer], value_count: int
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Return an inverted index: the rows of each value, in any order, and value_count + 1 offsets."""
    rows = compute_row_indices(offsets).astype(np.int32)
    return rows[values.argsort()], compute_offsets(np.bincount(values, minlength=value_count))


def split_long_ranges(offsets: NDArray[np.int64], max_length: int) -> tuple[NDArray[np.int64], int]:
    """Split rows longer than `max_length` and drop empty rows.

    Return the new offsets and the number of rows that were split.
    """
    long_rows = (compute_lengths(offsets) > max_length).nonzero()[0].tolist()
    split_offsets = [np.arange(offsets[row], offsets[row + 1], max_length) for row in long_rows]
    return merge_offsets(offsets, *split_offsets), len(long_rows)


def merge_offsets(*arrays: ArrayLike) -> NDArray[np.int64]:
    """Return the distinct values in ascending order. `np.union1d` uses a hash table, which is much slower."""
    values = np.concatenate(arrays)
    values.sort()
    return values[_mask_run_starts(values)]


def build_range_mask(values: NDArray[np.integer], ranges: NDArray[np.int64]) -> NDArray[np.bool]:
    """Return whether each value is in one of the (n, 2) ascending, disjoint (start, end) `ranges`."""
    return np.searchsorted(ranges.ravel(), values, "right") % 2 == 1


def factorize_keys(keys: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return `np.unique(keys, return_inverse=True)`, for non-negative keys below 2⁶² / len(keys).

    Sorting each key with its index in the low bits is several times as fast as an indirect sort.
    """
    shift = len(keys).bit_length()
    pairs = keys << shift | np.arange(len(keys))
    pairs.sort()
    sorted_keys = pairs >> shift
    is_first = _mask_run_starts(sorted_keys)
    inverse = np.empty(len(keys), np.int64)
    inverse[pairs & (1 << shift) - 1] = np.add.accumulate(is_first) - 1
    return sorted_keys[is_first], inverse


def group_indices(keys: NDArray[np.integer]) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Yield each distinct value of the (n,) array `keys` in ascending order, with its indices."""
    order = np.argsort(keys, kind="stable")
    distinct_keys, starts = np.unique(keys[order], return_index=True)
    return zip(distinct_keys.tolist(), np.split(order, starts[1:]), strict=False)


def _mask_run_starts(values: NDArray[np.integer]) -> NDArray[np.bool]:
    """Return whether each value differs from its predecessor."""
    mask = np.empty(len(values), bool)
    mask[:1] = True
    np.not_equal(values[1:], values[:-1], out=mask[1:])
    return mask
