"""The shared test server: its network exposure, and connection errors when NEO4J_URI specifies it."""

import json
import socket
import stat
import subprocess
import sys
import urllib.request
from dataclasses import replace

import neo4j
import psutil
import pytest

from sensegraph.cypher.connection import open_driver
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.server.home import ServerDirectory
from sensegraph.errors import ServerError

QUERY_WITHOUT_PANDAS_SCRIPT = """
import sys, numpy
from sensegraph.cypher.connection import disable_driver_pandas_import, open_driver
from sensegraph.cypher.endpoint import resolve_endpoint
disable_driver_pandas_import()
with open_driver(resolve_endpoint()) as driver:
    assert driver.execute_query("RETURN $values", values=numpy.arange(2)).records[0][0] == [0, 1]
assert not {"pandas", "pyarrow", "jgo", "filelock"} & set(sys.modules)
"""


@pytest.fixture
def server_process(server):
    return psutil.Process(ServerDirectory().read_state().pid)


@pytest.fixture
def closed_port():
    """A port that is bound by this test, and is not listening."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield bound_socket.getsockname()[1]


def test_server_listens_on_loopback_only_and_has_no_udp_socket(server_process):
    state = ServerDirectory().read_state()
    listen_addresses = {
        tuple(connection.laddr)
        for connection in server_process.net_connections("tcp")
        if connection.status == psutil.CONN_LISTEN
    }
    assert listen_addresses == {("127.0.0.1", state.bolt_port), ("127.0.0.1", state.http_port)}
    assert server_process.net_connections("udp") == []


def test_password_is_readable_only_by_owner(server, server_process, run_program):
    home = ServerDirectory()
    assert stat.S_IMODE(home.path.stat().st_mode) == 0o700
    assert stat.S_IMODE(home.password_file.stat().st_mode) == 0o600
    exposed_values = [
        server_process.cmdline(),
        server_process.environ(),
        server,
        run_program("db", "status"),
        run_program("db", "start", "--json"),
    ]
    assert server.password not in repr(exposed_values)


def test_status_with_show_password_reports_all_fields(server, server_process, run_command):
    status = json.loads(run_command("db", "status", "--json", "--show-password").stdout)
    assert status == {
        "running": True,
        "managed": True,
        "uri": server.uri,
        "username": "neo4j",
        "browser": server.browser_url,
        "pid": server_process.pid,
        "password": server.password,
    }


def test_browser_content_security_policy_allows_only_bolt_port(server):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(server.browser_url) as response:
        assert b"Neo4j Browser" in response.read()
        policy = response.headers["Content-Security-Policy"]
    assert [source for source in policy.split() if "//" in source] == [server.uri.replace("bolt", "ws")]


def test_default_language_is_cypher_25(server):
    with open_driver(server) as driver:
        assert driver.execute_query("LET value = 1 RETURN value").records[0]["value"] == 1


def test_external_server_requires_no_java_and_is_not_managed(server, run_program, tmp_path):
    environment = {
        "NEO4J_URI": server.uri,
        "NEO4J_PASSWORD": server.password,
        "JAVA_HOME": "",
        "PATH": tmp_path,
        "SENSEGRAPH_HOME": tmp_path,
    }
    assert "not running" in run_program("db", "stop", env=environment).stdout
    status = json.loads(run_program("db", "start", "--json", env=environment).stdout)
    assert (status["running"], status["managed"], status["pid"]) == (True, False, None)
    backup_result = run_program("db", "backup", tmp_path / "graphs.dump", env=environment, check=False)
    assert "neo4j-admin" in backup_result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("password", ["wrong", ""])
def test_invalid_password_error_names_variable(server, monkeypatch, password):
    monkeypatch.setenv("NEO4J_URI", server.uri)
    with pytest.raises(ServerError, match=r"rejected the username or password.*NEO4J_PASSWORD"):
        open_driver(replace(server, password=password))
    open_driver(server).close()  # A successful login resets the server's count of failed attempts.


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_unreachable_server_is_reported(run_program, closed_port, scheme):
    uri = f"{scheme}://127.0.0.1:{closed_port}"
    result = run_program("db", "start", env={"NEO4J_URI": uri}, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: Cannot connect to Neo4j at {uri}")
    status = json.loads(run_program("db", "status", "--json", env={"NEO4J_URI": uri}).stdout)
    assert status["running"] is False


def test_http_port_in_bolt_uri_is_reported(server):
    with pytest.raises(ServerError, match="Bolt port"):
        open_driver(replace(server, uri=f"bolt://127.0.0.1:{ServerDirectory().read_state().http_port}"))


@pytest.mark.parametrize("uri", ["127.0.0.1:1", "ftp://127.0.0.1", "bolt://[", "bolt://127.0.0.1:port"])
def test_malformed_uri_is_rejected(server, uri):
    with pytest.raises(ServerError, match="is not a valid Neo4j URI"):
        open_driver(replace(server, uri=uri))


def test_error_omits_password_embedded_in_uri(run_program, closed_port):
    environment = {"NEO4J_URI": f"bolt://user:hunter2@127.0.0.1:{closed_port}"}
    result = run_program("db", "start", env=environment, check=False)
    assert "NEO4J_PASSWORD" in result.stderr
    assert "hunter2" not in result.stderr


def test_missing_database_error_names_variable(server):
    with (
        open_driver(server) as driver,
        pytest.raises(ServerError, match="NEO4J_DATABASE"),
        translate_errors(),
    ):
        driver.execute_query("RETURN 1", database_="nonexistent")


def test_write_in_read_access_mode_is_reported(server):
    with open_driver(server) as driver, pytest.raises(ServerError, match="read-only"), translate_errors():
        driver.execute_query("CREATE (:Rejected)", routing_="r")


def test_incomplete_commit_error_recommends_retry():
    with pytest.raises(ServerError, match="nothing is counted twice"), translate_errors():
        raise neo4j.exceptions.IncompleteCommit("no acknowledgement")


def test_syntax_error_is_not_translated(server):
    with open_driver(server) as driver, pytest.raises(neo4j.exceptions.CypherSyntaxError), translate_errors():
        driver.execute_query("RETRUN 1")


def test_driver_runs_query_without_importing_pandas(server):
    subprocess.run([sys.executable, "-c", QUERY_WITHOUT_PANDAS_SCRIPT], check=True)
