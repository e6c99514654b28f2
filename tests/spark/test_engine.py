"""The Spark engine's concurrency, and its effect on the calling process."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from sensegraph.engines import spark
from sensegraph.engines.factory import open_engine

pytest.importorskip("pyspark")

CORE_COUNT = 5
TIMEOUT_SECONDS = 45
BARRIER_SCRIPT = f"""
import pathlib, sys, time
marker_path = pathlib.Path(sys.argv[1])
marker_path.touch()
deadline = time.monotonic() + {TIMEOUT_SECONDS}
while len(list(marker_path.parent.iterdir())) < {CORE_COUNT}:
    assert time.monotonic() < deadline, "Too few tasks ran concurrently."
    time.sleep(0.1)
"""


@pytest.mark.slow
def test_first_map_uses_all_executor_cores(tmp_path, monkeypatch):
    marker_directory = tmp_path / "markers"
    marker_directory.mkdir()
    monkeypatch.chdir(tmp_path)
    commands = [
        [sys.executable, "-c", BARRIER_SCRIPT, marker_directory / str(index)] for index in range(CORE_COUNT)
    ]
    with open_engine(f"local-cluster[1,{CORE_COUNT},1024]") as engine:
        assert engine._spark_context.defaultParallelism == CORE_COUNT
        assert list(engine.map(subprocess.call, commands, max_serial_items=0)) == [0] * CORE_COUNT


def test_more_jobs_are_submitted_when_executors_register_late():
    spark_context = SimpleNamespace(defaultParallelism=1)
    barrier = threading.Barrier(8, timeout=TIMEOUT_SECONDS)

    def run_job(index):
        barrier.wait()
        return index

    threading.Timer(0.1, setattr, (spark_context, "defaultParallelism", 4)).start()
    with ThreadPoolExecutor(8) as pool:
        futures = (pool.submit(run_job, index) for index in range(8))
        assert list(spark._collect_results(futures, spark_context)) == list(range(8))


@pytest.mark.slow
def test_environment_variables_are_restored(monkeypatch):
    def get_spark_variables():
        return {name: value for name, value in os.environ.items() if "SPARK" in name}

    monkeypatch.delenv("SPARK_DRIVER_MEMORY", raising=False)
    monkeypatch.setenv("SPARK_BUFFER_SIZE", "1234")
    expected = get_spark_variables()
    with open_engine("local[1]") as engine:
        assert list(engine.map(abs, [-1], max_serial_items=0)) == [1]
    assert get_spark_variables() == expected
