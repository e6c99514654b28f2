// A Usage node holds the collocates and example scores of one word's sampled occurrences.

// == write
UNWIND $rows AS row
MERGE (u:Sensegraph {uid: 'usage/' + row[0] + '/' + $graph})
SET u:Usage, u.graph = $graph, u.key = row[0], u.occurrences = row[1], u.data = row[2];

// == read
UNWIND $keys AS key
MATCH (u:Sensegraph {uid: 'usage/' + key + '/' + $graph})
USING INDEX SEEK u:Sensegraph(uid)
RETURN key, u.occurrences AS occurrences, u.data AS data;

// == list_occurrences
MATCH (u:Sensegraph:Usage {graph: $graph})
RETURN u.key AS key, u.occurrences AS occurrences;
