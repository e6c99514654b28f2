"""The default method on degenerate corpora, and with other settings of the graph."""

import json

import pytest
from support import natural_corpus

import sensegraph
from sensegraph.analysis.encoder.hub import ENGLISH_MODEL


def list_tagged_words(text, graph, **options):
    return [
        token.word
        for context in sensegraph.tag(texts=text, graph=graph, **options)
        for token in context.tokens
    ]


def test_corpus_without_a_frequent_word_is_rejected(graph):
    with pytest.raises(sensegraph.GraphError, match="too small"):
        sensegraph.induce(texts="The cat.", graph=graph)


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (["The cat slept."], {"vocabulary": 5}),
        (["cat"] * 3, {}),
        (["cat"] * 3, {"budget": 2}),
        (["The cat slept."] * 30, {}),
        (["The cat slept."] * 30, {"max_contexts": 1}),
        (["cat " * 100], {"max_contexts": 20}),
    ],
    ids=["one_occurrence", "no_edges", "no_edges_past_budget", "equal_contexts", "sample_of_one", "one_type"],
)
def test_degenerate_corpus_gives_one_sense(graph, texts, options):
    sensegraph.induce(texts=texts, graph=graph, **options)
    assert len(sensegraph.senses("cat.n", graph=graph).senses) == 1
    for is_fast in (False, True):
        assert list_tagged_words("A cat.", graph, fast=is_fast) == ["cat"]


def test_term_has_the_vector_of_the_whole_phrase(graph, encoded_segments):
    texts = [text.replace("crane", "sandhill crane") for text in natural_corpus.list_sentences("crane")[:12]]
    sensegraph.load(texts=texts, graph=graph)
    sensegraph.cluster(words=["sandhill crane"], graph=graph)
    spans = {segment.text[start:end] for segment in encoded_segments for start, end in segment.spans}
    assert spans == {"sandhill crane"}
    expected_entry = sensegraph.senses("sandhill crane", graph=graph)
    assert expected_entry.senses[0].substitutes
    sensegraph.cluster(words=["sandhill cranes"], graph=graph)
    assert sensegraph.senses("sandhill crane", graph=graph) == expected_entry
    assert list_tagged_words("A sandhill crane.", graph) == ["sandhill crane"]


def test_jurgens_preset_accepts_the_method(graph):
    sensegraph.load(texts=natural_corpus.list_sentences("mouse"), preset="jurgens", graph=graph)
    sensegraph.cluster(method="contextual", words=["mice"], graph=graph)
    senses = sensegraph.senses("mouse", graph=graph).senses
    assert len(senses) == 2
    assert not any("mouse" in sense.substitutes for sense in senses)
    assert "mouse" in list_tagged_words("The cat caught a mouse.", graph)


def test_test_set_with_a_missing_target_is_induced_and_labelled(graph, write_file):
    texts = [*natural_corpus.list_sentences("crane")[:5], "A cranefly rested.", "Nothing relevant is here."]
    records = [
        {"id": str(index), "lemma": "crane", "pos": "n", "text": text} for index, text in enumerate(texts)
    ]
    path = write_file(list(map(json.dumps, records)), "test.jsonl")
    sensegraph.induce(path, graph=graph)
    assert sensegraph.label(path, graph=graph).labelled == len(texts) - 1


def test_untagged_language_is_induced_and_tagged(graph):
    """The English model suffices, since only the handling of words without a part of speech is tested."""
    texts = [
        f"Le chat {verb} dans l'{noun}." for verb in ("dort", "joue", "mange") for noun in ("arbre", "eau")
    ]
    sensegraph.induce(texts=texts, language="fr", model=ENGLISH_MODEL, graph=graph)
    [sense] = sensegraph.senses("chat", graph=graph).senses
    assert sense.pos == "" and len(sense.examples) == 3
    assert "chat" in list_tagged_words("Voici le chat.", graph)
