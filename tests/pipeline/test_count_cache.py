"""Counts from the count cache equal those of a recount of all blocks."""

import functools
import itertools
import random

import pytest
from support import corpora
from support.interruptions import run_with_transaction_limit
from support.snapshots import read_counts, run_cypher

from sensegraph import load, prune, remove
from sensegraph.cypher.metadata import read_metadata
from sensegraph.cypher.repositories.blocks import read_form_counts, read_oov_counts
from sensegraph.cypher.store import open_store
from sensegraph.graph import counting
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.graph.ingest import count_cache
from sensegraph.graph.migration import open_migrated_writer
from sensegraph.loader import blocks
from sensegraph.loader.ingest import shards


@pytest.fixture(autouse=True)
def small_summaries(monkeypatch):
    """Ten sentences fill a block, a summary has two or three blocks, and the floor grows with the text."""
    monkeypatch.setattr(shards, "batch_passages", functools.partial(blocks.batch_passages, batch_chars=500))
    monkeypatch.setattr(count_cache, "_MIN_SUMMARY_BLOCK_COUNT", 2)
    monkeypatch.setattr(count_cache, "_MAX_SUMMARY_BLOCK_COUNT", 3)
    monkeypatch.setattr(
        "sensegraph.graph.settings.compute_min_edge_weight", lambda pair_count: 1 + pair_count // 60
    )


def read_all_counts(graph):
    """Return the totals, words and edges, with the inverted index and the counts of lemmas and forms."""
    bitmaps = run_cypher("MATCH (w:Word {graph: $graph}) RETURN w.blocks ORDER BY w.key", graph)
    with open_store(graph) as store:
        oov_counts = read_oov_counts(
            store, ["the", "near", *" ".join(corpora.NOUNS_BY_TOPIC.values()).split()]
        )
        form_counts = [read_form_counts(store, form) for form in ("chased", "clicked", "ran")]
    assert oov_counts["the"] > 0
    return read_counts(graph), bitmaps, oov_counts, form_counts


def list_cache_names(graph):
    return {name for [name] in run_cypher("MATCH (c:CountCache {graph: $graph}) RETURN c.name", graph)}


def assert_equals_recount(graph):
    actual = read_all_counts(graph)
    run_cypher("MATCH (c:CountCache {graph: $graph}) DELETE c", graph)
    with open_migrated_writer(graph, None) as writer:
        counting.recount_graph(writer, read_metadata(writer))
    assert actual == read_all_counts(graph)


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {"vocabulary": 20}), (1, {"preset": "jurgens", "vocabulary": 25})]
)
def test_each_change_gives_the_counts_of_a_recount(seed, options, graph, write_file):
    rng = random.Random(seed)

    def generate_lines(line_count):
        return [f"{line}\n" for line in corpora.generate_sentences(line_count, rng.random())]

    lines = [*generate_lines(70), "The cat near the river bank ran quickly.\n"]
    first_path = write_file(lines)
    load(first_path, graph=graph, **options)
    changes = [
        lambda: load(write_file(generate_lines(4)), graph=graph),
        lambda: load(write_file(generate_lines(30)), graph=graph),
        lambda: load(write_file(lines[:60]), graph=graph),  # Duplicates, which count after the removal.
        lambda: load(write_file(generate_lines(3) + lines[5:], first_path.name), graph=graph),
        lambda: load(terms=write_file(["river bank"]), graph=graph),
        lambda: load(targets=write_file(["quickly", "near"]), graph=graph),
        lambda: load(stopwords=write_file(["cat"]), graph=graph),
        lambda: remove(first_path, graph=graph),
    ]
    snapshots = []
    for apply_change in changes:
        assert {"snapshot", "summary-0"} <= list_cache_names(graph)
        apply_change()
        snapshots.append(read_counts(graph))
        assert_equals_recount(graph)
    assert len({totals["floor"] for totals, _, _ in snapshots}) > 1
    assert len({tuple(key for key, _, _ in words) for _, words, _ in snapshots}) > 2


def test_adding_text_reads_neither_old_blocks_nor_edges(graph, create_graph_name, monkeypatch):
    texts = corpora.generate_sentences(64)
    load(texts=texts[:60], graph=graph)
    reference_graph = create_graph_name()
    load(texts=texts, graph=reference_graph)
    read_block_ids = []

    def record_block_ids(store, metadata, block_ids):
        read_block_ids.extend(block_ids)
        return read_corpus_tokens(store, metadata, block_ids)

    monkeypatch.setattr(count_cache, "read_corpus_tokens", record_block_ids)
    monkeypatch.delattr(count_cache, "read_edges")
    monkeypatch.delattr(counting, "read_corpus_tokens")
    load(texts=texts[60:], graph=graph)
    assert 0 < len(read_block_ids) <= 2
    assert read_counts(graph) == read_counts(reference_graph)
    assert prune(1, graph=graph).edges > read_counts(reference_graph)[0]["edges"]


def test_interrupted_replacement_gives_the_counts_of_a_recount(graph, write_file):
    for transaction_count in itertools.count(3):
        lines = corpora.generate_sentences(50)
        lines[25:40] = corpora.generate_sentences(15, transaction_count)
        path = write_file(lines, "corpus.txt")
        is_interrupted = run_with_transaction_limit(
            transaction_count, load, paths=path, vocabulary=20, graph=graph
        )
        load(path, graph=graph)
        assert_equals_recount(graph)
        if not is_interrupted:
            break
    assert transaction_count > 9
