"""Commands that are interrupted between any two transactions, or lose the acknowledgement of a commit."""

import itertools
import os
import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import neo4j
import pytest
from support import corpora, snapshots
from support.interruptions import SimulatedCrash, run_with_transaction_limit

from sensegraph import GraphError, SensegraphError, cluster, drop, induce, load, prune, senses
from sensegraph.cypher.repositories.generations import PendingGeneration
from sensegraph.methods.neighbourhoods import induction as neighbourhood_induction
from sensegraph.utils.parallel import map_in_processes

TEXT = " ".join(corpora.generate_sentences(120))
BOLT_COMMIT_MESSAGE = b"\x00\x02\xb0\x12\x00\x00"


def test_interrupted_first_load_blocks_cluster_until_rerun(create_graph_name):
    reference_graph = create_graph_name()
    load(texts=TEXT, graph=reference_graph)
    for transaction_count in itertools.count(1):
        graph = create_graph_name()
        if not run_with_transaction_limit(transaction_count, load, texts=TEXT, graph=graph):
            break
        with pytest.raises(GraphError, match="did not finish"):
            cluster(method="neighbourhoods", graph=graph)
        load(texts=TEXT, graph=graph)
        assert snapshots.read_counts(graph) == snapshots.read_counts(reference_graph)
        assert snapshots.count_nodes(graph) == snapshots.count_nodes(reference_graph)
    assert transaction_count > 5


def test_interrupted_incremental_load_keeps_old_counts_or_raises(create_graph_name, caplog):
    reference_graph = create_graph_name()
    load(texts=TEXT, graph=reference_graph, vocabulary=30)
    for transaction_count in itertools.count(1):
        graph = create_graph_name()
        load(texts=TEXT[:2000], graph=graph, vocabulary=30)
        old_counts = snapshots.read_counts(graph)
        if not run_with_transaction_limit(transaction_count, load, texts=TEXT, graph=graph):
            break
        caplog.clear()
        try:
            prune(graph=graph)
            message = caplog.text
            assert snapshots.read_counts(graph) == old_counts
        except GraphError as error:
            message = str(error)
        assert "did not finish" in message
        load(texts=TEXT, graph=graph)
        assert snapshots.read_counts(graph) == snapshots.read_counts(reference_graph)
    assert transaction_count > 8


def test_interrupted_cluster_keeps_senses_readable_and_resumes(graph, monkeypatch):
    monkeypatch.setattr(neighbourhood_induction, "_WORD_BATCH_SIZE", 32)
    induce(texts=TEXT, method="neighbourhoods", graph=graph)
    expected_snapshot = snapshots.read_senses(graph), snapshots.count_nodes(graph)
    expected_entry = senses("mouse", graph=graph)
    for transaction_count in itertools.count(1):
        if not run_with_transaction_limit(transaction_count, cluster, method="neighbourhoods", graph=graph):
            break
        assert senses("mouse", graph=graph) == expected_entry
        cluster(method="neighbourhoods", graph=graph)
        assert (snapshots.read_senses(graph), snapshots.count_nodes(graph)) == expected_snapshot
    assert transaction_count > 10


def test_pending_generation_of_another_method_is_discarded(graph):
    def simulate_crash(*_, **__):
        raise SimulatedCrash

    induce(texts=TEXT, method="neighbourhoods", graph=graph)
    expected_senses = snapshots.read_senses(graph)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SimulatedCrash):
        patch.setattr(PendingGeneration, "publish_senses", simulate_crash)
        cluster(graph=graph, method="links")
    assert snapshots.read_senses(graph) != expected_senses
    cluster(method="neighbourhoods", graph=graph)
    assert snapshots.read_senses(graph) == expected_senses


def test_prune_finishes_an_interrupted_recount(graph):
    report = load(texts=[*corpora.generate_sentences(6000), "The owl and the loan."], graph=graph)
    assert run_with_transaction_limit(2, prune, tau=1, graph=graph)
    assert prune(1, graph=graph).edges == len(snapshots.read_edge_weights(graph)) > report.edges


def test_interrupted_drop_is_finished_by_a_rerun(graph):
    for transaction_count in itertools.count(1):
        load(texts=TEXT[:2000], graph=graph)
        if not run_with_transaction_limit(transaction_count, drop, graph=graph):
            break
        with pytest.raises(GraphError, match="partly dropped"):
            load(texts=TEXT, graph=graph)
        drop(graph=graph)
        assert snapshots.count_nodes(graph) == 0
    assert run_with_transaction_limit(3, load, texts=TEXT, graph=graph)
    drop(graph=graph)
    assert transaction_count > 3
    assert snapshots.count_nodes(graph) == 0


@contextmanager
def open_lossy_driver(server):
    """Yield a driver whose proxy drops every second commit response, and the list of dropped responses."""
    address = urlsplit(server.uri)
    commit_indices = itertools.count()
    dropped_responses = []

    def forward_bytes(source, destination, drop_response, is_request):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if is_request and data.endswith(BOLT_COMMIT_MESSAGE) and next(commit_indices) % 2:
                    drop_response.set()
                elif not is_request and drop_response.is_set():
                    dropped_responses.append(data)
                    break
                destination.sendall(data)
        for connection in (source, destination):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept_connections():
        with suppress(OSError):
            while True:
                client_socket, _ = listener.accept()
                server_socket = socket.create_connection((address.hostname, address.port))
                drop_response = threading.Event()
                for arguments in [
                    (client_socket, server_socket, drop_response, True),
                    (server_socket, client_socket, drop_response, False),
                ]:
                    threading.Thread(target=forward_bytes, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept_connections, daemon=True).start()
        uri = f"bolt://127.0.0.1:{listener.getsockname()[1]}"
        with neo4j.GraphDatabase.driver(uri, auth=(server.username, server.password)) as driver:
            yield driver, dropped_responses


def test_transactions_apply_exactly_once_if_commit_acknowledgements_are_lost(server, create_graph_name):
    graph = create_graph_name()
    reference_graph = create_graph_name()
    with open_lossy_driver(server) as (driver, dropped_responses):
        for text in (TEXT[:2000], TEXT):
            induce(texts=text, graph=reference_graph, method="links")
            induce(texts=text, graph=graph, method="links", driver=driver)
    assert len(dropped_responses) > 20
    assert snapshots.read_counts(graph) == snapshots.read_counts(reference_graph)
    assert snapshots.read_senses(graph) == snapshots.read_senses(reference_graph)


def test_worker_exit_raises_sensegraph_error(monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_CORES", "2")
    with pytest.raises(SensegraphError, match="worker process died"):
        list(map_in_processes(os._exit, [1] * 9))
