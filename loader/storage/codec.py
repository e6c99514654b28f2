"""Serialisation of a block as three values, so that counting, filtering and quoting each read only one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import Block
from sensegraph.loader.languages.base import MAX_TOKEN_CHARS
from sensegraph.loader.storage.passage_table import PassageTable, build_passage_table
from sensegraph.loader.tokens import TokenSequence
from sensegraph.utils.serialization import (
    decode_text,
    downcast_integers,
    encode_text,
    pack_fields,
    unpack_fields,
)
lazy from sensegraph.loader.tokenizer import tokenize_passages


class EncodedBlock(NamedTuple):
    """A block that is ready to store, with the counts that a load reports."""

    properties: dict[str, bytes | list[int]]
    char_count: int
    split_context_count: int
    skipped_token_count: int


def tokenize_and_serialize(passages: Sequence[Passage], language_code: str) -> EncodedBlock:
    batch = tokenize_passages(passages, language_code)
    block = batch.block
    return EncodedBlock(
        properties=serialize_block(block, build_passage_table(block, passages)),
        char_count=len(block.text),
        split_context_count=batch.split_context_count,
        skipped_token_count=int(np.count_nonzero(block.ends - block.starts > MAX_TOKEN_CHARS)),
    )


def serialize_block(block: Block, table: PassageTable) -> dict[str, bytes | list[int]]:
    """Return the properties of a Block node."""
    tokens = block.tokens
    token_data = pack_fields(
        analyses=encode_text("\n".join(tokens.type_lines)),
        ids=downcast_integers(tokens.type_ids),
        lengths=downcast_integers(np.diff(tokens.context_offsets)),
        targets=tokens.target_indices,
        position_deltas=downcast_integers(np.diff(block.starts, prepend=0)),
    )
    text_data = pack_fields(
        text=encode_text(block.text), lengths=downcast_integers(block.ends - block.starts)
    )
    return {"tokens": token_data, "text": text_data} | serialize_table(table)


def serialize_table(table: PassageTable) -> dict[str, bytes | list[int]]:
    """Return the properties of a Block node that depend only on its passage table."""
    return {"passages": table.to_bytes(), "source_ids": np.unique(table.rows["source_id"]).tolist()}


def parse_tokens(token_data: bytes) -> TokenSequence:
    """A block of format 1 stores no positions: its occurrence ids hold token indices."""
    fields = unpack_fields(token_data)
    if "position_deltas" in fields:
        positions: NDArray[np.int32] = np.cumsum(fields["position_deltas"], dtype=np.int32)
    else:
        positions = np.arange(len(fields["ids"]), dtype=np.int32)
    return TokenSequence(
        type_lines=type_text.split("\n") if (type_text := decode_text(fields["analyses"])) else [],
        type_ids=fields["ids"].astype(np.int32),
        context_offsets=np.cumulative_sum(fields["lengths"], dtype=np.int64, include_initial=True),
        target_indices=fields["targets"],
        positions=positions,
    )


def parse_block(token_data: bytes, text_data: bytes, table: PassageTable) -> Block:
    tokens = parse_tokens(token_data)
    fields = unpack_fields(text_data)
    starts = tokens.positions.astype(np.int64)
    return Block(
        text=decode_text(fields["text"]),
        tokens=tokens,
        starts=starts,
        ends=starts + fields["lengths"],
        passage_starts=table.rows["start"].astype(np.int64),
        origins=table.origins,
    )
