// 03 The members of a sense's community
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[has_sense:HAS_SENSE {label: $sense}]->(sense)
WHERE has_sense.generation = word.generation
MATCH (member)-[membership:MEMBER_OF]->(sense)
RETURN member.name AS member, membership.weight AS weight, member.count AS uses
ORDER BY weight DESC, member LIMIT 200
