"""Backup and restore of the managed server's database, in the format of `neo4j-admin database dump`."""

import os
import shutil
import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from sensegraph.cypher.backups.compaction import compact_database
from sensegraph.cypher.backups.graph_file import convert_write_errors
from sensegraph.cypher.connection import open_driver
from sensegraph.cypher.endpoint import get_managed_endpoint
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.server.control import (
    ensure_server_running,
    lock_server,
    repair_server_locked,
    start_server_locked,
    stop_server_locked,
)
from sensegraph.cypher.server.home import DATABASE, ServerDirectory, write_private_file
from sensegraph.cypher.server.java import NEO4J_JVM_FLAGS, prepare_neo4j_environment
from sensegraph.cypher.store import load_query
from sensegraph.errors import InputError, ServerError
from sensegraph.utils.files import write_atomically
from sensegraph.utils.java import find_java
from sensegraph.utils.progress import track_progress

_MAX_STDERR_CHARS = 300


def dump_database(home: ServerDirectory, path: Path, *, raw: bool = False) -> None:
    """Write the database to `path`. Community edition dumps only offline, so a running server is restarted.

    If `raw` is true, the store files are dumped without compaction, including the bytes of deleted records.
    """
    if not home.has_data():
        raise ServerError(
            f"There is no database to back up in {home.path}. Load a corpus, or check SENSEGRAPH_HOME."
        )
    with write_atomically(path) as temporary_path, lock_server(home):
        temporary_path.chmod(0o600)
        repair_server_locked(home)
        was_running = stop_server_locked(home)
        with convert_write_errors(path), nullcontext(home) if raw else compact_database(home) as source_home:
            _write_dump(source_home, temporary_path)
    if was_running:
        ensure_server_running(home)


def _write_dump(home: ServerDirectory, dump_path: Path) -> None:
    def run_dump_command() -> str | None:
        with track_progress("Writing the backup"), dump_path.open("wb") as dump_file:
            error_message = _run_admin_tool(home.path, "dump", "--to-stdout", output_file=dump_file)
            dump_file.flush()
            os.fsync(dump_file.fileno())
        return error_message

    if run_dump_command() is None:
        return
    # After a crash, neo4j-admin rejects the database until a server start has replayed the transaction log.
    start_server_locked(home)
    stop_server_locked(home)
    if (error_message := run_dump_command()) is not None:
        raise ServerError(f"Neo4j could not write the backup: {error_message}. See {home.path / 'logs'}.")


def restore_database(home: ServerDirectory, path: Path, *, overwrite: bool) -> None:
    """Replace the database with the dump at `path`, and leave the server running.

    The previous data is deleted only after the server has opened the restored database.
    """
    if not path.is_file():
        raise InputError(f"Cannot restore {path}: there is no such file.")
    with lock_server(home):
        repair_server_locked(home)
        if home.has_data() and not overwrite:
            raise InputError(
                f"Restoring {path} would replace every graph in {home.path}. Pass --yes (in Python, "
                "overwrite=True) to confirm, or restore into another SENSEGRAPH_HOME."
            )
        staging_directory = home.path / "restoring"
        shutil.rmtree(staging_directory, ignore_errors=True)
        try:
            _extract_dump(path, staging_directory)
            _replace_data_directory(home, staging_directory / "data", path)
        finally:
            repair_server_locked(home)
            shutil.rmtree(staging_directory, ignore_errors=True)


def _extract_dump(dump_path: Path, staging_directory: Path) -> None:
    write_private_file(staging_directory / "conf" / "neo4j.conf", "db.tx_log.preallocate=false\n")
    with track_progress("Reading the backup"), dump_path.open("rb") as dump_file:
        error_message = _run_admin_tool(staging_directory, "load", "--from-stdin", input_file=dump_file)
    if error_message is not None:
        raise InputError(
            f"Cannot restore {dump_path}: {error_message}. Check that it is a complete file from "
            "`sensegraph db backup` and that there is free disk space. Nothing was changed."
        )


def _replace_data_directory(home: ServerDirectory, staged_data_directory: Path, dump_path: Path) -> None:
    """While `home.rollback_directory` exists, the restore is incomplete and any command rolls it back."""
    stop_server_locked(home)
    home.data_directory.mkdir(exist_ok=True)
    home.data_directory.rename(home.rollback_directory)
    staged_data_directory.rename(home.data_directory)
    start_server_locked(home)
    _check_database_online(home, dump_path)
    home.rollback_directory.rename(staged_data_directory)  # Commits the restore atomically.


def _check_database_online(home: ServerDirectory, dump_path: Path) -> None:
    """Neo4j starts even if it cannot open the database, for example one with a newer store format."""
    try:
        with open_driver(get_managed_endpoint(home)) as driver, translate_errors():
            driver.execute_query(load_query("compaction.count_entities"), database_=DATABASE)
    except ServerError as error:
        raise InputError(
            f"Cannot restore {dump_path}: Neo4j could not open the database in it. It may be from a newer "
            f"version or from Enterprise edition; see {home.path / 'logs'}. Nothing was changed."
        ) from error


def _run_admin_tool(
    neo4j_home: Path,
    subcommand: str,
    option: str,
    *,
    input_file: BinaryIO | None = None,
    output_file: BinaryIO | None = None,
) -> str | None:
    """Run `neo4j-admin database` in `neo4j_home`. Return the error message, or None on success."""
    # By default the JVM writes warnings to standard output, where they would corrupt a dump.
    jvm_flags = [*NEO4J_JVM_FLAGS, "-Xlog:disable", "-XX:+DisplayVMOutputToStderr"]
    arguments = ["org.neo4j.cli.AdminTool", "database", subcommand, option, DATABASE]
    home_variables = {"NEO4J_HOME": str(neo4j_home), "NEO4J_CONF": str(neo4j_home / "conf")}
    with tempfile.TemporaryFile("w+", errors="replace") as stderr_file:
        with subprocess.Popen(
            [find_java().executable, *jvm_flags, *arguments],
            cwd=neo4j_home,
            env=prepare_neo4j_environment() | home_variables,
            stdin=input_file or subprocess.DEVNULL,
            stdout=subprocess.PIPE if output_file else subprocess.DEVNULL,
            stderr=stderr_file,
            umask=0o077,
        ) as process:
            if process.stdout and output_file:
                # Python writes the file, because Java's System.out suppresses errors such as a full disk.
                shutil.copyfileobj(process.stdout, output_file)
        stderr_file.seek(0)
        return None if process.returncode == 0 else _extract_error_message(stderr_file.read())


def _extract_error_message(stderr: str) -> str:
    failure_lines = [line for line in stderr.splitlines() if "fail" in line.lower()]
    message = failure_lines[0] if failure_lines else stderr[-_MAX_STDERR_CHARS:]
    return message.strip(" .\n") or "neo4j-admin was killed"
