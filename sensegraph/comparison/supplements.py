"""Adding occurrences of small groups to the samples of words. They are tagged, and nothing is stored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.classifier import predict_probabilities
from sensegraph.comparison.groups import Grouping
from sensegraph.comparison.samples import WordSample, create_rows
from sensegraph.comparison.selection import Candidates, select_occurrences
from sensegraph.core.entries import SenseEntry
from sensegraph.core.occurrences import unpack_occurrence_ids
from sensegraph.core.records import NEW_SENSE, Level
from sensegraph.core.senses import Word, format_sense_name
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.loader.tokens import find_tokens
from sensegraph.methods.source import GraphSource
from sensegraph.tagging.tagger import Tagger, select_candidate_senses, sum_scores_by_label
from sensegraph.utils.progress import track_progress
from sensegraph.utils.ragged import group_indices
lazy from sensegraph.methods.contextual.encoding import encode_occurrences
lazy from sensegraph.methods.contextual.lexicon import load_lexicon

# A few occurrences of any sample fit no sense. A new sense needs this many, and this proportion of a group's.
_MIN_NEW_SENSE_COUNT = 5
_MIN_NEW_SENSE_PROPORTION = 0.25


def supplement_samples(
    store: Store,
    metadata: GraphMetadata,
    grouping: Grouping,
    level: Level,
    samples: Sequence[WordSample],
    quotas: NDArray[np.int64],
    max_context_count: int,
) -> list[WordSample]:
    """Return `samples` with up to `quotas[word, group]` more occurrences each."""
    results = list(samples)
    if not quotas.any():
        return results
    candidates = select_occurrences(store, metadata, grouping, samples, quotas, max_context_count)
    models = np.array([sample.word.model if sample.has_vectors else "" for sample in samples])
    for model in sorted(set(models[candidates["word"]].tolist())):
        selection = candidates[models[candidates["word"]] == model]
        vectors = None
        if model:
            vectors = encode_occurrences(store, metadata, model, selection["id"])
            labels, is_novel = _classify_vectors(store, level, samples, selection, vectors)
        else:
            labels = _tag_candidates(store, metadata, level, samples, selection)
        for index, rows in group_indices(selection["word"]):
            sense_indices = {sense.label: position for position, sense in enumerate(samples[index].senses)}
            rows = rows[[label in sense_indices for label in labels[rows]]]
            added_rows = create_rows(selection["id"][rows], grouping)
            added_rows["sense"] = [sense_indices[label] for label in labels[rows]]
            added_rows["is_name"], added_rows["is_added"] = selection["is_name"][rows], True
            results[index] = samples[index].add_rows(added_rows, None if vectors is None else vectors[rows])
            if vectors is not None:
                results[index] = _separate_new_sense(results[index], metadata, is_novel[rows])
    return results


def _classify_vectors(
    store: Store,
    level: Level,
    samples: Sequence[WordSample],
    selection: Candidates,
    vectors: NDArray[np.int8],
) -> tuple[NDArray[np.object_], NDArray[np.bool]]:
    """Return each occurrence's most probable label, and whether it probably has none of the senses."""
    labels, is_novel = np.empty(len(selection), object), np.zeros(len(selection), bool)
    # The samples' words lack the vectors, which few of them need, and may have only one part of speech.
    words = read_senses(store, {samples[index].word.key for index in selection["word"].tolist()}, ["vectors"])
    for index, word_rows in group_indices(selection["word"]):
        for pos in np.unique(selection["pos"][word_rows]).tolist():
            rows = word_rows[selection["pos"][word_rows] == pos]
            labels[rows], is_novel[rows] = _classify_lexeme(
                words[samples[index].word.key], pos, level, vectors[rows]
            )
    return labels, is_novel


def _classify_lexeme(
    word: Word, pos: str, level: Level, vectors: NDArray[np.int8]
) -> tuple[list[str], list[bool]]:
    candidates = select_candidate_senses(word, pos, level)
    if not candidates.fine_senses[0].is_encoded:
        return candidates.labels[:1] * len(vectors), [False] * len(vectors)
    sense_vectors = np.array([sense.community.vector for sense in candidates.fine_senses])
    probabilities = predict_probabilities(sense_vectors, vectors).astype(np.float64)
    item_indices = np.arange(len(vectors))
    scores = sum_scores_by_label(
        item_indices, [candidates], np.zeros_like(item_indices), probabilities.ravel()
    )
    return scores.select_best_labels()[0], (probabilities.sum(axis=1) < 0.5).tolist()


def _tag_candidates(
    store: Store, metadata: GraphMetadata, level: Level, samples: Sequence[WordSample], selection: Candidates
) -> NDArray[np.object_]:
    """Return the label that each occurrence gets from the classifier of its word's method."""
    tagger = Tagger(GraphSource(store), level)
    labels = np.empty(len(selection), object)
    block_ids, positions = unpack_occurrence_ids(selection["id"])
    rows_by_block = dict(group_indices(block_ids))
    with track_progress("Tagging small groups", len(selection)) as advance:
        for block_id, block in read_corpus_blocks(store, metadata, rows_by_block):
            rows = rows_by_block[block_id]
            contexts = block.tokens.get_context_indices(find_tokens(block.tokens.positions, positions[rows]))
            block = block.select_tokens(block.tokens.gather_context_tokens(np.unique(contexts))[0])
            token_indices = find_tokens(block.tokens.positions, positions[rows])
            scores = tagger.score_items(
                block,
                type_keys=tagger.vocabulary_policy.get_type_keys(block.tokens),
                lexemes=[
                    (samples[index].word.key, pos) for index, pos in selection[["word", "pos"]][rows].tolist()
                ],
                lexeme_ids=np.arange(len(rows)),
                token_indices=token_indices,
                context_indices=block.tokens.get_context_indices(token_indices),
            )
            labels[rows[scores.item_indices]] = scores.select_best_labels()[0]
            advance(len(rows))
    return labels


def _separate_new_sense(
    sample: WordSample, metadata: GraphMetadata, is_novel: NDArray[np.bool]
) -> WordSample:
    """Give a provisional sense to the added occurrences that fit no sense, if some group has many."""
    assert sample.added_vectors is not None
    added_indices = np.flatnonzero(sample.rows["is_added"])
    group_ids = sample.rows["group"][added_indices]
    is_novel = is_novel & ~sample.is_name[added_indices]
    novel_counts = np.bincount(group_ids, is_novel)
    min_counts = np.maximum(_MIN_NEW_SENSE_COUNT, _MIN_NEW_SENSE_PROPORTION * np.bincount(group_ids))
    if not (novel_counts >= min_counts).any():
        return sample
    pos_codes = sample.pos[added_indices]
    pos = max(sorted(set(pos_codes[is_novel].tolist())), key=pos_codes[is_novel].tolist().count)
    is_novel &= pos_codes == pos
    keywords = _list_substitutes(sample.word, metadata, sample.added_vectors[is_novel])
    sense = SenseEntry(NEW_SENSE, format_sense_name(keywords), pos, 0, keywords, [], None)
    rows = sample.rows.copy()
    rows["sense"][added_indices[is_novel]] = len(sample.senses)
    return replace(sample, senses=[*sample.senses, sense], rows=rows)


def _list_substitutes(word: Word, metadata: GraphMetadata, vectors: NDArray[np.int8]) -> list[str]:
    lexicon = load_lexicon(word.model or "", metadata.language, metadata.is_jurgens_preset)
    substitutes = lexicon.predict_substitutes(word.key, vectors)
    lemma_ids = substitutes.lemma_ids[np.argsort(-substitutes.weights.sum(axis=0), kind="stable")]
    lemmas = map(lexicon.lemmas.__getitem__, lemma_ids.tolist())
    return [lemma for lemma in lemmas if lemma not in lexicon.language.stopwords]
