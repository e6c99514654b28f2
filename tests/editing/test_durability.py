"""Edits outlast new text, clustering, removal and crashes, and undoing them restores the first inventory."""

import itertools
import random
from contextlib import suppress

import pytest
from support import corpora, natural_corpus, snapshots

import sensegraph
from sensegraph import InputError
from sensegraph.cypher.writer import Writer

SENTENCES = corpora.generate_sentences(300)


def read_state(graph, word="bank"):
    entry = sensegraph.senses(word, examples=0, graph=graph)
    lines = sensegraph.concordance(word, graph=graph)
    senses = [(sense.label, sense.name, sense.definition, sense.share, sense.words) for sense in entry.senses]
    return entry.approved, senses, dict(zip(lines.occurrence, lines.sense, strict=True))


def tag_word(graph, texts, word, **options):
    contexts = sensegraph.tag(texts=texts, graph=graph, **options)
    return [
        next((token.sense for token in context.tokens if token.word == word), None) for context in contexts
    ]


def edit_randomly(graph, rng):
    """Make one edit of bank, and return the occurrences that it moved."""
    _, senses, lines = read_state(graph)
    labels = [label for label, *_ in senses]
    label = rng.choice(labels)
    match rng.choice(["rename", "define", "merge", "split", "discard", "add", "move", "move", "approve"]):
        case "rename":
            sensegraph.edit_rename(label, f"given {rng.random()}", graph=graph)
        case "define":
            sensegraph.edit_define(label, f"definition {rng.random()}", graph=graph)
        case "merge" if len(labels) > 1:
            sensegraph.edit_merge(rng.sample(labels, 2), graph=graph)
        case "split" if list(lines.values()).count(label) > 5:
            sensegraph.edit_split(label, rng.randint(2, 3), graph=graph)
        case "discard" if len(labels) > 2:
            sensegraph.edit_discard(label, graph=graph)
        case "add":
            example = corpora.generate_sentence(rng.choice(["rivers", "computers"]), rng, "bank")
            sensegraph.edit_add("bank", f"given {rng.random()}", example, graph=graph)
        case "approve":
            sensegraph.edit_approve("bank", graph=graph)
        case _:
            occurrences = rng.sample(sorted(lines), 2)
            sensegraph.edit_move(occurrences, label, graph=graph)
            assert [read_state(graph)[2][occurrence] for occurrence in occurrences] == [label, label]
            return occurrences
    return []


@pytest.mark.parametrize("seed", range(2))
def test_random_edits_outlast_growth_and_another_seed(graph, seed):
    sensegraph.induce(texts=SENTENCES, method="neighbourhoods", words=["bank"], graph=graph)
    rng = random.Random(seed)
    moved = [occurrence for _ in range(8) for occurrence in edit_randomly(graph, rng)]
    was_approved, old_senses, old_lines = read_state(graph)
    sensegraph.load(texts=corpora.generate_sentences(200, seed + 1), graph=graph)
    sensegraph.cluster(words=["bank"], seed=seed + 1, graph=graph)
    is_approved, senses, lines = read_state(graph)
    assert len(lines) > len(old_lines)
    assert [lines.get(occurrence) for occurrence in moved] == [
        old_lines.get(occurrence) for occurrence in moved
    ]
    senses_by_label = {label: (name, definition) for label, name, definition, *_ in senses}
    for label, name, definition, *_ in old_senses:
        assert not name.startswith("given") or senses_by_label[label][0] == name
        assert not definition or senses_by_label[label][1] == definition
    assert is_approved == was_approved
    assert not is_approved or senses_by_label.keys() == {label for label, *_ in old_senses}


def test_each_undo_restores_the_previous_inventory(edit_graph):
    rng = random.Random(3)
    states = []
    for _ in range(6):
        states.append(read_state(edit_graph))
        edit_randomly(edit_graph, rng)
    for approved, senses, lines in reversed(states):
        sensegraph.edit_undo(graph=edit_graph)
        new_approved, new_senses, new_lines = read_state(edit_graph)
        assert (new_approved, new_lines) == (approved, lines)
        assert [sense[:4] for sense in new_senses] == [sense[:4] for sense in senses]


def test_a_crash_leaves_an_edit_whole_or_absent(edit_graph, monkeypatch):
    """The crash comes between the statements of a transaction, which rolls it back."""
    original = read_state(edit_graph), sensegraph.edit_history(graph=edit_graph)
    label = original[0][1][0][0]
    run_transaction = Writer.run_transaction

    def crash_after(statement_count):
        def run_until_crash(writer, *statements):
            if len(statements) <= statement_count:
                return run_transaction(writer, *statements)
            return run_transaction(writer, *statements[:statement_count], ("edits.no_such_query", {}))

        return run_until_crash

    for statement_count in itertools.count(1, 2):
        with monkeypatch.context() as patch, suppress(ValueError):
            patch.setattr(Writer, "run_transaction", crash_after(statement_count))
            sensegraph.edit_split(label, graph=edit_graph)
            break
        assert (read_state(edit_graph), sensegraph.edit_history(graph=edit_graph)) == original
    assert statement_count > 4
    assert len(read_state(edit_graph)[1]) == 3


def test_undo_after_clustering_restores_the_automatic_labels(graph):
    sensegraph.induce(texts=SENTENCES, method="neighbourhoods", words=["bank"], graph=graph)
    original = read_state(graph)
    [merged] = sensegraph.edit_merge([label for label, *_ in original[1]], graph=graph).senses
    sensegraph.cluster(method="links", graph=graph)
    assert [record.status for record in sensegraph.edit_history(graph=graph)] == ["suspended"]
    with pytest.raises(InputError, match="link communities, to which no edit applies"):
        sensegraph.edit_approve("bank", graph=graph)
    sensegraph.cluster(method="neighbourhoods", words=["bank"], graph=graph)
    assert [sense.label for sense in sensegraph.senses("bank", graph=graph).senses] == [merged.label]
    sensegraph.edit_undo(graph=graph)
    assert read_state(graph) == original
    sensegraph.drop(graph=graph)
    assert not snapshots.count_nodes(graph)


def test_an_edit_whose_occurrences_are_removed_is_reported(graph, write_file, caplog):
    rng = random.Random(0)
    paths = [
        write_file([corpora.generate_sentence(topic, rng) for _ in range(100)])
        for topic in ("money", "rivers")
    ]
    sensegraph.induce(paths, method="neighbourhoods", words=["bank"], graph=graph)
    [label] = tag_word(graph, [corpora.generate_sentence("rivers", rng, "bank")], "bank")
    sensegraph.edit_rename(label, "shore", graph=graph)
    sensegraph.remove(paths[1], graph=graph)
    assert "Edits of bank are orphaned" in caplog.text
    sensegraph.cluster(words=["bank"], graph=graph)
    assert [record.status for record in sensegraph.edit_history("bank", graph=graph)] == ["orphaned"]
    sense = sensegraph.senses("bank", graph=graph).senses[-1]
    assert (sense.label, sense.name, sense.examples) == (label, "shore", [])
    assert len(sensegraph.edit_undo(graph=graph).senses) == 1


def test_an_approved_word_offers_a_new_sense_as_a_candidate(graph):
    rng = random.Random(0)
    sensegraph.induce(texts=SENTENCES, method="neighbourhoods", words=["bank"], graph=graph)
    labels = {sense.label for sense in sensegraph.edit_approve("bank", graph=graph).senses}
    new_sentences = [corpora.generate_sentence("computers", rng, "bank") for _ in range(50)]
    sensegraph.load(texts=new_sentences, graph=graph)
    sensegraph.cluster(method="neighbourhoods", graph=graph)
    entry = sensegraph.senses("bank", graph=graph)
    [candidate] = entry.candidates
    assert {sense.label for sense in entry.senses} == labels >= set(tag_word(graph, new_sentences, "bank"))
    assert candidate.examples[0].text in new_sentences
    assert sensegraph.edit_rename(candidate.label, "memory", graph=graph).candidates == []
    assert set(tag_word(graph, new_sentences, "bank")) == {candidate.label}


def test_edits_with_the_encoder_outlast_a_change_of_method(graph):
    sensegraph.induce(texts=natural_corpus.list_sentences("mouse"), words=["mouse"], graph=graph)
    first, second = (
        natural_corpus.list_held_out_sentences(word, sense)
        for word, sense in natural_corpus.SENTENCES_BY_SENSE
        if word == "mouse"
    )
    labels = [sense.label for sense in sensegraph.senses("mouse", graph=graph).senses]
    [merged] = sensegraph.edit_merge(labels, graph=graph).senses
    entry = sensegraph.edit_add("mouse", "added", second[0], graph=graph)
    [added] = [sense.label for sense in entry.senses if sense.name == "added"]
    assert tag_word(graph, first + second, "mouse") == [merged.label] * 4 + [added] * 4
    for method in ("neighbourhoods", "substitutes", "contextual"):
        sensegraph.cluster(method=method, words=["mouse"], graph=graph)
        assert {sense[0] for sense in read_state(graph, "mouse")[1]} == {merged.label, added}
        assert tag_word(graph, second[:1], "mouse", fast=True) == [added]
    assert tag_word(graph, first + second, "mouse") == [merged.label] * 4 + [added] * 4


def test_an_unencoded_word_is_encoded_only_if_the_edit_needs_it(graph):
    sensegraph.induce(texts=natural_corpus.list_sentences("mouse"), budget=1, graph=graph)
    [sense] = sensegraph.senses("mouse", graph=graph).senses
    assert not sensegraph.edit_rename(sense.label, "any", graph=graph).encoded
    entry = sensegraph.edit_split(sense.label, graph=graph)
    assert entry.encoded
    for part in entry.senses:
        assert len({natural_corpus.get_gold_sense(example.text) for example in part.examples}) == 1
