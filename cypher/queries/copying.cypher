// Dynamic labels and types require Neo4j 5.26.

// == create_nodes
// A row is [source id, labels, properties]. Returns the source id and the new id.
UNWIND $rows AS row
CREATE (node:$(row[1])) SET node = row[2]
RETURN row[0], id(node);

// == create_relationships
// A row is [start node id, end node id, type, properties].
UNWIND $rows AS row
MATCH (start_node) WHERE id(start_node) = row[0]
MATCH (end_node) WHERE id(end_node) = row[1]
CREATE (start_node)-[relationship:$(row[2])]->(end_node) SET relationship = row[3];
