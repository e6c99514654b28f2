"""Computation of a graph's words and edges from its stored contexts.

Everything is recomputed from all contexts, or from their cached summaries, and only the differences are
written. The result therefore depends neither on the order of loads nor on where an earlier attempt stopped.
"""

import itertools
import uuid
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from sensegraph.core.occurrences import pack_occurrence_ids, unpack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata, require_counts, require_graph
from sensegraph.cypher.repositories.blocks import (
    BLOCK_BATCH_SIZE,
    FormCount,
    build_count_shards_statement,
    read_oov_counts,
)
from sensegraph.cypher.repositories.words import (
    WordTable,
    delete_keywords,
    hash_words,
    read_former_keywords,
    reindex_edges,
    write_edges,
    write_words,
)
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement, Writer
from sensegraph.engines.base import Engine
from sensegraph.engines.local import LOCAL_ENGINE
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.graph.ingest.count_cache import CountCache, GraphSnapshot
from sensegraph.graph.settings import create_vocabulary_policy, resolve_min_edge_weight, resolve_tau
from sensegraph.graph.terms import collect_term_words
from sensegraph.loader.counting.summaries import merge_summaries, summarize_blocks
from sensegraph.loader.languages import get_orthography
from sensegraph.loader.tokens import (
    COUNTED_POS,
    WORD_POS,
    TokenSequence,
    concatenate_tokens,
    find_tokens,
)
from sensegraph.loader.vocabulary import Vocabulary
from sensegraph.utils.parallel import prefetch_items
from sensegraph.utils.progress import track_progress
from sensegraph.utils.ragged import group_indices
lazy from sensegraph.loader.counting.cooccurrence import collect_context_words


class TokenizedCorpus(NamedTuple):
    """All tokens of a graph. `block_offsets` (block_count + 1,) has the index of each block's first token."""

    tokens: TokenSequence
    block_offsets: NDArray[np.int64]
    vocabulary: Vocabulary

    def get_occurrence_ids(self, token_indices: NDArray[np.int64]) -> NDArray[np.int64]:
        block_ids = self.block_offsets.searchsorted(token_indices, "right") - 1
        return pack_occurrence_ids(block_ids, self.tokens.positions[token_indices])

    def get_token_indices(self, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        block_ids, positions = unpack_occurrence_ids(occurrence_ids)
        token_indices = np.empty(len(occurrence_ids), np.int64)
        for block_id, rows in group_indices(block_ids):
            start, end = self.block_offsets[block_id : block_id + 2]
            token_indices[rows] = start + find_tokens(self.tokens.positions[start:end], positions[rows])
        return token_indices

    def find_current_tokens(self, occurrence_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the token indices of those `occurrence_ids` at which a token still starts."""
        token_indices = self.get_token_indices(occurrence_ids).clip(max=len(self.tokens.type_ids) - 1)
        return token_indices[self.get_occurrence_ids(token_indices) == occurrence_ids]


def read_tokenized_corpus(store: Store, metadata: GraphMetadata) -> TokenizedCorpus:
    with (
        track_progress("Reading contexts"),
        prefetch_items(read_corpus_tokens(store, metadata), 2 * BLOCK_BATCH_SIZE) as sequences,
    ):
        tokens, block_offsets = concatenate_tokens(sequences)
        return TokenizedCorpus(
            tokens, block_offsets, create_vocabulary_policy(metadata).build_vocabulary(tokens)
        )


def recount_graph(
    writer: Writer, metadata: GraphMetadata, engine: Engine = LOCAL_ENGINE, pending_tau: int | None = None
) -> TokenizedCorpus:
    """Update the words and edges from the stored contexts and settings, and mark the graph ready.

    `pending_tau` is a τ that the caller may set later. It can lower `min_edge_weight`, but is not stored.
    """
    return _count_blocks(writer, metadata, engine, _begin_count(writer, metadata), pending_tau)


def update_counts(
    writer: Writer, metadata: GraphMetadata, engine: Engine = LOCAL_ENGINE, pending_tau: int | None = None
) -> TokenizedCorpus | None:
    """Like `recount_graph`, but if there are summaries, read them instead of blocks and return None."""
    if not (cache := _begin_count(writer, metadata)).has_summaries:
        return _count_blocks(writer, metadata, engine, cache, pending_tau)
    with track_progress("Reading contexts"), prefetch_items(cache.read_summaries(), 2) as summaries:
        tokens, block_offsets = merge_summaries(summaries)
        corpus = TokenizedCorpus(
            tokens, block_offsets, create_vocabulary_policy(metadata).build_vocabulary(tokens)
        )
    _count_corpus(writer, metadata, engine, cache, corpus, pending_tau, [])
    return None


def finish_pending_recount(writer: Writer) -> GraphMetadata:
    """Finish a recount that `prune` or `cluster` left incomplete, and return the counted graph's metadata."""
    if (metadata := require_graph(writer)).state == "recounting":
        update_counts(writer, metadata)
    return require_counts(writer)


def _begin_count(writer: Writer, metadata: GraphMetadata) -> CountCache:
    if metadata.state == "ready":
        metadata.state = "recounting"
        writer.run_transaction(metadata.build_update_statement())
    return CountCache(writer, metadata)


def _count_blocks(
    writer: Writer, metadata: GraphMetadata, engine: Engine, cache: CountCache, pending_tau: int | None
) -> TokenizedCorpus:
    corpus = read_tokenized_corpus(writer, metadata)
    _count_corpus(writer, metadata, engine, cache, corpus, pending_tau, cache.list_missing_ranges())
    return corpus


def _count_edges(
    metadata: GraphMetadata, engine: Engine, corpus: TokenizedCorpus, pending_tau: int | None
) -> sparse.csr_array:
    """Return the upper triangle of the edge weights, and set the totals and thresholds in `metadata`."""
    tokens, _, vocabulary = corpus
    with track_progress("Counting pairs"):
        context_words = collect_context_words(tokens, vocabulary.type_to_word, len(vocabulary.keys))
        metadata.total_pair_count = context_words.total_pair_count
        pending_metadata = replace(metadata, requested_tau=pending_tau or metadata.requested_tau)
        metadata.min_edge_weight = min(
            resolve_min_edge_weight(metadata), resolve_min_edge_weight(pending_metadata)
        )
        weights = engine.count_pairs(context_words, metadata.min_edge_weight)
    metadata.context_count = tokens.context_count
    metadata.token_count = int(tokens.type_counts[tokens.build_pos_mask(COUNTED_POS)].sum())
    metadata.word_count = len(vocabulary.keys)
    metadata.edge_count = int(weights.nnz)
    metadata.tau = resolve_tau(metadata)
    return weights


def _count_corpus(
    writer: Writer,
    metadata: GraphMetadata,
    engine: Engine,
    cache: CountCache,
    corpus: TokenizedCorpus,
    pending_tau: int | None,
    summary_ranges: list[range],
) -> None:
    """Write the words, edges and form counts, and the summaries of the block ids in `summary_ranges`."""
    # Counting pairs and waiting for the server release the GIL, so a thread builds the statements meanwhile.
    with prefetch_items(_generate_statements(metadata, cache, corpus, summary_ranges)) as statements:
        snapshot = _write_graph(writer, cache, corpus, _count_edges(metadata, engine, corpus, pending_tau))
        for statement in statements:
            writer.run_transaction(statement)
    if metadata.generation:
        _delete_absent_keywords(writer, metadata)
    metadata.state = "ready"
    writer.run_transaction(*cache.build_snapshot_statements(snapshot), metadata.build_update_statement())


def _delete_absent_keywords(writer: Writer, metadata: GraphMetadata) -> None:
    """Stale senses must not show a word, such as a person's name, whose text has all been removed."""
    fold_case = get_orthography(metadata.language).fold_case
    lemmas_by_key = {key: (key, fold_case(name)) for key, name in read_former_keywords(writer).items()}
    counts = read_oov_counts(writer, itertools.chain(*lemmas_by_key.values()))
    # A word that occurs only within a term has no count of its own.
    present_lemmas = {lemma for lemma, count in counts.items() if count} | collect_term_words(metadata)
    if keys := [key for key, lemmas in lemmas_by_key.items() if present_lemmas.isdisjoint(lemmas)]:
        delete_keywords(writer, keys)
        metadata.publication = uuid.uuid4().hex


def _write_graph(
    writer: Writer, cache: CountCache, corpus: TokenizedCorpus, weights: sparse.csr_array
) -> GraphSnapshot:
    """Write the words and edges that differ from the stored ones, and return the new snapshot."""
    words = WordTable(corpus.vocabulary.keys, corpus.vocabulary.names, corpus.vocabulary.counts)
    bitmaps = _build_block_bitmaps(corpus)
    word_hashes = hash_words(words, bitmaps)
    stored_hashes, stored_weights = cache.take_snapshot()
    unchanged_keys = {key for key, _ in word_hashes.items() & stored_hashes.items()}
    write_words(writer, words, bitmaps, stored_hashes.keys(), unchanged_keys)
    write_edges(writer, words.keys, weights, reindex_edges(stored_weights, stored_hashes, words.keys))
    return GraphSnapshot(word_hashes, weights)


def _generate_statements(
    metadata: GraphMetadata, cache: CountCache, corpus: TokenizedCorpus, summary_ranges: list[range]
) -> Iterator[Statement]:
    """Yield the statements that store the counts of lemmas and forms, and then each summary."""
    tokens, block_offsets, vocabulary = corpus
    oov_mask = tokens.build_pos_mask(WORD_POS) & (vocabulary.type_to_word < 0)
    lemma_counts = tokens.lemma_column.sum_by_value(tokens.type_counts * oov_mask)
    oov_lemmas = list(itertools.compress(tokens.lemma_column.values, lemma_counts.tolist()))
    form_counts = _count_forms(corpus, metadata.language)
    yield build_count_shards_statement(oov_lemmas, lemma_counts[lemma_counts > 0], form_counts)
    if summary_ranges:
        eligible_mask = create_vocabulary_policy(metadata).build_eligible_mask(tokens)
        for block_ids in summary_ranges:
            offsets = block_offsets[block_ids.start : block_ids.stop + 1]
            yield cache.build_summary_statement(block_ids, summarize_blocks(tokens, offsets, eligible_mask))


def _count_forms(corpus: TokenizedCorpus, language_code: str) -> dict[str, list[FormCount]]:
    """Return the counts of each case-folded form that belongs to a word other than itself."""
    tokens, _, vocabulary = corpus
    fold_case = get_orthography(language_code).fold_case
    type_ids = np.flatnonzero(vocabulary.type_to_word >= 0)
    counts: defaultdict[tuple[str, str, str], int] = defaultdict(int)
    for type_id, word_id, token_count in np.column_stack(
        (type_ids, vocabulary.type_to_word[type_ids], tokens.type_counts[type_ids])
    ).tolist():
        form, _, pos, _ = tokens.type_lines[type_id].split("\t", 3)
        counts[fold_case(form), vocabulary.keys[word_id], pos] += token_count
    counts_by_form: defaultdict[str, list[FormCount]] = defaultdict(list)
    inflected_forms = {form for form, key, _ in counts if key != form}
    for (form, key, pos), token_count in counts.items():
        if form in inflected_forms:
            counts_by_form[form].append(FormCount(key, pos, token_count))
    for form_counts in counts_by_form.values():
        form_counts.sort()
    return counts_by_form


def _build_block_bitmaps(corpus: TokenizedCorpus) -> list[bytes]:
    """Return the inverted index: one bit for each block, by word. Trailing zero bytes are omitted."""
    shape = (len(corpus.vocabulary.keys) + 1, (len(corpus.block_offsets) + 6) // 8)
    bitmaps = np.zeros(shape, np.uint8, order="F")
    for block_id, (start, end) in enumerate(itertools.pairwise(corpus.block_offsets)):
        is_in_block = np.zeros(len(bitmaps), np.uint8)
        is_in_block[corpus.vocabulary.type_to_word.take(corpus.tokens.type_ids[start:end])] = (
            128 >> block_id % 8
        )
        bitmaps[:, block_id // 8] |= is_in_block
    # The last row received the id -1 of out-of-vocabulary tokens.
    return [bitmap.tobytes().rstrip(b"\0") for bitmap in np.ascontiguousarray(bitmaps[:-1])]
