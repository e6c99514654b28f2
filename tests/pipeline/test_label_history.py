"""Labels and methods across runs of `cluster`, on a graph that grows."""

import json
import random

import pytest
from support import corpora, snapshots

from sensegraph import InputError, UnknownWordError, cluster, concordance, drop, induce, load, senses, tag
from sensegraph.core.labels import RetiredLabel
from sensegraph.cypher.repositories.generations import PendingGeneration
from sensegraph.methods.contextual.method import ContextualMethod


def generate_sentences(topic, sentence_count, word=None, seed=0):
    rng = random.Random(seed)
    return [corpora.generate_sentence(topic, rng, word) for _ in range(sentence_count)]


def read_labels(query, graph):
    return [sense.label for sense in senses(query, examples=0, graph=graph).senses]


def tag_word(word, topic, graph):
    [context] = tag(texts=generate_sentences(topic, 1, word, seed=9), graph=graph)
    return next((token.sense, token.score) for token in context.tokens if token.word == word)


@pytest.fixture(scope="module")
def changed_graph(server):
    """The name of a graph in which the few river banks of bank.n.1 were absorbed by a sense about money."""
    name = snapshots.generate_graph_name()
    induce(texts=generate_sentences("rivers", 6, "bank"), method="neighbourhoods", graph=name)
    report = induce(texts=generate_sentences("money", 60, "bank"), graph=name)
    assert report.cluster.changes.replaced == [RetiredLabel("bank.n.1", ["bank.n.2"])]
    yield name
    drop(graph=name)


def test_label_is_retired_when_new_text_changes_its_meaning(changed_graph, run_command):
    entry = json.loads(run_command("senses", "bank.n.1", "--json", "--graph", changed_graph).stdout)
    assert [sense["label"] for sense in entry["senses"]] == ["bank.n.2"]
    assert entry["method"] == "neighbourhoods"
    assert entry["retired"] == [{"label": "bank.n.1", "successors": ["bank.n.2"]}]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("bank.n.1", "bank.n.1 is retired. Its occurrences are now in bank.n.2."),
        ("bank", "bank.n.1 → bank.n.2"),
    ],
)
def test_terminal_shows_where_a_retired_label_went(changed_graph, run_command, query, expected):
    assert expected in run_command("senses", query, "--graph", changed_graph).stdout


def test_label_is_accepted_as_a_word(changed_graph):
    assert senses(" Bank.n.2 ", graph=changed_graph) == senses("bank", graph=changed_graph)
    assert senses("bank.n.2a", graph=changed_graph) == senses("bank", level="fine", graph=changed_graph)
    assert senses("bank.n.1a", graph=changed_graph).retired[0].label == "bank.n.1a"
    assert set(concordance("bank.n.1", graph=changed_graph)["sense"]) == {"bank.n.2"}
    assert cluster(words="bank.n.1", graph=changed_graph).words == 1
    with pytest.raises(UnknownWordError, match=r"'bank\.n\.9' is not a label"):
        senses("bank.n.9", graph=changed_graph)


def test_sense_that_only_grows_keeps_its_label(graph):
    induce(texts=generate_sentences("rivers", 6, "bank"), method="neighbourhoods", graph=graph)
    induce(texts=generate_sentences("rivers", 60, "bank", seed=1), graph=graph)
    assert read_labels("bank", graph) == ["bank.n.1"]


def test_partial_run_uses_new_vocabulary_and_leaves_other_words_valid(graph):
    texts = [text for topic in ("animals", "computers", "rivers") for text in generate_sentences(topic, 100)]
    induce(texts=texts, method="neighbourhoods", graph=graph)
    expected_tags = [tag_word("mouse", topic, graph) for topic in ("animals", "computers")]
    assert expected_tags[0][0] != expected_tags[1][0]
    load(texts=generate_sentences("money", 100), graph=graph)
    assert cluster(words="bank", graph=graph).changes.new == ["bank.n.2"]
    assert [tag_word("bank", topic, graph)[0] for topic in ("rivers", "money")] == ["bank.n.1", "bank.n.2"]
    assert [tag_word("mouse", topic, graph) for topic in ("animals", "computers")] == expected_tags
    partial_senses = senses("bank", graph=graph).frame()[["label", "name", "share"]]
    cluster(graph=graph)
    assert senses("bank", graph=graph).frame()[partial_senses.columns].equals(partial_senses)
    query = "MATCH (c:Sensegraph:Cue {graph: $graph}) RETURN count(DISTINCT c.generation)"
    assert snapshots.run_cypher(query, graph)[0][0] == 1


def test_report_lists_merges_splits_and_returns(graph, run_command):
    induce(texts=corpora.generate_sentences(300), method="neighbourhoods", graph=graph)
    changes = cluster(words="bank", max_contexts=15, graph=graph).changes  # Too few to divide.
    assert changes.merged == [RetiredLabel(label, ["bank.n.3"]) for label in ("bank.n.1", "bank.n.2")]
    output = run_command("cluster", "--graph", graph).stdout
    assert "Senses: 0 new, 2 returned, 1 split, 0 merged, 0 gone." in output
    assert "split: bank.n.3 → bank.n." in output
    assert read_labels("bank", graph) == ["bank.n.1", "bank.n.2"]


def test_each_word_keeps_its_method(graph, monkeypatch):
    def read_methods():
        return [senses(word, examples=0, graph=graph).method for word in ("bank", "mouse", "gerbil")]

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ContextualMethod, "prepare_model", lambda *_: pytest.fail("No model is needed."))
    induce(texts=corpora.generate_sentences(200), method="neighbourhoods", graph=graph)
    with pytest.raises(InputError, match="--cut does not apply to the method neighbourhoods"):
        cluster(cut="auto", graph=graph)
    cluster(method="links", words="bank", graph=graph)
    with pytest.raises(InputError, match="--budget does not apply to the method neighbourhoods or links"):
        induce(texts="The cat is never loaded.", budget=1000, graph=graph)
    load(texts=generate_sentences("animals", 20, "gerbil"), graph=graph)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PendingGeneration, "publish_senses", raise_interrupt)
        cluster(cut="density", max_contexts=500, graph=graph)
    assert senses("bank", graph=graph).stale
    report = cluster(cut="density", max_contexts=500, graph=graph)
    assert (report.methods, report.changes.new.count("gerbil.n.1")) == (["neighbourhoods", "links"], 1)
    assert cluster(words="bank", graph=graph).methods == ["links"]
    assert read_methods() == ["links", "neighbourhoods", "neighbourhoods"]
    cluster(method="neighbourhoods", graph=graph)
    assert read_methods() == ["neighbourhoods"] * 3
    assert read_labels("bank", graph) == ["bank.n.1", "bank.n.2"]


def test_word_that_reenters_the_vocabulary_regains_its_label(graph):
    induce(texts=generate_sentences("animals", 60), method="neighbourhoods", vocabulary=16, graph=graph)
    induce(texts=generate_sentences("money", 250), graph=graph)
    with pytest.raises(UnknownWordError):
        senses("mouse", graph=graph)
    assert cluster(words="mouse", graph=graph).changes.returned == ["mouse.n.1"]
