"""`read_word_contexts` returns the part of the corpus that gives a word the same senses as the whole."""

import itertools
import random

import numpy as np
import pytest
from support import corpora, natural_corpus, snapshots

import sensegraph
from sensegraph.cypher.metadata import read_metadata
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import open_store
from sensegraph.graph.counting import read_tokenized_corpus
from sensegraph.graph.word_contexts import read_word_contexts
from sensegraph.loader.counting.lexemes import sample_lexemes
from sensegraph.methods.contextual.method import ContextualMethod


@pytest.fixture(scope="module")
def store(server, tmp_path_factory):
    """A graph of several blocks, with a term, a duplicate file, and words that only one block has."""
    graph = snapshots.generate_graph_name()
    directory = tmp_path_factory.mktemp("blocks")
    (directory / "terms.txt").write_text("steep bank\nnorth bank\nfar bank\n")
    sensegraph.load(texts=corpora.generate_sentences(60), terms=directory / "terms.txt", graph=graph)
    for index, word in enumerate(("crane", "bank", "crane", "mouse")):
        (directory / f"{index}.txt").write_text("\n".join(natural_corpus.list_sentences(word)))
        sensegraph.load(directory / f"{index}.txt", graph=graph)
    with open_store(graph) as store:
        yield store
    sensegraph.drop(graph=graph)


def list_contexts(corpus):
    """Return each context as the (occurrence id, word key or None) of its tokens."""
    tokens, _, vocabulary = corpus
    keys = [*vocabulary.keys, None]
    ids = corpus.get_occurrence_ids(np.arange(len(tokens.type_ids))).tolist()
    pairs = list(
        zip(ids, (keys[word_id] for word_id in vocabulary.type_to_word[tokens.type_ids]), strict=True)
    )
    return [pairs[start:end] for start, end in itertools.pairwise(tokens.context_offsets)]


def list_samples(corpus, key):
    samples = sample_lexemes(corpus.tokens, corpus.vocabulary, 8)[corpus.vocabulary.keys.index(key)]
    return [(pos, share, corpus.get_occurrence_ids(indices).tolist()) for _, pos, share, indices in samples]


@pytest.mark.parametrize("seed", range(8))
def test_contexts_and_samples_equal_those_of_the_whole_corpus(store, seed):
    metadata, words = read_metadata(store), read_words(store)
    assert metadata.block_count > 2
    rng = random.Random(seed)
    keys = {("crane", "bank", "steep bank", "mouse")[seed % 4], *rng.sample(words.keys, seed // 2)}
    whole_corpus = read_tokenized_corpus(store, metadata)
    partial_corpus = read_word_contexts(store, metadata, words, keys)
    assert list_contexts(partial_corpus) == [
        context for context in list_contexts(whole_corpus) if any(key in keys for _, key in context)
    ]
    for key in keys:
        assert list_samples(partial_corpus, key) == list_samples(whole_corpus, key)


def test_senses_equal_those_from_the_whole_corpus(graph, monkeypatch):
    """The word has more occurrences than `max_contexts`, so its sample is ordered and weighted."""
    sensegraph.load(texts=natural_corpus.list_sentences("bank", "crane"), graph=graph)
    entries = []
    for is_partial in (True, False):
        monkeypatch.setattr(ContextualMethod, "accepts_partial_corpus", lambda *_, result=is_partial: result)
        sensegraph.cluster(words=["bank"], max_contexts=50, graph=graph)
        entries.append([sensegraph.senses("bank", level=level, graph=graph) for level in ("coarse", "fine")])
    assert entries[0] == entries[1]
