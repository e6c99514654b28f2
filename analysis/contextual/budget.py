"""Choosing what to encode when the corpus exceeds the budget."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

_NEIGHBOR_COUNT = 20
_MIN_CUE_COUNT = 5
_MAX_CUE_COUNT = 30
# The threshold of the greedy selection falls by this factor in each pass.
_THRESHOLD_DECAY = 0.8
_MAX_PASS_COUNT = 60


def rank_neighbors(adjacency: sparse.csr_array, counts: NDArray[np.int64]) -> list[NDArray[np.int32]]:
    """Return each word's strongest neighbours in the symmetric co-occurrence matrix, by Dice coefficient."""
    neighbors = []
    for word_id, count in enumerate(counts.tolist()):
        edges = slice(adjacency.indptr[word_id], adjacency.indptr[word_id + 1])
        neighbor_ids = adjacency.indices[edges]
        scores = adjacency.data[edges] / (count + counts[neighbor_ids])
        neighbors.append(neighbor_ids[np.argsort(-scores, kind="stable")[:_NEIGHBOR_COUNT]])
    return neighbors


def estimate_ambiguity(neighbors: list[NDArray[np.int32]], counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Score each word by its frequency, and by how few of its neighbours are each other's neighbours.

    The number of senses grows with frequency (Zipf 1945), and a word that joins unrelated groups of words has
    a low clustering coefficient (Dorow et al. 2005).
    """
    offsets = np.cumsum([0, *map(len, neighbors)])
    graph = sparse.csr_array((np.ones(offsets[-1]), np.concatenate(neighbors), offsets), (len(counts),) * 2)
    triangle_counts = ((graph @ graph.maximum(graph.T)) * graph).sum(axis=1)
    degrees = np.diff(offsets)
    return counts * (1 - triangle_counts / np.maximum(degrees * (degrees - 1), 1)) ** 3


def find_strata(windows: NDArray[np.int32], word_frequencies: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the strongest collocate in each of a word's `windows` (n, width) of word ids, or -1 for none."""
    word_ids, inverse, counts = np.unique(windows, return_inverse=True, return_counts=True)
    scores = counts * np.log(counts / (windows.size * word_frequencies[word_ids]))
    scores[(counts < _MIN_CUE_COUNT) | (word_ids < 0)] = 0
    scores[np.argsort(-scores, kind="stable")[_MAX_CUE_COUNT:]] = 0
    window_scores = scores[inverse]
    best_ids = windows[np.arange(len(windows)), window_scores.argmax(axis=1)]
    return np.where(window_scores.max(axis=1) > 0, best_ids, -1).astype(np.int64)


def order_by_variety(strata: NDArray[np.int64]) -> NDArray[np.intp]:
    """Order randomly sorted occurrences so that a prefix has a stratum in proportion to its size's root.

    The occurrences without a collocate are where rare senses are, so they are not thinned.
    """
    order = np.argsort(strata, kind="stable")
    _, starts, inverse, sizes = np.unique(
        strata[order], return_index=True, return_inverse=True, return_counts=True
    )
    rates = np.where(strata[order] < 0, 1, np.minimum(1, np.sqrt(0.02 * len(strata) / sizes[inverse])))
    priorities = np.empty(len(strata))
    priorities[order] = (np.arange(len(strata)) - starts[inverse] + 0.5) / sizes[inverse] / rates
    return np.argsort(priorities, kind="stable")


@njit(cache=True)
def select_segments(
    type_ids: NDArray[np.int32],
    type_to_word: NDArray[np.int32],
    offsets: NDArray[np.int64],
    costs: NDArray[np.int64],
    candidates: NDArray[np.int64],
    prices: NDArray[np.floating],
    needs: NDArray[np.int64],
    budget: int,
) -> NDArray[np.bool]:
    """Greedily select the `candidates` that meet the most `needs` per cost, and return a mask of segments.

    An occurrence is worth its word's price while that word needs more. `needs` is decremented in place.
    Each pass takes the segments above a falling threshold (Badanidiyuru and Vondrák 2014). A segment's gain
    never rises, so its last gain is a bound that skips most of the work.
    """
    is_selected = np.zeros(len(costs), np.bool_)
    bounds = np.full(len(candidates), np.inf)
    for pass_index in range(_MAX_PASS_COUNT):
        threshold = prices.max() * _THRESHOLD_DECAY**pass_index
        for index in range(len(candidates)):
            segment = candidates[index]
            if bounds[index] < threshold or costs[segment] > budget:
                continue
            gain = 0.0
            previous_word = -1
            for token in range(offsets[segment], offsets[segment + 1]):
                word = type_to_word[type_ids[token]]
                if word >= 0 and word != previous_word and needs[word] > 0:
                    gain += prices[word]
                    previous_word = word
            bounds[index] = gain / max(costs[segment], 16)
            if bounds[index] >= threshold:
                is_selected[segment] = True
                bounds[index] = 0
                budget -= costs[segment]
                for token in range(offsets[segment], offsets[segment + 1]):
                    word = type_to_word[type_ids[token]]
                    if word >= 0:
                        needs[word] -= 1
    return is_selected
