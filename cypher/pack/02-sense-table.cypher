// 02 A word's senses, listed
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[has_sense:HAS_SENSE]->(sense)
WHERE has_sense.generation = word.generation AND coalesce(has_sense.level, $level) = $level
RETURN has_sense.label AS sense, round(100 * has_sense.share, 1) AS percent, sense.words AS words
ORDER BY has_sense.share DESC, sense
