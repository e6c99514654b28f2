"""Removing passages from a block."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.blocks import Block
from sensegraph.loader.storage.passage_table import PassageTable, get_char_ranges
from sensegraph.utils.ragged import build_range_mask


def remove_passages(block: Block, table: PassageTable, mask: NDArray[np.bool]) -> tuple[Block, PassageTable]:
    """Delete the passages in `mask`. Their text becomes spaces, so that other occurrence ids stay valid."""
    ranges = get_char_ranges(table.rows[mask])
    segments = []
    previous_end = 0
    for start, end in ranges.tolist():
        segments += [block.text[previous_end:start], " " * (end - start)]
        previous_end = end
    segments.append(block.text[previous_end:])
    remaining_table = table.select_passages(~mask)
    remaining_block = replace(
        block.select_tokens(np.flatnonzero(~build_range_mask(block.starts, ranges))),
        text="".join(segments),
        passage_starts=block.passage_starts[~mask],
        origins=remaining_table.origins,
    )
    return remaining_block, remaining_table
