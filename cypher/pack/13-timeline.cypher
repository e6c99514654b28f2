// 13 The shares of a word's senses in each group
// Run `sensegraph compare --save` first.
MATCH (word:Sensegraph:Word {graph: $graph, key: $word})
MATCH (comparison:Sensegraph:Comparison {graph: $graph, key: $word})
WHERE comparison.generation = word.generation
UNWIND range(0, size(comparison.labels) - 1) AS index
RETURN comparison.field AS field, comparison.labels[index] AS sense, comparison.names[index] AS name,
  comparison.groups[index] AS group, comparison.shares[index] AS share
