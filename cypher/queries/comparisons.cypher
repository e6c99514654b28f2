// A Comparison node is one word's saved result. Its lists have one item for each sense in each group.

// == read_comparable_keys
MATCH (w:Sensegraph:Word {graph: $graph})
WHERE w.key IS NOT NULL AND w.count >= $min_count
  AND EXISTS { (w)-[h:HAS_SENSE]->() WHERE h.generation = w.generation AND coalesce(h.is_encoded, true) }
RETURN w.key AS key ORDER BY key;

// == read_reference_samples
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL AND w.model = $model
WITH w ORDER BY w.count DESC, w.key LIMIT $limit
MATCH (w)-[h:HAS_SENSE {level: 'coarse'}]->() WHERE h.generation = w.generation AND h.occurrences IS NOT NULL
RETURN w.key AS key, h.pos AS pos, collect(h.occurrences) AS samples ORDER BY key, pos;

// == delete
MATCH (c:Sensegraph:Comparison {graph: $graph})
WHERE $field IS NULL OR (c.field = $field AND ($keys IS NULL OR c.key IN $keys))
DELETE c;

// == create
UNWIND $rows AS row
MATCH (w:Sensegraph:Word {graph: $graph, key: row.key})
USING INDEX SEEK w:Word(graph, key)
CREATE (c:Sensegraph:Comparison {graph: $graph, field: $field, generation: w.generation})
SET c += row;
