"""`browse`: a link that opens a word's senses in Neo4j Browser."""

from dataclasses import dataclass, field
lazy import webbrowser

from sensegraph.core.records import Level
from sensegraph.core.validation import check_level
from sensegraph.cypher.browser import (
    build_browser_link,
    check_browser_address,
    get_browser_url,
    is_browser_configured,
    resolve_public_endpoint,
    write_pack_files,
)
from sensegraph.cypher.store import open_store
from sensegraph.graph.browser_query import build_browser_query
from sensegraph.utils.files import get_cache_directory


@dataclass(frozen=True)
class BrowserLink:
    """The result of `browse`.

    `favourites` and `style` are the paths of the files that Neo4j Browser imports by drag and drop.
    `set_up` is true if the server sends Browser the stylesheet and settings at login.
    `opened` is true if `url` was opened in a web browser.
    """

    url: str
    query: str
    username: str
    managed: bool
    set_up: bool
    favourites: str
    style: str
    opened: bool
    password: str = field(repr=False)


def browse(
    word: str | None = None,
    *,
    level: Level = "coarse",
    address: str | None = None,
    launch: bool = True,
    graph: str = "default",
) -> BrowserLink:
    """Open Neo4j Browser with a prefilled query for a word's senses.

    Args:
        word: The word to display. None selects the most ambiguous word.
        level: The sense granularity, "coarse" or "fine".
        address: The URL of Neo4j Browser, for an external server that does not use the default HTTP port.
        launch: Open the link in a web browser.
        graph: The name of the graph.
    """
    check_level(level)
    if address:
        check_browser_address(address)
    with open_store(graph) as store:
        query = build_browser_query(store, word, level)
        is_configured = is_browser_configured(store)
    endpoint = resolve_public_endpoint()
    url = build_browser_link(address or get_browser_url(endpoint), endpoint, query)
    favourites_path, stylesheet_path = write_pack_files(get_cache_directory() / "browser")
    return BrowserLink(
        url=url,
        query=query,
        username=endpoint.username,
        managed=endpoint.is_managed,
        set_up=is_configured,
        favourites=str(favourites_path),
        style=str(stylesheet_path),
        opened=launch and webbrowser.open(url),
        password=endpoint.password,
    )
