"""The pinned jars of Neo4j and Neo4j Browser."""

from pathlib import Path

from sensegraph.utils.download import Jar


def load_neo4j_manifest() -> list[Jar]:
    """Return the jars in class-path order, as scripts/neo4j_manifest.py pinned them."""
    rows = map(str.split, Path(__file__).with_name("manifest.txt").read_text().splitlines())
    return [Jar(coordinates, sha256, int(size)) for coordinates, sha256, size in rows]
