"""Order-preserving parallel maps. The number of pending results is limited, so memory use is bounded."""

import gc
import itertools
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
lazy from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor

lazy import psutil
lazy from loky import ProcessPoolExecutor, cpu_count
lazy from threadpoolctl import threadpool_limits

from sensegraph.errors import InputError, SensegraphError

#: Commands allocate millions of tuples and almost no reference cycles, so the default threshold of 2,000
#: allocations triggers collections that free nothing.
GC_THRESHOLD = 200_000
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise glibc returns each temporary array to the OS, and the next allocation causes page faults.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_PARENT_POLL_INTERVAL_SECONDS = 0.5
_worker_state: dict[str, Callable[[Any], Any]] = {}


def get_core_count() -> int:
    """Return SENSEGRAPH_CORES, or else the number of cores that this process may use."""
    core_count_text = os.environ.get("SENSEGRAPH_CORES", "").strip() or str(cpu_count())
    if not core_count_text.isdecimal() or int(core_count_text) == 0:
        raise InputError(
            f"SENSEGRAPH_CORES is {core_count_text!r}. Set it to a positive integer, or unset it."
        )
    return int(core_count_text)


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield the results in order. This is faster than `map` only if `function` releases the GIL."""
    with threadpool_limits(1), ThreadPoolExecutor(get_core_count()) as pool:
        yield from pool.map(function, items, buffersize=2 * get_core_count())


@contextmanager
def prefetch_items[Item](items: Iterable[Item], buffer_size: int = 4) -> Iterator[Iterator[Item]]:
    """Yield an iterator over `items`, of which a background thread computes up to `buffer_size` ahead."""
    iterator = iter(items)

    def fetch_item(_: object) -> list[Item]:
        return list(itertools.islice(iterator, 1))

    pool = ThreadPoolExecutor(1)
    try:
        results = pool.map(fetch_item, itertools.count(), buffersize=buffer_size)
        yield itertools.chain.from_iterable(itertools.takewhile(bool, results))
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_processes[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], max_serial_items: int = 4
) -> Iterator[Result]:
    """Yield the results in order, from worker processes.

    Up to `max_serial_items` items run in this process, since starting workers would take longer.
    loky's workers, unlike the standard library's, do not import the caller's main module again.
    """
    items = iter(items)
    first_items = list(itertools.islice(items, max_serial_items + 1))
    if len(first_items) <= max_serial_items or get_core_count() == 1:
        yield from map(function, itertools.chain(first_items, items))
        return
    # loky restarts a worker whose memory has grown by 300 MB. That is intended: it bounds tokeniser caches.
    warnings.filterwarnings("ignore", "A worker was restarted", UserWarning, "loky")
    worker_count = get_core_count()
    pool = ProcessPoolExecutor(
        worker_count,
        initializer=_initialize_worker,
        initargs=(os.getpid(), function),
        env=_WORKER_ENVIRONMENT,
    )
    try:
        pending_futures: deque[Future[Result]] = deque()
        for item in itertools.chain(first_items, items):
            with _block_sigint():
                pending_futures.append(pool.submit(_process_item, item))
            if len(pending_futures) > 4 * worker_count:
                yield pending_futures.popleft().result()
        while pending_futures:
            yield pending_futures.popleft().result()
    except BrokenExecutor as error:
        raise SensegraphError(
            f"A worker process died, probably because it ran out of memory (worker count: {worker_count}). "
            "Run the command again with fewer workers, for example with SENSEGRAPH_CORES=1."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _block_sigint() -> Iterator[None]:
    """New workers inherit the signal mask, so they receive no SIGINT before their initialiser ignores it."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker(parent_pid: int, function: Callable[[Any], Any]) -> None:
    """Store `function` once, since its pickle may be large. Only the parent process handles SIGINT."""
    _worker_state["function"] = function
    gc.set_threshold(GC_THRESHOLD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _process_item(item: Any) -> Any:
    return _worker_state["function"](item)


def _exit_with_parent(parent_pid: int) -> None:
    """Poll the parent process itself: on Windows, `os.getppid` does not change when the parent exits."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_POLL_INTERVAL_SECONDS)
    os._exit(1)
