"""Scores the candidate senses of tokens against the prototypes that `neighbourhoods` stored."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.neighbourhoods.prototypes import compute_exp_logits
from sensegraph.core.senses import Sense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.methods.base import ScoringBatch
from sensegraph.methods.context_embedder import MAX_NUMPY_INPUT_SIZE, ContextEmbedder, GrowableMatrix
from sensegraph.methods.source import SenseSource
from sensegraph.utils.ragged import gather_ranges


class PrototypeIndex(NamedTuple):
    """The prototypes of one candidate set. Its senses are indexed with the fine first, then the coarse.

    Attributes:
        prototype_rows: the row of each prototype in the scorer's matrix.
        sense_indices: the sense of each prototype.
        parent_indices: the coarse sense of each fine sense.
        sense_count: the number of senses at both levels.
    """

    prototype_rows: list[int]
    sense_indices: list[int]
    parent_indices: list[int]
    sense_count: int


class _GatheredValues(NamedTuple):
    """`values[i]` is element `positions[i]` of the list of the batch's token `token_indices[i]`."""

    values: NDArray[np.int64]
    token_indices: NDArray[np.int64]
    positions: NDArray[np.int64]


class PrototypeScorer:
    """P(fine sense) = P(its coarse sense) · P(fine sense | coarse sense), each a softmax over prototypes."""

    def __init__(self, source: SenseSource, metadata: GraphMetadata) -> None:
        self._embedder = ContextEmbedder(
            functools.partial(source.read_feature_embeddings, metadata.feature_generation)
        )
        self._prototypes = GrowableMatrix()
        self._index_cache: dict[Sense, PrototypeIndex] = {}

    def __call__(self, batch: ScoringBatch) -> NDArray[np.float64]:
        set_ids = batch.candidate_set_ids
        contexts = self._embedder.embed_contexts(batch)
        if contexts is None:  # A new generation has replaced the embeddings; the tagger will retry.
            return np.ones(sum(len(batch.candidate_sets[set_id]) for set_id in set_ids))
        indexes = [
            self._get_prototype_index(senses, contexts.shape[1] + 1) for senses in batch.candidate_sets
        ]
        sense_counts = np.array([index.sense_count for index in indexes])[set_ids]
        sense_offsets = np.cumulative_sum(sense_counts, include_initial=True)
        sense_scores = self._score_senses(contexts, indexes, set_ids, sense_offsets)

        parents = _gather_lists([index.parent_indices for index in indexes], set_ids)
        token_offsets = sense_offsets[parents.token_indices]
        fine_scores = sense_scores[token_offsets + parents.positions]
        parent_indices = token_offsets + parents.values
        sibling_totals = np.bincount(parent_indices, fine_scores)[parent_indices]
        joint_scores = sense_scores[parent_indices] * fine_scores / sibling_totals
        return joint_scores / np.bincount(parents.token_indices, joint_scores)[parents.token_indices]

    def _score_senses(
        self,
        contexts: NDArray[np.float32],
        indexes: list[PrototypeIndex],
        set_ids: NDArray[np.int64],
        sense_offsets: NDArray[np.int64],
    ) -> NDArray[np.floating]:
        """Sum exp(logit) over the prototypes of each sense. Token i's senses start at `sense_offsets[i]`."""
        rows = _gather_lists([index.prototype_rows for index in indexes], set_ids)
        sense_indices = _gather_lists([index.sense_indices for index in indexes], set_ids).values
        exp_logits = compute_exp_logits(
            contexts,
            self._prototypes.buffer,
            rows.token_indices,
            rows.values,
            use_numba=len(rows.values) > MAX_NUMPY_INPUT_SIZE,
        )
        scores = np.bincount(sense_offsets[rows.token_indices] + sense_indices, exp_logits, sense_offsets[-1])
        scores[scores == 0] = 1  # A sense without a sibling has no prototype.
        return scores

    def _get_prototype_index(self, fine_senses: list[Sense], prototype_width: int) -> PrototypeIndex:
        cache_key = fine_senses[0]
        if cache_key not in self._index_cache:
            self._index_cache[cache_key] = self._build_prototype_index(fine_senses, prototype_width)
        return self._index_cache[cache_key]

    def _build_prototype_index(self, fine_senses: list[Sense], prototype_width: int) -> PrototypeIndex:
        parents = [sense.parent or sense for sense in fine_senses]
        senses = list(dict.fromkeys([*fine_senses, *parents]))
        prototypes_by_sense = {
            sense_index: sense.community.vector.reshape(-1, prototype_width)
            for sense_index, sense in enumerate(senses)
            if sense.community.vector is not None
        }
        return PrototypeIndex(
            prototype_rows=list(self._prototypes.append_rows(np.vstack(list(prototypes_by_sense.values())))),
            sense_indices=[index for index, prototypes in prototypes_by_sense.items() for _ in prototypes],
            parent_indices=[senses.index(parent) for parent in parents],
            sense_count=len(senses),
        )


def _gather_lists(lists: list[list[int]], set_ids: NDArray[np.int64]) -> _GatheredValues:
    """Concatenate `lists[set_ids[i]]` over all tokens i."""
    offsets = np.cumsum([0, *map(len, lists)])
    value_indices, gathered_offsets = gather_ranges(offsets, set_ids)
    token_indices = np.repeat(np.arange(len(set_ids)), np.diff(gathered_offsets))
    return _GatheredValues(
        values=np.fromiter(itertools.chain(*lists), np.int64)[value_indices],
        token_indices=token_indices,
        positions=value_indices - offsets[set_ids][token_indices],
    )
