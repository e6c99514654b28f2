// A word's current senses are those of its own generation. Any others are pending, or await deletion.
// Word.draft holds the pending ambiguity of a word that the pending generation has finished, and
// the properties named draft_* hold its other pending values.
// Words and former words are matched separately, since a label disjunction would scan the words of every graph.

// == read_by_words
// Fast tagging needs the vectors of every method except `contextual`, whose vectors are the largest.
// Format 1 stores the sample of occurrences in `uses`, and the model on the Corpus node.
// Former words have no index, so they are scanned once for each batch of keys. Usually there is none.
CALL () {
  UNWIND $keys AS key
  MATCH (w:Sensegraph:Word {graph: $graph, key: key})
  USING INDEX SEEK w:Word(graph, key)
  RETURN w
  UNION ALL
  UNWIND $legacy_key_batches AS keys
  MATCH (w:Sensegraph:FormerWord {graph: $graph, is_legacy: true}) WHERE w.key IN keys
  RETURN w
}
RETURN w.key, w.name, w.count, w.method, w.clustered, [coalesce(w.retired, []), coalesce(w.successors, [])],
  COLLECT {
    MATCH (w)-[h:HAS_SENSE]->(c) WHERE h.generation = w.generation
    RETURN [
      h.label, h.pos, h.level, h.share, c.number, head([(c)-[:PART_OF]->(parent) | parent.number]),
      CASE WHEN $with_keywords THEN c.words END,
      CASE WHEN $with_vectors OR ($with_fast_vectors AND w.method <> 'contextual') THEN c.vector END,
      CASE WHEN $with_occurrences THEN coalesce(h.occurrences, h.uses) END,
      CASE WHEN $with_fast_vectors THEN c.fast_vector END, coalesce(h.is_name, false), coalesce(h.is_encoded, true),
      CASE WHEN h.status IS NOT NULL THEN [h.status, c {.given_name, .definition, .approved, .refitted, .pins}] END
    ] ORDER BY h.share DESC, c.number
  },
  CASE w.method
    WHEN 'substitutes' THEN coalesce(w.model, head(COLLECT { MATCH (c:Sensegraph {uid: 'corpus/' + $graph}) RETURN c.model }))
    ELSE w.model
  END,
  w.feature_generation;

// == read_legacy_keys
MATCH (w:Sensegraph:FormerWord {graph: $graph, is_legacy: true})
WHERE EXISTS { (w)-[h:HAS_SENSE]->() WHERE h.generation = w.generation }
RETURN w.key AS key ORDER BY key;

// == read_origins
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL AND w.method IS NOT NULL
RETURN w.method, w.model, collect(w.key);

// == read_models_by_method
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL AND w.method = $method
RETURN w.key, w.model;

// == copy_corpus_model
// Format 1 has one model, on the Corpus node, and only the method `substitutes` uses it.
MATCH (c:Sensegraph {uid: 'corpus/' + $graph})
MATCH (w:Sensegraph&(Word|FormerWord) {graph: $graph}) WHERE w.method = 'substitutes' AND w.model IS NULL
SET w.model = c.model;

// == read_members
// A link community is a sense of many words, so its members are read once, through one of them.
UNWIND $rows AS row
MATCH (w:Sensegraph:Word {graph: $graph, key: row.key})-[h:HAS_SENSE]->(c)
USING INDEX SEEK w:Word(graph, key)
WHERE h.generation = w.generation AND c.number IN row.community_ids
RETURN c.number AS community_id, [(m)-[:MEMBER_OF]->(c) | m.key] AS keys,
  CASE WHEN $with_weights THEN [(m)-[r:MEMBER_OF]->(c) WHERE m:Word | [m.key, r.weight]] END AS weights;

// == read_ambiguous_keys
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL AND w.ambiguity > 0
RETURN w.key AS key ORDER BY w.ambiguity DESC, w.key LIMIT $limit;

// == read_approved_labels
MATCH (e:Sensegraph:Edit {graph: $graph}) WHERE e.key IS NOT NULL
WITH DISTINCT e.key AS key
MATCH (w:Sensegraph:Word {graph: $graph, key: key})-[h:HAS_SENSE {level: 'coarse'}]->(c)
USING INDEX SEEK w:Word(graph, key) WHERE h.generation = w.generation AND c.approved
WITH key, h ORDER BY h.share DESC, h.label
RETURN key, head(collect(h.label)) AS label ORDER BY key;

// == create_communities
UNWIND range(0, size($keys) - 1) AS index
OPTIONAL MATCH (w:Sensegraph:Word {graph: $graph, key: $keys[index]})
USING INDEX SEEK w:Word(graph, key)
WITH w ORDER BY index
WITH collect([w]) AS words
UNWIND range(0, size($communities) - 1) AS index
WITH words, index, $communities[index] AS row
CREATE (c:Sensegraph:Community {graph: $graph, generation: $generation})
SET c += row.properties
FOREACH (i IN range(0, size(row.members) - 1) |
  FOREACH (w IN [word IN words[row.members[i]] WHERE word IS NOT NULL] |
    CREATE (w)-[:MEMBER_OF {weight: row.weights[i]}]->(c)))
FOREACH (sense IN row.senses |
  FOREACH (w IN words[sense.word] |
    CREATE (w)-[:HAS_SENSE {
      label: sense.label, pos: sense.pos, level: sense.level, share: sense.share,
      occurrences: sense.occurrences, is_name: sense.is_name, is_encoded: sense.is_encoded, status: sense.status,
      generation: $generation
    }]->(c)))
WITH c ORDER BY index
WITH collect(c) AS communities
UNWIND $parent_links AS link
WITH communities[link[0]] AS fine, communities[link[1]] AS coarse
CREATE (fine)-[:PART_OF]->(coarse);

// == mark_finished_words
UNWIND $words AS word
MATCH (w:Sensegraph:Word {graph: $graph, key: word.key})
USING INDEX SEEK w:Word(graph, key)
SET w.draft = word.ambiguity, w.draft_method = $method, w.draft_model = $model, w += word.history;

// == read_finished_words
MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL AND w.draft IS NOT NULL
RETURN collect(w.key) AS keys;

// == unmark_finished_words
CALL () {
  MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL RETURN w
  UNION ALL
  MATCH (w:Sensegraph:FormerWord {graph: $graph}) RETURN w
}
WITH w WHERE w.draft IS NOT NULL
REMOVE w.draft, w.draft_method, w.draft_model, w.draft_retired, w.draft_successors, w.draft_snapshots;

// == pin_feature_generation
// The prototypes of the words that are not clustered again are valid only with the current embeddings.
CALL () {
  MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL RETURN w
  UNION ALL
  MATCH (w:Sensegraph:FormerWord {graph: $graph}) RETURN w
}
WITH w WHERE w.method = 'neighbourhoods' AND w.draft_method IS NULL AND w.feature_generation IS NULL
SET w.feature_generation = $feature_generation;

// == publish_generation
// A former word is in the generation only to end its senses, so it gets no method.
CALL () {
  MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL RETURN w
  UNION ALL
  MATCH (w:Sensegraph:FormerWord {graph: $graph}) RETURN w
}
WITH w WHERE w.draft IS NOT NULL
SET w.generation = $generation, w.ambiguity = w.draft, w.retired = coalesce(w.retired, [])
FOREACH (_ IN CASE WHEN w.draft_method IS NOT NULL OR w:FormerWord THEN [1] END |
  SET w.method = w.draft_method, w.model = w.draft_model, w.clustered = $revision, w.feature_generation = null)
FOREACH (_ IN CASE WHEN w.draft_retired IS NOT NULL THEN [1] END |
  SET w.retired = w.draft_retired, w.successors = w.draft_successors, w.snapshots = w.draft_snapshots)
REMOVE w.draft, w.draft_method, w.draft_model, w.draft_retired, w.draft_successors, w.draft_snapshots;

// == find_words_with_old_senses
CALL () {
  MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL RETURN w
  UNION ALL
  MATCH (w:Sensegraph:FormerWord {graph: $graph}) RETURN w
}
WITH w WHERE EXISTS { (w)-[h:HAS_SENSE]->() WHERE h.generation <> coalesce(w.generation, 0) }
RETURN collect(elementId(w)) AS element_ids;

// == delete_old_senses
UNWIND $element_ids AS element_id
MATCH (w) WHERE elementId(w) = element_id
MATCH (w)-[h:HAS_SENSE]->() WHERE w.graph = $graph AND h.generation <> coalesce(w.generation, 0)
DELETE h;

// == delete_unused_communities
MATCH (c:Sensegraph:Community {graph: $graph}) WHERE NOT EXISTS { ()-[:HAS_SENSE]->(c) }
WITH c LIMIT $limit
DETACH DELETE c
RETURN count(*) AS count;

// == delete_communities_from
MATCH (c:Sensegraph:Community {graph: $graph}) WHERE c.number >= $first_id
WITH c LIMIT $limit
DETACH DELETE c
RETURN count(*) AS count;

// == read_methods
MATCH (w:Sensegraph:Word {graph: $graph})
WHERE w.key IS NOT NULL AND EXISTS { (w)-[h:HAS_SENSE]->() WHERE h.generation = w.generation }
WITH w.method AS method, count(*) AS word_count
RETURN method ORDER BY word_count DESC, method;

// == has_stale_words
RETURN EXISTS {
  MATCH (w:Sensegraph:Word {graph: $graph})-[h:HAS_SENSE]->()
  WHERE w.key IS NOT NULL AND w.draft_method IS NULL AND w.clustered < $revision AND h.generation = w.generation
} AS has_stale_words;

// == count_generation
MATCH (w:Sensegraph:Word {graph: $graph})-[h:HAS_SENSE]->(c) WHERE w.key IS NOT NULL AND h.generation = $generation
RETURN count(DISTINCT c) AS community_count, count(DISTINCT w) AS word_count;

// == write_feature_embeddings
UNWIND $features AS feature
CREATE (:Sensegraph:Cue {graph: $graph, generation: $generation, key: feature[0], vector: feature[1]});

// == read_feature_embeddings
UNWIND $keys AS key
MATCH (c:Sensegraph:Cue {graph: $graph, key: key})
USING INDEX SEEK c:Cue(graph, key) WHERE c.generation = $generation
RETURN collect(key) AS keys, collect(c.vector) AS vectors;

// == read_all_feature_embeddings
MATCH (c:Sensegraph:Cue {graph: $graph}) WHERE c.key IS NOT NULL AND c.generation = $generation
RETURN c.key AS key, c.vector AS vector;

// == read_pinned_feature_generations
// A former word is included, since it can return with its senses.
CALL () {
  MATCH (w:Sensegraph:Word {graph: $graph}) WHERE w.key IS NOT NULL RETURN w
  UNION ALL
  MATCH (w:Sensegraph:FormerWord {graph: $graph}) RETURN w
}
RETURN collect(DISTINCT w.feature_generation) AS generations;

// == delete_feature_embeddings
MATCH (c:Sensegraph:Cue {graph: $graph}) WHERE c.key IS NOT NULL AND NOT c.generation IN $generations
WITH c LIMIT $limit
DELETE c
RETURN count(*) AS count;

// == write_substitute_cache
MERGE (c:Sensegraph {uid: 'substitutes/' + $graph})
SET c:SubstituteCache, c.graph = $graph, c.signature = $signature, c.data = $data;

// == read_substitute_cache
OPTIONAL MATCH (c:Sensegraph {uid: 'substitutes/' + $graph})
RETURN c[$name] AS value;
