"""Detection of stored passages that duplicate those of another file, and are excluded from the counts.

The result depends only on the current sources, so removing a source is equivalent to never loading it.
docs/guides/corpus.md states the rule.
"""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from sensegraph.loader.storage.passage_table import PassageRows
from sensegraph.utils.ragged import group_indices

#: Files that share fewer characters, such as equal short answers, are never copies of each other.
MIN_SHARED_CHARS = 256
# The minimum proportion of the smaller file's characters that must also be in the larger file.
_MIN_OVERLAP = 0.9
_MIN_OVERLAP_WITH_SAME_NAME = 0.5
# A file is compared only with the largest files that contain its passages, so that the time is linear.
_MAX_FILES_PER_PASSAGE = 4
_MAX_CANDIDATE_COUNT = 8
_RECORD_GROUP = -1


class CorpusFile(NamedTuple):
    """A file, stream or archive member. `path` is "" for a stream, and `content_digest` if it is unknown."""

    path: str
    content_digest: str


class _DistinctPassages(NamedTuple):
    """The distinct (file, passage identity) pairs, sorted by identity and then by descending file size."""

    file_ids: NDArray[np.int64]
    identity_ids: NDArray[np.int64]
    char_counts: NDArray[np.int64]


def find_duplicates(
    rows: PassageRows, file_ids: NDArray[np.int64], files: Sequence[CorpusFile]
) -> NDArray[np.bool]:
    """Return the (passage_count,) mask of the duplicate passages.

    `file_ids` index `files`, which are ordered oldest first. Of equal passages, the oldest is retained.
    """
    is_duplicate = _find_exact_copies(rows, file_ids, files)[file_ids]
    indices = np.flatnonzero(~is_duplicate)
    _, identity_ids, identity_counts = np.unique(
        rows["identity_hash"][indices], return_inverse=True, return_counts=True
    )
    is_record = rows["is_record"][indices]
    file_groups = _group_overlapping_files(
        file_ids[indices][~is_record],
        identity_ids[~is_record],
        rows["char_count"][indices][~is_record],
        files,
    )
    groups = np.where(is_record, _RECORD_GROUP, file_groups[file_ids[indices]])
    is_repeated = identity_counts[identity_ids] > 1
    indices = indices[is_repeated]
    is_duplicate[indices] = _find_repeats(groups[is_repeated], identity_ids[is_repeated], file_ids[indices])
    return is_duplicate


def _find_exact_copies(
    rows: PassageRows, file_ids: NDArray[np.int64], files: Sequence[CorpusFile]
) -> NDArray[np.bool]:
    """Return a mask over `files`. A copy may be wrapped differently, and so share no passage."""
    char_counts = np.bincount(file_ids, rows["char_count"], len(files))
    is_copy = np.zeros(len(files), bool)
    earlier_digests: set[str] = set()
    for file_id, file in enumerate(files):
        if file.content_digest and char_counts[file_id] >= MIN_SHARED_CHARS:
            is_copy[file_id] = file.content_digest in earlier_digests
            earlier_digests.add(file.content_digest)
    return is_copy


def _find_repeats(
    groups: NDArray[np.int64], identity_ids: NDArray[np.int64], file_ids: NDArray[np.int64]
) -> NDArray[np.bool]:
    """Within a group, a passage is retained as many times as its maximum count in a single file."""
    ordinals = _count_preceding_duplicates(identity_ids, file_ids)
    age_order = np.argsort(file_ids, kind="stable")
    is_repeat = np.empty(len(groups), bool)
    is_repeat[age_order] = (
        _count_preceding_duplicates(groups[age_order], identity_ids[age_order], ordinals[age_order]) > 0
    )
    return is_repeat


def _count_preceding_duplicates(*columns: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return, for each row of `columns`, the number of equal rows before it."""
    order = np.lexsort(columns)
    sorted_indices = np.arange(len(order))
    is_first = np.any([np.diff(column[order], prepend=-2) != 0 for column in columns], axis=0)
    ordinals = np.empty(len(order), np.int64)
    ordinals[order] = sorted_indices - np.maximum.accumulate(sorted_indices * is_first)
    return ordinals


def _group_overlapping_files(
    file_ids: NDArray[np.int64],
    identity_ids: NDArray[np.int64],
    char_counts: NDArray[np.int32],
    files: Sequence[CorpusFile],
) -> NDArray[np.int64]:
    """Return a group id for each file. Copies, and copies of copies, are in one group."""
    is_distinct = _count_preceding_duplicates(identity_ids, file_ids) == 0
    file_ids, identity_ids, char_counts = (
        file_ids[is_distinct],
        identity_ids[is_distinct],
        char_counts[is_distinct],
    )
    file_sizes = np.bincount(file_ids, char_counts, len(files))
    shared_indices = np.flatnonzero(np.bincount(identity_ids)[identity_ids] > 1)
    shared_indices = shared_indices[
        np.lexsort(
            (file_ids[shared_indices], -file_sizes[file_ids[shared_indices]], identity_ids[shared_indices])
        )
    ]
    passages = _DistinctPassages(
        file_ids[shared_indices], identity_ids[shared_indices], char_counts[shared_indices].astype(np.int64)
    )
    if not (pairs := list(_find_copy_pairs(passages, file_sizes, files))):
        return np.arange(len(files))
    adjacency = sparse.coo_array((np.ones(len(pairs)), np.array(pairs).T), shape=(len(files), len(files)))
    return connected_components(adjacency, directed=False)[1].astype(np.int64)


def _find_copy_pairs(
    passages: _DistinctPassages, file_sizes: NDArray[np.floating], files: Sequence[CorpusFile]
) -> Iterator[tuple[int, int]]:
    """Yield (file, a file at least as large that it copies). `passages` are those of several files."""
    ranks = _count_preceding_duplicates(passages.identity_ids)
    is_top_ranked = ranks < _MAX_FILES_PER_PASSAGE
    largest_file_ids = np.full((passages.identity_ids.max(initial=0) + 1, _MAX_FILES_PER_PASSAGE), -1)
    largest_file_ids[passages.identity_ids[is_top_ranked], ranks[is_top_ranked]] = passages.file_ids[
        is_top_ranked
    ]
    rows_by_file = dict(group_indices(passages.file_ids))
    for file_id, rows in rows_by_file.items():
        identity_ids, char_counts = passages.identity_ids[rows], passages.char_counts[rows]
        if char_counts.sum() < max(MIN_SHARED_CHARS, _MIN_OVERLAP_WITH_SAME_NAME * file_sizes[file_id]):
            continue
        for other_id in _select_candidates(largest_file_ids[identity_ids], char_counts, file_id):
            min_char_count = max(
                MIN_SHARED_CHARS, _get_min_overlap(files[file_id], files[other_id]) * file_sizes[file_id]
            )
            if char_counts.sum() >= min_char_count:
                is_shared = _is_in_sorted(identity_ids, passages.identity_ids, rows_by_file[other_id])
                if char_counts[is_shared].sum() >= min_char_count:
                    yield file_id, other_id


def _select_candidates(
    containing_file_ids: NDArray[np.int64], char_counts: NDArray[np.int64], file_id: int
) -> list[int]:
    """Return the other files that contain most of a file's text. The arrays have one row per passage."""
    is_other = (containing_file_ids >= 0) & (containing_file_ids != file_id)
    other_ids, inverse = np.unique(containing_file_ids[is_other], return_inverse=True)
    shared_counts = np.bincount(inverse, char_counts[is_other.nonzero()[0]])
    return other_ids[np.argsort(-shared_counts, kind="stable")[:_MAX_CANDIDATE_COUNT]].tolist()


def _is_in_sorted(
    values: NDArray[np.int64], sorted_values: NDArray[np.int64], rows: NDArray[np.int64]
) -> NDArray[np.bool]:
    """Return whether each value is in `sorted_values[rows]`, in time that does not grow with `rows`."""
    first_rows = sorted_values.searchsorted(values)
    next_rows = rows[rows.searchsorted(first_rows).clip(max=len(rows) - 1)]
    return sorted_values[next_rows] == values


def _get_min_overlap(first: CorpusFile, second: CorpusFile) -> float:
    has_same_name = first.path and PurePath(first.path).name == PurePath(second.path).name
    return _MIN_OVERLAP_WITH_SAME_NAME if has_same_name else _MIN_OVERLAP
