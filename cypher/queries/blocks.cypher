// Blocks are numbered from 0. Those from Corpus.blocks on belong to a load that has not been committed.

// == create
UNWIND $blocks AS block
CREATE (b:Sensegraph:Block {graph: $graph, number: block.id})
SET b += block.properties;

// == update
UNWIND $blocks AS block
MATCH (b:Sensegraph:Block {graph: $graph, number: block.id})
USING INDEX SEEK b:Block(graph, number)
SET b += block.properties;

// == delete_from
MATCH (b:Sensegraph:Block {graph: $graph}) WHERE b.number >= $first_id
WITH b LIMIT $limit
DELETE b
RETURN count(*) AS count;

// == read
UNWIND $block_ids AS block_id
MATCH (b:Sensegraph:Block {graph: $graph, number: block_id})
USING INDEX SEEK b:Block(graph, number)
RETURN block_id, [name IN $names | b[name]] AS values;

// == read_word_bitmap
MATCH (w:Sensegraph:Word {graph: $graph, key: $key})
RETURN w.blocks AS blocks;

// == write_count_shards
UNWIND $shards AS shard
MERGE (t:Sensegraph {uid: 'tally/' + toString(shard.id) + '/' + $graph})
SET t:Tally, t.graph = $graph, t += shard.properties;

// == read_form_shard
MATCH (t:Sensegraph {uid: 'tally/' + toString($shard_id) + '/' + $graph})
RETURN t.forms AS data;

// == read_oov_shards
UNWIND $shard_ids AS shard_id
MATCH (t:Sensegraph {uid: 'tally/' + toString(shard_id) + '/' + $graph})
USING INDEX SEEK t:Sensegraph(uid)
RETURN shard_id, t.counts AS data;
