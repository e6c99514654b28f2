// 04 A word's neighbourhood above τ
MATCH (corpus:Sensegraph {uid: 'corpus/' + $graph})
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[edge:CO_OCCURS]-(neighbour)
WHERE edge.weight >= corpus.tau
WITH word, edge, neighbour ORDER BY edge.weight / sqrt(neighbour.count) DESC LIMIT 25
RETURN word, edge, neighbour
