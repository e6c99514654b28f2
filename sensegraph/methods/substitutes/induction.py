"""Runs `analysis.substitutes` on each word's stored occurrences, and converts the clusters to senses."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.classifier import FAST_RIDGE, fit_classifier, prepare_features
from sensegraph.analysis.encoder.outputs import EncoderOutput, TargetSpan
from sensegraph.analysis.substitutes.induction import MAX_SAMPLE_SIZE, InducedSense, induce_senses
from sensegraph.analysis.substitutes.similarities import ClusteringEvidence
from sensegraph.core.records import Level
from sensegraph.core.senses import Community, Sense, SenseBatch
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.graph.counting import TokenizedCorpus
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.counting.lexemes import LexemeSample, sample_lexemes
from sensegraph.loader.vocabulary import VocabularyPolicy
from sensegraph.methods.base import InductionContext
from sensegraph.methods.contextual.fast import CorpusEmbedder
from sensegraph.methods.eta import EtaReporter
from sensegraph.methods.substitutes.ensemble import Ensemble
from sensegraph.methods.substitutes.inputs import create_lemmatizer, extract_target_spans

# The contexts of this many words are read in one pass over the blocks, and are in memory together.
_WORD_BATCH_SIZE = 200
_TIMING_SAMPLE_SIZE = 32


def induce_from_substitutes(
    context: InductionContext, max_contexts: int, use_wordnet: bool
) -> Iterator[SenseBatch]:
    """Log the estimated duration immediately, and return the batches as a lazy iterator."""
    samples_by_word = _sample_occurrences(context.corpus, context.word_ids.tolist(), max_contexts)
    if not samples_by_word:
        return iter(())
    token_indices = _concatenate_token_indices(samples_by_word.values())
    ensemble = Ensemble(context.plan.model or "", context.metadata.language, use_wordnet)
    seconds_per_occurrence = _measure_seconds_per_occurrence(context, ensemble, token_indices)
    eta_reporter = EtaReporter(len(token_indices), seconds_per_occurrence)
    return _iter_sense_batches(context, ensemble, samples_by_word, eta_reporter)


def _measure_seconds_per_occurrence(
    context: InductionContext, ensemble: Ensemble, token_indices: NDArray[np.int64]
) -> float:
    """Time the encoder on an evenly spaced sample of `token_indices`."""
    stride = math.ceil(len(token_indices) / _TIMING_SAMPLE_SIZE)
    spans = list(_read_target_spans(context, token_indices[::stride]).values())
    ensemble.encode_occurrences(spans[:1])  # The first call loads the networks.
    start_time = time.perf_counter()
    ensemble.encode_occurrences(spans)
    return (time.perf_counter() - start_time) / len(spans)


def _iter_sense_batches(
    context: InductionContext,
    ensemble: Ensemble,
    samples_by_word: dict[int, list[LexemeSample]],
    eta_reporter: EtaReporter,
) -> Iterator[SenseBatch]:
    """Yield one batch per word, so that an interruption discards at most one word's result."""
    embedder = CorpusEmbedder(context.store, context.corpus, context.plan.model or "")
    policy = create_vocabulary_policy(context.metadata)
    for word_ids in itertools.batched(samples_by_word, _WORD_BATCH_SIZE, strict=False):
        token_indices = _concatenate_token_indices(samples_by_word[word_id] for word_id in word_ids)
        spans_by_token = _read_target_spans(context, token_indices)
        for word_id in word_ids:
            senses = []
            for sample in samples_by_word[word_id]:
                spans = [spans_by_token[token_index] for token_index in sample.token_indices.tolist()]
                output, evidence = ensemble.encode_occurrences(spans)
                senses += _induce_lexeme_senses(context, policy, embedder, sample, output, evidence)
                eta_reporter.record_progress(len(spans))
            yield SenseBatch([context.corpus.vocabulary.keys[word_id]], senses)


def _sample_occurrences(
    corpus: TokenizedCorpus, word_ids: list[int], max_contexts: int
) -> dict[int, list[LexemeSample]]:
    """Sample each word's occurrences. For a target word, an instance contributes only its marked target."""
    tokens = corpus.tokens
    all_samples = sample_lexemes(tokens, corpus.vocabulary, max_contexts)
    samples_by_word = {word_id: all_samples[word_id] for word_id in word_ids}
    is_instance_context = np.zeros(len(tokens.context_offsets), bool)
    is_instance_context[tokens.get_context_indices(tokens.target_indices)] = True
    target_word_ids = corpus.vocabulary.type_to_word[tokens.type_ids[tokens.target_indices]]
    for word_id in samples_by_word.keys() & set(target_word_ids.tolist()):
        target_indices = tokens.target_indices[target_word_ids == word_id]
        samples = samples_by_word[word_id]
        keep_masks = [
            np.isin(sample.token_indices, target_indices)
            | ~is_instance_context[tokens.get_context_indices(sample.token_indices)]
            for sample in samples
        ]
        samples_by_word[word_id] = _filter_samples(samples, keep_masks)
    return samples_by_word


def _filter_samples(samples: list[LexemeSample], keep_masks: list[NDArray[np.bool_]]) -> list[LexemeSample]:
    """Apply one mask to each sample, drop empty samples, and renormalise the shares."""
    filtered_samples = [
        sample._replace(token_indices=sample.token_indices[mask], share=sample.share * float(mask.mean()))
        for sample, mask in zip(samples, keep_masks, strict=True)
        if mask.any()
    ]
    total_share = sum(sample.share for sample in filtered_samples)
    return [sample._replace(share=sample.share / total_share) for sample in filtered_samples]


def _concatenate_token_indices(word_samples: Iterable[list[LexemeSample]]) -> NDArray[np.int64]:
    return np.concatenate([sample.token_indices for samples in word_samples for sample in samples])


def _read_target_spans(context: InductionContext, token_indices: NDArray[np.int64]) -> dict[int, TargetSpan]:
    """Map each of the corpus-wide `token_indices` to its span, reading only the blocks that contain one."""
    sorted_indices = np.sort(token_indices)
    block_offsets = context.corpus.block_offsets
    slice_offsets = sorted_indices.searchsorted(block_offsets)
    spans_by_token: dict[int, TargetSpan] = {}
    block_ids = np.flatnonzero(np.diff(slice_offsets)).tolist()
    for block_id, block in read_corpus_blocks(context.store, context.metadata, block_ids):
        indices = sorted_indices[slice_offsets[block_id] : slice_offsets[block_id + 1]]
        spans = extract_target_spans(block, indices - block_offsets[block_id])
        spans_by_token.update(zip(indices.tolist(), spans, strict=True))
    return spans_by_token


def _induce_lexeme_senses(
    context: InductionContext,
    policy: VocabularyPolicy,
    embedder: CorpusEmbedder,
    sample: LexemeSample,
    encoder_output: EncoderOutput,
    evidence: ClusteringEvidence,
) -> list[Sense]:
    """Return the coarse senses of one word in one part of speech, followed by its fine senses."""
    word_key = context.corpus.vocabulary.keys[sample.word_id]
    lemmatize = create_lemmatizer(policy, word_key)
    hierarchy = induce_senses(encoder_output, word_key, lemmatize, context.seed, evidence)

    def build_sense(induced_sense: InducedSense, level: Level, parent: Sense | None) -> Sense:
        # A substitute outside the graph's vocabulary is still a keyword, but gets no relationship.
        keywords = [lemma for lemma, _ in induced_sense.substitutes]
        # In reverse order, so that the highest weight is kept if several lemmas have the same key.
        members = {policy.to_key(lemma): weight for lemma, weight in reversed(induced_sense.substitutes)}
        token_indices = sample.token_indices[induced_sense.occurrence_indices]
        return Sense(
            word=word_key,
            pos=sample.pos,
            level=level,
            share=sample.share * induced_sense.share,
            community=Community(keywords, members | {word_key: 1.0}),
            occurrences=context.corpus.get_occurrence_ids(token_indices),
            parent=parent,
        )

    coarse_senses = [build_sense(induced_sense, "coarse", None) for induced_sense in hierarchy.coarse]
    fine_senses = [
        build_sense(induced_sense, "fine", coarse_senses[parent_index])
        for induced_sense, parent_index in zip(hierarchy.fine, hierarchy.parent_indices, strict=True)
    ]
    for sense, weights in zip(fine_senses, hierarchy.classifier, strict=True):
        sense.community.vector = weights
    if len(fine_senses) > 1:
        member_indices = [sample.token_indices[sense.occurrence_indices] for sense in hierarchy.fine]
        for sense, weights in zip(fine_senses, _fit_fast_classifier(embedder, member_indices), strict=True):
            sense.community.fast_vector = weights
    return coarse_senses + fine_senses


def _fit_fast_classifier(
    embedder: CorpusEmbedder, member_indices: list[NDArray[np.int64]]
) -> NDArray[np.float32]:
    """Return the weights that `tag --fast` uses, given the token indices of each sense's occurrences."""
    stride = math.ceil(sum(map(len, member_indices)) / MAX_SAMPLE_SIZE)  # The fit takes cubic time.
    samples = [token_indices[::stride] for token_indices in member_indices]
    labels = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    return fit_classifier(
        prepare_features(embedder.embed_occurrences(np.concatenate(samples))), labels, settings=FAST_RIDGE
    )
