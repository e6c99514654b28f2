"""The default method from end to end, on a synthetic corpus with known homonyms."""

import json
import random

import pytest
from support import corpora, snapshots

import sensegraph


@pytest.fixture(scope="module")
def homonym_graph(server):
    """The synthetic corpus, plus a homonym with one sense in only 25 of its 300 occurrences."""
    rng = random.Random(2)
    port_sentences = [
        corpora.generate_sentence("computers" if index < 25 else "rivers", rng, "port")
        for index in range(300)
    ]
    graph_name = snapshots.generate_graph_name()
    sensegraph.induce(
        texts=corpora.generate_sentences() + port_sentences, method="neighbourhoods", graph=graph_name
    )
    yield graph_name
    sensegraph.drop(graph=graph_name)


def infer_topic(sense):
    return max(
        corpora.NOUNS_BY_TOPIC,
        key=lambda topic: len(set(corpora.NOUNS_BY_TOPIC[topic].split()) & set(sense.words)),
    )


def test_homonym_has_one_sense_per_topic(homonym_graph):
    senses = sensegraph.senses("mice", graph=homonym_graph).senses
    assert sorted(map(infer_topic, senses)) == ["animals", "computers"]


@pytest.mark.parametrize("word", ["cheese", "loan", "keyboard"])
def test_monosemous_word_has_one_sense(homonym_graph, word):
    assert len(sensegraph.senses(word, graph=homonym_graph).senses) == 1


def test_homonyms_have_the_highest_ambiguity(homonym_graph):
    entries = sensegraph.ambiguous_words(3, graph=homonym_graph)
    assert {entry.word for entry in entries} == {"mouse", "bank", "port"}


def test_infrequent_sense_is_induced(homonym_graph):
    senses = sensegraph.senses("port", graph=homonym_graph).senses
    assert list(map(infer_topic, senses)) == ["rivers", "computers"]
    assert senses[1].share == pytest.approx(25 / 300, abs=0.01)


def test_fine_senses_partition_coarse_senses(homonym_graph):
    fine_senses = sensegraph.senses("bank", level="fine", graph=homonym_graph).senses
    for parent in sensegraph.senses("bank", level="coarse", graph=homonym_graph).senses:
        child_shares = [sense.share for sense in fine_senses if sense.parent == parent.label]
        assert sum(child_shares) == pytest.approx(parent.share)
        assert [example.text[example.start : example.end] for example in parent.examples] == ["bank"] * 3
    assert sum(sense.share for sense in fine_senses) == pytest.approx(1)


def test_labels_equal_gold_senses(homonym_graph, tmp_path):
    test_set_path = tmp_path / "test.jsonl"
    test_set_path.write_text("\n".join(map(json.dumps, corpora.generate_instances())))
    key = sensegraph.label(test_set_path, graph=homonym_graph).key
    assert sensegraph.evaluate(key, test_set_path).ari == 1


def test_confidence_is_low_without_context_words(homonym_graph):
    contexts = sensegraph.tag(texts=["The cat chased the mouse to its nest.", "mouse"], graph=homonym_graph)
    sentence_score, isolated_word_score = (
        next(token.score for token in context.tokens if token.word == "mouse") for context in contexts
    )
    assert sentence_score > 0.95
    assert isolated_word_score < 0.75
