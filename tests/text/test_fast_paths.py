"""The bulk paths of loading give the results of their simple definitions."""

import random

import numpy as np
import pytest
from nltk.stem.porter import PorterStemmer
from support import corpora

from sensegraph.core.records import Passage, Target
from sensegraph.loader import targets
from sensegraph.loader.languages import segmentation
from sensegraph.loader.languages.english.data import load_english_data
from sensegraph.loader.languages.english.stemmer import stem_word
from sensegraph.loader.strings import table
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.utils.ragged import factorize_keys


@pytest.mark.parametrize("max_dictionary_char_count", [0, 500, 10**9])
def test_string_table_numbers_strings_by_first_occurrence(max_dictionary_char_count, monkeypatch):
    monkeypatch.setattr(table, "_MAX_DICTIONARY_CHAR_COUNT", max_dictionary_char_count)
    rng = random.Random(0)
    string_table, expected_ids = table.StringTable(), {}
    for _ in range(200):
        words = [
            "".join(rng.choices("ab\0é語😀\ud800", k=rng.randrange(5))) for _ in range(rng.randint(1, 30))
        ]
        match rng.randrange(3):
            case 0:
                ids = string_table.add_words(rng.choice(" \n").join(words))
            case 1:
                ids = string_table.add_strings(words)
            case 2:
                ids = string_table.add_strings([f"x y\t{word}{rng.choice(['', '\tz'])}" for word in words], 1)
        assert ids.tolist() == [expected_ids.setdefault(word, len(expected_ids)) for word in words]
    assert string_table.strings == list(expected_ids)


@pytest.mark.parametrize("key_count", [0, 1, 64, 1000])
def test_factorize_keys_matches_unique(key_count):
    keys = np.random.default_rng(0).integers(50, size=key_count) << 35
    assert list(map(list, factorize_keys(keys))) == list(map(list, np.unique(keys, return_inverse=True)))


@pytest.mark.parametrize("language_code", ["en", "de", "fi"])
def test_classified_sentence_ends_match_the_pattern(language_code, monkeypatch):
    rng = random.Random(0)
    substrings = [
        *[".", ". ", ". ", ".\n", " "] * 8,
        *sorted(segmentation.ABBREVIATIONS)[::3],
        *"aAZé3'’\")]!?…。！．」\u00a0»語",
        *["The ", "Ph.D", "No", "etc", "17", "1990", "am ", "Jan", "river", "[1]", "\ud800"],
    ]
    text = "".join(rng.choices(substrings, k=30_000))
    actual = segmentation.find_sentence_ends(text, language_code)
    monkeypatch.setattr(segmentation, "_MIN_CLASSIFIED_CHARS", len(text) + 1)
    assert actual.tolist() == segmentation.find_sentence_ends(text, language_code).tolist()


def test_bulk_target_search_matches_the_search_of_each_span(monkeypatch):
    rng = random.Random(0)
    passages = []
    for sentence in corpora.generate_sentences(120):
        text = f"{sentence} They {rng.choice(['flood', 'flooded', 'saw floodlights on'])} the floods."
        start = rng.randrange(len(text))
        target = Target(*rng.choice([("flood", "n"), ("flood", "v"), ("Flood", "")]), start, len(text), False)
        passages.append(Passage(text, target=target))

    def list_targets(min_instance_count):
        monkeypatch.setattr(targets, "_MIN_BULK_INSTANCE_COUNT", min_instance_count)
        batch = tokenize_passages(passages, "en")
        return [(index, batch.block.tokens.get_token_type(index)) for index in batch.target_indices]

    assert list_targets(1) == list_targets(len(passages) + 1)


def test_stems_equal_those_of_nltk():
    rng = random.Random(0)
    suffixes = ["ed", "eed", "ing", "s", "ies", "y", "e", "ll", "ation", "al", "iti", "ement", "ness", "bli"]
    words = rng.sample(sorted(load_english_data().entry_ids), 3000)
    words += [
        word[: rng.randrange(8)] + "".join(rng.choices(suffixes, k=rng.randint(1, 2))) for word in words
    ]
    assert list(map(stem_word, words)) == list(
        map(PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS).stem, words)
    )
