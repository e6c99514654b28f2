"""Induction of one word's senses from its encoded occurrences, and classification of new occurrences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from sensegraph.analysis.clustering.partitions import relabel_by_size
from sensegraph.analysis.encoder.outputs import EncoderOutput
from sensegraph.analysis.linalg import compute_cosine_matrix, encode_one_hot
from sensegraph.analysis.substitutes.clustering import (
    Partition,
    find_coarse_clusters,
    find_fine_clusters,
    find_parents,
    nest_clusters,
)
from sensegraph.analysis.substitutes.features import Lemmatizer, SubstituteFeatures, extract_features
from sensegraph.analysis.substitutes.similarities import (
    ClusteringEvidence,
    SimilarityMatrix,
    compute_fine_similarities,
)
from sensegraph.errors import InputError

#: Clustering is quadratic, so it runs on a sample of at most this many occurrences.
MAX_SAMPLE_SIZE = 2000
_TOP_SUBSTITUTE_COUNT = 30
# Stored classifiers depend on it.
_SOFTMAX_TEMPERATURE = 0.05
_RIDGE_ALPHA = 0.1
_NO_EVIDENCE = ClusteringEvidence()


class InducedSense(NamedTuple):
    """A cluster of occurrences.

    `substitutes` are lemmas in descending order of their weights, which are in (0, 1]. `occurrence_indices`
    are rows of the encoder output, the most typical first.
    """

    share: float
    substitutes: list[tuple[str, float]]
    occurrence_indices: NDArray[np.intp]


class SenseHierarchy(NamedTuple):
    """Both levels, each in descending order of share. `fine[i]` is a child of `coarse[parent_indices[i]]`.

    `classifier` has one row of weights for each fine sense.
    """

    fine: list[InducedSense]
    coarse: list[InducedSense]
    parent_indices: list[int]
    classifier: NDArray[np.float32]


def induce_senses(
    encoder_output: EncoderOutput,
    word: str,
    lemmatize: Lemmatizer,
    seed: int = 0,
    evidence: ClusteringEvidence = _NO_EVIDENCE,
) -> SenseHierarchy:
    """Cluster the occurrences of `word`, at least one, choosing the number of senses automatically.

    `word` is a lemma as `lemmatize` returns it. `seed` has an effect only above MAX_SAMPLE_SIZE occurrences.
    """
    features = extract_features(encoder_output, word, lemmatize)
    vectors = features.compute_vectors()
    rows = np.sort(np.random.default_rng(seed).permutation(len(encoder_output))[:MAX_SAMPLE_SIZE])
    similarities = compute_fine_similarities(features, evidence, rows, word, lemmatize)
    sample_coarse_labels = _find_coarse_labels(features, rows)
    sample_fine_labels = nest_clusters(find_fine_clusters(similarities), sample_coarse_labels)
    classifier = _fit_classifier(vectors[rows], similarities, sample_fine_labels)
    # The stored classifier determines membership, so that tagging the same occurrences gives the same labels.
    class_indices = (vectors @ classifier.T).argmax(axis=1)
    fine_labels = relabel_by_size(class_indices)
    first_member_rows = np.unique(fine_labels, return_index=True)[1]
    coarse_labels = relabel_by_size(find_parents(sample_fine_labels, sample_coarse_labels)[class_indices])
    return SenseHierarchy(
        fine=_build_senses(features, vectors, fine_labels),
        coarse=_build_senses(features, vectors, coarse_labels),
        parent_indices=coarse_labels[first_member_rows].tolist(),
        classifier=classifier[class_indices[first_member_rows]],
    )


def predict_sense_probabilities(
    classifier: ArrayLike, encoder_output: EncoderOutput, word: str, lemmatize: Lemmatizer
) -> NDArray[np.float64]:
    """Return the (occurrence_count, sense_count) probabilities of the fine senses of `classifier`.

    The model, `word` and `lemmatize` must be the same as in `induce_senses`.
    """
    weights = np.asarray(classifier, dtype=np.float64)
    vectors = extract_features(encoder_output, word, lemmatize).compute_vectors()
    if weights.ndim != 2 or weights.shape[1] != vectors.shape[1]:
        raise InputError(
            f"The stored senses of {word!r} were not induced with this model: their weights have shape "
            f"{weights.shape}, and its vectors have {vectors.shape[1]} dimensions. "
            "Use the original model, or cluster the word again."
        )
    probabilities: NDArray[np.float64] = softmax(vectors @ weights.T / _SOFTMAX_TEMPERATURE, axis=1)
    return probabilities


def _find_coarse_labels(features: SubstituteFeatures, rows: NDArray[np.intp]) -> Partition:
    substitute_similarities = features.compute_substitute_similarities(rows)
    similarities = (substitute_similarities + compute_cosine_matrix(features.states[rows])) / np.float32(2)
    return find_coarse_clusters(substitute_similarities, similarities)


def _fit_classifier(
    vectors: NDArray[np.float32], similarities: SimilarityMatrix, labels: Partition
) -> NDArray[np.float32]:
    """Return weights that predict an occurrence's cosine with each cluster under `similarities`.

    They are fitted by kernel ridge regression on `vectors`, so tagging needs none of the other evidence.
    """
    membership = encode_one_hot(labels)
    products = membership @ similarities
    cosines = products / np.sqrt((products * membership).sum(axis=1, keepdims=True).clip(min=1e-12))
    kernel = vectors @ vectors.T + _RIDGE_ALPHA * np.eye(len(vectors))
    dual_coefficients = np.linalg.solve(kernel, (cosines - cosines.mean(axis=0)).T)
    return (dual_coefficients.T @ vectors).astype(np.float32)


def _build_senses(
    features: SubstituteFeatures, vectors: NDArray[np.float32], labels: Partition
) -> list[InducedSense]:
    senses = []
    for label, centroid in enumerate(encode_one_hot(labels) @ vectors):
        member_rows = np.flatnonzero(labels == label)
        weights = features.substitute_weights[member_rows].mean(axis=0)
        top_columns = np.argsort(-weights, kind="stable")[:_TOP_SUBSTITUTE_COUNT]
        substitutes = [
            (features.lemmas[column], float(weights[column])) for column in top_columns if weights[column]
        ]
        ranked_rows = member_rows[np.argsort(-(vectors[member_rows] @ centroid), kind="stable")]
        senses.append(InducedSense(len(member_rows) / len(labels), substitutes, ranked_rows))
    return senses
