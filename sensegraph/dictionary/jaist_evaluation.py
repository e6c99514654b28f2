"""`jaist evaluate`: score a key of dictionary senses with the metrics of Shirai and Nakamura (2010)."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal, NamedTuple

lazy import neo4j

from sensegraph.core.records import Key
from sensegraph.cypher.endpoint import get_external_endpoint
from sensegraph.cypher.repositories import jaist as repository
from sensegraph.cypher.server.home import ServerDirectory
from sensegraph.cypher.store import open_store
from sensegraph.errors import InputError
from sensegraph.jaist.metrics import (
    ClusterScores,
    PredictionTable,
    SubsetScores,
    compute_subset_scores,
    find_most_frequent_sense,
    score_id_clusters,
)
from sensegraph.loader.datasets.instances import read_instances
from sensegraph.utils.files import PathLike
lazy from sensegraph.jaist.data.training_set import match_word_name


@dataclass(frozen=True)
class JaistEvaluation(SubsetScores):
    """The scores of a key on all gold instances.

    Attributes:
        most_frequent_in: the data in which the baseline's most frequent senses were counted.
        unanswered: the number of gold instances without a label. They count as incorrect.
        unknown: the number of labelled instances that are not in the gold key.
        clusters: the scores of JAIST-1's clusters, if the stored clusters cover the gold instances.
    """

    most_frequent_in: Literal["training", "gold"]
    unanswered: int
    unknown: int
    clusters: ClusterScores | None
    per_word: dict[str, SubsetScores]
    per_genre: dict[str, SubsetScores]
    version: str


class ModelSummary(NamedTuple):
    """A trained model's most frequent senses and clusters of instance ids, by the gold key's word names."""

    most_frequent_senses: dict[str, str]
    clusters_by_word: dict[str, list[list[str]]]


def read_model_summary(
    word_names: Collection[str], graph: str | None, driver: neo4j.Driver | None
) -> ModelSummary | None:
    """Read from `graph`. If that is None, read from "default" only if it has a model of all `word_names`."""
    if graph is None and not (driver or get_external_endpoint() or ServerDirectory().has_data()):
        return None
    with open_store(graph or "default", driver) as store:
        if graph is None and repository.find_model(store) is None:
            return None
        words, clusters_by_word = repository.read_model_with_retry(
            store,
            lambda header: (
                repository.read_trained_words(store, header),
                repository.read_clusters(store, header),
            ),
        )
    trained_names = {
        name: trained_name for name in word_names if (trained_name := match_word_name(name, words))
    }
    if graph is None and len(trained_names) < len(word_names):
        return None
    if not trained_names:
        raise InputError(
            f"Graph {graph!r} was trained on none of the gold key's words. Specify another --graph."
        )
    return ModelSummary(
        {name: words[trained_name].most_frequent_sense for name, trained_name in trained_names.items()},
        {name: clusters_by_word.get(trained_name, []) for name, trained_name in trained_names.items()},
    )


def read_genre_subsets(
    gold: PathLike | Key, predictions: PredictionTable, encoding: str
) -> dict[str, list[tuple[str, str]]]:
    """Return the (word, instance id) pairs of `predictions` by genre, if `gold` is a file of instances."""
    subsets_by_genre = defaultdict(list)
    if not isinstance(gold, Mapping):
        with suppress(InputError):  # A key file has no instances, and so no genres.
            for instance in list(read_instances([gold], encoding)):
                if instance.genre and instance.id in predictions.get(instance.word, ()):
                    subsets_by_genre[instance.genre].append((instance.word, instance.id))
    return subsets_by_genre


def build_evaluation(
    predictions: PredictionTable,
    unknown_count: int,
    summary: ModelSummary | None,
    subsets_by_genre: Mapping[str, list[tuple[str, str]]],
) -> JaistEvaluation:
    """Score `predictions`. Without `summary`, the baseline's senses are counted in the gold key."""
    if summary:
        baseline_labels = summary.most_frequent_senses
    else:
        baseline_labels = {word: find_most_frequent_sense(predictions[word].values()) for word in predictions}
    subsets_by_word = {
        word: [(word, instance_id) for instance_id in predictions[word]] for word in predictions
    }
    all_instances = [pair for subset in subsets_by_word.values() for pair in subset]
    return JaistEvaluation(
        **vars(compute_subset_scores(predictions, all_instances, baseline_labels)),
        most_frequent_in="training" if summary else "gold",
        unanswered=sum(not predictions[word][instance_id].label for word, instance_id in all_instances),
        unknown=unknown_count,
        clusters=score_id_clusters(predictions, summary.clusters_by_word) if summary else None,
        per_word={
            word: compute_subset_scores(predictions, subset, baseline_labels)
            for word, subset in subsets_by_word.items()
        },
        per_genre={
            genre: compute_subset_scores(predictions, subset, baseline_labels)
            for genre, subset in sorted(subsets_by_genre.items())
        },
        version=version("sensegraph"),
    )
