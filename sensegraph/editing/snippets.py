"""The contexts of chosen occurrences, gathered from their blocks into one small block."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.occurrences import pack_occurrence_ids, unpack_occurrence_ids
from sensegraph.core.records import Passage
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import find_blocks_with_word
from sensegraph.cypher.store import Store
from sensegraph.errors import InputError
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.graph.terms import get_term_matcher
from sensegraph.loader.blocks import Block, Origin
from sensegraph.loader.storage.passage_table import hash_contexts
from sensegraph.loader.tokens import TokenSequence, find_tokens
from sensegraph.utils.ragged import group_indices
lazy from sensegraph.loader.tokenizer import tokenize_passages

_MAX_SCANNED_BLOCK_COUNT = 200

#: A block, ascending indices of its tokens, and their occurrence ids.
type _BlockPart = tuple[Block, NDArray[np.int64], NDArray[np.int64]]


class Snippets(NamedTuple):
    """Occurrence `ids[i]` is token `token_indices[i]` of `block`. The token indices ascend."""

    block: Block
    token_indices: NDArray[np.int64]
    ids: NDArray[np.int64]

    @property
    def type_ids(self) -> NDArray[np.int32]:
        return self.block.tokens.type_ids[self.token_indices]

    def select_rows(self, mask: NDArray[np.bool]) -> Snippets:
        return Snippets(self.block, self.token_indices[mask], self.ids[mask])

    def list_word_keys(self, metadata: GraphMetadata) -> list[str | None]:
        type_keys = create_vocabulary_policy(metadata).get_type_keys(self.block.tokens)
        return [type_keys[type_id] for type_id in self.type_ids.tolist()]


def read_snippets(store: Store, metadata: GraphMetadata, occurrence_ids: NDArray[np.int64]) -> Snippets:
    """Return those of `occurrence_ids` at which a token of the corpus starts."""
    ids = np.unique(occurrence_ids[occurrence_ids >= 0])
    block_ids, positions = unpack_occurrence_ids(ids)
    rows_by_block = {key: rows for key, rows in group_indices(block_ids) if key < metadata.block_count}

    def locate_tokens(block_id: int, block: Block) -> _BlockPart:
        rows = rows_by_block[block_id]
        rows = rows[np.isin(positions[rows], block.tokens.positions)]
        return block, find_tokens(block.tokens.positions, positions[rows]), ids[rows]

    return _join_parts(itertools.starmap(locate_tokens, read_corpus_blocks(store, metadata, rows_by_block)))


def scan_word(store: Store, metadata: GraphMetadata, key: str, max_count: int) -> Snippets:
    """Return up to about `max_count` occurrences of a word, from a bounded random sample of its blocks."""
    block_ids = np.random.default_rng(0).permutation(find_blocks_with_word(store, key))
    block_ids = block_ids[:_MAX_SCANNED_BLOCK_COUNT]
    # The limit spreads the sample of a frequent word over many documents.
    block_limit = max(4 * max_count // max(len(block_ids), 1), 1)
    to_key = create_vocabulary_policy(metadata).to_key

    def iter_parts() -> Iterable[_BlockPart]:
        count = 0
        for block_id, block in read_corpus_blocks(store, metadata, block_ids.tolist()):
            is_word_type = np.array([to_key(lemma) == key for lemma in block.tokens.lemmas], bool)
            token_indices = np.flatnonzero(is_word_type[block.tokens.type_ids])
            token_indices = token_indices[:: -(-len(token_indices) // block_limit) or 1]
            yield block, token_indices, pack_occurrence_ids(block_id, block.tokens.positions[token_indices])
            if (count := count + len(token_indices)) >= max_count:
                return

    return _join_parts(iter_parts())


def tokenize_examples(texts: Sequence[str], metadata: GraphMetadata, key: str) -> Snippets:
    """Return the first token of the word `key` in each text. Its id is a negative context hash."""
    to_key = create_vocabulary_policy(metadata).to_key
    parts = []
    for text in texts:
        batch = tokenize_passages([Passage(text, is_single_context=True)], metadata.language)
        block = get_term_matcher(metadata).merge_batch(batch).block
        is_word_type = np.array([to_key(lemma) == key for lemma in block.tokens.lemmas], bool)
        token_indices = np.flatnonzero(is_word_type[block.tokens.type_ids])[:1]
        if not len(token_indices):
            raise InputError(
                f"--example {text!r} does not contain {key!r}. Give a sentence that uses the word."
            )
        parts.append((block, token_indices, ~np.array(hash_contexts(block, token_indices), np.int64)))
    return _join_parts(parts)


def _join_parts(parts: Iterable[_BlockPart]) -> Snippets:
    line_to_id: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    texts: list[str] = []
    columns = [np.zeros((3, 0), np.int64)]  # The type id, start and end of each token.
    context_offsets, target_indices, ids = [0], [], []
    char_count = 0
    for block, token_indices, part_ids in parts:
        tokens = block.tokens
        for context_index, rows in group_indices(tokens.get_context_indices(token_indices)):
            first, last = tokens.context_offsets[context_index : context_index + 2]
            shift = char_count - block.starts[first]
            type_ids = [
                line_to_id[tokens.type_lines[index]] for index in tokens.type_ids[first:last].tolist()
            ]
            columns.append(
                np.array([type_ids, block.starts[first:last] + shift, block.ends[first:last] + shift])
            )
            texts.append(block.text[block.starts[first] : block.ends[last - 1]])
            char_count += len(texts[-1]) + 1
            target_indices += (token_indices[rows] - first + context_offsets[-1]).tolist()
            ids += part_ids[rows].tolist()
            context_offsets.append(context_offsets[-1] + last - first)
    all_type_ids, starts, ends = np.hstack(columns)
    targets = np.array(target_indices, np.int64)
    sequence = TokenSequence(
        list(line_to_id), all_type_ids.astype(np.int32), np.array(context_offsets), targets
    )
    block = Block(
        "\n".join(texts), sequence, starts, ends, np.zeros(1, np.int64), [Origin("", "", 0, "", "")]
    )
    return Snippets(block, targets, np.array(ids, np.int64))
