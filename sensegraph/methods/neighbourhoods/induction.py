"""Runs `analysis.neighbourhoods` on batches of lexemes in parallel, and converts the results to senses."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

from sensegraph.analysis.neighbourhoods.contexts import WINDOW_RADIUS
from sensegraph.analysis.neighbourhoods.features import CorpusStatistics, InductionInput
from sensegraph.analysis.neighbourhoods.induction import InducedSense, InductionResult, induce_senses
from sensegraph.core.senses import Community, Sense, SenseBatch
from sensegraph.cypher.repositories.senses import VECTOR_DTYPE
from sensegraph.cypher.repositories.words import read_adjacency_rows, read_edges
from sensegraph.graph.counting import TokenizedCorpus
from sensegraph.loader.counting.context_features import (
    extract_windows,
)
from sensegraph.loader.counting.lexemes import LexemeSample
from sensegraph.loader.vocabulary import Vocabulary
from sensegraph.methods.base import InductionContext, InductionOutput
from sensegraph.methods.neighbourhoods.corpus_statistics import (
    PreparedCorpus,
    prepare_corpus,
    should_reuse_embeddings,
)
from sensegraph.utils.progress import track_progress

_WORD_BATCH_SIZE = 200
_MAX_SERIAL_BATCH_COUNT = 16
# A fine sense has few occurrences, so its lower-ranked keywords are unreliable.
_FINE_KEYWORD_COUNT = 5


def induce_from_neighbourhoods(context: InductionContext, max_contexts: int) -> InductionOutput:
    """Induce the senses of `context.word_ids` from up to `max_contexts` occurrences of each lexeme."""
    with track_progress("Computing embeddings"):
        prepared = prepare_corpus(context, max_contexts)
    batches = _generate_batches(context, prepared, _read_adjacency(context))
    if should_reuse_embeddings(context):
        return InductionOutput(batches)
    embedding_matrix = prepared.statistics.embedding_matrix
    return InductionOutput(batches, (prepared.feature_keys, embedding_matrix.astype(VECTOR_DTYPE)))


def _read_adjacency(context: InductionContext) -> sparse.csr_array:
    """Return a (word_count, word_count) matrix with all edges above τ in the rows of the planned words."""
    keys, tau = context.corpus.vocabulary.keys, context.metadata.tau
    if context.plan.word_keys is not None:
        return read_adjacency_rows(context.store, keys, context.plan.word_keys, tau)
    edges = read_edges(context.store, keys, tau)
    return (edges + edges.T).tocsr()


def _generate_batches(
    context: InductionContext, prepared: PreparedCorpus, adjacency: sparse.csr_array
) -> Iterator[SenseBatch]:
    _, type_to_feature, samples_by_word, statistics = prepared

    def list_samples(word_ids: Iterable[int]) -> list[LexemeSample]:
        return [sample for word_id in word_ids for sample in samples_by_word[word_id]]

    word_id_batches = list(itertools.batched(context.word_ids.tolist(), _WORD_BATCH_SIZE, strict=False))
    input_batches = (
        [
            _create_input(sample, context.corpus, type_to_feature, adjacency)
            for sample in list_samples(word_ids)
        ]
        for word_ids in word_id_batches
    )
    result_batches = context.engine.map(
        functools.partial(_induce_batch, statistics=statistics, seed=context.seed),
        input_batches,
        max_serial_items=_MAX_SERIAL_BATCH_COUNT,
    )
    for word_ids, results in zip(word_id_batches, result_batches, strict=True):
        yield _create_sense_batch(word_ids, list_samples(word_ids), results, context.corpus)


def _create_input(
    sample: LexemeSample,
    corpus: TokenizedCorpus,
    type_to_feature: NDArray[np.int32],
    adjacency: sparse.csr_array,
) -> InductionInput:
    edge_range = slice(adjacency.indptr[sample.word_id], adjacency.indptr[sample.word_id + 1])
    return InductionInput(
        word_id=sample.word_id,
        pos=sample.pos,
        windows=extract_windows(corpus.tokens, type_to_feature, sample.token_indices, WINDOW_RADIUS),
        neighbor_ids=adjacency.indices[edge_range],
        edge_weights=adjacency.data[edge_range],
        share=sample.share,
    )


def _induce_batch(
    lexemes: list[InductionInput], statistics: CorpusStatistics, seed: int
) -> list[InductionResult]:
    with threadpool_limits(1):  # The number of BLAS threads would affect rounding, and so the senses.
        return [induce_senses(lexeme, statistics, seed) for lexeme in lexemes]


def _create_sense_batch(
    word_ids: Sequence[int],
    samples: list[LexemeSample],
    results: list[InductionResult],
    corpus: TokenizedCorpus,
) -> SenseBatch:
    word_keys = corpus.vocabulary.keys
    senses: list[Sense] = []
    sense_separation: dict[str, float] = {}
    for sample, result in zip(samples, results, strict=True):
        create_sense = functools.partial(
            _create_sense, sample, corpus.get_occurrence_ids(sample.token_indices), corpus.vocabulary
        )
        coarse_senses = [create_sense(sense, None) for sense in result.coarse_senses]
        senses += coarse_senses
        senses += [
            create_sense(sense, coarse_senses[sense.parent_index or 0]) for sense in result.fine_senses
        ]
        # A word's first sample is its most frequent part of speech.
        sense_separation.setdefault(word_keys[sample.word_id], result.sense_separation)
    return SenseBatch([word_keys[word_id] for word_id in word_ids], senses, sense_separation)


def _create_sense(
    sample: LexemeSample,
    occurrence_ids: NDArray[np.int64],
    vocabulary: Vocabulary,
    induced_sense: InducedSense,
    parent: Sense | None,
) -> Sense:
    """Create a fine sense of `parent`, or a coarse sense if `parent` is None."""
    word_key = vocabulary.keys[sample.word_id]
    keyword_count = None if parent is None else _FINE_KEYWORD_COUNT
    keyword_ids = induced_sense.keyword_ids[:keyword_count]
    keyword_keys = [vocabulary.keys[word_id] for word_id in keyword_ids]
    keyword_weights = induced_sense.keyword_weights[:keyword_count]
    community = Community(
        keywords=[vocabulary.names[word_id] for word_id in keyword_ids],
        members={word_key: 1.0} | dict(zip(keyword_keys, keyword_weights, strict=True)),
        vector=None if induced_sense.prototypes is None else induced_sense.prototypes.ravel(),
    )
    return Sense(
        word=word_key,
        pos=sample.pos,
        level="coarse" if parent is None else "fine",
        share=sample.share * len(induced_sense.occurrence_indices) / len(sample.token_indices),
        community=community,
        occurrences=occurrence_ids[induced_sense.occurrence_indices],
        parent=parent,
    )
