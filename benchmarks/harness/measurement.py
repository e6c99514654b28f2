"""Time and memory measurement of child processes, and virtual environments for third-party baselines."""

import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sensegraph.utils.files import get_cache_directory

SENSEGRAPH_EXECUTABLE = Path(sys.executable).parent / "sensegraph"
#: The step from the start of the process to its first progress message.
STARTUP_STEP = "Starting"

_SAMPLE_INTERVAL_SECONDS = 0.1
# `track_progress` logs "DESCRIPTION…" if standard error is not a terminal.
_PROGRESS_SUFFIX = "…\n"


class Measurement(NamedTuple):
    """The cost and standard output of a command.

    `peak_private_bytes` excludes memory-mapped files. `seconds_by_step` maps each progress message to the
    time until the next one.
    """

    seconds: float
    peak_bytes: int
    peak_private_bytes: int
    seconds_by_step: dict[str, float]
    stdout: str

    @property
    def peak_gigabytes(self) -> float:
        return self.peak_bytes / 1e9


def measure_command(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Measurement:
    """Run `command`, with `environment` added to the caller's. Raises CalledProcessError if it fails.

    Peak memory is the sampled resident total of the process tree, or the exact peak of its largest process if
    that is greater. On Linux a child inherits its parent's peak, so the caller must use little memory.
    """
    arguments = [str(argument) for argument in command]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stdout_file:
        start_time = time.perf_counter()
        process = subprocess.Popen(
            arguments,
            stdout=stdout_file,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, **(environment or {})},
        )
        step_starts = [(start_time, STARTUP_STEP)]
        threading.Thread(target=_record_steps, args=(process.stderr, step_starts), daemon=True).start()
        with track_memory(process.pid) as memory_samples:
            _, wait_status, resource_usage = os.wait4(process.pid, 0)
            end_time = time.perf_counter()
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, arguments)
        stdout_file.seek(0)
        stdout = stdout_file.read()
    max_process_bytes = resource_usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    max_resident_bytes, max_private_bytes = map(max, zip(*memory_samples, strict=True))
    return Measurement(
        seconds=end_time - start_time,
        peak_bytes=max(max_process_bytes, max_resident_bytes),
        peak_private_bytes=max_private_bytes,
        seconds_by_step=_sum_step_durations(step_starts, end_time),
        stdout=stdout,
    )


def measure_sensegraph(*arguments: object, environment: Mapping[str, str] | None = None) -> Measurement:
    """Run the installed `sensegraph` program, as by `measure_command`."""
    return measure_command([SENSEGRAPH_EXECUTABLE, *arguments], environment)


def _record_steps(stderr: Iterable[str], step_starts: list[tuple[float, str]]) -> None:
    """Forward `stderr`, and append the time and text of each progress message to `step_starts`."""
    for line in stderr:
        sys.stderr.write(line)
        if line.endswith(_PROGRESS_SUFFIX):
            step_starts.append((time.perf_counter(), line.removesuffix(_PROGRESS_SUFFIX)))


def _sum_step_durations(step_starts: list[tuple[float, str]], exit_time: float) -> dict[str, float]:
    seconds_by_step: defaultdict[str, float] = defaultdict(float)
    for (start_time, step), (end_time, _) in itertools.pairwise([*step_starts, (exit_time, "")]):
        seconds_by_step[step] += end_time - start_time
    return dict(seconds_by_step)


@contextmanager
def track_memory(pid: int) -> Iterator[list[tuple[int, int]]]:
    """Yield a list that receives the process tree's (resident bytes, private bytes) until the block ends."""
    samples = [(0, 0)]
    exit_event = threading.Event()

    def sample_periodically() -> None:
        while not exit_event.wait(_SAMPLE_INTERVAL_SECONDS):
            _sample_memory(pid, samples)

    threading.Thread(target=sample_periodically, daemon=True).start()
    try:
        yield samples
    finally:
        exit_event.set()
        _sample_memory(pid, samples)  # The block may be shorter than one interval.


def _sample_memory(pid: int, samples: list[tuple[int, int]]) -> None:
    with suppress(psutil.Error):  # A process may exit during the sampling.
        root = psutil.Process(pid)
        usages = [process.memory_info() for process in [root, *root.children(recursive=True)]]
        resident_bytes = sum(usage.rss for usage in usages)
        shared_bytes = sum(getattr(usage, "shared", 0) for usage in usages)
        samples.append((resident_bytes, resident_bytes - shared_bytes))


def prepare_baseline_python(name: str, *requirements: str, base_python: str = sys.executable) -> Path:
    """Return the interpreter of a cached virtual environment with `requirements`, creating it if needed."""
    directory = get_cache_directory() / "peers" / name
    python = directory / "bin" / "python"
    manifest_path = directory / "installed.txt"
    expected_manifest = "\n".join(requirements)
    if not (python.exists() and manifest_path.exists() and manifest_path.read_text() == expected_manifest):
        subprocess.run([base_python, "-m", "venv", "--clear", directory], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *requirements], check=True, stdout=sys.stderr
        )
        manifest_path.write_text(expected_manifest)
    return python
