"""Staging the new passages of a load as blocks, which one transaction then commits to the corpus."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import BlockProperties, add_blocks
from sensegraph.cypher.writer import Writer
from sensegraph.engines.base import Engine
from sensegraph.loader.ingest.deltas import SourceDelta
from sensegraph.loader.ingest.shards import Shard, are_shards_balanced, create_shards
from sensegraph.loader.storage.codec import EncodedBlock, tokenize_and_serialize
from sensegraph.utils.parallel import get_core_count
from sensegraph.utils.progress import track_progress


@dataclass
class StagedBlocks:
    """`block_count` includes the graph's committed blocks."""

    block_count: int = 0
    split_context_count: int = 0
    skipped_token_count: int = 0


def stage_blocks(
    writer: Writer, engine: Engine, metadata: GraphMetadata, deltas: Sequence[SourceDelta]
) -> StagedBlocks:
    """Tokenise and store the new passages of `deltas`."""
    staged_blocks = StagedBlocks()

    def generate_blocks() -> Iterator[BlockProperties]:
        with track_progress(
            "Tokenising", sum(delta.source.summary.char_count for delta in deltas)
        ) as advance:
            for block in _tokenize_deltas(engine, deltas, metadata.language):
                staged_blocks.split_context_count += block.split_context_count
                staged_blocks.skipped_token_count += block.skipped_token_count
                advance(block.char_count)
                yield block.properties

    staged_blocks.block_count = add_blocks(writer, metadata.block_count, generate_blocks() if deltas else ())
    return staged_blocks


def _tokenize_deltas(engine: Engine, deltas: Sequence[SourceDelta], language: str) -> Iterator[EncodedBlock]:
    """Workers read files themselves. This process reads streams, and files that do not shard evenly."""
    for are_files, group in itertools.groupby(deltas, lambda delta: delta.source.is_file):
        shards = create_shards(group)
        if are_files and (engine.is_remote or are_shards_balanced(shards, get_core_count())):
            tokenize_shard = functools.partial(Shard.tokenize_batches, language_code=language)
            slices = itertools.chain.from_iterable(shard.split_by_block_count() for shard in shards)
            yield from itertools.chain.from_iterable(engine.map(tokenize_shard, slices, max_serial_items=0))
        else:
            tokenize_batch = functools.partial(tokenize_and_serialize, language_code=language)
            batches = itertools.chain.from_iterable(shard.read_batches() for shard in shards)
            yield from engine.map(tokenize_batch, batches, max_serial_items=12)
