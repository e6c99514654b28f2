"""The pairs of an old and a new set that overlap. A frequent word has thousands of link communities."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.utils.jit import LazyJitFunction
from sensegraph.utils.ragged import compute_lengths, compute_list_offsets, invert_rows

# In old members times new sets, which bounds the kernel's iteration count.
_MAX_INTERPRETED_WORK = 5_000_000


class Overlaps(NamedTuple):
    """Pair i is old set `rows[i]` and new set `columns[i]`, in row-major order. All are (pair_count,)."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    shared_counts: NDArray[np.float32]
    old_sizes: NDArray[np.float32]
    new_sizes: NDArray[np.float32]


def find_overlaps(
    old_sets: Sequence[Collection[str]], new_sets: Sequence[Collection[str]], excluded_member: str
) -> Overlaps:
    """Return the pairs that share more than a third of the smaller set, not counting `excluded_member`."""
    member_to_id = defaultdict(itertools.count(1).__next__, {excluded_member: 0})
    old_ids, old_offsets = _encode_sets(old_sets, member_to_id)
    new_ids, new_offsets = _encode_sets(new_sets, member_to_id)
    old_sizes, new_sizes = (
        compute_lengths(offsets).astype(np.int32) for offsets in (old_offsets, new_offsets)
    )
    counts = np.zeros((len(old_sets), len(new_sets)), np.int32)
    count_shared = _COUNT_SHARED_KERNEL.select_implementation(len(old_ids) * len(new_sets))
    count_shared(counts, old_ids, old_offsets, *invert_rows(new_ids, new_offsets, len(member_to_id)))
    is_overlap = (counts > old_sizes[:, None] // 3) | (counts > new_sizes // 3)
    rows, columns = np.divmod(np.flatnonzero(is_overlap), len(new_sets))
    values = np.array([counts[rows, columns], old_sizes[rows], new_sizes[columns]], np.float32)
    return Overlaps(rows, columns, *values)


def _encode_sets(
    sets: Sequence[Collection[str]], member_to_id: defaultdict[str, int]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Return the ragged array of member ids, without the id 0."""
    offsets = compute_list_offsets(sets)
    ids = np.fromiter(map(member_to_id.__getitem__, itertools.chain(*sets)), np.int32, offsets[-1])
    retained_indices = np.flatnonzero(ids)
    return ids[retained_indices], retained_indices.searchsorted(offsets)


def _count_shared(
    counts: NDArray[np.int32],
    old_ids: NDArray[np.int32],
    old_offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    column_offsets: NDArray[np.int64],
) -> None:
    for row in range(len(counts)):
        for member_id in old_ids[old_offsets[row] : old_offsets[row + 1]]:
            for column in columns[column_offsets[member_id] : column_offsets[member_id + 1]]:
                counts[row, column] += 1


_COUNT_SHARED_KERNEL = LazyJitFunction(_count_shared, _MAX_INTERPRETED_WORK)
