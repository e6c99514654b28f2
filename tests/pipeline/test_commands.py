"""Error messages, prompts, pipes and signal handling of the commands."""

import json
import signal
import subprocess
import sys

import pytest
from support import corpora
from support.snapshots import count_nodes
from typer.testing import CliRunner

from sensegraph.cli import app

# A child process inherits SIG_IGN for SIGINT if pytest runs as a background job.
RESTORE_SIGINT_HANDLER = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
PROGRAM = [sys.executable, "-c", f"{RESTORE_SIGINT_HANDLER}; from sensegraph.cli.app import main; main()"]


@pytest.fixture
def run_failing_command(run_command, write_file, tmp_path, monkeypatch):
    """A function that runs a command in `tmp_path`, asserts that it prints one error, and returns stderr."""
    write_file(corpora.generate_sentences(20), "corpus.txt")
    write_file(" \n", "blank.txt")
    (tmp_path / "directory").mkdir()
    monkeypatch.chdir(tmp_path)

    def run_and_assert_error(*arguments):
        status, stdout, stderr = run_command(*arguments)
        assert (status, stdout, stderr.count("Error: ")) == (1, "", 1), stderr
        return stderr

    return run_and_assert_error


@pytest.mark.parametrize(
    ("expected_message", "command"),
    [
        ("does not exist", "load absent"),
        ("no text", "load blank.txt"),
        ("Specify files", "load"),
        ("Unknown language", "load corpus.txt --language xx"),
        ("not a known encoding", "load corpus.txt --encoding xx"),
        ("--floor is 0", "load corpus.txt --floor 0"),
        ("--floor is 99999999999999999999", "load corpus.txt --floor 99999999999999999999"),
        ("stop.txt", "load corpus.txt --stopwords stop.txt"),
        ("targets.txt", "load corpus.txt --targets targets.txt"),
        ("does not apply", "induce corpus.txt --cut density"),
        ("There is no graph", "cluster"),
    ],
)
def test_invalid_command_prints_one_error_and_creates_no_graph(
    expected_message, command, run_failing_command, graph
):
    assert expected_message in run_failing_command(*command.split(), "--graph", graph)
    assert count_nodes(graph) == 0


@pytest.mark.parametrize(
    ("expected_message", "command"),
    [
        ("too small", "prune --tau 9999"),
        ("sideways", "cluster --method links --cut sideways"),
        ("zebra", "cluster --method neighbourhoods --words zebra"),
        ("does not occur", "senses caf\udce9"),
        ("it is a directory", "tag corpus.txt -o directory"),
        ("Cannot write", "tag corpus.txt -o absent/out"),
        ("corpus.txt", "label corpus.txt -o key"),
    ],
)
def test_invalid_command_prints_one_error_and_keeps_the_graph(
    expected_message, command, run_failing_command, synthetic_graph
):
    expected_node_count = count_nodes(synthetic_graph)
    assert expected_message in run_failing_command(*command.split(), "--graph", synthetic_graph)
    assert count_nodes(synthetic_graph) == expected_node_count


def test_empty_graph_name_is_rejected(run_failing_command, server):
    assert "cannot name a graph" in run_failing_command("load", "corpus.txt", "--graph", "")


def test_invalid_core_count_is_rejected(run_failing_command, graph, monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_CORES", "many")
    assert "SENSEGRAPH_CORES is 'many'" in run_failing_command("load", "corpus.txt", "--graph", graph)


@pytest.mark.parametrize(("answer", "expected_exit_code"), [("", 1), ("n\n", 1), ("y\n", 0)])
def test_drop_requires_confirmation(graph, run_command, write_file, answer, expected_exit_code):
    assert run_command("load", write_file(corpora.generate_sentences(5)), "--graph", graph).status == 0
    result = CliRunner().invoke(app.app, ["drop", "--graph", graph], input=answer)
    assert result.exit_code == expected_exit_code
    assert (count_nodes(graph) == 0) == (expected_exit_code == 0)


def test_graphs_command_lists_graph(run_command, synthetic_graph):
    assert synthetic_graph in run_command("graphs").stdout
    assert synthetic_graph in [
        summary["name"] for summary in json.loads(run_command("graphs", "--json").stdout)
    ]


@pytest.mark.parametrize("termination", ["end of input", "closed pipe", "SIGINT"])
@pytest.mark.slow
def test_tag_streams_and_exits_without_stderr_output(termination, synthetic_graph):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*PROGRAM, "tag", "-", "--json", "--graph", synthetic_graph], **pipes, bufsize=0
    ) as process:
        for line in corpora.generate_sentences(2):
            process.stdin.write(f"{line}\n".encode())
            assert json.loads(process.stdout.readline())["text"] == line
        if termination == "closed pipe":
            process.stdout.close()
            process.stdin.write(b"The mouse ran.\n")
        elif termination == "SIGINT":
            process.send_signal(signal.SIGINT)
        else:
            process.stdin.close()
        status = process.wait(60)
        assert (status == 0, process.stderr.read().strip()) == (termination == "end of input", b"")
        assert status >= 0
