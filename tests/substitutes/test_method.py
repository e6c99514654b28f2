"""`cluster --method substitutes` and tagging with its senses, on a small pretrained model and Neo4j."""

import json
import logging
import shutil

import pytest
from support import corpora
from support.checkpoints import TINY_BERT

import sensegraph
from sensegraph import GraphError, InputError
from sensegraph.analysis.encoder.hub import fetch_model_files
from sensegraph.cypher.metadata import read_metadata
from sensegraph.cypher.repositories.generations import PendingGeneration
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.store import open_store
from sensegraph.loader.datasets.wordnet import load_wordnet_synsets
from sensegraph.methods.substitutes import ensemble, gloss_projection, planning

TEMPLATES_BY_SENSE = {
    "money": [
        "The central bank raised interest rates in {}.",
        "In {} the investment bank reported a profit.",
    ],
    "river": [
        "They fished on the left bank of the river in {}.",
        "In {} it lay on the north bank of the lake.",
    ],
}


def create_bank_instances(years):
    labelled_texts = [
        (sense, template.format(year))
        for sense, templates in TEMPLATES_BY_SENSE.items()
        for template in templates
        for year in years
    ]
    return [
        {"id": f"bank.{index}", "lemma": "bank", "pos": "noun", "text": text, "sense": sense}
        | {"start": text.index("bank"), "end": text.index("bank") + 4}
        for index, (sense, text) in enumerate(labelled_texts)
    ]


def write_json_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def cluster_by_substitutes(graph, **options):
    return sensegraph.cluster(graph=graph, method="substitutes", max_contexts=20, **options)


def read_graph_metadata(graph):
    with open_store(graph, None) as store:
        return read_metadata(store)


def read_word(graph, word_key):
    with open_store(graph, None) as store:
        return read_senses(store, [word_key], ["occurrences", "keywords"])[word_key]


def count_stored_occurrences(graph, word_key):
    return sum(len(sense.occurrences) for sense in read_word(graph, word_key).get_senses("fine"))


@pytest.fixture
def loaded_graph(graph):
    sensegraph.load(texts=corpora.generate_sentences(200), graph=graph)
    return graph


@pytest.fixture
def model_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(fetch_model_files(TINY_BERT), tmp_path / "model")


@pytest.fixture
def encoded_targets(monkeypatch):
    """The target text of every span passed to the encoder."""
    targets = []
    original_encode_targets = ensemble.encode_targets

    def record_targets(encoder, spans):
        targets.extend(text[start:end] for text, start, end in spans)
        return original_encode_targets(encoder, spans)

    monkeypatch.setattr(ensemble, "encode_targets", record_targets)
    return targets


def test_senses_induced_from_instances_label_and_tag_new_text(graph, tmp_path, monkeypatch):
    train_path = write_json_lines(tmp_path / "train.jsonl", create_bank_instances(range(1950, 1965)))
    test_path = write_json_lines(tmp_path / "test.jsonl", create_bank_instances(range(1990, 1993)))
    report = sensegraph.induce(train_path, graph=graph, method="substitutes", model=TINY_BERT)
    assert (report.cluster.words, read_graph_metadata(graph).model) == (1, TINY_BERT)
    for level in ("coarse", "fine"):
        senses = sensegraph.senses("bank", level=level, graph=graph).senses
        assert sum(sense.share for sense in senses) == pytest.approx(1, abs=0.01)
        assert all(sense.words and sense.examples and "banks" not in sense.words for sense in senses)
        key = sensegraph.label(test_path, level=level, graph=graph).key
        assert sensegraph.evaluate(key, test_path).purity == 1
        lines = sensegraph.concordance("bank", level=level, graph=graph)
        assert lines.sense.value_counts(normalize=True).to_dict() == pytest.approx(
            {sense.label: sense.share for sense in senses}, abs=0.01
        )
    texts = [templates[0].format(2001) for templates in TEMPLATES_BY_SENSE.values()]
    money_context, river_context = sensegraph.tag(texts=texts, graph=graph)
    assert money_context.tokens[0].sense != river_context.tokens[0].sense
    monkeypatch.delattr("sensegraph.analysis.encoder.network.Network.compute_states")
    assert sensegraph.evaluate(sensegraph.label(test_path, fast=True, graph=graph).key, test_path).purity == 1


def test_clustering_uses_second_model_and_wordnet_but_tagging_does_not(graph, tmp_path, monkeypatch):
    synsets = [
        synset._replace(pointers="")
        for synset in load_wordnet_synsets()
        if {"bank", "run", "line", "take"} & set(synset.words)
    ]
    model = str(shutil.copytree(fetch_model_files(TINY_BERT), tmp_path / "model"))
    monkeypatch.setattr("sensegraph.analysis.encoder.model.get_cache_directory", lambda: tmp_path)
    monkeypatch.setattr(gloss_projection, "load_wordnet_synsets", lambda: synsets)
    monkeypatch.setitem(ensemble.SECOND_MODELS, model, TINY_BERT)
    train_path = write_json_lines(tmp_path / "train.jsonl", create_bank_instances(range(1950, 1965)))
    test_path = write_json_lines(tmp_path / "test.jsonl", create_bank_instances(range(1990, 1993)))
    sensegraph.induce(train_path, graph=graph, method="substitutes", model=model, no_wordnet=True)
    assert not list(tmp_path.glob("models/*/gloss_projection*"))
    sensegraph.cluster(graph=graph)
    [projection_path] = tmp_path.glob("models/*/gloss_projection*")
    projection_path.unlink()
    monkeypatch.setitem(ensemble.SECOND_MODELS, model, str(tmp_path / "missing"))
    assert sensegraph.evaluate(sensegraph.label(test_path, graph=graph).key, test_path).purity == 1
    assert not projection_path.exists()


def test_instance_with_unlocated_target_is_labelled_with_sense_shares(graph, tmp_path):
    train_path = write_json_lines(tmp_path / "train.jsonl", create_bank_instances(range(1950, 1965)))
    sensegraph.induce(train_path, graph=graph, method="substitutes", model=TINY_BERT)
    # The target sentence is marked, but has no form of the lemma.
    test_path = tmp_path / "test.xml"
    test_path.write_text(
        "<bank.n.test><bank.n.1>It rained. <TargetSentence>The bnk is here.</TargetSentence></bank.n.1>"
        "</bank.n.test>"
    )
    key = sensegraph.label(test_path, graph=graph).key
    expected = {sense.label: sense.share for sense in read_word(graph, "bank").get_senses("coarse")}
    assert dict(key["bank.n"]["bank.n.1"]) == pytest.approx(expected)


def test_instance_contributes_only_its_target_and_plain_text_every_occurrence(graph, tmp_path):
    records = [
        record | {"text": record["text"] + " One bank closed."}
        for record in create_bank_instances([1950, 1951])
    ]
    train_path = write_json_lines(tmp_path / "train.jsonl", records)
    sensegraph.induce(train_path, graph=graph, method="substitutes", model=TINY_BERT)
    assert count_stored_occurrences(graph, "bank") == len(records)
    sensegraph.load(texts=["The bank opened.", "A bank failed."], graph=graph)
    cluster_by_substitutes(graph)
    assert count_stored_occurrences(graph, "bank") == len(records) + 2
    assert [summary.stale for summary in sensegraph.graphs() if summary.name == graph] == [False]


def test_only_most_frequent_words_are_clustered_without_targets(loaded_graph, monkeypatch, caplog):
    monkeypatch.setattr(planning, "DEFAULT_OCCURRENCE_BUDGET", 40)
    sensegraph.cluster(graph=loaded_graph, method="links")
    with caplog.at_level(logging.INFO, "sensegraph"):
        assert cluster_by_substitutes(loaded_graph, model=TINY_BERT).words == 2
    assert "Selecting the 2 most frequent" in caplog.text
    assert "Encoding 40 occurrences will take about" in caplog.text
    methods = [read_word(loaded_graph, word_key).method for word_key in ("bank", "mouse", "cat")]
    assert methods == ["substitutes", "substitutes", "links"]
    sensegraph.cluster(graph=loaded_graph, method="links")
    assert read_graph_metadata(loaded_graph).model is None


def test_resumed_run_skips_finished_words(loaded_graph, encoded_targets, monkeypatch):
    original_write_batch = PendingGeneration.write_batch

    def write_batch_and_interrupt(*arguments):
        original_write_batch(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PendingGeneration, "write_batch", write_batch_and_interrupt)
        cluster_by_substitutes(loaded_graph, model=TINY_BERT, words=["bank", "mouse"])
    assert read_graph_metadata(loaded_graph).model is None
    with pytest.raises(InputError, match="not a directory"):
        cluster_by_substitutes(loaded_graph, model="./mistyped", words=["bank", "mouse"])
    encoded_targets.clear()
    assert cluster_by_substitutes(loaded_graph, model=TINY_BERT, words=["bank", "mouse"]).words == 2
    assert set(encoded_targets) == {"mouse"}


def test_each_word_keeps_its_model_and_a_new_word_gets_the_usual_one(
    loaded_graph, model_directory, monkeypatch
):
    cluster_by_substitutes(loaded_graph, model=TINY_BERT, words=["bank"])
    cluster_by_substitutes(loaded_graph, words=["cat"])
    monkeypatch.chdir(model_directory.parent)
    cluster_by_substitutes(loaded_graph, model=model_directory.name, words=["mouse"])
    models = [read_word(loaded_graph, word_key).model for word_key in ("bank", "cat", "mouse")]
    assert models == [TINY_BERT, TINY_BERT, str(model_directory.resolve())]


def test_tagging_reports_deleted_model(graph, model_directory, tmp_path):
    train_path = write_json_lines(tmp_path / "train.jsonl", create_bank_instances(range(1950, 1955)))
    sensegraph.induce(train_path, graph=graph, method="substitutes", model=str(model_directory))
    shutil.rmtree(model_directory)
    with pytest.raises(GraphError, match="needs the model that induced its senses"):
        sensegraph.label(train_path, level="fine", graph=graph)
    assert sensegraph.senses("bank", graph=graph).senses


def test_keywords_are_lemmas_when_keys_are_stems(graph):
    texts = [f"Several companies reported a profit in {year}." for year in range(1950, 1960)]
    sensegraph.load(texts=texts, preset="jurgens", graph=graph)
    cluster_by_substitutes(graph, model=TINY_BERT, words=["company"])
    keywords = read_word(graph, "compani").senses[0].community.keywords
    assert "business" in keywords
    assert not {"company", "companies", "compani"} & set(keywords)


@pytest.mark.parametrize("method", ["substitutes", "contextual"])
def test_offline_error_precedes_loading_and_names_the_alternative(graph, method, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"HF_HUB_OFFLINE is set.*--method neighbourhoods"):
        sensegraph.induce(texts=corpora.generate_sentences(10), graph=graph, method=method)
    assert read_graph_metadata(graph).state is None


def test_a_term_is_clustered_and_tagged(graph):
    texts = [instance["text"] for instance in create_bank_instances(range(1990, 1995))]
    sensegraph.load(texts=texts, graph=graph)
    cluster_by_substitutes(graph, words=["interest rate"], model=TINY_BERT)
    assert count_stored_occurrences(graph, "interest rate") == 5
    [context] = sensegraph.tag(texts=["They cut interest rates."], graph=graph)
    [token] = context.tokens
    assert (context.text[token.start : token.end], token.word) == ("interest rates", "interest rate")
