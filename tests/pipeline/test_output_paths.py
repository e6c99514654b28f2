"""Commands reject an output path that is, or would become, an input, before they open the graph."""

import json
import os
from pathlib import Path

import pytest

from sensegraph import InputError
from sensegraph.utils.output_checks import KEY_SUFFIXES, check_not_input, check_stdout_not_input
from sensegraph.workflows.evaluate import sweep
from sensegraph.workflows.jaist import jaist_label

RECORD = json.dumps({"id": "1", "lemma": "bank", "text": "The bank lent money.", "sense": "money"})
MISSING_GRAPH = "no-such-graph"


@pytest.fixture(autouse=True)
def input_tree(tmp_path, write_file, monkeypatch):
    """The directory `in`, with symbolic and hard links into and out of it."""
    monkeypatch.chdir(tmp_path)
    for name in ("in/a.jsonl", "in/sub/b.jsonl", "in/.hidden/c.jsonl", "linked/d.jsonl", "e.jsonl"):
        write_file([RECORD], name)
    for link, target in {
        "in/directory-link": "../linked",
        "in/file-link.jsonl": "../e.jsonl",
        "in/dangling.jsonl": "../future.jsonl",
        "in/sub/cycle": "..",
        "alias": "in",
        "symbolic.key": "in/a.jsonl",
        "loop": "loop",
    }.items():
        Path(link).symlink_to(target)
    Path("hard.key").hardlink_to("in/a.jsonl")


@pytest.mark.parametrize(
    "output",
    [
        "in/a.jsonl",
        "in/new.jsonl",
        "in/sub/new.txt",
        "in/sub/../a.jsonl",
        "alias/new.jsonl",
        "linked/new.jsonl",
        "e.jsonl",
        "future.jsonl",
        "symbolic.key",
        "hard.key",
    ],
)
@pytest.mark.parametrize("command", [["tag"], ["label"], ["jaist", "label"]], ids=" ".join)
def test_output_reachable_from_input_directory_is_rejected(run_command, synthetic_graph, command, output):
    result = run_command(*command, "in", "-o", output, "--graph", synthetic_graph)
    assert result.status != 0 and "input directory" in " ".join(result.stderr.split())
    assert Path("in/a.jsonl").read_text() == Path("e.jsonl").read_text() == RECORD + "\n"


@pytest.mark.parametrize("output", ["out.txt", "in/.out.txt", "in/.hidden/c.jsonl", "in/my.key", os.devnull])
def test_output_that_is_not_an_input_is_accepted_and_not_created(output):
    paths_before = set(Path().rglob("*"))
    check_not_input(output, ["in", "-"], ignored_suffixes=KEY_SUFFIXES)
    assert set(Path().rglob("*")) == paths_before


def test_key_file_in_corpus_directory_is_rejected():
    with pytest.raises(InputError, match="input directory"):
        check_not_input("in/my.key", "in")


def test_output_redirected_to_stdin_is_rejected(monkeypatch):
    with Path("e.jsonl").open() as file, pytest.raises(InputError, match="standard input"):
        monkeypatch.setattr("sys.stdin", file)
        check_not_input("e.jsonl", "-")


@pytest.mark.parametrize("inputs", ["in", "in/a.jsonl"])
def test_stdout_redirected_to_input_is_rejected(monkeypatch, inputs):
    with Path("in/a.jsonl").open("a") as file, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", file)
        check_stdout_not_input("linked")
        with pytest.raises(InputError, match="Standard output is redirected"):
            check_stdout_not_input(inputs)


@pytest.mark.parametrize("output", ["linked", "missing/a.key", "e.jsonl/a.key", "loop", "x" * 300])
def test_unwritable_output_is_rejected_before_opening_graph(output):
    with pytest.raises(InputError, match="Cannot write"):
        jaist_label("in", output, graph=MISSING_GRAPH)


@pytest.mark.parametrize(
    ("output", "candidates", "expected_message"),
    [("out.csv", "linked/../out.csv", "named twice"), ("out.key", "in/new.csv", "input directory")],
)
def test_conflicting_candidates_path_is_rejected(output, candidates, expected_message):
    with pytest.raises(InputError, match=expected_message):
        jaist_label("in/sub", output, candidates=candidates, graph=MISSING_GRAPH)


@pytest.mark.parametrize(
    ("plot", "expected_message"), [("in/plot.svg", "input directory"), ("gold.png", "also the input")]
)
def test_plot_path_that_conflicts_with_input_is_rejected(write_file, plot, expected_message):
    gold = write_file(["bank 1 money"], "gold.key")
    Path("gold.png").symlink_to(gold)
    with pytest.raises(InputError, match=expected_message):
        sweep("in", gold, plot=plot, graph=MISSING_GRAPH)
