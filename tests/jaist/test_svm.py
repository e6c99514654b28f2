"""JAIST-2's features, genre tags and stored weights."""

import random

import pytest
from sklearn.svm import SVC

from sensegraph.jaist.data.features import assign_columns, build_count_matrix
from sensegraph.jaist.jaist2 import SvmClassifier, extract_svm_features
from sensegraph.jaist.serialization import from_bytes, to_bytes


def test_features_match_section_2_2(parse_instance):
    features = extract_svm_features(parse_instance("far a/f b *t c/v d/f"))
    assert {feature.replace("\t", " ") for feature in features} == {
        *("W0 t", "W-1 b", "W-2 a", "W1 c", "W2 d", "P-1 N", "P-2 F", "P1 V", "P2 F"),
        *("W-2W-1 a b", "W1W2 c d", "W-1W1 b c", "P-2P-1 F N", "P1P2 V F", "P-1P1 N V"),
        *("B far", "B b", "B c"),
    }


@pytest.mark.parametrize("classes", ["x", "xy", "wxyz"])
def test_deserialized_classifier_matches_libsvm_predictions(parse_instance, classes):
    rng = random.Random(0)
    instances = [parse_instance("{} {} *t {} {}".format(*rng.choices("abcdefgh", k=4))) for _ in range(120)]
    labels = rng.choices(classes, k=60)
    classifier = from_bytes(SvmClassifier, to_bytes(SvmClassifier.from_instances(instances[:60], labels)))
    feature_rows = [extract_svm_features(instance) for instance in instances]
    matrix = build_count_matrix(feature_rows, assign_columns(feature_rows[:60]))
    expected = (
        SVC(kernel="linear").fit(matrix[:60], labels).predict(matrix[60:]) if len(classes) > 1 else labels
    )
    assert classifier.predict_labels(instances[60:]) == list(expected)


@pytest.mark.parametrize(
    ("genre", "all_features", "expected_words"),
    [
        ("PB", False, {"book", "shared"}),
        ("PN", False, {"paper", "shared"}),
        ("OC", False, {"book", "paper", "shared"}),
        ("PB", True, {"book", "paper", "shared"}),
    ],
)
def test_genre_specific_features_are_masked_for_other_training_genres(
    parse_instance, genre, all_features, expected_words
):
    training_instances = [parse_instance("book shared *t", "PB"), parse_instance("paper shared *t", "PN")]
    classifier = SvmClassifier.from_instances(training_instances, ["x", "y"])
    matrix = classifier.build_feature_matrix([parse_instance("book paper shared *t", genre)], all_features)
    active_features = [classifier.feature_names[column] for column in matrix.nonzero()[1]]
    assert {name.removeprefix("B\t") for name in active_features if name.startswith("B")} == expected_words
