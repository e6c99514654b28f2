"""The collocates of a lexeme's occurrences: counting them by cluster, and ranking them."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

#: A collocate that occurs once ranks below those that recur.
SINGLETON_PENALTY = 1e-3


class Collocates(NamedTuple):
    """A binary matrix in COO form: occurrence `occurrence_indices[i]` has `word_ids[word_indices[i]]`.

    `word_ids` is ascending.
    """

    word_ids: NDArray[np.intp]
    occurrence_indices: NDArray[np.int32]
    word_indices: NDArray[np.int32]

    def count_by_cluster(self, labels: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return (cluster_count, collocate_count): how many occurrences of a cluster have a collocate."""
        counts = np.zeros((labels.max() + 1, len(self.word_ids)), np.float32)
        _add_counts(counts, labels, self.occurrence_indices, self.word_indices)
        return counts


def find_collocates(windows: NDArray[np.int32], radius: int, target_id: int, word_count: int) -> Collocates:
    """Collect the ids below `word_count`, except `target_id`, within `radius` of each window's centre."""
    last_rows = np.full(word_count + 1, -1, np.int32)
    entries = np.empty((2, len(windows) * (2 * radius + 1)), np.int32)
    entry_count = _list_entries(windows, radius, target_id, last_rows, entries[0], entries[1])
    word_ids = np.flatnonzero(last_rows[:word_count] >= 0)
    id_to_index = np.empty(word_count, np.int32)
    id_to_index[word_ids] = np.arange(len(word_ids))
    return Collocates(word_ids, entries[0, :entry_count], id_to_index.take(entries[1, :entry_count]))


@register_jitable
def compute_local_mutual_information(
    counts: NDArray[np.float32], total_count: float, surprisal: NDArray[np.float32]
) -> NDArray[np.floating]:
    """Return count × PMI, for words that occur `counts` times among `total_count` collocates."""
    return counts * (np.log(np.maximum(counts, 1e-9) / max(total_count, 1)) + surprisal)


def select_keywords(
    counts: NDArray[np.float32], surprisal: NDArray[np.float32], keyword_count: int
) -> list[list[int]]:
    """Return the best columns of each row of `counts` (cluster_count, collocate_count), in descending order.

    A keyword is frequent in its cluster, relative both to the corpus and to the other clusters.
    """
    top_scores = np.zeros((len(counts), keyword_count))
    top_columns = np.full(top_scores.shape, -1)
    _rank_keywords(counts, counts.sum(axis=1), counts.sum(axis=0), surprisal, top_scores, top_columns)
    return [[column for column in columns if column >= 0] for columns in top_columns.tolist()]


@njit(cache=True, nogil=True)
def _list_entries(
    windows: NDArray[np.int32],
    radius: int,
    target_id: int,
    last_rows: NDArray[np.int32],
    rows: NDArray[np.int32],
    word_ids: NDArray[np.int32],
) -> int:
    """Write the distinct (row, word id) pairs, and return their count.

    `last_rows` receives the last row of each collocate. Its last element stands for all other features.
    """
    ignored_id = len(last_rows) - 1
    first_column = windows.shape[1] // 2 - radius
    entry_count = 0
    for row in range(len(windows)):
        for column in range(first_column, first_column + 2 * radius + 1):
            feature_id = windows[row, column]
            is_word = (feature_id >= 0) & (feature_id < ignored_id) & (feature_id != target_id)
            word_id = feature_id if is_word else ignored_id
            # A branch-free append: the entry is overwritten unless the word is new in this row.
            rows[entry_count] = row
            word_ids[entry_count] = word_id
            entry_count += is_word & (last_rows[word_id] != row)
            last_rows[word_id] = row
    return entry_count


@njit(cache=True, nogil=True)
def _add_counts(
    counts: NDArray[np.float32], labels: NDArray[np.intp], rows: NDArray[np.int32], columns: NDArray[np.int32]
) -> None:
    for i in range(len(rows)):
        counts[labels[rows[i]], columns[i]] += 1


@njit(cache=True, nogil=True)
def _rank_keywords(
    counts: NDArray[np.float32],
    row_totals: NDArray[np.float32],
    column_totals: NDArray[np.float32],
    surprisal: NDArray[np.float32],
    top_scores: NDArray[np.float64],
    top_columns: NDArray[np.int64],
) -> None:
    """Insert each positive score into its row of `top_scores`, after any equal one."""
    for row in range(len(counts)):
        for column in range(counts.shape[1]):
            count = counts[row, column]
            weight = count / column_totals[column] * (1 if count > 1 else SINGLETON_PENALTY)
            # PMI is at most the surprisal, so this bound avoids most logarithms.
            if weight * count * surprisal[column] <= top_scores[row, -1]:
                continue
            score = weight * compute_local_mutual_information(count, row_totals[row], surprisal[column])
            rank = top_scores.shape[1] - 1
            if score > top_scores[row, rank]:
                while rank and score > top_scores[row, rank - 1]:
                    top_scores[row, rank] = top_scores[row, rank - 1]
                    top_columns[row, rank] = top_columns[row, rank - 1]
                    rank -= 1
                top_scores[row, rank] = score
                top_columns[row, rank] = column
