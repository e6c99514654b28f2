"""Which occurrences of which words are encoded, within a budget of tokens."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.budget import (
    estimate_ambiguity,
    find_strata,
    order_by_variety,
    select_segments,
)
from sensegraph.graph.counting import TokenizedCorpus
from sensegraph.loader.counting.context_features import extract_windows
from sensegraph.loader.counting.lexemes import LexemeSample, build_lexeme_mask
from sensegraph.loader.counting.sampling import hash_token_ranges
from sensegraph.loader.counting.segments import split_into_segments
from sensegraph.loader.tokens import COUNTED_POS
from sensegraph.utils.ragged import gather_ranges, group_indices

#: A lexeme's sample is drawn from a uniform pool that is this many times as large.
POOL_FACTOR = 4
#: A word with fewer encoded occurrences than this, out of more, counts as not encoded.
MIN_SAMPLE_SIZE = 40

# Below about 80 occurrences, a word's second sense is often missed.
_QUOTA = 100
# The useful occurrences per encoded token that the greedy selection achieves.
_OCCURRENCES_PER_TOKEN = 0.33
_MAX_TARGET_BUDGET_FRACTION = 0.5
_NAME_PRIORITY = 0.1
_STRATUM_RADIUS = 8


class Selection(NamedTuple):
    """`samples[word_id]` has the token indices of each of the word's lexemes, in the order of its pools."""

    samples: dict[int, list[NDArray[np.int64]]]
    token_count: int


class OccurrenceSelector:
    """`pools` has a uniform sample of each lexeme of each word. The result depends only on the arguments."""

    def __init__(self, corpus: TokenizedCorpus, pools: list[list[LexemeSample]], max_contexts: int) -> None:
        self._tokens, _, self._vocabulary = corpus
        self._pools = pools
        self._max_contexts = max_contexts
        self.segments = split_into_segments(self._tokens.context_offsets)
        self._frequencies = self._vocabulary.counts / self._vocabulary.counts.sum()

    def select_words(self, word_ids: Collection[int], budget: float) -> Selection:
        """Sample the same number of occurrences of every lexeme: `max_contexts`, if `budget` allows it.

        If even `MIN_SAMPLE_SIZE` occurrences exceed `budget`, the least frequent words are omitted.
        """
        ordered_pools = {
            word_id: [self._order_pool(pool) for pool in self._pools[word_id]]
            for word_id in sorted(word_ids, key=lambda word_id: -self._vocabulary.counts[word_id])
        }
        sample_size = self._max_contexts
        while True:
            samples = {
                word_id: [pool[:sample_size] for pool in pools] for word_id, pools in ordered_pools.items()
            }
            token_count = self.count_tokens(self._find_segments(samples))
            if token_count <= budget:
                return Selection(samples, token_count)
            if sample_size > MIN_SAMPLE_SIZE:
                sample_size = max(int(sample_size * budget / token_count), MIN_SAMPLE_SIZE)
            else:
                word_count = int(len(ordered_pools) * budget / token_count)
                ordered_pools = dict(itertools.islice(ordered_pools.items(), word_count))

    def select_vocabulary(
        self, target_ids: Collection[int], neighbors: list[NDArray[np.int32]], budget: int
    ) -> Selection:
        """Spend `budget` on the targets, and then on the words that are likeliest to be ambiguous."""
        target_selection = self.select_words(target_ids, _MAX_TARGET_BUDGET_FRACTION * budget)
        target_segments = self._find_segments(target_selection.samples)
        remaining_budget = budget - target_selection.token_count
        quotas = np.minimum(self._vocabulary.counts, _QUOTA)
        quotas[list(target_selection.samples)] = 0
        quotas -= np.bincount(self._list_word_tokens(target_segments)[1], minlength=len(quotas))
        needs = self._compute_needs(quotas.clip(min=0), target_ids, neighbors, remaining_budget)
        hashes = hash_token_ranges(self._tokens, self.segments.offsets)
        candidates = np.argsort(hashes)
        is_selected = select_segments(
            self._tokens.type_ids,
            self._vocabulary.type_to_word,
            self.segments.offsets,
            self._compute_costs(np.arange(len(hashes))),
            candidates[~np.isin(candidates, target_segments)],
            self._vocabulary.counts**-0.5,
            needs,
            remaining_budget,
        )
        is_selected[target_segments] = True
        segment_indices = candidates[is_selected[candidates]]
        samples = self._collect_samples(segment_indices) | target_selection.samples
        return Selection(samples, self.count_tokens(segment_indices))

    def compute_weights(self, pool: LexemeSample, token_indices: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return weights of the sampled occurrences that undo the bias of their selection, and sum to 1."""
        if np.isin(pool.token_indices, token_indices).all():
            return np.full(len(token_indices), 1 / len(token_indices))
        pool_size = len(pool.token_indices)
        all_strata = self._find_strata(np.concatenate([pool.token_indices, token_indices]))
        strata = np.unique(all_strata, return_inverse=True)[1]
        pool_counts = np.bincount(strata[:pool_size], minlength=strata.max() + 1)[strata[pool_size:]]
        weights = (pool_counts + 1) / (np.bincount(strata[pool_size:])[strata[pool_size:]] + 1)
        return weights / weights.sum()

    def count_tokens(self, segment_indices: NDArray[np.int64]) -> int:
        return int(self._compute_costs(segment_indices).sum())

    def _compute_costs(self, segment_indices: NDArray[np.int64]) -> NDArray[np.int64]:
        """Count as a load does, without punctuation, so that a budget is comparable to a corpus's size."""
        is_counted = self._tokens.build_pos_mask(COUNTED_POS)
        costs = np.empty(len(segment_indices), np.int64)
        for start in range(0, len(costs), 100_000):
            batch = slice(start, start + 100_000)
            token_indices, offsets = gather_ranges(self.segments.offsets, segment_indices[batch])
            costs[batch] = np.add.reduceat(
                is_counted[self._tokens.type_ids[token_indices]], offsets[:-1], dtype=np.int64
            )
        return costs

    def _order_pool(self, pool: LexemeSample) -> NDArray[np.int64]:
        """Put the targets of instances first, and then the other occurrences by variety."""
        token_indices = pool.token_indices
        if len(token_indices) <= self._max_contexts:
            return token_indices
        token_indices = token_indices[order_by_variety(self._find_strata(token_indices))]
        return token_indices[np.argsort(~np.isin(token_indices, self._tokens.target_indices), kind="stable")]

    def _find_strata(self, token_indices: NDArray[np.int64]) -> NDArray[np.int64]:
        windows = extract_windows(self._tokens, self._vocabulary.type_to_word, token_indices, _STRATUM_RADIUS)
        windows[windows == windows[0, _STRATUM_RADIUS]] = -1
        return find_strata(windows, self._frequencies)

    def _find_segments(self, samples: dict[int, list[NDArray[np.int64]]]) -> NDArray[np.int64]:
        arrays = [sample for word_samples in samples.values() for sample in word_samples]
        return np.unique(self.segments.get_segment_indices(np.concatenate([np.zeros(0, np.int64), *arrays])))

    def _compute_needs(
        self,
        quotas: NDArray[np.int64],
        target_ids: Collection[int],
        neighbors: list[NDArray[np.int32]],
        budget: int,
    ) -> NDArray[np.int64]:
        """Keep the `quotas` of as many words as `budget` can serve. A capitalised word is mostly a name."""
        counts = self._vocabulary.counts
        is_name = np.array([name != name.lower() for name in self._vocabulary.names])
        priorities = estimate_ambiguity(neighbors, counts) * np.where(is_name, _NAME_PRIORITY, 1)
        priorities[list(target_ids)] = np.inf
        ranked_ids = np.argsort(-priorities, kind="stable")
        quotas = quotas[ranked_ids]
        needs = np.zeros(len(counts), np.int64)
        needs[ranked_ids] = quotas * (np.cumsum(quotas) - quotas <= _OCCURRENCES_PER_TOKEN * budget)
        return needs

    def _list_word_tokens(
        self, segment_indices: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Return the segments' tokens that belong to a word of the vocabulary, and their word ids."""
        token_indices, _ = gather_ranges(self.segments.offsets, segment_indices)
        word_ids = self._vocabulary.type_to_word[self._tokens.type_ids[token_indices]]
        return token_indices[word_ids >= 0], word_ids[word_ids >= 0]

    def _collect_samples(self, segment_indices: NDArray[np.int64]) -> dict[int, list[NDArray[np.int64]]]:
        """Return the samples of the words that have enough occurrences in the segments."""
        token_indices, word_ids = self._list_word_tokens(segment_indices)
        return {
            word_id: [
                word_tokens[build_lexeme_mask(self._tokens, word_tokens, pool.pos)][: self._max_contexts]
                for pool in self._pools[word_id]
            ]
            for word_id, rows in group_indices(word_ids)
            if len(word_tokens := token_indices[rows])
            >= min(MIN_SAMPLE_SIZE, self._vocabulary.counts[word_id])
        }
