"""A graph's nodes and relationships as JSON, read and written with plain Cypher and no sensegraph schema."""

import base64
import gzip
import json
import uuid

import neo4j

_MATCH_NODES_CLAUSE = "MATCH (n:Sensegraph) WHERE n.graph = $graph OR n.uid = 'corpus/' + $graph"


def open_driver(server):
    return neo4j.GraphDatabase.driver(
        server.uri, auth=(server.username, server.password), notifications_min_severity="OFF"
    )


def dump_graph(driver, graph):
    """Nodes are [labels, properties], and relationships [start index, type, end index, properties]."""
    nodes = driver.execute_query(
        f"{_MATCH_NODES_CLAUSE} RETURN elementId(n), labels(n), properties(n)", graph=graph
    )[0]
    query = (
        f"{_MATCH_NODES_CLAUSE} MATCH (n)-[r]->(m) RETURN elementId(n), type(r), elementId(m), properties(r)"
    )
    indices = {node[0]: index for index, node in enumerate(nodes)}
    return {
        "graph": graph,
        "nodes": [[sorted(labels), properties] for _, labels, properties in nodes],
        "relationships": [
            [indices[start], type_name, indices[end], properties]
            for start, type_name, end, properties in driver.execute_query(query, graph=graph)[0]
        ],
    }


def restore_graph(driver, dump, graph):
    """Create the dump's content under the name `graph`."""
    version = uuid.uuid4().hex  # JAIST nodes have unique ids that contain their model's version.
    nodes = [[labels, _rename_node(node, dump["graph"], graph, version)] for labels, node in dump["nodes"]]
    query = """
        UNWIND $nodes AS node CREATE (n:$(node[0])) SET n = node[1]
        WITH collect(n) AS nodes
        UNWIND $relationships AS row
        WITH nodes[row[0]] AS start, nodes[row[2]] AS end, row
        CREATE (start)-[r:$(row[1])]->(end) SET r = row[3]"""
    driver.execute_query(query, nodes=nodes, relationships=dump["relationships"])


def _rename_node(properties, old_name, new_name, version):
    renamed = {key: new_name for key in ("graph", "name") if properties.get(key) == old_name}
    if "uid" in properties:
        renamed["uid"] = properties["uid"].replace(old_name, new_name)
    if "version" in properties:
        renamed["version"] = version
        if "uid" in properties:
            renamed["uid"] = renamed["uid"].replace(properties["version"], version)
    return properties | renamed


def write_dump(path, dump):
    text = json.dumps(dump, default=lambda data: {"base64": base64.b64encode(data).decode()})
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def read_dump(path):
    def decode_bytes(value):
        return base64.b64decode(value["base64"]) if value.keys() == {"base64"} else value

    return json.loads(gzip.decompress(path.read_bytes()), object_hook=decode_bytes)
