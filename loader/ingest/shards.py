"""Division of a load into shards, each of which a worker reads and tokenises independently."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import BLOCK_CHARS, batch_passages
from sensegraph.loader.ingest.deltas import SourceDelta
from sensegraph.loader.storage.codec import EncodedBlock, tokenize_and_serialize

# Small files are grouped, because the last block of each shard is only partly filled.
_MIN_SHARD_CHARS = 8 * BLOCK_CHARS
# A worker holds all the blocks of a shard in memory.
_MAX_SHARD_BLOCK_COUNT = 512
_MAX_BALANCED_SHARD_CHARS = 128 * BLOCK_CHARS
_MIN_SHARDS_PER_WORKER = 4


class Shard(NamedTuple):
    """The blocks from `start_block` up to `end_block` of `deltas`. No block crosses a shard boundary."""

    deltas: list[SourceDelta]
    char_count: int
    start_block: int = 0
    end_block: int | None = None

    def read_batches(self) -> Iterator[list[Passage]]:
        passages = itertools.chain.from_iterable(delta.read_new_passages() for delta in self.deltas)
        return itertools.islice(batch_passages(passages), self.start_block, self.end_block)

    def tokenize_batches(self, language_code: str) -> list[EncodedBlock]:
        return [tokenize_and_serialize(batch, language_code) for batch in self.read_batches()]

    def split_by_block_count(self) -> list[Shard]:
        """Split a large shard. Each part rereads the earlier blocks, which is much faster than tokenising."""
        starts = range(0, self.char_count // BLOCK_CHARS + 1, _MAX_SHARD_BLOCK_COUNT)
        return [
            self._replace(start_block=start, end_block=end)
            for start, end in itertools.zip_longest(starts, starts[1:])
        ]


def create_shards(deltas: Iterable[SourceDelta]) -> list[Shard]:
    shards = []
    shard_deltas = []
    char_count = 0
    for delta in deltas:
        shard_deltas.append(delta)
        char_count += delta.source.summary.char_count
        if char_count >= _MIN_SHARD_CHARS:
            shards.append(Shard(shard_deltas, char_count))
            shard_deltas = []
            char_count = 0
    if shard_deltas:
        shards.append(Shard(shard_deltas, char_count))
    return shards


def are_shards_balanced(shards: Sequence[Shard], worker_count: int) -> bool:
    """Return whether the largest shard is small enough that no worker is idle for long at the end."""
    char_counts = [shard.char_count for shard in shards]
    max_char_count = sum(char_counts) / (_MIN_SHARDS_PER_WORKER * worker_count)
    return max(char_counts) <= min(_MAX_BALANCED_SHARD_CHARS, max_char_count)
