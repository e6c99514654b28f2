// 12 The words that differ most between groups
// Run `sensegraph compare --save` first.
MATCH (comparison:Sensegraph:Comparison {graph: $graph})
MATCH (word:Sensegraph:Word {graph: $graph, key: comparison.key})
WHERE comparison.generation = word.generation AND comparison.score IS NOT NULL
RETURN word.name AS word, comparison.field AS field, comparison.score AS score, comparison.significant AS significant
ORDER BY score DESC, word LIMIT 50
