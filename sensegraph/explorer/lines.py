"""The concordance lines that pages display, with their pagination and their cache."""

import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.occurrences import format_occurrence_id, pack_occurrence_ids, unpack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.loader.blocks import Block, Origin
from sensegraph.loader.tokens import find_tokens
from sensegraph.utils.ragged import group_indices

# The maximum number of tokens on each side of the target.
_WINDOW_RADIUS = 30
_MAX_CACHED_LINE_COUNT = 20_000


class Line(NamedTuple):
    """`left` starts, and `right` ends, with an ellipsis if the context continues.

    `occurrence` is the public id. `sense` and `score` are set in a list that mixes senses.
    """

    occurrence: str
    left: str
    word: str
    right: str
    origin: Origin
    sense: str = ""
    score: float = 1


class Pagination(NamedTuple):
    """Pages are numbered from 1."""

    page_number: int
    page_size: int
    item_count: int

    @property
    def page_count(self) -> int:
        return max(math.ceil(self.item_count / self.page_size), 1)

    @property
    def item_slice(self) -> slice:
        start = (self.page_number - 1) * self.page_size
        return slice(start, min(start + self.page_size, self.item_count))


def create_pagination(page_number: int, page_size: int, item_count: int) -> Pagination:
    """`page_number` is clamped to the valid range."""
    pagination = Pagination(page_number, page_size, item_count)
    return pagination._replace(page_number=min(max(page_number, 1), pagination.page_count))


def format_document_name(origin: Origin) -> str:
    """Return the title of a document, or else its id, after the file's name if it is only a number."""
    if title := origin.metadata.get("title"):
        return title
    if origin.id and not origin.id.isdecimal():
        return origin.id
    return " · ".join(filter(None, [PurePath(origin.source).name, origin.id]))


class LineCache:
    """A thread-safe cache, with which an edit reads blocks only for the lines that were not yet displayed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._text_version: tuple[int, ...] = ()
        self._lines: dict[int, Line] = {}

    def clear(self) -> None:
        """A load that changes only metadata keeps the text version, so each new page calls this."""
        with self._lock:
            self._lines = {}

    def read_lines(self, metadata: GraphMetadata, occurrence_ids: Sequence[int]) -> list[Line]:
        text_version = metadata.format, metadata.revision, metadata.token_count, metadata.total_pair_count
        with self._lock:
            if text_version != self._text_version or len(self._lines) > _MAX_CACHED_LINE_COUNT:
                self._text_version, self._lines = text_version, {}
            lines = self._lines
        missing_ids = [occurrence_id for occurrence_id in occurrence_ids if occurrence_id not in lines]
        lines.update(extract_lines(self._store, metadata, missing_ids, are_stored_ids=True))
        return [lines[occurrence_id] for occurrence_id in occurrence_ids]


def extract_lines(
    store: Store, metadata: GraphMetadata, occurrence_ids: Sequence[int], are_stored_ids: bool
) -> dict[int, Line]:
    """Return the line of each id. In format 1, stored ids hold token indices, and not character offsets."""
    block_ids, positions = unpack_occurrence_ids(np.array(occurrence_ids, np.int64))
    rows_by_block = dict(group_indices(block_ids))
    lines: dict[int, Line] = {}
    for block_id, block in read_corpus_blocks(store, metadata, rows_by_block):
        rows = rows_by_block[block_id]
        token_positions = block.tokens.positions if are_stored_ids else block.starts.astype(np.int32)
        block_lines = _iter_block_lines(block_id, block, find_tokens(token_positions, positions[rows]))
        lines |= {occurrence_ids[row]: line for row, line in zip(rows.tolist(), block_lines, strict=True)}
    return lines


def _iter_block_lines(block_id: int, block: Block, token_indices: NDArray[np.int64]) -> Iterator[Line]:
    context_indices = block.tokens.get_context_indices(token_indices)
    left_counts = token_indices - block.tokens.context_offsets[context_indices]
    right_counts = block.tokens.context_offsets[context_indices + 1] - token_indices - 1
    occurrence_ids = pack_occurrence_ids(block_id, block.starts[token_indices]).tolist()
    for index, (text, start, end, origin) in enumerate(block.extract_excerpts(token_indices, _WINDOW_RADIUS)):
        yield Line(
            occurrence=format_occurrence_id(occurrence_ids[index]),
            left=("… " if left_counts[index] > _WINDOW_RADIUS else "") + text[:start],
            word=text[start:end],
            right=text[end:] + (" …" if right_counts[index] > _WINDOW_RADIUS else ""),
            origin=origin,
        )
