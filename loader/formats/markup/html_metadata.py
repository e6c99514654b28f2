"""The title, URL, date, author and language of an HTML page."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

# In order of preference: the lower-case name, property or itemprop of <meta>, or a JSON-LD key.
_SOURCE_NAMES = {
    "title": ("<title>", "og:title", "dc.title", "citation_title", "headline"),
    "url": ("<canonical>", "og:url"),
    "date": (
        *("article:published_time", "datepublished", "date", "dc.date", "dc.date.issued", "dcterms.date"),
        *("dcterms.issued", "dcterms.created", "citation_publication_date", "citation_date", "pubdate"),
        "<time>",
    ),
    "author": ("author", "dc.creator", "dcterms.creator", "citation_author", "article:author"),
    "language": ("<lang>", "dc.language"),
}


def extract_page_metadata(root: Any) -> dict[str, str]:
    """`root` is the lxml element <html>."""
    values: dict[str, str] = {}
    for name, value in _iterate_declarations(root):
        if isinstance(value, str) and value.strip():
            values.setdefault(name.lower(), value)
    return {field: next(filter(None, map(values.get, names)), "") for field, names in _SOURCE_NAMES.items()}


def _iterate_declarations(root: Any) -> Iterator[tuple[str, object]]:
    yield "<lang>", root.get("lang")
    yield "<title>", root.xpath("string(//title[not(ancestor::svg)])")
    for element in root.iter("meta", "link", "time", "script"):
        if element.tag == "meta":
            name = element.get("name") or element.get("property") or element.get("itemprop") or ""
            yield name, element.get("content")
        elif element.tag == "time":
            yield element.get("itemprop") or "<time>", element.get("datetime")
        elif element.get("rel", "").lower() == "canonical":
            yield "<canonical>", element.get("href")
        elif element.get("type") == "application/ld+json":
            yield from _iterate_linked_data(element.text or "")


def _iterate_linked_data(json_text: str) -> Iterator[tuple[str, object]]:
    objects: list[dict[str, Any]] = []

    def collect_object(json_object: dict[str, Any]) -> object:
        objects.append(json_object)
        return json_object.get("name")  # An author is a string, or an object with a name.

    with suppress(ValueError, RecursionError):  # Browsers ignore invalid JSON-LD too.
        json.loads(json_text, object_hook=collect_object)
    for json_object in reversed(objects):
        for key in ("headline", "datePublished", "author"):
            value = json_object.get(key)
            yield key, "; ".join(map(str, filter(None, value))) if isinstance(value, list) else value
