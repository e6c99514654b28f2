// 06 The communities that overlap a sense's
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[has_sense:HAS_SENSE {label: $sense}]->(sense)
WHERE has_sense.generation = word.generation
MATCH (member)-[membership:MEMBER_OF]->(sense)
WITH sense, member ORDER BY membership.weight DESC LIMIT 20
MATCH (member)-[:MEMBER_OF]->(candidate) WHERE candidate <> sense
WITH candidate, collect(member.name) AS shared WHERE size(shared) > 1
WITH candidate, shared ORDER BY size(shared) DESC, candidate.size, candidate.number LIMIT 25
WITH candidate, shared, COLLECT {
  MATCH (headword)-[has_sense:HAS_SENSE]->(candidate) WHERE has_sense.generation = headword.generation
  RETURN has_sense.label LIMIT 3
} AS senses WHERE senses <> []
RETURN candidate.name AS community, senses, candidate.size AS size, shared
