// Every sensegraph node has the label Sensegraph, and every query matches on it, so that other Word or Corpus
// nodes in the database are never read, changed or constrained.
// A query that looks up many keys has the hint USING INDEX SEEK. On a new server, the statistics report an empty
// index, and the planner would otherwise scan the whole index for each key.

// == count_indexes
SHOW INDEXES YIELD name WHERE name STARTS WITH 'sensegraph_' RETURN count(*) AS index_count;

// == create_indexes
CREATE CONSTRAINT sensegraph_uid IF NOT EXISTS FOR (node:Sensegraph) REQUIRE node.uid IS UNIQUE;
CREATE INDEX sensegraph_word IF NOT EXISTS FOR (word:Word) ON (word.graph, word.key);
CREATE INDEX sensegraph_block IF NOT EXISTS FOR (block:Block) ON (block.graph, block.number);
CREATE INDEX sensegraph_community IF NOT EXISTS FOR (community:Community) ON (community.graph);
CREATE INDEX sensegraph_cue IF NOT EXISTS FOR (feature:Cue) ON (feature.graph, feature.key);
CREATE INDEX sensegraph_encoding IF NOT EXISTS FOR (encoding:Encoding) ON (encoding.graph, encoding.key);
CREATE INDEX sensegraph_embedding IF NOT EXISTS FOR (embedding:Embedding) ON (embedding.graph, embedding.key);
CREATE INDEX sensegraph_edit IF NOT EXISTS FOR (edit:Edit) ON (edit.graph, edit.key);

// == await_indexes
CALL db.awaitIndexes(600);
