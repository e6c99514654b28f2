"""Adapters for the optional extra py2neo: its Graph as a connection, and its Subgraph as a result."""

from collections.abc import Iterable, Mapping
from typing import Any

lazy import py2neo

from sensegraph.cypher.endpoint import Endpoint
from sensegraph.errors import InputError
lazy from sensegraph.utils.extras import require_extra


def is_py2neo_object(connection: object) -> bool:
    return any(base_class.__module__.startswith("py2neo.") for base_class in type(connection).__mro__)


def get_py2neo_endpoint(graph: py2neo.Graph) -> Endpoint:
    """Return the endpoint of `graph`. Queries use the official driver, which is many times faster."""
    profile = graph.service.profile
    if profile.protocol != "bolt":
        raise InputError(
            f"The py2neo Graph uses protocol {profile.protocol!r}, and sensegraph requires Bolt. "
            "Create it with a URI such as bolt://localhost:7687."
        )
    return Endpoint(
        uri=f"{profile.scheme}://{profile.address}",
        username=profile.user,
        password=profile.password,
        database=graph.name,
    )


def to_subgraph(
    nodes: Iterable[tuple[str, str, Mapping[str, Any]]],
    edges: Iterable[tuple[str, str, str, Mapping[str, Any]]],
) -> py2neo.Subgraph:
    """Return an unbound Subgraph of (id, label, properties) and (start id, end id, type, properties)."""
    require_extra("py2neo", ["py2neo"], "A py2neo Subgraph")
    nodes_by_id = {node_id: py2neo.Node(label, **properties) for node_id, label, properties in nodes}
    relationships = [
        py2neo.Relationship(nodes_by_id[start_id], type_name, nodes_by_id[end_id], **properties)
        for start_id, end_id, type_name, properties in edges
    ]
    return py2neo.Subgraph(nodes_by_id.values(), relationships)
