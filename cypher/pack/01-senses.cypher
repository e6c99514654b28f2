// 01 A word's senses, drawn
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[has:HAS_SENSE]->(sense)
WHERE has.generation = word.generation AND coalesce(has.level, $level) = $level
WITH word, has, sense ORDER BY has.share DESC LIMIT 6
OPTIONAL MATCH (member)-[membership:MEMBER_OF]->(sense)
WHERE member <> word AND member.name IN sense.words[..5]
RETURN word, has, sense, membership, member
