"""The kernel of `plus`: a weighted sum of cosines, each over one group of context features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from sensegraph.analysis.hashing import hash_feature
from sensegraph.analysis.linalg import compute_gram_matrix, normalize_gram_matrix
from sensegraph.jaist.data.features import extract_local_features
from sensegraph.jaist.data.instances import TokenizedInstance
from sensegraph.jaist.plus.embeddings import (
    ALL_DIMENSIONS,
    MAX_VOCABULARY_SIZE,
    SYNTACTIC_DIMENSIONS,
    TOPICAL_DIMENSIONS,
    WordEmbeddings,
)

#: Returns a language model's hidden state of each target, of shape (instance_count, hidden_size).
type StateEncoder = Callable[[Sequence[TokenizedInstance]], NDArray[np.float32]]

#: The proportion of each kernel of `Similarities` that comes from hidden states, if there are any.
RAW_STATE_WEIGHT = 0.4
CENTERED_STATE_WEIGHT = 0.6

# The columns of one component: word ids first, then the hashes of all other features.
_COMPONENT_COLUMN_COUNT = 1 << 18
_MIN_FEATURE_WEIGHT = 1e-3


class KernelComponent(NamedTuple):
    """One term of the kernel.

    Attributes:
        requires_target: whether the features are local to the target, and so absent from a text without one.
        dimensions: the embedding dimensions that represent a feature, or None to match features exactly.
    """

    weight: float
    requires_target: bool
    dimensions: slice | None


class CategoricalFeature(NamedTuple):
    """Strings extracted from an instance, each with weight 1."""

    component: KernelComponent
    extract_names: Callable[[TokenizedInstance], list[str]]


class WindowFeature(NamedTuple):
    """The lemmas in the window, weighted by their offsets from the target and optionally by SIF."""

    component: KernelComponent
    compute_weights: Callable[[NDArray[np.float64]], NDArray[np.float64]]
    is_sif_weighted: bool


_CATEGORICAL_FEATURES = [
    CategoricalFeature(KernelComponent(0.06, True, None), lambda instance: [instance.get_token(0).form]),
    CategoricalFeature(KernelComponent(0.02, True, None), lambda instance: [instance.get_token(1).tag]),
    CategoricalFeature(
        KernelComponent(0.02, True, SYNTACTIC_DIMENSIONS), lambda instance: [instance.get_token(1).lemma]
    ),
    CategoricalFeature(KernelComponent(0.03, True, None), extract_local_features),
]
_WINDOW_FEATURES = [
    WindowFeature(
        KernelComponent(0.09, True, SYNTACTIC_DIMENSIONS),
        lambda offsets: (offsets < 0) * 0.6 ** abs(offsets),
        False,
    ),
    WindowFeature(
        KernelComponent(0.10, True, SYNTACTIC_DIMENSIONS),
        lambda offsets: (offsets > 0) * 0.6 ** abs(offsets),
        False,
    ),
    WindowFeature(
        KernelComponent(0.08, True, ALL_DIMENSIONS), lambda offsets: (offsets < 0) * 0.7 ** abs(offsets), True
    ),
    WindowFeature(
        KernelComponent(0.04, True, ALL_DIMENSIONS), lambda offsets: (offsets > 0) * 0.7 ** abs(offsets), True
    ),
    WindowFeature(KernelComponent(0.17, False, ALL_DIMENSIONS), lambda offsets: 1 / abs(offsets), True),
    WindowFeature(
        KernelComponent(0.16, False, TOPICAL_DIMENSIONS), lambda offsets: abs(offsets) ** -0.25, True
    ),
    WindowFeature(KernelComponent(0.23, False, None), lambda offsets: abs(offsets) ** -0.25, True),
]
# The order determines the column layout of FeatureMatrix.weights, which is part of the stored format.
_COMPONENTS = [
    *(feature.component for feature in _CATEGORICAL_FEATURES),
    *(feature.component for feature in _WINDOW_FEATURES),
]


@dataclass
class FeatureMatrix:
    """The features of instances, one row each.

    Attributes:
        weights: a block of columns for each kernel component.
        hidden_states: shape (instance_count, hidden_size), where hidden_size is 0 without a language model.
    """

    weights: csr_array
    hidden_states: NDArray[np.float16]

    def __len__(self) -> int:
        return len(self.hidden_states)

    def concatenate_rows(self, other: FeatureMatrix) -> FeatureMatrix:
        weights = sparse.vstack([self.weights, other.weights], format="csr")
        return FeatureMatrix(weights, np.concatenate([self.hidden_states, other.hidden_states]))


def extract_features(
    embeddings: WordEmbeddings,
    instances: Sequence[TokenizedInstance],
    encode_states: StateEncoder | None = None,
) -> FeatureMatrix:
    rows = [_extract_feature_row(embeddings, instance) for instance in instances]
    columns = np.concatenate([row_columns for row_columns, _ in rows]).astype(np.int32)
    weights = np.concatenate([row_weights for _, row_weights in rows]).astype(np.float32)
    indptr = np.cumsum([0, *(len(row_columns) for row_columns, _ in rows)], dtype=np.int32)
    shape = (len(instances), len(_COMPONENTS) * _COMPONENT_COLUMN_COUNT)
    matrix = csr_array((weights, columns, indptr), shape=shape)
    matrix.sum_duplicates()
    hidden_states = encode_states(instances) if encode_states else np.zeros((len(instances), 0), np.float32)
    return FeatureMatrix(matrix, hidden_states.astype(np.float16))


def _extract_feature_row(
    embeddings: WordEmbeddings, instance: TokenizedInstance
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the columns and weights of one sparse row. A column may occur more than once."""
    context = instance.get_context()
    offsets = np.array([offset for offset, _ in context], float)
    lemma_ids = _get_feature_ids(embeddings, [token.lemma for _, token in context])
    sif_weights = embeddings.get_sif_weights(lemma_ids)
    ids_by_component = [
        _get_feature_ids(embeddings, feature.extract_names(instance)) for feature in _CATEGORICAL_FEATURES
    ]
    weights_by_component = [np.ones(len(feature_ids)) for feature_ids in ids_by_component]
    for feature in _WINDOW_FEATURES:
        offset_weights = feature.compute_weights(offsets)
        ids_by_component.append(lemma_ids)
        weights_by_component.append(
            offset_weights * sif_weights if feature.is_sif_weighted else offset_weights
        )
    component_indices = [
        index
        for index, component in enumerate(_COMPONENTS)
        if instance.has_target or not component.requires_target
    ]
    weights = np.concatenate([weights_by_component[index] for index in component_indices])
    columns = np.concatenate(
        [ids_by_component[index] + index * _COMPONENT_COLUMN_COUNT for index in component_indices]
    )
    keep_mask = weights > _MIN_FEATURE_WEIGHT
    return columns[keep_mask], weights[keep_mask]


def _get_feature_ids(embeddings: WordEmbeddings, names: Sequence[str]) -> NDArray[np.int64]:
    word_to_id = embeddings.word_to_id
    return np.array(
        [word_to_id[name] if name in word_to_id else _hash_to_id(name) for name in names], np.int64
    )


def _hash_to_id(name: str) -> int:
    return MAX_VOCABULARY_SIZE + hash_feature(name) % (_COMPONENT_COLUMN_COUNT - MAX_VOCABULARY_SIZE)


class Similarities(NamedTuple):
    """Two kernels from -1 to 1, of shape (instance_count, instance_count), which differ in the hidden states.

    `raw` separates known senses better, and `centered` new ones. Without hidden states they are equal.
    """

    raw: NDArray[np.float64]
    centered: NDArray[np.float64]


def compute_similarities(embeddings: WordEmbeddings, features: FeatureMatrix) -> Similarities:
    similarities = np.zeros((len(features), len(features)))
    for index, component in enumerate(_COMPONENTS):
        weights = features.weights[:, index * _COMPONENT_COLUMN_COUNT : (index + 1) * _COMPONENT_COLUMN_COUNT]
        vectors = _compute_component_vectors(embeddings, weights, component)
        similarities += component.weight * normalize_gram_matrix(compute_gram_matrix(vectors))
    if not features.hidden_states.size:
        return Similarities(similarities, similarities)
    raw_cosines = normalize_gram_matrix(compute_gram_matrix(features.hidden_states.astype(np.float32)))
    centered_cosines = _compute_centered_cosines(features.hidden_states, similarities.mean())
    return Similarities(
        raw=similarities + RAW_STATE_WEIGHT * (raw_cosines - similarities),
        centered=similarities + CENTERED_STATE_WEIGHT * (centered_cosines - similarities),
    )


def _compute_component_vectors(
    embeddings: WordEmbeddings, weights: csr_array, component: KernelComponent
) -> NDArray[np.float32] | csr_array:
    """Return a vector per row of `weights`: its non-empty columns, or its weighted sum of embeddings."""
    feature_ids, compact_indices = np.unique(weights.indices, return_inverse=True)
    compact_weights = csr_array(
        (weights.data, compact_indices, weights.indptr), shape=(weights.shape[0], len(feature_ids))
    )
    if component.dimensions is None:
        return compact_weights
    word_ids = feature_ids[feature_ids < len(embeddings.words)]
    word_vectors = embeddings.vectors[word_ids, component.dimensions].astype(np.float32)
    return compact_weights[:, : len(word_ids)] @ word_vectors


def _compute_centered_cosines(
    hidden_states: NDArray[np.float16], mean_similarity: float
) -> NDArray[np.float64]:
    """Return the cosines of the centred states, rescaled so that a cosine of 0 becomes `mean_similarity`.

    The raw states of one word all have high cosines, which would prevent the detection of new senses.
    """
    is_encoded = hidden_states.any(1, keepdims=True)
    mean_state = hidden_states.sum(0, dtype=np.float32) / max(int(is_encoded.sum()), 1)
    cosines = normalize_gram_matrix(compute_gram_matrix(hidden_states - mean_state))
    return (mean_similarity + (1 - mean_similarity) * cosines) * is_encoded * is_encoded.T
