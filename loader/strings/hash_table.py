"""A compiled hash table of UTF-8 strings, which assigns ids without creating a Python object for each."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

_NEWLINE = ord("\n")
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_HASH_MIXER = np.uint64(0x9E3779B97F4A7C15)
_ID_MASK = (1 << 32) - 1
_EMPTY_SLOT = -1


class SpanHashTable:
    """Assigns consecutive ids to distinct byte strings without a newline, in order of first occurrence."""

    def __init__(self) -> None:
        self._count = 0
        # String i is `_pool[_offsets[i]:_offsets[i + 1]]`, with a newline after it.
        self._pool = np.empty(0, np.uint8)
        self._offsets = np.zeros(1, np.int64)
        # Open addressing with linear probing. A slot holds a 31-bit hash above a 32-bit id.
        self._slots = np.full(1, _EMPTY_SLOT, np.int64)

    def add_spans(
        self, data: NDArray[np.uint8], starts: NDArray[np.int64], ends: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], list[str]]:
        """Return the id of each of the disjoint spans `data[start:end]`, and the strings that are new."""
        pool_size = int(self._offsets[self._count])
        self._reserve(self._count + len(starts), pool_size + len(data) + len(starts))
        ids, self._count = _insert_spans(
            data, starts, ends, self._slots, self._pool, self._offsets, self._count
        )
        new_text = str(self._pool[pool_size : self._offsets[self._count]].data, "utf-8", "surrogatepass")
        return ids, new_text.split("\n")[:-1]

    def _reserve(self, string_count: int, byte_count: int) -> None:
        self._pool = _grow_array(self._pool, byte_count)
        self._offsets = _grow_array(self._offsets, string_count + 1)
        if 3 * string_count > 2 * len(self._slots):
            self._slots = _rehash_slots(self._slots, 1 << (2 * string_count).bit_length())


def _grow_array[T: np.generic](array: NDArray[T], min_length: int) -> NDArray[T]:
    if len(array) >= min_length:
        return array
    grown_array = np.empty(2 * min_length, array.dtype)
    grown_array[: len(array)] = array
    return grown_array


@njit(cache=True, nogil=True)
def find_field_spans(
    data: NDArray[np.uint8], separator: int, column: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the start and end of each field that `separator` or a newline terminates.

    If `column` is not negative, only the field with that index in each line is returned.
    """
    ends = np.empty(len(data) + 1, np.int64)
    ends[0] = -1
    count = 0
    for index in range(len(data)):  # A branch-free append, since field lengths are unpredictable.
        ends[count + 1] = index
        count += (data[index] == separator) | (data[index] == _NEWLINE)
    if column < 0:
        return ends[:count] + 1, ends[1 : count + 1].copy()
    fields = np.empty(count, np.int64)
    line_count = first_field = 0
    for field in range(count):
        if data[ends[field + 1]] == _NEWLINE:
            fields[line_count] = min(first_field + column, field)
            line_count += 1
            first_field = field + 1
    return ends[fields[:line_count]] + 1, ends[fields[:line_count] + 1]


@njit(cache=True, nogil=True)
def _insert_spans(
    data: NDArray[np.uint8],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    slots: NDArray[np.int64],
    pool: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    count: int,
) -> tuple[NDArray[np.int32], int]:
    """Return the spans' ids and the new string count. Unsigned indices avoid numba's wraparound checks."""
    ids = np.empty(len(starts), np.int32)
    for span in range(len(starts)):
        state = _FNV_OFFSET
        for index in range(starts[span], ends[span]):
            state = (state ^ data[np.uint64(index)]) * _FNV_PRIME
        ids[span] = state * _HASH_MIXER >> np.uint64(33)
    mask = len(slots) - 1
    # These loads are independent, so their cache misses overlap, and the next loop finds the slots cached.
    first_entries = slots[ids & mask]
    for span in range(len(starts)):
        start, length, hash_code = starts[span], ends[span] - starts[span], np.int64(ids[span])
        slot = hash_code & mask
        entry = slots[slot] if first_entries[span] == _EMPTY_SLOT else first_entries[span]
        while entry != _EMPTY_SLOT:
            offset = offsets[entry & _ID_MASK] if entry >> 32 == hash_code else -1
            if offset >= 0 and offsets[(entry & _ID_MASK) + 1] - offset == length + 1:
                index = 0
                while index < length and pool[np.uint64(offset + index)] == data[np.uint64(start + index)]:
                    index += 1
                if index == length:
                    break
            slot = slot + 1 & mask
            entry = slots[slot]
        if entry == _EMPTY_SLOT:
            entry = slots[slot] = hash_code << 32 | count
            offset = offsets[count]
            for index in range(length):
                pool[np.uint64(offset + index)] = data[np.uint64(start + index)]
            pool[offset + length] = _NEWLINE
            count += 1
            offsets[count] = offset + length + 1
        ids[span] = entry & _ID_MASK
    return ids, count


@njit(cache=True, nogil=True)
def _rehash_slots(slots: NDArray[np.int64], slot_count: int) -> NDArray[np.int64]:
    new_slots = np.full(slot_count, _EMPTY_SLOT, np.int64)
    for entry in slots:
        if entry != _EMPTY_SLOT:
            slot = entry >> 32 & slot_count - 1
            while new_slots[slot] != _EMPTY_SLOT:
                slot = slot + 1 & slot_count - 1
            new_slots[slot] = entry
    return new_slots
