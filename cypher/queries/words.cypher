// "w.key IS NOT NULL" lets the planner use the index on (graph, key).
// An edge points from the smaller key to the larger, in Python's order of strings.

// == read_all
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL
RETURN collect(w.key) AS keys, collect(w.name) AS names, collect(w.count) AS counts;

// == read_counts
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK w:Word(graph, key)
RETURN key, w.name AS name, w.count AS count;

// == restore_former_words
// A word that left the vocabulary returns with the labels that it has used.
MATCH (w:Sensegraph:FormerWord {graph: $graph}) WHERE w.key IN $keys
REMOVE w:FormerWord, w.is_legacy SET w:Word;

// == merge_words
UNWIND $words AS word
MERGE (w:Sensegraph:Word {graph: $graph, key: word.key})
SET w += word;

// == remove_words
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK w:Word(graph, key)
CALL (w) { MATCH (w)-[r:CO_OCCURS]-() DELETE r }
REMOVE w:Word SET w:FormerWord
WITH w WHERE w.generation IS NULL AND NOT EXISTS { (w)--() }
DELETE w;

// == create_edges
// Each word is looked up once; rows then name words by their index in $keys.
UNWIND range(0, size($keys) - 1) AS index
MATCH (w:Sensegraph:Word {graph: $graph, key: $keys[index]})
USING INDEX SEEK w:Word(graph, key)
WITH w ORDER BY index
WITH collect(w) AS words
UNWIND $rows AS row
UNWIND range(0, size(row.neighbours) - 1) AS i
WITH words[row.word] AS a, words[row.neighbours[i]] AS b, row.weights[i] AS weight
CREATE (a)-[:CO_OCCURS {weight: weight}]->(b);

// == update_edges
// Rows are as in create_edges, except that `weights` is a map by key, in which 0 deletes the edge.
// One scan of each word's edges is faster than a MATCH per pair, which is slow between hubs.
// The scan compares nodes, since reading each neighbour's key would take three times as long.
UNWIND range(0, size($keys) - 1) AS index
MATCH (w:Sensegraph:Word {graph: $graph, key: $keys[index]})
USING INDEX SEEK w:Word(graph, key)
WITH w ORDER BY index
WITH collect(w) AS words
UNWIND $rows AS row
WITH words[row.word] AS a, [i IN row.neighbours | words[i]] AS neighbours, row.weights AS weights
MATCH (a)-[r:CO_OCCURS]->(b) WHERE b IN neighbours
WITH r, weights[b.key] AS weight
SET r.weight = weight
WITH r WHERE weight = 0
DELETE r;

// == read_neighbourhoods
// Each edge is returned once, from its first word; the caller mirrors it.
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})-[r:CO_OCCURS]->(b:Sensegraph)
USING INDEX SEEK w:Word(graph, key) WHERE r.weight >= $tau
RETURN key, collect(b.key) AS neighbours, collect(r.weight) AS weights;

// == read_adjacency_rows
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})-[r:CO_OCCURS]-(b:Sensegraph)
USING INDEX SEEK w:Word(graph, key) WHERE r.weight >= $tau
RETURN key, collect(b.key) AS neighbours, collect(r.weight) AS weights;

// == count_above_tau
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL
WITH COUNT { (w)-[r:CO_OCCURS]-(:Sensegraph) WHERE r.weight >= $tau } AS degree WHERE degree > 0
RETURN count(*) AS word_count, sum(degree) / 2 AS edge_count;

// == count_edges_by_weight
MATCH (w:Sensegraph:Word {graph: $graph})-[r:CO_OCCURS]->() WHERE w.key IS NOT NULL
RETURN r.weight AS weight, count(*) AS edge_count ORDER BY weight DESC;

// == compute_jaccard
// The similarity of each word's inclusive neighbourhood to that of every word two steps away.
// Degrees are passed in, and adjacent words share each other as well as their common neighbours.
UNWIND $keys AS key
MATCH (a:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK a:Word(graph, key)
CALL (a) {
  CALL (a) {
    MATCH (a)-[r:CO_OCCURS]-(keystone) WHERE r.weight >= $tau
    MATCH (keystone)-[s:CO_OCCURS]-(b) WHERE s.weight >= $tau AND elementId(a) < elementId(b)
    RETURN b, count(*) AS shared
    UNION ALL
    MATCH (a)-[r:CO_OCCURS]-(b) WHERE r.weight >= $tau AND elementId(a) < elementId(b)
    RETURN b, 2 AS shared
  }
  WITH b, sum(shared) AS shared
  RETURN collect(b.key) AS neighbours,
    collect(toFloat(shared) / ($degrees[a.key] + $degrees[b.key] + 2 - shared)) AS weights
}
RETURN key, neighbours, weights;

// == compute_tanimoto
// As jaccard, on vectors of edge weights in which a word's own component holds its mean weight.
UNWIND $keys AS key
MATCH (a:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK a:Word(graph, key)
CALL (a) {
  CALL (a) {
    MATCH (a)-[r:CO_OCCURS]-(keystone) WHERE r.weight >= $tau
    MATCH (keystone)-[s:CO_OCCURS]-(b) WHERE s.weight >= $tau AND elementId(a) < elementId(b)
    RETURN b, toFloat(sum(r.weight * s.weight)) AS product
    UNION ALL
    MATCH (a)-[r:CO_OCCURS]-(b) WHERE r.weight >= $tau AND elementId(a) < elementId(b)
    RETURN b, r.weight * ($means[a.key] + $means[b.key]) AS product
  }
  WITH b, sum(product) AS product
  RETURN collect(b.key) AS neighbours,
    collect(product / ($squared_norms[a.key] + $squared_norms[b.key] - product)) AS weights
}
RETURN key, neighbours, weights;

// == rename_words
// A key that a former word holds is not reused, since keys are unique.
WITH COLLECT { MATCH (w:Sensegraph:FormerWord {graph: $graph}) RETURN w.key } AS former_keys
UNWIND $rows AS row
WITH row WHERE NOT row.new_key IN former_keys
MATCH (w:Sensegraph:Word {graph: $graph, key: row.old_key})
USING INDEX SEEK w:Word(graph, key)
SET w.key = row.new_key
WITH row
MATCH (c:Sensegraph:Cue {graph: $graph, key: row.old_key})
SET c.key = row.new_key;

// == mark_legacy_words
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK w:Word(graph, key)
SET w.is_legacy = true;

// == read_former_keywords
// A legacy word still occurs, as a form of another word.
MATCH (w:Sensegraph:FormerWord {graph: $graph}) WHERE w.is_legacy IS NULL AND EXISTS {
  (w)-[:MEMBER_OF]->(c) WHERE any(keyword IN c.words WHERE toLower(keyword) IN [toLower(w.name), w.key])
}
RETURN w.key AS key, w.name AS name;

// == read_keyword_deletions
MATCH (w:Sensegraph:FormerWord {graph: $graph})-[:MEMBER_OF]->(c) WHERE w.key IN $keys
WITH c, collect(toLower(w.name)) + collect(w.key) AS deleted_keywords
RETURN elementId(c), c.given_name, [keyword IN c.words WHERE NOT toLower(keyword) IN deleted_keywords];

// == write_keywords
UNWIND $rows AS row
MATCH (c) WHERE elementId(c) = row.element_id
SET c.words = row.keywords, c.name = row.name;
