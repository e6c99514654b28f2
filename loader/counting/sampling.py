"""Bottom-k sampling of occurrences, which depends on the text alone and not on the load order."""

import itertools
import zlib

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sensegraph.loader.tokens import TokenSequence

_PRIORITY_RANGE = 2.0**32


def sample_occurrences(
    tokens: TokenSequence, type_to_group: NDArray[np.integer], group_count: int, max_sample_size: int
) -> list[NDArray[np.int64]]:
    """Return up to `max_sample_size` token indices per group: test-set targets first, then in random order.

    `type_to_group` holds a group id or -1 per token type. A token's priority is a hash of its context and its
    offset in it, and the lowest priorities are selected, so most of a sample persists when the corpus grows.
    """
    token_counts = np.bincount(type_to_group + 1, tokens.type_counts, group_count + 1)[1:]
    # Oversampling by five standard deviations makes too few candidates very improbable.
    expected_count = max_sample_size + 5 * max_sample_size**0.5
    thresholds = np.minimum(1, expected_count / np.maximum(token_counts, 1)) * _PRIORITY_RANGE
    context_hashes = hash_token_ranges(tokens, tokens.context_offsets)
    target_indices = np.append(tokens.target_indices, -1)  # With a sentinel.
    arguments = (
        tokens.type_ids,
        tokens.context_offsets,
        context_hashes,
        type_to_group,
        thresholds,
        target_indices,
    )

    candidate_counts = np.zeros(group_count, np.int64)
    empty_array = np.zeros(0, np.int64)
    _select_by_priority(*arguments, candidate_counts, empty_array, empty_array)
    offsets = np.cumulative_sum(candidate_counts, include_initial=True)
    token_indices = np.empty(offsets[-1], np.int64)
    sort_keys = np.empty(offsets[-1], np.int64)
    _select_by_priority(*arguments, offsets[:-1].copy(), token_indices, sort_keys)

    samples = [token_indices[start:end] for start, end in itertools.pairwise(offsets)]
    for group in np.flatnonzero(candidate_counts).tolist():
        samples[group][:] = samples[group][np.argsort(sort_keys[offsets[group] : offsets[group + 1]])]
    return [sample[:max_sample_size] for sample in samples]


def hash_token_ranges(tokens: TokenSequence, offsets: NDArray[np.int64]) -> NDArray[np.uint64]:
    """Return a distinct hash of the tokens between each two consecutive `offsets`."""
    type_hashes = np.array(
        [zlib.crc32(line.encode(errors="replace")) for line in tokens.type_lines], np.uint64
    )
    hashes = _hash_contexts(tokens.type_ids, offsets, type_hashes)
    _perturb_duplicate_hashes(hashes)
    return hashes


def _perturb_duplicate_hashes(hashes: NDArray[np.uint64]) -> None:
    """Make equal hashes distinct in place. Otherwise duplicate contexts would be sampled all or none."""
    order = np.argsort(hashes)
    sorted_hashes = hashes[order]
    duplicate_indices = np.flatnonzero(sorted_hashes[1:] == sorted_hashes[:-1]) + 1
    duplicate_ranks = duplicate_indices - np.searchsorted(sorted_hashes, sorted_hashes[duplicate_indices])
    hashes[order[duplicate_indices]] += duplicate_ranks.astype(np.uint64) << 16


@njit(cache=True)
def _mix_bits(value: np.uint64) -> np.uint64:
    """Apply the finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@njit(cache=True, nogil=True)
def _hash_contexts(
    type_ids: NDArray[np.int32], context_offsets: NDArray[np.int64], type_hashes: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    hashes = np.zeros(len(context_offsets) - 1, np.uint64)
    for context in range(len(hashes)):
        for token in range(context_offsets[context], context_offsets[context + 1]):
            hashes[context] = _mix_bits(hashes[context] + type_hashes[type_ids[token]])
    return hashes


@njit(cache=True, nogil=True)
def _select_by_priority(
    type_ids: NDArray[np.int32],
    context_offsets: NDArray[np.int64],
    context_hashes: NDArray[np.uint64],
    type_to_group: NDArray[np.integer],
    thresholds: NDArray[np.float64],
    target_indices: NDArray[np.int64],
    write_indices: NDArray[np.int64],
    token_indices: NDArray[np.int64],
    sort_keys: NDArray[np.int64],
) -> None:
    """Write the targets and the tokens with a priority below their group's threshold to `token_indices`.

    Group g is written from `write_indices[g]`, which is advanced. If `token_indices` is empty, the call only
    counts. `sort_keys` order the targets first, and then by priority.
    """
    next_target = 0
    for context in range(len(context_hashes)):
        for token in range(context_offsets[context], context_offsets[context + 1]):
            is_target = token == target_indices[next_target]
            next_target += is_target
            group = np.int64(type_to_group[type_ids[token]])
            if group >= 0:
                token_hash = _mix_bits(context_hashes[context] + np.uint64(token - context_offsets[context]))
                priority = np.int64(token_hash >> np.uint64(32))
                if is_target or priority < thresholds[group]:
                    if len(token_indices):
                        token_indices[write_indices[group]] = token
                        sort_keys[write_indices[group]] = np.int64(not is_target) << 32 | priority
                    write_indices[group] += 1
