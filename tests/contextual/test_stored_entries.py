"""The stored usages and similar senses of the method `contextual`, and its concordances."""

import pytest
from support import natural_corpus, snapshots

import sensegraph
from sensegraph.cypher.browser import load_pack_queries
from sensegraph.cypher.repositories.usages import read_usages
from sensegraph.cypher.store import open_store


def test_stored_details_equal_those_computed_on_demand(natural_graph, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sensegraph.entries.usages.UsageExtractor", None)
        patch.setattr("sensegraph.entries.similarity._match_words", None)
        stored_entry = sensegraph.senses("bank", graph=natural_graph)
    assert any(sense.collocations for sense in stored_entry.senses)
    monkeypatch.setattr("sensegraph.entries.usages.read_usages", lambda store, keys: {})
    monkeypatch.setattr("sensegraph.entries.similarity.read_similar_senses", lambda store, key, limit: {})
    assert sensegraph.senses("bank", graph=natural_graph) == stored_entry


def test_the_browser_query_draws_the_similar_senses(natural_graph):
    senses = sensegraph.senses("bank", graph=natural_graph).senses
    expected_pairs = {(sense.label, other.label) for sense in senses for other in sense.similar}
    with open_store(natural_graph) as store, store.open_session() as session:
        rows = list(session.run(load_pack_queries()["similar-senses"].text, graph=natural_graph, word="bank"))
    pairs = {(row["has"]["label"], row["other_has"]["label"]) for row in rows if row["other_has"] is not None}
    assert pairs == expected_pairs != set()


def test_sampled_lines_have_their_stored_sense_without_the_encoder(natural_graph, encoded_segments):
    senses = sensegraph.senses("mouse", examples=1000, graph=natural_graph).senses
    lines = sensegraph.concordance("mouse", graph=natural_graph)
    assert dict(zip(lines["occurrence"], lines["sense"], strict=True)) == {
        example.occurrence: sense.label for sense in senses for example in sense.examples
    }
    assert lines["score"].median() > 0.8 and lines["score"].nunique() > 5
    limited_lines = sensegraph.concordance("mouse", limit=6, graph=natural_graph)
    assert (len(limited_lines), limited_lines["sense"].nunique()) == (6, 2)
    assert encoded_segments == []


@pytest.fixture(scope="module")
def sampled_graph(server):
    """A graph in which only a part of the occurrences of mouse is sampled."""
    name = snapshots.generate_graph_name()
    sensegraph.induce(
        texts=natural_corpus.list_sentences("mouse"), words=["mouse"], max_contexts=30, graph=name
    )
    yield name
    sensegraph.drop(graph=name)


@pytest.mark.parametrize(("is_fast", "expected_count"), [(False, 4), (True, 0)])
def test_the_encoder_reads_a_bounded_number_of_lines(
    sampled_graph, encoded_segments, monkeypatch, is_fast, expected_count
):
    monkeypatch.setattr("sensegraph.tagging.concordance.MAX_ENCODED_COUNT", 4)
    lines = sensegraph.concordance("mouse", fast=is_fast, graph=sampled_graph)
    assert sum(len(segment.spans) for segment in encoded_segments) == expected_count
    assert len(lines) == sensegraph.senses("mouse", graph=sampled_graph).count > 34


def test_usages_are_deleted_with_their_text(graph, write_file):
    path = write_file([f"The purple bank lent {amount} dollars." for amount in range(3)])
    other_path = write_file([f"The central bank lost {amount} dollars." for amount in range(3)])
    sensegraph.induce([path, other_path], graph=graph)
    with open_store(graph) as store:
        assert "purple" in {item.lemma for item in read_usages(store, ["bank"])["bank"].collocates}
        sensegraph.remove(path, graph=graph)
        assert {item.lemma for item in read_usages(store, ["bank"])["bank"].collocates} == {"central", "lose"}
