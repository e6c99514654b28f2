"""Reading the text of stored occurrences."""

from collections.abc import Iterable

import numpy as np

from sensegraph.core.entries import Example
from sensegraph.core.occurrences import format_occurrence_id, pack_occurrence_ids, unpack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.loader.counting.usages import UsageExtractor
from sensegraph.loader.tokens import find_tokens
from sensegraph.utils.ragged import group_indices

_EXAMPLE_WINDOW_RADIUS = 30


def read_examples(
    store: Store, metadata: GraphMetadata, occurrence_ids: Iterable[int], as_sentences: bool = False
) -> dict[int, Example]:
    """Return each occurrence's context, or only its sentence in that context. Each block is read once."""
    distinct_ids = np.unique(np.fromiter(occurrence_ids, np.int64))
    block_ids, positions = unpack_occurrence_ids(distinct_ids)
    rows_by_block = dict(group_indices(block_ids))
    examples = {}
    for block_id, block in read_corpus_blocks(store, metadata, rows_by_block):
        rows = rows_by_block[block_id]
        token_indices = find_tokens(block.tokens.positions, positions[rows])
        if as_sentences:
            bounds = UsageExtractor(block.tokens, metadata.language).find_sentences(token_indices)
            excerpts = block.extract_ranges(token_indices, *bounds)
        else:
            excerpts = block.extract_excerpts(token_indices, _EXAMPLE_WINDOW_RADIUS)
        # Unlike the positions of format 1, character offsets give ids that survive its migration.
        public_ids = map(
            format_occurrence_id, pack_occurrence_ids(block_id, block.starts[token_indices]).tolist()
        )
        for occurrence_id, public_id, (text, start, end, origin) in zip(
            distinct_ids[rows].tolist(), public_ids, excerpts, strict=True
        ):
            examples[occurrence_id] = Example(text, start, end, origin.source, origin.id, public_id)
    return examples
