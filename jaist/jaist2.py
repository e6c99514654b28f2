"""JAIST-2: a linear LIBSVM classifier whose features are tagged with genres (section 2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
lazy from sklearn.svm import SVC

from sensegraph.jaist.data.features import assign_columns, build_count_matrix, extract_local_features
from sensegraph.jaist.data.instances import TokenizedInstance

#: The genre id of a feature that occurs in more than one genre.
MULTI_GENRE_ID = -1


def extract_svm_features(instance: TokenizedInstance) -> list[str]:
    """Return the distinct local and bag-of-words features of `instance`."""
    bag_of_words = (f"B\t{word}" for word in instance.get_content_words())
    return list(dict.fromkeys([*extract_local_features(instance), *bag_of_words]))


@dataclass
class SvmClassifier:
    """A one-versus-one linear SVM.

    A feature has exactly one genre tag, so tagging does not affect training. The tag only masks features in
    prediction, so one classifier serves both the paper's system and its all-features variant.

    Attributes:
        feature_genre_ids: each feature's index in `genres`, or MULTI_GENRE_ID; shape (feature_count,).
        weights: shape (class_pair_count, feature_count).
        intercepts: shape (class_pair_count,).
    """

    feature_names: list[str]
    genres: list[str]
    feature_genre_ids: NDArray[np.int32]
    classes: list[str]
    weights: csr_array
    intercepts: NDArray[np.float64]

    @classmethod
    def from_instances(cls, instances: Sequence[TokenizedInstance], labels: Sequence[str]) -> Self:
        """Train a classifier. `labels[i]` is the class of `instances[i]`."""
        feature_rows = [extract_svm_features(instance) for instance in instances]
        genre_rows = [[instance.genre] for instance in instances]
        feature_to_id = assign_columns(feature_rows)
        genre_to_id = assign_columns(genre_rows)
        feature_matrix = build_count_matrix(feature_rows, feature_to_id)
        is_in_genre = (build_count_matrix(genre_rows, genre_to_id).T @ feature_matrix).toarray() > 0
        feature_genre_ids = np.where(is_in_genre.sum(0) == 1, is_in_genre.argmax(0), MULTI_GENRE_ID)
        classes = sorted(set(labels))
        weights, intercepts = csr_array((0, len(feature_to_id))), np.zeros(0)
        if len(classes) > 1:
            svc = SVC(kernel="linear").fit(feature_matrix, np.searchsorted(classes, labels))
            sign = -1 if len(classes) == 2 else 1  # scikit-learn negates LIBSVM's binary decision function.
            weights, intercepts = sign * csr_array(svc.coef_), sign * svc.intercept_
        return cls(
            feature_names=list(feature_to_id),
            genres=list(genre_to_id),
            feature_genre_ids=feature_genre_ids.astype(np.int32),
            classes=classes,
            weights=weights,
            intercepts=intercepts,
        )

    def build_feature_matrix(
        self, instances: Sequence[TokenizedInstance], all_features: bool = False
    ) -> csr_array:
        """Return binary features of shape (instance_count, feature_count).

        Features tagged with another genre are zero, unless `all_features` is true or the instance's genre
        did not occur in training.
        """
        feature_rows = [extract_svm_features(instance) for instance in instances]
        matrix = build_count_matrix(feature_rows, assign_columns([self.feature_names]))
        if not all_features:
            genre_to_id = assign_columns([self.genres])
            instance_genre_ids = [genre_to_id.get(instance.genre, MULTI_GENRE_ID) for instance in instances]
            row_genre_ids = np.repeat(instance_genre_ids, np.diff(matrix.indptr))
            column_genre_ids = self.feature_genre_ids[matrix.indices]
            is_unrestricted = (column_genre_ids == MULTI_GENRE_ID) | (row_genre_ids == MULTI_GENRE_ID)
            matrix.data *= is_unrestricted | (column_genre_ids == row_genre_ids)
        return matrix

    def predict_labels(self, instances: Sequence[TokenizedInstance], all_features: bool = False) -> list[str]:
        """Classify by LIBSVM's majority vote over all pairs of classes."""
        feature_matrix = self.build_feature_matrix(instances, all_features)
        margins = (feature_matrix @ self.weights.T).toarray() + self.intercepts
        votes = np.zeros((len(instances), len(self.classes)))
        class_pairs = combinations(range(len(self.classes)), 2)
        for (first_class, second_class), pair_margins in zip(class_pairs, margins.T, strict=True):
            votes[:, first_class] += pair_margins > 0
            votes[:, second_class] += pair_margins <= 0
        return [self.classes[class_index] for class_index in votes.argmax(1)]
