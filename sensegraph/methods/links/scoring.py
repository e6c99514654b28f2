"""Scoring contexts against stored link communities."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.links.scoring import CommunityIndex, Targets, build_community_index, score_candidates
from sensegraph.core.senses import Sense
from sensegraph.methods.base import ScoringBatch
from sensegraph.methods.source import SenseSource
from sensegraph.utils.ragged import compute_lengths, compute_list_offsets


class CommunityScorer:
    """The SenseScorer of the method `links`. It caches the members of every community that it reads."""

    def __init__(self, source: SenseSource) -> None:
        self._source = source
        # A word that is in no cached community has an id too, since it counts towards a context's size.
        self._key_to_id: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        self._member_arrays: list[NDArray[np.integer]] = []
        self._community_indices: dict[int, int] = {}
        self._candidates: dict[Sense, NDArray[np.int64]] = {}  # By the first sense of a candidate set.
        self._index: CommunityIndex | None = None

    def __call__(self, batch: ScoringBatch) -> NDArray[np.float64]:
        self._cache_candidates(
            [senses for senses in batch.candidate_sets if senses[0] not in self._candidates]
        )
        type_to_word = np.array([self._key_to_id[key] if key else -1 for key in batch.type_keys], np.int32)
        set_word_ids = np.array([self._key_to_id[senses[0].word] for senses in batch.candidate_sets])
        set_offsets = compute_list_offsets(batch.candidate_sets)
        targets = Targets(
            context_indices=batch.context_indices,
            word_ids=set_word_ids[batch.candidate_set_ids],
            candidate_starts=set_offsets[batch.candidate_set_ids],
            candidate_counts=compute_lengths(set_offsets)[batch.candidate_set_ids],
            candidates=np.concatenate([self._candidates[senses[0]] for senses in batch.candidate_sets]),
        )
        tokens = batch.block.tokens
        return score_candidates(
            type_to_word[tokens.type_ids], tokens.context_offsets, self._get_index(), targets
        )

    def _cache_candidates(self, candidate_sets: Sequence[list[Sense]]) -> None:
        indices = self._community_indices
        new_senses = [
            sense for senses in candidate_sets for sense in senses if sense.community.id not in indices
        ]
        keys_by_community = self._source.read_members(new_senses)
        for community_id in {sense.community.id for sense in new_senses}:
            # If a concurrent run has replaced the community, the tagger discards the scores and retries.
            member_keys = keys_by_community.get(community_id, [""])
            indices[community_id] = len(self._member_arrays)
            self._member_arrays.append(np.array([self._key_to_id[key] for key in member_keys], np.int32))
        for senses in candidate_sets:
            self._candidates[senses[0]] = np.array([indices[sense.community.id] for sense in senses])

    def _get_index(self) -> CommunityIndex:
        word_count = len(self._key_to_id)
        index = self._index
        if (
            index is None
            or len(index.sizes) < len(self._member_arrays)
            or len(index.word_offsets) <= word_count
        ):
            # The spare ids let later batches add words without a rebuild.
            index = self._index = build_community_index(self._member_arrays, 2 * word_count)
        return index
