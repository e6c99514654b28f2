"""`db backup --graph` and `db restore --graph`."""

import itertools
import json
import re
from compression import zstd
from pathlib import Path

import pytest
from support import corpora, dumps, format_fixture, snapshots

import sensegraph
from sensegraph import GraphError, InputError, backup, restore
from sensegraph.cypher.store import open_store
from sensegraph.cypher.writer import Writer, open_writer

FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "compatibility" / "format_1"


class SimulatedCrash(BaseException):
    """Bypasses `except Exception` handlers, as SIGKILL does."""


@pytest.fixture(scope="module")
def driver(server):
    with dumps.open_driver(server) as driver:
        yield driver


@pytest.fixture(scope="module")
def edited_graph(server):
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=corpora.generate_sentences(150), method="neighbourhoods", graph=name)
    sensegraph.edit_rename("mouse.n.1", "Renamed 😀", graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture(scope="module")
def backup_path(edited_graph, tmp_path_factory):
    path = tmp_path_factory.mktemp("backups") / "graph.backup"
    assert backup(path, graph=edited_graph) == path.stat().st_size
    return path


@pytest.fixture
def old_graph(graph):
    sensegraph.load(texts=corpora.generate_sentences(10, seed=5), graph=graph)
    return graph


def read_content(driver, graph):
    """Return the sorted nodes and relationships, without the graph's name and JAIST's random version."""

    def format_entity(*parts):
        *names, properties = parts
        stored_items = sorted(item for item in properties.items() if item[0] not in ("writer", "batch"))
        return re.sub(r"\b[0-9a-f]{32}\b", "", repr((names, stored_items)).replace(graph, ""))

    dump = dumps.dump_graph(driver, graph)
    nodes = [format_entity(*node) for node in dump["nodes"]]
    relationships = [
        (nodes[start], nodes[end], format_entity(type_name, properties))
        for start, type_name, end, properties in dump["relationships"]
    ]
    return sorted(nodes), sorted(relationships)


def count_nodes_with_staging(graph):
    return (
        snapshots.count_nodes(graph)
        + snapshots.run_cypher(
            "MATCH (n:Sensegraph) WHERE coalesce(n.graph, n.name) STARTS WITH $graph + '\t' RETURN count(n)",
            graph,
        )[0][0]
    )


def rewrite_backup(source_path, target_path, old_bytes, new_bytes):
    content = zstd.decompress(source_path.read_bytes())
    assert old_bytes in content
    target_path.write_bytes(zstd.compress(content.replace(old_bytes, new_bytes, 1)))


def test_a_copy_under_another_name_is_equal_and_independent(driver, edited_graph, backup_path, graph):
    expected = read_content(driver, edited_graph)
    assert restore(backup_path, graph=graph, driver=driver).name == graph
    assert read_content(driver, graph) == expected
    sensegraph.edit_undo(graph=graph)
    assert "Renamed" not in str(sensegraph.senses("mouse", graph=graph))
    assert read_content(driver, edited_graph) == expected


@pytest.mark.parametrize("fixture_name", ["links", "jaist"])
def test_a_format_1_graph_is_copied_without_migration(
    driver, edited_graph, create_graph_name, tmp_path, fixture_name
):
    original_graph, copied_graph = create_graph_name(), create_graph_name()
    dumps.restore_graph(
        driver, dumps.read_dump(FORMAT_1_DIRECTORY / f"{fixture_name}.json.gz"), original_graph
    )
    expected = read_content(driver, original_graph)
    backup(tmp_path / "old.backup", graph=original_graph)
    assert restore(tmp_path / "old.backup", graph=copied_graph).format == 1
    assert read_content(driver, copied_graph) == read_content(driver, original_graph) == expected
    read_output = next(iter(format_fixture.OUTPUT_READERS[fixture_name].values()))
    assert read_output(copied_graph, tmp_path) == read_output(original_graph, tmp_path)


def test_a_backup_is_private_and_has_nothing_of_other_graphs(driver, edited_graph, old_graph, tmp_path):
    snapshots.run_cypher(
        """MATCH (a:Word {graph: $graph}), (b:Word {graph: $other_graph}) WITH a, b LIMIT 1
        CREATE (a)-[:FOREIGN]->(b)""",
        old_graph,
        other_graph=edited_graph,
    )
    backup(path := tmp_path / "graph.backup", graph=old_graph)
    content = zstd.decompress(path.read_bytes()).decode()
    assert old_graph in content and edited_graph not in content and "FOREIGN" not in content
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_backup_holds_the_write_lock(old_graph, tmp_path, monkeypatch):
    monkeypatch.setattr("sensegraph.cypher.writer._LOCK_TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr("sensegraph.cypher.writer._LOCK_ATTEMPT_COUNT", 1)
    with open_store(old_graph) as store, open_writer(store), pytest.raises(GraphError, match="is writing"):
        backup(tmp_path / "graph.backup", graph=old_graph)
    assert not list(tmp_path.iterdir())


def test_commands_replace_a_graph_only_with_confirmation_on_an_external_server(
    driver, server, edited_graph, old_graph, tmp_path, run_command, monkeypatch
):
    monkeypatch.setenv("NEO4J_URI", server.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)
    path = tmp_path / "graph.backup"
    assert run_command("db", "backup", path, "--graph", edited_graph).status == 0
    old_content = read_content(driver, old_graph)
    assert "--yes" in run_command("db", "restore", path, "--graph", old_graph).stderr
    assert f"only graph {edited_graph!r}" in run_command("db", "restore", path, "--yes").stderr
    assert read_content(driver, old_graph) == old_content
    result = run_command("db", "restore", path, "--graph", old_graph, "--yes", "--json")
    assert json.loads(result.stdout)["contexts"] == 150
    assert read_content(driver, old_graph) == read_content(driver, edited_graph)
    assert count_nodes_with_staging(old_graph) == snapshots.count_nodes(edited_graph)


def test_an_invalid_file_changes_nothing(driver, backup_path, old_graph, tmp_path):
    expected = read_content(driver, old_graph)
    path = tmp_path / "invalid.backup"
    data = backup_path.read_bytes()
    middle = len(data) // 2
    for content in (b"", b"text", data[:middle], data[:-1], data[:middle] + b"\0" * 4 + data[middle + 4 :]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            restore(path, graph=old_graph, overwrite=True)
    for old_bytes, new_bytes, message in [
        (b'"format": 1', b'"format": 99', "file format is 99"),
        (b'"format": 2', b'"format": 99', "graph format is 99"),
        (b'["relationships", [[', b'["relationships", [[-1', "damaged"),
    ]:
        rewrite_backup(backup_path, path, old_bytes, new_bytes)
        with pytest.raises(InputError, match=message):
            restore(path, graph=old_graph, overwrite=True)
    assert read_content(driver, old_graph) == expected
    assert count_nodes_with_staging(old_graph) == len(expected[0])


def test_a_killed_restore_leaves_the_old_or_the_new_graph(driver, edited_graph, backup_path, old_graph):
    run_transaction = Writer.run_transaction
    old_content, new_content = read_content(driver, old_graph), read_content(driver, edited_graph)
    graph_names = [summary.name for summary in sensegraph.graphs() if old_graph in summary.name]
    for query_name, expected in [
        ("copying.create_relationships", old_content),
        ("graph_backup.exchange_nodes", old_content),
        ("drop.delete_nodes", new_content),
    ]:
        # The first deletion is that of the previous attempt's staging graph.
        remaining_counts = itertools.count(1 if query_name.startswith("drop") else 0, -1)

        def run_or_crash(writer, *statements, query_name=query_name, remaining_counts=remaining_counts):
            if statements[0][0] == query_name and not next(remaining_counts):
                raise SimulatedCrash
            return run_transaction(writer, *statements)

        with pytest.MonkeyPatch.context() as patch, pytest.raises(SimulatedCrash):
            patch.setattr(Writer, "run_transaction", run_or_crash)
            restore(backup_path, graph=old_graph, overwrite=True)
        assert read_content(driver, old_graph) == expected
    assert [summary.name for summary in sensegraph.graphs() if old_graph in summary.name] == graph_names
    sensegraph.drop(graph=old_graph)
    assert count_nodes_with_staging(old_graph) == 0


def test_invalid_backup_arguments_are_rejected(driver, graph, tmp_path):
    path = tmp_path / "graph.backup"
    with pytest.raises(GraphError, match="no graph"):
        backup(path, graph=graph)
    with pytest.raises(InputError, match="--raw"):
        backup(path, graph=graph, raw=True)
    with pytest.raises(InputError, match="requires `graph`"):
        backup(path, driver=driver)
    assert not list(tmp_path.iterdir())
