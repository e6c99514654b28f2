import itertools
from collections import Counter

import numpy as np
import pytest

from sensegraph.loader.counting import cooccurrence
from sensegraph.loader.counting.context_features import extract_windows
from sensegraph.loader.counting.cooccurrence import (
    collect_context_words,
    count_pairs,
    count_skipgrams,
    count_vocabulary_skipgrams,
)
from sensegraph.loader.counting.sampling import sample_occurrences
from sensegraph.loader.languages import get_language
from sensegraph.loader.tokens import TokenSequence, TokenType, concatenate_tokens
from sensegraph.loader.vocabulary import VocabularyPolicy, select_frequent_lemmas
from sensegraph.utils.ragged import merge_offsets, split_long_ranges

WORD_COUNT = 12
# Word 0 has two token types, and the last token type is out of vocabulary.
TYPE_TO_WORD = np.array([*range(WORD_COUNT), 0, -1], np.int32)
TYPE_COUNT = len(TYPE_TO_WORD)


def generate_contexts(seed, context_count=60):
    rng = np.random.default_rng(seed)
    return [rng.integers(TYPE_COUNT, size=rng.integers(1, 15)).tolist() for _ in range(context_count)]


def build_tokens(contexts, target_indices=()):
    type_lines = [TokenType(f"w{type_id}", f"w{type_id}", "n", "").to_line() for type_id in range(TYPE_COUNT)]
    type_ids = np.concatenate(contexts).astype(np.int32)
    context_offsets = np.cumsum([0, *map(len, contexts)])
    return TokenSequence(type_lines, type_ids, context_offsets, np.array(target_indices, np.int64))


def compute_reference_skipgrams(sequences, distance):
    pairs = (pair for sequence in sequences for pair in zip(sequence, sequence[distance:], strict=False))
    return Counter(pair for pair in pairs if -1 not in pair)


def filter_counts(pair_counts, min_count):
    return {pair: count for pair, count in pair_counts.items() if count >= min_count}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("min_edge_weight", [1, 12])
def test_count_pairs_matches_reference(seed, min_edge_weight):
    contexts = generate_contexts(seed)
    word_sets = [sorted(set(TYPE_TO_WORD[context].tolist()) - {-1}) for context in contexts]
    expected = Counter(pair for word_set in word_sets for pair in itertools.combinations(word_set, 2))
    context_words = collect_context_words(build_tokens(contexts), TYPE_TO_WORD, WORD_COUNT)
    actual = count_pairs(context_words, min_edge_weight)
    assert dict(actual.todok().items()) == filter_counts(expected, min_edge_weight)
    assert context_words.total_pair_count == expected.total()


@pytest.mark.parametrize(("seed", "min_count"), [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)])
@pytest.mark.parametrize("distance", [1, 2])
def test_count_skipgrams_matches_reference(seed, min_count, distance, monkeypatch):
    monkeypatch.setattr(cooccurrence, "_OCCURRENCES_PER_ROW_RANGE", 37)
    contexts = generate_contexts(seed)
    sequences = [TYPE_TO_WORD[context].tolist() for context in contexts]
    feature_counts = np.bincount(np.concatenate(sequences) + 1)[1:]
    actual = count_skipgrams(build_tokens(contexts), TYPE_TO_WORD, feature_counts, distance, min_count)
    expected = compute_reference_skipgrams(sequences, distance)
    assert dict(actual.todok().items()) == filter_counts(expected, min_count)


@pytest.mark.parametrize("distances", [[1], [2], [1, 2, 3, 4]])
def test_count_vocabulary_skipgrams_skips_out_of_vocabulary_tokens(distances):
    contexts = generate_contexts(0)
    sequences = [
        [word_id for word_id in TYPE_TO_WORD[context].tolist() if word_id >= 0] for context in contexts
    ]
    expected = sum((compute_reference_skipgrams(sequences, distance) for distance in distances), Counter())
    actual = count_vocabulary_skipgrams(build_tokens(contexts), TYPE_TO_WORD, WORD_COUNT, distances)
    assert dict(actual.todok().items()) == expected


@pytest.mark.parametrize("partition_count", [1, 3, 200])
def test_pair_counts_of_partitions_sum_to_the_total(partition_count):
    tokens = build_tokens(generate_contexts(seed=partition_count))
    context_words = collect_context_words(tokens, TYPE_TO_WORD, WORD_COUNT)
    actual = sum(
        count_pairs(partition, 1).toarray() for partition in context_words.split_contexts(partition_count)
    )
    assert (actual == count_pairs(context_words, 1).toarray()).all()


@pytest.mark.parametrize(
    ("max_size", "min_count", "expected"),
    [(9, 1, ["w3", "w10", "w2", "w4"]), (2, 1, ["w3", "w10"]), (9, 3, ["w3"])],
)
def test_frequent_lemmas_are_ordered_by_count_then_code_point(max_size, min_count, expected):
    tokens = build_tokens([[2, 2, 10, 10, 3, 3, 3, 4, 5, 5, 5, 5]])
    lemmas, type_to_lemma = select_frequent_lemmas(tokens, np.arange(TYPE_COUNT) != 5, max_size, min_count)
    assert lemmas == expected
    assert type_to_lemma.tolist() == [
        lemmas.index(lemma) if lemma in lemmas else -1 for lemma in tokens.lemmas
    ]


def test_split_long_ranges_splits_only_rows_over_max_length():
    offsets, split_count = split_long_ranges(np.array([0, 3, 3, 10, 11]), max_length=3)
    assert offsets.tolist() == [0, 3, 6, 9, 10, 11]
    assert split_count == 1


def test_windows_are_padded_at_context_boundaries():
    tokens = build_tokens([[1, 2], [3, 4, 5], [6]])
    windows = extract_windows(tokens, np.arange(TYPE_COUNT), np.array([0, 2, 5]), window_radius=2)
    assert windows.tolist() == [[-1, -1, 1, 2, -1], [-1, -1, 3, 4, 5], [-1, -1, 6, -1, -1]]


def test_concatenate_tokens_preserves_tokens_targets_and_contexts():
    sequences = [build_tokens(generate_contexts(seed, 5), target_indices=[1]) for seed in range(3)]
    tokens, offsets = concatenate_tokens(sequences)
    expected_lines = [sequence.type_lines[type_id] for sequence in sequences for type_id in sequence.type_ids]
    assert [tokens.type_lines[type_id] for type_id in tokens.type_ids] == expected_lines
    assert tokens.target_indices.tolist() == (offsets[:-1] + 1).tolist()
    assert tokens.context_count == 15


def test_sample_is_independent_of_context_order():
    def sample_contexts(contexts):
        tokens = build_tokens(contexts)
        samples = sample_occurrences(tokens, TYPE_TO_WORD, WORD_COUNT, max_sample_size=10)
        for word_id, sample in enumerate(samples):
            assert (TYPE_TO_WORD[tokens.type_ids[sample]] == word_id).all()
        return [[contexts[index] for index in tokens.get_context_indices(sample)] for sample in samples]

    contexts = generate_contexts(0, 300) + [[1, 2, 3]] * 200
    assert sample_contexts(contexts) == sample_contexts(contexts[::-1])
    assert {len(sample) for sample in sample_contexts(contexts)} == {10}


def test_sample_lists_targets_first_and_includes_all_occurrences_of_rare_words():
    tokens = build_tokens([[1, 2]] * 50 + [[3]], target_indices=[40])
    samples = sample_occurrences(tokens, TYPE_TO_WORD, WORD_COUNT, max_sample_size=5)
    assert samples[1][0] == 40
    assert samples[3].tolist() == [100]
    assert len(samples[4]) == 0


@pytest.mark.parametrize("length", [0, 1, 50])
def test_merged_offsets_equal_the_union(length):
    first, second = np.random.default_rng(length).integers(0, 40, (2, length))
    assert merge_offsets(first, second).tolist() == np.union1d(first, second).tolist()


@pytest.mark.parametrize(
    ("is_jurgens_preset", "expected"),
    [(False, ["bank", "run", "up", "up", "red"]), (True, ["bank", "up"])],
)
def test_type_keys_agree_with_the_eligible_mask(is_jurgens_preset, expected):
    targets = frozenset({("up", "r"), ("7", "")})
    policy = VocabularyPolicy(get_language("en"), is_jurgens_preset, stopwords={"owl"}, targets=targets)
    lexemes = map(str.split, ["bank n", "run v", "owl n", "x n", "up r", "up f", "7 #", "soon r", "red a"])
    type_lines = [TokenType(lemma, lemma, pos, "").to_line() for lemma, pos in lexemes]
    tokens = TokenSequence(type_lines, np.zeros(0, np.int32), np.zeros(1, np.int64), np.zeros(0, np.int64))
    keys = policy.get_type_keys(tokens)
    assert list(filter(None, keys)) == expected
    assert list(map(bool, keys)) == policy.build_eligible_mask(tokens).tolist()
