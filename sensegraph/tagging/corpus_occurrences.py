"""Assigning senses to a word's occurrences in the stored corpus, with a bounded use of the encoder."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.classifier import predict_probabilities
from sensegraph.core.records import Level
from sensegraph.core.senses import Word
from sensegraph.cypher.repositories.encodings import read_encodings
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store
from sensegraph.loader.blocks import Block, Origin
from sensegraph.loader.tokens import concatenate_tokens
from sensegraph.methods.contextual.method import ContextualMethod
from sensegraph.methods.source import GraphSource
from sensegraph.tagging.tagger import Tagger, select_candidate_senses

#: A label, and the confidence in it.
type Assignment = tuple[str, float]

#: About five seconds of the default encoder on two cores.
MAX_ENCODED_COUNT = 500


def read_sample_assignments(store: Store, word: Word, level: Level) -> dict[int, Assignment]:
    """Return the stored sense of each sampled occurrence, and its probability from the stored vector.

    `word` needs the fields "vectors" and "occurrences". Only the method `contextual` gives a result.
    """
    if word.method != ContextualMethod.name:
        return {}
    encodings = read_encodings(store, word.model or "", [word.key]).get(word.key)
    discarded_ids = (sense.occurrences.tolist() for sense in word.hidden_senses if sense.parent)
    assignments = dict.fromkeys(itertools.chain(*discarded_ids), ("", 0.0))
    for sense in word.get_senses(level):
        candidates = select_candidate_senses(word, sense.pos, level)
        scores = np.ones(len(sense.occurrences))
        if encodings and sense.is_encoded and sense.label in candidates.labels:
            has_vector = np.isin(sense.occurrences, encodings.ids)
            probabilities = predict_probabilities(
                np.array([fine_sense.community.vector for fine_sense in candidates.fine_senses]),
                encodings.get_vectors(sense.occurrences[has_vector]),
            )
            has_label = np.equal(candidates.label_indices, candidates.labels.index(sense.label))
            scores[has_vector] = probabilities[:, has_label].sum(axis=1)
        for occurrence_id, score in zip(sense.occurrences.tolist(), scores.tolist(), strict=True):
            assignments[occurrence_id] = sense.label, score
    return assignments


class OccurrenceTagger:
    """Tags about `expected_count` occurrences of `word` in batches.

    With the method `contextual`, the fast classifiers tag them all, and the encoder corrects the least
    certain ones, up to `max_encoded_count` over all batches.
    """

    def __init__(
        self, store: Store, word: Word, level: Level, expected_count: int, max_encoded_count: int
    ) -> None:
        self._store = store
        self._word = word
        self._level = level
        self._encoded_fraction = max_encoded_count / max(expected_count, 1)
        self._remaining_count = max_encoded_count

    def assign_senses(
        self, blocks: Sequence[Block], token_indices: Sequence[NDArray[np.int64]], is_last: bool
    ) -> list[Assignment]:
        """Return the assignments of each block's ascending `token_indices`, concatenated."""
        if not sum(map(len, token_indices)):
            return []
        block, offsets = _concatenate_blocks(blocks)
        indices = np.concatenate([*map(np.add, token_indices, offsets, strict=True)])
        if self._word.method != ContextualMethod.name:
            return self._score_tokens(self._tagger, block, indices)
        quota = self._remaining_count
        if not is_last:
            quota = min(quota, math.ceil(self._encoded_fraction * len(indices)))
        self._remaining_count -= min(quota, len(indices))
        if quota >= len(indices):
            return self._score_tokens(self._tagger, block, indices)
        assignments = self._score_tokens(self._fast_tagger, block, indices)
        if quota:
            rows = np.sort(np.argsort([score for _, score in assignments], kind="stable")[:quota])
            for row, assignment in zip(
                rows, self._score_tokens(self._tagger, block, indices[rows]), strict=True
            ):
                assignments[row] = assignment
        return assignments

    @cached_property
    def _vocabulary_keys(self) -> frozenset[str]:
        return frozenset(read_words(self._store).keys)

    @cached_property
    def _tagger(self) -> Tagger:
        return Tagger(GraphSource(self._store), self._level, vocabulary_keys=self._vocabulary_keys)

    @cached_property
    def _fast_tagger(self) -> Tagger:
        return Tagger(
            GraphSource(self._store), self._level, is_fast=True, vocabulary_keys=self._vocabulary_keys
        )

    def _score_tokens(
        self, tagger: Tagger, block: Block, token_indices: NDArray[np.int64]
    ) -> list[Assignment]:
        """A token that the tagger omits gets the label ""."""
        tokens = block.tokens
        pos_codes, lexeme_ids = np.unique(tokens.pos[tokens.type_ids[token_indices]], return_inverse=True)
        scores = tagger.score_items(
            block,
            type_keys=tagger.vocabulary_policy.get_type_keys(tokens),
            lexemes=[(self._word.key, pos) for pos in pos_codes.tolist()],
            lexeme_ids=lexeme_ids,
            token_indices=token_indices,
            context_indices=tokens.get_context_indices(token_indices),
        )
        labels, confidences = scores.select_best_labels()
        assignments = [("", 0.0)] * len(token_indices)
        for row, label, confidence in zip(
            scores.item_indices.tolist(), labels, confidences.tolist(), strict=True
        ):
            assignments[row] = label, confidence
        return assignments


def _concatenate_blocks(blocks: Sequence[Block]) -> tuple[Block, NDArray[np.int64]]:
    """Return one block of a single passage, and each input's token offset. It saves the per-batch costs."""
    tokens, token_offsets = concatenate_tokens(block.tokens for block in blocks)
    char_offsets = np.cumsum([0, *(len(block.text) for block in blocks)])
    shifts = np.repeat(char_offsets[:-1], np.diff(token_offsets))
    block = Block(
        text="".join(block.text for block in blocks),
        tokens=tokens,
        starts=np.concatenate([block.starts for block in blocks]) + shifts,
        ends=np.concatenate([block.ends for block in blocks]) + shifts,
        passage_starts=np.zeros(1, np.int64),
        origins=[Origin("", "", 0, "", "")],
    )
    return block, token_offsets[:-1]
