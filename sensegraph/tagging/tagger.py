"""Scoring of stored senses for the tokens of a block, shared by `tag`, `label` and concordances."""

import itertools
import threading
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.ambiguity import find_dominant_pos
from sensegraph.core.records import Level
from sensegraph.core.senses import Sense, Word
from sensegraph.core.validation import check_level
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.errors import GraphError
from sensegraph.graph.lookup import warn_if_stale
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.blocks import Block
from sensegraph.methods.base import ScoringBatch, SenseScorer
from sensegraph.methods.context_embedder import MAX_CACHED_KEY_COUNT
from sensegraph.methods.contextual.method import ContextualMethod
from sensegraph.methods.registry import get_method_class
from sensegraph.methods.source import SenseSource
from sensegraph.tagging.corrections import apply_pins, find_pinned_senses, index_pins
from sensegraph.utils.ragged import (
    compute_lengths,
    compute_list_offsets,
    compute_offsets,
    compute_row_indices,
    gather_ranges,
)
lazy from sensegraph.methods.contextual.fast import FastScorer

#: A word key and a part of speech.
type Lexeme = tuple[str, str]
#: The name of a method, its model, `Word.feature_generation`, and whether the fast classifiers apply.
type _ScorerKey = tuple[str, str | None, int | None, bool]


class CandidateSenses(NamedTuple):
    """The senses of a lexeme. The score of `fine_senses[i]` is added to `labels[label_indices[i]]`.

    `has_probabilities` is the `returns_probabilities` of the method that induced the senses.
    """

    word: Word
    fine_senses: list[Sense]
    labels: list[str]
    label_indices: list[int]
    has_probabilities: bool


class SenseScoreBatch(NamedTuple):
    """Item `item_indices[i]` has `scores[offsets[i]:offsets[i + 1]]`, one for each of `candidates[i].labels`.

    Items whose word has no senses are omitted.
    """

    item_indices: NDArray[np.int64]
    candidates: list[CandidateSenses]
    scores: NDArray[np.float64]
    offsets: NDArray[np.int64]

    def select_best_labels(self) -> tuple[list[str], NDArray[np.float64]]:
        """Return each item's highest-scoring label, and its probability. Raw scores are normalised."""
        if not len(self.item_indices):
            return [], self.scores
        starts = self.offsets[:-1]
        max_scores = np.maximum.reduceat(self.scores, starts)
        max_indices = (self.scores == max_scores.repeat(compute_lengths(self.offsets))).nonzero()[0]
        label_indices = max_indices[max_indices.searchsorted(starts)] - starts
        labels = [
            candidates.labels[index]
            for candidates, index in zip(self.candidates, label_indices.tolist(), strict=True)
        ]
        has_probabilities = [candidates.has_probabilities for candidates in self.candidates]
        if all(has_probabilities):
            return labels, max_scores
        return labels, max_scores / np.where(has_probabilities, 1, np.add.reduceat(self.scores, starts))


class Tagger:
    """Reads each word's senses on demand, and caches them until the source's `senses_version` changes.

    If `is_fast`, words whose method needs a language model are scored without it.
    With the graph's `vocabulary_keys`, it does not read the senses of words that are only context.
    Threads can share it, and score one block at a time.
    """

    def __init__(
        self,
        source: SenseSource,
        level: Level,
        is_fast: bool = False,
        vocabulary_keys: Set[str] | None = None,
    ) -> None:
        check_level(level)
        self._source = source
        self._lock = threading.RLock()
        self._level = level
        self._is_fast = is_fast
        self._vocabulary_keys = vocabulary_keys or frozenset()
        self._reset_caches(source.read_metadata())

    def score_tokens(self, block: Block) -> SenseScoreBatch:
        """Score every token whose word has senses. Items are token indices."""
        type_keys = self.vocabulary_policy.get_type_keys(block.tokens)
        type_lexemes = [
            (key, pos) if key else None for key, pos in zip(type_keys, block.tokens.pos_codes, strict=True)
        ]
        return self.score_items(
            block,
            type_keys=type_keys,
            lexemes=type_lexemes,
            lexeme_ids=block.tokens.type_ids,
            token_indices=np.arange(len(block.tokens.type_ids)),
            context_indices=compute_row_indices(block.tokens.context_offsets),
        )

    def score_items(
        self,
        block: Block,
        *,
        type_keys: list[str | None],
        lexemes: Sequence[Lexeme | None],
        lexeme_ids: NDArray[np.integer],
        token_indices: NDArray[np.int64],
        context_indices: NDArray[np.int64],
    ) -> SenseScoreBatch:
        """Score the senses of `lexemes[lexeme_ids[i]]` for each item i, unless that lexeme is None.

        The arrays have shape (item_count,). `ScoringBatch` describes the other parameters.
        """

        def compute_scores(metadata: GraphMetadata) -> SenseScoreBatch:
            if (
                metadata.senses_version != self.metadata.senses_version
                or len(self._words) > MAX_CACHED_KEY_COUNT
            ):
                _check_same_tokenization(self.metadata, metadata)
                self._reset_caches(metadata)
            vocabulary_keys = self._vocabulary_keys
            context_keys = () if vocabulary_keys else type_keys
            self._load_words({*context_keys, *(lexeme[0] for lexeme in lexemes if lexeme)})
            pinned_senses = find_pinned_senses(block, self._pins, lexemes, lexeme_ids, token_indices)
            # An occurrence may have been moved to a sense of another part of speech.
            pinned_lexemes = [(sense.word, sense.pos) for sense in pinned_senses.values()]
            candidate_sets, lexeme_set_ids = self._index_candidates([*lexemes, *pinned_lexemes])
            item_set_ids = lexeme_set_ids[lexeme_ids]
            if pinned_senses:
                item_set_ids[list(pinned_senses)] = lexeme_set_ids[len(lexemes) :]
            item_indices = (item_set_ids >= 0).nonzero()[0]
            batch = ScoringBatch(
                block=block,
                type_keys=[
                    key if key and (key in vocabulary_keys or self._words.get(key)) else None
                    for key in type_keys
                ],
                token_indices=token_indices[item_indices],
                context_indices=context_indices[item_indices],
                candidate_sets=[candidates.fine_senses for candidates in candidate_sets],
                candidate_set_ids=item_set_ids[item_indices],
            )
            fine_scores = self._score_fine_senses(batch, candidate_sets)
            apply_pins(fine_scores, batch, item_indices, pinned_senses)
            scores = sum_scores_by_label(item_indices, candidate_sets, batch.candidate_set_ids, fine_scores)
            return _omit_discarded(scores, candidate_sets, batch.candidate_set_ids)

        with self._lock:
            return self._source.read_with_retry(compute_scores)

    def _reset_caches(self, metadata: GraphMetadata) -> None:
        self.metadata = metadata
        self.vocabulary_policy = create_vocabulary_policy(metadata)
        self._words: dict[str, Word | None] = {}
        self._pins: dict[str, dict[int, Sense]] = {}
        self._candidates: dict[Lexeme, CandidateSenses | None] = {}
        self._scorers: dict[_ScorerKey, SenseScorer] = {}
        self._has_warned = False

    def _load_words(self, word_keys: set[str | None]) -> None:
        if uncached_keys := [key for key in word_keys if key and key not in self._words]:
            words = self._source.read_words(uncached_keys, with_fast_vectors=self._is_fast)
            self._pins |= index_pins(words.values())
            self._words |= dict.fromkeys(uncached_keys) | words
            self._has_warned = self._has_warned or warn_if_stale(words.values(), self.metadata)

    def _index_candidates(
        self, lexemes: Sequence[Lexeme | None]
    ) -> tuple[list[CandidateSenses], NDArray[np.int64]]:
        """Return the distinct candidate sets, and each lexeme's index in them (-1 if it has no senses)."""
        candidates_by_lexeme: dict[Lexeme | None, CandidateSenses] = {
            lexeme: candidates
            for lexeme in lexemes
            if lexeme and (candidates := self._get_candidates(lexeme))
        }
        set_ids = {lexeme: set_id for set_id, lexeme in enumerate(candidates_by_lexeme)}
        lexeme_set_ids = np.array([set_ids.get(lexeme, -1) for lexeme in lexemes], np.int64)
        return list(candidates_by_lexeme.values()), lexeme_set_ids

    def _get_candidates(self, lexeme: Lexeme) -> CandidateSenses | None:
        if lexeme not in self._candidates:
            word_key, pos = lexeme
            word = self._words[word_key]
            candidates = select_candidate_senses(word, pos, self._level) if word and word.senses else None
            self._candidates[lexeme] = candidates if candidates and candidates.labels else None
        return self._candidates[lexeme]

    def _score_fine_senses(
        self, batch: ScoringBatch, candidate_sets: list[CandidateSenses]
    ) -> NDArray[np.float64]:
        """Return the tokens' concatenated fine-sense scores, each from the scorer of its word's method."""
        set_keys = list(map(self._select_scorer_key, candidate_sets))
        if len(set(set_keys)) == 1 and set_keys[0] and len(batch.token_indices):
            # Link communities give hundreds of scores per token, so a masked copy would be costly.
            used_batch = batch.select_tokens(np.ones(len(batch.token_indices), bool))
            return np.asarray(self._get_scorer(set_keys[0])(used_batch), np.float64)
        set_sizes = np.array([len(senses) for senses in batch.candidate_sets], np.int64)
        sense_counts = set_sizes[batch.candidate_set_ids]
        scores = (1 / sense_counts).repeat(sense_counts)
        for key in filter(None, set(set_keys)):
            token_mask = np.array([set_key == key for set_key in set_keys])[batch.candidate_set_ids]
            if np.count_nonzero(token_mask):
                scorer = self._get_scorer(key)
                scores[token_mask.repeat(sense_counts)] = scorer(batch.select_tokens(token_mask))
        return scores

    def _select_scorer_key(self, candidates: CandidateSenses) -> _ScorerKey | None:
        """Return None if the only label has probability 1, so that nothing needs to be computed."""
        method = candidates.word.method or ""
        annotation = candidates.fine_senses[0].annotation
        if annotation and annotation.is_refitted and candidates.word.model:
            method = ContextualMethod.name  # An edit fits its classifiers for any method that has a model.
        detects_new_senses = (
            get_method_class(method).detects_new_senses
            and candidates.fine_senses[0].is_encoded
            and not self._is_fast
        )
        if len(candidates.labels) > 1 or not candidates.has_probabilities or detects_new_senses:
            # Senses of format 1 have no fast classifier, and their shares alone would mislabel tokens.
            is_fast = self._is_fast and candidates.fine_senses[0].community.fast_vector is not None
            return method, candidates.word.model, candidates.word.feature_generation, is_fast
        return None

    def _get_scorer(self, key: _ScorerKey) -> SenseScorer:
        if key not in self._scorers:
            method, model, feature_generation, is_fast = key
            if is_fast and model:
                self._scorers[key] = FastScorer(self._source, model)
            else:
                feature_generation = feature_generation or self.metadata.feature_generation
                model = model and self._source.locate_model(model)
                metadata = replace(self.metadata, model=model, feature_generation=feature_generation)
                self._scorers[key] = get_method_class(method).create_scorer(self._source, metadata)
        return self._scorers[key]


def select_candidate_senses(word: Word, pos: str, level: Level) -> CandidateSenses:
    """Return the senses of `word` for the part of speech `pos`, with their labels at `level`.

    A `pos` without senses is usually a part-of-speech tagging error, so the dominant one replaces it.
    Discarded senses are included, so that their occurrences are not given to the others.
    """
    fine_senses = word.get_senses("fine") + [sense for sense in word.hidden_senses if sense.parent]
    if not any(sense.pos == pos for sense in fine_senses):
        pos = find_dominant_pos(word.senses)
    # A tie resolves to the first candidate. Link communities have ids in descending order of size.
    fine_senses = sorted(
        (sense for sense in fine_senses if sense.pos == pos), key=lambda sense: sense.community.id
    )
    sense_labels = [
        (sense.parent or sense).label if level == "coarse" else sense.label for sense in fine_senses
    ]
    label_to_index = {label: index for index, label in enumerate(dict.fromkeys(sense_labels))}
    return CandidateSenses(
        word=word,
        fine_senses=fine_senses,
        labels=list(label_to_index),
        label_indices=[label_to_index[label] for label in sense_labels],
        has_probabilities=get_method_class(word.method or "").returns_probabilities,
    )


def _check_same_tokenization(old_metadata: GraphMetadata, new_metadata: GraphMetadata) -> None:
    """Raise GraphError if tokens and word keys computed for `old_metadata` are invalid for `new_metadata`."""
    if (old_metadata.language, old_metadata.preset) != (new_metadata.language, new_metadata.preset):
        raise GraphError(
            f"Graph {new_metadata.name!r} was rebuilt with another --language or --preset "
            f"(language={new_metadata.language!r}, preset={new_metadata.preset!r}) during tagging. "
            "Tag the text again."
        )


def sum_scores_by_label(
    item_indices: NDArray[np.int64],
    candidate_sets: list[CandidateSenses],
    candidate_set_ids: NDArray[np.int64],
    fine_scores: NDArray[np.float64],
) -> SenseScoreBatch:
    """Aggregate each item's concatenated `fine_scores` into one score per label."""
    label_counts = np.array([len(candidates.labels) for candidates in candidate_sets], np.int64)
    label_offsets = compute_offsets(label_counts[candidate_set_ids])
    item_candidates = [candidate_sets[set_id] for set_id in candidate_set_ids.tolist()]
    if label_offsets[-1] == len(fine_scores):  # Each sense has its own label.
        return SenseScoreBatch(item_indices, item_candidates, fine_scores, label_offsets)
    index_lists = [candidates.label_indices for candidates in candidate_sets]
    label_indices = np.fromiter(itertools.chain(*index_lists), np.int64)
    sense_indices, sense_offsets = gather_ranges(compute_list_offsets(index_lists), candidate_set_ids)
    score_indices = label_indices[sense_indices] + label_offsets[:-1].repeat(compute_lengths(sense_offsets))
    scores = np.bincount(score_indices, fine_scores, label_offsets[-1]).astype(np.float64, copy=False)
    return SenseScoreBatch(item_indices, item_candidates, scores, label_offsets)


def _omit_discarded(
    batch: SenseScoreBatch, candidate_sets: list[CandidateSenses], candidate_set_ids: NDArray[np.int64]
) -> SenseScoreBatch:
    """Omit the items whose best label is discarded, and give that label the score 0 in the others."""
    if not any(candidates.word.hidden_senses for candidates in candidate_sets):
        return batch
    set_offsets = compute_list_offsets([candidates.labels for candidates in candidate_sets])
    is_discarded = np.zeros(set_offsets[-1], bool)
    for offset, candidates in zip(set_offsets, candidate_sets, strict=False):
        is_discarded[offset + np.array(candidates.label_indices)] = [
            sense.is_hidden for sense in candidates.fine_senses
        ]
    scores = np.where(is_discarded[gather_ranges(set_offsets, candidate_set_ids)[0]], 0, batch.scores)
    starts = batch.offsets[:-1]
    rows = np.flatnonzero(np.maximum.reduceat(scores, starts) == np.maximum.reduceat(batch.scores, starts))
    score_indices, offsets = gather_ranges(batch.offsets, rows)
    item_candidates = [batch.candidates[row] for row in rows.tolist()]
    return SenseScoreBatch(batch.item_indices[rows], item_candidates, scores[score_indices], offsets)
