"""Selection of a word's parts of speech and sampling of their occurrences, without a database."""

import numpy as np
import pytest

from sensegraph.loader.counting.lexemes import sample_lexemes
from sensegraph.loader.tokens import TokenSequence, TokenType
from sensegraph.loader.vocabulary import Vocabulary


def sample_word(pos_counts, max_count=1000, target_indices=()):
    """Return the lexemes of one word, and each token's part of speech. Out-of-vocabulary tokens come last."""
    type_lines = [TokenType("book", "book", pos, "").to_line() for pos in pos_counts]
    type_lines.append(TokenType("the", "the", "f", "").to_line())
    type_ids = np.repeat(np.arange(len(type_lines), dtype=np.int32), [*pos_counts.values(), 50])
    tokens = TokenSequence(
        type_lines, type_ids, np.arange(len(type_ids) + 1), np.array(target_indices, np.int64)
    )
    type_to_word = np.array([0] * len(pos_counts) + [-1], np.int32)
    vocabulary = Vocabulary(["book"], ["book"], np.array([sum(pos_counts.values())]), type_to_word)
    [lexemes] = sample_lexemes(tokens, vocabulary, max_count)
    return lexemes, tokens.pos[type_ids]


@pytest.mark.parametrize(
    ("pos_counts", "expected"),
    [
        ({"n": 20, "v": 60}, {"v": 0.75, "n": 0.25}),
        ({"n": 90, "v": 10}, {"n": 0.9, "v": 0.1}),
        ({"n": 11, "v": 9}, {"n": 1}),  # Fewer than 10 occurrences.
        ({"n": 240, "v": 10}, {"n": 1}),  # Under 5%.
        ({"n": 86, "a": 14}, {"n": 1}),  # Adjectives need 15%.
        ({"n": 84, "a": 16}, {"n": 0.84, "a": 0.16}),
        ({"n": 1, "v": 2}, {"v": 1}),  # The most frequent is always kept.
        ({"w": 30}, {"": 1}),
    ],
)
def test_rare_parts_of_speech_are_dropped_and_shares_renormalized(pos_counts, expected):
    lexemes, token_pos = sample_word(pos_counts)
    assert [(lexeme.pos, lexeme.share) for lexeme in lexemes] == list(expected.items())
    for lexeme in lexemes:
        assert sorted(lexeme.token_indices) == np.flatnonzero(token_pos == (lexeme.pos or "w")).tolist()


def test_max_count_limits_the_sample_but_not_the_share():
    lexemes, _ = sample_word({"n": 300, "v": 100}, max_count=20)
    assert [(len(set(lexeme.token_indices)), lexeme.share) for lexeme in lexemes] == [(20, 0.75), (20, 0.25)]


def test_targets_are_sampled_first_and_keep_their_part_of_speech():
    (noun, verb), _ = sample_word({"n": 300, "v": 1}, max_count=5, target_indices=[7, 299, 300])
    assert (set(noun.token_indices[:2]), verb.pos, verb.token_indices.tolist()) == ({7, 299}, "v", [300])
