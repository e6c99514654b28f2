"""Computes the vectors by which induced senses and dictionary senses are compared."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.contextual.substitutes import predict_query_substitutes
from sensegraph.analysis.linalg import normalize_rows
from sensegraph.analysis.senses.gloss_matching import GlossProfiles, SenseProfile
from sensegraph.core.records import DictionarySense
from sensegraph.core.senses import Sense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.dictionary.dictionaries import Dictionary
from sensegraph.dictionary.encoder.glosses import Gloss, build_glosses
from sensegraph.dictionary.encoder.occurrence_vectors import OccurrenceSample
from sensegraph.dictionary.encoder.vector_cache import encode_cached
from sensegraph.methods.contextual.lexicon import load_lexicon

_MAX_QUERY_SAMPLE_SIZE = 60
_TOP_SUBSTITUTE_COUNT = 30


class ProfileBuilder:
    def __init__(self, metadata: GraphMetadata, model: str, dictionary: Dictionary) -> None:
        self._metadata = metadata
        self._dictionary = dictionary
        self._lexicon = load_lexicon(model, metadata.language, metadata.is_jurgens_preset)
        self._encoder = self._lexicon.encoder

    def profile_senses(self, samples: dict[Sense, OccurrenceSample]) -> Iterator[SenseProfile]:
        """Yield the profile of each sense, from its most typical occurrences."""
        vector_arrays = [sample.select_vectors() for sample in samples.values()]
        queries = np.array(
            [
                self._encoder.compute_queries(vectors[:_MAX_QUERY_SAMPLE_SIZE]).mean(axis=0)
                for vectors in vector_arrays
            ]
        )
        substitutes = self._predict_substitutes(queries, [sense.word for sense in samples])
        lemma_ids = np.unique(substitutes.indices)
        embeddings = self._embed_words([self._lexicon.lemmas[index] for index in lemma_ids])
        sense_embeddings = normalize_rows(substitutes[:, lemma_ids] @ embeddings)
        for row, (sense, query) in enumerate(zip(samples, normalize_rows(queries), strict=True)):
            weights = substitutes[[row]].toarray()[0]
            top_indices = np.argsort(-weights[lemma_ids])[:_TOP_SUBSTITUTE_COUNT]
            top_weights = weights[lemma_ids[top_indices]]
            yield SenseProfile(
                query=query,
                substitutes=weights,
                embedding=sense_embeddings[row],
                top_embeddings=embeddings[top_indices],
                top_weights=top_weights / top_weights.sum(),
                headword_cosine=self._compute_headword_cosine(sense.word, query),
                pos=sense.pos,
                sample_size=len(vector_arrays[row]),
            )

    def profile_glosses(self, senses: list[tuple[str, DictionarySense]]) -> GlossProfiles:
        """`senses` pairs the key of a word with a dictionary sense that has a defining text."""
        glosses = build_glosses(self._metadata, senses)
        usage_queries, definition_queries = map(self._encoder.compute_queries, self._encode_glosses(glosses))
        return GlossProfiles(
            normalize_rows(usage_queries),
            normalize_rows(definition_queries),
            self._predict_substitutes(definition_queries, [key for key, _ in senses]),
            *self._embed_glosses(glosses),
        )

    def _compute_headword_cosine(self, key: str, query: NDArray[np.float32]) -> float | None:
        form_vectors = self._lexicon.word_vectors[self._lexicon.get_own_forms(key)]
        return float((normalize_rows(form_vectors) @ query).max()) if len(form_vectors) else None

    def _encode_glosses(self, glosses: list[Gloss]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return the usage and definition vectors. All examples together weigh as much as the definition."""
        segments = [segment for gloss in glosses for segment in (gloss.definition, *gloss.examples)]
        results = iter(encode_cached(self._encoder, self._dictionary, segments))
        usage_vectors, definition_vectors = [], []
        for gloss in glosses:
            headword_vector, definition_vector = next(results).astype(np.float32)
            example_vectors = [row for (row,) in itertools.islice(results, len(gloss.examples))]
            usage_vectors.append(
                (headword_vector + np.mean(example_vectors or [headword_vector], axis=0)) / 2
            )
            definition_vectors.append(definition_vector)
        return np.array(usage_vectors, np.float32), np.array(definition_vectors, np.float32)

    def _embed_glosses(self, glosses: list[Gloss]) -> tuple[NDArray[np.float32], NDArray[np.object_]]:
        """Return the embedding of each gloss, and those of its words.

        Each field has the same weight, so that a few synonyms count as much as many related glosses.
        """
        gloss_lemmas = [set().union(*gloss.lemma_sets) for gloss in glosses]
        # The matrix needs a width even if all words are stop words.
        lemmas = sorted(set().union(*gloss_lemmas)) or ["."]
        embeddings = self._embed_words(lemmas)
        lemma_to_id = {lemma: index for index, lemma in enumerate(lemmas)}
        field_embeddings = [
            normalize_rows(_build_indicator_matrix(lemma_sets, lemma_to_id) @ embeddings)
            for lemma_sets in zip(*(gloss.lemma_sets for gloss in glosses), strict=True)
        ]
        word_embeddings = (embeddings[[lemma_to_id[lemma] for lemma in items]] for items in gloss_lemmas)
        return normalize_rows(np.sum(field_embeddings, axis=0)), np.fromiter(word_embeddings, object)

    def _embed_words(self, words: list[str]) -> NDArray[np.float32]:
        return normalize_rows(self._encoder.embed_words(words))

    def _predict_substitutes(self, queries: NDArray[np.float32], keys: list[str]) -> sparse.csr_array:
        return predict_query_substitutes(self._lexicon, queries, list(map(self._lexicon.get_own_forms, keys)))


def _build_indicator_matrix(lemma_sets: Sequence[set[str]], lemma_to_id: dict[str, int]) -> sparse.csr_array:
    """Return a row for each set, with 1 in the columns of its lemmas."""
    rows = [sorted(lemma_to_id[lemma] for lemma in lemmas) for lemmas in lemma_sets]
    indices = np.fromiter(itertools.chain(*rows), np.int64)
    offsets = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array(
        (np.ones(len(indices), np.float32), indices, offsets), (len(rows), len(lemma_to_id))
    )
