"""Worker processes exit with their parent."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

TIMEOUT_SECONDS = 15
PARENT_SCRIPT = """
import os, time
from sensegraph.utils.parallel import map_in_processes

def block_worker(parent_pid):
    os.getppid = lambda: parent_pid  # As on Windows, where it never changes.
    print(os.getpid(), flush=True)
    time.sleep(120)

list(map_in_processes(block_worker, [os.getpid()], max_serial_items=0))
"""


def is_process_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
@pytest.mark.parametrize("is_parent_reaped", [True, False])
def test_worker_exits_with_parent_even_if_getppid_is_constant(is_parent_reaped):
    command = [sys.executable, "-Pc", PARENT_SCRIPT]
    environment = os.environ | {"SENSEGRAPH_CORES": "2"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        if is_parent_reaped:
            parent.wait()
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while is_process_running(worker) and time.monotonic() < deadline:
            time.sleep(0.1)
        if is_process_running(worker):
            worker.kill()
            pytest.fail(
                f"The worker was still running {TIMEOUT_SECONDS} seconds after its parent was killed."
            )
