"""`match` for words with a model: statuses, definitions, caches and the reading of exported glossaries."""

import json

import numpy as np
import pytest
from support import natural_corpus, snapshots

import sensegraph
from sensegraph import DictionarySense, InputError
from sensegraph.analysis.contextual.substitutes import predict_query_substitutes
from sensegraph.analysis.encoder.hub import ENGLISH_MODEL
from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.core.occurrences import Segment
from sensegraph.dictionary.dictionaries import Dictionary
from sensegraph.dictionary.encoder import occurrence_vectors
from sensegraph.dictionary.encoder.vector_cache import encode_cached
from sensegraph.methods.contextual.lexicon import load_lexicon

LENDER = DictionarySense(
    "bank", "money", "a financial institution that lends money", ("The bank gave her a loan.",), "n"
)
SHORE = DictionarySense("bank", "river", "sloping land beside a river", ("Reeds grow on the bank.",), "n")
RODENT = DictionarySense(
    "mouse", "animal", "a small rodent with a long tail", ("The cat ate two mice.",), synonyms=("rat",)
)
DEVICE = DictionarySense(
    "mouse", "computer", "a device that moves the cursor on a computer screen", ("Click with the mouse.",)
)
SHRUB = DictionarySense("bush", "plant", "a low woody plant", synonyms=("shrub",))


def map_gold_senses(results, graph):
    """Key each result by the gold sense of its induced sense's first example."""
    gold_senses = {
        sense.label: natural_corpus.get_gold_sense(sense.examples[0].text)
        for word in {result.word for result in results}
        for sense in sensegraph.senses(word, examples=1, graph=graph).senses
    }
    return {gold_senses[result.label]: result for result in results}


@pytest.fixture(scope="module")
def writable_graph(server):
    """mouse is encoded, and the other words are not."""
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=natural_corpus.list_sentences("bank", "mouse"), words=["mouse"], graph=name)
    sensegraph.cluster(words=["bank"], budget=1, graph=name)
    yield name
    sensegraph.drop(graph=name)


def test_senses_match_by_meaning_and_names_are_reported_as_names(natural_graph):
    results = sensegraph.match(inventory=[SHORE, LENDER, RODENT, DEVICE, SHRUB], graph=natural_graph)
    assert {
        gold: (item.status, item.sense) for gold, item in map_gold_senses(results, natural_graph).items()
    } == {
        **{gold: ("matched", gold) for gold in ("money", "river", "animal", "computer", "plant")},
        "name": ("name", None),
    }
    assert not any(result.examples or result.priority or result.unlisted_name for result in results)


@pytest.mark.parametrize(
    ("definition", "is_unlisted"),
    [("a president of the United States, and a senator", False), ("a brand of canned beans", True)],
)
def test_name_is_unlisted_if_no_capitalised_entry_fits(
    run_command, natural_graph, write_file, definition, is_unlisted
):
    inventory = [SHRUB, DictionarySense("Bush", "name", definition)]
    result = map_gold_senses(sensegraph.match(inventory=inventory, graph=natural_graph), natural_graph)[
        "name"
    ]
    assert (result.status, result.nearest, result.unlisted_name) == ("name", None, is_unlisted)
    path = write_file([json.dumps(sense._asdict()) for sense in inventory], "inventory.jsonl")
    output = run_command("match", "--inventory", path, "--graph", natural_graph).stdout
    assert (f"dictionary lists: {result.label}" in output) == is_unlisted


def test_word_without_an_entry_is_missing_and_has_a_priority(natural_graph):
    [result, *_] = sensegraph.match("mouse", inventory=[LENDER], graph=natural_graph)
    assert (result.status, result.nearest) == ("missing", None) and 0 < result.priority < 1


def test_missing_sense_is_flagged_and_only_the_requested_entry_is_encoded(natural_graph, encoded_segments):
    results = sensegraph.match("bank", inventory=[LENDER, RODENT], examples=2, graph=natural_graph)
    assert [segment.text for segment in encoded_segments] == [f"bank: {LENDER.definition}", *LENDER.examples]
    results_by_gold = map_gold_senses(results, natural_graph)
    missing = results_by_gold["river"]
    assert (missing.status, missing.sense, missing.nearest) == ("missing", None, "money")
    assert len(missing.examples) == 2 and missing.focus > 0 and missing.priority > 0 and not missing.confident
    assert results_by_gold["money"].status == "matched"


def test_sense_without_stored_vectors_is_encoded_on_demand(natural_graph, monkeypatch):
    monkeypatch.setattr(occurrence_vectors, "get_context_namespace", lambda model: "absent")
    results = sensegraph.match("bank", inventory=[LENDER], graph=natural_graph)
    statuses = {gold: result.status for gold, result in map_gold_senses(results, natural_graph).items()}
    assert statuses == {"money": "matched", "river": "missing"}


def test_sense_listed_under_a_phrase_is_not_missing(natural_graph):
    results = sensegraph.match(
        "mouse", inventory=[RODENT, DEVICE._replace(lemma="the mouse")], graph=natural_graph
    )
    result = map_gold_senses(results, natural_graph)["computer"]
    assert (result.sense, result.confident, result.examples) == ("computer", False, [])


def test_dictionary_sense_without_text_is_skipped_with_a_warning(natural_graph, caplog):
    results = sensegraph.match(
        inventory=[RODENT, DictionarySense("bank", "empty", " - ")], graph=natural_graph
    )
    assert {result.word for result in results} == {"mouse"}
    assert "bank empty" in caplog.text


def test_exported_dmlex_matches_each_sense_to_itself(natural_graph, tmp_path):
    sensegraph.export(tmp_path / "glossary.json", words="bank,mouse", graph=natural_graph)
    results = sensegraph.match(inventory=tmp_path / "glossary.json", graph=natural_graph)
    assert len(results) == 4 and all(result.sense == result.label for result in results)


def test_unencoded_word_is_not_missing(run_command, writable_graph, write_file):
    path = write_file([json.dumps(RODENT._asdict())], "inventory.jsonl")
    arguments = ["match", "bank", "--inventory", path, "--graph", writable_graph]
    assert {result["status"] for result in json.loads(run_command(*arguments, "--json").stdout)} == {
        "not_encoded"
    }
    assert "(not encoded)" in run_command(*arguments).stdout


def test_definitions_are_credited_undone_together_and_never_overwritten(writable_graph):
    def read_definitions():
        return [
            sense.definition for sense in sensegraph.senses("mouse", examples=0, graph=writable_graph).senses
        ]

    def define_senses():
        return sensegraph.match(inventory=[RODENT, DEVICE], define=True, credit="Test", graph=writable_graph)

    results = define_senses()
    assert [result.defined for result in results] == [True, True]
    assert read_definitions() == [f"{result.definition} (Test)" for result in results]
    assert not any(result.defined for result in define_senses())
    assert len(sensegraph.edit_history(graph=writable_graph)) == 1
    sensegraph.edit_undo(graph=writable_graph)
    assert not any(read_definitions())
    sensegraph.edit_define(results[0].label, "my own", graph=writable_graph)
    assert [result.defined for result in define_senses()] == [False, True]
    assert read_definitions() == ["my own", f"{results[1].definition} (Test)"]


@pytest.mark.parametrize(("options", "expected_message"), [({}, "credit"), ({"level": "fine"}, "coarse")])
def test_invalid_define_options_are_rejected(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        sensegraph.match(inventory=[RODENT], define=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("senses", "expected_file_count"), [(None, 1), ([], 0)], ids=["wordnet", "private"])
def test_vectors_are_cached_and_only_those_of_wordnet_on_disk(
    senses, expected_file_count, encoded_segments, monkeypatch, tmp_path
):
    encoder, dictionary = load_encoder(ENGLISH_MODEL), Dictionary("", senses)
    segments = [Segment("a red fox", np.array([[2, 5], [6, 9]])), Segment("a red fox", np.array([[6, 9]]))]
    expected_vectors = encoder.encode_segments(segments)
    monkeypatch.setattr(encoder, "directory", tmp_path)
    encode_cached(encoder, dictionary, segments[:1])
    assert np.array_equal(np.vstack(encode_cached(encoder, dictionary, segments)), expected_vectors)
    assert (len(encoded_segments), len(list(tmp_path.iterdir()))) == (4, expected_file_count)


@pytest.mark.slow
def test_query_substitutes_equal_the_reference():
    lexicon = load_lexicon(ENGLISH_MODEL, "en", False)
    queries = np.random.default_rng(0).normal(size=(3, lexicon.encoder.dimension)).astype(np.float32)
    logits = queries @ lexicon.word_vectors.T
    own_forms = [np.argsort(row)[-2:] for row in logits]
    for row, weights in zip(
        logits, predict_query_substitutes(lexicon, queries, own_forms).toarray(), strict=True
    ):
        forms = np.argsort(row)[-202:-2]
        expected = np.bincount(lexicon.lemma_ids[forms], np.exp(row[forms] / 4), len(lexicon.lemmas))
        assert np.allclose(weights, expected / np.linalg.norm(expected), atol=1e-5)
