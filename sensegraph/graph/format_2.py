"""The migration from format 1 to format 2, which analyses the stored text again and keeps the senses."""

import functools
import itertools
import uuid
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.occurrences import pack_occurrence_ids, unpack_occurrence_ids
from sensegraph.core.senses import Word
from sensegraph.cypher.metadata import GraphMetadata, read_metadata
from sensegraph.cypher.repositories.blocks import (
    BLOCK_BATCH_SIZE,
    build_update_blocks_statement,
    read_block_properties,
)
from sensegraph.cypher.repositories.occurrences import update_samples
from sensegraph.cypher.repositories.senses import read_legacy_keys, read_senses
from sensegraph.cypher.repositories.sources import (
    StoredSource,
    build_replace_sources_statement,
    read_source_records,
    read_sources,
)
from sensegraph.cypher.repositories.words import (
    build_mark_legacy_words_statement,
    build_rename_words_statement,
    read_words,
)
from sensegraph.cypher.writer import Writer
from sensegraph.engines.local import LOCAL_ENGINE
from sensegraph.graph.counting import TokenizedCorpus, read_tokenized_corpus, recount_graph
from sensegraph.graph.ingest.revisions import plan_revision, prepare_commit
from sensegraph.graph.settings import (
    add_targets,
    create_vocabulary_policy,
    format_target_names,
    normalize_stopwords,
    parse_target_name,
)
from sensegraph.loader.storage.format_1 import convert_format_1_block, parse_format_1_block
from sensegraph.loader.storage.passage_table import get_char_ranges, parse_passage_columns
from sensegraph.loader.tokens import WORD_POS, map_int32_file
from sensegraph.utils.files import open_scratch_file
from sensegraph.utils.progress import logger, track_progress

_MAX_LISTED_WORD_COUNT = 10


def convert_occurrence_ids(writer: Writer) -> None:
    """Replace the token indices in the samples of senses by character offsets."""
    metadata = read_metadata(writer)
    if not metadata.block_count:
        return
    token_counts = [0]
    with open_scratch_file() as scratch_file, track_progress("Converting occurrence ids"):
        for _, stored_data in read_block_properties(writer, range(metadata.block_count), "tokens", "text"):
            starts = parse_format_1_block(*stored_data).starts
            scratch_file.write(starts.astype(np.int32).data)
            token_counts.append(len(starts))
        char_offsets = map_int32_file(scratch_file)
        block_offsets = np.cumsum(token_counts)

        def convert_ids(occurrence_ids: NDArray[np.int64]) -> NDArray[np.int64]:
            block_ids, token_indices = unpack_occurrence_ids(occurrence_ids)
            return pack_occurrence_ids(block_ids, char_offsets[block_offsets[block_ids] + token_indices])

        update_samples(writer, convert_ids, property_name="uses")


def copy_corpus_model(writer: Writer) -> None:
    """Store the graph's model on the words that need it, since a later run may use another."""
    writer.run_transaction(("senses.copy_corpus_model", {}))


def convert_sources(writer: Writer) -> None:
    """Format 1 has a node for each version of a file, and format 2 one for each name."""
    records = [record for record in read_source_records(writer) if "spans" in record]
    names = dict.fromkeys(record["name"] for record in records)
    sources = [
        StoredSource(source_id, name, PurePath(name).is_absolute()) for source_id, name in enumerate(names)
    ]
    writer.run_transaction(build_replace_sources_statement(sources, (record["number"] for record in records)))


def reanalyze_blocks(writer: Writer) -> None:
    """Tokenise each block again, and add its passage table."""
    metadata = read_metadata(writer)
    source_ids_by_block = read_block_properties(writer, range(metadata.block_count), "source_ids")
    block_ids = [block_id for block_id, (source_ids,) in source_ids_by_block if source_ids is None]
    convert_block = functools.partial(
        convert_format_1_block,
        language_code=metadata.language,
        context=metadata.context,
        source_ids={source.name: source.id for source in read_sources(writer).values()},
    )
    stored_data = (
        (token_data, text_data)
        for _, (token_data, text_data) in read_block_properties(writer, block_ids, "tokens", "text")
    )
    blocks = zip(block_ids, LOCAL_ENGINE.map(convert_block, stored_data, max_serial_items=12), strict=True)
    with track_progress("Analysing the stored text", len(block_ids)) as advance:
        for batch in itertools.batched(blocks, BLOCK_BATCH_SIZE, strict=False):
            writer.run_transaction(build_update_blocks_statement(dict(batch)))
            advance(len(batch))


def mark_duplicates(writer: Writer) -> None:
    """Apply the current rule for duplicates, and drop sampled occurrences whose text was replaced."""
    metadata = read_metadata(writer)
    if not metadata.block_count:
        return
    sources = read_sources(writer)
    revision = plan_revision(writer, metadata, sources, {}, metadata.block_count)
    revision.inactive_ranges += _find_unused_ranges(writer, metadata)
    statements = prepare_commit(writer, metadata, revision, sources, set())
    writer.run_transaction(*statements, metadata.build_update_statement())


def _find_unused_ranges(writer: Writer, metadata: GraphMetadata) -> Iterator[NDArray[np.int64]]:
    """Yield, for each block, the ranges of occurrence ids between its passages."""
    for block_id, (table_data,) in read_block_properties(writer, range(metadata.block_count), "passages"):
        boundaries = get_char_ranges(parse_passage_columns(table_data).rows).ravel()
        gaps = np.concatenate(([0], boundaries, [np.iinfo(np.int32).max])).reshape(-1, 2)
        yield pack_occurrence_ids(block_id, gaps[gaps[:, 0] < gaps[:, 1]])


def recount_words(writer: Writer) -> None:
    """Count the new tokens. A word with senses stays in the vocabulary, under its current lemma.

    If that lemma is another word's, it becomes a legacy word.
    """
    metadata = read_metadata(writer)
    if not metadata.block_count:
        return
    metadata.stopwords = normalize_stopwords(metadata.stopwords, metadata.language)
    metadata.targets = sorted(format_target_names(metadata, map(parse_target_name, metadata.targets)))
    corpus = read_tokenized_corpus(writer, metadata)
    to_key = create_vocabulary_policy(metadata).to_key
    stored_keys = set(read_words(writer).keys)
    vocabulary_keys = set(corpus.vocabulary.keys)
    new_keys = {}
    words = read_senses(writer, sorted(stored_keys - vocabulary_keys), ["occurrences"])
    for key, word in words.items():
        if (lemma := _find_dominant_lemma(corpus, word)) is None:
            continue
        if (new_key := to_key(lemma)) != key and new_key in stored_keys:
            continue
        new_keys[key] = new_key
        stored_keys.add(new_key)
        if new_key not in vocabulary_keys:
            add_targets(metadata, [(lemma, "")])
    metadata.publication = uuid.uuid4().hex
    writer.run_transaction(
        build_rename_words_statement(new_keys),
        # The old key of a renamed word matches nothing, unless a former word has prevented the rename.
        build_mark_legacy_words_statement(key for key in words if new_keys.get(key) != key),
        metadata.build_update_statement(),
    )
    recount_graph(writer, metadata)
    _warn_of_legacy_words(writer)


def _warn_of_legacy_words(writer: Writer) -> None:
    if keys := read_legacy_keys(writer):
        logger.warning(
            "Words that are no longer headwords, usually because they are forms of other words: %d (%s). "
            "`sensegraph senses --exact WORD` shows their senses until `sensegraph cluster` retires them.",
            len(keys),
            ", ".join(keys[:_MAX_LISTED_WORD_COUNT]),
        )


def _find_dominant_lemma(corpus: TokenizedCorpus, word: Word) -> str | None:
    """Return the lemma that most of the word's sampled occurrences now have, or None if none is a word."""
    if not word.senses:
        return None
    token_indices = corpus.get_token_indices(np.concatenate([sense.occurrences for sense in word.senses]))
    token_types = map(corpus.tokens.get_token_type, token_indices.tolist())
    lemma_counts = Counter(token_type.lemma for token_type in token_types if token_type.pos in WORD_POS)
    return max(sorted(lemma_counts), key=lemma_counts.__getitem__, default=None)
