"""Documents, training words and batches."""

import numpy as np
import pytest

from sensegraph.core.records import DictionarySense, Instance, Passage, Target
from sensegraph.jaist.data import training_set
from sensegraph.jaist.data.documents import (
    build_vocabulary,
    count_document_skipgrams,
    count_document_words,
    read_documents,
)
from sensegraph.jaist.prediction import split_into_batches


def test_counts_do_not_cross_document_boundaries():
    passages = [Passage("cat dog.", id="1"), Passage("cat", id="1"), Passage("dog dog", id="2")]
    documents = read_documents(passages, "en")
    vocabulary = build_vocabulary(documents, documents.pos != ".", 10)
    assert vocabulary.words == ["dog", "cat"]
    assert count_document_words(documents, vocabulary).toarray().tolist() == [[1, 2], [2, 0]]
    assert count_document_skipgrams(documents, vocabulary, [1]).toarray().tolist() == [[1, 1], [1, 0]]


def test_long_passage_is_split_into_documents():
    documents = read_documents([Passage("cat dog. " * 800)], "en")
    assert np.diff(documents.context_offsets).tolist() == [1000, 1000, 400]


def test_targets_in_dictionary_examples_match_by_reading_and_inflection():
    instance = Instance("1", "居る(いる).v", "猫がいる。", Target("居る(いる)", "v", 2, 4))
    dictionary_sense = DictionarySense("居る(いる)", "be", "to be", ("犬が庭にいた。", "鳥が鳴く。"))
    (sense,) = training_set.build_training_word([instance], [["be"]], [dictionary_sense], "ja").senses
    assert [example.text[slice(*example.span)] for example in sense.examples] == ["い", ""]


def test_sampling_preserves_rare_senses(monkeypatch):
    monkeypatch.setattr(training_set, "MAX_INSTANCE_COUNT", 10)
    instances = [Instance(str(index), "cat.n", "the cat", Target("cat", "n", 4, 7)) for index in range(100)]
    word = training_set.build_training_word(instances, [["common"]] * 99 + [["rare"]], [], "en")
    assert word.gold_labels == [["common"]] * 9 + [["rare"]]


@pytest.mark.parametrize(("item_count", "expected_sizes"), [(1, [1]), (1000, [1000]), (1001, [501, 500])])
def test_batches_are_balanced_and_cover_all_items(item_count, expected_sizes):
    batches = split_into_batches(list(range(item_count)))
    assert list(map(len, batches)) == expected_sizes
    assert sorted(item for batch in batches for item in batch) == list(range(item_count))
