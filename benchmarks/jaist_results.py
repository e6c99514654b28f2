"""The accuracy of the JAIST systems and `plus`. Writes the section "jaist" of docs/results/accuracy.md.

Usage: python benchmarks/jaist_results.py DATA

DATA contains the four ja-tanaka sets, ja-semcor/, ja-corpus/ and senseval3/. The graph benchmark-jaist is
created and then dropped.
"""

from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harness.arguments import create_parser
from harness.sections import ACCURACY_PAGE, format_table, write_section

from sensegraph.dictionary.jaist_evaluation import JaistEvaluation
from sensegraph.errors import GraphError
from sensegraph.workflows.graphs import drop
from sensegraph.workflows.jaist import jaist_evaluate, jaist_label, jaist_train

type EvaluationsBySystem = dict[str, JaistEvaluation]

GRAPH = "benchmark-jaist"
SYSTEM_NAMES = {"1": "JAIST-1", "2": "JAIST-2", "3": "JAIST-3", "plus": "`plus`"}
NO_MODEL_NAME = "`plus`, `--no-model`"
NEW_SENSE_DATASETS = ("ja-tanaka-new-senses", "ja-tanaka-2-new-senses")
JAPANESE_DATASETS = ("ja-tanaka", "ja-tanaka-2", *NEW_SENSE_DATASETS, "ja-semcor")
ALL_NAMES = (*SYSTEM_NAMES.values(), NO_MODEL_NAME)


def evaluate_system(system: str, test_path: Path, gold_path: Path) -> JaistEvaluation:
    return jaist_evaluate(jaist_label(test_path, system=system, graph=GRAPH).key, gold_path, graph=GRAPH)


def evaluate_japanese_dataset(directory: Path) -> EvaluationsBySystem:
    train_path, test_path = directory / "train.jsonl", directory / "test.jsonl"
    options: dict[str, Any] = {
        "inventory": directory / "inventory.jsonl",
        "corpus": directory.parent / "ja-corpus",
        "graph": GRAPH,
    }
    jaist_train(train_path, **options)
    evaluations = {
        name: evaluate_system(system, test_path, test_path) for system, name in SYSTEM_NAMES.items()
    }
    jaist_train(train_path, use_model=False, **options)
    return evaluations | {NO_MODEL_NAME: evaluate_system("plus", test_path, test_path)}


def evaluate_senseval3(directory: Path) -> EvaluationsBySystem:
    jaist_train(directory / "EnglishLS.train", gold=directory / "EnglishLS.train.key", graph=GRAPH)
    paths = directory / "EnglishLS.test.mod", directory / "EnglishLS.test.key"
    return {SYSTEM_NAMES[system]: evaluate_system(system, *paths) for system in ("2", "plus")}


def format_scores(*scores: float) -> list[str]:
    return [f"{score:.3f}" for score in scores]


def build_precision_row(dataset: str, evaluations: EvaluationsBySystem) -> list[str]:
    plus = evaluations["`plus`"]
    return [
        dataset,
        f"{plus.instances:,}",
        *format_scores(plus.most_frequent_sense.precision),
        *(f"{evaluations[name].precision:.3f}" if name in evaluations else "" for name in ALL_NAMES),
        str(plus.new_sense.flagged - plus.new_sense.found),
    ]


def build_detection_row(name: str, evaluations: Iterable[JaistEvaluation]) -> list[object]:
    """Pool the counts of the data sets."""
    detections = [evaluation.new_sense for evaluation in evaluations]
    gold_count = sum(detection.present for detection in detections)
    predicted_count = sum(detection.flagged for detection in detections)
    correct_count = sum(detection.found for detection in detections)
    scores = format_scores(
        correct_count / max(predicted_count, 1),
        correct_count / gold_count,
        2 * correct_count / (predicted_count + gold_count),
        *(detection.f1 for detection in detections),
    )
    return [name, predicted_count, f"{correct_count} of {gold_count}", *scores]


def build_section(results: dict[str, EvaluationsBySystem]) -> str:
    precision_table = format_table(
        ["Precision", "Instances", "Most frequent sense", *ALL_NAMES, "False `NEW` of `plus`"],
        [build_precision_row(dataset, evaluations) for dataset, evaluations in results.items()],
    )
    detection_table = format_table(
        ["New senses, pooled", "Labelled `NEW`", "Found", "Precision", "Recall", "F1"]
        + [f"F1 on {dataset}" for dataset in NEW_SENSE_DATASETS],
        [
            build_detection_row(name, (results[dataset][name] for dataset in NEW_SENSE_DATASETS))
            for name in ALL_NAMES
            if name != "JAIST-2"  # It cannot predict a label that its training data lacks.
        ],
    )
    clusters = results["ja-tanaka"]["JAIST-1"].clusters
    assert clusters
    return f"""## JAIST

From `python benchmarks/jaist_results.py DATA`, sensegraph {version("sensegraph")}, default settings. The raw
text is ja-corpus for Japanese, and the training sentences for English. Any listed gold sense counts. None of
the sets is the data of Shirai and Nakamura (2010), so these figures are not comparable with theirs.

{precision_table}

{detection_table}

JAIST-1's clusters on ja-tanaka have purity {clusters.purity:.3f}, inverse purity \
{clusters.inverse_purity:.3f} and F {clusters.f:.3f}."""


def main() -> None:
    data_directory = create_parser(__doc__).parse_args().data_directory
    try:
        results = {name: evaluate_japanese_dataset(data_directory / name) for name in JAPANESE_DATASETS}
        results["senseval3"] = evaluate_senseval3(data_directory / "senseval3")
        write_section(ACCURACY_PAGE, "jaist", build_section(results))
    finally:
        with suppress(GraphError):
            drop(graph=GRAPH)


if __name__ == "__main__":
    main()
