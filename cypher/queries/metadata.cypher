// == read
MATCH (c:Sensegraph {uid: 'corpus/' + $graph})
RETURN properties(c) AS properties;

// == read_all
MATCH (c:Sensegraph:Corpus)
RETURN properties(c) AS properties ORDER BY c.name;

// == update
MATCH (c:Sensegraph {uid: 'corpus/' + $graph})
SET c += $properties;
