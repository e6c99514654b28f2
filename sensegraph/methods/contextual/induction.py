"""A run of the method `contextual`: select occurrences, encode them, and cluster each lexeme."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from sensegraph.analysis.contextual.budget import rank_neighbors
from sensegraph.analysis.contextual.clustering import (
    MIN_NAME_PROPORTION,
    OccurrenceFacts,
    cluster_occurrences,
)
from sensegraph.analysis.contextual.substitutes import predict_substitutes
from sensegraph.analysis.encoder.hub import MULTILINGUAL_MODEL
from sensegraph.core.senses import Community, Sense, SenseBatch
from sensegraph.cypher.repositories.encodings import delete_other_embeddings, read_encodings
from sensegraph.cypher.repositories.words import read_edges
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.counting.lexemes import LexemeSample, build_lexeme_mask, sample_lexemes
from sensegraph.loader.tokens import TokenType
from sensegraph.methods.base import InductionContext, InductionOutput
from sensegraph.methods.contextual.encoding import store_missing_vectors
from sensegraph.methods.contextual.fast import CorpusEmbedder
from sensegraph.methods.contextual.lexicon import load_lexicon
from sensegraph.methods.contextual.samples import store_missing_contexts
from sensegraph.methods.contextual.selection import (
    MIN_SAMPLE_SIZE,
    POOL_FACTOR,
    OccurrenceSelector,
    Selection,
)
from sensegraph.methods.contextual.senses import EncodedLexeme, Partition, fit_senses
from sensegraph.utils.progress import track_progress

type _ClusteringInput = tuple[EncodedLexeme, OccurrenceFacts]

# The merge score was fitted on the English model. In this one, all occurrences of a word are more similar.
_MERGE_BIASES = {MULTILINGUAL_MODEL: -1.2}
_WORD_BATCH_SIZE = 200
_MAX_SERIAL_BATCH_COUNT = 2
_UNENCODED_KEYWORD_COUNT = 5
_UNENCODED_SAMPLE_SIZE = 40


class ContextualRun:
    def __init__(self, context: InductionContext, max_contexts: int, budget: float) -> None:
        self._context = context
        self._corpus = corpus = context.corpus
        self._model = context.plan.model or ""
        self._max_contexts = max_contexts
        with track_progress("Sampling occurrences"):
            self._pools = sample_lexemes(corpus.tokens, corpus.vocabulary, POOL_FACTOR * max_contexts)
            self._selector = OccurrenceSelector(corpus, self._pools, max_contexts)
            self._selection = self._select_occurrences(budget)
            self._samples = self._add_stored_occurrences()

    def induce_senses(self) -> InductionOutput:
        """Encode the samples now. They are clustered as the output's batches are consumed."""
        context = self._context
        ids_by_key = {
            self._corpus.vocabulary.keys[word_id]: self._corpus.get_occurrence_ids(np.concatenate(samples))
            for word_id, samples in self._samples.items()
        }
        store_missing_vectors(context.store, context.metadata, self._model, ids_by_key, context.engine)
        return InductionOutput(
            self._generate_batches(),
            encoded_token_count=self._selection.token_count,
            encoded_word_count=len(self._samples.keys() | self._selection.samples.keys()),
        )

    @cached_property
    def _neighbors(self) -> list[NDArray[np.int32]]:
        vocabulary = self._corpus.vocabulary
        edges = read_edges(self._context.store, vocabulary.keys, self._context.metadata.tau)
        return rank_neighbors((edges + edges.T).tocsr(), vocabulary.counts)

    def _select_occurrences(self, budget: float) -> Selection:
        """Finished words are selected too, so that a resumed run equals an uninterrupted one."""
        metadata = self._context.metadata
        key_to_id = {key: word_id for word_id, key in enumerate(self._corpus.vocabulary.keys)}
        if (word_keys := self._context.plan.word_keys) is not None:
            return self._selector.select_words([key_to_id[key] for key in word_keys], budget)
        if metadata.token_count <= budget:
            return self._selector.select_words(key_to_id.values(), np.inf)
        policy = create_vocabulary_policy(metadata)
        target_keys = {policy.to_key(lemma) for lemma, _ in policy.targets} & key_to_id.keys()
        return self._selector.select_vocabulary(
            sorted(map(key_to_id.__getitem__, target_keys)), self._neighbors, int(budget)
        )

    def _add_stored_occurrences(self) -> dict[int, list[NDArray[np.int64]]]:
        """Return the samples of the words to cluster. Stored vectors cost nothing, so they are kept."""
        corpus, vocabulary = self._corpus, self._corpus.vocabulary
        word_ids = self._context.word_ids.tolist()
        keys = [vocabulary.keys[word_id] for word_id in word_ids]
        stored = read_encodings(self._context.store, self._model, keys, with_vectors=False)
        samples_by_word = {}
        for word_id, key in zip(word_ids, keys, strict=True):
            pools = self._pools[word_id]
            samples = self._selection.samples.get(word_id) or [pool.token_indices[:0] for pool in pools]
            if key in stored:
                extra_ids = np.setdiff1d(stored[key].ids, corpus.get_occurrence_ids(np.concatenate(samples)))
                extras = self._find_word_tokens(word_id, extra_ids)
                samples = [
                    np.append(
                        sample,
                        extras[build_lexeme_mask(corpus.tokens, extras, pool.pos)][: self._max_contexts],
                    )
                    for sample, pool in zip(samples, pools, strict=True)
                ]
            pool_size = sum(len(pool.token_indices) for pool in pools)
            min_size = 1 if word_id in self._selection.samples else min(MIN_SAMPLE_SIZE, pool_size)
            if sum(map(len, samples)) >= min_size:
                samples_by_word[word_id] = samples
        return samples_by_word

    def _find_word_tokens(self, word_id: int, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the token indices of those occurrences that are still tokens of the word."""
        corpus = self._corpus
        token_indices = corpus.find_current_tokens(occurrence_ids)
        word_ids = corpus.vocabulary.type_to_word[corpus.tokens.type_ids[token_indices]]
        return token_indices[word_ids == word_id]

    def _generate_batches(self) -> Iterator[SenseBatch]:
        context = self._context
        metadata = context.metadata
        embedder = CorpusEmbedder(context.store, self._corpus, self._model)
        if context.plan.word_keys is None:  # Otherwise the words of removed text would remain as keys.
            delete_other_embeddings(context.store, self._model, embedder.feature_keys)
        word_id_batches = list(itertools.batched(context.word_ids.tolist(), _WORD_BATCH_SIZE, strict=False))
        results = context.engine.map(
            functools.partial(
                _cluster_lexemes, lexicon_key=(self._model, metadata.language, metadata.is_jurgens_preset)
            ),
            (self._read_lexemes(word_ids, embedder) for word_ids in word_id_batches),
            max_serial_items=_MAX_SERIAL_BATCH_COUNT,
        )
        for word_ids, senses in zip(word_id_batches, results, strict=True):
            encoded_lexemes = {(sense.word, sense.pos) for sense in senses}
            keys = [self._corpus.vocabulary.keys[word_id] for word_id in word_ids]
            for word_id, key in zip(word_ids, keys, strict=True):
                for pool in self._pools[word_id]:
                    if (key, pool.pos) not in encoded_lexemes:
                        senses += self._create_unencoded_senses(pool)
            yield SenseBatch(keys, senses)

    def _read_lexemes(self, word_ids: Sequence[int], embedder: CorpusEmbedder) -> list[_ClusteringInput]:
        corpus = self._corpus
        keys = {word_id: corpus.vocabulary.keys[word_id] for word_id in word_ids if word_id in self._samples}
        stored = read_encodings(self._context.store, self._model, keys.values())
        inputs = []
        for word_id, key in keys.items():
            for pool, token_indices in zip(self._pools[word_id], self._samples[word_id], strict=True):
                if not len(token_indices):
                    continue
                ids = corpus.get_occurrence_ids(token_indices)
                facts = self._collect_facts(token_indices, pool.pos)
                lexeme = EncodedLexeme(
                    word_key=key,
                    pos=pool.pos,
                    share=pool.share,
                    ids=ids,
                    vectors=stored[key].get_vectors(ids),
                    contexts=embedder.embed_occurrences(token_indices),
                    is_name=facts.is_name,
                    weights=self._selector.compute_weights(pool, token_indices),
                )
                inputs.append((lexeme, facts))
        store_missing_contexts(self._context.store, self._model, (lexeme for lexeme, _ in inputs))
        return inputs

    def _collect_facts(self, token_indices: NDArray[np.int64], pos: str) -> OccurrenceFacts:
        tokens = self._corpus.tokens
        type_ids, rows = np.unique(tokens.type_ids[token_indices], return_inverse=True)
        token_types = [TokenType.from_line(tokens.type_lines[type_id]) for type_id in type_ids.tolist()]
        return OccurrenceFacts(
            is_name=np.array([token_type.is_name for token_type in token_types])[rows],
            form_ids=np.unique([token_type.form.lower() for token_type in token_types], return_inverse=True)[
                1
            ][rows],
            pos=pos,
            bias=_MERGE_BIASES.get(self._model, 0),
        )

    def _create_unencoded_senses(self, pool: LexemeSample) -> list[Sense]:
        """Return one coarse and one fine sense for a whole lexeme, named by the word's neighbours."""
        vocabulary = self._corpus.vocabulary
        key = vocabulary.keys[pool.word_id]
        neighbor_ids = self._neighbors[pool.word_id][:_UNENCODED_KEYWORD_COUNT].tolist()
        keywords = [vocabulary.names[word_id] for word_id in neighbor_ids]
        members = {key: 1.0} | {
            vocabulary.keys[word_id]: 1 / rank for rank, word_id in enumerate(neighbor_ids, 2)
        }
        token_indices = pool.token_indices[:_UNENCODED_SAMPLE_SIZE]
        create_sense = functools.partial(
            Sense,
            word=key,
            pos=pool.pos,
            share=pool.share,
            occurrences=self._corpus.get_occurrence_ids(token_indices),
            is_name=bool(self._collect_facts(token_indices, pool.pos).is_name.mean() >= MIN_NAME_PROPORTION),
            is_encoded=False,
        )
        coarse_sense = create_sense(level="coarse", community=Community(keywords, members))
        return [
            coarse_sense,
            create_sense(level="fine", community=Community(keywords, {key: 1.0}), parent=coarse_sense),
        ]


def _cluster_lexemes(inputs: list[_ClusteringInput], lexicon_key: tuple[str, str, bool]) -> list[Sense]:
    lexicon = load_lexicon(*lexicon_key)
    samples = [(lexeme.vectors, lexicon.get_own_forms(lexeme.word_key)) for lexeme, _ in inputs]
    senses = []
    with threadpool_limits(1):  # The number of BLAS threads would affect rounding, and so the senses.
        for (lexeme, facts), substitutes in zip(
            inputs, predict_substitutes(lexicon.encoder, lexicon, samples), strict=True
        ):
            partition = Partition(*cluster_occurrences(substitutes, lexeme.vectors, facts))
            senses += fit_senses(lexeme, partition, substitutes, lexicon)
    return senses
