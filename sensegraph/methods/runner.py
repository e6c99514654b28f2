"""One clustering run: plan it, induce the senses with each word's method, and publish them together."""

import dataclasses
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sensegraph.analysis.senses.alignment import ContextComparer
from sensegraph.core.labels import SenseChanges
from sensegraph.core.pos import parse_word_name
from sensegraph.core.senses import SenseBatch, SenseOrigin
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.generations import PendingGeneration
from sensegraph.cypher.repositories.labels import read_pending_changes
from sensegraph.cypher.repositories.senses import read_origins
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.engines.base import Engine
from sensegraph.entries.induction import store_usages
from sensegraph.entries.similarity import store_similar_senses
from sensegraph.errors import GraphError, UnknownWordError
from sensegraph.graph.counting import (
    TokenizedCorpus,
    finish_pending_recount,
    read_tokenized_corpus,
    recount_graph,
)
from sensegraph.graph.lookup import find_labelled_word, parse_word_query
from sensegraph.graph.publishing import create_context_comparer, retire_former_words, write_sense_batch
from sensegraph.graph.settings import add_targets, create_vocabulary_policy
from sensegraph.graph.terms import add_multiword_terms, find_term_lemmas
from sensegraph.graph.word_contexts import read_word_contexts
from sensegraph.loader.tokens import WORD_POS
from sensegraph.loader.vocabulary import Vocabulary, get_key_function
from sensegraph.methods.assignment import ClusterRequest, WordGroup, assign_methods, summarize_origins
from sensegraph.methods.base import InductionContext, InductionMethod, InductionOutput, InductionPlan
from sensegraph.utils.progress import logger, track_progress

#: Applies the edit log to induced senses. Editing is a higher layer, so the caller supplies it.
type EditReplayer = Callable[
    [Writer, GraphMetadata, PendingGeneration, SenseOrigin, ContextComparer, Iterator[SenseBatch]],
    Iterator[SenseBatch],
]


@dataclass
class ClusterReport:
    """`words` is the number of words with a sense. `density` and `threshold` describe the cut of `links`.

    `methods` are those that ran, and `method` is the first, which had the most words.
    `encoded_tokens` is the part of the budget of `contextual` that the senses of `encoded_words` words use.
    `changes` is empty after a graph's first run.
    """

    method: str
    communities: int
    words: int
    seconds: float
    density: float | None = None
    threshold: float | None = None
    encoded_tokens: int = 0
    encoded_words: int = 0
    methods: list[str] = field(default_factory=list)
    changes: SenseChanges = field(default_factory=SenseChanges, repr=False)


class _Step(NamedTuple):
    """The part of a run that one method does. `word_keys` excludes the words of the other steps."""

    method: InductionMethod
    plan: InductionPlan
    word_keys: set[str]

    @property
    def origin(self) -> SenseOrigin:
        return SenseOrigin(self.method.name, self.plan.model)


def prepare_methods(store: Store, metadata: GraphMetadata, request: ClusterRequest) -> list[WordGroup]:
    """Validate the options and load the models of the methods that will run. Nothing is written."""
    return _prepare_groups(store, _resolve_labels(store, metadata, request), metadata, read_origins(store))


def run_clustering(
    writer: Writer,
    engine: Engine,
    request: ClusterRequest,
    replay_edits: EditReplayer,
    corpus: TokenizedCorpus | None = None,
) -> ClusterReport:
    """Find and publish senses. `corpus` is the graph's tokenized corpus, if the caller has just read it."""
    start_time = time.perf_counter()
    metadata = finish_pending_recount(writer)
    request = _resolve_labels(writer, metadata, request)
    origins = read_origins(writer)
    groups = _prepare_groups(writer, request, metadata, origins)
    corpus, word_keys = _read_corpus(writer, engine, metadata, request, origins, corpus)
    if not corpus.vocabulary.keys:
        raise GraphError(
            f"The corpus ({metadata.token_count:,} tokens) is too small: no word is frequent enough. "
            "Load more text."
        )
    if word_keys is not None:
        groups = assign_methods(request, origins, metadata.preset, word_keys)
    steps = _plan_steps(writer, metadata, corpus.vocabulary, groups)
    generation = PendingGeneration(writer, metadata, _build_signature(steps, request.seed, metadata))
    if generation.finished_words:
        logger.info("Resuming: %d words are already clustered.", len(generation.finished_words))
    outputs = []
    for step in steps:
        remaining_keys = step.word_keys - generation.finished_words
        word_ids = np.flatnonzero([key in remaining_keys for key in corpus.vocabulary.keys])
        context = InductionContext(writer, engine, metadata, corpus, word_ids, step.plan, request.seed)
        outputs.append(_run_step(step, context, generation, replay_edits))
        origins |= dict.fromkeys(step.word_keys, step.origin)
    if steps[0].plan.word_keys is None:
        retire_former_words(writer, generation)
    changes = read_pending_changes(writer, generation.generation) if metadata.generation else SenseChanges()
    counts = generation.publish_senses(summarize_origins(origins.values()))
    for plan in (step.plan for step in steps if step.plan.model):
        with track_progress("Finding similar senses"):
            store_similar_senses(writer, metadata, plan.word_keys)
    return _build_report(steps, outputs, counts, changes, time.perf_counter() - start_time)


def _resolve_labels(store: Store, metadata: GraphMetadata, request: ClusterRequest) -> ClusterRequest:
    """Replace each label among the requested words by its word."""
    queries = [
        word.name if (word := find_labelled_word(store, metadata, query, ())) else query
        for query in request.words
    ]
    return dataclasses.replace(request, words=queries)


def _prepare_groups(
    store: Store, request: ClusterRequest, metadata: GraphMetadata, origins: Mapping[str, SenseOrigin]
) -> list[WordGroup]:
    """A query stands for its first candidate that has senses, since the corpus has not been read yet."""
    to_key = get_key_function(metadata.is_jurgens_preset)
    word_keys = [
        next((key for lemma, _ in parse_word_query(query, metadata) if (key := to_key(lemma)) in origins), "")
        for query in request.words
    ]
    groups = assign_methods(request, origins, metadata.preset, word_keys or None)
    for group in groups:
        group.method.prepare_model(store, metadata.language)
    return groups


def _read_corpus(
    writer: Writer,
    engine: Engine,
    metadata: GraphMetadata,
    request: ClusterRequest,
    origins: Mapping[str, SenseOrigin],
    corpus: TokenizedCorpus | None,
) -> tuple[TokenizedCorpus, list[str] | None]:
    """Return the corpus, or the part of it that the methods need, and the keys of the requested words."""
    if not request.words:
        return corpus or read_tokenized_corpus(writer, metadata), None
    to_key = create_vocabulary_policy(metadata).to_key
    keys = {to_key(next(parse_word_query(query, metadata))[0]) for query in request.words}
    if corpus is None and keys <= set((words := read_words(writer)).keys):
        groups = assign_methods(request, origins, metadata.preset, sorted(keys))
        if all(group.method.accepts_partial_corpus(writer, metadata, words.keys) for group in groups):
            return read_word_contexts(writer, metadata, words, keys), sorted(keys)
    corpus = corpus or read_tokenized_corpus(writer, metadata)
    return _resolve_target_words(writer, engine, metadata, corpus, request.words)


def _plan_steps(
    store: Store, metadata: GraphMetadata, vocabulary: Vocabulary, groups: list[WordGroup]
) -> list[_Step]:
    grouped_keys = {key for group in groups for key in group.word_keys or ()}
    steps = []
    for method, word_keys in groups:
        plan = method.plan_run(store, metadata, vocabulary, word_keys)
        planned_keys = set(plan.word_keys or vocabulary.keys)
        steps.append(_Step(method, plan, planned_keys - grouped_keys if word_keys is None else planned_keys))
    return steps


def _run_step(
    step: _Step, context: InductionContext, generation: PendingGeneration, replay_edits: EditReplayer
) -> InductionOutput:
    """Write the senses of `step` to `generation`, and return the method's consumed output."""
    if context.engine.is_remote and not step.method.supports_spark:
        logger.warning("The method %s does not use Spark, so it runs on this machine.", step.method.name)
    output = step.method.induce_senses(context)
    if output.feature_embeddings:
        generation.write_feature_embeddings(*output.feature_embeddings)
    comparer = create_context_comparer(context.corpus, context.metadata.context_count)
    batches = replay_edits(context.store, context.metadata, generation, step.origin, comparer, output.batches)
    if step.plan.model:  # A count-based method would slow down noticeably, so its usages are read on demand.
        batches = store_usages(context.store, context.corpus, context.metadata.language, batches)
    with track_progress("Finding senses", len(context.word_ids)) as advance:
        for batch in batches:
            write_sense_batch(context.store, generation, batch, step.origin, compare_contexts=comparer)
            advance(len(batch.word_keys))
    return output


def _build_signature(steps: list[_Step], seed: int, metadata: GraphMetadata) -> str:
    """Serialise the parameters of a run. An interrupted run is resumed by one with an equal signature."""
    # The options' names are public keywords. The plan has the resolved model.
    parameters = [
        [method.name, dataclasses.asdict(method) | {"model": plan.model}, plan.word_keys]
        for method, plan, _ in steps
    ]
    return json.dumps([parameters, seed, metadata.revision, metadata.tau])


def _build_report(
    steps: list[_Step],
    outputs: list[InductionOutput],
    counts: tuple[int, int],
    changes: SenseChanges,
    seconds: float,
) -> ClusterReport:
    cut_output = next((output for output in outputs if output.density is not None), outputs[0])
    return ClusterReport(
        steps[0].method.name,
        *counts,
        seconds,
        density=cut_output.density,
        threshold=cut_output.threshold,
        encoded_tokens=sum(output.encoded_token_count for output in outputs),
        encoded_words=sum(output.encoded_word_count for output in outputs),
        methods=list(dict.fromkeys(step.method.name for step in steps)),
        changes=changes,
    )


def _resolve_target_words(
    writer: Writer, engine: Engine, metadata: GraphMetadata, corpus: TokenizedCorpus, queries: Sequence[str]
) -> tuple[TokenizedCorpus, list[str]]:
    """Return the corpus and the keys of `queries`. Out-of-vocabulary words are added as targets.

    A new phrase becomes a term. That changes the counts of its words, so the stored senses become stale.
    """
    old_terms = metadata.terms
    words = (parse_word_name(query)[0] for query in queries)
    add_multiword_terms(metadata, [word for word in words if not any(find_term_lemmas(metadata, word))])
    if has_new_terms := metadata.terms != old_terms:
        metadata.revision += 1
        corpus = read_tokenized_corpus(writer, metadata)
    tokens = corpus.tokens
    word_type_ids = np.flatnonzero(tokens.build_pos_mask(WORD_POS) & (tokens.type_counts > 0))
    corpus_lemmas = {tokens.lemmas[type_id] for type_id in word_type_ids}
    lemmas = []
    for query in queries:
        candidates = (lemma for lemma, _ in parse_word_query(query, metadata) if lemma in corpus_lemmas)
        if (lemma := next(candidates, None)) is None:
            raise UnknownWordError(
                f"{query!r} does not occur in graph {metadata.name!r}. Remove it from --words."
            )
        lemmas.append(lemma)
    to_key = create_vocabulary_policy(metadata).to_key
    vocabulary_keys = set(corpus.vocabulary.keys)
    new_lemmas = [lemma for lemma in lemmas if to_key(lemma) not in vocabulary_keys]
    if new_lemmas or has_new_terms:
        add_targets(metadata, ((lemma, "") for lemma in new_lemmas))
        corpus = recount_graph(writer, metadata, engine)
    return corpus, sorted(set(map(to_key, lemmas)))
