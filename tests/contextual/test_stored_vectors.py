"""Stored vectors: resuming from them, and deleting them with their text."""

import numpy as np
import pytest
from support import natural_corpus, snapshots

import sensegraph
from sensegraph.analysis.encoder.model import Encoder
from sensegraph.methods.contextual import encoding

PRIVATE_TEXT = "Zebulon told Zebulon that Zebulon saw a crane."


def describe_senses(word, graph):
    senses = sensegraph.senses(word, examples=100, graph=graph).senses
    return [(sense.label, sense.share, {example.text for example in sense.examples}) for sense in senses]


def count_stored_occurrences(word, graph):
    query = "MATCH (e:Encoding {graph: $graph, key: $key}) RETURN e.occurrences"
    rows = snapshots.run_cypher(query, graph, key=word)
    return len(set(np.frombuffer(b"".join(data for (data,) in rows), np.int64)))


def list_embedding_keys(graph):
    return [key for (key,) in snapshots.run_cypher("MATCH (e:Embedding {graph: $graph}) RETURN e.key", graph)]


def test_resumed_run_encodes_nothing_twice_and_gives_the_same_senses(
    graph, natural_graph, encoded_segments, monkeypatch
):
    """The interruption follows the first checkpoint. `natural_graph` was induced without one."""
    texts = natural_corpus.list_sentences("mouse")
    sensegraph.load(texts=texts, graph=graph)
    monkeypatch.setattr(encoding, "_SEGMENT_BATCH_SIZE", 4)
    encode_segments = Encoder.encode_segments

    def encode_until_checkpoint(encoder, segments):
        if count_stored_occurrences("mouse", graph):
            raise KeyboardInterrupt
        return encode_segments(encoder, segments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Encoder, "encode_segments", encode_until_checkpoint)
        sensegraph.cluster(words=["mouse"], graph=graph)
    assert 0 < len(encoded_segments) < len(texts)
    sensegraph.cluster(words=["mouse"], graph=graph)
    assert sorted(segment.text for segment in encoded_segments) == sorted(texts)
    assert describe_senses("mouse", graph) == describe_senses("mouse", natural_graph)


def test_only_added_text_is_encoded(graph, encoded_segments):
    texts = natural_corpus.list_sentences("crane")[:15]
    sensegraph.induce(texts=texts[:10], words=["crane"], graph=graph)
    encoded_segments.clear()
    sensegraph.induce(texts=texts[10:], words=["crane"], graph=graph)
    assert [segment.text for segment in encoded_segments] == texts[10:]


def test_remove_and_drop_delete_the_vectors(graph, write_file, encoded_segments):
    private_path = write_file([PRIVATE_TEXT])
    sensegraph.induce([write_file(natural_corpus.list_sentences("crane")[:12]), private_path], graph=graph)
    old_count = count_stored_occurrences("crane", graph)
    assert count_stored_occurrences("zebulon", graph) == 3

    sensegraph.remove(private_path, graph=graph)
    assert count_stored_occurrences("crane", graph) == old_count - 1
    assert count_stored_occurrences("zebulon", graph) == 0
    encoded_segments.clear()
    sensegraph.cluster(graph=graph)
    assert encoded_segments == []
    assert {"crane", "zebulon"} & set(list_embedding_keys(graph)) == {"crane"}

    sensegraph.drop(graph=graph)
    assert snapshots.count_nodes(graph) == 0


def test_edited_sentence_is_encoded_again(graph, write_file, encoded_segments):
    texts = natural_corpus.list_sentences("crane")[:12]
    sensegraph.induce(write_file(texts, "corpus.txt"), words=["crane"], graph=graph)
    texts[0] = texts[0].replace("neck", "wing")
    encoded_segments.clear()
    sensegraph.induce(write_file(texts, "corpus.txt"), words=["crane"], graph=graph)
    assert [segment.text for segment in encoded_segments] == [texts[0]]
