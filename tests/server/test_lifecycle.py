"""Crashes, backups and restores, on a dedicated server.

A server start costs about 15 s of CPU time, so the tests share one home directory and one pair of backups.
Each test also passes alone, and their order minimises the number of starts.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from support import natural_corpus, snapshots
from support.json_keys import assert_keys_equal_snapshot

import sensegraph
from sensegraph.cypher.connection import open_driver
from sensegraph.cypher.endpoint import resolve_endpoint
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.server.home import ServerDirectory
from sensegraph.errors import InputError, ServerError

BLOB = os.urandom(300_000)
DROPPED_WORD = "zanzibarquokka"
ZSTD_MAGIC_BYTES = b"\x28\xb5\x2f\xfd"
CREATE_USER_DATA_QUERY = """
    CREATE (node:`My Label`:Other {day: date('2020-01-02'), point: point({x: 1, y: 2}), values: [1.5, 2.0]})
    CREATE (node)-[:`MY TYPE` {span: duration('P1D')}]->({empty: []}), (node)-[:LOOP]->(node)"""
READ_USER_DATA_QUERY = """
    MATCH (source:Other)-[edge]->(target)
    RETURN size(labels(source)), properties(source), type(edge), properties(edge), properties(target)
    ORDER BY type(edge)"""
READ_VECTORS_QUERY = """
    MATCH (node:Encoding|Embedding {graph: 'live'})
    RETURN properties(node) ORDER BY node:Encoding, node.model, node.key"""
READ_INDEXES_QUERY = "SHOW INDEXES YIELD name, state, owningConstraint WHERE name =~ 'sense.*'"


class Backups(NamedTuple):
    compacted_path: Path
    raw_path: Path
    reported_byte_counts: dict[Path, int]
    expected_data: dict[str, object]


@pytest.fixture(scope="module", autouse=True)
def home(disposable_home, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSEGRAPH_HOME", str(tmp_path_factory.mktemp("a home, 家")))
        patch.setenv("SENSEGRAPH_HEAP", "512m")
        yield ServerDirectory()
        sensegraph.stop_server()


@pytest.fixture(scope="module")
def backups(home, run_program, tmp_path_factory):
    """A compacted and a raw backup of a killed server, whose last commit is only in the transaction log."""
    sensegraph.induce(texts=natural_corpus.list_sentences("mouse")[:20], graph="live")
    sensegraph.edit_rename("mouse.n.1", "renamed", graph="live")
    run_query(CREATE_USER_DATA_QUERY)
    corpus_path = tmp_path_factory.mktemp("corpus") / f"{DROPPED_WORD}.txt"
    corpus_path.write_text("".join(f"The {DROPPED_WORD} eats cheese {index}.\n" for index in range(30)))
    sensegraph.load(corpus_path, graph="dropped")
    sensegraph.drop(graph="dropped")
    write_note("before backup")
    expected_data = read_live_data()
    assert all(expected_data.values())
    find_server_processes(home)[0].kill()

    output_directory = tmp_path_factory.mktemp("backups")
    compacted_path = output_directory / "compacted.dump"
    raw_path = output_directory / "raw.dump"
    reported_byte_counts = {
        path: json.loads(run_program("db", "backup", path, "--json", *options).stdout)["bytes"]
        for path, options in [(compacted_path, []), (raw_path, ["--raw"])]
    }
    return Backups(compacted_path, raw_path, reported_byte_counts, expected_data)


def run_query(query, **parameters):
    with open_driver(resolve_endpoint()) as driver:
        return [record.values() for record in driver.execute_query(query, parameters).records]


def write_note(text):
    run_query("MERGE (note:Note) SET note.text = $text, note.blob = $blob", text=text, blob=BLOB)


def read_notes():
    rows = run_query("MATCH (note:Note) WHERE note.blob = $blob RETURN note.text", blob=BLOB)
    return [text for (text,) in rows]


def read_live_data():
    return {
        "counts": snapshots.read_counts("live"),
        "senses": snapshots.read_senses("live"),
        "entry": sensegraph.senses("mouse", graph="live"),
        "edits": list(sensegraph.edit_history(graph="live")),
        "vectors": run_query(READ_VECTORS_QUERY),
        "user_data": run_query(READ_USER_DATA_QUERY),
        "indexes": run_query(READ_INDEXES_QUERY),
        "notes": read_notes(),
    }


def find_server_processes(home):
    home_option = f"--home-dir={home.path}"
    processes = psutil.process_iter(["cmdline"])
    return [process for process in processes if home_option in (process.info["cmdline"] or [])]


def find_files_with_dropped_word(home):
    paths = (path for path in home.path.rglob("*") if path.is_file())
    return [path for path in paths if DROPPED_WORD.encode() in path.read_bytes()]


def decompress_dump(path):
    dump = path.read_bytes()
    return zstd.decompress(dump[dump.index(ZSTD_MAGIC_BYTES) :])


def flip_middle_bit(data):
    corrupted_data = bytearray(data)
    corrupted_data[len(data) // 2] ^= 1
    return bytes(corrupted_data)


def test_interrupted_and_concurrent_starts_create_one_process(run_program, home):
    sensegraph.stop_server()
    command = [sys.executable, "-c", "from sensegraph.cli.app import main; main()", "db", "start"]
    with subprocess.Popen(command, start_new_session=True) as first_client, ThreadPoolExecutor() as pool:
        while not (server_processes := find_server_processes(home)):
            assert first_client.poll() is None
            time.sleep(0.05)
        futures = [pool.submit(run_program, "db", "start", "--json") for _ in range(2)]
        os.killpg(first_client.pid, signal.SIGINT)  # Equivalent to Ctrl-C.
    reported_pids = [json.loads(future.result().stdout)["pid"] for future in futures]
    assert reported_pids == [server_processes[0].pid] * 2
    assert find_server_processes(home) == server_processes


def test_killed_server_restarts_with_same_ports_and_committed_data(home):
    write_note("committed")
    original_endpoint = resolve_endpoint()
    killed_pid = home.read_state().pid
    with (
        open_driver(original_endpoint) as driver,
        driver.session() as session,
        pytest.raises(ServerError, match="connection to Neo4j was lost"),
        translate_errors(),
    ):
        transaction = session.begin_transaction()
        transaction.run("MATCH (note:Note) SET note.text = 'uncommitted'").consume()
        os.kill(killed_pid, signal.SIGKILL)
        transaction.commit()
    assert read_notes() == ["committed"]
    assert resolve_endpoint() == original_endpoint
    assert home.read_state().pid != killed_pid


def test_out_of_memory_error_names_heap_variable():
    with pytest.raises(ServerError, match=r"out of memory.*SENSEGRAPH_HEAP"), translate_errors():
        run_query("UNWIND range(1, 100000) AS i RETURN size(collect($text + i))", text="x" * 100_000)


def fail_write_on_full_disk(home):
    """RLIMIT_FSIZE simulates the full disk."""
    find_server_processes(home)[0].rlimit(psutil.RLIMIT_FSIZE, (len(BLOB), len(BLOB)))
    with pytest.raises(ServerError, match="disk, which is probably full"), translate_errors():
        run_query("MATCH (note:Note) SET note.blob = $blob", blob=BLOB[::-1])


def test_start_recovers_from_full_disk_interrupted_restore_and_missing_password(home, monkeypatch):
    write_note("committed")
    original_password = home.read_password()
    if sys.platform == "linux":  # Only Linux can set the rlimit of a running process.
        fail_write_on_full_disk(home)
        # The server now ignores SIGTERM, so the whole timeout elapses.
        monkeypatch.setattr("sensegraph.cypher.server.control._STOP_TIMEOUT_SECONDS", 1)
    assert sensegraph.stop_server()
    assert find_server_processes(home) == []
    home.data_directory.rename(home.rollback_directory)
    (home.data_directory / "databases" / "neo4j").mkdir(parents=True)
    home.password_file.unlink()
    assert read_notes() == ["committed"]
    assert home.read_password() != original_password


def test_rerun_recovers_from_killed_command_and_server(home):
    """Run the first injection points of the benchmark."""
    script = Path(__file__).parents[2] / "benchmarks" / "faults.py"
    command = [sys.executable, script, "--points", "4", "--home", os.environ["SENSEGRAPH_HOME"]]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "4 of 4 reruns" in result.stdout, result.stdout + result.stderr


def test_backup_writes_one_private_file_and_reports_its_size(backups):
    output_paths = list(backups.raw_path.parent.iterdir())
    assert {path: path.stat().st_size for path in output_paths} == backups.reported_byte_counts
    assert [path.stat().st_mode & 0o077 for path in output_paths] == [0, 0]


def test_backup_contains_dropped_text_only_if_raw(backups):
    compacted_content = decompress_dump(backups.compacted_path)
    assert b"mouse" in compacted_content
    assert DROPPED_WORD.encode() not in compacted_content
    assert DROPPED_WORD.encode() in decompress_dump(backups.raw_path)


def test_raw_backup_restores_all_data_into_empty_home(backups, home):
    sensegraph.stop_server()
    shutil.rmtree(home.data_directory)
    assert sensegraph.restore(backups.raw_path).running
    assert read_live_data() == backups.expected_data


def test_restore_requires_confirmation_to_overwrite(backups, run_program):
    write_note("after backup")
    result = run_program("db", "restore", backups.compacted_path, check=False)
    assert result.returncode == 1
    assert "--yes" in result.stderr
    assert read_notes() == ["after backup"]


@pytest.mark.parametrize(
    "corrupt_dump",
    [lambda dump: b"not a backup", lambda dump: dump[: len(dump) // 2], flip_middle_bit],
    ids=["wrong_format", "truncated", "flipped_bit"],
)
def test_restore_rejects_corrupt_backup_and_preserves_data(backups, write_file, corrupt_dump):
    write_note("after backup")
    corrupt_path = write_file(corrupt_dump(backups.compacted_path.read_bytes()), "corrupt.dump")
    with pytest.raises(InputError, match="Nothing was changed"):
        sensegraph.restore(corrupt_path, overwrite=True)
    assert read_notes() == ["after backup"]


def test_compacted_backup_restores_all_data_and_purges_dropped_text(backups, run_program, home):
    write_note("after backup")
    assert find_files_with_dropped_word(home)
    result = run_program("db", "restore", backups.compacted_path, "--yes", "--json")
    assert_keys_equal_snapshot("db restore", json.loads(result.stdout))
    assert json.loads(result.stdout)["running"]
    assert read_live_data() == backups.expected_data
    assert not home.rollback_directory.exists()
    assert find_files_with_dropped_word(home) == []


def test_backup_restarts_running_server(run_command, tmp_path):
    original_pid = sensegraph.start_server().pid
    result = run_command("db", "backup", tmp_path / "graphs.dump", "--raw", "--json")
    assert_keys_equal_snapshot("db backup", json.loads(result.stdout))
    status = sensegraph.server_status()
    assert status.running
    assert status.pid != original_pid


def test_stop_ends_the_server_process(run_command, home):
    sensegraph.start_server()
    assert_keys_equal_snapshot("db stop", json.loads(run_command("db", "stop", "--json").stdout))
    assert find_server_processes(home) == []
