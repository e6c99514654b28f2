"""The usages of a word's sampled occurrences: the stored ones, and others from a few blocks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.collocations import Usages, concatenate_usages
from sensegraph.core.occurrences import unpack_occurrence_ids
from sensegraph.core.senses import Sense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.usages import read_usages
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.loader.counting.collocates import SLOT_COUNT
from sensegraph.loader.counting.usages import UsageExtractor
from sensegraph.loader.tokens import find_tokens

#: Reading the tokens of this many blocks takes about 0.2 s.
MAX_BLOCK_COUNT = 24

_NO_USAGES = Usages(np.zeros(0, np.int64), np.zeros(0, np.float16), np.zeros((0, SLOT_COUNT), np.int32), [])


def read_word_usages(
    store: Store,
    metadata: GraphMetadata,
    senses: Sequence[Sense],
    max_block_count: int | None = MAX_BLOCK_COUNT,
) -> Usages:
    """Return usages of the occurrences of one word's `senses`, by ascending id. Some may be missing."""
    if not senses:
        return _NO_USAGES
    stored = read_usages(store, [senses[0].word]).get(senses[0].word, _NO_USAGES)
    samples = [sense.occurrences[~np.isin(sense.occurrences, stored.ids)] for sense in senses]
    block_ids = sorted(_rank_blocks(samples)[:max_block_count])
    missing_ids = np.unique(np.concatenate(samples))
    missing_block_ids, positions = unpack_occurrence_ids(missing_ids)
    parts = [stored]
    for block_id, tokens in zip(block_ids, read_corpus_tokens(store, metadata, block_ids), strict=True):
        mask = missing_block_ids == block_id
        token_indices = find_tokens(tokens.positions, positions[mask])
        parts.append(
            UsageExtractor(tokens, metadata.language).extract_usages(missing_ids[mask], token_indices)
        )
    usages = concatenate_usages(parts)
    return usages.select_rows(np.argsort(usages.ids))


def find_usage_rows(usages: Usages, sense: Sense) -> NDArray[np.int64]:
    """Return the rows of those occurrences of `sense` that the sorted `usages` has, most typical first."""
    return usages.ids.searchsorted(sense.occurrences[np.isin(sense.occurrences, usages.ids)])


def _rank_blocks(samples: list[NDArray[np.int64]]) -> list[int]:
    """Take each sample's densest blocks in turn, so that a rare sense is covered too."""
    priorities: dict[int, float] = {}
    for sample in samples:
        block_counts = Counter(unpack_occurrence_ids(sample)[0].tolist())
        for rank, (block_id, _) in enumerate(block_counts.most_common(), 1):
            priorities[block_id] = priorities.get(block_id, 0) + len(sample) ** 0.5 / rank
    return sorted(priorities, key=lambda block_id: -priorities[block_id])
