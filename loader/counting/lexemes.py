"""Lexemes: a word in one part of speech, which is the unit of sense induction."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.counting.sampling import sample_occurrences
from sensegraph.loader.tokens import ADJECTIVE, ADVERB, NOUN, VERB, TokenSequence
from sensegraph.loader.vocabulary import Vocabulary

_TAGGED_POS = (NOUN, VERB, ADJECTIVE, ADVERB)
_LEXEME_POS = (*_TAGGED_POS, "")
# Per _LEXEME_POS. A part of speech with a lower proportion of a word's occurrences is mostly tagging errors.
# The most frequent error tags the modifier of a noun compound as an adjective.
_MIN_POS_PROPORTIONS = np.array([0.05, 0.05, 0.15, 0.15, 0.15])
_MIN_OCCURRENCE_COUNT = 10


class LexemeSample(NamedTuple):
    """`pos` is "" if unknown. `share` is the lexeme's proportion of the word's occurrences."""

    word_id: int
    pos: str
    share: float
    token_indices: NDArray[np.int64]  # The sampled occurrences.


def sample_lexemes(
    tokens: TokenSequence, vocabulary: Vocabulary, max_sample_size: int
) -> list[list[LexemeSample]]:
    """Return each word's lexemes, most frequent first, with up to `max_sample_size` occurrences each."""
    pos_count = len(_LEXEME_POS)
    lexeme_count = len(vocabulary.keys) * pos_count
    pos_ids = np.select([tokens.pos == pos for pos in _TAGGED_POS], range(len(_TAGGED_POS)), len(_TAGGED_POS))
    type_to_lexeme = np.where(vocabulary.type_to_word >= 0, vocabulary.type_to_word * pos_count + pos_ids, -1)
    counts = np.bincount(type_to_lexeme + 1, tokens.type_counts, lexeme_count + 1)[1:].reshape(-1, pos_count)
    keep_mask = _select_lexemes(
        counts, vocabulary.counts, type_to_lexeme[tokens.type_ids[tokens.target_indices]]
    )
    counts *= keep_mask
    type_to_lexeme = np.where(keep_mask.flat[type_to_lexeme], type_to_lexeme, -1)
    samples = sample_occurrences(tokens, type_to_lexeme, lexeme_count, max_sample_size)
    return [
        [
            LexemeSample(
                word_id, _LEXEME_POS[pos_id], row[pos_id] / sum(row), samples[word_id * pos_count + pos_id]
            )
            for pos_id in sorted(range(pos_count), key=lambda pos_id: -row[pos_id])
            if row[pos_id]
        ]
        for word_id, row in enumerate(counts.tolist())
    ]


def build_lexeme_mask(tokens: TokenSequence, token_indices: NDArray[np.int64], pos: str) -> NDArray[np.bool]:
    """Return which of one word's `token_indices` belong to its lexeme with the part of speech `pos`."""
    token_pos = tokens.pos[tokens.type_ids[token_indices]]
    return token_pos == pos if pos else ~np.isin(token_pos, _TAGGED_POS)


def _select_lexemes(
    counts: NDArray[np.number], word_counts: NDArray[np.int64], target_lexeme_ids: NDArray[np.int64]
) -> NDArray[np.bool]:
    """Return a mask over `counts`, of shape (word_count, pos_count).

    Each word's most frequent lexeme and the lexemes of test-set targets are exempt from the thresholds.
    """
    keep_mask = (counts >= _MIN_OCCURRENCE_COUNT) & (counts >= _MIN_POS_PROPORTIONS * word_counts[:, None])
    keep_mask[np.arange(len(counts)), counts.argmax(axis=1)] = True
    keep_mask.flat[target_lexeme_ids[target_lexeme_ids >= 0]] = True
    return keep_mask
