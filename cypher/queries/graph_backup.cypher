// Every node of a graph has the property `graph`, except its Corpus node, which has no relationships.

// == read_nodes
MATCH (node:Sensegraph {graph: $graph})
RETURN id(node), labels(node), properties(node);

// == read_relationships
// One record for each node is many times faster than one for each relationship.
MATCH (start_node:Sensegraph {graph: $graph})
WITH COLLECT {
  MATCH (start_node)-[relationship]->(end_node) WHERE end_node:Sensegraph AND end_node.graph = $graph
  RETURN [id(start_node), id(end_node), type(relationship), properties(relationship)]
} AS rows WHERE rows <> []
RETURN rows;

// == exchange_nodes
// Swaps the nodes of the graph with those of its staging graph. The replaced nodes release their uids first.
WITH COLLECT { MATCH (node:Sensegraph {graph: $staging_graph}) RETURN node } AS restored_nodes
CALL () {
  MATCH (node:Sensegraph {graph: $graph})
  SET node.graph = $staging_graph
  REMOVE node.uid
}
UNWIND restored_nodes AS node
SET node.graph = $graph
WITH node WHERE node.uid ENDS WITH $staging_graph
SET node.uid = left(node.uid, size(node.uid) - size($staging_graph)) + $graph;

// == replace_metadata
MATCH (metadata:Sensegraph {uid: 'corpus/' + $graph})
WITH metadata, metadata {.uid, .name, .writer, .batch} AS retained_properties
SET metadata = $properties
SET metadata += retained_properties;
