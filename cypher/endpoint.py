"""Selection of the Neo4j server: the external one in NEO4J_URI, or the managed one."""

import os
from dataclasses import dataclass, field

from sensegraph.cypher.server.home import DATABASE, USERNAME, ServerDirectory
from sensegraph.errors import ServerError
lazy from sensegraph.cypher.server.control import ensure_server_running


@dataclass(frozen=True)
class Endpoint:
    """A server's URI and credentials. A `database` of None selects the account's default database.

    `browser_url` is the URL of Neo4j Browser. It is set only for the managed server.
    """

    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None = None
    browser_url: str | None = None

    @property
    def is_managed(self) -> bool:
        return self.browser_url is not None


def get_external_endpoint() -> Endpoint | None:
    """Return the endpoint in the NEO4J_* environment variables, or None if NEO4J_URI is unset."""
    if not (uri := os.environ.get("NEO4J_URI", "").strip()):
        return None
    if "@" in uri:
        # The message omits the value, because it may contain a password.
        raise ServerError("NEO4J_URI contains credentials. Move them to NEO4J_USERNAME and NEO4J_PASSWORD.")
    return Endpoint(
        uri=uri,
        username=os.environ.get("NEO4J_USERNAME") or USERNAME,
        password=os.environ.get("NEO4J_PASSWORD", ""),
        database=os.environ.get("NEO4J_DATABASE") or None,
    )


def get_managed_endpoint(home: ServerDirectory) -> Endpoint:
    """Return the endpoint of the managed server in `home`, without starting it."""
    state = home.read_state()
    return Endpoint(
        uri=state.uri,
        username=USERNAME,
        password=home.read_password(),
        database=DATABASE,
        browser_url=state.browser_url,
    )


def resolve_endpoint() -> Endpoint:
    """Return the external endpoint if NEO4J_URI is set. Otherwise start the managed server if necessary."""
    if external_endpoint := get_external_endpoint():
        return external_endpoint
    home = ServerDirectory()
    ensure_server_running(home)
    return get_managed_endpoint(home)
