"""Configuration and spawning of the managed server's process."""

import hashlib
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from string import Template

from sensegraph.cypher.server.browser_settings import build_login_commands
from sensegraph.cypher.server.home import HOST, USERNAME, ServerDirectory, ServerState, write_private_file
from sensegraph.cypher.server.java import NEO4J_JVM_FLAGS, prepare_neo4j_environment
from sensegraph.errors import InputError
from sensegraph.utils.java import find_java

_HASH_ITERATION_COUNT = 1024

# Windows ignores `start_new_session`. Without these flags, Ctrl-C or closing the console stops the server.
if sys.platform == "win32":
    _CREATION_FLAGS = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _CREATION_FLAGS = 0


def spawn_server(home: ServerDirectory, main_arguments: list[str]) -> int:
    """Start Neo4j, detached from the terminal, and return its pid without waiting until it is ready.

    `main_arguments` is the Java main class, followed by its first arguments.
    """
    java = find_java()
    heap_mib, page_cache_mib = compute_memory_limits(java.system_memory_bytes)
    environment = prepare_neo4j_environment()
    _set_password(home)
    _write_configuration(home, page_cache_mib)
    # A fixed-size young generation avoids the collections of a growing heap, and limits idle memory.
    heap_flags = [f"-Xmx{heap_mib}m", f"-Xmn{min(heap_mib // 4, 512)}m"]
    server_options = [f"--config-dir={home.path / 'conf'}", "--console-mode"]
    with home.log_file.open("wb") as log_file:
        process = subprocess.Popen(
            [java.executable, *heap_flags, *NEO4J_JVM_FLAGS, *main_arguments, *server_options],
            cwd=home.path,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
            start_new_session=True,
            creationflags=_CREATION_FLAGS,
            umask=0o077,
        )
    process.returncode = 0  # Suppresses Popen's ResourceWarning about a process that is still running.
    return process.pid


def compute_memory_limits(system_memory_bytes: int) -> tuple[int, int]:
    """Return the maximum heap size and the page cache size, in MiB.

    Most memory is reserved for the Python processes, which count and cluster while the server writes.
    """
    system_memory_mib = system_memory_bytes >> 20
    heap_mib = min(max(system_memory_mib // 4, 512), 8192)
    if heap_setting := os.environ.get("SENSEGRAPH_HEAP"):
        if not (match := re.fullmatch(r"([1-9]\d*)([mg])b?", heap_setting.lower())):
            raise InputError(
                f"SENSEGRAPH_HEAP is {heap_setting!r}, which is not a valid size. "
                "Use a value such as 800m or 12g."
            )
        heap_mib = int(match[1]) * (1024 if match[2] == "g" else 1)
    return heap_mib, min(max(system_memory_mib // 8, 64), 8192)


def _write_configuration(home: ServerDirectory, page_cache_mib: int) -> None:
    """Select the ports, and write neo4j.conf and the state file."""
    previous_state = home.read_state()
    bolt_port, http_port = _find_free_ports(previous_state.bolt_port, previous_state.http_port)
    configuration = Template(Path(__file__).with_name("neo4j.conf").read_text()).substitute(
        bolt_port=bolt_port,
        http_port=http_port,
        page_cache_mib=page_cache_mib,
        login_commands=build_login_commands(),
    )
    write_private_file(home.path / "conf" / "neo4j.conf", configuration)
    home.write_state(ServerState(bolt_port, http_port))


def _find_free_ports(*preferred_ports: int) -> list[int]:
    """Return each of `preferred_ports` if it is free, and otherwise an ephemeral port."""
    ports = []
    with ExitStack() as open_sockets:
        for port in preferred_ports:
            try:
                listener = socket.create_server((HOST, port))
            except OSError:
                listener = socket.create_server((HOST, 0))
            ports.append(open_sockets.enter_context(listener).getsockname()[1])
    return ports


def _set_password(home: ServerDirectory) -> None:
    """Write auth.ini, from which a new system database reads its initial password.

    `neo4j-admin dbms set-initial-password` writes the same salted hash, but requires a second JVM and takes
    the password as an argument, which is visible to other users. The hash format is internal to Neo4j.
    Reimplementing it is safe only because manifest.txt pins every jar by checksum: the format can change
    only with that file, and then every test that logs in to a new server fails.
    """
    if not home.password_file.exists():
        # The system database stores only the accounts, which are inaccessible without the password.
        for directory_name in ("databases", "transactions"):
            shutil.rmtree(home.data_directory / directory_name / "system", ignore_errors=True)
        write_private_file(home.password_file, secrets.token_hex(16))
    salt = secrets.token_bytes(32)
    digest = salt + home.read_password().encode()
    for _ in range(_HASH_ITERATION_COUNT):
        digest = hashlib.sha256(digest).digest()
    credentials = f"{USERNAME}:SHA-256,{digest.hex().upper()},{salt.hex().upper()},{_HASH_ITERATION_COUNT}:\n"
    write_private_file(home.data_directory / "dbms" / "auth.ini", credentials)
