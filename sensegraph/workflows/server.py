"""Start, stop, inspect, back up and restore the Neo4j server."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import overload

lazy import neo4j

from sensegraph.cypher.connection import open_driver
from sensegraph.cypher.endpoint import Endpoint, get_external_endpoint, get_managed_endpoint
from sensegraph.cypher.server.control import ensure_server_running, get_running_state, stop_managed_server
from sensegraph.cypher.server.home import ServerDirectory
from sensegraph.errors import InputError, ServerError
from sensegraph.utils.files import PathLike
from sensegraph.utils.progress import logger
lazy from sensegraph.cypher.backups.compaction import remove_temporary_servers
lazy from sensegraph.cypher.backups.database import dump_database, restore_database
lazy from sensegraph.cypher.backups.graph import dump_graph, restore_graph
lazy from sensegraph.cypher.backups.graph_file import is_graph_backup, verify_backup
lazy from sensegraph.cypher.metadata import read_metadata
lazy from sensegraph.cypher.store import open_store
lazy from sensegraph.workflows.graphs import GraphSummary, summarize_graph


@dataclass(frozen=True)
class ServerStatus:
    """The state and connection details of a server. `browser` is the URL of Neo4j Browser.

    `managed` is false for the external server in NEO4J_URI. For that, `running` means that login succeeded.
    """

    running: bool
    managed: bool
    uri: str | None = None
    username: str | None = None
    browser: str | None = None
    pid: int | None = None
    password: str | None = field(default=None, repr=False)


def server_status() -> ServerStatus:
    """Return the status of the server that commands would use, without starting it."""
    if external_endpoint := get_external_endpoint():
        try:
            return start_server()
        except ServerError as error:
            logger.warning("%s", error)
            return _build_status(external_endpoint, is_running=False)
    if not get_running_state(ServerDirectory()):
        return ServerStatus(running=False, managed=True)
    return start_server()


def start_server() -> ServerStatus:
    """Start the managed server unless it is running. If NEO4J_URI is set, only verify the connection."""
    if external_endpoint := get_external_endpoint():
        open_driver(external_endpoint).close()
        return _build_status(external_endpoint, is_running=True)
    home = ServerDirectory()
    pid = ensure_server_running(home).pid
    return _build_status(get_managed_endpoint(home), is_running=True, pid=pid)


def stop_server() -> bool:
    """Stop the managed server, never the external one in NEO4J_URI. Return whether it was running."""
    home = ServerDirectory()
    remove_temporary_servers(home)
    return stop_managed_server(home)


def backup(
    path: PathLike, *, raw: bool = False, graph: str | None = None, driver: neo4j.Driver | None = None
) -> int:
    """Write one graph, or all graphs of the managed server, to a file. Return its size in bytes.

    Without `graph`, the server is stopped during the backup, so concurrent commands fail and must be run
    again. With `graph`, only the commands that write to that graph fail.

    Args:
        path: The output file. An existing file is replaced only if the backup succeeds.
        raw: Dump the store files without compaction. This is faster, but the file can then contain the
            text of dropped graphs. It cannot be combined with `graph`.
        graph: The name of the only graph to write. It may be on any server.
        driver: With `graph`, an open connection to use instead of the configured server.
    """
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write the backup to {path}: it is not a regular file. Specify a file path.")
    if graph is None:
        dump_database(_require_managed_server("dump", driver), path, raw=raw)
    elif raw:
        raise InputError(f"--raw dumps all graphs, so it conflicts with --graph {graph}. Omit one of them.")
    else:
        with open_store(graph, driver) as store:
            dump_graph(store, path)
    return path.stat().st_size


@overload
def restore(path: PathLike, *, overwrite: bool = False, graph: None = None) -> ServerStatus: ...
@overload
def restore(
    path: PathLike, *, overwrite: bool = False, graph: str, driver: neo4j.Driver | None = None
) -> GraphSummary: ...
def restore(
    path: PathLike, *, overwrite: bool = False, graph: str | None = None, driver: neo4j.Driver | None = None
) -> ServerStatus | GraphSummary:
    """Restore one graph and return its summary, or all graphs of the managed server and return its status.

    The existing data remains intact if the file is damaged or the restore is interrupted.

    Args:
        path: A file that `backup` wrote, with `graph` if and only if it is given here.
        overwrite: Allow existing data to be replaced. Otherwise InputError is raised if there is any.
        graph: The name of the restored graph, which may differ from its name in the backup.
        driver: With `graph`, an open connection to use instead of the configured server.
    """
    path = Path(path)
    if graph is not None:
        with open_store(graph, driver) as store:
            restore_graph(store, path, overwrite=overwrite)
            return summarize_graph(store, read_metadata(store))
    if is_graph_backup(path):
        raise InputError(
            f"{path} holds only graph {verify_backup(path).graph!r}. Pass that or another name as --graph."
        )
    home = _require_managed_server("load", driver)
    restore_database(home, path, overwrite=overwrite)
    remove_temporary_servers(home)  # A stale snapshot would retain the replaced data.
    return start_server()


def would_overwrite(path: Path, graph: str | None) -> bool:
    """Whether `restore` accepts the type of the file at `path`, and would replace existing data."""
    if not path.is_file() or is_graph_backup(path) != (graph is not None):
        return False
    if graph is None:
        return _require_managed_server("load", None).has_data()
    with open_store(graph) as store:
        return read_metadata(store).state is not None


def _require_managed_server(admin_subcommand: str, driver: neo4j.Driver | None) -> ServerDirectory:
    if driver is not None:
        raise InputError("`driver` requires `graph`: only the managed server is backed up as a whole.")
    if external_endpoint := get_external_endpoint():
        raise ServerError(
            f"NEO4J_URI is {external_endpoint.uri!r}, and only the managed server is backed up or restored "
            f"as a whole. Pass --graph NAME, run `neo4j-admin database {admin_subcommand}` on that host, or "
            "unset NEO4J_URI."
        )
    return ServerDirectory()


def _build_status(endpoint: Endpoint, *, is_running: bool, pid: int | None = None) -> ServerStatus:
    return ServerStatus(
        running=is_running,
        managed=endpoint.is_managed,
        uri=endpoint.uri,
        username=endpoint.username,
        browser=endpoint.browser_url,
        pid=pid,
        password=endpoint.password,
    )
