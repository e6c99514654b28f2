"""Training, labelling and evaluation on a real server."""

import csv
import functools
import json
import uuid

import pytest

from sensegraph.cypher.repositories import jaist as repository
from sensegraph.cypher.store import open_store
from sensegraph.cypher.writer import open_writer
from sensegraph.dictionary import jaist_training
from sensegraph.errors import GraphError, InputError
from sensegraph.workflows.jaist import jaist_evaluate, jaist_label, jaist_train

SENSE_COUNTS = {"money": 24, "river": 16}
NEW_INSTANCE_IDS = {f"novel.{index}" for index in range(40, 48)}
SYSTEMS = ["1", "2", "3", "plus"]
UNTRAINED_RECORD = {"lemma": "crane", "text": "The crane flew."}
JAPANESE_TEXTS_BY_SENSE = {
    "moon": [
        "夜空に月が輝いている。",
        "丸い月が空に昇った。",
        "雲の間から月が輝く。",
        "明るい月が夜空に出た。",
    ],
    "month": [
        "家賃は月に一度払う。",
        "彼は月に二回給料をもらう。",
        "会費を月に千円払う。",
        "給料は月に一度だ。",
    ],
}

train_without_model = functools.partial(jaist_train, use_model=False)


def run_query(graph, query):
    with open_store(graph) as store:
        return store.driver.execute_query(query, graph=graph, database_=store.database).records


def count_nodes_by_label(graph):
    query = "MATCH (node:Jaist {graph: $graph}) UNWIND labels(node) AS label RETURN label, count(*)"
    return dict(run_query(graph, query))


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory, write_jsonl, generate_bank_records):
    directory = tmp_path_factory.mktemp("jaist")
    definitions = {"money": "a firm for cash and credit", "river": "the mud beside a stream"}
    training_records = generate_bank_records("train", SENSE_COUNTS)
    news_records = generate_bank_records("a", {"money": 5, "river": 7}, "news")
    german_record = {"lemma": "Bank", "text": "Er sitzt auf der Bank im Park. " * 20, "sense": "Sitz"}
    records_by_file = {
        "senses.jsonl": [
            {"lemma": "bank", "sense": sense, "definition": definition}
            for sense, definition in definitions.items()
        ],
        "train.jsonl": training_records,
        "test.jsonl": news_records + generate_bank_records("b", SENSE_COUNTS, "web"),
        "novel.jsonl": generate_bank_records(
            "novel", SENSE_COUNTS | {"plane": 8}, label_overrides={"plane": "NEW"}
        ),
        "untagged.jsonl": [record | {"sense": ""} for record in training_records],
        "duplicate_ids.jsonl": training_records * 2,
        "german.jsonl": [german_record] * 2,
        "unrelated_senses.jsonl": [{"lemma": "bank", "sense": "1", "definition": "x"}],
        "empty.txt": [],
    }
    for file_name, records in records_by_file.items():
        write_jsonl(directory / file_name, records)
    return directory


@pytest.fixture(scope="module")
def training_path(data_directory):
    return data_directory / "train.jsonl"


@pytest.fixture(scope="module")
def evaluation_path(data_directory):
    """Instances of the training senses, in two genres that the training set lacks."""
    return data_directory / "test.jsonl"


@pytest.fixture(scope="module")
def new_sense_path(data_directory):
    """Instances of the training senses, followed by those of a new sense, which have NEW_INSTANCE_IDS."""
    return data_directory / "novel.jsonl"


@pytest.fixture(scope="module")
def trained_graph(server, data_directory, training_path, corpus_path):
    graph = f"test-{uuid.uuid4().hex[:12]}"
    train_without_model(
        training_path, inventory=data_directory / "senses.jsonl", corpus=corpus_path, graph=graph
    )
    return graph


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_labels_unseen_genres(trained_graph, evaluation_path, system):
    key = jaist_label(evaluation_path, system=system, graph=trained_graph).key
    result = jaist_evaluate(key, evaluation_path, graph=trained_graph)
    assert result.precision > 0.9
    assert (result.most_frequent_in, result.most_frequent_sense.precision) == ("training", 29 / 52)
    assert result.per_genre["news"].most_frequent_sense.precision == 5 / 12


def test_plus_detects_and_groups_a_new_sense(trained_graph, new_sense_path, tmp_path):
    report = jaist_label(new_sense_path, candidates=tmp_path / "new.csv", graph=trained_graph)
    assert jaist_evaluate(report.key, new_sense_path, graph=trained_graph).new_sense.f1 == 1
    assert {instance.id for instance in report.candidates[0].uses} == NEW_INSTANCE_IDS
    rows = list(csv.DictReader((tmp_path / "new.csv").read_text("utf-8-sig").splitlines()))
    assert sum(row["group"] == "1" and "steep [bank]" in row["text"] for row in rows) == 8


def test_confidence_is_lower_for_an_ambiguous_context(trained_graph, tmp_path, write_jsonl):
    texts = ["The loan robbed the bank with the cash and the credit.", "The loan saw the bank with the mud."]
    path = write_jsonl(tmp_path / "test.jsonl", [{"lemma": "bank", "text": text} for text in texts])
    key = jaist_label(path, graph=trained_graph).key
    [(unambiguous_label, unambiguous_confidence)], [(_, ambiguous_confidence)] = key["bank"].values()
    assert unambiguous_label == "money"
    assert 0 < ambiguous_confidence < 0.95 < unambiguous_confidence <= 1


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_learns_from_training_instances_labelled_new(
    graph, new_sense_path, corpus_path, tmp_path, write_jsonl, generate_bank_records, system
):
    records = generate_bank_records("t", SENSE_COUNTS | {"plane": 10}, label_overrides={"plane": "NEW"})
    assert (
        train_without_model(
            write_jsonl(tmp_path / "train.jsonl", records), corpus=corpus_path, graph=graph
        ).senses
        == 2
    )
    key = jaist_label(new_sense_path, system=system, graph=graph).key
    assert jaist_evaluate(key, new_sense_path, graph=graph).new_sense.f1 == 1


@pytest.mark.parametrize("system", ["1", "plus"])
def test_dictionary_sense_without_training_instances_is_predicted(
    graph, training_path, new_sense_path, corpus_path, tmp_path, write_jsonl, system
):
    senses = [
        {"lemma": "bank", "sense": "tilt", "examples": ["The pilot flew a steep bank with the rudder."]},
        {"lemma": "bank", "sense": "money"},
    ]
    inventory_path = write_jsonl(tmp_path / "senses.jsonl", senses)
    train_without_model(training_path, inventory=inventory_path, corpus=corpus_path, graph=graph)
    key = jaist_label(new_sense_path, system=system, graph=graph).key
    assert {key["bank.n"][instance_id][0][0] for instance_id in NEW_INSTANCE_IDS} == {"tilt"}


def test_labeling_replaces_the_stored_clusters(trained_graph, evaluation_path, new_sense_path):
    jaist_label(evaluation_path, system=1, graph=trained_graph)
    key = jaist_label(new_sense_path, system=1, graph=trained_graph).key
    rows = run_query(
        trained_graph,
        "MATCH (:JaistModel {graph: $graph})-[:TRAINED_ON]->(word:JaistWord) "
        "MATCH (word)-[:HAS_CLUSTER]->(cluster:InstanceCluster) "
        "OPTIONAL MATCH (cluster)-[:MATCHES]->(sense:DictionarySense) "
        "RETURN cluster.instances, CASE WHEN cluster:NewSenseCluster THEN 'NEW' ELSE sense.sense END",
    )
    stored_labels = {
        instance_id: [(sense, 1)] for instance_ids, sense in rows for instance_id in instance_ids
    }
    assert stored_labels == key["bank.n"]
    assert jaist_evaluate(key, new_sense_path, graph=trained_graph).clusters.purity > 0.95


def test_retraining_replaces_the_model_without_reading_the_corpus_again(
    graph, training_path, evaluation_path, corpus_path, monkeypatch
):
    expected_token_count = train_without_model(training_path, corpus=corpus_path, graph=graph).corpus_tokens
    expected_node_counts = count_nodes_by_label(graph)
    expected_key = jaist_label(evaluation_path, graph=graph).key
    jaist_label(evaluation_path, system=1, graph=graph)
    monkeypatch.delattr(jaist_training, "read_documents")
    assert (
        train_without_model(training_path, corpus=corpus_path, graph=graph).corpus_tokens
        == expected_token_count
    )
    assert count_nodes_by_label(graph) == expected_node_counts
    assert jaist_label(evaluation_path, graph=graph).key == expected_key


def test_interrupted_training_preserves_the_previous_model(
    graph, training_path, evaluation_path, new_sense_path, monkeypatch
):
    train_without_model(training_path, graph=graph)
    expected_node_counts = count_nodes_by_label(graph)
    expected_key = jaist_label(evaluation_path, graph=graph).key
    with monkeypatch.context() as patch:
        patch.delattr(repository, "publish_model")
        with pytest.raises(AttributeError, match="publish_model"):
            train_without_model(new_sense_path, graph=graph)
    assert jaist_label(evaluation_path, graph=graph).key == expected_key
    train_without_model(training_path, graph=graph)
    assert count_nodes_by_label(graph) == expected_node_counts


def test_read_is_retried_when_the_model_is_replaced(graph, training_path, new_sense_path):
    train_without_model(training_path, graph=graph)
    pending_paths = [new_sense_path]

    def retrain_and_read_words(header):
        if pending_paths:
            train_without_model(pending_paths.pop(), graph=graph)
        return repository.read_trained_words(store, header)

    with open_store(graph) as store:
        assert repository.read_model_with_retry(store, retrain_and_read_words)["bank.n"].instance_count == 48


@pytest.mark.parametrize("text", ["The bank is shut.", "bank", "It is not here."])
def test_all_systems_train_on_a_single_instance(graph, tmp_path, write_jsonl, text):
    path = write_jsonl(tmp_path / "train.jsonl", [{"lemma": "bank", "text": text, "sense": "only"}])
    train_without_model(path, graph=graph)
    labels = {
        system: jaist_label(path, system=system, graph=graph).key["bank"]["bank.1"][0][0]
        for system in SYSTEMS
    }
    assert labels == dict.fromkeys(SYSTEMS, "only")


@pytest.fixture
def japanese_test_path(tmp_path, write_jsonl):
    records = [
        {"lemma": "月", "text": "今夜は月が輝く。", "sense": "moon"},
        {"lemma": "月", "text": "料金は月に一度払う。", "sense": "month"},
    ]
    return write_jsonl(tmp_path / "test.jsonl", records)


def test_commands_train_label_and_evaluate_japanese(
    run_program, graph, japanese_test_path, tmp_path, write_jsonl
):
    examples = [(sense, text) for sense, texts in JAPANESE_TEXTS_BY_SENSE.items() for text in texts]
    training_path = write_jsonl(
        tmp_path / "train.jsonl", [{"lemma": "月", "text": text} for _, text in examples]
    )
    gold_path = tmp_path / "train.key"
    gold_path.write_text(
        "".join(f"月 月.{index} {sense}\n" for index, (sense, _) in enumerate(examples, 1)), "utf-8"
    )
    key_path = tmp_path / "output.key"

    def run_jaist(*arguments):
        return run_program("jaist", *arguments, "--graph", graph).stdout

    assert "(ja)" in run_jaist("train", training_path, "--gold", gold_path, "--no-model")
    assert json.loads(run_jaist("label", japanese_test_path, "-o", key_path, "--json"))["labelled"] == 2
    result = json.loads(run_jaist("evaluate", key_path, "--gold", japanese_test_path, "--json"))
    assert (result["precision"], result["new_sense"]["accuracy"]) == (1, 1)
    assert "月" in run_jaist("evaluate", key_path, "--gold", japanese_test_path, "--per-word")


def test_training_rejects_language_en_for_japanese_instances(graph, japanese_test_path):
    with pytest.raises(InputError, match=r"is en, but .* is Japanese"):
        train_without_model(japanese_test_path, language="en", graph=graph)


def test_training_rejects_an_english_corpus_for_japanese_instances(graph, japanese_test_path, training_path):
    with pytest.raises(InputError, match=r"train\.jsonl is not Japanese"):
        train_without_model(japanese_test_path, corpus=training_path, graph=graph)


def test_evaluate_runs_without_a_database(run_program, tmp_path):
    (tmp_path / "gold.key").write_text("w.n 1 a\nw.n 2 a b\nw.n 3 NEW\nw.n 4 a\n")
    (tmp_path / "system.key").write_text("w.n 1 a/0.9\nw.n 2 b\nw.n 3 NEW\n")
    arguments = ["jaist", "evaluate", tmp_path / "system.key", "--gold", tmp_path / "gold.key", "--json"]
    result = json.loads(run_program(*arguments, env={"SENSEGRAPH_HOME": tmp_path / "home"}).stdout)
    assert (result["precision"], result["unanswered"], result["most_frequent_in"]) == (0.75, 1, "gold")
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("file_name", "options", "message"),
    [
        ("untagged.jsonl", {}, "--gold"),
        ("duplicate_ids.jsonl", {}, "have the id"),
        ("german.jsonl", {}, "--language"),
        ("train.jsonl", {"language": "ja"}, "not Japanese"),
        ("train.jsonl", {"inventory": "unrelated_senses.jsonl"}, "none of the training senses"),
        ("train.jsonl", {"gold": "test.jsonl"}, "none of the training instances"),
        ("train.jsonl", {"corpus": "empty.txt"}, "no text"),
        ("train.jsonl", {"model": "my-bert"}, "--model is 'my-bert', but --no-model is set"),
    ],
)
def test_training_rejects_invalid_input_and_stores_no_model(
    graph, data_directory, monkeypatch, file_name, options, message
):
    monkeypatch.chdir(data_directory)
    with pytest.raises(InputError, match=message):
        train_without_model(file_name, graph=graph, **options)
    with pytest.raises(GraphError, match="has no JAIST model"):
        jaist_label("train.jsonl", graph=graph)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": 4}, "--system must be one of 1, 2, 3, plus, but is '4'"),
        ({"all_features": True}, "--all-features requires --system 2"),
        ({"system": 2, "candidates": "candidates.csv"}, "--candidates requires --system plus"),
        ({"output": "test.jsonl"}, "overwritten"),
    ],
)
def test_labeling_rejects_invalid_options(trained_graph, data_directory, monkeypatch, options, message):
    monkeypatch.chdir(data_directory)
    with pytest.raises(InputError, match=message):
        jaist_label("test.jsonl", graph=trained_graph, **options)


def test_labeling_rejects_a_test_set_with_only_untrained_words(trained_graph, tmp_path, write_jsonl):
    with pytest.raises(GraphError, match="none of the test set's words"):
        jaist_label(write_jsonl(tmp_path / "test.jsonl", [UNTRAINED_RECORD]), graph=trained_graph)


def test_labeling_skips_and_reports_untrained_words(
    trained_graph, tmp_path, write_jsonl, generate_bank_records
):
    path = write_jsonl(tmp_path / "test.jsonl", [*generate_bank_records("t", {"money": 2}), UNTRAINED_RECORD])
    report = jaist_label(path, graph=trained_graph)
    assert (report.instances, report.labelled, report.untrained_words) == (3, 2, ["crane"])


@pytest.mark.parametrize("system", ["1", "3"])
def test_labeling_writes_the_key_when_the_graph_is_locked(
    trained_graph, evaluation_path, tmp_path, monkeypatch, caplog, system
):
    expected_key = jaist_label(
        evaluation_path, tmp_path / "expected.key", system=system, graph=trained_graph
    ).key
    with open_store(trained_graph) as store, open_writer(store):
        monkeypatch.setattr("sensegraph.cypher.writer._LOCK_TIMEOUT_SECONDS", 0.1)
        report = jaist_label(evaluation_path, tmp_path / "locked.key", system=system, graph=trained_graph)
    assert report.key == expected_key
    assert (tmp_path / "locked.key").read_text() == (tmp_path / "expected.key").read_text()
    assert "clusters were not stored" in caplog.text


def test_labeling_skips_a_key_file_in_the_input_directory(
    trained_graph, tmp_path, write_jsonl, generate_bank_records
):
    write_jsonl(tmp_path / "test.jsonl", generate_bank_records("t", {"money": 2}))
    first_report = jaist_label(tmp_path, tmp_path / "output.key", graph=trained_graph)
    second_report = jaist_label(tmp_path, tmp_path / "output.key", graph=trained_graph)
    assert second_report.key == first_report.key
    assert second_report.instances == 2
