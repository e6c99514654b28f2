// == find_completions
// A name and its key can differ from the first character on, as in Japanese, so both are searched.
MATCH (w:Sensegraph:Word {graph: $graph})
WHERE w.key IS NOT NULL AND (w.key STARTS WITH $prefix OR toLower(w.name) STARTS WITH $prefix)
  AND EXISTS { (w)-[h:HAS_SENSE]->() WHERE h.generation = w.generation }
RETURN w.name AS name ORDER BY NOT $prefix IN [w.key, toLower(w.name)], w.count DESC, w.key LIMIT $limit;

// == read_member_links
// One scan of each word's outgoing edges finds every pair once.
UNWIND $senses AS sense
MATCH (w:Sensegraph:Word {graph: $graph, key: $key})-[h:HAS_SENSE {label: sense.label}]->(c)
WHERE h.generation = w.generation
WITH sense, COLLECT { MATCH (m)-[:MEMBER_OF]->(c) WHERE m.name IN sense.words RETURN m } AS members
RETURN sense.label AS label, COLLECT {
  UNWIND members AS a
  MATCH (a)-[r:CO_OCCURS]->(b) WHERE b IN members AND r.weight >= $tau
  RETURN [a.name, b.name, toFloat(r.weight) / sqrt(toFloat(a.count) * b.count)]
} AS links;

// == read_word_names
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK w:Word(graph, key)
RETURN key, w.name AS name, w.count AS count;
