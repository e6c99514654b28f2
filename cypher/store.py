"""Read access to one named graph on a server, and loading of named queries."""

import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

lazy import neo4j

from sensegraph.cypher.connection import check_server_version, open_driver
from sensegraph.cypher.endpoint import resolve_endpoint
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.cypher.py2neo_graph import get_py2neo_endpoint, is_py2neo_object
from sensegraph.errors import InputError

MAX_GRAPH_NAME_LENGTH = 200
# After this many acquisition timeouts, all pooled connections have exceeded their lifetime.
_ACQUISITION_RETRY_COUNT = 4


@cache
def load_query(query_name: str) -> str:
    """Return the query "FILE.SECTION": the text under "// == SECTION" in queries/FILE.cypher."""
    file_stem, section_name = query_name.split(".")
    text = (Path(__file__).parent / "queries" / f"{file_stem}.cypher").read_text("utf-8")
    sections = re.split(r"^// == (\w+)\n", text, flags=re.MULTILINE)
    return sections[sections.index(section_name) + 1].strip().removesuffix(";")


# A type alias is evaluated lazily, so worker processes that import this module do not import the driver.
type _Driver = neo4j.Driver


@dataclass
class Store:
    """A thread-safe handle to one graph. Every query receives the graph's name as `$graph`."""

    driver: _Driver
    database: str | None
    graph: str

    def open_session(self, **settings: Any) -> neo4j.Session:
        # Shared bookmarks give read-your-writes consistency on a cluster.
        bookmark_manager = self.driver.execute_query_bookmark_manager
        return self.driver.session(database=self.database, bookmark_manager=bookmark_manager, **settings)

    def read_records(self, query_name: str, /, **parameters: Any) -> list[Any]:
        """Run `query_name` in a managed read transaction, which the driver retries."""
        # A liveness check that times out discards its connection, and the driver does not retry.
        for _ in range(_ACQUISITION_RETRY_COUNT):
            with suppress(neo4j.exceptions.ConnectionAcquisitionTimeoutError):
                return self._execute_read(load_query(query_name), parameters)
        return self._execute_read(load_query(query_name), parameters)

    def _execute_read(self, query: str, parameters: dict[str, Any]) -> list[Any]:
        records: list[Any] = []

        def collect_records(result: neo4j.Result) -> None:
            records[:] = result
            # This also checks a driver that the caller supplied, without a round trip.
            check_server_version(result.consume().server.agent)

        # All records have arrived before the commit, so its outcome is irrelevant.
        with suppress(neo4j.exceptions.IncompleteCommit):
            # Unlike Session.execute_read, this pipelines BEGIN with the query.
            self.driver.execute_query(
                query,
                parameters | {"graph": self.graph},
                routing_=neo4j.RoutingControl.READ,
                database_=self.database,
                result_transformer_=collect_records,
            )
        return records

    def stream_records(self, query_name: str, batch_size: int, /, **parameters: Any) -> Iterator[Any]:
        """Run a query that unwinds the last of `parameters`, once per `batch_size` items of that list.

        A batch's records are yielded after its transaction has ended, so a retry yields no duplicate.
        """
        list_name, items = parameters.popitem()
        for batch in itertools.batched(items, batch_size, strict=False):
            yield from self.read_records(query_name, **parameters, **{list_name: batch})


@contextmanager
def open_store(graph: str, driver: neo4j.Driver | None = None) -> Iterator[Store]:
    """Yield a Store that uses `driver` without closing it, or a new connection if `driver` is None.

    `driver` may also be a py2neo Graph, whose endpoint is then used for a new connection.
    """
    if not 0 < len(graph) <= MAX_GRAPH_NAME_LENGTH or not graph.isprintable():
        raise InputError(
            f"graph={graph!r} cannot name a graph. Use 1 to {MAX_GRAPH_NAME_LENGTH} printable characters."
        )
    with translate_errors(), ExitStack() as stack:
        if driver is None or is_py2neo_object(driver):
            endpoint = resolve_endpoint() if driver is None else get_py2neo_endpoint(driver)
            yield Store(stack.enter_context(open_driver(endpoint)), endpoint.database, graph)
        else:
            yield Store(driver, None, graph)
