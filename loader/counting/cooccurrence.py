"""Exact pair counts: words that share a context, and features at a fixed distance (skip-grams).

Matrices are counted one row range at a time, and counts below the threshold are dropped per row, so the rare
pairs are never in memory together.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.loader.tokens import TokenSequence, create_disk_array
from sensegraph.utils.parallel import get_core_count, map_in_threads

_OCCURRENCES_PER_ROW_RANGE = 16_000_000
# Each row range costs one pass over the corpus.
_MAX_ROW_RANGE_COUNT = 64


class ContextWordSets(NamedTuple):
    """The distinct word ids of context c, ascending, are `words[offsets[c]:offsets[c + 1]]`."""

    words: NDArray[np.int32]
    offsets: NDArray[np.int64]
    frequencies: NDArray[np.int64]  # Per word: the number of contexts that contain it.

    @property
    def total_pair_count(self) -> int:
        """The sum of all co-occurrence counts."""
        sizes = np.diff(self.offsets)
        return int((sizes @ sizes - sizes.sum()) // 2)

    def split_contexts(self, partition_count: int) -> Iterator[ContextWordSets]:
        """Yield ranges of consecutive contexts, whose pair counts sum to those of all contexts."""
        for start, end in split_into_ranges(np.diff(self.offsets), partition_count):
            words = self.words[self.offsets[start] : self.offsets[end]]
            offsets = self.offsets[start : end + 1] - self.offsets[start]
            yield ContextWordSets(words, offsets, np.bincount(words, minlength=len(self.frequencies)))


class _ColumnSlices(NamedTuple):
    """The column ids to count in each row, as slices of `columns`.

    Row r has the slices from `row_offsets[r]` up to `row_offsets[r + 1]`. Slice i consists of
    `slice_lengths[i]` elements of `columns`, starting at `slice_starts[i]`.
    """

    columns: NDArray[np.int32]
    row_offsets: NDArray[np.int64]
    slice_starts: NDArray[np.int64]
    slice_lengths: NDArray[np.int32]


def collect_context_words(
    tokens: TokenSequence, type_to_word: NDArray[np.int32], word_count: int
) -> ContextWordSets:
    """Return the word set of each context. `type_to_word` holds a word id or -1 per token type."""
    words = create_disk_array(int(tokens.type_counts[type_to_word >= 0].sum()), np.int32)
    offsets = np.zeros(len(tokens.context_offsets), np.int64)
    frequencies = np.zeros(word_count, np.int64)
    _fill_word_sets(tokens.type_ids, tokens.context_offsets, type_to_word, words, offsets, frequencies)
    return ContextWordSets(words[: offsets[-1]], offsets, frequencies)


def count_pairs(context_words: ContextWordSets, min_edge_weight: int) -> sparse.csr_array:
    """Return the upper triangle of the co-occurrence matrix, without counts below `min_edge_weight`."""

    def find_column_slices(first_row: int, row_offsets: NDArray[np.int64]) -> _ColumnSlices:
        starts, lengths = _find_set_suffixes(
            context_words.words, context_words.offsets, first_row, row_offsets
        )
        return _ColumnSlices(context_words.words, row_offsets, starts, lengths)

    return _build_count_matrix(context_words.frequencies, find_column_slices, min_edge_weight)


def count_skipgrams(
    tokens: TokenSequence,
    type_to_feature: NDArray[np.int32],
    feature_counts: NDArray[np.int64],
    distance: int,
    min_count: int,
) -> sparse.csr_array:
    """Count how often the column's feature occurs `distance` tokens after the row's, within one context.

    `type_to_feature` holds a feature id or -1 per token type, and `feature_counts` the token count of each
    feature. The result is float32, of shape (feature_count, feature_count), without counts below `min_count`.
    """

    def find_column_slices(first_row: int, row_offsets: NDArray[np.int64]) -> _ColumnSlices:
        columns, lengths = _find_successors(
            tokens.type_ids, tokens.context_offsets, type_to_feature, distance, first_row, row_offsets
        )
        return _ColumnSlices(columns, np.arange(len(row_offsets)), row_offsets, lengths)

    return _build_count_matrix(feature_counts, find_column_slices, min_count).astype(np.float32)


def count_vocabulary_skipgrams(
    tokens: TokenSequence, type_to_word: NDArray[np.int32], word_count: int, distances: Iterable[int]
) -> sparse.csr_array:
    """Return the sum of `count_skipgrams` over `distances`, after removing out-of-vocabulary tokens."""
    word_counts = np.bincount(type_to_word + 1, tokens.type_counts, word_count + 1)[1:].astype(np.int64)
    type_ids = create_disk_array(int(word_counts.sum()), np.int32)
    offsets = np.zeros(len(tokens.context_offsets), np.int64)
    _copy_vocabulary_tokens(tokens.type_ids, tokens.context_offsets, type_to_word, type_ids, offsets)
    vocabulary_tokens = TokenSequence(tokens.type_lines, type_ids, offsets, np.zeros(0, np.int64))
    counts = sparse.csr_array((word_count, word_count), dtype=np.float32)
    for distance in distances:
        counts += count_skipgrams(vocabulary_tokens, type_to_word, word_counts, distance, min_count=1)
    return counts


def compute_min_edge_weight(total_pair_count: int) -> int:
    """Return a threshold that keeps the stored edges, which dominate load time, sublinear in corpus size."""
    return 1 if total_pair_count < 50_000 else max(2, round(total_pair_count**0.5 / 600))


def split_into_ranges(sizes: NDArray[np.int64], max_range_count: int) -> list[tuple[int, int]]:
    """Partition the indices of `sizes` into (start, end) ranges of about equal total size."""
    cumulative_targets = np.linspace(0, sizes.sum(), max_range_count + 1)[1:-1]
    offsets = np.unique([0, *np.searchsorted(sizes.cumsum(), cumulative_targets), len(sizes)])
    return list(itertools.pairwise(offsets.tolist()))


def _build_count_matrix(
    occurrence_counts: NDArray[np.int64],
    find_column_slices: Callable[[int, NDArray[np.int64]], _ColumnSlices],
    min_count: int,
) -> sparse.csr_array:
    """Return a square int64 matrix with one row per element of `occurrence_counts`."""
    column_count = len(occurrence_counts)
    if not column_count:
        return sparse.csr_array((0, 0), dtype=np.int64)

    def count_row_range(row_range: tuple[int, int]) -> sparse.csr_array:
        start, end = row_range
        row_offsets = np.cumulative_sum(occurrence_counts[start:end], include_initial=True)
        csr_fields = _accumulate_counts(*find_column_slices(start, row_offsets), column_count, min_count)
        rows = sparse.csr_array(csr_fields, shape=(end - start, column_count))
        rows.sort_indices()  # Otherwise floating-point sums would depend on the order of the text.
        return rows

    range_count = min(int(occurrence_counts.sum()) // _OCCURRENCES_PER_ROW_RANGE, _MAX_ROW_RANGE_COUNT)
    row_ranges = split_into_ranges(occurrence_counts, max(get_core_count(), range_count))
    return sparse.vstack(list(map_in_threads(count_row_range, row_ranges)), "csr")


@njit(cache=True, nogil=True)
def _fill_word_sets(
    type_ids: NDArray[np.int32],
    context_offsets: NDArray[np.int64],
    type_to_word: NDArray[np.int32],
    words: NDArray[np.int32],
    offsets: NDArray[np.int64],
    frequencies: NDArray[np.int64],
) -> None:
    """Write the fields of `ContextWordSets` to `words`, `offsets` and `frequencies`."""
    last_contexts = np.full(len(frequencies) + 1, -1)  # Index 0 is for the id -1.
    word_set = np.empty(len(frequencies) + 1, np.int32)
    for context_index in range(len(context_offsets) - 1):
        size = 0
        for type_id in type_ids[context_offsets[context_index] : context_offsets[context_index + 1]]:
            word_set[size] = word = type_to_word[np.uint32(type_id)]
            size += (word >= 0) & (last_contexts[np.uint32(word + 1)] != context_index)
            last_contexts[np.uint32(word + 1)] = context_index
        start = offsets[context_index]
        for index in range(size):  # Sorting by rank has no unpredictable branch, so short sets are fastest.
            word = word_set[index]
            rank = 0
            for other_index in range(size):
                rank += word_set[other_index] < word
            words[start + rank] = word
            frequencies[np.uint32(word)] += 1
        offsets[context_index + 1] = start + size


@njit(cache=True)
def _copy_vocabulary_tokens(
    type_ids: NDArray[np.int32],
    context_offsets: NDArray[np.int64],
    type_to_word: NDArray[np.int32],
    output_type_ids: NDArray[np.int32],
    output_offsets: NDArray[np.int64],
) -> None:
    end = 0
    for context_index in range(len(context_offsets) - 1):
        for token_index in range(context_offsets[context_index], context_offsets[context_index + 1]):
            if type_to_word[type_ids[token_index]] >= 0:
                output_type_ids[end] = type_ids[token_index]
                end += 1
        output_offsets[context_index + 1] = end


@njit(cache=True, nogil=True)
def _find_set_suffixes(
    words: NDArray[np.int32], offsets: NDArray[np.int64], first_row: int, row_offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """For each occurrence of a word in the row range, return the start and length of the rest of its set."""
    slice_starts = np.empty(row_offsets[-1], np.int64)
    slice_lengths = np.empty(row_offsets[-1], np.int32)
    write_indices = row_offsets.copy()
    for context_index in range(len(offsets) - 1):
        for index in range(offsets[context_index], offsets[context_index + 1]):
            row = words[index] - first_row
            if 0 <= row < len(row_offsets) - 1:
                slice_starts[write_indices[row]] = index + 1
                slice_lengths[write_indices[row]] = offsets[context_index + 1] - index - 1
                write_indices[row] += 1
    return slice_starts, slice_lengths


@njit(cache=True, nogil=True)
def _find_successors(
    type_ids: NDArray[np.int32],
    context_offsets: NDArray[np.int64],
    type_to_feature: NDArray[np.int32],
    distance: int,
    first_row: int,
    row_offsets: NDArray[np.int64],
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the features `distance` tokens after each row's, stored from its offset, and their counts."""
    successors = np.empty(row_offsets[-1], np.int32)
    lengths = np.zeros(len(row_offsets) - 1, np.int32)
    for context_index in range(len(context_offsets) - 1):
        for token_index in range(
            context_offsets[context_index], context_offsets[context_index + 1] - distance
        ):
            row = type_to_feature[type_ids[token_index]] - first_row
            if 0 <= row < len(lengths) and type_to_feature[type_ids[token_index + distance]] >= 0:
                successors[row_offsets[row] + lengths[row]] = type_to_feature[
                    type_ids[token_index + distance]
                ]
                lengths[row] += 1
    return successors, lengths


@njit(cache=True, nogil=True)
def _accumulate_counts(
    columns: NDArray[np.int32],
    row_offsets: NDArray[np.int64],
    slice_starts: NDArray[np.int64],
    slice_lengths: NDArray[np.int32],
    column_count: int,
    min_count: int,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]:
    """Convert the fields of `_ColumnSlices` to the (data, indices, indptr) of a CSR count matrix."""
    row_counts = np.zeros(column_count, np.int64)
    nonzero_columns = np.empty(column_count + 1, np.int32)
    data = [0][:0]  # An empty list whose element type numba can infer.
    indices = [np.int32(0)][:0]
    indptr = np.zeros(len(row_offsets), np.int32)
    for row in range(len(row_offsets) - 1):
        nonzero_count = 0
        # For a row with many elements, finding the nonzero columns afterwards is faster than recording them.
        is_dense = slice_lengths[row_offsets[row] : row_offsets[row + 1]].sum() > column_count
        for slice_index in range(row_offsets[row], row_offsets[row + 1]):
            start = slice_starts[slice_index]
            for index in range(start, start + slice_lengths[slice_index]):
                column = np.uint32(columns[np.uint64(index)])  # Unsigned indices need no wraparound check.
                if not is_dense:
                    # A branch-free append: the write is overwritten unless the column is new in this row.
                    nonzero_columns[np.uint64(nonzero_count)] = column
                    nonzero_count += row_counts[column] == 0
                row_counts[column] += 1
        for dense_column in range(column_count if is_dense else 0):
            nonzero_columns[np.uint64(nonzero_count)] = dense_column
            nonzero_count += row_counts[dense_column] > 0
        for nonzero_column in nonzero_columns[:nonzero_count]:
            if row_counts[nonzero_column] >= min_count:
                data.append(row_counts[nonzero_column])
                indices.append(nonzero_column)
            row_counts[nonzero_column] = 0
        indptr[row + 1] = len(indices)
    return np.array(data), np.array(indices), indptr
