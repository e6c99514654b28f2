"""Blocks of stored format 1: reading them without migration, and converting them to the current format."""

import itertools
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import ContextUnit, Passage, PretokenizedToken, Target
from sensegraph.loader.blocks import Block, Origin
from sensegraph.loader.storage.codec import parse_tokens, serialize_block
from sensegraph.loader.storage.passage_table import PassageTable, build_passage_table
from sensegraph.loader.storage.removal import remove_passages
from sensegraph.loader.tokens import TokenSequence, TokenType
from sensegraph.utils.serialization import unpack_fields
lazy from sensegraph.loader.dates import parse_date
lazy from sensegraph.loader.tokenizer import tokenize_passages

# The part of speech of the tokens of a passage that a later version of its file replaced.
_TOMBSTONE = "-"
# Only pretokenized input has these tags: no tagger of format 1 produced them.
_UNIVERSAL_TAGS = frozenset(("NOUN", "PROPN", "VERB", "ADJ", "ADV", "PRON", "DET", "ADP", "AUX", "PUNCT"))


def has_tombstones(tokens: TokenSequence) -> bool:
    """A substring search selects the few token types to parse, which keeps lookups fast."""
    field = f"\t{_TOMBSTONE}\t"
    return any(TokenType.from_line(line).pos == _TOMBSTONE for line in tokens.type_lines if field in line)


def find_active_tokens(tokens: TokenSequence) -> NDArray[np.int64]:
    return np.flatnonzero((tokens.pos != _TOMBSTONE)[tokens.type_ids])


def parse_format_1_block(token_data: bytes, text_data: bytes) -> Block:
    """Return the block with all its tokens, tombstones included."""
    fields = unpack_fields(text_data)
    ends = np.cumsum(fields["gaps"].astype(np.int64) + fields["lengths"])
    return Block(
        text=fields["text"],
        tokens=parse_tokens(token_data),
        starts=ends - fields["lengths"],
        ends=ends,
        passage_starts=fields["passage_starts"],
        origins=[
            Origin(source, record_id, offset, genre, date)
            for source, record_id, offset, genre, date in fields["origins"]
        ],
    )


def build_format_1_table(block: Block) -> PassageTable:
    """Return the table of the passages that are not tombstoned."""
    passages = _restore_passages(block, None, {})
    live_block = block.select_tokens(find_active_tokens(block.tokens))
    return build_passage_table(live_block, passages).select_passages(~_find_tombstoned_passages(block))


def convert_format_1_block(
    stored_data: tuple[bytes, bytes],
    language_code: str,
    context: ContextUnit | None,
    source_ids: Mapping[str, int],
) -> dict[str, bytes | list[int]]:
    """Retokenise a block's (tokens, text), and return its new properties. Character offsets are preserved."""
    old_block = parse_format_1_block(*stored_data)
    passages = _restore_passages(old_block, context, source_ids)
    block = tokenize_passages(passages, language_code).block
    table = build_passage_table(block, passages)
    return serialize_block(*remove_passages(block, table, _find_tombstoned_passages(old_block)))


def _find_tombstoned_passages(block: Block) -> NDArray[np.bool]:
    tombstones = np.flatnonzero((block.tokens.pos == _TOMBSTONE)[block.tokens.type_ids])
    return np.isin(np.arange(len(block.origins)), block.get_passage_indices(tombstones))


def _restore_passages(
    block: Block, context: ContextUnit | None, source_ids: Mapping[str, int]
) -> list[Passage]:
    """Reconstruct the reader's passages. Format 1 did not store their flags, so those are inferred."""
    targets = _restore_targets(block)
    test_set_names = {block.origins[index].source for index in targets}
    is_pretokenized = not _UNIVERSAL_TAGS.isdisjoint(block.tokens.get_type_field("tag"))
    char_ranges = itertools.pairwise([*block.passage_starts.tolist(), len(block.text) + 1])
    passages = []
    for index, (origin, (start, end)) in enumerate(zip(block.origins, char_ranges, strict=True)):
        is_instance = origin.source in test_set_names
        has_positional_id = is_instance or is_pretokenized or origin.source == "strings"
        passages.append(
            Passage(
                text=block.text[start : end - 1],
                source=origin.source,
                id=origin.id,
                offset=origin.offset,
                is_single_context=is_pretokenized or (context != "sentence" and bool(context or is_instance)),
                genre=origin.genre,
                date=origin.date and parse_date(origin.date),
                target=targets.get(index),
                tokens=_restore_tokens(block, start, end) if is_pretokenized else None,
                metadata={
                    name: value for name, value in (("genre", origin.genre), ("date", origin.date)) if value
                },
                is_record=bool(origin.id) and not has_positional_id,
                source_id=source_ids.get(origin.source, -1),
            )
        )
    return passages


def _restore_targets(block: Block) -> dict[int, Target]:
    """Return the target of each passage that has one, by passage index."""
    token_indices = np.intersect1d(block.tokens.target_indices, find_active_tokens(block.tokens))
    targets = {}
    for token_index, passage_index in zip(
        token_indices.tolist(), block.get_passage_indices(token_indices).tolist(), strict=True
    ):
        token_type = block.tokens.get_token_type(token_index)
        start, end = (
            int(offsets[token_index] - block.passage_starts[passage_index])
            for offsets in (block.starts, block.ends)
        )
        targets[passage_index] = Target(
            token_type.lemma, token_type.pos if token_type.pos in "nvar" else "", start, end
        )
    return targets


def _restore_tokens(block: Block, start: int, end: int) -> tuple[PretokenizedToken, ...]:
    tokens: list[PretokenizedToken] = []
    for token_index in range(*block.starts.searchsorted([start, end])):
        token_type = block.tokens.get_token_type(token_index)
        token_start, token_end = int(block.starts[token_index]), int(block.ends[token_index])
        if tokens and token_start == token_end:  # A later word of a contraction shares the first one's span.
            token_start = tokens[-1].start + start
        tokens.append(
            PretokenizedToken(token_start - start, token_end - start, token_type.lemma, token_type.tag)
        )
    return tuple(tokens)
