"""The metrics of the paper's Table 1, and the purity of JAIST-1's clusters."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensegraph.analysis.scores.alignment import align_key, check_overlap
from sensegraph.analysis.scores.tables import contingency, inverse_purity, purity
from sensegraph.core.records import NEW_SENSE, Key
from sensegraph.errors import InputError


class Prediction(NamedTuple):
    """An instance's predicted label, which is "" if it is unanswered, and its gold senses."""

    label: str
    gold_labels: Sequence[str]


#: Maps a word, and then an instance id, to the prediction.
type PredictionTable = dict[str, dict[str, Prediction]]


@dataclass(frozen=True)
class DetectionScores:
    """Binary scores of the label NEW.

    The counts are `found` (true positives), `flagged` (predicted positives) and `present` (gold positives).
    """

    accuracy: float
    precision: float
    recall: float
    f1: float
    found: int
    flagged: int
    present: int


@dataclass(frozen=True)
class SenseScores:
    """`precision` is the proportion of the gold key's instances that are labelled correctly."""

    precision: float
    new_sense: DetectionScores
    instances: int


@dataclass(frozen=True)
class SubsetScores(SenseScores):
    """A key's scores on a subset of the instances, and those of the most-frequent-sense baseline."""

    most_frequent_sense: SenseScores


@dataclass(frozen=True)
class ClusterScores:
    """Unweighted means over words. A word's `f` is the harmonic mean of its purity and inverse purity."""

    purity: float
    inverse_purity: float
    f: float


def align_predictions(key: Key, gold_key: Key) -> tuple[PredictionTable, int]:
    """Pair each gold instance with its first label in `key`. Also count instances not in `gold_key`."""
    ids_by_word = {
        word: [instance_id for instance_id, labels in labels_by_id.items() if labels]
        for word, labels_by_id in gold_key.items()
        if any(labels_by_id.values())
    }
    if not ids_by_word:
        raise InputError("No instance in the --gold key has a sense. Specify a key with gold senses.")
    alignment = align_key(key, ids_by_word)
    check_overlap(key, ids_by_word, alignment)
    predictions = {
        word: {
            instance_id: Prediction(
                labels[0][0] if labels else "", [sense for sense, _ in gold_key[word][instance_id]]
            )
            for instance_id, labels in zip(instance_ids, alignment.answers[word], strict=False)
        }
        for word, instance_ids in ids_by_word.items()
    }
    return predictions, alignment.unknown_count


def find_most_frequent_sense(predictions: Iterable[Prediction]) -> str:
    sense_counts = Counter(sense for prediction in predictions for sense in prediction.gold_labels)
    return sense_counts.most_common(1)[0][0]


def compute_sense_scores(predictions: Sequence[Prediction]) -> SenseScores:
    is_predicted_new = np.array([prediction.label == NEW_SENSE for prediction in predictions])
    is_gold_new = np.array([NEW_SENSE in prediction.gold_labels for prediction in predictions])
    true_positive_count = int((is_predicted_new & is_gold_new).sum())
    predicted_count = int(is_predicted_new.sum())
    gold_count = int(is_gold_new.sum())
    detection_scores = DetectionScores(
        accuracy=float(np.mean(is_predicted_new == is_gold_new)),
        precision=true_positive_count / max(predicted_count, 1),
        recall=true_positive_count / max(gold_count, 1),
        f1=2 * true_positive_count / max(predicted_count + gold_count, 1),
        found=true_positive_count,
        flagged=predicted_count,
        present=gold_count,
    )
    correct_count = sum(prediction.label in prediction.gold_labels for prediction in predictions)
    return SenseScores(correct_count / len(predictions), detection_scores, len(predictions))


def compute_subset_scores(
    predictions: PredictionTable, subset: Iterable[tuple[str, str]], baseline_labels: Mapping[str, str]
) -> SubsetScores:
    """Score the (word, instance id) pairs in `subset`. `baseline_labels` maps words to baseline senses."""
    system_predictions = []
    baseline_predictions = []
    for word, instance_id in subset:
        prediction = predictions[word][instance_id]
        system_predictions.append(prediction)
        baseline_predictions.append(prediction._replace(label=baseline_labels.get(word, "")))
    return SubsetScores(
        **vars(compute_sense_scores(system_predictions)),
        most_frequent_sense=compute_sense_scores(baseline_predictions),
    )


def compute_cluster_scores(predictions_by_word: Iterable[Sequence[Prediction]]) -> ClusterScores:
    """Score predictions whose labels are cluster ids. An instance's class is its first gold sense."""
    word_scores = []
    for predictions in predictions_by_word:
        class_ids = np.unique([prediction.gold_labels[0] for prediction in predictions], return_inverse=True)[
            1
        ]
        cluster_ids = np.unique([prediction.label for prediction in predictions], return_inverse=True)[1]
        table = contingency(class_ids, cluster_ids)
        word_purity = float(purity(table))
        word_inverse_purity = float(inverse_purity(table))
        f_score = 2 * word_purity * word_inverse_purity / (word_purity + word_inverse_purity)
        word_scores.append((word_purity, word_inverse_purity, f_score))
    return ClusterScores(*np.mean(word_scores, axis=0).tolist())


def score_id_clusters(
    predictions: PredictionTable, clusters_by_word: Mapping[str, Sequence[Sequence[str]]]
) -> ClusterScores | None:
    """Score clusters of instance ids, or return None if an instance in `predictions` is in no cluster."""
    predictions_by_word = []
    for word, clusters in clusters_by_word.items():
        id_to_cluster = {
            instance_id: str(index)
            for index, instance_ids in enumerate(clusters)
            for instance_id in instance_ids
        }
        if not predictions[word].keys() <= id_to_cluster.keys():
            return None
        predictions_by_word.append(
            [
                prediction._replace(label=id_to_cluster[instance_id])
                for instance_id, prediction in predictions[word].items()
            ]
        )
    return compute_cluster_scores(predictions_by_word)
