// 10 JAIST: a word's clusters and the dictionary senses that they match
MATCH (:Sensegraph {uid: 'jaist/' + $graph})-[:TRAINED_ON]->(word {name: $word})
MATCH (word)-[defined_as:DEFINED_AS]->(sense)
OPTIONAL MATCH (cluster)-[matches:MATCHES]->(sense)
RETURN word, defined_as AS link, sense AS node, matches, cluster
UNION
MATCH (:Sensegraph {uid: 'jaist/' + $graph})-[:TRAINED_ON]->(word {name: $word})
MATCH (word)-[has_cluster:HAS_CLUSTER]->(new_cluster:NewSenseCluster)
RETURN word, has_cluster AS link, new_cluster AS node, null AS matches, null AS cluster
