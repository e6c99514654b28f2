"""`plus` with a language model, and its treatment of names, on a real server."""

from unittest.mock import Mock

import pytest
from support.checkpoints import TINY_BERT

from sensegraph.analysis.encoder.hub import ENGLISH_MODEL, PARAPHRASE_MODEL
from sensegraph.cypher.store import open_store
from sensegraph.errors import GraphError, InputError
from sensegraph.jaist.plus import hidden_states
from sensegraph.workflows.jaist import jaist_label, jaist_train

TRAINING_EXAMPLES = [
    ("money", "The bank raised interest on loans."),
    ("money", "She keeps her savings account at a bank."),
    ("river", "We fished from the muddy bank of a stream."),
    ("river", "Willows grow along the river bank."),
]
TEST_TEXTS = ["Investors sold bank shares to pay taxes.", "Ducks left that lake by its grassy bank."]
SENSE_COUNTS = {"money": 24, "river": 16}


@pytest.fixture
def training_path(tmp_path, write_jsonl):
    records = [{"lemma": "bank", "text": text, "sense": sense} for sense, text in TRAINING_EXAMPLES]
    return write_jsonl(tmp_path / "train.jsonl", records)


@pytest.fixture
def evaluation_path(tmp_path, write_jsonl):
    return write_jsonl(tmp_path / "test.jsonl", [{"lemma": "bank", "text": text} for text in TEST_TEXTS])


def set_format_version(graph, format_version):
    query = "MATCH (model:JaistModel {graph: $graph}) SET model.format = $format_version"
    with open_store(graph) as store:
        store.driver.execute_query(query, graph=graph, format_version=format_version)


def capitalize_target(record):
    return record | {"text": record["text"].replace("bank", "Bank")}


def test_default_model_classifies_contexts_without_lexical_overlap(graph, training_path, evaluation_path):
    assert jaist_train(training_path, graph=graph).model == ENGLISH_MODEL
    key = jaist_label(evaluation_path, graph=graph).key
    assert [labels[0][0] for labels in key["bank"].values()] == ["money", "river"]
    assert jaist_train(training_path, use_model=False, graph=graph).model is None
    assert jaist_label(evaluation_path, graph=graph).key != key


def test_model_detects_a_new_sense(graph, corpus_path, tmp_path, write_jsonl, generate_bank_records):
    training_path = write_jsonl(tmp_path / "train.jsonl", generate_bank_records("train", SENSE_COUNTS))
    jaist_train(training_path, corpus=corpus_path, model=TINY_BERT, graph=graph)
    records = generate_bank_records("test", SENSE_COUNTS | {"plane": 8}, label_overrides={"plane": "NEW"})
    key = jaist_label(write_jsonl(tmp_path / "test.jsonl", records), graph=graph).key
    assert [labels[0][0] for labels in key["bank.n"].values()] == [record["sense"] for record in records]


@pytest.mark.parametrize(("is_usually_name", "expected_count"), [(False, 0), (True, 8)])
def test_names_are_new_senses_only_of_a_word_that_is_usually_a_name(
    graph, corpus_path, tmp_path, write_jsonl, generate_bank_records, is_usually_name, expected_count
):
    training_records = generate_bank_records("train", SENSE_COUNTS)
    if is_usually_name:
        training_records = list(map(capitalize_target, training_records))
    training_path = write_jsonl(tmp_path / "train.jsonl", training_records)
    jaist_train(training_path, corpus=corpus_path, use_model=False, graph=graph)
    name_records = list(map(capitalize_target, generate_bank_records("name", {"plane": 8})))
    report = jaist_label(write_jsonl(tmp_path / "test.jsonl", training_records + name_records), graph=graph)
    assert report.new == sum(len(group.uses) for group in report.candidates) == expected_count
    name_answers = [report.key["bank.n"][record["id"]][0] for record in name_records]
    assert all(label == "NEW" or confidence < 0.8 for label, confidence in name_answers)


@pytest.mark.parametrize(
    ("lemma", "text", "model"),
    [("bank", "The bank is shut.", ENGLISH_MODEL), ("月", "今夜は月が輝く。", PARAPHRASE_MODEL)],
)
def test_unavailable_default_model_is_an_error_that_names_the_remedy(
    graph, tmp_path, write_jsonl, monkeypatch, lemma, text, model
):
    monkeypatch.setenv("SENSEGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    path = write_jsonl(tmp_path / "train.jsonl", [{"lemma": lemma, "text": text, "sense": "only"}])
    with pytest.raises(InputError, match=f"'{model}' could not be downloaded.*--no-model"):
        jaist_train(path, graph=graph)


def test_systems_1_to_3_label_without_the_model(graph, training_path, evaluation_path, monkeypatch):
    jaist_train(training_path, model=TINY_BERT, graph=graph)
    monkeypatch.delattr(hidden_states, "load_encoder")
    assert [jaist_label(evaluation_path, system=system, graph=graph).labelled for system in "123"] == [2] * 3


def test_format_1_uses_the_whole_encoder(graph, training_path, evaluation_path, monkeypatch):
    jaist_train(training_path, model=TINY_BERT, graph=graph)
    format_2_key = jaist_label(evaluation_path, graph=graph).key
    set_format_version(graph, 1)
    encoder_loader = Mock(wraps=hidden_states.load_encoder)
    monkeypatch.setattr(hidden_states, "load_encoder", encoder_loader)
    assert jaist_label(evaluation_path, graph=graph).key != format_2_key
    encoder_loader.assert_called_once_with(TINY_BERT, is_truncated=False)


def test_newer_stored_format_is_rejected(graph, training_path, evaluation_path):
    jaist_train(training_path, use_model=False, graph=graph)
    set_format_version(graph, 3)
    with pytest.raises(GraphError, match="has format 3, but this release reads formats 1 to 2"):
        jaist_label(evaluation_path, graph=graph)
