"""Each kind of edit on a stored graph, and what tagging, concordances and Cypher make of it."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import xlsxwriter
from support import corpora
from support.json_keys import assert_keys_equal_snapshot

import sensegraph
from sensegraph import GraphError, InputError, UnknownWordError
from sensegraph.core.occurrences import format_occurrence_id
from sensegraph.cypher.metadata import read_metadata
from sensegraph.cypher.store import open_store
from sensegraph.cypher.writer import open_writer
from sensegraph.editing.review import find_next_unreviewed_word, read_review_lines


def list_labels(entry):
    return [sense.label for sense in entry.senses]


def tag_word(graph, text, word="bank"):
    contexts = sensegraph.tag(texts=[text], graph=graph)
    return next((token.sense for context in contexts for token in context.tokens if token.word == word), None)


def find_label(graph, topic, word="bank"):
    return tag_word(graph, corpora.generate_sentence(topic, random.Random(5), word), word)


def read_senses_by_occurrence(graph, word="bank"):
    lines = sensegraph.concordance(word, graph=graph)
    return dict(zip(lines.occurrence, lines.sense, strict=True))


def read_browser_senses(graph):
    query = (
        "MATCH (w:Word {graph: $graph, key: 'bank'})-[h:HAS_SENSE {level: 'coarse'}]->(c) "
        "WHERE h.generation = w.generation RETURN h.label, c.name"
    )
    with open_store(graph) as store:
        return dict(store.driver.execute_query(query, graph=graph).records)


def test_names_and_definitions_are_stored_as_text(edit_graph):
    label = find_label(edit_graph, "money")
    name = "<b>'lender\" =1"
    sensegraph.edit_rename(label.upper(), name, graph=edit_graph)
    entry = sensegraph.edit_define(label, " An institution\nthat lends. ", graph=edit_graph)
    assert entry == sensegraph.senses("bank", graph=edit_graph)
    [sense] = [sense for sense in entry.senses if sense.label == label]
    assert (sense.name, sense.definition) == (name, "An institution that lends.")
    assert read_browser_senses(edit_graph)[label] == name


def test_a_merge_retires_its_labels_and_undo_restores_them(edit_graph):
    original = sensegraph.senses("bank", graph=edit_graph)
    labels = list_labels(original)
    sensegraph.edit_rename(labels[1], "second", graph=edit_graph)
    [merged] = sensegraph.edit_merge(labels, graph=edit_graph).senses
    assert (merged.label not in labels, merged.name, merged.share) == (True, "second", pytest.approx(1))
    assert find_label(edit_graph, "money") == find_label(edit_graph, "rivers") == merged.label
    with pytest.raises(UnknownWordError, match=f"retired.*{merged.label}"):
        sensegraph.edit_rename(labels[0], "x", graph=edit_graph)
    sensegraph.edit_undo(graph=edit_graph)
    assert sensegraph.edit_undo("banks", graph=edit_graph).senses == original.senses
    assert merged.label not in list_labels(sensegraph.edit_merge(labels, graph=edit_graph))


def test_a_split_separates_merged_homonyms(edit_graph):
    labels = list_labels(sensegraph.senses("bank", graph=edit_graph))
    [merged_label] = list_labels(sensegraph.edit_merge(labels, graph=edit_graph))
    parts = list_labels(sensegraph.edit_split(merged_label, graph=edit_graph))
    assert {find_label(edit_graph, "money"), find_label(edit_graph, "rivers")} == set(parts)


def test_a_discarded_sense_is_not_tagged_as_another(edit_graph):
    money, rivers = find_label(edit_graph, "money"), find_label(edit_graph, "rivers")
    lines = read_senses_by_occurrence(edit_graph)
    assert list_labels(sensegraph.edit_discard(money, graph=edit_graph)) == [rivers]
    assert (find_label(edit_graph, "money"), find_label(edit_graph, "rivers")) == (None, rivers)
    assert read_senses_by_occurrence(edit_graph) == {
        key: label for key, label in lines.items() if label == rivers
    }
    assert list(read_browser_senses(edit_graph)) == [rivers]
    with pytest.raises(InputError, match="only sense"):
        sensegraph.edit_discard(rivers, graph=edit_graph)


def test_a_moved_line_keeps_its_sense_in_any_text(edit_graph):
    money, rivers = find_label(edit_graph, "money"), find_label(edit_graph, "rivers")
    line, *other_lines = (
        sensegraph.concordance("bank", graph=edit_graph).query("sense == @money").itertuples()
    )
    sensegraph.edit_move([other.occurrence for other in other_lines], money, graph=edit_graph)
    sensegraph.edit_move(line.occurrence, rivers, graph=edit_graph)
    assert read_senses_by_occurrence(edit_graph)[line.occurrence] == rivers
    text = f"It rained.  {line.left} {line.word} {line.right}"
    assert (tag_word(edit_graph, text), find_label(edit_graph, "money")) == (rivers, money)


def test_a_few_moved_lines_bring_the_similar_ones(edit_graph):
    lines = read_senses_by_occurrence(edit_graph)
    money = find_label(edit_graph, "money")
    sensegraph.edit_merge(set(lines.values()), graph=edit_graph)
    money_ids = [key for key, label in lines.items() if label == money]
    sensegraph.edit_move(money_ids[:3], "new", graph=edit_graph)
    new_lines = read_senses_by_occurrence(edit_graph)
    assert {key for key, label in new_lines.items() if label == new_lines[money_ids[0]]} == set(money_ids)


def test_an_added_sense_collects_its_occurrences(edit_graph):
    sensegraph.edit_merge(list_labels(sensegraph.senses("bank", graph=edit_graph)), graph=edit_graph)
    entry = sensegraph.edit_add(
        "bank", "shore", "The boat crossed the river to the mud bank.", graph=edit_graph
    )
    [sense] = [sense for sense in entry.senses if sense.name == "shore"]
    assert 0.35 < sense.share < 0.65
    assert find_label(edit_graph, "rivers") == sense.label != find_label(edit_graph, "money")
    assert set(sense.words[:3]) <= set(corpora.NOUNS_BY_TOPIC["rivers"].split()) | {"cross", "reach"}


@pytest.mark.parametrize("file_name", ["lines.csv", "semicolons.csv", "lines.xlsx"])
def test_an_import_is_one_edit_of_several_words(edit_graph, tmp_path, file_name):
    original = {word: read_senses_by_occurrence(edit_graph, word) for word in ("bank", "mouse")}
    expected = {}
    for lines in original.values():
        occurrence, label = next(iter(lines.items()))
        expected[occurrence] = (set(lines.values()) - {label}).pop()
    rows = [
        ("Occurrence", "Sense", "note"),
        *((*item, "a, b") for item in expected.items()),
        ("b0c1", "", ""),
    ]
    path = tmp_path / file_name
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    else:
        delimiter = ";" if file_name == "semicolons.csv" else ","
        path.write_text("".join(f'{a}{delimiter}{b}{delimiter}"{c}"\r\n' for a, b, c in rows), "utf-8-sig")
    sensegraph.edit_import(path, graph=edit_graph)
    lines = read_senses_by_occurrence(edit_graph) | read_senses_by_occurrence(edit_graph, "mouse")
    assert expected.items() <= lines.items()
    sensegraph.edit_undo(graph=edit_graph)
    assert {word: read_senses_by_occurrence(edit_graph, word) for word in original} == original


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["occurrence,sense", "{id},{label}", "4.29497E+09,{label}"], "line 3: '4.29497E.09' is not an occ"),
        (["occurrence,sense", "{id},{label}", "b99c0,{label}"], "line 3: b99c0 is not an occurrence"),
        (["occurrence,sense", "{id},mouse.n.1"], "line 2: Cannot move .* no sense 'mouse.n.1'"),
        (["occurrence,sense", "{id},{label}", "{id},new"], "line 3: .* in an earlier row"),
        (["id,sense", "{id},{label}"], "Its columns are: id, sense"),
    ],
)
def test_an_invalid_table_changes_nothing(edit_graph, write_file, rows, message):
    sense = sensegraph.senses("bank", graph=edit_graph).senses[0]
    lines = [row.format(id=sense.examples[0].occurrence, label=sense.label) for row in rows]
    history = sensegraph.edit_history(graph=edit_graph)
    with pytest.raises(sensegraph.SensegraphError, match=message):
        sensegraph.edit_import(write_file(lines, "lines.csv"), graph=edit_graph)
    assert sensegraph.edit_history(graph=edit_graph) == history


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rename", "bank", "x"], "is not a label"),
        (["rename", "bank.n.999", "x"], "is not a label of graph"),
        (["rename", "bank.n.1a", "x"], "is a fine sense"),
        (["merge", "bank.n.1", "mouse.n.1"], "labels of one word"),
        (["merge", "bank.n.1", "bank.n.1"], "two or more different"),
        (["split", "bank.n.1", "--into", "9999"], "--into is 9999"),
        (["add", "bank", "--name", "x", "--example", "No such word."], "does not contain 'bank'"),
        (["undo"], "no edit to undo"),
    ],
)
def test_an_invalid_command_names_the_cause(edit_graph, run_command, arguments, message):
    result = run_command("edit", *arguments, "--graph", edit_graph)
    assert (result.status, message in result.stderr) == (1, True), result.stderr


def test_commands_print_the_entry_and_the_history(edit_graph, run_command):
    entry = json.loads(run_command("edit", "approve", "bank", "mice", "--graph", edit_graph, "--json").stdout)
    assert entry == json.loads(run_command("senses", "bank", "--graph", edit_graph, "--json").stdout)
    assert entry["approved"]
    assert (
        "definition: A slope."
        in run_command("edit", "define", "bank.n.1", "A slope.", "--graph", edit_graph).stdout
    )
    run_command("edit", "undo", "--graph", edit_graph)
    history = json.loads(run_command("edit", "history", "--graph", edit_graph, "--json").stdout)
    assert_keys_equal_snapshot("edit history", history)
    assert [(record["word"], record["action"], record["status"]) for record in history[-3:]] == [
        ("bank", "approve", "active"),
        ("mouse", "approve", "active"),
        ("bank", "define", "undone"),
    ]
    assert "A slope." not in run_command("edit", "history", "mouse", "--graph", edit_graph).stdout


def test_review_starts_with_uncertain_lines_and_skips_approved_words(edit_graph):
    with open_store(edit_graph) as store:
        lines = read_review_lines(store, "bank")
        certainties = [line.certainty for line in lines]
        assert certainties == sorted(certainties)
        assert {format_occurrence_id(line.occurrence_id) for line in lines} == set(
            read_senses_by_occurrence(edit_graph)
        )
        sensegraph.edit_move(lines[0].occurrence_id, lines[0].sense, graph=edit_graph)
        assert read_review_lines(store, "bank")[-1] == lines[0]._replace(certainty=1, is_pinned=True)
        first_word = find_next_unreviewed_word(store)
        second_word = find_next_unreviewed_word(store, first_word)
        assert [first_word, second_word] == [
            entry.word for entry in sensegraph.ambiguous_words(2, graph=edit_graph)
        ]
        sensegraph.edit_approve(first_word, graph=edit_graph)
        assert find_next_unreviewed_word(store) == second_word


def test_concurrent_editors_lose_nothing(edit_graph):
    def edit_sense(index):
        function = (sensegraph.edit_rename, sensegraph.edit_define)[index % 2]
        function(f"bank.n.{index // 2 + 1}", str(index), graph=edit_graph)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(edit_sense, range(4)))
    senses = sensegraph.senses("bank", graph=edit_graph).senses
    assert sorted((sense.name, sense.definition) for sense in senses) == [("0", "1"), ("2", "3")]


def test_an_edit_during_clustering_is_refused(edit_graph, monkeypatch):
    monkeypatch.setattr("sensegraph.cypher.writer._LOCK_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr("sensegraph.cypher.writer._LOCK_ATTEMPT_COUNT", 1)
    with open_store(edit_graph) as store, open_writer(store) as writer:
        metadata = read_metadata(writer)
        metadata.pending_signature = "running"
        writer.run_transaction(metadata.build_update_statement())
        with pytest.raises(GraphError, match="Another command is writing"):
            sensegraph.edit_rename("bank.n.1", "x", graph=edit_graph)
