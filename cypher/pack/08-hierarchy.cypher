// 08 A word's coarse senses and the fine ones within them
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[has:HAS_SENSE]->(coarse)
WHERE has.generation = word.generation AND coalesce(has.level, 'coarse') = 'coarse'
WITH word, has, coarse ORDER BY has.share DESC LIMIT 12
OPTIONAL MATCH (fine)-[part:PART_OF]->(coarse)
RETURN word, has, coarse, part, fine
