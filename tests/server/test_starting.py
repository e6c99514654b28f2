"""Preconditions and failures of a server start. No test here starts Neo4j successfully."""

import json
import shlex
import subprocess
import sys

import pytest

from sensegraph.cypher.server.home import ServerDirectory, ServerState
from sensegraph.cypher.server.java import prepare_neo4j_environment
from sensegraph.cypher.server.launch import compute_memory_limits
from sensegraph.errors import InputError
from sensegraph.utils.java import find_java


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_HOME", str(tmp_path))
    monkeypatch.delenv("SENSEGRAPH_HEAP", raising=False)
    return ServerDirectory()


@pytest.fixture
def java_8_executable(tmp_path):
    executable = tmp_path / "jdk" / "bin" / "java"
    executable.parent.mkdir(parents=True)
    executable.write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n")
    executable.chmod(0o755)
    return executable


def test_start_reports_missing_java(run_program, tmp_path):
    result = run_program("db", "start", env={"PATH": tmp_path, "JAVA_HOME": ""}, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Neo4j requires Java, and none was found. Install Java 25")


def test_start_rejects_unsupported_java_version(run_program, java_8_executable):
    result = run_program("db", "start", env={"PATH": java_8_executable.parent, "JAVA_HOME": ""}, check=False)
    assert f"{java_8_executable} is Java 8, which is too old" in result.stderr


def test_find_java_falls_back_to_path_if_java_home_is_unsupported(java_8_executable, monkeypatch):
    expected_executable = find_java().executable
    monkeypatch.setenv("PATH", expected_executable.removesuffix("java"))
    monkeypatch.setenv("JAVA_HOME", str(java_8_executable.parent.parent))
    assert find_java().executable == expected_executable


def test_failed_start_reports_cause_and_log_path(run_program, home):
    environment = {"JAVA_TOOL_OPTIONS": "-Xms2g", "SENSEGRAPH_HEAP": "512m"}
    result = run_program("db", "start", env=environment, check=False)
    assert result.returncode == 1
    assert "Neo4j did not start" in result.stderr
    assert "heap" in result.stderr
    assert str(home.log_file) in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("heap_size", ["1m", pytest.param("8m", marks=pytest.mark.slow)])
def test_insufficient_heap_error_names_variable(run_command, monkeypatch, heap_size):
    monkeypatch.setenv("SENSEGRAPH_HEAP", heap_size)
    result = run_command("db", "start")
    assert result.status == 1
    assert "Neo4j did not start" in result.stderr
    assert f"SENSEGRAPH_HEAP is '{heap_size}'" in result.stderr
    assert "Picked up" not in result.stderr


@pytest.mark.parametrize("directory_name", ["plain", "with space", 'O\'Brien "#1"', "back\\new", "Müller"])
def test_java_reads_class_path_from_argument_file(tmp_path, monkeypatch, directory_name):
    directory = tmp_path / directory_name
    jar_paths = [directory / f"{index:0100}.jar" for index in range(400)]
    monkeypatch.setattr("sensegraph.cypher.server.java.fetch_jars", lambda *_: jar_paths)
    monkeypatch.setenv("SENSEGRAPH_HOME", str(directory))
    monkeypatch.setenv("JDK_JAVA_OPTIONS", shlex.quote("-Duser.option=a b"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    ServerDirectory().create_directory()
    environment = prepare_neo4j_environment()
    assert max(map(len, environment.values())) < 32_767
    command = [find_java().executable, "-XshowSettings:properties", "-version"]
    result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=True)
    assert "user.option = a b" in result.stderr
    assert all(f" {jar_path}\n" in result.stderr for jar_path in jar_paths)


def test_stop_does_not_signal_unrelated_process_with_stale_pid(run_command, home):
    command = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as unrelated_process:
        home.write_state(ServerState(bolt_port=1, http_port=2, pid=unrelated_process.pid))
        assert json.loads(run_command("db", "status", "--json").stdout)["running"] is False
        assert json.loads(run_command("db", "stop", "--json").stdout)["stopped"] is False
        assert unrelated_process.poll() is None


@pytest.mark.parametrize("content", ["", "{", "[]", '{"unknown_key": 1}'])
def test_corrupt_state_file_is_read_as_default_state(home, content):
    home.create_directory()
    home.state_file.write_text(content)
    assert home.read_state() == ServerState()


def test_status_stop_and_backup_create_no_files_in_empty_home(run_program, tmp_path):
    assert "stopped" in run_program("db", "status").stdout
    assert "not running" in run_program("db", "stop").stdout
    backup_result = run_program("db", "backup", tmp_path / "graphs.dump", check=False)
    assert "no database to back up" in backup_result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("memory_gib", [2, 4, 16, 512])
def test_memory_limits_total_at_most_three_eighths_of_system_memory(memory_gib):
    assert sum(compute_memory_limits(memory_gib << 30)) <= memory_gib * 1024 * 3 / 8


def test_find_java_reports_system_memory():
    assert find_java().system_memory_bytes > 1 << 29


def test_heap_variable_overrides_default_heap_size(monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_HEAP", "12G")
    heap_mib, _ = compute_memory_limits(16 << 30)
    assert heap_mib == 12 * 1024


def test_invalid_heap_variable_is_rejected(monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_HEAP", "invalid")
    with pytest.raises(InputError, match="SENSEGRAPH_HEAP is 'invalid'"):
        compute_memory_limits(16 << 30)
