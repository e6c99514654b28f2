"""The classifier of `plus`: kernel ridge regression, with calibrated confidences and new-sense detection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from sensegraph.core.records import NEW_SENSE
from sensegraph.jaist.plus.embeddings import WordEmbeddings
from sensegraph.jaist.plus.kernels import FeatureMatrix, compute_similarities
from sensegraph.jaist.plus.novelty import CONTEXTUAL_DETECTOR, STATIC_DETECTOR, cluster_candidates
from sensegraph.jaist.plus.ridge import predict_leave_one_out, regularize_kernel

# A score times the inverse temperature approximates a logit. Training searches a grid around the prior.
_PRIOR_INVERSE_TEMPERATURE = 7.0
_INVERSE_TEMPERATURE_GRID = _PRIOR_INVERSE_TEMPERATURE * 2 ** np.linspace(-2, 1, 25)


@dataclass
class RidgeTrainingSet:
    """One word's training rows: `instance_count` training instances, followed by texts from the dictionary.

    `targets` has shape (row_count, len(sense_labels)), and each row sums to 1. If `excludes_names`, a
    proper name is never detected as a new sense. It is false for a word that is usually a name.
    """

    sense_labels: list[str]
    targets: NDArray[np.float32]
    instance_count: int
    features: FeatureMatrix
    excludes_names: bool = False


class CandidateCluster(NamedTuple):
    """Instances that may share a new sense, most probable first. `score` sums their probabilities."""

    instance_indices: list[int]
    score: float
    nearest_sense: str


class Classification(NamedTuple):
    labels: list[str]
    confidences: list[float]
    candidate_clusters: list[CandidateCluster]


def classify_instances(
    training_set: RidgeTrainingSet,
    embeddings: WordEmbeddings,
    features: FeatureMatrix,
    is_name: NDArray[np.bool_],
    inverse_temperature: float,
    has_truncated_encoder: bool,
) -> Classification:
    """Label the instances of one word jointly, since a new sense is detected as a cluster of outliers."""
    training_count = len(training_set.features)
    sense_labels = training_set.sense_labels
    similarities = compute_similarities(embeddings, training_set.features.concatenate_rows(features))
    detector = CONTEXTUAL_DETECTOR if has_truncated_encoder else STATIC_DETECTOR
    # Models of format 1 were calibrated on the centred kernel.
    kernel = regularize_kernel(similarities.raw if has_truncated_encoder else similarities.centered)
    dual_coefficients = np.linalg.solve(kernel[:training_count, :training_count], training_set.targets)
    scores = kernel[training_count:, :training_count] @ dual_coefficients
    conditional_probabilities = softmax(inverse_temperature * scores, axis=1)
    is_excluded = is_name & training_set.excludes_names
    new_probabilities = detector.compute_probabilities(
        similarities.centered, training_set.targets, inverse_temperature, is_excluded
    )
    sense_probabilities = conditional_probabilities * (1 - new_probabilities[:, None])
    # An unfamiliar name gets a known sense, but keeps its low confidence.
    new_probabilities[is_excluded] = 0
    labels = [
        NEW_SENSE if probability >= detector.threshold else sense_labels[sense_index]
        for probability, sense_index in zip(
            new_probabilities, conditional_probabilities.argmax(1), strict=True
        )
    ]
    if NEW_SENSE in sense_labels:
        new_probabilities = new_probabilities + sense_probabilities[:, sense_labels.index(NEW_SENSE)]
    confidences = np.where(np.array(labels) == NEW_SENSE, new_probabilities, sense_probabilities.max(1))
    is_dictionary_sense = np.array(sense_labels) != NEW_SENSE
    candidate_clusters = []
    for indices, score in cluster_candidates(similarities.centered, new_probabilities):
        nearest_index = (conditional_probabilities[indices].sum(0) * is_dictionary_sense).argmax()
        candidate_clusters.append(CandidateCluster(indices, score, sense_labels[nearest_index]))
    return Classification(labels, confidences.tolist(), candidate_clusters)


def compute_calibration_losses(
    training_set: RidgeTrainingSet, embeddings: WordEmbeddings
) -> NDArray[np.float64]:
    """Return the leave-one-out log loss of the training instances at each inverse temperature of the grid."""
    kernel = regularize_kernel(compute_similarities(embeddings, training_set.features).raw)
    scores = predict_leave_one_out(kernel, training_set.targets)[: training_set.instance_count]
    is_gold_sense = training_set.targets[: training_set.instance_count] > 0
    probabilities = softmax(_INVERSE_TEMPERATURE_GRID[:, None, None] * scores, axis=2)
    return -np.log((probabilities * is_gold_sense).sum(2) + 1e-3).sum(1)


def select_inverse_temperature(losses_by_word: Sequence[NDArray[np.float64]]) -> float:
    """Return the grid value that minimises the sum of `compute_calibration_losses` and a log-normal prior."""
    prior_penalties = 5 * np.log(_INVERSE_TEMPERATURE_GRID / _PRIOR_INVERSE_TEMPERATURE) ** 2
    return float(_INVERSE_TEMPERATURE_GRID[(np.sum(losses_by_word, axis=0) + prior_penalties).argmin()])
