// 07 Two senses compared
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[first_has_sense:HAS_SENSE {label: $sense}]->(first_sense)
MATCH (word)-[second_has_sense:HAS_SENSE {label: $other}]->(second_sense)
WHERE first_has_sense.generation = word.generation AND second_has_sense.generation = word.generation
CALL (first_sense, second_sense) {
  UNWIND [[first_sense, $sense], [second_sense, $other]] AS pair
  WITH pair[0] AS community, pair[1] AS label
  MATCH (member)-[membership:MEMBER_OF]->(community)
  RETURN member, collect(label) AS member_of, sum(membership.weight) AS weight
}
WITH member, member_of ORDER BY weight DESC WHERE member <> word
RETURN member_of, count(*) AS count, collect(member.name)[..30] AS members
