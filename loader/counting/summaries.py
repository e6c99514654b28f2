"""Summaries of block ranges: the part of their tokens that counting needs, which is faster to read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.tokens import TokenSequence, map_int32_file
from sensegraph.utils.files import open_scratch_file
from sensegraph.utils.serialization import (
    downcast_integers,
    encode_text,
    pack_fields,
    unpack_fields,
)
lazy from sensegraph.loader.strings.hash_table import SpanHashTable, find_field_spans


@dataclass(frozen=True)
class EligibleTokens(TokenSequence):
    """Every context with only the tokens that may be in the vocabulary. `type_counts` covers all tokens."""

    total_type_counts: NDArray[np.int64] = field(kw_only=True)

    @cached_property
    def type_counts(self) -> NDArray[np.int64]:
        return self.total_type_counts


class BlockSummary(NamedTuple):
    """`type_data` has the type lines in UTF-8, each with a newline, and `type_counts` their counts.

    `type_ids` are the eligible tokens only, and the lengths are numbers of those.
    """

    type_data: NDArray[np.uint8]
    type_counts: NDArray[np.integer]
    type_ids: NDArray[np.integer]
    context_lengths: NDArray[np.integer]
    block_lengths: NDArray[np.integer]

    def to_bytes(self) -> bytes:
        return pack_fields(
            types=self.type_data,
            type_counts=downcast_integers(self.type_counts),
            type_ids=downcast_integers(self.type_ids),
            context_lengths=downcast_integers(self.context_lengths),
            block_lengths=self.block_lengths,
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields = unpack_fields(data, copy=False)
        return cls(
            fields["types"],
            fields["type_counts"],
            fields["type_ids"],
            fields["context_lengths"],
            fields["block_lengths"],
        )


def summarize_blocks(
    tokens: TokenSequence, block_offsets: NDArray[np.int64], eligible_mask: NDArray[np.bool]
) -> BlockSummary:
    """Summarise the consecutive blocks of `tokens` that `block_offsets` (block_count + 1,) delimits.

    `eligible_mask` has one element per token type.
    """
    start, end = block_offsets[0], block_offsets[-1]
    type_ids = tokens.type_ids[start:end]
    type_counts = np.bincount(type_ids, minlength=len(eligible_mask))
    used_type_ids = np.flatnonzero(type_counts)
    local_ids = np.cumsum(type_counts > 0, dtype=np.int32) - 1
    token_indices = np.flatnonzero(eligible_mask.take(type_ids))
    first_context, end_context = tokens.context_offsets.searchsorted([start, end])
    context_offsets = tokens.context_offsets[first_context : end_context + 1]
    return BlockSummary(
        type_data=encode_text("\n".join([*map(tokens.type_lines.__getitem__, used_type_ids.tolist()), ""])),
        type_counts=type_counts[used_type_ids],
        type_ids=local_ids.take(type_ids.take(token_indices)),
        context_lengths=np.diff(token_indices.searchsorted(context_offsets - start)),
        block_lengths=np.diff(token_indices.searchsorted(block_offsets - start)),
    )


def merge_summaries(summaries: Iterable[BlockSummary]) -> tuple[EligibleTokens, NDArray[np.int64]]:
    """Return the tokens of consecutive summaries, and their block offsets as `concatenate_tokens` does."""
    type_table = SpanHashTable()
    type_lines: list[str] = []
    type_counts = np.zeros(0, np.int64)
    context_lengths, block_lengths = [], []
    with open_scratch_file() as type_file:
        for summary in summaries:
            line_spans = find_field_spans(summary.type_data, ord("\n"), -1)
            global_ids, new_lines = type_table.add_spans(summary.type_data, *line_spans)
            type_lines += new_lines
            type_counts = np.pad(type_counts, (0, len(new_lines)))
            type_counts[global_ids] += summary.type_counts.astype(np.int64)
            type_file.write(global_ids.take(summary.type_ids).data)
            context_lengths.append(summary.context_lengths.astype(np.int64))
            block_lengths.append(summary.block_lengths.astype(np.int64))
        tokens = EligibleTokens(
            type_lines=type_lines,
            type_ids=map_int32_file(type_file),
            context_offsets=np.concatenate([[0], *context_lengths]).cumsum(),
            target_indices=np.zeros(0, np.int64),
            total_type_counts=type_counts,
        )
    return tokens, np.concatenate([[0], *block_lengths]).cumsum()
