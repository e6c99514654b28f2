"""The state and the URL parameters that all routes share."""

from typing import TypedDict

import neo4j
from flask import current_app, render_template, request, url_for

from sensegraph.core.records import Level
from sensegraph.cypher.repositories.senses import require_senses
from sensegraph.cypher.store import Store
from sensegraph.explorer.lines import LineCache


class Connection(TypedDict):
    """The keywords with which a public function reaches the explorer's graph."""

    graph: str
    driver: neo4j.Driver | None


def get_connection() -> Connection:
    """The store's own driver would lose the name of the configured database."""
    return {"graph": get_store().graph, "driver": current_app.extensions["driver"]}


def get_store() -> Store:
    return current_app.extensions["store"]


def get_line_cache() -> LineCache:
    return current_app.extensions["line_cache"]


def get_requested_level() -> Level:
    return "fine" if request.values.get("level") == "fine" else "coarse"


def is_exact_requested() -> bool:
    return request.args.get("exact") == "1"


def render_with_language(template: str, **variables: object) -> str:
    """Render `template` with the graph's current language, which changes if the graph is replaced."""
    return render_template(template, language=require_senses(get_store()).language, **variables)


def build_word_url(
    query: str, label: str | None = None, level: Level | None = None, exact: bool = True
) -> str:
    """Return the URL of a word's page, or of its sense `label`. `level` defaults to that of the request."""
    level_value = "fine" if (level or get_requested_level()) == "fine" else None
    return url_for(
        "pages.show_word", query=query, exact=1 if exact else None, level=level_value, _anchor=label
    )
