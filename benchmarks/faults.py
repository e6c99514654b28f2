"""Injects faults into `load` and `cluster` at seeded points, and checks that each rerun recovers.

Usage: python benchmarks/faults.py [--points 20] [--seed 0] [--home DIRECTORY]

Starts a separate server in a temporary directory, or uses and kills the disposable server of --home.
An injection point is one of a command's write transactions and a delay after its start, so faults occur
before, during and after commits. Each rerun must give the words, weights, senses and labels of an
uninterrupted run. The exit status is the number of failed points.
"""

import functools
import itertools
import logging
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from harness.arguments import create_parser

import sensegraph
from sensegraph.cypher.server.control import stop_managed_server
from sensegraph.cypher.server.home import ServerDirectory
from sensegraph.cypher.writer import Statement, Writer
lazy from sensegraph.cli import app

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support import corpora, snapshots

EXPECTED_STATUS_BY_FAULT = {"kill command": -signal.SIGKILL, "kill server": 1, "Ctrl-C": 130}
MAX_DELAY_SECONDS = 0.03
COMMAND_TIMEOUT_SECONDS = 300
#: The first argument with which this script runs itself as the interrupted command.
CHILD_FLAG = "--inject"
REFERENCE_GRAPH = "reference"


class Step(NamedTuple):
    """A command's arguments, the equivalent API function, and the corpus file's content when either runs."""

    arguments: list[str]
    function: Callable[..., object]
    corpus_text: str


class Injection(NamedTuple):
    """`fault` occurs `delay_seconds` after the start of the write transaction `transaction_index`."""

    fault: str
    transaction_index: int
    delay_seconds: float


def create_steps(corpus_path: Path) -> list[Step]:
    """Return a load, a clustering, an incremental load of the extended file, and two more clusterings."""
    full_text = " ".join(corpora.generate_sentences(900))
    initial_text = full_text[:9000]
    load_arguments = ["load", str(corpus_path), "--vocabulary", "50"]
    load_corpus = functools.partial(sensegraph.load, corpus_path, vocabulary=50)
    cluster_neighbourhoods = functools.partial(sensegraph.cluster, method="neighbourhoods")
    cluster_links = functools.partial(sensegraph.cluster, method="links")
    return [
        Step(load_arguments, load_corpus, initial_text),
        Step(["cluster", "--method", "neighbourhoods"], cluster_neighbourhoods, initial_text),
        Step(load_arguments, load_corpus, full_text),
        Step(["cluster", "--method", "neighbourhoods"], cluster_neighbourhoods, full_text),
        Step(["cluster", "--method", "links"], cluster_links, full_text),
    ]


@contextmanager
def install_transaction_hook(hook: Callable[[], object]) -> Iterator[None]:
    """Call `hook` before each write transaction."""
    run_transaction = Writer.run_transaction

    def run_after_hook(writer: Writer, *statements: Statement) -> list[Any]:
        hook()
        return run_transaction(writer, *statements)

    with mock.patch.object(Writer, "run_transaction", run_after_hook):
        yield


def run_program_with_fault(injection: Injection, arguments: list[str]) -> None:
    """Run `sensegraph` in this process, and signal this process or its server as `injection` specifies."""
    pid = os.getpid()
    if injection.fault == "kill server":
        server_state = ServerDirectory().read_state()
        assert server_state is not None
        pid = server_state.pid
    signal_number = signal.SIGINT if injection.fault == "Ctrl-C" else signal.SIGKILL
    timer = threading.Timer(injection.delay_seconds, os.kill, (pid, signal_number))
    transaction_indices = itertools.count()

    def trigger_fault() -> None:
        transaction_index = next(transaction_indices)
        if transaction_index == injection.transaction_index:
            timer.start()
        elif transaction_index == injection.transaction_index + 1:
            timer.join()  # On a fast machine, the command could otherwise finish before the signal.

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores SIGINT by default.
    sys.argv = ["sensegraph", *arguments]
    with install_transaction_hook(trigger_fault):
        app.main()


def run_step(step: Step, corpus_path: Path, graph: str) -> int:
    """Run `step` without a fault, and return its number of write transactions."""
    corpus_path.write_text(step.corpus_text)
    transaction_counter = itertools.count()
    with install_transaction_hook(transaction_counter.__next__):
        step.function(graph=graph)
    return next(transaction_counter)


def run_step_with_fault(step: Step, corpus_path: Path, graph: str, injection: Injection) -> str | None:
    """Run `step` in a child process. Return an error message if it did not exit as its fault requires."""
    corpus_path.write_text(step.corpus_text)
    command = [sys.executable, __file__, CHILD_FLAG, *map(str, injection), *step.arguments, "--graph", graph]
    result = subprocess.run(command, capture_output=True, text=True, timeout=COMMAND_TIMEOUT_SECONDS)
    expected_status = EXPECTED_STATUS_BY_FAULT[injection.fault]
    if result.returncode != expected_status or "Traceback" in result.stderr:
        return (
            f"exit status {result.returncode}, expected {expected_status} and no traceback:\n{result.stderr}"
        )
    return None


def read_snapshot(graph: str) -> tuple[object, ...]:
    return snapshots.read_counts(graph), snapshots.read_senses(graph), snapshots.count_nodes(graph)


def run_injection_points(corpus_path: Path, point_count: int, rng: random.Random) -> int:
    """Cycle through the steps and the faults, and return the number of failed points."""
    steps = create_steps(corpus_path)[:point_count]
    references = [
        (run_step(step, corpus_path, REFERENCE_GRAPH), read_snapshot(REFERENCE_GRAPH)) for step in steps
    ]
    faults = itertools.cycle(EXPECTED_STATUS_BY_FAULT)
    failure_count = 0
    for point_index in range(point_count):
        round_index, step_index = divmod(point_index, len(steps))
        graph = f"round-{round_index}"
        step = steps[step_index]
        transaction_count, expected_snapshot = references[step_index]
        injection = Injection(
            next(faults), rng.randrange(transaction_count - 1), rng.uniform(0, MAX_DELAY_SECONDS)
        )
        error_message = run_step_with_fault(step, corpus_path, graph, injection)
        run_step(step, corpus_path, graph)
        if not error_message and read_snapshot(graph) != expected_snapshot:
            error_message = f"graph {graph!r} differs from graph {REFERENCE_GRAPH!r}"
        if error_message:
            failure_count += 1
        print(
            f"{point_index + 1:2} {injection.fault:13} {step.arguments[0]:8} "
            f"transaction {injection.transaction_index + 1:2} of {transaction_count:2} "
            f"+ {injection.delay_seconds * 1000:2.0f} ms  {error_message or 'identical'}",
            flush=True,
        )
    print(f"{point_count - failure_count} of {point_count} reruns gave the graph of an uninterrupted run.")
    return failure_count


def main() -> None:
    if sys.argv[1:2] == [CHILD_FLAG]:
        fault, transaction_index, delay_seconds, *arguments = sys.argv[2:]
        run_program_with_fault(Injection(fault, int(transaction_index), float(delay_seconds)), arguments)
        return
    parser = create_parser(__doc__, requires_data=False)
    parser.add_argument("--points", dest="point_count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--home", dest="home_directory", help="a disposable home, whose server is killed")
    options = parser.parse_args()
    logging.getLogger("sensegraph").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="sensegraph-faults-") as temporary_directory:
        os.environ.pop("NEO4J_URI", None)
        os.environ["SENSEGRAPH_HOME"] = options.home_directory or temporary_directory
        corpus_path = Path(temporary_directory, "corpus.txt")
        try:
            sys.exit(run_injection_points(corpus_path, options.point_count, random.Random(options.seed)))
        finally:
            if not options.home_directory:
                stop_managed_server(ServerDirectory())


if __name__ == "__main__":
    main()
