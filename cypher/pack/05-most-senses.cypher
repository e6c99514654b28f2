// 05 The words with most senses
MATCH (word:Sensegraph:Word {graph: $graph}) WHERE word.key IS NOT NULL
MATCH (word)-[has_sense:HAS_SENSE]->()
WHERE has_sense.generation = word.generation AND coalesce(has_sense.level, $level) = $level
WITH word, count(*) AS senses ORDER BY senses DESC, word.key LIMIT 50
RETURN word.name AS word, word.key AS key, senses, word.count AS uses
