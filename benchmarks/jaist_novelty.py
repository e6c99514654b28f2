"""Fits the novelty detector of `plus`, by holding out one rare training sense at a time.

Usage: python benchmarks/jaist_novelty.py DATA

Reads only the training files. Prints CONTEXTUAL_DETECTOR's parameters for jaist/plus/novelty.py, and the
detection metrics at several thresholds.
"""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness.arguments import create_parser
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from sensegraph.jaist.data.documents import read_documents
from sensegraph.jaist.data.training_set import build_training_word, group_by_word
from sensegraph.jaist.plus.classifier import (
    RidgeTrainingSet,
    compute_calibration_losses,
    select_inverse_temperature,
)
from sensegraph.jaist.plus.embeddings import WordEmbeddings
from sensegraph.jaist.plus.hidden_states import load_state_encoder, select_default_model
from sensegraph.jaist.plus.kernels import compute_similarities
from sensegraph.jaist.plus.novelty import adjust_prior, compute_novelty_features
from sensegraph.jaist.training import build_ridge_training_set
from sensegraph.loader.datasets.dictionaries import read_inventory
from sensegraph.loader.datasets.instances import read_instances
from sensegraph.loader.datasets.keys import read_gold
from sensegraph.loader.passages import read_passages


class Dataset(NamedTuple):
    """`weight` is the data set's relative total sample weight in the regression."""

    train_file_name: str
    language: str
    split_count: int
    weight: float


DATASETS = {
    "ja-tanaka": Dataset("train.jsonl", "ja", 12, 1.5),
    "ja-tanaka-2": Dataset("train.jsonl", "ja", 12, 1.0),
    "ja-semcor": Dataset("train.jsonl", "ja", 4, 0.3),
    "senseval3": Dataset("EnglishLS.train", "en", 4, 0.7),
}
MAX_INSTANCES_PER_WORD = 120
NO_HELD_OUT_SENSE = -1
#: Only a sense with a proportion of its word's instances in this range is held out.
HELD_OUT_PROPORTION_RANGE = (0.03, 0.25)
#: The trials that hold out a sense are weighted, so that this proportion of a data set's instances is novel.
NOVEL_PROPORTION = 0.03
THRESHOLDS = (0.08, 0.1, 0.12, 0.15, 0.2, 0.3)


def read_training_sets(
    directory: Path, dataset: Dataset, embeddings: WordEmbeddings
) -> Iterator[tuple[RidgeTrainingSet, NDArray[np.intp]]]:
    """Yield a training set from a sample of each word's instances, and (instance_count,) document ids."""
    train_path = directory / dataset.train_file_name
    inventory_path = directory / "inventory.jsonl"
    gold_key = read_gold(train_path)
    inventory = read_inventory(inventory_path) if inventory_path.exists() else []
    lines = train_path.read_text("utf-8").splitlines() if train_path.suffix == ".jsonl" else []
    document_by_instance = {record["id"]: record.get("doc") for record in map(json.loads, lines)}
    encode_states = load_state_encoder(select_default_model(dataset.language))
    for word, instances in group_by_word(read_instances([train_path])).items():
        sample_indices = np.random.default_rng(0).permutation(len(instances))[:MAX_INSTANCES_PER_WORD]
        sample = [instances[index] for index in sample_indices]
        gold_labels = [[gold_key[word][instance.id][0][0]] for instance in sample]
        dictionary_senses = [sense for sense in inventory if sense.lemma == sample[0].target.lemma]
        training_word = build_training_word(sample, gold_labels, dictionary_senses, dataset.language)
        document_names = [document_by_instance.get(instance.id) or instance.id for instance in sample]
        _, document_ids = np.unique(document_names, return_inverse=True)
        yield build_ridge_training_set(training_word, embeddings, encode_states), document_ids


def generate_splits(document_ids: NDArray[np.intp], split_count: int) -> Iterator[list[NDArray[np.intp]]]:
    """Yield training and test row indices, shuffled by document.

    Every second split is unbalanced, so that the model depends less on the size of the training set.
    """
    rng = np.random.default_rng(1)
    for split_index in range(split_count):
        order = np.argsort(rng.permutation(document_ids.max() + 1)[document_ids], kind="stable")
        train_proportion = 0.75 if split_index % 2 else 0.5
        yield np.split(order, [int(train_proportion * len(order))])


def generate_trials(directory: Path, dataset: Dataset, embeddings: WordEmbeddings) -> Iterator[pd.DataFrame]:
    """Yield the novelty features of each split's test rows, with no sense or one rare sense held out."""
    words = list(read_training_sets(directory, dataset, embeddings))
    inverse_temperature = select_inverse_temperature(
        [compute_calibration_losses(training_set, embeddings) for training_set, _ in words]
    )
    for training_set, document_ids in words:
        similarities = compute_similarities(embeddings, training_set.features).centered
        sense_ids = training_set.targets.argmax(1)
        dictionary_rows = np.arange(training_set.instance_count, len(sense_ids))
        proportions = training_set.targets[: training_set.instance_count].mean(0)
        rare_ids = np.flatnonzero(pd.Series(proportions).between(*HELD_OUT_PROPORTION_RANGE))
        for instance_rows, test_rows in generate_splits(document_ids, dataset.split_count):
            labeled_rows = np.concatenate([instance_rows, dictionary_rows])
            for held_out_id in [NO_HELD_OUT_SENSE, *np.intersect1d(rare_ids, sense_ids[test_rows])]:
                train_rows = labeled_rows[sense_ids[labeled_rows] != held_out_id]
                if len(train_rows) <= 1:
                    continue
                rows = np.concatenate([train_rows, test_rows])
                features = compute_novelty_features(
                    similarities[np.ix_(rows, rows)], training_set.targets[train_rows], inverse_temperature
                )
                yield pd.DataFrame(features).assign(
                    dataset=directory.name,
                    has_held_out_sense=held_out_id != NO_HELD_OUT_SENSE,
                    is_novel=sense_ids[test_rows] == held_out_id,
                )


def compute_sample_weights(samples: pd.DataFrame) -> pd.Series:
    """Return weights that sum to 1 for the samples of one data set."""
    weights = samples.has_held_out_sense * NOVEL_PROPORTION / samples.is_novel.sum()
    is_control = ~samples.has_held_out_sense
    return weights + is_control * (1 - weights.sum()) / is_control.sum()


def compute_detection_metrics(samples: pd.DataFrame, threshold: float) -> dict[str, float]:
    is_positive = samples.probability >= threshold
    true_positive_weight = samples.weight[is_positive & samples.is_novel].sum()
    positive_weight = samples.weight[is_positive].sum()
    return {
        "false positive rate": is_positive[~samples.has_held_out_sense].mean(),
        "recall": true_positive_weight / NOVEL_PROPORTION,
        "F1": 2 * true_positive_weight / (positive_weight + NOVEL_PROPORTION),
    }


def print_report(trials: list[pd.DataFrame]) -> None:
    samples = pd.concat(trials, ignore_index=True)
    features = samples.drop(columns=["dataset", "has_held_out_sense", "is_novel"]).to_numpy()
    samples["weight"] = pd.concat(compute_sample_weights(group) for _, group in samples.groupby("dataset"))
    dataset_weights = samples.dataset.map(lambda name: DATASETS[name].weight)
    model = LogisticRegression(solver="newton-cholesky")
    model.fit(features, samples.is_novel, sample_weight=1e4 * dataset_weights * samples.weight)
    trial_offsets = np.cumsum([len(trial) for trial in trials[:-1]])
    log_odds_by_trial = np.split(model.decision_function(features), trial_offsets)
    samples["probability"] = np.concatenate(list(map(adjust_prior, log_odds_by_trial)))
    print(f"Intercept {model.intercept_[0]:.3f}, coefficients {tuple(model.coef_[0].round(3).tolist())}")
    rows = [
        {"dataset": name, "threshold": threshold, **compute_detection_metrics(dataset_samples, threshold)}
        for name, dataset_samples in samples.groupby("dataset")
        for threshold in THRESHOLDS
    ]
    print(pd.DataFrame(rows).round(3).to_string(index=False))


def main() -> None:
    data_directory = create_parser(__doc__).parse_args().data_directory
    corpus_paths = sorted((data_directory / "ja-corpus").iterdir())
    japanese_embeddings = WordEmbeddings.from_documents(
        read_documents(chain.from_iterable(map(read_passages, corpus_paths)), "ja")
    )
    trials: list[pd.DataFrame] = []
    for name, dataset in DATASETS.items():
        if dataset.language == "ja":
            embeddings = japanese_embeddings
        else:
            passages = read_passages(data_directory / name / dataset.train_file_name)
            embeddings = WordEmbeddings.from_documents(read_documents(passages, dataset.language))
        trials += generate_trials(data_directory / name, dataset, embeddings)
    print_report(trials)


if __name__ == "__main__":
    main()
