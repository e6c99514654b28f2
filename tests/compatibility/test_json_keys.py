"""The keys of every command's JSON. json_keys/released.txt never changes; a new key goes in added.txt."""

import json
import shlex

import pytest
import typer
from support import corpora, format_fixture, snapshots
from support.json_keys import assert_keys_equal_snapshot

import sensegraph
from sensegraph.cli.app import app

# Each case is a command line. NEW and LOADED are per-test graphs; the others are shared and read-only.
COMMAND_LINES = {
    "load": "load corpus.txt --graph NEW",
    "induce": "induce corpus.txt --method neighbourhoods --graph NEW",
    "prune": "prune --graph LOADED",
    "cluster": "cluster --method links --graph LOADED",
    "drop": "drop --yes --graph LOADED",
    "graphs": "graphs",
    "sources": "sources --graph SENSES",
    "terms": "terms --graph SENSES",
    "remove": "remove corpus.txt --yes --graph LOADED",
    "senses": "senses mouse --graph SENSES",
    "senses (overview)": "senses --graph SENSES",
    "concordance": "concordance mouse --limit 5 --graph SENSES",
    "compare": "compare mouse --graph DATED",
    "tag": "tag --text 'The cat chased the mouse.' --graph SENSES",
    "label": "label test.jsonl -o out.key --graph SENSES",
    "export": "export out.csv --graph SENSES",
    "browse": "browse mouse --show-password --graph SENSES",
    "explore": "explore --port 0 --graph SENSES",
    "match": "match mouse --inventory rodent.jsonl --graph SENSES",
    "sweep": "sweep test.jsonl --gold test.jsonl --splits splits --cuts 3 --graph SENSES",
    "evaluate": "evaluate answers.key --gold test.jsonl --splits splits --per-word",
    "communities": "communities edges.txt",
    "jaist train": "jaist train train.jsonl --no-model --graph NEW",
    "jaist label": "jaist label novel.jsonl -o out.key --graph JAIST",
    "jaist evaluate": "jaist evaluate answers.key --gold test.jsonl --graph JAIST",
    "db start": "db start",
    "db status": "db status --show-password",
}
# These commands are slow, so server/test_lifecycle.py and contextual/test_demo.py check their keys.
SLOW_COMMANDS = {"db backup", "db restore", "db stop", "demo"}
# editing/test_edits.py checks these: all but the history print the entry that `senses` prints.
EDIT_COMMANDS = {name.replace("_", " ") for name in sensegraph.__all__ if name.startswith("edit_")}


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("json-keys")
    records = corpora.generate_instances(24, seed=4)
    key_lines = [f"{record['lemma']}.n {record['id']} {record['sense']}\n" for record in records]
    novel_record = {"lemma": "mouse", "pos": "noun", "text": "A mouse swelled under his bruised eye."}
    (directory / "splits").mkdir()
    for name, text in {
        "corpus.txt": "\n".join(corpora.generate_sentences(100)),
        "edges.txt": "a b\nb c\na c\nc d\n",
        "rodent.jsonl": json.dumps(
            {"lemma": "mouse", "sense": "1", "definition": corpora.NOUNS_BY_TOPIC["animals"]}
        ),
        "novel.jsonl": f"{json.dumps(novel_record)}\n" * 8,
        "answers.key": "".join(key_lines) + "bank.n unknown money\n",
        "splits/mapping.1.key": "".join(key_lines[:16]),
        "splits/test.1.key": "".join(key_lines[16:]),
    }.items():
        (directory / name).write_text(text)
    return directory


@pytest.fixture(scope="module")
def jaist_graph(server, input_directory):
    name = snapshots.generate_graph_name()
    format_fixture.create_jaist_graph(name, input_directory)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture
def assert_keys_match(run_command, input_directory, monkeypatch):
    monkeypatch.chdir(input_directory)

    def compare_keys(case, arguments):
        status, stdout, stderr = run_command(*arguments, "--json")
        assert status == 0, stderr
        assert_keys_equal_snapshot(case, json.loads(stdout))

    return compare_keys


@pytest.mark.parametrize("case", COMMAND_LINES)
def test_json_keys_equal_the_snapshot(
    case, assert_keys_match, graph, synthetic_graph, dated_graph, jaist_graph, monkeypatch
):
    monkeypatch.setattr("sensegraph.explorer.server.Explorer.wait", lambda explorer: None)
    if "LOADED" in COMMAND_LINES[case]:
        sensegraph.load("corpus.txt", graph=graph)
    graphs = {
        "NEW": graph,
        "LOADED": graph,
        "SENSES": synthetic_graph,
        "DATED": dated_graph,
        "JAIST": jaist_graph,
    }
    assert_keys_match(case, [graphs.get(argument, argument) for argument in shlex.split(COMMAND_LINES[case])])


def test_every_command_has_a_snapshot():
    def list_commands(command, path):
        children = getattr(command, "commands", {})
        return {name for key in children for name in list_commands(children[key], [*path, key])} or {
            " ".join(path)
        }

    assert list_commands(typer.main.get_command(app), []) <= {*COMMAND_LINES, *SLOW_COMMANDS, *EDIT_COMMANDS}
