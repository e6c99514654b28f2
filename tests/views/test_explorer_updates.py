"""A running explorer serves the current senses after its graph is modified or replaced."""

import json
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from support import corpora

import sensegraph
from sensegraph.cypher.repositories.generations import PendingGeneration
from sensegraph.cypher.repositories.senses import read_with_retry
from sensegraph.cypher.store import open_store

TAG_FORM = {"text": "The cats chased the mouse near the barn."}
PAGE_PATHS = ["", "word/mouse", "tag"]


def fetch_page(explorer, path, form=None):
    body = urlencode(form).encode() if form else None
    with build_opener(ProxyHandler({})).open(explorer.url + path, body) as response:
        return response.read().decode()


def fetch_all_pages(explorer):
    return [fetch_page(explorer, "tag", TAG_FORM), *(fetch_page(explorer, path) for path in PAGE_PATHS)]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"method": "neighbourhoods"}, {"method": "links", "language": "de"}])
def test_pages_update_after_graph_is_dropped_and_induced_again(graph, options):
    sensegraph.induce(texts=corpora.generate_sentences(200), graph=graph, method="links")
    with sensegraph.explore(port=0, graph=graph) as explorer:
        old_pages = fetch_all_pages(explorer)
        sensegraph.drop(graph=graph)
        sensegraph.induce(texts=corpora.generate_sentences(200, seed=1), graph=graph, **options)
        with sensegraph.explore(port=0, graph=graph) as new_explorer:
            assert fetch_all_pages(explorer) == fetch_all_pages(new_explorer) != old_pages


@pytest.mark.slow
def test_read_is_retried_if_graph_is_replaced_concurrently(graph):
    sensegraph.induce(texts=corpora.generate_sentences(60), graph=graph, method="links")

    def read_context_count(metadata):
        if metadata.context_count == 60:
            sensegraph.drop(graph=graph)
            sensegraph.induce(texts=corpora.generate_sentences(80), graph=graph, method="links")
        return metadata.context_count

    with open_store(graph) as store:
        assert read_with_retry(store, read_context_count) == 80


@pytest.mark.slow
def test_completions_omit_words_whose_senses_are_not_published(graph, monkeypatch):
    sensegraph.load(texts=corpora.generate_sentences(200), graph=graph)
    sensegraph.cluster(words=["mouse"], method="neighbourhoods", graph=graph)
    publish_senses = PendingGeneration.publish_senses
    completions = []

    def record_completions_and_publish(*args, **kwargs):
        completions.extend(json.loads(fetch_page(explorer, "complete?q=mo")))
        return publish_senses(*args, **kwargs)

    monkeypatch.setattr(PendingGeneration, "publish_senses", record_completions_and_publish)
    with sensegraph.explore(port=0, graph=graph) as explorer:
        sensegraph.cluster(method="neighbourhoods", graph=graph)
        assert completions == ["mouse"]
        assert "monitor" in json.loads(fetch_page(explorer, "complete?q=mo"))
