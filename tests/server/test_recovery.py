"""Outages, stale connections, unsupported versions and server limits, through a relay to the test server."""

import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import neo4j
import pytest

import sensegraph
from sensegraph.cypher import connection
from sensegraph.cypher.connection import open_driver
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.store import open_store
from sensegraph.errors import ServerError

BOLT_COMMIT = b"\x00\x02\xb0\x12\x00\x00"
BOLT_RESET = b"\x00\x02\xb0\x0f\x00\x00"
BOLT_PULL = b"\xb1\x3f"


class Relay:
    """A loopback TCP relay. `should_disconnect(request)` closes a connection instead of forwarding."""

    def __init__(self, listener, server_uri):
        self.listener = listener
        self.server_address = urlsplit(server_uri)
        self.uri = f"bolt://127.0.0.1:{listener.getsockname()[1]}"
        self.clients = []
        self.discarded_clients = []
        self.requests = []
        self.should_disconnect = lambda request: False
        self.reported_version = None
        threading.Thread(target=self.accept_connections, daemon=True).start()

    def accept_connections(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                self.clients.append(client)
                upstream = socket.create_connection((self.server_address.hostname, self.server_address.port))
                for arguments in [(client, upstream, True), (upstream, client, False)]:
                    threading.Thread(target=self.forward_data, args=arguments, daemon=True).start()

    def forward_data(self, source, sink, is_request):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source in self.discarded_clients:
                    continue
                if is_request:
                    self.requests.append(data)
                    if self.should_disconnect(data):
                        break
                elif self.reported_version:
                    data = self.replace_version(data)
                sink.sendall(data)
        for relay_socket in (source, sink):
            with suppress(OSError):
                relay_socket.shutdown(socket.SHUT_RDWR)
        source.close()

    def replace_version(self, response):
        # Padding preserves the length fields of the Bolt message.
        return re.sub(
            rb"(?<=Neo4j/)[\d.]+", lambda match: self.reported_version.ljust(len(match[0]), b"0"), response
        )

    def start_outage(self, duration_seconds):
        deadline = time.monotonic() + duration_seconds
        self.should_disconnect = lambda request: time.monotonic() < deadline

    def disconnect_once(self, trigger_bytes):
        def is_first_trigger(request):
            if trigger_bytes in request:
                self.should_disconnect = lambda request: False
            return trigger_bytes in request

        self.should_disconnect = is_first_trigger


@pytest.fixture
def relay(server, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(listener, server.uri)
        monkeypatch.setenv("NEO4J_URI", relay.uri)
        monkeypatch.setenv("NEO4J_PASSWORD", server.password)
        yield relay
        monkeypatch.delenv("NEO4J_URI")


@pytest.fixture
def store(synthetic_graph, relay):
    with open_store(synthetic_graph) as store:
        yield store


@pytest.mark.parametrize("outage_seconds", [0.7, pytest.param(5, marks=pytest.mark.slow)])
def test_read_is_retried_during_outage(store, relay, outage_seconds):
    expected = store.read_records("words.read_all")
    relay.start_outage(outage_seconds)
    assert store.read_records("words.read_all") == expected


@pytest.mark.slow
def test_write_is_retried_during_five_second_outage(store, relay):
    relay.start_outage(5)
    with store.open_session() as session:
        assert session.execute_write(lambda transaction: transaction.run("RETURN 1").value()) == [1]


@pytest.mark.parametrize("trigger_bytes", [BOLT_PULL, BOLT_COMMIT], ids=["pull", "commit"])
def test_interrupted_stream_yields_each_record_once(store, relay, trigger_bytes):
    keys = store.read_records("words.read_all")[0]["keys"]
    records = store.stream_records("views.read_word_names", 5, keys=keys)
    first_record = next(records)
    relay.disconnect_once(trigger_bytes)
    assert [record["key"] for record in (first_record, *records)] == keys
    assert len(relay.clients) == 2


@pytest.mark.slow
def test_read_replaces_connection_whose_packets_are_discarded(synthetic_graph, relay, monkeypatch):
    monkeypatch.setattr(connection, "LIVENESS_CHECK_SECONDS", 0)
    monkeypatch.setattr(connection, "ACQUISITION_TIMEOUT_SECONDS", 2)
    with open_store(synthetic_graph) as store:
        expected = store.read_records("words.read_all")
        relay.discarded_clients = list(relay.clients)
        assert store.read_records("words.read_all") == expected


def test_consecutive_reads_send_no_liveness_check(store, relay):
    store.read_records("metadata.read")
    relay.requests.clear()
    store.read_records("metadata.read")
    assert relay.requests and not any(BOLT_RESET in request for request in relay.requests)


@pytest.mark.parametrize("version", [b"5.22.0", b"5.9.0", b"4.4.0"])
def test_unsupported_server_is_rejected_on_connect(server, relay, version):
    relay.reported_version = version
    with pytest.raises(ServerError, match=rf"{version.decode()}.*requires Neo4j 5\.23"):
        open_driver(replace(server, uri=relay.uri))


def test_unsupported_server_is_rejected_with_caller_supplied_driver(server, relay):
    relay.reported_version = b"5.22.0"
    with (
        neo4j.GraphDatabase.driver(relay.uri, auth=(server.username, server.password)) as driver,
        pytest.raises(ServerError, match=r"requires Neo4j 5\.23"),
    ):
        sensegraph.graphs(driver=driver)


@pytest.mark.parametrize("version", [b"5.23.0", b"5.27-aura", b"2025.01.0"])
def test_supported_server_is_accepted(server, relay, version):
    relay.reported_version = version
    with open_driver(replace(server, uri=relay.uri)) as driver:
        assert driver.get_server_info().agent.startswith(f"Neo4j/{version.decode()}")


@pytest.mark.slow
def test_transaction_timeout_error_names_setting(server):
    query = neo4j.Query("UNWIND range(1, 2000000000) AS i RETURN sum(sin(i))", timeout=0.01)
    with (
        open_driver(server) as driver,
        pytest.raises(ServerError, match=r"db\.transaction\.timeout"),
        translate_errors(),
    ):
        driver.execute_query(query)


def test_rejected_commit_error_names_aura_limit():
    # Community edition has no such limit, so the driver's error is built from AuraDB's response.
    error = neo4j.exceptions.Neo4jError._hydrate_neo4j(
        code="Neo.ClientError.Transaction.TransactionHookFailed",
        message="You have exceeded the logical size limit of 400000 relationships in your database",
    )
    with pytest.raises(ServerError, match=r"400000 relationships.*AuraDB"), translate_errors():
        raise error
