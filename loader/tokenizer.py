"""Conversion of passages to a block: sentences, contexts, tokens, and the targets of test-set instances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import Block, Origin
from sensegraph.loader.formats.text.embedded_markup import find_markup_ranges
from sensegraph.loader.formats.text.hyphenation import join_hyphenated_words
from sensegraph.loader.languages import get_language
from sensegraph.loader.languages.base import TokenizerOutput
from sensegraph.loader.languages.segmentation import find_sentence_ends
from sensegraph.loader.pretokenized import convert_pretokenized
from sensegraph.loader.targets import assign_targets
from sensegraph.loader.tokens import SYMBOL, TokenSequence, TokenType
from sensegraph.utils.ragged import build_range_mask, factorize_keys, merge_offsets, split_long_ranges

#: All word pairs of a context are counted, so its cost is quadratic in its length.
MAX_CONTEXT_TOKENS = 1000


class TokenizedBatch(NamedTuple):
    block: Block
    target_indices: NDArray[np.int64]  # Per passage: the token index of its target, or -1.
    split_context_count: int  # The number of contexts that exceeded MAX_CONTEXT_TOKENS.
    conllu_rows: list[tuple[str, ...]]  # Per token of CoNLL-U input: `PretokenizedToken.row`.


def tokenize_passages(passages: Sequence[Passage], language_code: str) -> TokenizedBatch:
    """Tokenise one batch from `batch_passages`."""
    language = get_language(language_code)
    text = "\n".join(passage.text for passage in passages)
    passage_starts = np.add.accumulate([0, *[len(passage.text) + 1 for passage in passages[:-1]]])
    sentence_starts = merge_offsets(passage_starts, find_sentence_ends(text, language_code))
    if passages[0].tokens is None:
        joined_text = "\n".join(join_hyphenated_words(passage.text, language_code) for passage in passages)
        output = _convert_markup_to_symbols(language.analyze_text(joined_text, sentence_starts), text)
    else:
        output = convert_pretokenized(passages, passage_starts, language)
    target_indices = assign_targets(output, passages, passage_starts.tolist(), language)
    context_starts = _find_context_starts(passages, passage_starts, sentence_starts)
    context_offsets = merge_offsets(output.starts.searchsorted(context_starts), [len(output.type_ids)])
    context_offsets, split_context_count = split_long_ranges(context_offsets, MAX_CONTEXT_TOKENS)
    type_ids = output.type_ids.astype(np.int32)
    block = Block(
        text=text,
        tokens=TokenSequence(
            output.type_lines,
            type_ids,
            context_offsets,
            target_indices[target_indices >= 0],
            output.starts.astype(np.int32),
        ),
        starts=output.starts,
        ends=output.ends,
        passage_starts=passage_starts,
        origins=list(map(Origin.from_passage, passages)),
    )
    conllu_rows = [token.conllu_row for passage in passages for token in passage.tokens or ()]
    return TokenizedBatch(block, target_indices, split_context_count, conllu_rows)


def _convert_markup_to_symbols(output: TokenizerOutput, text: str) -> TokenizerOutput:
    """The tokens of HTML tags and entities remain, so that offsets and tagged output cover all the text."""
    if not len(ranges := find_markup_ranges(text)):
        return output
    is_markup = build_range_mask(output.starts, ranges)
    type_keys, type_ids = factorize_keys(2 * output.type_ids.astype(np.int64) + is_markup)
    type_lines = [output.type_lines[type_key // 2] for type_key in type_keys.tolist()]
    for index in np.flatnonzero(type_keys % 2).tolist():
        form = TokenType.from_line(type_lines[index]).form
        type_lines[index] = TokenType(form, form, SYMBOL, "").to_line()
    return output._replace(type_ids=type_ids, type_lines=type_lines)


def _find_context_starts(
    passages: Sequence[Passage], passage_starts: NDArray[np.int64], sentence_starts: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Return the character offset of each passage, and of each sentence outside single-context passages."""
    single_context_mask = np.array([passage.is_single_context for passage in passages])
    passage_indices = passage_starts.searchsorted(sentence_starts, "right") - 1
    return merge_offsets(passage_starts, sentence_starts[~single_context_mask[passage_indices]])
