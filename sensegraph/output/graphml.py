"""A streaming GraphML writer, since a graph may have millions of edges."""

from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any, Literal

from sensegraph.utils.files import PathLike, write_atomically
from sensegraph.utils.text import replace_invalid_xml_characters
lazy from sensegraph.graph.networks import Edge, Node

type _Domain = Literal["node", "edge"]

# Gephi takes a node's caption from "label" and an edge's thickness from "weight".
_ATTRIBUTE_TYPES: dict[_Domain, dict[str, str]] = {
    "node": {"kind": "string", "label": "string", "key": "string", "count": "long", "level": "string"},
    "edge": {"type": "string", "weight": "double", "label": "string", "share": "double", "pos": "string"},
}


def write_graphml(path: PathLike, elements: Iterable[Node | Edge], *, directed: bool = True) -> None:
    """Write `elements` atomically. `directed` applies to every edge, since NetworkX rejects mixed graphs."""
    with write_atomically(path) as temporary_path, temporary_path.open("w", encoding="utf-8") as file:
        file.writelines(_generate_lines(elements, directed))


def _generate_lines(elements: Iterable[Node | Edge], directed: bool) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for domain, attribute_types in _ATTRIBUTE_TYPES.items():
        for name, attribute_type in attribute_types.items():
            key_id = _get_key_id(domain, name)
            yield f'<key id="{key_id}" for="{domain}" attr.name="{name}" attr.type="{attribute_type}"/>\n'
    yield f'<graph edgedefault="{"directed" if directed else "undirected"}">\n'
    for element in elements:
        if isinstance(element, Node):
            attributes = {"kind": element.label, "label": element.properties["name"]} | element.properties
            yield f'<node id="{_escape_xml(element.id)}">{_format_data_elements("node", attributes)}</node>\n'
        else:
            attributes = {"type": element.type} | element.properties
            endpoints = f'source="{_escape_xml(element.start)}" target="{_escape_xml(element.end)}"'
            yield f"<edge {endpoints}>{_format_data_elements('edge', attributes)}</edge>\n"
    yield "</graph>\n</graphml>\n"


def _get_key_id(domain: _Domain, name: str) -> str:
    """Return a key id that is unique in the file. Both nodes and edges have an attribute "label"."""
    return "edgelabel" if (domain, name) == ("edge", "label") else name


def _format_data_elements(domain: _Domain, attributes: Mapping[str, Any]) -> str:
    """Return a `data` element for each attribute that is declared for `domain` and is not None."""
    attribute_types = _ATTRIBUTE_TYPES[domain]
    return "".join(
        f'<data key="{_get_key_id(domain, name)}">'
        f"{_escape_xml(value) if isinstance(value, str) else value}</data>"
        for name, value in attributes.items()
        if name in attribute_types and value is not None
    )


def _escape_xml(text: str) -> str:
    return escape(replace_invalid_xml_characters(text))
