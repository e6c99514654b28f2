"""Public functions of the supervised JAIST systems: `jaist_train`, `jaist_label` and `jaist_evaluate`."""

import time
from collections.abc import Mapping

lazy import neo4j

from sensegraph.core.records import Key
from sensegraph.dictionary.jaist_evaluation import (
    JaistEvaluation,
    build_evaluation,
    read_genre_subsets,
    read_model_summary,
)
from sensegraph.jaist.metrics import align_predictions
from sensegraph.loader.datasets.keys import read_gold, read_key
from sensegraph.utils.files import PathLike, Paths, to_path_list
lazy from sensegraph.dictionary.jaist_labeling import JaistLabelingReport, LabelingRequest, label_test_set
lazy from sensegraph.dictionary.jaist_training import (
    JaistTrainingReport,
    TrainingRequest,
    build_training_report,
    read_training_input,
    train_and_publish_model,
)
lazy from sensegraph.graph.migration import open_migrated_writer


def jaist_train(
    train: Paths,
    *,
    inventory: PathLike | None = None,
    gold: PathLike | Key | None = None,
    corpus: Paths = (),
    language: str | None = None,
    model: str | None = None,
    use_model: bool = True,
    text_field: str | None = None,
    encoding: str = "utf-8",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> JaistTrainingReport:
    """Train JAIST-1, JAIST-2, JAIST-3 and `plus`, and atomically replace the graph's previous models.

    Args:
        train: files of training instances, which include their senses unless `gold` is specified.
        inventory: a dictionary file, with the definition and examples of each sense.
        gold: the senses of the training instances, as a key or a key file.
        corpus: raw text for topics and word embeddings; by default, the texts of the training instances.
        language: a code such as "de". Japanese and English are detected.
        model: the hub name or directory of the language model of `plus`; by default, that of the language.
        use_model: if False, `plus` is trained without a language model, and nothing is downloaded.
        text_field: the column or field of `corpus` that holds the text.
        encoding: the encoding of all input files.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    start_time = time.perf_counter()
    request = TrainingRequest(
        training_paths=to_path_list(train),
        inventory=inventory,
        gold=gold,
        corpus_paths=to_path_list(corpus),
        language=language,
        model=model,
        use_model=use_model,
        text_field=text_field,
        encoding=encoding,
    )
    training_input = read_training_input(request)
    with open_migrated_writer(graph, driver) as writer:
        train_and_publish_model(writer, training_input)
    return build_training_report(training_input, time.perf_counter() - start_time)


def jaist_label(
    test: Paths,
    output: PathLike | None = None,
    *,
    system: str | int = "plus",
    all_features: bool = False,
    candidates: PathLike | None = None,
    encoding: str = "utf-8",
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> JaistLabelingReport:
    """Label each test instance with a dictionary sense or NEW.

    Systems 1 and 3 then store JAIST-1's clusters in the graph, or log a warning if it cannot be written.

    Args:
        test: files of instances to label.
        output: the key file to write. The report contains the key in either case.
        system: 1, 2, 3 or "plus".
        all_features: for system 2, whether to ignore the genre tags of features.
        candidates: for `plus`, a CSV or TSV file to write the groups of new-sense candidates to.
        encoding: the encoding of the input files.
        graph: the name of the trained graph.
        driver: an open connection to use instead of the configured server.
    """
    request = LabelingRequest(
        test_paths=to_path_list(test),
        key_path=output,
        candidates_path=candidates,
        system=str(system),
        all_features=all_features,
        encoding=encoding,
    )
    return label_test_set(request, graph, driver)


def jaist_evaluate(
    key: PathLike | Key,
    gold: PathLike | Key,
    *,
    encoding: str = "utf-8",
    graph: str | None = None,
    driver: neo4j.Driver | None = None,
) -> JaistEvaluation:
    """Score each instance's first label, which is correct if it is any of the instance's gold senses.

    Args:
        key: the predicted labels, as a key or a key file.
        gold: a gold key, a gold key file, or a file of instances with their senses.
        encoding: the encoding of the input files.
        graph: the trained graph, which supplies the most frequent senses of the training data and JAIST-1's
            clusters. If None, "default" is used if it has a model of all the gold words; otherwise no
            database is needed.
        driver: an open connection to use instead of the configured server.
    """
    system_key = key if isinstance(key, Mapping) else read_key(key, encoding)
    gold_key = gold if isinstance(gold, Mapping) else read_gold(gold, encoding)
    predictions, unknown_count = align_predictions(system_key, gold_key)
    summary = read_model_summary(predictions.keys(), graph, driver)
    return build_evaluation(
        predictions, unknown_count, summary, read_genre_subsets(gold, predictions, encoding)
    )
