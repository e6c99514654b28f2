// These queries run only on the managed server's Neo4j version. They cover the whole database, including nodes
// that sensegraph did not create.

// == read_nodes
MATCH (node) RETURN id(node), labels(node), properties(node);

// == read_relationships
MATCH (start_node)-[relationship]->(end_node)
RETURN id(start_node), id(end_node), type(relationship), properties(relationship);

// == read_constraints
SHOW CONSTRAINTS YIELD createStatement;

// == read_indexes
// A new database already has the lookup indexes, and a constraint creates its backing index.
SHOW INDEXES YIELD createStatement, type, owningConstraint WHERE type <> 'LOOKUP' AND owningConstraint IS NULL
RETURN createStatement;

// == count_entities
RETURN COUNT { () } AS node_count, COUNT { ()-[]->() } AS relationship_count;
