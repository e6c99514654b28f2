// An Edit node is one entry of a word's log, with the inventory that resulted from it. The nodes of one command
// share a number. They name their word by key, so they outlast its Word node.
// A Baseline node holds an edited word's automatic senses, for up to two generations.

// == read_all
MATCH (e:Sensegraph:Edit {graph: $graph}) WHERE e.key IS NOT NULL
RETURN e {.number, .key, .word, .action, .description, .time, .undone, .occurrences} AS edit ORDER BY e.number, e.key;

// == read_by_word
MATCH (e:Sensegraph:Edit {graph: $graph, key: $key})
RETURN e {.number, .key, .word, .action, .description, .time, .undone, .occurrences} AS edit ORDER BY e.number;

// == read_last_number
MATCH (e:Sensegraph:Edit {graph: $graph}) WHERE e.key IS NOT NULL
RETURN coalesce(max(e.number), 0) AS number;

// == read_last_active
MATCH (e:Sensegraph:Edit {graph: $graph}) WHERE e.key IS NOT NULL AND NOT e.undone AND coalesce(e.key = $key, true)
WITH e.number AS number, collect([e.key, e.word]) AS words
RETURN number, words ORDER BY number DESC LIMIT 1;

// == read_edited_keys
MATCH (e:Sensegraph:Edit {graph: $graph}) WHERE e.key IS NOT NULL AND NOT e.undone
RETURN collect(DISTINCT e.key) AS keys;

// == read_inventories
MATCH (e:Sensegraph:Edit {graph: $graph, key: $key}) WHERE NOT e.undone
WITH e ORDER BY e.number DESC LIMIT 2
RETURN e.inventory AS inventory;

// == create
CREATE (e:Sensegraph:Edit {graph: $graph})
SET e += $properties;

// == mark_undone
MATCH (e:Sensegraph:Edit {graph: $graph, key: $key, number: $number})
SET e.undone = true
REMOVE e.inventory;

// == read_word_state
MATCH (w:Sensegraph:Word {graph: $graph, key: $key})
RETURN w.generation AS generation, w.ambiguity AS ambiguity;

// == read_baseline
// The senses of a generation that was never published are newer than the word's.
MATCH (b:Sensegraph {uid: 'baseline/' + $key + '/' + $graph})
OPTIONAL MATCH (w:Sensegraph:Word {graph: $graph, key: $key})
RETURN CASE WHEN b.pending_generation <= w.generation THEN b.pending_senses ELSE b.senses END AS data;

// == write_baseline
MERGE (b:Sensegraph {uid: 'baseline/' + $key + '/' + $graph})
SET b:Baseline, b.graph = $graph, b.key = $key, b.senses = $senses,
  b.pending_senses = $pending_senses, b.pending_generation = $pending_generation;

// == delete_senses
// The link communities of an interrupted run may be other words' senses too.
MATCH (w:Sensegraph:Word {graph: $graph, key: $key})-[h:HAS_SENSE]->(c)
DELETE h
WITH DISTINCT c WHERE c.level IS NOT NULL
DETACH DELETE c;

// == delete_comparisons
// A saved comparison describes the replaced senses.
MATCH (c:Sensegraph:Comparison {graph: $graph, key: $key})
DELETE c;

// == update_word
MATCH (w:Sensegraph:Word {graph: $graph, key: $key})
SET w.ambiguity = $ambiguity
FOREACH (history IN $histories |
  SET w.retired = history.draft_retired, w.successors = history.draft_successors, w.snapshots = history.draft_snapshots);

// == delete_features
MATCH (e:Sensegraph:Encoding {graph: $graph, key: $key}) WHERE e.model STARTS WITH $prefix
DELETE e;

// == find_unreviewed_word
MATCH (w:Sensegraph:Word {graph: $graph})
WHERE w.key IS NOT NULL AND w.method <> 'links' AND NOT coalesce(w.key = $key, false)
OPTIONAL MATCH (current:Sensegraph:Word {graph: $graph, key: coalesce($key, '')})
WITH w, coalesce(w.ambiguity, 0.0) AS ambiguity, coalesce(current.ambiguity, 0.0) AS current_ambiguity, current
ORDER BY current IS NOT NULL AND [-ambiguity, -w.count, w.key] < [-current_ambiguity, -current.count, current.key],
  ambiguity DESC, w.count DESC, w.key
WITH w WHERE EXISTS { (w)-[h:HAS_SENSE]->(c) WHERE h.generation = w.generation AND c.approved IS NULL }
RETURN w.name AS name LIMIT 1;
