"""`cluster --words` reads only the contexts of its words while the stored statistics are current."""

import pytest
from support import corpora, snapshots

import sensegraph
from sensegraph.methods import runner


@pytest.fixture
def cluster_words(graph, monkeypatch):
    """Return a function that clusters words, and returns whether it read the whole corpus."""
    sensegraph.induce(
        texts=[*corpora.generate_sentences(300), "A quokka slept."], method="neighbourhoods", graph=graph
    )
    calls = []
    read_corpus = runner.read_tokenized_corpus
    monkeypatch.setattr(
        runner, "read_tokenized_corpus", lambda *args: calls.append(args) or read_corpus(*args)
    )

    def run_cluster(*words):
        calls.clear()
        sensegraph.cluster(words=words, graph=graph)
        return bool(calls)

    return run_cluster


def test_partial_corpus_gives_the_senses_of_the_whole(graph, cluster_words):
    expected = snapshots.read_senses(graph)
    assert not cluster_words("bank", "mouse", "cheese")
    assert snapshots.read_senses(graph) == expected


def test_new_target_or_text_invalidates_the_statistics_once(graph, cluster_words):
    assert [cluster_words("quokka"), cluster_words("bank")] == [True, False]
    sensegraph.load(texts=["The bank approved another loan."], graph=graph)
    assert [cluster_words("bank"), cluster_words("bank")] == [True, False]
