"""Comparison of a graph with its exported tagger."""

import itertools

import sensegraph
from sensegraph.tagger_file.container import unpack_file


def export_equal_tagger(graph, path, texts, **load_options):
    """Export `graph`, assert that the file tags `texts` as the graph does, and return its tagger."""
    sensegraph.export(path, form="tagger", graph=graph)
    tagger = sensegraph.load_tagger(path, **load_options)
    for level, fast in itertools.product(("coarse", "fine"), (False, True)):
        expected = list(sensegraph.tag(texts=texts, level=level, fast=fast, graph=graph))
        tokens = [token for context in expected for token in context.tokens]
        assert len({token.sense for token in tokens}) > len({token.word for token in tokens})
        assert tagger.tag(texts, level=level, fast=fast) == expected
    return tagger


def read_uncompressed_content(path):
    """Return everything that the file stores, as bytes that can be searched."""
    values = unpack_file(path.read_bytes(), path).values()
    return b"\n".join(
        value.tobytes() if hasattr(value, "tobytes") else repr(value).encode() for value in values
    )
