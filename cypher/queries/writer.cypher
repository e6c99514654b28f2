// On the Corpus node, `writer` is the id of the current Writer, and `batch` its last committed sequence number.

// == acquire_lock
// Never committed: the uniqueness constraint blocks a second writer until this transaction ends.
CREATE (:Sensegraph {uid: 'lock/' + $graph});

// == register_writer
MERGE (metadata:Sensegraph {uid: 'corpus/' + $graph})
ON CREATE SET metadata:Corpus, metadata.name = $graph, metadata.format = $format
SET metadata.writer = $writer_id, metadata.batch = 0;

// == advance_sequence
// Returns the previous values. The first SET locks the node, so they include any commit that was in progress.
MATCH (metadata:Sensegraph {uid: 'corpus/' + $graph})
SET metadata.locked = true
WITH metadata, metadata.writer AS writer_id, metadata.batch AS sequence_number
SET metadata.batch = $sequence_number
REMOVE metadata.locked
RETURN writer_id, sequence_number;

// == unregister_writer
// A null state means that no data was stored in the graph.
MATCH (metadata:Sensegraph {uid: 'corpus/' + $graph, writer: $writer_id})
REMOVE metadata.writer, metadata.batch
WITH metadata WHERE metadata.state IS NULL
DELETE metadata;
