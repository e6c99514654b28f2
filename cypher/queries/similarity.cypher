// SIMILAR_TO joins the communities of two words' coarse senses. It is symmetric, and stored once for each pair.
// A replaced sense's community is deleted, and its relationships with it.

// == read
MATCH (w:Sensegraph:Word {graph: $graph, key: $key})-[h:HAS_SENSE]->(c)-[s:SIMILAR_TO]-(other)<-[g:HAS_SENSE]-(v:Word)
WHERE h.generation = w.generation AND g.generation = v.generation
RETURN h.label AS own_label, g.label AS label, v.name AS word, other.name AS name, s.score AS score
ORDER BY score DESC, label;

// == read_referring_keys
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK w:Word(graph, key)
UNWIND COLLECT {
  MATCH (w)-[m:MEMBER_OF]->(:Community {level: 'coarse'})<-[h:HAS_SENSE]-(v:Word)
  WHERE v <> w AND h.generation = v.generation AND h.is_encoded IS NULL
  RETURN v.key ORDER BY m.weight DESC, v.key LIMIT $limit
} AS referring_key
RETURN DISTINCT referring_key;

// == delete
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})-[:HAS_SENSE]->()-[s:SIMILAR_TO]-()
USING INDEX SEEK w:Word(graph, key)
WITH DISTINCT s
DELETE s;

// == create
UNWIND $edges AS edge
MATCH (w:Sensegraph:Word {graph: $graph, key: edge[0]})-[:HAS_SENSE]->(c)
USING INDEX SEEK w:Word(graph, key) WHERE c.number = edge[1]
MATCH (v:Sensegraph:Word {graph: $graph, key: edge[2]})-[:HAS_SENSE]->(other)
USING INDEX SEEK v:Word(graph, key) WHERE other.number = edge[3]
MERGE (c)-[s:SIMILAR_TO]->(other)
SET s.score = edge[4];
