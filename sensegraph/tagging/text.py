"""Sense tagging of running text."""

import functools
import itertools
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import ContextUnit, InputFields, Passage
from sensegraph.core.validation import check_context
from sensegraph.graph.terms import get_term_matcher
from sensegraph.loader.blocks import BLOCK_CHARS, Block, batch_passages
from sensegraph.loader.io.files import find_files
from sensegraph.loader.passages import create_passages, read_passages
from sensegraph.loader.streaming import batch_streamed_passages
from sensegraph.loader.tokenizer import TokenizedBatch, tokenize_passages
from sensegraph.methods.registry import get_method_class
from sensegraph.tagging.tagger import SenseScoreBatch, Tagger
from sensegraph.utils.files import Paths, is_pipe, to_path_list
from sensegraph.utils.parallel import map_in_processes
from sensegraph.utils.progress import logger
from sensegraph.utils.ragged import compute_lengths
lazy from sensegraph.loader.languages.detection import describe_untaggable_text

# Much of the cost is per token type in a block, so tagging takes larger blocks than storage does.
_LARGE_BLOCK_CHARS = 1_000_000
# Running text has a tagged token about every 15 characters. Only sparser text has its language checked.
_MAX_CHARS_PER_TAGGED_TOKEN = 100
_NO_FIELDS = InputFields()

#: The input fields of each passage of a batch.
type _BatchFields = Sequence[InputFields | None]


class TaggedToken(NamedTuple):
    """The token is `text[start:end]` of its context, `word` its headword, and `score` the confidence."""

    start: int
    end: int
    word: str
    sense: str
    score: float


class TaggedContext(NamedTuple):
    """`text` starts `offset` characters into the record `id`. A plain file's contexts are numbered from 1."""

    id: str
    text: str
    tokens: list[TaggedToken]
    source: str
    offset: int


class RecordContext(TaggedContext):
    """A context of a table's record. `input_fields` is no item of the tuple, so both types unpack alike."""

    input_fields = _NO_FIELDS


def get_input_fields(context: TaggedContext) -> InputFields:
    return context.input_fields if isinstance(context, RecordContext) else _NO_FIELDS


class TaggedBlock(NamedTuple):
    """`contexts[i]` is context i of `block`.

    For CoNLL-U input, `conllu_lines` holds each token's (preceding text, line, following text), repeated
    for each word of a term.
    `token_indices` (tagged_token_count,) holds the block index of each tagged token, in text order.
    """

    block: Block
    contexts: list[TaggedContext]
    conllu_lines: list[tuple[str, ...]]
    token_indices: NDArray[np.int64]


def tag_blocks(
    tagger: Tagger,
    paths: Paths = (),
    texts: Iterable[Any] | None = None,
    context: ContextUnit | None = None,
    text_field: str | None = None,
    encoding: str = "utf-8",
    *,
    use_processes: bool = True,
    keep_fields: bool = True,
) -> Iterator[TaggedBlock]:
    """Tokenise and tag the files in `paths`, then `texts`, one block at a time.

    With `use_processes`, a large input is tokenised by worker processes. With `keep_fields`, the contexts of
    a table have its other columns.
    """
    check_context(context)
    context_unit: ContextUnit | None = context or tagger.metadata.context
    file_paths = _list_files(paths, encoding)

    def iter_passages() -> Iterator[Passage]:
        for path in file_paths:
            yield from read_passages(
                path, context=context_unit, text_field=text_field, encoding=encoding, keep_fields=keep_fields
            )
        if texts is not None:
            yield from create_passages(texts, "", context_unit, text_field, keep_fields)

    tokenize_batch = functools.partial(tokenize_passages, language_code=tagger.metadata.language)
    pending_fields: deque[_BatchFields] = deque()
    tokenized_batches: Iterable[TokenizedBatch]
    if any(map(is_pipe, file_paths)):
        batches = _detach_fields(batch_streamed_passages(iter_passages()), pending_fields)
        tokenized_batches = map(tokenize_batch, batches)
    else:
        batches = _detach_fields(batch_passages(iter_passages(), _get_block_size(tagger)), pending_fields)
        tokenized_batches = (
            map_in_processes(tokenize_batch, batches, max_serial_items=3)
            if use_processes
            else map(tokenize_batch, batches)
        )
    context_counts: Counter[str] = Counter()
    has_warned = False
    for batch in tokenized_batches:
        block, _, _, conllu_lines = get_term_matcher(tagger.metadata).merge_batch(batch)
        score_batch = tagger.score_tokens(block)
        has_warned = has_warned or _warn_if_untaggable(block, score_batch, tagger.metadata.language)
        contexts = list(_iter_tagged_contexts(block, score_batch, context_counts, pending_fields.popleft()))
        yield TaggedBlock(block, contexts, conllu_lines, score_batch.item_indices)


def _warn_if_untaggable(block: Block, score_batch: SenseScoreBatch, language_code: str) -> bool:
    """Log a warning, and return True, if the language or the spacing of `block` left it almost untagged."""
    if len(block.text) <= _MAX_CHARS_PER_TAGGED_TOKEN * len(score_batch.item_indices):
        return False
    if reason := describe_untaggable_text(block.text, language_code):
        logger.warning("Few or no words were tagged: the text %s", reason)
    return bool(reason)


def _detach_fields(batches: Iterable[list[Passage]], queue: deque[_BatchFields]) -> Iterator[list[Passage]]:
    """Move each batch's input fields to `queue`. No worker needs them, and they may be unpicklable."""
    for batch in batches:
        queue.append([passage.input_fields for passage in batch])
        yield [passage._replace(input_fields=None) if passage.input_fields else passage for passage in batch]


def _list_files(paths: Paths, encoding: str) -> list[Path]:
    if not (path_list := to_path_list(paths)):
        return []
    file_paths, skipped_files = find_files(path_list, encoding)
    for path, reason in skipped_files:
        logger.warning("Skipped %s: %s.", path, reason)
    return file_paths


def _get_block_size(tagger: Tagger) -> int:
    """Return the characters per block. With hundreds of raw scores per token, large blocks exhaust memory."""
    returns_probabilities = get_method_class(tagger.metadata.method or "").returns_probabilities
    return _LARGE_BLOCK_CHARS if returns_probabilities else BLOCK_CHARS


def _iter_tagged_contexts(
    block: Block, score_batch: SenseScoreBatch, context_counts: Counter[str], batch_fields: _BatchFields
) -> Iterator[TaggedContext]:
    """Yield the contexts of `block`, and update the running `context_counts` of each source."""
    context_offsets = block.tokens.context_offsets
    context_starts = block.starts[context_offsets[:-1]]
    context_ends = block.ends[context_offsets[1:] - 1]
    passage_indices = block.get_passage_indices(context_offsets[:-1])
    passage_offsets = context_starts - block.passage_starts[passage_indices]
    token_counts = compute_lengths(score_batch.item_indices.searchsorted(context_offsets))
    tagged_tokens = _iter_tagged_tokens(block, score_batch, context_starts)
    rows = np.array((context_starts, context_ends, passage_indices, passage_offsets, token_counts)).T
    for start, end, passage_index, passage_offset, token_count in rows.tolist():
        origin = block.origins[passage_index]
        context_counts[origin.source] += 1
        context = TaggedContext(
            id=origin.id or str(context_counts[origin.source]),
            text=block.text[start:end],
            tokens=list(itertools.islice(tagged_tokens, token_count)),
            source=origin.source,
            offset=origin.offset + passage_offset,
        )
        if (input_fields := batch_fields[passage_index]) and input_fields.values:
            context = RecordContext(*context)
            context.input_fields = input_fields
        yield context


def _iter_tagged_tokens(
    block: Block, score_batch: SenseScoreBatch, context_starts: NDArray[np.integer]
) -> Iterator[TaggedToken]:
    """Return the scored tokens in text order, with offsets relative to their entry in `context_starts`."""
    token_indices = score_batch.item_indices
    base_offsets = context_starts[block.tokens.get_context_indices(token_indices)]
    starts = (block.starts[token_indices] - base_offsets).tolist()
    ends = (block.ends[token_indices] - base_offsets).tolist()
    headwords = [candidates.word.name for candidates in score_batch.candidates]
    labels, confidences = score_batch.select_best_labels()
    rows = zip(starts, ends, headwords, labels, confidences.round(3).tolist(), strict=True)
    return map(TaggedToken._make, rows)
