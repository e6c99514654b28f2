"""The examples in the docs run unmodified, except for the graph name."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer
from support import corpora, natural_corpus, snapshots
from typer.testing import CliRunner

import sensegraph
from sensegraph.cli.app import app

ROOT = Path(__file__).parents[2]
REFERENCE_SCRIPT = runpy.run_path(ROOT / "scripts" / "command_reference.py")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMMANDS = dict(REFERENCE_SCRIPT["iter_commands"](typer.main.get_command(app)))


def read_code_blocks(page, language, graph):
    """Return the fenced `language` blocks of `page`, with the graph name "mine" replaced by `graph`."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    code_blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert code_blocks
    return [re.sub(r"\bmine\b", graph, block) for block in code_blocks]


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """A working directory with the input files of the examples. Opening a web browser is disabled."""
    for name, seed in (("corpus/letters.txt", 0), ("more/diary.txt", 1), ("new.txt", 2)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(corpora.generate_sentences(1200 if seed == 0 else 100, seed)))
    monkeypatch.chdir(tmp_path)
    # The synthetic corpus has topics rather than meanings, and is too large to encode for each page.
    monkeypatch.setattr("sensegraph.methods.registry._DEFAULT_METHOD", "neighbourhoods")
    monkeypatch.setattr("webbrowser.open", lambda url: False)
    return tmp_path


def test_command_reference_is_up_to_date():
    committed_reference = REFERENCE_SCRIPT["OUTPUT_PATH"].read_text("utf-8")
    assert committed_reference == REFERENCE_SCRIPT["render_reference"](), (
        "Run python scripts/command_reference.py"
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_help_contains_summary_and_every_option(name):
    result = CliRunner().invoke(app, [*name.split(), "--help"], env={"COLUMNS": "200"})
    assert result.exit_code == 0
    output = " ".join(re.sub(r"\x1b\[[\d;]*m", "", result.output).split())
    assert re.search(rf"Usage: \S+ {name}\b", output)
    assert " ".join(COMMANDS[name].help.split()[:4]) in output
    for parameter in COMMANDS[name].params:
        if parameter.param_type_name == "option" and not parameter.hidden:
            assert parameter.help and parameter.opts[0] in output, parameter.name


@pytest.mark.slow
def test_tutorial_commands_succeed(working_directory, graph, monkeypatch):
    monkeypatch.setattr("sensegraph.explorer.server.Explorer.wait", lambda explorer: None)
    output_by_command = {}
    for line in "".join(read_code_blocks("tutorial.md", "sh", graph)).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "sensegraph"
        result = CliRunner().invoke(app, arguments, input="y\n", catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
        output_by_command.setdefault(arguments[0], result.stdout)
    assert "mouse" in output_by_command["senses"] and re.search(
        r"mouse\[mouse\.n\.\d", output_by_command["tag"]
    )
    assert all(
        (working_directory / name).stat().st_size for name in ("senses.csv", "mouse.png", "tagged.jsonl")
    )
    assert graph not in [summary.name for summary in sensegraph.graphs()]


@pytest.mark.slow
def test_readme_commands_succeed(write_file, tmp_path, graph, monkeypatch):
    """These run with the real default method."""
    records = (
        {"text": text, "date": f"{1990 + 20 * (index % 2)}-01-01"}
        for index, text in enumerate(natural_corpus.list_sentences("mouse"))
    )
    write_file(list(map(json.dumps, records)), "corpus/sentences.jsonl")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", lambda url: False)
    monkeypatch.setattr("sensegraph.explorer.server.Explorer.wait", lambda explorer: None)
    lines = "".join(read_code_blocks("../README.md", "sh", graph)).splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sensegraph ")]
    output_by_command = {}
    for arguments in commands:
        graph_arguments = [] if "--tagger" in arguments else ["--graph", graph]
        result = CliRunner().invoke(app, [*arguments, *graph_arguments], catch_exceptions=False)
        assert result.exit_code == 0, f"{arguments}\n{result.output}"
        output_by_command.setdefault(arguments[0], result.stdout + result.stderr)
    senses = sensegraph.senses("mouse", graph=graph).senses
    assert len(senses) == 2 and all(sense.label in output_by_command["senses"] for sense in senses)
    [animal_sense] = [sense for sense in senses if "rat" in sense.words]
    assert f"mouse[{animal_sense.label}" in output_by_command["tag"]
    assert senses[0].name == "rodent" and "mouse" in output_by_command["compare"]
    assert "http://127.0.0.1:" in output_by_command["explore"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_to_existing_files_and_headings(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def check_api_results(namespace):
    assert len(namespace["entry"].senses) == 2 and len(namespace["lines"]) == namespace["entry"].count
    assert [entry.word for entry in namespace["entries"]] == ["mouse", "bank"]
    assert Path("mouse.png").read_bytes().startswith(b"\x89PNG")


def check_evaluation_results(namespace):
    result = namespace["result"]
    assert (result.v_measure, result.by_pos["n"].paired_f, result.supervised_recall) == (1, 1, 1)


def check_link_clustering_results(namespace):
    assert namespace["model"].density_ == pytest.approx(0.2847, abs=1e-4)
    communities = namespace["node_communities"](namespace["partition"], min_size=3)
    assert sorted(communities.tolil().rows) == [[0, 1, 2], [2, 3, 4]]


RESULT_CHECKS = {
    "api.md": check_api_results,
    "evaluation.md": check_evaluation_results,
    "methods.md": check_link_clustering_results,
}


@pytest.fixture
def key_files(write_file):
    """The files that evaluation.md reads. my.key equals the gold key up to the names of labels."""
    gold_lines = [f"bank.n bank.n.{index} {('money', 'river')[index % 2]}" for index in range(1, 11)]
    write_file(gold_lines, "gold.key")
    write_file([f"{line}-cluster" for line in gold_lines], "my.key")
    write_file(gold_lines[:8], "splits/80_20/mapping.1.key")
    write_file(gold_lines[8:], "splits/80_20/test.1.key")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_python_blocks_run_in_order(page, working_directory, key_files, graph):
    if "import spacy" in page.read_text("utf-8"):
        pytest.importorskip("spacy")
    namespace = {}
    for index, block in enumerate(read_code_blocks(page, "python", graph), 1):
        exec(compile(block, f"{page.name}, block {index}", "exec"), namespace)
    if page.name in RESULT_CHECKS:
        RESULT_CHECKS[page.name](namespace)


def test_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "reference" / "api.md").read_text("utf-8")
    assert [name for name in sensegraph.__all__ if not re.search(rf"`{name}[`(]", page)] == []


def test_cypher_page_queries_return_expected_rows(synthetic_graph):
    neighbor_rows, sense_rows, *other_results = (
        snapshots.run_cypher(block, synthetic_graph)
        for block in read_code_blocks("reference/cypher.md", "cypher", synthetic_graph)
    )
    weights = [
        weight for pair, weight in snapshots.read_edge_weights(synthetic_graph).items() if "mouse" in pair
    ]
    assert [weight for _, weight in neighbor_rows] == sorted(weights, reverse=True)[:10]
    assert sense_rows and all(other_results)
    for label, _ in sense_rows:
        entry = sensegraph.senses(label.partition(".")[0], examples=0, graph=synthetic_graph)
        assert "keyboard" in {sense.label: sense.words for sense in entry.senses}[label]
