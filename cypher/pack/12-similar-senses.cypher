// 12 The senses of other words that are most similar to a word's
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})-[has:HAS_SENSE {level: 'coarse'}]->(sense)
WHERE has.generation = word.generation
CALL (sense) {
  OPTIONAL MATCH (sense)-[similarity:SIMILAR_TO]-(other_sense)<-[other_has:HAS_SENSE]-(other_word:Word)
  WHERE other_has.generation = other_word.generation
  RETURN similarity, other_sense, other_has, other_word ORDER BY similarity.score DESC LIMIT 5
}
RETURN word, has, sense, similarity, other_sense, other_has, other_word
