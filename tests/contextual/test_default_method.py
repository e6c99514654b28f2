"""The entries of the default method, and tagging with them. All tests read one graph."""

import csv
import json
import statistics
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import natural_corpus, snapshots

import sensegraph
from sensegraph.analysis.encoder import model
from sensegraph.errors import InputError

SUBSTITUTES_BY_SENSE = {
    ("bank", "money"): {"company", "firm", "banking", "lender", "banker", "corporation"},
    ("bank", "river"): {"shore", "side", "edge", "slope", "riverbank"},
    ("mouse", "animal"): {"rat", "rabbit", "squirrel", "rodent"},
    ("mouse", "computer"): {"keyboard", "pointer", "button", "controller", "device"},
}
GOLD_SENSES = [*SUBSTITUTES_BY_SENSE, ("bush", "plant"), ("bush", "name")]


def get_senses_by_gold_sense(word, graph):
    """Return each coarse sense under the gold sense of most of its occurrences."""
    senses = sensegraph.senses(word, examples=100, graph=graph).senses
    senses_by_gold_sense = {}
    for sense in senses:
        counts = Counter(natural_corpus.get_gold_sense(example.text) for example in sense.examples)
        [(gold_sense, count)] = counts.most_common(1)
        assert count >= 0.85 * counts.total()
        senses_by_gold_sense[gold_sense] = sense
    assert len(senses_by_gold_sense) == len(senses)
    return senses_by_gold_sense


def tag_word(word, texts, graph, **options):
    contexts = sensegraph.tag(texts=texts, graph=graph, **options)
    return [next(token for token in context.tokens if token.word.lower() == word) for context in contexts]


@pytest.fixture
def unavailable_model(monkeypatch, tmp_path):
    """Loading any model fails, as it does for a directory that has been deleted."""
    prepare_directory = model._prepare_directory
    monkeypatch.setattr(
        model, "_prepare_directory", lambda _, *options: prepare_directory(str(tmp_path / "absent"), *options)
    )


@pytest.mark.parametrize(("word", "gold_sense"), SUBSTITUTES_BY_SENSE)
def test_each_meaning_is_one_sense_named_by_its_substitutes(natural_graph, word, gold_sense):
    sense = get_senses_by_gold_sense(word, natural_graph)[gold_sense]
    assert set(sense.substitutes) & SUBSTITUTES_BY_SENSE[word, gold_sense]
    assert sense.name.startswith(sense.substitutes[0])
    assert word not in sense.substitutes
    assert sense.share == pytest.approx(0.5, abs=0.1)
    assert not sense.is_name


def test_word_with_one_meaning_has_one_sense(natural_graph):
    entry = sensegraph.senses("crane", graph=natural_graph)
    assert (entry.method, entry.encoded) == ("contextual", True)
    assert [sense.share for sense in entry.senses] == [pytest.approx(1)]


def test_fine_senses_divide_the_coarse_senses(natural_graph):
    fine_senses = sensegraph.senses("bank", level="fine", graph=natural_graph).senses
    assert len(fine_senses) <= 8
    for sense in sensegraph.senses("bank", graph=natural_graph).senses:
        fine_shares = [fine_sense.share for fine_sense in fine_senses if fine_sense.parent == sense.label]
        assert sum(fine_shares) == pytest.approx(sense.share, abs=0.01)


def test_name_is_marked_and_listed_last(natural_graph, run_command):
    plant_sense, name_sense = sensegraph.senses("bush", graph=natural_graph).senses
    assert (plant_sense.is_name, name_sense.is_name) == (False, True)
    assert name_sense.share > plant_sense.share
    assert "(name," in run_command("senses", "bush", "--graph", natural_graph).stdout


def test_name_does_not_make_a_word_ambiguous(natural_graph):
    words = [entry.word.lower() for entry in sensegraph.ambiguous_words(graph=natural_graph)]
    assert set(words[:2]) == {"bank", "mouse"}
    assert "bush" not in words


@pytest.mark.parametrize(("word", "gold_sense"), GOLD_SENSES)
def test_tag_assigns_the_sense_of_new_sentences(natural_graph, word, gold_sense):
    expected_label = get_senses_by_gold_sense(word, natural_graph)[gold_sense].label
    tokens = tag_word(word, natural_corpus.list_held_out_sentences(word, gold_sense), natural_graph)
    assert {token.sense for token in tokens} == {expected_label}
    assert max(token.score for token in tokens) > 0.8


def test_unseen_sense_of_a_word_with_one_sense_has_a_low_score(natural_graph):
    bird_scores, machine_scores = (
        [token.score for token in tag_word("crane", texts, natural_graph)]
        for texts in (natural_corpus.list_held_out_sentences("crane", name) for name in ("bird", "machine"))
    )
    assert max(machine_scores) < min(bird_scores)
    assert statistics.mean(machine_scores) < statistics.mean(bird_scores) - 0.25


def test_fast_tagging_needs_no_model(natural_graph, unavailable_model):
    is_correct = []
    for word, gold_sense in SUBSTITUTES_BY_SENSE:
        expected_label = get_senses_by_gold_sense(word, natural_graph)[gold_sense].label
        texts = natural_corpus.list_held_out_sentences(word, gold_sense)
        is_correct += [
            token.sense == expected_label for token in tag_word(word, texts, natural_graph, fast=True)
        ]
    assert sum(is_correct) >= 0.75 * len(is_correct)


def test_tagging_without_the_model_suggests_fast(natural_graph, unavailable_model):
    with pytest.raises(InputError, match="--fast"):
        tag_word("bank", ["We sat on the bank."], natural_graph)


def test_unavailable_model_is_reported_before_text_is_stored(graph, unavailable_model):
    with pytest.raises(InputError, match="is not a directory"):
        sensegraph.induce(texts=natural_corpus.list_sentences(), graph=graph)
    assert snapshots.count_nodes(graph) == 0


@pytest.mark.parametrize("options", [[], ["--fast"]], ids=["encoder", "fast"])
def test_label_separates_the_senses_of_instances(natural_graph, run_command, write_file, tmp_path, options):
    texts_by_sense = {
        "money": "The bank approved a loan and a mortgage.",
        "river": "They fished from the muddy bank of the river.",
    }
    records = [
        {"id": name, "lemma": "bank", "pos": "n", "text": text} for name, text in texts_by_sense.items()
    ]
    test_path = write_file(list(map(json.dumps, records)), "test.jsonl")
    key_path = tmp_path / "answers.key"
    result = run_command(
        "label", test_path, "-o", key_path, "--best-only", *options, "--graph", natural_graph
    )
    assert result.status == 0, result.stderr
    rows = map(str.split, key_path.read_text().splitlines())
    assert {instance_id: label.partition("/")[0] for _, instance_id, label in rows} == {
        name: sense.label for name, sense in get_senses_by_gold_sense("bank", natural_graph).items()
    }


@pytest.mark.parametrize("is_fast", [False, True], ids=["encoder", "fast"])
def test_instance_whose_target_is_not_a_token_is_labelled(natural_graph, write_file, is_fast):
    text = "A cranefly rested on the sandbank."
    records = [{"id": word, "lemma": word, "pos": "n", "text": text} for word in ("bank", "crane")]
    test_path = write_file(list(map(json.dumps, records)), "test.jsonl")
    assert sensegraph.label(test_path, fast=is_fast, graph=natural_graph).labelled == 2


def test_score_does_not_depend_on_the_other_sentences(natural_graph):
    text = "We sat on the bank."
    [alone] = tag_word("bank", [text], natural_graph)
    in_batch, *_ = tag_word("bank", [text, *natural_corpus.list_sentences("bank")[:5]], natural_graph)
    assert (in_batch.sense, in_batch.score) == (alone.sense, pytest.approx(alone.score, abs=0.05))


def test_word_is_tagged_at_the_end_of_a_long_context(natural_graph):
    text = f"{'it was late and ' * 150}we sat on the grassy bank of the river"
    [token] = tag_word("bank", [text], natural_graph, context="line")
    assert token.sense == get_senses_by_gold_sense("bank", natural_graph)["river"].label


def test_concordance_labels_every_occurrence(natural_graph):
    lines = sensegraph.concordance("mouse", graph=natural_graph)
    assert len(lines) == len(natural_corpus.list_sentences("mouse"))
    assert set(lines.sense) == {
        sense.label for sense in sensegraph.senses("mouse", graph=natural_graph).senses
    }


def test_exports_contain_the_senses_and_no_vectors(natural_graph, tmp_path):
    labels = {sense.label for sense in sensegraph.senses("bank", graph=natural_graph).senses}
    sensegraph.export(tmp_path / "senses.csv", graph=natural_graph)
    with (tmp_path / "senses.csv").open(encoding="utf-8-sig", newline="") as file:
        assert labels <= {cell for row in csv.reader(file) for cell in row}
    sensegraph.export(tmp_path / "graph.graphml", graph=natural_graph)
    text = ElementTree.tostring(ElementTree.parse(tmp_path / "graph.graphml").getroot(), "unicode")
    assert all(label in text for label in labels)
    assert "Encoding" not in text and "Embedding" not in text
