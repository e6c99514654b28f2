"""The tagger file and the fast classifiers of the default method."""

import numpy as np
from support import natural_corpus
from support.tagger_files import export_equal_tagger

from sensegraph.analysis.contextual.classifier import apply_softmax, prepare_features
from sensegraph.analysis.contextual.static_embeddings import weight_contexts
from sensegraph.core.records import Passage
from sensegraph.cypher.store import open_store
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.methods.base import ScoringBatch
from sensegraph.methods.contextual.fast import create_static_embedder
from sensegraph.methods.source import GraphSource
from sensegraph.tagging.tagger import Tagger


def test_the_file_gives_the_output_of_the_graph(natural_graph, tmp_path):
    texts = [sentences[-1] for sentences in natural_corpus.SENTENCES_BY_SENSE.values()]
    export_equal_tagger(natural_graph, tmp_path / "senses.tagger", texts)


def test_fast_scores_equal_a_dense_softmax(natural_graph):
    with open_store(natural_graph) as store:
        source = GraphSource(store)
        tagger = Tagger(source, "fine", is_fast=True)
        passages = list(map(Passage, natural_corpus.list_sentences("mouse")))
        block = tokenize_passages(passages, "en").block
        batch = tagger.score_tokens(block)
        type_keys = tagger.vocabulary_policy.get_type_keys(block.tokens)
        context_indices = block.tokens.get_context_indices(batch.item_indices)
        contexts = create_static_embedder(source, tagger.metadata.model).embed_contexts(
            ScoringBatch(block, type_keys, batch.item_indices, context_indices, [], context_indices[:0])
        )
    features = prepare_features(weight_contexts(contexts))
    rows = [row for row, candidates in enumerate(batch.candidates) if len(candidates.labels) > 1]
    assert len(rows) >= len(passages)
    for row in rows:
        weights = np.array([sense.community.fast_vector for sense in batch.candidates[row].fine_senses])
        expected = apply_softmax(features[[row]] @ weights.T)[0]
        assert np.allclose(batch.scores[batch.offsets[row] : batch.offsets[row + 1]], expected, atol=1e-4)
