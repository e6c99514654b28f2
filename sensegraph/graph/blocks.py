"""Reading the stored blocks without duplicate passages, and with each multiword term as one token."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import read_block_properties
from sensegraph.cypher.store import Store
from sensegraph.graph.terms import get_term_matcher
from sensegraph.loader.blocks import Block
from sensegraph.loader.storage.codec import parse_block, parse_tokens
from sensegraph.loader.storage.passage_table import PassageTable
from sensegraph.loader.tokens import TokenSequence
from sensegraph.utils.ragged import build_range_mask
lazy from sensegraph.loader.storage.format_1 import (
    build_format_1_table,
    find_active_tokens,
    has_tombstones,
    parse_format_1_block,
)


def read_corpus_tokens(
    store: Store, metadata: GraphMetadata, block_ids: Iterable[int] | None = None
) -> Iterator[TokenSequence]:
    """Yield the tokens of each of `block_ids`, or of every block."""
    block_ids = range(metadata.block_count) if block_ids is None else block_ids
    for _, (token_data, duplicates) in read_block_properties(store, block_ids, "tokens", "duplicates"):
        tokens = parse_tokens(token_data)
        if (token_indices := _find_counted_tokens(metadata, tokens, duplicates)) is not None:
            tokens = tokens.select_tokens(token_indices)
        yield get_term_matcher(metadata).merge_tokens(tokens) if metadata.terms else tokens


def read_corpus_blocks(
    store: Store, metadata: GraphMetadata, block_ids: Iterable[int]
) -> Iterator[tuple[int, Block]]:
    """Yield each block with its id. Its tokens are those that `read_corpus_tokens` yields."""
    properties = read_block_properties(store, block_ids, "tokens", "text", "passages", "duplicates")
    for block_id, (token_data, text_data, table_data, duplicates) in properties:
        if metadata.format == 1:
            block = parse_format_1_block(token_data, text_data)
        else:
            block = parse_block(token_data, text_data, PassageTable.from_bytes(table_data))
        if (token_indices := _find_counted_tokens(metadata, block.tokens, duplicates)) is not None:
            block = block.select_tokens(token_indices)
        yield block_id, get_term_matcher(metadata).merge_block(block) if metadata.terms else block


def read_passage_tables(
    store: Store, metadata: GraphMetadata
) -> Iterator[tuple[int, PassageTable, NDArray[np.bool]]]:
    """Yield each block's id, its passage table, and the mask of its duplicate passages."""
    block_ids = range(metadata.block_count)
    if metadata.format == 1:
        for block_id, stored_data in read_block_properties(store, block_ids, "tokens", "text"):
            table = build_format_1_table(parse_format_1_block(*stored_data))
            yield block_id, table, np.zeros(len(table.rows), bool)
        return
    for block_id, (table_data, duplicates) in read_block_properties(
        store, block_ids, "passages", "duplicates"
    ):
        table = PassageTable.from_bytes(table_data)
        yield block_id, table, build_duplicate_mask(table.rows["start"], duplicates)


def build_duplicate_mask(positions: NDArray[np.integer], duplicates: list[int] | None) -> NDArray[np.bool]:
    """`duplicates` is a Block node's flat list of the (start, end) character ranges of duplicates."""
    return build_range_mask(positions, np.array(duplicates or (), np.int64))


def _find_counted_tokens(
    metadata: GraphMetadata, tokens: TokenSequence, duplicates: list[int] | None
) -> NDArray[np.int64] | None:
    """Return the indices of the tokens that count, or None if all do, so that the block is not copied."""
    if metadata.format == 1:
        return find_active_tokens(tokens) if has_tombstones(tokens) else None
    return np.flatnonzero(~build_duplicate_mask(tokens.positions, duplicates)) if duplicates else None
