// Training writes its nodes under a new `version`, and then publishes it in the JaistModel node.

// == read_header
MATCH (model:Sensegraph {uid: 'jaist/' + $graph})
RETURN properties(model) AS properties;

// == publish_model
MERGE (model:Sensegraph {uid: 'jaist/' + $graph})
SET model = $properties, model:Jaist:JaistModel, model.uid = 'jaist/' + $graph, model.graph = $graph,
  model.name = $graph
WITH model
MATCH (word:Sensegraph) WHERE word.uid STARTS WITH 'jaist-word/' + model.version + '/'
CREATE (model)-[:TRAINED_ON]->(word);

// == delete_stale_versions
OPTIONAL MATCH (model:Sensegraph {uid: 'jaist/' + $graph})
MATCH (node:Sensegraph:Jaist {graph: $graph}) WHERE node.version <> coalesce(model.version, '')
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS count;

// == add_chunk
CREATE (:Sensegraph:Jaist:JaistData {
  uid: 'jaist-data/' + $version + '/' + $blob_name + '/' + $chunk_index,
  graph: $graph, version: $version, name: $blob_name, number: $chunk_index, data: $data
});

// == read_chunks
UNWIND $blob_names AS blob_name
MATCH (chunk:Sensegraph) WHERE chunk.uid STARTS WITH 'jaist-data/' + $version + '/' + blob_name + '/'
RETURN blob_name, chunk.number AS chunk_index, chunk.data AS data;

// == add_word
CREATE (word:Sensegraph:Jaist:JaistWord {uid: 'jaist-word/' + $version + '/' + $word.number})
SET word += $word, word.graph = $graph, word.version = $version
WITH word
UNWIND $senses AS row
CREATE (word)-[:DEFINED_AS]->(sense:Sensegraph:Jaist:DictionarySense {graph: $graph, version: $version})
SET sense += row;

// == read_words
MATCH (word:Sensegraph) WHERE word.uid STARTS WITH 'jaist-word/' + $version + '/'
RETURN properties(word) AS properties
ORDER BY word.number;

// == delete_clusters
MATCH (:Sensegraph {uid: 'jaist-word/' + $version + '/' + $word_id})-[:HAS_CLUSTER]->(cluster:Sensegraph)
DETACH DELETE cluster;

// == add_clusters
MATCH (word:Sensegraph {uid: 'jaist-word/' + $version + '/' + $word_id})
UNWIND $clusters AS row
MATCH (word)-[:DEFINED_AS]->(sense:Sensegraph {sense: row.nearest})
CREATE (word)-[:HAS_CLUSTER]->(cluster:Sensegraph:Jaist:InstanceCluster {graph: $graph, version: $version})
SET cluster += row
FOREACH (_ IN CASE WHEN row.is_new THEN [1] ELSE [] END | SET cluster:NewSenseCluster)
FOREACH (_ IN CASE WHEN row.is_new THEN [] ELSE [1] END |
  CREATE (cluster)-[:MATCHES {similarity: row.similarity}]->(sense));

// == read_clusters
MATCH (word:Sensegraph)-[:HAS_CLUSTER]->(cluster:Sensegraph)
WHERE word.uid STARTS WITH 'jaist-word/' + $version + '/'
RETURN word.name AS word_name, collect(cluster.instances) AS clusters;
