// Pending senses and those of former words are included, since either can become current.

// == list_senses
MATCH (:Sensegraph:Community {graph: $graph})<-[h:HAS_SENSE]-()
RETURN collect(elementId(h)) AS element_ids;

// == read
UNWIND $element_ids AS element_id
MATCH ()-[h:HAS_SENSE]->() WHERE elementId(h) = element_id
RETURN element_id, h[$name] AS occurrences;

// == write
// `uses` is the sample of format 1.
UNWIND $rows AS row
MATCH ()-[h:HAS_SENSE]->() WHERE elementId(h) = row.element_id
SET h.occurrences = row.occurrences
REMOVE h.uses;
