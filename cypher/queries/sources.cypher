// == read_all
MATCH (s:Sensegraph:Source {graph: $graph})
RETURN properties(s) AS properties ORDER BY s.number;

// == replace
// Sources have no index, so one scan deletes all the changed ones.
CALL () {
  MATCH (s:Sensegraph:Source {graph: $graph}) WHERE $deleted_ids[toString(s.number)] IS NOT NULL
  DELETE s
}
UNWIND $sources AS source
CREATE (s:Sensegraph:Source {graph: $graph})
SET s += source;
