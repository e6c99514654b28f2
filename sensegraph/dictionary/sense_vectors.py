"""Matches the senses of words without a model by their topics, in a space that the graph's edges give."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.senses.dictionary_matching import SenseEmbedder, build_count_matrix
from sensegraph.core.records import DictionarySense, Passage
from sensegraph.core.senses import Sense, Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.words import read_edges
from sensegraph.cypher.store import Store
from sensegraph.dictionary.matches import SenseScore, WordEntry
from sensegraph.graph.counting import read_tokenized_corpus
from sensegraph.graph.terms import get_term_matcher
from sensegraph.loader.blocks import batch_passages
from sensegraph.loader.counting.context_features import extract_windows
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.loader.vocabulary import get_key_function

_MAX_OCCURRENCE_COUNT = 100
_WINDOW_RADIUS = 20
# A word without a dictionary entry is usually a proper name, so it does not get the maximum distance of 1.
_MISSING_ENTRY_DISTANCE = 0.5


class SenseVectorizer:
    """Converts stored senses and dictionary text to vectors. It reads the whole corpus and all edges."""

    def __init__(self, store: Store, metadata: GraphMetadata) -> None:
        self._metadata = metadata
        self._corpus = read_tokenized_corpus(store, metadata)
        vocabulary = self._corpus.vocabulary
        self._key_to_id = {key: word_id for word_id, key in enumerate(vocabulary.keys)}
        self._name_to_id = {name: word_id for word_id, name in enumerate(vocabulary.names)}
        self.embedder = SenseEmbedder(read_edges(store, vocabulary.keys, 1), vocabulary.counts)

    def vectorize_induced_senses(
        self, senses: Sequence[Sense]
    ) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        """Return the embedding of each sense, and its KL divergence from the corpus.

        Both come from its keywords and from the context windows of its sampled occurrences.
        """
        samples = [sense.occurrences[:_MAX_OCCURRENCE_COUNT] for sense in senses]
        windows = self._extract_distinct_words(np.concatenate(samples))
        keyword_ids = [
            [self._name_to_id.get(name, -1) for name in sense.community.keywords] for sense in senses
        ]
        lengths = [*(len(sample) * windows.shape[1] for sample in samples), *map(len, keyword_ids)]
        row_indices = np.tile(np.arange(len(senses)), 2).repeat(lengths)
        word_ids = np.append(windows, np.array([word_id for ids in keyword_ids for word_id in ids], np.int32))
        headword_ids = np.array([self._key_to_id[sense.word] for sense in senses])
        counts = build_count_matrix(row_indices, word_ids, headword_ids, len(self._key_to_id))
        return self.embedder.embed_induced_senses(counts), self.embedder.compute_divergences(counts)

    def vectorize_dictionary_senses(
        self, senses: Sequence[DictionarySense], headword_keys: Sequence[str]
    ) -> NDArray[np.floating]:
        """Return the embedding of each sense. `headword_keys[i]` is the key of the word of `senses[i]`."""
        headword_ids = np.array([self._key_to_id[key] for key in headword_keys], np.int64)
        return self.embedder.embed_dictionary_senses(
            self._count_words([sense.definition for sense in senses], headword_ids),
            self._count_words(list(map(_join_extended_gloss, senses)), headword_ids),
        )

    def _extract_distinct_words(self, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int32]:
        """Return the sorted word ids of each occurrence's window, with -1 for padding and for repetitions."""
        token_indices = self._corpus.get_token_indices(occurrence_ids)
        type_to_word = self._corpus.vocabulary.type_to_word
        windows = np.sort(extract_windows(self._corpus.tokens, type_to_word, token_indices, _WINDOW_RADIUS))
        windows[:, 1:][np.diff(windows) == 0] = -1
        return windows

    def _count_words(self, texts: list[str], headword_ids: NDArray[np.int64]) -> sparse.csr_array:
        """Tokenise `texts`, and return their count matrix, shape (len(texts), word_count)."""
        to_key = get_key_function(self._metadata.is_jurgens_preset)
        row_indices = [np.zeros(0, np.int64)]
        word_ids = [np.zeros(0, np.int64)]
        row_offset = 0
        for passages in batch_passages(Passage(f"{text} .", is_single_context=True) for text in texts):
            block = tokenize_passages(passages, self._metadata.language).block
            block = get_term_matcher(self._metadata).merge_block(block)
            type_to_word = np.array([self._key_to_id.get(to_key(lemma), -1) for lemma in block.tokens.lemmas])
            word_ids.append(type_to_word[block.tokens.type_ids])
            row_indices.append(row_offset + block.get_passage_indices(np.arange(len(block.starts))))
            row_offset += len(passages)
        return build_count_matrix(
            np.concatenate(row_indices), np.concatenate(word_ids), headword_ids, len(self._key_to_id)
        )


class CountMatchScorer:
    """Skips a dictionary sense if none of its words has an edge."""

    def __init__(self, store: Store, metadata: GraphMetadata) -> None:
        self._vectorizer = SenseVectorizer(store, metadata)
        self.skipped_sense_names: list[str] = []

    def score_entries(self, entries: Sequence[WordEntry]) -> Iterator[SenseScore]:
        senses = [sense for entry in entries for sense in entry.senses]
        rows = zip(*self._vectorizer.vectorize_induced_senses(senses), strict=True)
        for entry, entry_vectors in zip(entries, self._vectorize_entries(entries), strict=True):
            for sense, (vector, divergence) in zip(entry.senses, rows, strict=False):
                candidates = entry.list_candidates(sense)
                similarities = {
                    candidate: float(entry_vectors[candidate] @ vector)
                    for candidate in candidates
                    if candidate in entry_vectors
                }
                if similarities or not candidates:
                    yield self._create_score(entry.word, sense, float(divergence), similarities)

    def _vectorize_entries(
        self, entries: Sequence[WordEntry]
    ) -> Iterator[dict[DictionarySense, NDArray[np.floating]]]:
        """Yield the vectors of each entry's dictionary senses, without the skipped ones."""
        headword_keys = [entry.word.key for entry in entries for _ in entry.dictionary_senses]
        senses = list(itertools.chain.from_iterable(entry.dictionary_senses for entry in entries))
        vectors = iter(self._vectorizer.vectorize_dictionary_senses(senses, headword_keys))
        for word, _, dictionary_senses in entries:
            pairs = list(zip(dictionary_senses, vectors, strict=False))
            self.skipped_sense_names += [
                f"{word.name} {sense.sense}" for sense, row in pairs if not row.any()
            ]
            yield {sense: row for sense, row in pairs if row.any()}

    def _create_score(
        self, word: Word, sense: Sense, divergence: float, similarities: dict[DictionarySense, float]
    ) -> SenseScore:
        nearest = max(similarities, key=similarities.__getitem__, default=None)
        distance = 1 - similarities[nearest] if nearest else _MISSING_ENTRY_DISTANCE
        return SenseScore(
            sense=sense,
            nearest=nearest,
            similarity=similarities[nearest] if nearest else 0,
            focus=divergence,
            is_reportable=self._vectorizer.embedder.is_reportable(sense.share, divergence),
            priority=distance * divergence * math.log1p(sense.share * word.count),
        )


def _join_extended_gloss(sense: DictionarySense) -> str:
    """Related glosses already name the hypernyms."""
    words = (*sense.synonyms, *(() if sense.related_glosses else sense.hypernyms))
    return " . ".join((", ".join(words), *sense.examples, *sense.related_glosses))
