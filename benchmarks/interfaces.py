"""The time and peak memory of the commands, the API, Cypher and the explorer, at two sizes.

Usage: python benchmarks/interfaces.py DATA [--scale FACTOR] [--timeout SECONDS] [--print-only]

Writes the section "interfaces" of docs/results/performance.md. It needs the extra `spacy`.
"""

import itertools
import statistics
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from multiprocessing import get_context
from os import getpid
from pathlib import Path
from typing import NamedTuple

from harness.arguments import create_parser
from harness.interface_operations import (
    BUDGET,
    OPERATIONS,
    WORD,
    WORD_COUNTS,
    Call,
    Command,
    Workload,
    write_inputs,
)
from harness.measurement import SENSEGRAPH_EXECUTABLE, measure_command, track_memory
from harness.sections import PERFORMANCE_PAGE, format_table, write_section

import sensegraph

GRAPH = "benchmark-interfaces"
GROWTH_FACTOR = 10
MAX_RUN_COUNT = 25
#: A call is repeated until its runs have taken this long.
MIN_TIMED_SECONDS = 0.3
HEADER = ("Operation", "Interface", "Time", "Time at 10×", "Growth", "Peak MB", "Peak MB at 10×")


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


class CallRunner:
    """Runs calls in a worker process, since a measured command inherits this process's peak memory."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None

    def measure_call(self, index: int, workload: Workload, timeout: float) -> Cost:
        self._executor = self._executor or ProcessPoolExecutor(1, get_context("spawn"))
        with track_memory(self._executor.submit(getpid).result()) as samples:
            seconds = self._executor.submit(time_call, index, workload.graph).result(timeout)
        return Cost(seconds, max(resident_bytes for resident_bytes, _ in samples))

    def stop_worker(self) -> None:
        if self._executor:
            self._executor.kill_workers()
            self._executor = None


def time_call(index: int, graph: str) -> float:
    """Return the median time of `OPERATIONS[index]`, after one run that imports modules and fills caches."""
    operation = OPERATIONS[index]
    assert isinstance(operation, Call)
    function = operation.prepare(graph)
    function()
    durations: list[float] = []
    while len(durations) < MAX_RUN_COUNT and sum(durations) < MIN_TIMED_SECONDS:
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def measure_operation(index: int, workload: Workload, runner: CallRunner, timeout: float) -> Cost:
    operation = OPERATIONS[index]
    if isinstance(operation, Call):
        return runner.measure_call(index, workload, timeout)
    result = measure_command(["timeout", timeout, SENSEGRAPH_EXECUTABLE, *operation.list_arguments(workload)])
    return Cost(result.seconds, result.peak_bytes)


def measure_workload(workload: Workload, deadline: float) -> Iterator[Cost | str]:
    """Yield the cost of each operation, or the reason why it has none. Each interface gets a new worker."""
    runner = CallRunner()
    for _, indices in itertools.groupby(range(len(OPERATIONS)), lambda index: OPERATIONS[index].interface):
        for index in indices:
            if (timeout := deadline - time.monotonic()) <= 0:
                yield "timeout"
                continue
            try:
                cost = measure_operation(index, workload, runner, timeout)
            except Exception:
                traceback.print_exc()
                runner.stop_worker()
                yield "failed" if time.monotonic() < deadline else "timeout"
            else:
                print(f"{OPERATIONS[index].label}: {format_time(cost)}", file=sys.stderr, flush=True)
                yield cost
        runner.stop_worker()


def measure_scale(corpus_path: Path, scale: float, deadline: float) -> list[Cost | str]:
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        run_in_process(write_inputs, corpus_path, Path(directory), scale)
        run_in_process(drop_graphs)
        return list(measure_workload(Workload(GRAPH, round(scale * BUDGET)), deadline))


def run_in_process(function: Callable[..., object], *arguments: object) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        executor.submit(function, *arguments).result()


def drop_graphs() -> None:
    for graph in (GRAPH, f"{GRAPH}-copy"):
        with suppress(sensegraph.GraphError):
            sensegraph.drop(graph=graph)


def format_time(cost: Cost | str) -> str:
    if isinstance(cost, str):
        return cost
    if cost.seconds >= 1:
        return f"{cost.seconds:.1f} s"
    return f"{1000 * cost.seconds:.{2 if cost.seconds < 0.001 else 1 if cost.seconds < 0.01 else 0}f} ms"


def format_row(operation: Command | Call, usual_cost: Cost | str, large_cost: Cost | str) -> list[str]:
    costs = usual_cost, large_cost
    growth = ""
    if isinstance(usual_cost, Cost) and isinstance(large_cost, Cost):
        growth = f"{large_cost.seconds / usual_cost.seconds:.1f}×"
    memory_cells = [f"{cost.peak_bytes / 1e6:,.0f}" if isinstance(cost, Cost) else "" for cost in costs]
    return [operation.label, operation.interface, *map(format_time, costs), growth, *memory_cells]


def build_section(usual_costs: list[Cost | str], large_costs: list[Cost | str], scale: float) -> str:
    interfaces = ["Command", "API", "Cypher", "Page"]
    rows = sorted(
        map(format_row, OPERATIONS, usual_costs, large_costs, strict=True),
        key=lambda row: interfaces.index(row[1]),
    )
    counts = {name: f"{round(scale * count):,}" for name, count in (WORD_COUNTS | {"budget": BUDGET}).items()}
    return f"""## Every interface

From one run of `python benchmarks/interfaces.py DATA`, on a random sample of UN General Debate speeches, on which nothing
was tuned. The usual size is a corpus of {counts["corpus"]} words and a `--budget` of {counts["budget"]} tokens. The tagged
text is other speeches: {counts["short"]} words with the encoder, and {counts["new"]} without. At 10×, all four are ten times
as large, so a growth of 10× is linear. WORD is *{WORD}*, the most frequent noun.

{format_table(HEADER, rows)}

A command is timed once, with its start-up. The other rows are medians in a running process, after one run that fills its
caches, and their memory includes that of the interface's earlier rows. A row without a method uses the default method's
senses. The two later `cluster` rows include replacing the previous senses."""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes")
    parser.add_argument("--timeout", type=float, default=520, help="later rows are reported as timeouts")
    parser.add_argument("--print-only", action="store_true", help="do not modify the docs")
    options = parser.parse_args()
    corpus_path = (options.data_directory / "un-debate" / "corpus.jsonl.gz").absolute()
    deadline = time.monotonic() + options.timeout
    usual_costs, large_costs = (
        measure_scale(corpus_path, factor * options.scale, deadline) for factor in (1, GROWTH_FACTOR)
    )
    markdown = build_section(usual_costs, large_costs, options.scale)
    if options.print_only:
        print(markdown)
    else:
        write_section(PERFORMANCE_PAGE, "interfaces", markdown)
    run_in_process(drop_graphs)
    sys.exit(any(isinstance(cost, str) for cost in [*usual_costs, *large_costs]))


if __name__ == "__main__":
    main()
