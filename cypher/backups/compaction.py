"""Compaction: copying the managed server's live data into a new database.

Neo4j only flags deleted records, so its store files, indexes and transaction log retain their bytes.
`neo4j-admin database copy` is Enterprise only, so the data is copied over Bolt between two temporary servers.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import neo4j

from sensegraph.cypher.backups.copying import FETCH_SIZE, EntityWriter, batch_rows
from sensegraph.cypher.connection import open_driver
from sensegraph.cypher.endpoint import get_managed_endpoint
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.server.control import lock_server, start_server_locked, stop_server_locked
from sensegraph.cypher.server.home import DATABASE, ServerDirectory
from sensegraph.cypher.store import load_query
from sensegraph.errors import ServerError
from sensegraph.utils.progress import track_progress

_SOURCE_DIRECTORY_NAME = "snapshot"
_TARGET_DIRECTORY_NAME = "compacted"


@contextmanager
def compact_database(home: ServerDirectory) -> Iterator[ServerDirectory]:
    """Yield a stopped, temporary server with the live data of `home`, which must be locked and stopped."""
    with _create_temporary_server(home.path / _TARGET_DIRECTORY_NAME) as target:
        # The snapshot's server has different ports and credentials, so no client writes during the copy.
        with _create_temporary_server(home.path / _SOURCE_DIRECTORY_NAME) as source:
            _copy_store_files(home, source)
            with _open_session(source) as source_session, _open_session(target) as target_session:
                _copy_database(source_session, target_session)
        stop_server_locked(target)
        yield target


def remove_temporary_servers(home: ServerDirectory) -> None:
    """Stop and delete the temporary servers of a backup process that was killed."""
    for directory_name in (_SOURCE_DIRECTORY_NAME, _TARGET_DIRECTORY_NAME):
        if (home.path / directory_name).exists():
            with lock_server(home):
                _remove_server(ServerDirectory(home.path / directory_name))


@contextmanager
def _create_temporary_server(path: Path) -> Iterator[ServerDirectory]:
    home = ServerDirectory(path)
    _remove_server(home)  # It remains after a backup process is killed.
    home.create_directory()
    try:
        yield home
    finally:
        _remove_server(home)


def _remove_server(home: ServerDirectory) -> None:
    stop_server_locked(home)
    shutil.rmtree(home.path, ignore_errors=True)


def _copy_store_files(source: ServerDirectory, target: ServerDirectory) -> None:
    try:
        for directory in (Path("databases", DATABASE), Path("transactions", DATABASE)):
            shutil.copytree(source.data_directory / directory, target.data_directory / directory)
    except OSError as error:
        raise ServerError(
            f"Cannot copy the database to {target.path}: {str(error)[:300]}. A backup requires disk space "
            "for two copies of it. Free disk space, or pass --raw (in Python, raw=True) to skip the copies."
        ) from error


@contextmanager
def _open_session(home: ServerDirectory) -> Iterator[neo4j.Session]:
    start_server_locked(home)
    with (
        translate_errors(),
        open_driver(get_managed_endpoint(home)) as driver,
        driver.session(database=DATABASE, fetch_size=FETCH_SIZE) as session,
    ):
        yield session


def _copy_database(source: neo4j.Session, target: neo4j.Session) -> None:
    expected_counts = _count_entities(source)
    with track_progress("Copying live data", sum(expected_counts)) as advance_progress:
        writer = EntityWriter(lambda query_name, rows: list(target.run(load_query(query_name), rows=rows)))
        for rows in batch_rows(source.run(load_query("compaction.read_nodes"))):
            writer.create_nodes(rows)
            advance_progress(len(rows))
        for rows in batch_rows(source.run(load_query("compaction.read_relationships"))):
            writer.create_relationships(rows)
            advance_progress(len(rows))
        _copy_schema(source, target)
    if (actual_counts := _count_entities(target)) != expected_counts:
        raise ServerError(
            f"The copy has (node, relationship) counts {actual_counts}, expected {expected_counts}. "
            "No backup was written. Pass --raw (in Python, raw=True) to dump the store files instead."
        )


def _copy_schema(source: neo4j.Session, target: neo4j.Session) -> None:
    for query_name in ("compaction.read_constraints", "compaction.read_indexes"):
        for statement in source.run(load_query(query_name)).value():
            target.run(statement).consume()
    target.run(load_query("schema.await_indexes")).consume()


def _count_entities(session: neo4j.Session) -> tuple[int, int]:
    node_count, relationship_count = session.run(load_query("compaction.count_entities")).single(strict=True)
    return node_count, relationship_count
