"""Process control of the managed server. Detecting a running server is fast, and acquires no lock.

A function with the suffix `_locked` must be called inside `lock_server`.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
lazy import shutil

import psutil
lazy import filelock

from sensegraph.cypher.server.home import ServerDirectory, ServerState
from sensegraph.errors import ServerError
from sensegraph.utils.progress import logger, track_progress
lazy from sensegraph.cypher.server.launch import spawn_server

_POLL_INTERVAL_SECONDS = 0.05
# After a failed write, for example to a full disk, Neo4j can wait indefinitely for that transaction to close.
_STOP_TIMEOUT_SECONDS = 20
_MAX_START_ATTEMPTS = 3


def get_running_state(home: ServerDirectory) -> ServerState | None:
    """Return the server's state if it is ready for queries, and otherwise None."""
    state = home.read_state()
    return state if state.pid and _get_server_process(state.pid, home) else None


def ensure_server_running(home: ServerDirectory) -> ServerState:
    """Start the server as a detached process unless it is running. The first start downloads Neo4j."""
    if (state := get_running_state(home)) and not _is_repair_required(home):
        return state
    with lock_server(home):
        repair_server_locked(home)
        return start_server_locked(home)


def stop_managed_server(home: ServerDirectory) -> bool:
    """Stop the server. Return whether it was running."""
    if not home.path.exists():
        return False
    with lock_server(home):
        return stop_server_locked(home)


@contextmanager
def lock_server(home: ServerDirectory) -> Iterator[None]:
    """Block other processes from starting or stopping the server. The OS releases the lock on exit."""
    home.create_directory()
    lock = filelock.FileLock(home.path / "control.lock")
    try:
        lock.acquire(timeout=1)
    except filelock.Timeout:
        logger.info("Waiting for another command that is starting, stopping or backing up the server…")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def start_server_locked(home: ServerDirectory) -> ServerState:
    """Start the server, or wait for the process that an interrupted command has already spawned."""
    if state := get_running_state(home):
        return state
    # Another program can bind a port after it is selected and before Neo4j binds it.
    for _ in range(_MAX_START_ATTEMPTS):
        existing_process = _find_server_process(home)
        pid = existing_process.pid if existing_process else spawn_server(home, _get_main_arguments(home))
        if _wait_until_ready(pid, home):
            state = replace(home.read_state(), pid=pid)
            home.write_state(state)
            return state
        if not existing_process and "already in use" not in _read_console_log(home):
            break
    raise ServerError(
        f"Neo4j did not start: {_extract_root_cause(_read_console_log(home))}\n"
        f"Its log is {home.log_file}. Check that memory and disk space are available. "
        f"{_describe_heap_setting()} Then run the command again."
    )


def stop_server_locked(home: ServerDirectory) -> bool:
    """Terminate the server, and wait until it has exited. Return whether it was running."""
    if not (process := _find_server_process(home)):
        return False
    with suppress(OSError):  # Stopping must succeed on a full disk.
        home.write_state(replace(home.read_state(), pid=None))
    # psutil compares start times before each signal, so a process that reuses the pid is not signalled.
    with track_progress("Stopping Neo4j"), suppress(psutil.NoSuchProcess):
        process.terminate()
        deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
        while _is_process_alive(process):
            if time.monotonic() > deadline:
                process.kill()  # No committed data is lost: the next start replays the transaction log.
            time.sleep(_POLL_INTERVAL_SECONDS)
    return True


def repair_server_locked(home: ServerDirectory) -> None:
    """Roll back an incomplete restore. Stop a server without a password file, so that a start resets it."""
    if _is_repair_required(home):
        stop_server_locked(home)
    if home.rollback_directory.exists():
        shutil.rmtree(home.data_directory, ignore_errors=True)
        home.rollback_directory.rename(home.data_directory)


def _is_repair_required(home: ServerDirectory) -> bool:
    return home.rollback_directory.exists() or not home.password_file.exists()


def _get_main_arguments(home: ServerDirectory) -> list[str]:
    """Return the main class and the home option, which together identify the server process of `home`."""
    return ["org.neo4j.server.Neo4jCommunity", f"--home-dir={home.path}"]


def _get_server_process(pid: int, home: ServerDirectory) -> psutil.Process | None:
    """Return process `pid` if its command line is the server's. After a crash, a pid can be reused."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if set(_get_main_arguments(home)) <= set(process.cmdline()):
            return process
    return None


def _find_server_process(home: ServerDirectory) -> psutil.Process | None:
    """Return the server process, even if it is not ready or its pid was never recorded."""
    return next(filter(None, (_get_server_process(pid, home) for pid in psutil.pids())), None)


def _is_process_alive(process: psutil.Process) -> bool:
    with suppress(psutil.TimeoutExpired, psutil.NoSuchProcess):
        process.wait(timeout=0)  # Reaps a child process.
        return False
    with suppress(psutil.NoSuchProcess):
        # An exiting JVM is a zombie while its other threads still have ports and files open.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


def _wait_until_ready(pid: int, home: ServerDirectory) -> bool:
    """Return false if the process exits first. There is no timeout, since crash recovery can take minutes."""
    with track_progress("Starting Neo4j"), suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while _is_process_alive(process):
            console_log = _read_console_log(home)
            if " Started." in console_log and "shutdown initiated" not in console_log:
                return True
            time.sleep(_POLL_INTERVAL_SECONDS)
    return False


def _read_console_log(home: ServerDirectory) -> str:
    return home.log_file.read_text(errors="replace")


def _extract_root_cause(console_log: str) -> str:
    """Return the root of the Java exception chain in `console_log`, or else its last three lines."""
    lines = [line for line in console_log.strip().splitlines() if not line.startswith("NOTE: Picked up ")]
    causes = [line.removeprefix("Caused by: ") for line in lines if line.startswith("Caused by: ")]
    if causes:
        return causes[-1]
    return " ".join(lines[-3:]) or "the process was killed."


def _describe_heap_setting() -> str:
    """An insufficient heap causes many different errors, and some of them do not mention the heap."""
    if heap_size := os.environ.get("SENSEGRAPH_HEAP"):
        return f"SENSEGRAPH_HEAP is {heap_size!r}: if that is too small or too large, change or unset it."
    return "If Java ran out of heap space, set SENSEGRAPH_HEAP to a size such as 8g."
