// 09 The keys of the words that start like a word
MATCH (word:Sensegraph:Word {graph: $graph}) WHERE word.key STARTS WITH toLower(left($word, 4))
RETURN word.name AS word, word.key AS key, word.count AS uses
ORDER BY uses DESC LIMIT 50
