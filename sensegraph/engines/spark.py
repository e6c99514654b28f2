"""The Apache Spark engine. Executors never connect to Neo4j, so they need no credentials."""

import functools
import operator
import os
import pickle
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil
from scipy import sparse
lazy import pyspark
lazy from py4j.protocol import Py4JError
lazy from pyspark.errors import PySparkException
lazy from pyspark.sql import SparkSession

from sensegraph.analysis.linalg import drop_counts_below
from sensegraph.engines.base import Engine
from sensegraph.errors import InputError, SensegraphError
from sensegraph.loader.counting.cooccurrence import ContextWordSets, count_pairs, split_into_ranges
from sensegraph.utils.extras import require_extra
from sensegraph.utils.java import find_java
from sensegraph.utils.progress import track_progress

_LOOPBACK_ADDRESS = "127.0.0.1"
_WORDS_PER_TASK = 4_000_000
_MAX_ROW_RANGE_COUNT = 256
_MAX_CONCURRENT_JOBS = 4096
_POLL_INTERVAL_SECONDS = 0.25
_REGISTRATION_INTERVAL_SECONDS = 2
_ENVIRONMENT_PREFIXES = ("SPARK_", "PYSPARK_")
_SPARK_SETTINGS = {
    "spark.app.name": "sensegraph",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.rpc.message.maxSize": "2047",
    "spark.driver.maxResultSize": "0",
}
_LOCAL_MASTER_SETTINGS = {
    "spark.driver.host": _LOOPBACK_ADDRESS,
    "spark.driver.bindAddress": _LOOPBACK_ADDRESS,
}
_EXCEPTION_MESSAGE_PATTERN = re.compile(r"\b\w+(?:Error|Exception): (.+)")


class SparkEngine(Engine):
    """Creates a SparkContext at the first job. If a SparkSession is active, it is reused and not stopped."""

    is_remote = True

    def __init__(self, master: str) -> None:
        require_extra("spark", ["pyspark"], "--spark")
        self._master = master
        self._resources = ExitStack()

    def close(self) -> None:
        """Stop the SparkContext if this engine started it, and restore the environment variables."""
        self._resources.close()

    @functools.cached_property
    def _spark_context(self) -> Any:
        if session := SparkSession.getActiveSession():
            if (active_master := session.sparkContext.master) != self._master:
                raise InputError(
                    f"spark={self._master!r} differs from the active SparkSession's master "
                    f"{active_master!r}. Specify that master, or stop the session."
                )
            return session.sparkContext
        find_java()
        self._resources.enter_context(_preserve_environment())
        is_local_master = self._master.startswith("local")
        _set_environment_defaults(is_local_master)
        settings = _SPARK_SETTINGS | (_LOCAL_MASTER_SETTINGS if is_local_master else {})
        with track_progress("Starting Spark"):
            configuration = pyspark.SparkConf().setAll(list(settings.items()))
            spark_context = pyspark.SparkContext(self._master, conf=configuration)
            self._resources.callback(spark_context.stop)
            if self._master.partition("[")[0] != "local":
                _wait_for_executors(spark_context)
        return spark_context

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], max_serial_items: int
    ) -> Iterator[Result]:
        """Run each item as a separate job, so that executors continue while the caller writes to Neo4j."""
        with self._translate_errors():
            spark_context = self._spark_context
            run_task = functools.partial(_run_task, spark_context.broadcast(function))

            def run_job(item: Item) -> Result | SensegraphError:
                return spark_context.parallelize([_serialize_item(item)], 1).map(run_task).collect()[0]

            pool = ThreadPoolExecutor(_MAX_CONCURRENT_JOBS)  # It starts threads on demand.
            self._resources.callback(pool.shutdown, wait=False, cancel_futures=True)
            futures = (pool.submit(run_job, item) for item in items)
            for result in _collect_results(futures, spark_context):
                if isinstance(result, SensegraphError):
                    raise result
                yield result

    def count_pairs(self, context_words: ContextWordSets, min_edge_weight: int) -> sparse.csr_array:
        """Each task counts the pairs in one range of contexts, and only these partial counts are shuffled."""
        if len(context_words.words) == 0:
            return count_pairs(context_words, min_edge_weight)
        with self._translate_errors():
            spark_context = self._spark_context
            task_count = max(spark_context.defaultParallelism, len(context_words.words) // _WORDS_PER_TASK)
            row_ranges = split_into_ranges(context_words.frequencies, min(task_count, _MAX_ROW_RANGE_COUNT))
            partitions = [
                spark_context.parallelize([_serialize_item(partition)], 1)
                for partition in context_words.split_contexts(task_count)
            ]
            counts_by_range = (
                spark_context.union(partitions)
                .flatMap(functools.partial(_count_partition_pairs, row_ranges))
                .reduceByKey(operator.add, len(row_ranges), operator.index)
                .mapValues(lambda counts: drop_counts_below(counts, min_edge_weight))
                .collectAsMap()
            )
        return sparse.vstack([counts_by_range[index] for index in range(len(row_ranges))], "csr")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (Py4JError, PySparkException) as error:
            messages = _EXCEPTION_MESSAGE_PATTERN.findall(str(error))
            root_cause = messages[-1] if messages else str(error).splitlines()[0]
            raise SensegraphError(
                f"Spark failed on master {self._master!r}: {root_cause.rstrip('.')}. Check the master URL, "
                "and that each executor has this version of sensegraph and can read the input files. "
                "Then run the command again."
            ) from error


def _wait_for_executors(spark_context: Any) -> None:
    """Wait until executors stop registering: `defaultParallelism` counts only registered cores.

    A standalone master does not report how many executors to expect.
    """
    # A job blocks until the first executor registers, and requests one under dynamic allocation.
    spark_context.parallelize([], 1).count()
    previous_core_count = 0
    while (core_count := spark_context.defaultParallelism) > previous_core_count:
        previous_core_count = core_count
        time.sleep(_REGISTRATION_INTERVAL_SECONDS)


def _collect_results[Result](futures: Iterator[Future[Result]], spark_context: Any) -> Iterator[Result]:
    """Yield the results of lazily submitted `futures` in order, with two pending for each core.

    The core count is polled, since executors can register at any time.
    """
    pending_futures: deque[Future[Result]] = deque()
    for future in futures:
        pending_futures.append(future)
        while len(pending_futures) >= 2 * spark_context.defaultParallelism:
            if wait([pending_futures[0]], _POLL_INTERVAL_SECONDS).done:
                yield pending_futures.popleft().result()
    while pending_futures:
        yield pending_futures.popleft().result()


@contextmanager
def _preserve_environment() -> Iterator[None]:
    """Restore Spark's environment variables on exit. `_set_environment_defaults` and pyspark modify them."""
    original_variables = {
        name: value for name, value in os.environ.items() if name.startswith(_ENVIRONMENT_PREFIXES)
    }
    try:
        yield
    finally:
        for name in os.environ.keys() - original_variables.keys():
            if name.startswith(_ENVIRONMENT_PREFIXES):
                del os.environ[name]
        os.environ.update(original_variables)


def _set_environment_defaults(is_local_master: bool) -> None:
    """Set the environment variables that Spark reads, unless they are already set."""
    defaults = {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_DRIVER_MEMORY": f"{max(1024, psutil.virtual_memory().total >> 22)}m",
    }
    if is_local_master:
        defaults |= {
            "SPARK_LOCAL_IP": _LOOPBACK_ADDRESS,
            "SPARK_HOME": str(Path(pyspark.__file__).parent),
            "SPARK_SCALA_VERSION": "2.13",
        }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


def _serialize_item(item: object) -> bytes:
    """Pickle and compress `item`. The Spark driver retains task inputs in its heap for retries."""
    return zstd.compress(pickle.dumps(item), level=1)


def _prepare_task_input(serialized_item: bytes) -> Any:
    """Limit this executor process to the one core that Spark allocates to a task, and return the item."""
    os.environ["SENSEGRAPH_CORES"] = "1"
    return pickle.loads(zstd.decompress(serialized_item))


def _run_task(broadcast_function: Any, serialized_item: bytes) -> Any:
    """Return a SensegraphError instead of raising it: Spark would retry, and wrap it in a stack trace."""
    try:
        return broadcast_function.value(_prepare_task_input(serialized_item))
    except SensegraphError as error:
        return error


def _count_partition_pairs(
    row_ranges: list[tuple[int, int]], serialized_partition: bytes
) -> Iterator[tuple[int, sparse.csr_array]]:
    """Yield the index of each of `row_ranges`, with those rows of the partition's co-occurrence matrix."""
    counts = count_pairs(_prepare_task_input(serialized_partition), 1)
    return enumerate(counts[start:stop] for start, stop in row_ranges)
