"""The raw corpus as documents, and its document-term and skip-gram count matrices."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sensegraph.core.records import Passage
from sensegraph.loader.blocks import batch_passages
from sensegraph.loader.languages import get_dictionary_form_code
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.loader.tokens import TokenSequence, concatenate_tokens
from sensegraph.utils.parallel import map_in_processes
from sensegraph.utils.ragged import split_long_ranges
lazy from sensegraph.loader.counting.cooccurrence import count_vocabulary_skipgrams
lazy from sensegraph.loader.vocabulary import select_frequent_lemmas

#: A longer document is split. Otherwise, all the words of a single-file corpus would co-occur.
MAX_DOCUMENT_LENGTH = 1000

# No skip-gram crosses a multiple of this token index. Changing it changes the embeddings of a large corpus.
_SKIPGRAM_SEGMENT_LENGTH = 1 << 21


class LemmaVocabulary(NamedTuple):
    """`words` are lemmas, most frequent first. `type_to_word` has each token type's index in them, or -1."""

    words: list[str]
    type_to_word: NDArray[np.int32]

    @property
    def column_count(self) -> int:
        """The width of a count matrix, which is 1 for an empty vocabulary."""
        return max(1, len(self.words))


def read_documents(passages: Iterable[Passage], language: str) -> TokenSequence:
    """Tokenise `passages` into a sequence whose contexts are documents."""
    tokenize_batch = functools.partial(_tokenize_documents, language=language)
    return concatenate_tokens(
        map_in_processes(tokenize_batch, batch_passages(passages), max_serial_items=12)
    )[0]


def _tokenize_documents(passages: Sequence[Passage], language: str) -> TokenSequence:
    block = tokenize_passages(passages, get_dictionary_form_code(language)).block
    document_keys = [(passage.source, passage.id) for passage in passages]
    is_document_start = [
        index == 0 or passage.is_single_context or document_keys[index] != document_keys[index - 1]
        for index, passage in enumerate(passages)
    ]
    start_indices = np.searchsorted(block.starts, block.passage_starts[is_document_start])
    offsets, _ = split_long_ranges(np.union1d(start_indices, [len(block.starts)]), MAX_DOCUMENT_LENGTH)
    return replace(block.tokens, context_offsets=offsets)


def build_vocabulary(
    documents: TokenSequence, type_mask: NDArray[np.bool_], max_size: int, min_count: int = 1
) -> LemmaVocabulary:
    """Select the most frequent lemmas of the token types in `type_mask`, of shape (type_count,)."""
    return LemmaVocabulary(*select_frequent_lemmas(documents, type_mask, max_size, min_count))


def count_document_words(documents: TokenSequence, vocabulary: LemmaVocabulary) -> csr_array:
    """Return float32 counts of shape (document_count, word_count)."""
    word_ids = vocabulary.type_to_word[documents.type_ids]
    token_indices = np.flatnonzero(word_ids >= 0)
    indptr = np.searchsorted(token_indices, documents.context_offsets).astype(np.int32)
    shape = (len(indptr) - 1, vocabulary.column_count)
    counts = csr_array(
        (np.ones(len(token_indices), np.float32), word_ids[token_indices], indptr), shape=shape
    )
    counts.sum_duplicates()
    return counts


def count_document_skipgrams(
    documents: TokenSequence, vocabulary: LemmaVocabulary, distances: Iterable[int]
) -> csr_array:
    """Count how often the column's word follows the row's at one of `distances`, within a document.

    Distances are measured after removing out-of-vocabulary tokens. The shape is (word_count, word_count).
    """
    segment_offsets = np.arange(0, len(documents.type_ids), _SKIPGRAM_SEGMENT_LENGTH)
    segments = replace(documents, context_offsets=np.union1d(documents.context_offsets, segment_offsets))
    return count_vocabulary_skipgrams(segments, vocabulary.type_to_word, vocabulary.column_count, distances)
