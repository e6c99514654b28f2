"""What editing needs from an induction method: features of occurrences, and senses from their partition."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.classifier import fit_classifier
from sensegraph.analysis.contextual.static_embeddings import CONTEXT_WIDTH, quantize_contexts
from sensegraph.analysis.linalg import normalize_rows
from sensegraph.analysis.neighbourhoods.embeddings import get_context_topic_width
from sensegraph.core.records import Level
from sensegraph.core.senses import Community, Sense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.encodings import EncodedOccurrences, read_encodings
from sensegraph.cypher.repositories.senses import read_feature_embeddings
from sensegraph.cypher.repositories.views import read_word_names
from sensegraph.cypher.store import Store
from sensegraph.editing.snippets import Snippets
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.counting.segments import extract_segments
from sensegraph.methods.base import ScoringBatch
from sensegraph.methods.context_embedder import ContextEmbedder
from sensegraph.methods.source import GraphSource
lazy from sensegraph.analysis.encoder.model import load_encoder
lazy from sensegraph.methods.contextual.fast import create_static_embedder
lazy from sensegraph.methods.contextual.lexicon import load_lexicon
lazy from sensegraph.methods.contextual.samples import get_context_namespace
lazy from sensegraph.methods.contextual.senses import EncodedLexeme, Partition, fit_senses

_KEYWORD_COUNTS: dict[Level, int] = {"coarse": 8, "fine": 5}
_LOCAL_WEIGHT = 0.5
_INT8_SCALE = 127


class LexemeRows(NamedTuple):
    """A lexeme's sample. Row i has the fine sense `fine_labels[i]`, and fine sense j `parent_labels[j]`.

    `emphasis` multiplies each row's loss in the classifiers.
    """

    pos: str
    ids: NDArray[np.int64]
    features: NDArray[np.int8]
    emphasis: NDArray[np.float64]
    fine_labels: NDArray[np.intp]
    parent_labels: NDArray[np.intp]


class SenseFitter(Protocol):
    """Fits the senses of one word. Features that only edits need are stored under `namespace`."""

    namespace: str

    def read_induced_features(self) -> EncodedOccurrences | None:
        """Return the features that clustering has stored."""

    def compute_features(self, snippets: Snippets) -> NDArray[np.int8]: ...

    def select_vectors(self, features: NDArray[np.int8]) -> NDArray[np.int8]:
        """Return the columns of `features` by which occurrences are compared."""

    def embed_contexts(self, snippets: Snippets) -> NDArray[np.int8]:
        """Return vectors that are cheap enough to compute for thousands of occurrences."""

    def fit_lexeme(self, rows: LexemeRows) -> list[Sense]:
        """Return the coarse senses in the order of their labels, and then the fine ones. Shares are unset."""


class EncoderFitter:
    """The features are the encoder's vector, the fast classifier's input, and the flag of names.

    It also refits the words of the method `substitutes`, with their own model.
    """

    def __init__(self, store: Store, metadata: GraphMetadata, key: str, method: str, model: str) -> None:
        self._store = store
        self._metadata = metadata
        self._key = key
        self._model = model
        self.namespace = f"{model}#{method}#edits"

    def read_induced_features(self) -> EncodedOccurrences | None:
        vectors, contexts = (
            read_encodings(self._store, namespace, [self._key]).get(self._key)
            for namespace in (self._model, get_context_namespace(self._model))
        )
        if vectors is None or contexts is None:
            return None
        ids = np.intersect1d(vectors.ids, contexts.ids)
        return EncodedOccurrences(ids, np.hstack([vectors.get_vectors(ids), contexts.get_vectors(ids)]))

    def compute_features(self, snippets: Snippets) -> NDArray[np.int8]:
        block, token_indices, _ = snippets
        vectors = load_encoder(self._model).encode_segments(extract_segments(block, token_indices))
        is_name = np.array([block.tokens.get_token_type(index).is_name for index in token_indices], np.int8)
        return np.column_stack([vectors, self.embed_contexts(snippets), is_name])

    def select_vectors(self, features: NDArray[np.int8]) -> NDArray[np.int8]:
        return features[:, : -CONTEXT_WIDTH - 1]

    def embed_contexts(self, snippets: Snippets) -> NDArray[np.int8]:
        embedder = create_static_embedder(GraphSource(self._store), self._model)
        contexts = _embed_snippets(embedder, snippets, self._metadata)
        if contexts is None:
            return np.zeros((len(snippets.ids), CONTEXT_WIDTH), np.int8)
        return quantize_contexts(contexts)

    def fit_lexeme(self, rows: LexemeRows) -> list[Sense]:
        lexicon = load_lexicon(self._model, self._metadata.language, self._metadata.is_jurgens_preset)
        vectors = self.select_vectors(rows.features)
        lexeme = EncodedLexeme(
            word_key=self._key,
            pos=rows.pos,
            share=1,
            ids=rows.ids,
            vectors=vectors,
            contexts=rows.features[:, -CONTEXT_WIDTH - 1 : -1],
            is_name=rows.features[:, -1].astype(bool),
            weights=np.full(len(vectors), 1 / len(vectors)),
        )
        partition = Partition(rows.fine_labels, rows.parent_labels)
        substitutes = lexicon.predict_substitutes(self._key, vectors)
        return fit_senses(lexeme, partition, substitutes, lexicon, rows.emphasis)


class NeighbourhoodsFitter:
    """The features are count-based context embeddings. A sense's keywords are among `list_keyword_keys()`."""

    def __init__(
        self, store: Store, metadata: GraphMetadata, key: str, list_keyword_keys: Callable[[], set[str]]
    ) -> None:
        self._store = store
        self._metadata = metadata
        self._key = key
        self._list_keyword_keys = list_keyword_keys
        self._read_embeddings = functools.partial(read_feature_embeddings, store, metadata.feature_generation)
        self.namespace = f"neighbourhoods#{metadata.feature_generation}"

    def read_induced_features(self) -> None:
        return None

    def compute_features(self, snippets: Snippets) -> NDArray[np.int8]:
        contexts = _embed_snippets(ContextEmbedder(self._read_embeddings), snippets, self._metadata)
        assert contexts is not None  # The word itself has an embedding.
        return np.rint(contexts * _get_column_weights(contexts.shape[1]) * _INT8_SCALE).astype(np.int8)

    def select_vectors(self, features: NDArray[np.int8]) -> NDArray[np.int8]:
        return features

    def embed_contexts(self, snippets: Snippets) -> NDArray[np.int8]:
        return self.compute_features(snippets)

    def fit_lexeme(self, rows: LexemeRows) -> list[Sense]:
        vectors = rows.features.astype(np.float32) / _INT8_SCALE
        coarse_senses = self._describe_senses(rows, vectors, rows.parent_labels[rows.fine_labels], "coarse")
        fine_senses = self._describe_senses(rows, vectors, rows.fine_labels, "fine")
        # A linear classifier's weights for unweighted contexts have the layout of prototypes.
        features = np.column_stack([vectors, np.ones(len(vectors), np.float32)])
        prototypes = fit_classifier(features, rows.fine_labels, rows.emphasis)
        prototypes[:, :-1] *= _get_column_weights(vectors.shape[1])
        for label, sense in enumerate(coarse_senses):
            sense.community.vector = prototypes[rows.parent_labels == label].ravel()
        for sense, parent_label, prototype in zip(fine_senses, rows.parent_labels, prototypes, strict=True):
            sense.parent, sense.community.vector = coarse_senses[parent_label], prototype
        return coarse_senses + fine_senses

    @functools.cached_property
    def _keywords(self) -> tuple[Sequence[str], list[str], NDArray[np.float32]]:
        """The keys, names and embeddings of the possible keywords."""
        keys = sorted(self._list_keyword_keys() - {self._key})
        names = {key: name for key, name, _ in read_word_names(self._store, keys)}
        keys, values = self._read_embeddings(names)
        return keys, [names[key] for key in keys], values.reshape(len(keys) or 1, -1).astype(np.float32)

    def _describe_senses(
        self, rows: LexemeRows, vectors: NDArray[np.floating], labels: NDArray[np.intp], level: Level
    ) -> list[Sense]:
        keys, names, embeddings = self._keywords
        topic_width = get_context_topic_width(vectors.shape[1])
        centroids = np.array([vectors[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
        senses = []
        for label, centroid in enumerate(centroids):
            # A keyword that also fits the other senses is a poor name for this one.
            query = (centroid - 0.5 * centroids.mean(axis=0))[:topic_width]
            scores = normalize_rows(embeddings[:, :topic_width]) @ query if keys else np.zeros(0)
            columns = np.argsort(-scores, kind="stable")[: _KEYWORD_COUNTS[level]]
            columns = columns[scores[columns] > 0].tolist()
            members = {self._key: 1.0} | {keys[column]: float(scores[column]) for column in columns}
            ids = rows.ids[labels == label][np.argsort(-vectors[labels == label] @ centroid, kind="stable")]
            community = Community([names[column] for column in columns], members)
            senses.append(Sense(self._key, rows.pos, level, 0, community, ids))
        return senses


def _get_column_weights(context_width: int) -> NDArray[np.float32]:
    is_topic = np.arange(context_width) < get_context_topic_width(context_width)
    return np.where(is_topic, 1, _LOCAL_WEIGHT).astype(np.float32)


def _embed_snippets(
    embedder: ContextEmbedder, snippets: Snippets, metadata: GraphMetadata
) -> NDArray[np.float32] | None:
    block, token_indices, _ = snippets
    return embedder.embed_contexts(
        ScoringBatch(
            block=block,
            type_keys=create_vocabulary_policy(metadata).get_type_keys(block.tokens),
            token_indices=token_indices,
            context_indices=block.tokens.get_context_indices(token_indices),
            candidate_sets=[],
            candidate_set_ids=token_indices[:0],
        )
    )
