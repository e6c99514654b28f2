"""Backup and restore of one graph over Bolt, on any server."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

lazy import neo4j

from sensegraph.cypher.backups.copying import FETCH_SIZE, EntityWriter, Row, batch_rows
from sensegraph.cypher.backups.graph_file import (
    BackupHeader,
    Batch,
    convert_read_errors,
    convert_write_errors,
    read_batches,
    verify_backup,
    write_backup,
)
from sensegraph.cypher.connection import check_server_version
from sensegraph.cypher.metadata import GraphMetadata, read_metadata, require_graph
from sensegraph.cypher.repositories.deletion import delete_staging_graph, get_staging_store
from sensegraph.cypher.store import Store, load_query
from sensegraph.cypher.writer import Writer, lock_graph, open_writer
from sensegraph.errors import InputError, SensegraphError
from sensegraph.utils.progress import track_progress

# The first release that parses the dynamic labels of copying.cypher.
_MIN_RESTORE_SERVER_VERSION = (5, 26)


def dump_graph(store: Store, path: Path) -> None:
    """Write the graph to `path`. It commits nothing, so a graph of an older format is not migrated.

    Reading in the transaction that holds the write lock makes the backup fail if it loses the lock.
    """
    with lock_graph(store, fetch_size=FETCH_SIZE) as transaction:
        require_graph(store)
        [properties] = transaction.run(load_query("metadata.read"), graph=store.graph).value()
        with track_progress("Writing the backup"), convert_write_errors(path):
            write_backup(path, properties, _read_graph(transaction, store.graph))


def restore_graph(store: Store, path: Path, *, overwrite: bool) -> None:
    """Copy the backup into a staging graph, and exchange that with the store's graph in one transaction."""
    header = verify_backup(path)
    check_server_version(store.driver.get_server_info().agent, _MIN_RESTORE_SERVER_VERSION)
    with open_writer(store) as writer:
        if read_metadata(writer).state and not overwrite:
            raise InputError(
                f"Restoring {path} would replace graph {store.graph!r}. Pass --yes (in Python, "
                "overwrite=True) to confirm, or restore into another --graph."
            )
        delete_staging_graph(store)
        try:
            _stage_graph(store, path, header)
            with track_progress("Activating the restored graph"):
                writer.run_transaction(
                    ("graph_backup.exchange_nodes", {"staging_graph": get_staging_store(store).graph}),
                    ("graph_backup.replace_metadata", {"properties": _remove_uid(header.properties)}),
                )
        except Exception:
            with suppress(neo4j.exceptions.GqlError, SensegraphError):  # It would mask the original error.
                writer.run_transaction()  # Waits for an exchange whose commit was not acknowledged.
                delete_staging_graph(store)
            raise
        delete_staging_graph(store)


def _read_graph(transaction: neo4j.Transaction, graph: str) -> Iterator[Batch]:
    for rows in batch_rows(transaction.run(load_query("graph_backup.read_nodes"), graph=graph)):
        yield "nodes", rows
    records = transaction.run(load_query("graph_backup.read_relationships"), graph=graph)
    for rows in batch_rows(chain.from_iterable(record[0] for record in records)):
        yield "relationships", rows


def _stage_graph(store: Store, path: Path, header: BackupHeader) -> None:
    with (
        open_writer(get_staging_store(store)) as writer,
        track_progress("Reading the backup", header.byte_count) as advance_progress,
        convert_read_errors(path),
    ):
        writer.run_transaction(GraphMetadata(writer.graph, state="dropping").build_update_statement())
        entity_writer = _create_entity_writer(writer)
        namespace = uuid.uuid4()
        for (entity_type, rows), byte_count in read_batches(path):
            if entity_type == "nodes":
                for row in rows:
                    _rename_node(row, header.graph, writer.graph, store.graph, namespace)
                entity_writer.create_nodes(rows)
            else:
                entity_writer.create_relationships(rows)
            advance_progress(byte_count)


def _create_entity_writer(writer: Writer) -> EntityWriter:
    return EntityWriter(lambda query_name, rows: writer.run_transaction((query_name, {"rows": rows})))


def _rename_node(row: Row, old_graph: str, staging_graph: str, new_graph: str, namespace: uuid.UUID) -> None:
    """Move the node to `staging_graph`. A uid contains either a JAIST model's version or the graph's name."""
    _, labels, properties = row
    if "Sensegraph" not in labels or "Corpus" in labels:
        raise ValueError(f"a node has the labels {labels}")
    properties["graph"] = staging_graph
    old_version = properties["version"] if "Jaist" in labels else None
    if old_version:  # The original graph may be on the same server, with the same uids.
        properties["version"] = uuid.uuid5(namespace, old_version).hex
    if "JaistModel" in labels:
        properties["name"] = new_graph
    if (uid := properties.get("uid")) is None:
        return
    if old_version and old_version in uid:
        properties["uid"] = uid.replace(old_version, properties["version"])
    else:
        properties["uid"] = uid.removesuffix(old_graph) + staging_graph


def _remove_uid(properties: dict[str, object]) -> dict[str, object]:
    """The uniqueness constraint would reject the original graph's uid, even temporarily."""
    return {name: value for name, value in properties.items() if name != "uid"}
