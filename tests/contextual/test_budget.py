"""`--budget`: its values, what is encoded within it, and the words past it."""

import math

import pytest
from support import natural_corpus, snapshots

import sensegraph
from sensegraph.methods.contextual.method import parse_budget


def is_encoded(word, graph):
    return sensegraph.senses(word, graph=graph).encoded


def count_words(segments):
    return sum(len(segment.text.split()) for segment in segments)


@pytest.mark.parametrize(
    ("budget", "expected"),
    [(500, 500), ("500", 500), ("1,000,000", 10**6), ("2_000", 2000), ("all", math.inf), (" All ", math.inf)],
)
def test_budget_is_parsed(budget, expected):
    assert parse_budget(budget) == expected


@pytest.mark.parametrize("budget", [0, -5, "", "many", "1.5", "1e6", True])
def test_invalid_budget_is_rejected_before_text_is_stored(graph, budget):
    with pytest.raises(sensegraph.InputError, match="--budget is"):
        sensegraph.induce(texts="The cat sat.", budget=budget, graph=graph)
    assert snapshots.count_nodes(graph) == 0


def test_budget_does_not_apply_to_other_methods(graph):
    with pytest.raises(sensegraph.InputError, match="--budget does not apply"):
        sensegraph.induce(texts="The cat sat.", method="neighbourhoods", budget=500, graph=graph)


def test_word_past_the_budget_is_encoded_on_request_and_stays_encoded(
    graph, write_file, run_command, encoded_segments
):
    budget = 700  # The target needs half of it. The rest is too little for both bank and mouse.
    texts = natural_corpus.list_sentences("bank", "mouse", "crane")
    report = sensegraph.induce(texts=texts, targets=write_file(["crane"]), budget=budget, graph=graph).cluster
    assert 0 < count_words(encoded_segments) <= report.encoded_tokens <= budget
    assert 0 < report.encoded_words < report.words
    assert is_encoded("crane", graph)

    word = next(word for word in ("bank", "mouse") if not is_encoded(word, graph))
    [sense] = sensegraph.senses(word, graph=graph).senses
    assert sense.examples and sense.substitutes == []
    output = run_command("senses", word, "--graph", graph).stdout
    assert "Not encoded" in output and f"sensegraph cluster --words {word} --graph {graph}" in output
    encoded_segments.clear()
    [context] = sensegraph.tag(texts=word, graph=graph)
    assert ([token.sense for token in context.tokens], encoded_segments) == ([sense.label], [])

    assert run_command("cluster", "--words", word, "--graph", graph).status == 0
    expected_entry = sensegraph.senses(word, graph=graph)
    assert expected_entry.encoded and len(expected_entry.senses) == 2
    encoded_segments.clear()
    sensegraph.cluster(budget=budget, graph=graph)
    entry = sensegraph.senses(word, graph=graph)
    assert entry.encoded and encoded_segments == []
    assert {sense.label for sense in entry.senses} == {sense.label for sense in expected_entry.senses}


@pytest.mark.parametrize("words", [None, ["bank"]], ids=["vocabulary", "words"])
@pytest.mark.parametrize("budget", [1, 30])
def test_word_with_too_small_a_sample_is_not_encoded(graph, write_file, budget, words):
    sensegraph.load(texts=natural_corpus.list_sentences("bank"), targets=write_file(["bank"]), graph=graph)
    report = sensegraph.cluster(words=words, budget=budget, graph=graph)
    assert report.encoded_tokens <= budget
    assert not is_encoded("bank", graph)
    assert report.encoded_words == 0 or (budget > 1 and not words)


def test_budget_that_is_too_small_for_all_requested_words_encodes_the_most_frequent(graph):
    sensegraph.load(texts=natural_corpus.list_sentences("bank", "crane"), graph=graph)
    report = sensegraph.cluster(words=["bank", "crane"], budget=500, graph=graph)
    assert (report.encoded_words, is_encoded("bank", graph), is_encoded("crane", graph)) == (1, True, False)


def test_encoded_word_with_a_rare_part_of_speech_stays_encoded(graph):
    """The verb is too rare to be a lexeme, so fewer occurrences are stored than the word has."""
    texts = [*natural_corpus.list_sentences("crane")[:15], "They had to crane their necks."]
    sensegraph.induce(texts=texts, words=["crane"], graph=graph)
    sensegraph.cluster(budget=1, graph=graph)
    assert is_encoded("crane", graph)
