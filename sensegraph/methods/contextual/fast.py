"""Classifiers that learn the encoder's labels from static embeddings of the context, and so need no model."""

import itertools

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.static_embeddings import (
    build_stored_embeddings,
    expand_embeddings,
    quantize_contexts,
    weight_contexts,
)
from sensegraph.analysis.linalg import normalize_rows
from sensegraph.analysis.neighbourhoods.contexts import WINDOW_RADIUS, compute_context_embeddings
from sensegraph.analysis.neighbourhoods.prototypes import compute_exp_logits
from sensegraph.core.senses import Sense
from sensegraph.cypher.repositories.encodings import read_static_embeddings, write_static_embeddings
from sensegraph.cypher.writer import Writer
from sensegraph.loader.counting.context_features import build_feature_vocabulary, extract_windows
from sensegraph.methods.base import ScoringBatch
from sensegraph.methods.context_embedder import MAX_NUMPY_INPUT_SIZE, ContextEmbedder, GrowableMatrix
from sensegraph.methods.source import SenseSource
from sensegraph.utils.ragged import compute_list_offsets, compute_row_indices, gather_ranges
lazy from sensegraph.analysis.encoder.model import load_encoder
lazy from sensegraph.graph.counting import TokenizedCorpus

type _Corpus = TokenizedCorpus


class CorpusEmbedder:
    """Computes the classifiers' input for occurrences of a corpus, and stores the embeddings that it uses."""

    def __init__(self, writer: Writer, corpus: _Corpus, model: str) -> None:
        self._tokens = corpus.tokens
        self._features = build_feature_vocabulary(corpus.tokens, corpus.vocabulary)
        self.feature_keys = keys = self._features.keys
        word_count = len(corpus.vocabulary.keys)
        texts = [*corpus.vocabulary.names, *(key.removeprefix("/") for key in keys[word_count:])]
        # The stored precision is used here too, so that training and tagging see the same values.
        embeddings = build_stored_embeddings(
            load_encoder(model).embed_words(texts), np.arange(len(keys)) < word_count
        ).astype(np.float16)
        stored_keys = set(read_static_embeddings(writer, model, keys, with_vectors=False)[0])
        new_rows = [row for row, key in enumerate(keys) if key not in stored_keys]
        write_static_embeddings(writer, model, [keys[row] for row in new_rows], embeddings[new_rows])
        self._matrix = expand_embeddings(embeddings)

    def embed_occurrences(self, token_indices: NDArray[np.int64]) -> NDArray[np.int8]:
        windows = extract_windows(self._tokens, self._features.type_to_feature, token_indices, WINDOW_RADIUS)
        return quantize_contexts(np.hstack(compute_context_embeddings(self._matrix, windows)))


def create_static_embedder(source: SenseSource, model: str) -> ContextEmbedder:
    def read_embeddings(keys: set[str]) -> tuple[list[str], NDArray[np.floating]]:
        stored_keys, values = source.read_static_embeddings(model, keys)
        return stored_keys, expand_embeddings(values) if stored_keys else values

    return ContextEmbedder(read_embeddings)


class FastScorer:
    """Scores senses that have a `fast_vector`: the weights of a unit context embedding, and a bias."""

    def __init__(self, source: SenseSource, model: str) -> None:
        self._embedder = create_static_embedder(source, model)
        self._weights = GrowableMatrix()
        self._weight_rows: dict[Sense, range] = {}

    def __call__(self, batch: ScoringBatch) -> NDArray[np.float64]:
        contexts = self._embedder.embed_contexts(batch)
        if contexts is None:
            return batch.compute_priors()
        set_rows = list(map(self._get_weight_rows, batch.candidate_sets))
        sense_indices, offsets = gather_ranges(compute_list_offsets(set_rows), batch.candidate_set_ids)
        token_rows = compute_row_indices(offsets)
        scores = compute_exp_logits(
            normalize_rows(weight_contexts(contexts)),
            self._weights.buffer,
            token_rows,
            np.fromiter(itertools.chain(*set_rows), np.int64)[sense_indices],
            use_numba=len(sense_indices) > MAX_NUMPY_INPUT_SIZE,
        )
        return scores / np.bincount(token_rows, scores)[token_rows]

    def _get_weight_rows(self, senses: list[Sense]) -> range:
        if senses[0] not in self._weight_rows:
            weights = np.array([sense.community.fast_vector for sense in senses])
            self._weight_rows[senses[0]] = self._weights.append_rows(weights)
        return self._weight_rows[senses[0]]
