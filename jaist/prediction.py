"""One interface to the four systems, which label the instances of a word."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sensegraph.jaist.data.instances import TokenizedInstance
from sensegraph.jaist.jaist1.corpus_model import CorpusModel
from sensegraph.jaist.jaist1.sense_matching import MatchedCluster, assign_cluster_labels, match_clusters
from sensegraph.jaist.jaist3 import combine_labels
from sensegraph.jaist.plus.classifier import CandidateCluster, classify_instances
from sensegraph.jaist.plus.embeddings import WordEmbeddings
from sensegraph.jaist.plus.kernels import StateEncoder, extract_features
from sensegraph.jaist.training import WordModel

type SystemName = Literal["1", "2", "3", "plus"]

#: The systems compare all pairs of a word's instances, so more than this many are split into batches.
MAX_BATCH_SIZE = 1000


@dataclass
class LabelingResult:
    """JAIST-1 and JAIST-3 fill `clusters`. Only `plus` has `candidate_clusters` and confidences below 1."""

    labels: list[str]
    confidences: list[float]
    clusters: list[MatchedCluster] = field(default_factory=list)
    candidate_clusters: list[CandidateCluster] = field(default_factory=list)


@dataclass
class Labeler:
    """`shared_model` is a CorpusModel for JAIST-1 and 3, WordEmbeddings for `plus`, and None for JAIST-2."""

    system: SystemName
    shared_model: CorpusModel | WordEmbeddings | None
    reliable_cluster_count: int
    inverse_temperature: float
    all_features: bool = False
    encode_states: StateEncoder | None = None
    has_truncated_encoder: bool = False

    def label_instances(
        self, word_model: WordModel, instances: Sequence[TokenizedInstance]
    ) -> LabelingResult:
        if isinstance(self.shared_model, WordEmbeddings):
            features = extract_features(self.shared_model, instances, self.encode_states)
            labels, confidences, candidate_clusters = classify_instances(
                word_model.ridge_training_set,
                self.shared_model,
                features,
                np.array([instance.get_token(0).is_name for instance in instances]),
                self.inverse_temperature,
                self.has_truncated_encoder,
            )
            return LabelingResult(labels, confidences, candidate_clusters=candidate_clusters)
        confidences = [1.0] * len(instances)
        if self.shared_model is None:
            return LabelingResult(word_model.svm.predict_labels(instances, self.all_features), confidences)
        clusters = match_clusters(self.shared_model, instances, word_model.sense_word_weights)
        labels = assign_cluster_labels(clusters, word_model.sense_labels, word_model.new_sense_threshold)
        if self.system == "3":
            svm_labels = word_model.svm.predict_labels(instances)
            labels = combine_labels(clusters, labels, svm_labels, self.reliable_cluster_count)
        return LabelingResult(labels, confidences, clusters)


def split_into_batches[T](items: list[T]) -> list[list[T]]:
    """Split `items` round-robin, so that the batches have equal sizes and each is a representative sample."""
    batch_count = -(-len(items) // MAX_BATCH_SIZE)
    return [items[batch_index::batch_count] for batch_index in range(batch_count)]
