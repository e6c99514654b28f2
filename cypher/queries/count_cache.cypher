// CountCache nodes hold derived data that shortens the next count. Any of them may be absent.
// A summary covers the blocks from `first_block` up to `end_block`. The range of the snapshot is empty.

// == list
MATCH (c:Sensegraph) WHERE c.uid STARTS WITH 'cache/' AND c.graph = $graph
RETURN c.name AS name, c.signature AS signature, c.first_block AS first_block, c.end_block AS end_block;

// == read
MATCH (c:Sensegraph {uid: 'cache/' + $name + '/' + $graph})
RETURN c.data AS data;

// == create
UNWIND $entries AS entry
CREATE (c:Sensegraph:CountCache {uid: 'cache/' + entry.name + '/' + $graph, graph: $graph})
SET c += entry;

// == delete
UNWIND $names AS name
MATCH (c:Sensegraph {uid: 'cache/' + name + '/' + $graph})
USING INDEX SEEK c:Sensegraph(uid)
DELETE c;

// == delete_summaries
MATCH (c:Sensegraph) WHERE c.uid STARTS WITH 'cache/' AND c.graph = $graph
  AND any(block_id IN $block_ids WHERE c.first_block <= block_id < c.end_block)
DELETE c;
