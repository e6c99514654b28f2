// An Encoding node holds the encoder's vectors of some occurrences of one word. A word may have several.

// == create
UNWIND $rows AS row
CREATE (:Sensegraph:Encoding {graph: $graph, model: $model, key: row[0], occurrences: row[1], vectors: row[2]});

// == read
UNWIND $keys AS key
MATCH (e:Sensegraph:Encoding {graph: $graph, key: key})
USING INDEX SEEK e:Encoding(graph, key) WHERE e.model = $model
RETURN key, e.occurrences AS occurrences, CASE WHEN $with_vectors THEN e.vectors END AS vectors;

// == list_occurrences
MATCH (e:Sensegraph:Encoding {graph: $graph}) WHERE e.key IS NOT NULL
RETURN elementId(e) AS element_id, e.occurrences AS occurrences;

// == read_vectors
UNWIND $element_ids AS element_id
MATCH (e:Sensegraph:Encoding) WHERE elementId(e) = element_id
RETURN element_id, e.occurrences AS occurrences, e.vectors AS vectors;

// == replace
UNWIND $rows AS row
MATCH (e:Sensegraph:Encoding) WHERE elementId(e) = row[0]
SET e.occurrences = row[1], e.vectors = row[2]
WITH e WHERE size(e.occurrences) = 0
DELETE e;

// == write_embeddings
UNWIND $rows AS row
CREATE (:Sensegraph:Embedding {graph: $graph, model: $model, key: row[0], vector: row[1]});

// == delete_other_embeddings
MATCH (e:Sensegraph:Embedding {graph: $graph})
WHERE e.key IS NOT NULL AND e.model = $model AND NOT e.key IN $keys
WITH e LIMIT $limit
DELETE e
RETURN count(*) AS count;

// == read_embeddings
UNWIND $keys AS key
MATCH (e:Sensegraph:Embedding {graph: $graph, key: key})
USING INDEX SEEK e:Embedding(graph, key) WHERE e.model = $model
RETURN collect(key) AS keys, collect(CASE WHEN $with_vectors THEN e.vector END) AS vectors;

// == read_all_embeddings
MATCH (e:Sensegraph:Embedding {graph: $graph}) WHERE e.key IS NOT NULL AND e.model = $model
RETURN e.key AS key, e.vector AS vector;
