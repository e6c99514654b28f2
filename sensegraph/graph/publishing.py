"""Labelling induced senses and writing them to the pending generation."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.alignment import (
    ContextComparer,
    ContextSimilarity,
    compute_context_similarity,
)
from sensegraph.analysis.senses.ambiguity import compute_ambiguity
from sensegraph.analysis.senses.labels import MatchingEvidence, assign_labels
from sensegraph.core.senses import Sense, SenseBatch, SenseOrigin
from sensegraph.cypher.repositories.generations import PendingGeneration
from sensegraph.cypher.repositories.labels import read_former_words, read_snapshots
from sensegraph.cypher.repositories.senses import read_members, read_senses
from sensegraph.cypher.store import Store
lazy from sensegraph.graph.counting import TokenizedCorpus
lazy from sensegraph.loader.counting.context_features import extract_windows

_WINDOW_RADIUS = 10
_MAX_COMPARED_OCCURRENCE_COUNT = 80


def write_sense_batch(
    store: Store,
    generation: PendingGeneration,
    batch: SenseBatch,
    origin: SenseOrigin | None = None,
    *,
    compare_contexts: ContextComparer | None = None,
    inherit_labels: bool = True,
) -> None:
    """Label the senses of `batch`, and write them to `generation`.

    A sense whose `label` is set keeps it; `assign_labels` describes the others and `inherit_labels`.
    Without `origin`, the words keep their method, model and revision.
    """
    senses_by_word: defaultdict[str, list[Sense]] = defaultdict(list)
    for sense in batch.senses:
        if not sense.is_hidden:
            senses_by_word[sense.word].append(sense)
    words = read_senses(store, batch.word_keys, ["keywords", "occurrences"])
    snapshots = read_snapshots(store, [key for key, word in words.items() if word.retired_labels])
    link_senses = [sense for word in words.values() for sense in word.senses if sense.level is None]
    evidence = MatchingEvidence(read_members(store, link_senses), compare_contexts)
    separations = batch.sense_separation or {}
    ambiguities, histories = {}, {}
    for key, word in words.items():
        senses = senses_by_word[key]
        histories[key] = assign_labels(word, senses, snapshots.get(key, []), evidence, inherit_labels)
        ambiguities[key] = compute_ambiguity(senses, word.count, separations.get(key))
    generation.write_batch(batch, ambiguities, histories, origin)


def retire_former_words(store: Store, generation: PendingGeneration) -> None:
    """End the senses of the words that have left the vocabulary, when `generation` is published."""
    generation.write_former_histories(
        {
            word.key: history
            for word, snapshots in read_former_words(store)
            if (history := assign_labels(word, [], snapshots, MatchingEvidence()))
        }
    )


def create_context_comparer(corpus: TokenizedCorpus, context_count: int) -> ContextComparer:
    """`corpus` may be a part of the graph's `context_count` contexts."""
    tokens, _, vocabulary = corpus
    key_to_id = {key: word_id for word_id, key in enumerate(vocabulary.keys)}
    idf_weights = np.log1p(context_count / vocabulary.counts.clip(min=1))

    def read_windows(word_id: int, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int32]:
        """Ids that are no longer occurrences of the word are skipped."""
        ids = occurrence_ids[:: -(-len(occurrence_ids) // _MAX_COMPARED_OCCURRENCE_COUNT) or 1]
        token_indices = corpus.find_current_tokens(ids)
        windows = extract_windows(tokens, vocabulary.type_to_word, token_indices, _WINDOW_RADIUS)
        windows[windows == word_id] = -1
        return windows

    def compare_contexts(sense: Sense, added_ids: NDArray[np.int64]) -> ContextSimilarity:
        word_id = key_to_id[sense.word]
        return compute_context_similarity(
            read_windows(word_id, sense.occurrences), read_windows(word_id, added_ids), idf_weights
        )

    return compare_contexts
