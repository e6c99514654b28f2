"""Neo4j Browser: the query pack, its stylesheet, and links that prefill a query."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit
lazy import zipfile

from sensegraph.cypher.endpoint import Endpoint, resolve_endpoint
from sensegraph.cypher.server.browser_settings import (
    DISABLE_AUTO_COMPLETE_COMMAND,
    PACK_DIRECTORY,
    STYLESHEET_PATH,
)
from sensegraph.errors import InputError
from sensegraph.utils.files import write_atomically
lazy from sensegraph.cypher.store import Store

_PARAMETER_PATTERN = re.compile(r"\$(\w+)")
_NEO4J_URI_PATTERN = re.compile(r"(bolt|neo4j)(\+s|\+ssc)?://([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?/?")
_HTTP_PORT = 7474
_HTTPS_PORT = 7473


class PackQuery(NamedTuple):
    """A query of the pack. Browser uses the first line of `text`, a comment, as the favourite's title."""

    name: str
    text: str

    def inline_parameters(self, parameters: Mapping[str, str]) -> str:
        """Return `text` with `parameters` as literals, since a Browser link cannot pass parameters."""
        return _PARAMETER_PATTERN.sub(lambda match: to_cypher_literal(parameters[match[1]]), self.text)


def load_pack_queries() -> dict[str, PackQuery]:
    """Return the queries by name, such as "senses", without the favourite that only sets parameters."""
    queries = (
        PackQuery(name=path.stem.partition("-")[2], text=path.read_text("utf-8").strip())
        for path in _list_pack_files()
    )
    return {query.name: query for query in queries if _PARAMETER_PATTERN.search(query.text)}


def _list_pack_files() -> list[Path]:
    return sorted(PACK_DIRECTORY.glob("*.cypher"))


def to_cypher_literal(text: str) -> str:
    """Return a string literal. Punctuation that Cypher allows is escaped too: Browser splits at & and #."""

    def escape_character(match: re.Match[str]) -> str:
        # Cypher decodes \u before it finds the closing quote, so ' and \ also need an escaped backslash.
        return f"\\u005C\\u{ord(match[0]):04X}" if match[0] in "'\\" else f"\\u{ord(match[0]):04X}"

    return "'" + re.sub(r"[^\w .\-\xa0-\U0010ffff]", escape_character, text) + "'"


def resolve_public_endpoint() -> Endpoint:
    """Return the endpoint for the user's web browser. In a container, NEO4J_URI has an internal hostname."""
    endpoint = resolve_endpoint()
    public_uri = os.environ.get("SENSEGRAPH_PUBLIC_NEO4J_URI", "").strip()
    if endpoint.is_managed or not public_uri:
        return endpoint
    if not _NEO4J_URI_PATTERN.fullmatch(public_uri):
        # The message omits the value, because it may contain a password.
        raise InputError(
            "SENSEGRAPH_PUBLIC_NEO4J_URI is not a Neo4j URI without credentials. "
            "Set it to a value such as bolt://127.0.0.1:7687, or unset it."
        )
    return replace(endpoint, uri=public_uri)


def check_browser_address(address: str) -> None:
    """Raise InputError unless `address` is an HTTP or HTTPS URL without a query string."""
    if urlsplit(address).scheme not in ("http", "https") or "?" in address:
        raise InputError(
            f"address={address!r} is not an HTTP or HTTPS URL without a query string. "
            "Specify the URL of Neo4j Browser, such as http://HOST:7474/browser/."
        )


def get_browser_url(endpoint: Endpoint) -> str:
    """Return the URL of Neo4j Browser. For an external server, assume Neo4j's default port."""
    if endpoint.browser_url:
        return endpoint.browser_url
    uri_parts = urlsplit(endpoint.uri)
    host = f"[{uri_parts.hostname}]" if ":" in (uri_parts.hostname or "") else uri_parts.hostname
    if "+s" in uri_parts.scheme:
        return f"https://{host}:{_HTTPS_PORT}/browser/"
    return f"http://{host}:{_HTTP_PORT}/browser/"


def build_browser_link(browser_url: str, endpoint: Endpoint, query: str) -> str:
    """Return a URL that prefills the server, the username and `query`. It never contains the password."""
    uri_parts = urlsplit(endpoint.uri)
    parameters = {"dbms": f"{uri_parts.scheme}://{endpoint.username}@{uri_parts.netloc}"}
    if endpoint.database and not endpoint.is_managed:  # The managed server has only one database.
        parameters["db"] = endpoint.database
    parameters |= {"cmd": "edit", "arg": query}
    return f"{browser_url}?{urlencode(parameters, quote_via=quote)}"


def is_browser_configured(store: Store) -> bool:
    """Whether the server makes Browser run the commands of `build_login_commands`."""
    records = store.read_records("browser.read_login_commands")
    return any(DISABLE_AUTO_COMPLETE_COMMAND in (record["value"] or "") for record in records)


def write_pack_files(output_directory: Path) -> tuple[Path, Path]:
    """Write the ZIP archive of favourites and the stylesheet that Browser imports. Return their paths."""
    output_directory.mkdir(parents=True, exist_ok=True)
    archive_path = output_directory / "sensegraph.zip"
    with write_atomically(archive_path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
        for query_path in _list_pack_files():
            archive.writestr(f"sensegraph/{query_path.name}", query_path.read_bytes())
    stylesheet_path = output_directory / STYLESHEET_PATH.name
    with write_atomically(stylesheet_path) as temporary_path:
        temporary_path.write_bytes(STYLESHEET_PATH.read_bytes())
    return archive_path, stylesheet_path
