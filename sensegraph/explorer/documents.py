"""The text around an occurrence, within its document."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sensegraph.core.occurrences import format_occurrence_id, unpack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.store import Store
from sensegraph.errors import InputError
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.loader.blocks import Block, Origin


class DocumentExcerpt(NamedTuple):
    """`left` and `right` are paragraphs. The last of `left` and the first of `right` adjoin `word`."""

    left: list[str]
    word: str
    right: list[str]
    is_left_truncated: bool
    is_right_truncated: bool
    origin: Origin


def read_document_excerpt(
    store: Store, metadata: GraphMetadata, occurrence_id: int, radius: int
) -> DocumentExcerpt:
    """Return the occurrence with up to `radius` characters on each side. It can span three blocks."""
    block_id, position = map(int, unpack_occurrence_ids(np.array(occurrence_id, np.int64)))
    block_ids = range(max(block_id - 1, 0), min(block_id + 2, metadata.block_count))
    blocks = dict(read_corpus_blocks(store, metadata, block_ids))
    block = blocks.get(block_id)
    if block is None or not len(
        token_indices := np.flatnonzero((block.starts <= position) & (position < block.ends))
    ):
        raise InputError(
            f"Graph {metadata.name!r} has no occurrence {format_occurrence_id(occurrence_id)}. "
            "Its text may have been removed."
        )
    start, end = int(block.starts[token_indices[0]]), int(block.ends[token_indices[0]])
    origin = block.origins[block.get_passage_indices(token_indices)[0]]
    preceding = [*_iter_passages(blocks.get(block_id - 1)), *_iter_passages(block, end=start)]
    following = [*_iter_passages(block, start=end), *_iter_passages(blocks.get(block_id + 1))]
    reversed_left, is_left_truncated = _take_paragraphs(
        ((text[::-1], other_origin) for text, other_origin in reversed(preceding)), origin, radius
    )
    right, is_right_truncated = _take_paragraphs(following, origin, radius)
    left = [text[::-1] for text in reversed(reversed_left)]
    return DocumentExcerpt(left, block.text[start:end], right, is_left_truncated, is_right_truncated, origin)


def _iter_passages(
    block: Block | None, start: int = 0, end: int | None = None
) -> Iterator[tuple[str, Origin]]:
    """Yield the part of each passage from `start` to `end`. A passage without tokens is not in the corpus."""
    if block is None:
        return
    end = len(block.text) if end is None else end
    offsets = np.append(block.passage_starts, len(block.text) + 1)
    for index in np.flatnonzero(np.diff(block.starts.searchsorted(offsets))).tolist():
        if offsets[index] <= end and start < offsets[index + 1]:
            text = block.text[max(offsets[index], start) : min(offsets[index + 1] - 1, end)]
            yield text, block.origins[index]


def _take_paragraphs(
    passages: Iterable[tuple[str, Origin]], origin: Origin, char_count: int
) -> tuple[list[str], bool]:
    """Return the first `char_count` characters of the document of `origin`, and whether it has more."""
    paragraphs: list[str] = []
    for text, other_origin in passages:
        if _get_document_key(other_origin) != _get_document_key(origin):
            break
        if len(text) > char_count:
            return [*paragraphs, text[:char_count].rsplit(" ", 1)[0]], True
        paragraphs.append(text)
        char_count -= len(text)
    return paragraphs or [""], False


def _get_document_key(origin: Origin) -> tuple[str, str]:
    """In CoNLL-U, `id` names a sentence, and `# newdoc id` the document."""
    is_conllu = ".conll" in origin.source.lower()
    return origin.source, origin.metadata.get("doc_id", "") if is_conllu else origin.id
