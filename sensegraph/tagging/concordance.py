"""Concordances: the occurrences of a word or a sense, with filters."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.occurrences import format_occurrence_id, pack_occurrence_ids, unpack_occurrence_ids
from sensegraph.core.records import Level
from sensegraph.core.senses import Word
from sensegraph.core.validation import check_level
from sensegraph.cypher.consistency import retry_until_stable
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import find_blocks_with_word
from sensegraph.cypher.repositories.senses import read_with_retry
from sensegraph.cypher.store import Store
from sensegraph.entries.building import build_entry
from sensegraph.errors import InputError
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.graph.lookup import find_word, get_label_senses, warn_if_retired, warn_if_stale
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.blocks import Block, Excerpt
from sensegraph.loader.tokens import TokenSequence
from sensegraph.loader.vocabulary import VocabularyPolicy
from sensegraph.tagging.corpus_occurrences import (
    MAX_ENCODED_COUNT,
    Assignment,
    OccurrenceTagger,
    read_sample_assignments,
)
from sensegraph.tagging.line_filters import (
    CollocateFilter,
    MetadataFilter,
    WhereArgument,
    get_metadata_columns,
    get_origin_date,
)
from sensegraph.utils.progress import track_progress

# The number of tokens on each side of the target in a concordance line.
_WINDOW_RADIUS = 25
# The blocks that are tagged together are in memory together.
_MAX_BATCH_BLOCK_COUNT = 100
# With more lines, the encoder would see under 2% of them, and delay the slowest concordances.
_MAX_CORRECTED_LINE_COUNT = 25_000


class ConcordanceLine(NamedTuple):
    """`word` is the surface form of the target, and `score` is the confidence in `sense`.

    `occurrence` is the id that edits take. `metadata` has the passage's other fields.
    """

    sense: str
    score: float
    left: str
    word: str
    right: str
    source: str
    id: str
    genre: str
    date: str
    occurrence: str
    metadata: Mapping[str, str]


class ConcordanceOptions(NamedTuple):
    """The keywords of the public function `concordance`."""

    where: WhereArgument | None = None
    collocate: str | None = None
    limit: int | None = None
    is_fast: bool = False


class _BlockMatches(NamedTuple):
    """The occurrences `ids` are the tokens at `token_indices` of `block`, which has only their contexts."""

    block: Block
    token_indices: NDArray[np.int64]
    ids: list[int]


def read_concordance_lines(
    store: Store, query: str, level: Level, options: ConcordanceOptions | None = None
) -> list[ConcordanceLine]:
    """Return the lines of the word or label `query`, ordered by sense and then by descending score."""
    check_level(level)
    options = options or ConcordanceOptions()
    if options.limit is not None and options.limit < 1:
        raise InputError(f"--limit is {options.limit}. It must be 1 or more.")

    def read_word(metadata: GraphMetadata) -> tuple[GraphMetadata, Word]:
        return metadata, find_word(store, metadata, query, ["keywords", "vectors", "occurrences"])

    def read_version() -> tuple[object, tuple[GraphMetadata, Word]]:
        # Only this word's senses matter, so an edit of another word does not restart a long scan.
        metadata, word = read_with_retry(store, read_word)
        return (metadata.revision, [(sense.label, sense.occurrences.tobytes()) for sense in word.senses]), (
            metadata,
            word,
        )

    def read_lines(state: tuple[GraphMetadata, Word]) -> list[ConcordanceLine]:
        metadata, word = state
        warn_if_stale([word], metadata)
        if (senses := get_label_senses(word, query)) is not None:
            warn_if_retired(word, query)
            if not senses:
                return []
            labels = [sense.label for sense in senses]
            return read_word_lines(store, metadata, word, senses[0].level or level, labels, options)
        labels = [sense.label for sense in build_entry(word, level, False, {}).senses]
        return read_word_lines(store, metadata, word, level, labels, options)

    return retry_until_stable(read_version, read_lines)


def read_word_lines(
    store: Store,
    metadata: GraphMetadata,
    word: Word,
    level: Level,
    labels: Sequence[str],
    options: ConcordanceOptions,
) -> list[ConcordanceLine]:
    """Return the lines of the senses `labels`, in that order. `word` needs its vectors and occurrences."""
    ranks = {label: rank for rank, label in enumerate(labels)}
    search = _ConcordanceSearch(store, metadata, word, level, options)
    lines = search.find_lines(labels)
    return sorted(lines, key=lambda line: (ranks[line.sense], -line.score))


def to_table(lines: Sequence[ConcordanceLine]) -> tuple[list[str], list[tuple[object, ...]]]:
    """Return the column names and the rows. Each metadata field of any line becomes a column."""
    names = list(dict.fromkeys(itertools.chain.from_iterable(line.metadata for line in lines)))
    rows = [(*line[:-1], *(line.metadata.get(name, "") for name in names)) for line in lines]
    return [*ConcordanceLine._fields[:-1], *names], rows


class _ConcordanceSearch:
    def __init__(
        self, store: Store, metadata: GraphMetadata, word: Word, level: Level, options: ConcordanceOptions
    ) -> None:
        self._store = store
        self._metadata = metadata
        self._word = word
        self._limit = options.limit
        self._metadata_filter = MetadataFilter(options.where or ())
        if self._metadata_filter:
            self._metadata_filter.check_fields(store, metadata)
        self._collocate_filter = (
            None if options.collocate is None else CollocateFilter(options.collocate, metadata)
        )
        self._sample = read_sample_assignments(store, word, level)
        expected_count = min(word.count - len(self._sample), options.limit or word.count)
        max_encoded_count = (
            0 if options.is_fast or expected_count > _MAX_CORRECTED_LINE_COUNT else MAX_ENCODED_COUNT
        )
        self._tagger = OccurrenceTagger(store, word, level, expected_count, max_encoded_count)

    @cached_property
    def _policy(self) -> VocabularyPolicy:
        return create_vocabulary_policy(self._metadata)

    def find_lines(self, labels: Sequence[str]) -> list[ConcordanceLine]:
        """Return up to the limit of lines, and read no more blocks than that takes."""
        selected_labels = set(labels)
        sample_ids = np.array(
            [key for key, (label, _) in self._sample.items() if label in selected_labels], np.int64
        )
        is_filtered = self._metadata_filter or self._collocate_filter
        if self._limit and self._limit <= len(sample_ids) and not is_filtered:
            # The sample is ordered by sense and typicality, so even steps represent both.
            ids = sample_ids[np.arange(self._limit) * len(sample_ids) // self._limit]
            return self._scan_blocks(np.unique(unpack_occurrence_ids(ids)[0]).tolist(), selected_labels, ids)
        block_ids = find_blocks_with_word(self._store, self._word.key)
        if self._limit:
            # The first blocks would represent only the first documents.
            shuffled_ids = np.random.default_rng(0).permutation(block_ids)
            has_sample = np.isin(shuffled_ids, unpack_occurrence_ids(sample_ids)[0])
            block_ids = shuffled_ids[np.argsort(~has_sample, kind="stable")].tolist()
        return self._scan_blocks(block_ids, selected_labels)

    def _scan_blocks(
        self, block_ids: list[int], labels: set[str], selected_ids: NDArray[np.int64] | None = None
    ) -> list[ConcordanceLine]:
        lines: list[ConcordanceLine] = []
        batch: list[_BlockMatches] = []
        limit = self._limit or math.inf
        with track_progress(f"Reading the occurrences of {self._word.name}", len(block_ids)) as advance:
            for block_id, block in read_corpus_blocks(self._store, self._metadata, block_ids):
                if (matches := self._match_block(block_id, block, selected_ids)).ids:
                    batch.append(matches)
                match_count = sum(len(matches.ids) for matches in batch)
                if len(batch) == _MAX_BATCH_BLOCK_COUNT or len(lines) + match_count >= limit:
                    lines += (line for line in self._tag_batch(batch, False) if line.sense in labels)
                    batch = []
                if len(lines) >= limit:
                    break
                advance(1)
        lines += (line for line in self._tag_batch(batch, True) if line.sense in labels)
        return lines[: self._limit]

    def _match_block(
        self, block_id: int, block: Block, selected_ids: NDArray[np.int64] | None
    ) -> _BlockMatches:
        if selected_ids is not None:
            is_selected = np.isin(pack_occurrence_ids(block_id, block.tokens.positions), selected_ids)
            indices = np.flatnonzero(is_selected)
        else:
            indices = _find_word_tokens(block.tokens, self._word.key, self._policy)
        if self._metadata_filter:
            passage_indices = block.get_passage_indices(indices).tolist()
            is_match = [
                self._metadata_filter.matches_origin(block.origins[index]) for index in passage_indices
            ]
            indices = indices[np.array(is_match, bool)]
        if self._collocate_filter:
            indices = indices[self._collocate_filter.build_mask(block.tokens, indices)]
        context_indices = np.unique(block.tokens.get_context_indices(indices))
        kept_indices = block.tokens.gather_context_tokens(context_indices)[0]
        # Unlike the positions of format 1, character offsets give ids that survive its migration.
        ids = pack_occurrence_ids(block_id, block.starts[indices]).tolist()
        return _BlockMatches(block.select_tokens(kept_indices), kept_indices.searchsorted(indices), ids)

    def _tag_batch(self, batch: list[_BlockMatches], is_last: bool) -> Iterator[ConcordanceLine]:
        unsampled_indices = [
            indices[[occurrence_id not in self._sample for occurrence_id in ids]] for _, indices, ids in batch
        ]
        blocks = [matches.block for matches in batch]
        assignments = iter(self._tagger.assign_senses(blocks, unsampled_indices, is_last))
        for block, indices, ids in batch:
            for occurrence_id, excerpt in zip(
                ids, block.extract_excerpts(indices, _WINDOW_RADIUS), strict=True
            ):
                yield _create_line(
                    occurrence_id, self._sample.get(occurrence_id) or next(assignments), excerpt
                )


def _find_word_tokens(tokens: TokenSequence, word_key: str, policy: VocabularyPolicy) -> NDArray[np.int64]:
    # Unless keys are stems, a substring test spares parsing every token type.
    substring = "" if policy.is_jurgens_preset else f"\t{word_key}\t"
    is_candidate = np.array([substring in line for line in tokens.type_lines], bool)
    indices = np.flatnonzero(is_candidate[tokens.type_ids])
    candidates = tokens.select_tokens(indices)
    is_word_type = np.array([key == word_key for key in policy.get_type_keys(candidates)], bool)
    return indices[is_word_type[candidates.type_ids]]


def _create_line(occurrence_id: int, assignment: Assignment, excerpt: Excerpt) -> ConcordanceLine:
    text, start, end, origin = excerpt
    label, score = assignment
    return ConcordanceLine(
        sense=label,
        score=round(score, 3),
        left=text[:start],
        word=text[start:end],
        right=text[end:],
        source=origin.source,
        id=origin.id,
        genre=origin.genre,
        date=get_origin_date(origin),
        occurrence=format_occurrence_id(occurrence_id),
        metadata=get_metadata_columns(origin),
    )
