"""Segments: the spans of text that the encoder reads in one pass.

A segment depends only on its context, so a token gets the same vector in induction and in tagging.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.occurrences import Segment
from sensegraph.loader.blocks import Block
from sensegraph.utils.ragged import group_indices

# A longer context is divided into equal parts, which keeps the cost of one occurrence bounded.
_MAX_SEGMENT_LENGTH = 44
# A part is read with this many tokens of its neighbours.
_MARGIN_LENGTH = 6


class SegmentTable(NamedTuple):
    """Segment s yields the vectors of the tokens from `offsets[s]` up to `offsets[s + 1]`.

    The encoder reads the tokens from `read_starts[s]` up to `read_ends[s]`.
    """

    offsets: NDArray[np.int64]
    read_starts: NDArray[np.int64]
    read_ends: NDArray[np.int64]

    def get_segment_indices(self, token_indices: NDArray[np.integer]) -> NDArray[np.int64]:
        return self.offsets.searchsorted(token_indices, "right") - 1


def split_into_segments(context_offsets: NDArray[np.int64]) -> SegmentTable:
    lengths = np.diff(context_offsets)
    part_counts = -(-lengths // _MAX_SEGMENT_LENGTH)
    contexts = np.repeat(np.arange(len(lengths)), part_counts)
    parts = np.arange(len(contexts)) - np.repeat(np.cumsum(part_counts) - part_counts, part_counts)
    starts = context_offsets[contexts] + parts * lengths[contexts] // part_counts[contexts]
    offsets = np.append(starts, context_offsets[-1])
    return SegmentTable(
        offsets=offsets,
        read_starts=np.maximum(starts - _MARGIN_LENGTH, context_offsets[contexts]),
        read_ends=np.minimum(offsets[1:] + _MARGIN_LENGTH, context_offsets[contexts + 1]),
    )


def extract_segments(block: Block, token_indices: NDArray[np.int64]) -> list[Segment]:
    """Return the segments whose spans are the ascending `token_indices`."""
    table = split_into_segments(block.tokens.context_offsets)
    spans = np.column_stack([block.starts[token_indices], block.ends[token_indices]])
    # The second word of a treebank contraction has an empty span, so it takes the preceding character.
    spans[:, 0] = np.minimum(spans[:, 0], spans[:, 1] - 1)
    segments = []
    for index, rows in group_indices(table.get_segment_indices(token_indices)):
        start, end = block.starts[table.read_starts[index]], block.ends[table.read_ends[index] - 1]
        segments.append(Segment(block.text[start:end], spans[rows] - start))
    return segments
