"""Training of all four systems on one word."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sensegraph.core.records import NEW_SENSE
from sensegraph.jaist.data.features import assign_columns, build_count_matrix
from sensegraph.jaist.data.training_set import TrainingWord
from sensegraph.jaist.jaist1.corpus_model import CorpusModel
from sensegraph.jaist.jaist1.sense_matching import (
    assign_cluster_labels,
    compute_sense_word_weights,
    fit_new_sense_threshold,
    match_clusters,
)
from sensegraph.jaist.jaist2 import SvmClassifier
from sensegraph.jaist.jaist3 import compute_cluster_gains
from sensegraph.jaist.plus.classifier import RidgeTrainingSet, compute_calibration_losses
from sensegraph.jaist.plus.embeddings import WordEmbeddings
from sensegraph.jaist.plus.kernels import StateEncoder, extract_features


@dataclass
class WordModel:
    """`sense_word_weights` has a row for each of `sense_labels`. `new_sense_threshold` is JAIST-1's T_ns."""

    sense_labels: list[str]
    sense_word_weights: csr_array
    new_sense_threshold: float
    svm: SvmClassifier
    ridge_training_set: RidgeTrainingSet


class TrainingResult(NamedTuple):
    """A word's model, and its inputs to `select_reliable_cluster_count` and `select_inverse_temperature`."""

    model: WordModel
    cluster_gains: list[int]
    calibration_losses: NDArray[np.float64]


def train_word(
    word: TrainingWord,
    corpus_model: CorpusModel,
    embeddings: WordEmbeddings,
    encode_states: StateEncoder | None,
) -> TrainingResult:
    all_indices = range(len(word.instances))
    new_sense_threshold, cluster_gains = _tune_on_development_set(word, corpus_model)
    ridge_training_set = build_ridge_training_set(word, embeddings, encode_states)
    model = WordModel(
        sense_labels=word.sense_labels,
        sense_word_weights=_weight_sense_words(word, all_indices, corpus_model),
        new_sense_threshold=new_sense_threshold,
        svm=_train_svm(word, all_indices),
        ridge_training_set=ridge_training_set,
    )
    return TrainingResult(model, cluster_gains, compute_calibration_losses(ridge_training_set, embeddings))


def _tune_on_development_set(word: TrainingWord, corpus_model: CorpusModel) -> tuple[float, list[int]]:
    """Return T_ns and the cluster gains, by training on even-indexed instances and labelling the rest."""
    training_indices = range(0, len(word.instances), 2)
    instances, gold_labels = word.instances[1::2], word.gold_labels[1::2]
    if not instances:
        return 0.0, []
    clusters = match_clusters(
        corpus_model, instances, _weight_sense_words(word, training_indices, corpus_model)
    )
    threshold = fit_new_sense_threshold(clusters, np.array([NEW_SENSE in labels for labels in gold_labels]))
    jaist1_labels = assign_cluster_labels(clusters, word.sense_labels, threshold)
    jaist2_labels = _train_svm(word, training_indices).predict_labels(instances)
    return threshold, compute_cluster_gains(clusters, jaist1_labels, jaist2_labels, gold_labels)


def _weight_sense_words(word: TrainingWord, indices: range, corpus_model: CorpusModel) -> csr_array:
    """Apply equation 4, with the instances at `indices` as additional examples of their gold senses."""
    examples_by_sense = [
        sense.examples
        + [word.instances[index] for index in indices if sense.label in word.gold_labels[index]]
        for sense in word.senses
    ]
    return compute_sense_word_weights(
        corpus_model, [sense.definition for sense in word.senses], examples_by_sense
    )


def _train_svm(word: TrainingWord, indices: range) -> SvmClassifier:
    instances = [word.instances[index] for index in indices]
    return SvmClassifier.from_instances(instances, [word.gold_labels[index][0] for index in indices])


def build_ridge_training_set(
    word: TrainingWord, embeddings: WordEmbeddings, encode_states: StateEncoder | None
) -> RidgeTrainingSet:
    """Combine the training instances with the dictionary's examples.

    Texts without the target, such as definitions, are included only for a sense that has no other row.
    """
    instances, gold_labels = list(word.instances), list(word.gold_labels)
    for sense in word.senses:
        texts = [example for example in sense.examples if example.has_target]
        if not texts and not sense.instance_count:
            texts = [text for text in (sense.definition, *sense.examples) if text.get_content_words()]
        instances += texts
        gold_labels += [[sense.label]] * len(texts)
    label_to_column = assign_columns(gold_labels)
    label_counts = build_count_matrix(gold_labels, label_to_column).toarray()
    name_count = sum(instance.get_token(0).is_name for instance in word.instances)
    return RidgeTrainingSet(
        sense_labels=list(label_to_column),
        targets=label_counts / label_counts.sum(1, keepdims=True),
        instance_count=len(word.instances),
        features=extract_features(embeddings, instances, encode_states),
        excludes_names=name_count <= len(word.instances) / 2,
    )
