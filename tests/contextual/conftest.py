"""Fixtures for the method `contextual`, with its default model."""

import pytest
from support import natural_corpus, snapshots

import sensegraph
from sensegraph.analysis.encoder.model import Encoder


@pytest.fixture(scope="session")
def natural_graph(server):
    """The name of a read-only graph of the natural corpus, induced with the default settings."""
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=natural_corpus.list_sentences(), graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture
def encoded_segments(monkeypatch):
    """A list that receives every segment that the encoder reads."""
    recorded_segments = []
    encode_segments = Encoder.encode_segments

    def encode_and_record(encoder, segments):
        vectors = encode_segments(encoder, segments)
        recorded_segments.extend(segments)
        return vectors

    monkeypatch.setattr(Encoder, "encode_segments", encode_and_record)
    return recorded_segments
