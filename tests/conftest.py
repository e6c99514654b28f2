"""Fixtures for all tests. None of them accesses the user's graphs or server."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from support import corpora, snapshots

import sensegraph
from sensegraph.cli import app
from sensegraph.cypher.endpoint import resolve_endpoint
from sensegraph.cypher.server.control import stop_managed_server
from sensegraph.cypher.server.home import ServerDirectory

# For development: a home directory whose server is reused, and left running.
PERSISTENT_HOME = os.environ.get("SENSEGRAPH_TEST_HOME")

# Every test under these paths is slow. The longest come first, which is the order in which they run.
SLOW_PATHS = [
    Path(__file__).parent / name
    for name in (
        "server/test_lifecycle.py",
        "spark",
        "faults",
        "substitutes/test_encoder.py",
        "substitutes/test_method.py",
        "neighbourhoods/test_accuracy.py",
        "jaist/test_workflows.py",
        "pipeline/test_spacy.py",
    )
]
# These fixtures start Neo4j, a browser, or a process for each command.
SLOW_FIXTURES = {"server", "chromium", "run_program"}


def get_slow_path_index(path):
    """Return the index of the entry of SLOW_PATHS that contains `path`, or their count if none does."""
    return next((i for i, parent in enumerate(SLOW_PATHS) if path.is_relative_to(parent)), len(SLOW_PATHS))


def pytest_ignore_collect(collection_path, config):
    """Do not import pyspark only to deselect its tests. None defers to other hooks."""
    if config.option.markexpr == "not slow" and get_slow_path_index(collection_path) < len(SLOW_PATHS):
        return True
    return None


@pytest.hookimpl(tryfirst=True)  # Markers must be set before -m deselects.
def pytest_collection_modifyitems(items):
    for item in items:
        if get_slow_path_index(item.path) < len(SLOW_PATHS) or SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # A long file that starts last would leave the other workers idle.
    items.sort(key=lambda item: get_slow_path_index(item.path))


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture(scope="session", autouse=True)
def disposable_home(request):
    """Point SENSEGRAPH_HOME at a temporary directory. The user's download cache is reused."""
    directory = PERSISTENT_HOME or tempfile.mkdtemp(prefix="sensegraph-tests-")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("SENSEGRAPH_HOME", directory)
        home = ServerDirectory()
        yield Path(directory)
    if PERSISTENT_HOME:
        return
    stop_managed_server(home)
    if request.session.testsfailed and home.log_file.exists():
        shutil.rmtree(home.data_directory, ignore_errors=True)
        with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            print(f"\nThe test server's logs are kept in {home.path}", file=sys.stderr)
    else:
        shutil.rmtree(directory)


@pytest.fixture(scope="session")
def server(disposable_home):
    """The Endpoint of a managed server that runs for the whole test session."""
    return resolve_endpoint()


@pytest.fixture
def create_graph_name(server):
    """A function that returns an unused graph name. The graphs are dropped after the test."""
    names = []

    def create_name():
        names.append(snapshots.generate_graph_name())
        return names[-1]

    yield create_name
    for name in names:
        with suppress(sensegraph.GraphError):
            sensegraph.drop(graph=name)


@pytest.fixture
def graph(create_graph_name):
    """The name of a graph that does not exist yet."""
    return create_graph_name()


@pytest.fixture(scope="session")
def synthetic_graph(server):
    """The name of a read-only graph in which mouse and bank have two senses each."""
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=corpora.generate_sentences(), method="neighbourhoods", graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture(scope="session")
def dated_graph(server):
    """The name of a read-only graph in which mouse changes its sense in 1980, with a saved comparison."""
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=corpora.generate_dated_records(), method="neighbourhoods", graph=name)
    sensegraph.compare(save=True, graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture
def write_file(tmp_path):
    """A function that writes bytes, a string or a list of lines under `tmp_path`, and returns the path."""
    file_numbers = itertools.count()

    def write_content(content, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"{next(file_numbers)}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        data = "".join(f"{line}\n" for line in content) if isinstance(content, list) else content
        path.write_bytes(data if isinstance(data, bytes) else data.encode(encoding))
        return path

    return write_content


@pytest.fixture
def run_command(monkeypatch, capsys):
    """A function that runs a command in this process, and returns its CommandResult."""

    def run_in_process(*arguments):
        monkeypatch.setattr(sys, "argv", ["sensegraph", *map(str, arguments)])
        return CommandResult(app.run_app(), *capsys.readouterr())

    return run_in_process


@pytest.fixture(scope="session")
def run_program(disposable_home):
    """A function that runs the installed program. `env` extends the environment; `check` asserts success."""
    program = shutil.which("sensegraph", path=Path(sys.executable).parent)

    def run_in_subprocess(*arguments, input=None, env=None, check=True):
        result = subprocess.run(
            [program, *map(str, arguments)],
            input=input or "",
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            encoding="utf-8",
        )
        assert not check or result.returncode == 0, f"sensegraph {arguments} failed:\n{result.stderr}"
        return result

    return run_in_subprocess
