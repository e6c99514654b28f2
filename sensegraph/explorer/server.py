"""The public function `explore`, and the HTTP server that it starts."""

import os
import socket
import threading
from contextlib import ExitStack
from html import escape
from typing import Self

lazy import neo4j
lazy from werkzeug.serving import make_server

from sensegraph.cypher.repositories.senses import require_senses
from sensegraph.cypher.store import open_store
from sensegraph.errors import InputError
from sensegraph.utils.progress import logger
lazy from sensegraph.dictionary.dictionaries import InventorySource, open_dictionary
lazy from sensegraph.explorer.access import EditAccess
lazy from sensegraph.explorer.app import QuietRequestHandler, create_app
lazy from sensegraph.explorer.preloading import preload_models

_LOOPBACK_ADDRESS = "127.0.0.1"
_ALL_INTERFACES = "0.0.0.0"
_DEFAULT_PORT = 8474


class Explorer:
    """A running explorer. It serves from background threads until it is closed or the process exits."""

    def __init__(
        self, base_url: str, edit_access: EditAccess | None, thread: threading.Thread, resources: ExitStack
    ) -> None:
        #: The start-up link. That of an editor contains the token.
        self.url = f"{base_url}#token={edit_access.token}" if edit_access else base_url
        self._base_url = base_url
        self._edit_access = edit_access
        self._thread = thread
        self._resources = resources

    def create_launch_url(self) -> str:
        """Return a link to pass to a browser process. Unlike `url`, an editor's link works only once."""
        if self._edit_access is None:
            return self.url
        return f"{self._base_url}login/{self._edit_access.create_login_code()}"

    def wait(self) -> None:
        """Block until the server stops."""
        self._thread.join()

    def close(self) -> None:
        """Stop the server, and release its database connection."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        return f'The explorer is at <a href="{escape(self.url)}" target="_blank">{escape(self.url)}</a>'


def explore(
    *,
    port: int | None = None,
    edit: bool = False,
    inventory: InventorySource = None,
    graph: str = "default",
    driver: neo4j.Driver | None = None,
) -> Explorer:
    """Start the explorer on the loopback address, and return without blocking.

    Args:
        port: the TCP port, or 0 for any free port. The default is 8474, or any free port if 8474 is in use.
        edit: let those who open `url`, which then contains a secret token, edit the senses.
        inventory: the dictionary for the page of missing senses, as for `match`; WordNet 3.1 by default.
        graph: the name of the graph.
        driver: an open connection to use instead of the configured server.
    """
    bind_address = _get_bind_address()
    dictionary = open_dictionary(inventory)
    with ExitStack() as resources:
        store = resources.enter_context(open_store(graph, driver))
        require_senses(store)
        edit_access = EditAccess() if edit else None
        with _create_listening_socket(bind_address, port) as listener:
            server = make_server(
                _LOOPBACK_ADDRESS,
                0,
                create_app(store, edit_access, driver, dictionary),
                threaded=True,
                request_handler=QuietRequestHandler,
                fd=listener.fileno(),
            )
            url = f"http://{_LOOPBACK_ADDRESS}:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.serve_forever, name="explorer", daemon=True)
        thread.start()
        resources.callback(server.shutdown)
        if edit:
            warm_up_thread = threading.Thread(target=preload_models, args=(store,), name="preload")
            warm_up_thread.start()
            resources.callback(warm_up_thread.join)
        return Explorer(url, edit_access, thread, resources.pop_all())


def _get_bind_address() -> str:
    """Return the listen address. A container needs all interfaces: Docker does not forward to loopback."""
    address = os.environ.get("SENSEGRAPH_EXPLORER_BIND", "").strip() or _LOOPBACK_ADDRESS
    if address not in (_LOOPBACK_ADDRESS, _ALL_INTERFACES):
        raise InputError(
            f"SENSEGRAPH_EXPLORER_BIND is {address!r}. Unset it to listen on {_LOOPBACK_ADDRESS}, "
            f"or set it to {_ALL_INTERFACES} in a container."
        )
    if address == _ALL_INTERFACES:
        logger.warning(
            "SENSEGRAPH_EXPLORER_BIND is %s, and the explorer has no authentication. Use it only in a "
            "container that publishes the port on the host's loopback (`compose run --service-ports`).",
            address,
        )
    return address


def _create_listening_socket(address: str, port: int | None) -> socket.socket:
    try:
        return socket.create_server((address, _DEFAULT_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _create_listening_socket(address, 0)
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"Cannot listen on port {port}: {cause.split(' (')[0]}. Specify another --port."
        ) from error
