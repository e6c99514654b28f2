"""The statistics that all lexemes of a run share: feature embeddings and substitute candidates."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.neighbourhoods.contexts import WINDOW_RADIUS, compute_context_embeddings
from sensegraph.analysis.neighbourhoods.embeddings import (
    CooccurrenceCounts,
    Embeddings,
    build_embedding_matrix,
    compute_collocation_ppmi,
    extract_word_embeddings,
)
from sensegraph.analysis.neighbourhoods.features import CorpusStatistics, SubstituteCandidates
from sensegraph.cypher.repositories.senses import VECTOR_DTYPE
from sensegraph.graph.counting import TokenizedCorpus
from sensegraph.loader.counting.context_features import (
    FeatureVocabulary,
    assign_feature_ids,
    build_feature_vocabulary,
    extract_windows,
    list_candidate_features,
)
from sensegraph.loader.counting.cooccurrence import (
    collect_context_words,
    compute_min_edge_weight,
    count_skipgrams,
)
from sensegraph.loader.counting.lexemes import LexemeSample, sample_lexemes
from sensegraph.methods.base import InductionContext
from sensegraph.methods.neighbourhoods.statistics_cache import (
    has_cached_statistics,
    read_cached_statistics,
    read_embedding_matrix,
    write_cached_statistics,
)

_MAX_CANDIDATE_COUNT = 5500
# A word that mostly has another part of speech is a poor substitute.
_MIN_CANDIDATE_SHARE = 0.5
# The sample for the mean local embedding of a part of speech.
_SAMPLED_LEXEME_COUNT = 2000
_SAMPLED_OCCURRENCES_PER_LEXEME = 3
# Up to this many content tokens, a collocation that occurs only once is still informative.
_MAX_SMALL_CORPUS_SIZE = 2_000_000


class PreparedCorpus(NamedTuple):
    """`type_to_feature` holds an index of `feature_keys`, or -1, for each token type."""

    feature_keys: list[str]
    type_to_feature: NDArray[np.int32]
    samples_by_word: list[list[LexemeSample]]
    statistics: CorpusStatistics


def should_reuse_embeddings(context: InductionContext) -> bool:
    """A partial run saves the training time if the text has not changed since the embeddings were trained."""
    metadata = context.metadata
    return context.plan.word_keys is not None and metadata.feature_revision == metadata.revision


def prepare_corpus(context: InductionContext, max_contexts: int) -> PreparedCorpus:
    """Sample up to `max_contexts` occurrences of each lexeme, and compute or read the statistics."""
    tokens, _, vocabulary = context.corpus
    sample_corpus = partial(sample_lexemes, tokens, vocabulary, max_contexts)
    reuses_embeddings = should_reuse_embeddings(context)
    if reuses_embeddings and has_cached_statistics(context.store, context.metadata, vocabulary.keys):
        feature_keys, statistics = read_cached_statistics(context)
        type_to_feature = _assign_stored_features(context.corpus, feature_keys)
        return PreparedCorpus(feature_keys, type_to_feature, sample_corpus(), statistics)
    features = build_feature_vocabulary(tokens, vocabulary)
    # Sampling uses the core that training leaves idle.
    with ThreadPoolExecutor(1) as pool:
        samples_future = pool.submit(sample_corpus)
        embedding_matrix, collocation_ppmi = _compute_matrices(context, features)
    samples_by_word = samples_future.result()
    candidates_by_pos = _select_candidates(
        context.corpus, features, samples_by_word, embedding_matrix, collocation_ppmi
    )
    if max_contexts >= _SAMPLED_OCCURRENCES_PER_LEXEME:  # Otherwise the candidates depend on `max_contexts`.
        generation = (
            context.metadata.feature_generation if reuses_embeddings else context.metadata.generation + 1
        )
        write_cached_statistics(context, generation, features.keys, candidates_by_pos)
    statistics = CorpusStatistics(embedding_matrix, vocabulary.counts, candidates_by_pos)
    return PreparedCorpus(features.keys, features.type_to_feature, samples_by_word, statistics)


def _assign_stored_features(corpus: TokenizedCorpus, feature_keys: list[str]) -> NDArray[np.int32]:
    tokens, _, vocabulary = corpus
    type_keys = [
        vocabulary.keys[word_id] if word_id >= 0 else None for word_id in vocabulary.type_to_word.tolist()
    ]
    key_to_id = {key: feature_id for feature_id, key in enumerate(feature_keys)}
    return assign_feature_ids(list_candidate_features(tokens, type_keys), key_to_id)


def _compute_matrices(
    context: InductionContext, features: FeatureVocabulary
) -> tuple[NDArray[np.float32], sparse.csr_array]:
    """Return the embedding matrix and the collocation PPMI."""
    corpus = context.corpus
    token_counts = corpus.vocabulary.counts
    min_count = max(1, round(compute_min_edge_weight(context.metadata.total_pair_count) / 9))
    # The counts of the two distances are summed before `min_count` applies, so each has half the threshold.
    skipgram_counts = [
        count_skipgrams(
            corpus.tokens, features.type_to_feature, features.token_counts, distance, min_count // 2
        )
        for distance in (1, 2)
    ]
    if should_reuse_embeddings(context):
        embedding_matrix = read_embedding_matrix(context, features.keys)
    else:
        embedding_matrix = _train_embedding_matrix(context, features, skipgram_counts, min_count)
    min_collocation_count = 2 if token_counts.sum() > _MAX_SMALL_CORPUS_SIZE else 1
    return embedding_matrix, compute_collocation_ppmi(
        skipgram_counts, len(token_counts), min_collocation_count
    )


def _train_embedding_matrix(
    context: InductionContext,
    features: FeatureVocabulary,
    skipgram_counts: list[sparse.csr_array],
    min_count: int,
) -> NDArray[np.float32]:
    """The result is rounded to the stored precision, so that induction and tagging use the same values."""
    counts = _count_cooccurrences(context, features, skipgram_counts, min_count)
    return build_embedding_matrix(counts, min_count, context.seed).astype(VECTOR_DTYPE).astype(np.float32)


def _count_cooccurrences(
    context: InductionContext,
    features: FeatureVocabulary,
    skipgram_counts: list[sparse.csr_array],
    min_count: int,
) -> CooccurrenceCounts:
    """Pairs are recounted, since embeddings benefit from rare pairs that have no edge in the graph."""
    tokens = context.corpus.tokens
    vocabulary = context.corpus.vocabulary
    context_words = collect_context_words(tokens, vocabulary.type_to_word, len(vocabulary.keys))
    return CooccurrenceCounts(
        pair_counts=context.engine.count_pairs(context_words, min_count),
        skipgram_counts=skipgram_counts,
        context_frequencies=context_words.frequencies / tokens.context_count,
        token_counts=features.token_counts,
    )


def _select_candidates(
    corpus: TokenizedCorpus,
    features: FeatureVocabulary,
    samples_by_word: list[list[LexemeSample]],
    embedding_matrix: NDArray[np.float32],
    collocation_ppmi: sparse.csr_array,
) -> dict[str, SubstituteCandidates]:
    """Return the most frequent lexemes of each part of speech."""
    word_embeddings = extract_word_embeddings(embedding_matrix)
    token_counts = corpus.vocabulary.counts
    ranked_samples = sorted(
        itertools.chain(*samples_by_word), key=lambda sample: -sample.share * token_counts[sample.word_id]
    )
    candidates_by_pos = {}
    for pos in {sample.pos for sample in ranked_samples}:
        samples = [sample for sample in ranked_samples if sample.pos == pos][:_MAX_CANDIDATE_COUNT]
        dominant_samples = [sample for sample in samples if sample.share >= _MIN_CANDIDATE_SHARE]
        # In a small corpus, a part of speech may be dominant in no word.
        word_ids = np.array([sample.word_id for sample in dominant_samples or samples])
        candidates_by_pos[pos] = SubstituteCandidates(
            word_ids=word_ids,
            embeddings=Embeddings(word_embeddings.topic[word_ids], word_embeddings.local[word_ids]),
            collocation_ppmi=collocation_ppmi[word_ids].T.tocsr(),
            mean_local_embedding=_compute_mean_local_embedding(corpus, features, samples, embedding_matrix),
        )
    return candidates_by_pos


def _compute_mean_local_embedding(
    corpus: TokenizedCorpus,
    features: FeatureVocabulary,
    samples: list[LexemeSample],
    embedding_matrix: NDArray[np.float32],
) -> NDArray[np.float32]:
    token_indices = np.concatenate(
        [sample.token_indices[:_SAMPLED_OCCURRENCES_PER_LEXEME] for sample in samples[:_SAMPLED_LEXEME_COUNT]]
    )
    windows = extract_windows(corpus.tokens, features.type_to_feature, token_indices, WINDOW_RADIUS)
    return compute_context_embeddings(embedding_matrix, windows).local.mean(axis=0)
