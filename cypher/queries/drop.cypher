// == delete_relationships
MATCH (w:Sensegraph:Word {graph: $graph})-[r]->() WHERE w.key IS NOT NULL
WITH r LIMIT $limit
DELETE r
RETURN count(*) AS count;

// == delete_nodes
MATCH (n:Sensegraph {graph: $graph})
WITH n LIMIT $limit
DETACH DELETE n
RETURN count(*) AS count;
