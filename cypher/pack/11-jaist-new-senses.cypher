// 11 JAIST: the clusters taken for new senses
MATCH (:Sensegraph {uid: 'jaist/' + $graph})-[:TRAINED_ON]->(word)-[:HAS_CLUSTER]->(cluster:NewSenseCluster)
RETURN word.name AS word, cluster.size AS uses, cluster.nearest AS nearest,
  round(cluster.similarity, 3) AS similarity, cluster.sentences[..3] AS examples
ORDER BY similarity, word LIMIT 100
