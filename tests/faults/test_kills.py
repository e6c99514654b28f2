"""Recovery from real signals and resource limits in child processes."""

import subprocess
import sys

import pytest
from support import corpora, snapshots

from sensegraph import GraphError, load, prune

pytest.importorskip("resource")

LOCK_HOLDER_SCRIPT = """
import sys
from sensegraph.cypher.store import open_store
from sensegraph.cypher.writer import open_writer
with open_store(sys.argv[1]) as store, open_writer(store):
    print("locked", flush=True)
    sys.stdin.read()
"""
FILE_SIZE_LIMIT_SCRIPT = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
from sensegraph.cli.app import main
main()
"""


def test_write_lock_is_exclusive_per_graph_and_released_on_kill(graph, create_graph_name):
    load(texts=corpora.generate_sentences(20), graph=graph)
    command = [sys.executable, "-c", LOCK_HOLDER_SCRIPT, graph]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as lock_holder:
        assert lock_holder.stdout.readline().strip() == b"locked"
        with pytest.raises(GraphError, match="Another command is writing"):
            prune(2, graph=graph)
        assert load(texts="The cat sat.", graph=create_graph_name()).contexts == 1
        lock_holder.kill()
    assert prune(2, graph=graph).tau == 2


def test_rerun_finishes_a_load_that_failed_on_a_full_disk(graph, create_graph_name, write_file):
    """RLIMIT_FSIZE simulates the full disk."""
    path = write_file(corpora.generate_sentences(3000))
    reference_graph = create_graph_name()
    load(path, graph=reference_graph)
    command = [sys.executable, "-B", "-c", FILE_SIZE_LIMIT_SCRIPT, "load", path, "--graph", graph]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "Free space" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    load(path, graph=graph)
    assert snapshots.read_counts(graph) == snapshots.read_counts(reference_graph)
