// Word.retired lists a word's retired labels. The same index of Word.successors has the labels that succeed
// each, separated by spaces; format 1 has no such list. Word.snapshots holds the senses that they labelled.

// == read_snapshots
UNWIND $keys AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})
USING INDEX SEEK w:Word(graph, key) WHERE w.snapshots IS NOT NULL
RETURN key, w.snapshots;

// == read_former_words
MATCH (w:Sensegraph:FormerWord {graph: $graph})-[h:HAS_SENSE]->(c) WHERE h.generation = w.generation
WITH w, collect([h.label, h.pos, h.level, h.share, coalesce(h.is_encoded, true), c.words, h.occurrences]) AS senses
RETURN w.key, coalesce(w.retired, []), coalesce(w.successors, []), w.snapshots, senses;

// == write_former_histories
MATCH (w:Sensegraph:FormerWord {graph: $graph})
WITH w, $properties_by_key[w.key] AS properties WHERE properties IS NOT NULL
SET w += properties;

// == read_pending_changes
// The coarse labels of each finished word, before and after publication, if they differ.
CALL () {
  MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL RETURN w
  UNION ALL
  MATCH (w:Sensegraph:FormerWord {graph: $graph}) RETURN w
}
WITH w WHERE w.draft IS NOT NULL
WITH w, COLLECT {
  MATCH (w)-[h:HAS_SENSE]->() WHERE coalesce(h.level, 'coarse') = 'coarse' RETURN h ORDER BY h.share DESC, h.label
} AS senses
WITH w, [h IN senses WHERE h.generation = w.generation | h.label] AS old_labels,
  [h IN senses WHERE h.generation = $generation | h.label] AS new_labels
WHERE w.draft_retired IS NOT NULL OR size(old_labels) <> size(new_labels)
RETURN old_labels, new_labels, coalesce(w.retired, []), coalesce(w.draft_retired, []), coalesce(w.draft_successors, [])
ORDER BY w.count DESC, w.key;

// == find_word
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL
  AND ($label IN w.retired OR EXISTS { (w)-[h:HAS_SENSE {label: $label}]->() WHERE h.generation = w.generation })
RETURN w.key AS key LIMIT 1;

// == find_former_word
MATCH (w:Sensegraph:FormerWord {graph: $graph})
WITH w, $label IN coalesce(w.retired, []) AS is_retired
WHERE is_retired OR EXISTS { (w)-[h:HAS_SENSE {label: $label}]->() WHERE h.generation = w.generation }
RETURN w.key, w.name, coalesce(w.is_legacy, false), is_retired LIMIT 1;
