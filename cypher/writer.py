"""Exclusive write access to a graph, with exactly-once transactions."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

lazy import neo4j

from sensegraph.cypher.metadata import FORMAT, read_metadata
from sensegraph.cypher.store import Store, load_query
from sensegraph.errors import GraphError

#: A query's name and its parameters.
type Statement = tuple[str, dict[str, Any]]

# Just after a server start, one attempt can time out although the lock is free.
_LOCK_ATTEMPT_COUNT = 2
_LOCK_TIMEOUT_SECONDS = 3
_LOCK_TIMEOUT_CODES = ("TimedOut", "LockClientStopped", "Terminated")
_NO_TIMEOUT = 0


class _BatchList(list[Any]):
    """The driver calls `repr` on all parameters even if its log is off, which is slower than packing them."""

    def __repr__(self) -> str:
        return f"<{len(self)} items>"


class _BatchBytes(bytes):
    def __repr__(self) -> str:
        return f"<{len(self)} bytes>"


_BATCH_TYPES: dict[type, type] = {list: _BatchList, tuple: _BatchList, bytes: _BatchBytes}


def _wrap_batches(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _BATCH_TYPES[type(value)](value) if type(value) in _BATCH_TYPES else value
        for name, value in parameters.items()
    }


@dataclass
class Writer(Store):
    """Each transaction commits an increasing sequence number, so a retry of a committed one is a no-op."""

    writer_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    sequence_number: int = 0

    def run_transaction(self, *statements: Statement) -> list[Any]:
        """Run `statements` in one transaction, and return the records of the last."""
        self.sequence_number += 1
        records: list[Any] = []

        def run_statements(transaction: neo4j.ManagedTransaction) -> None:
            previous_state = transaction.run(
                load_query("writer.advance_sequence"), graph=self.graph, sequence_number=self.sequence_number
            ).single()
            if previous_state is None or previous_state["writer_id"] != self.writer_id:
                raise GraphError(
                    f"Another command acquired the write lock of graph {self.graph!r}. Run this one again."
                )
            if previous_state["sequence_number"] < self.sequence_number:
                for query_name, parameters in statements:
                    records[:] = transaction.run(
                        load_query(query_name), _wrap_batches(parameters), graph=self.graph
                    )

        self._execute_write(run_statements)
        return records

    def delete_in_batches(self, query_name: str, batch_size: int, /, **parameters: Any) -> None:
        """Repeat a query that deletes up to `$limit` entities and returns their count, until none remain."""
        while self.run_transaction((query_name, parameters | {"limit": batch_size}))[0][0] == batch_size:
            pass

    def _run_idempotent_query(self, query: str) -> None:
        parameters = {"graph": self.graph, "writer_id": self.writer_id, "format": FORMAT}
        self._execute_write(lambda transaction: transaction.run(query, parameters).consume())

    def _execute_write(self, transaction_function: Callable[[neo4j.ManagedTransaction], object]) -> None:
        """Retry once after an unacknowledged commit or a failed liveness check, as the driver does not."""
        with (
            suppress(neo4j.exceptions.IncompleteCommit, neo4j.exceptions.ConnectionAcquisitionTimeoutError),
            self.open_session() as session,
        ):
            session.execute_write(transaction_function)
            return
        with self.open_session() as session:
            session.execute_write(transaction_function)


@contextmanager
def open_writer(store: Store, should_wait: Callable[[], bool] = lambda: False) -> Iterator[Writer]:
    """Acquire the graph's write lock, and create its Corpus node if necessary.

    While another command holds the lock, attempts continue for as long as `should_wait` returns True.
    The server releases the lock if this process exits.
    """
    read_metadata(store)  # Rejects a newer format before the first write.
    writer = Writer(store.driver, store.database, store.graph)
    _ensure_schema(writer)
    with lock_graph(store, should_wait):
        writer._run_idempotent_query(load_query("writer.register_writer"))
        try:
            yield writer
        except Exception:
            with suppress(neo4j.exceptions.GqlError):  # A second error would mask the original one.
                writer._run_idempotent_query(load_query("writer.unregister_writer"))
            raise
        writer._run_idempotent_query(load_query("writer.unregister_writer"))


def _ensure_schema(writer: Writer) -> None:
    create_queries = load_query("schema.create_indexes").split(";")
    if writer.read_records("schema.count_indexes")[0]["index_count"] >= len(create_queries):
        return
    for query in [*create_queries, load_query("schema.await_indexes")]:
        try:
            writer._run_idempotent_query(query)
        except neo4j.exceptions.ClientError as error:
            # On a new server, two commands may create the same index concurrently.
            if "AlreadyExists" not in (error.code or ""):
                raise


@contextmanager
def lock_graph(
    store: Store, should_wait: Callable[[], bool] = lambda: False, **session_settings: Any
) -> Iterator[neo4j.Transaction]:
    """Exclude other writers, and yield the transaction that holds the lock. It is never committed."""
    session = store.open_session(**session_settings)
    try:
        while not any(_is_lock_available(store) for _ in range(_LOCK_ATTEMPT_COUNT)):
            if not should_wait():
                raise GraphError(
                    f"Another command is writing to graph {store.graph!r}. Retry after it has finished."
                )
        lock_transaction = session.begin_transaction(timeout=_NO_TIMEOUT)
        lock_transaction.run(load_query("writer.acquire_lock"), graph=store.graph).consume()
        yield lock_transaction
    finally:
        with suppress(neo4j.exceptions.GqlError):
            session.close()  # Rolls back the transaction, which releases the lock.


def _is_lock_available(store: Store) -> bool:
    """Probe in a separate transaction: a timeout applies to a whole transaction, not to a lock wait."""
    try:
        with (
            store.open_session() as session,
            session.begin_transaction(timeout=_LOCK_TIMEOUT_SECONDS) as transaction,
        ):
            transaction.run(load_query("writer.acquire_lock"), graph=store.graph).consume()
            transaction.rollback()
    except neo4j.exceptions.Neo4jError as error:
        if any(code in (error.code or "") for code in _LOCK_TIMEOUT_CODES):
            return False
        raise
    return True
