"""Collocates, example scores and logDice, on token arrays."""

import math
import random

import numpy as np
import pytest
from support import natural_corpus
from support.tokenization import build_block

from sensegraph.core.collocations import concatenate_usages
from sensegraph.core.occurrences import format_occurrence_id, parse_occurrence_id
from sensegraph.entries.collocations import compute_log_dice
from sensegraph.errors import InputError
from sensegraph.loader.counting.usages import UsageExtractor


def extract_word_usages(text, form, language_code="en", **passage_fields):
    block = build_block(text, language_code, **passage_fields)
    indices = np.flatnonzero(block.starts == text.index(form))
    return UsageExtractor(block.tokens, language_code).extract_usages(indices, indices)


def list_rows(usages):
    """Return each occurrence's id, score and collocates, independently of the collocates' numbering."""
    return [
        (occurrence_id, score, [usages.collocates[index] for index in slots if index >= 0])
        for occurrence_id, score, slots in zip(*(array.tolist() for array in usages[:3]), strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "form", "expected"),
    [
        ("They robbed the central bank.", "bank", {"modifier central", "object_of rob"}),
        ("The bank was robbed yesterday.", "bank", {"object_of rob"}),
        ("The bank has never failed.", "bank", {"subject_of fail"}),
        ("She opened a bank account.", "bank", {"compound account"}),
        ("She took the bank's money.", "bank", set()),
        ("The manager of the bank resigned.", "bank", {"preposition of manager"}),
        (
            "They watched the falling price of oil.",
            "price",
            {"object_of watch", "modifier falling", "preposition of oil"},
        ),
        ("We like the cats and dogs.", "dogs", {"coordination and cat"}),
        (
            "The company quickly raised its retail prices.",
            "raised",
            {"modifier quickly", "subject company", "object price"},
        ),
        ("The prices were raised by law.", "raised", {"object price", "preposition by"}),
        ("It is a very large house.", "large", {"modifier very", "modifies house"}),
        ("They robbed.\n\nBanks.", "Banks", set()),
    ],
)
def test_english_collocates_follow_position_and_part_of_speech(text, form, expected):
    collocates = extract_word_usages(text, form).collocates
    assert {" ".join(filter(None, (item.relation, item.link, item.lemma))) for item in collocates} == expected


@pytest.mark.parametrize(
    ("language_code", "text", "form", "expected"),
    [
        ("ru", "Он купил старый замок.", "замок", {("modifier", "старый"), ("verb", "купить")}),
        ("nl", "Een oude bank kocht aandelen.", "bank", {("neighbour", "oud"), ("neighbour", "kopen")}),
    ],
)
def test_other_languages_have_no_subject_or_object(language_code, text, form, expected):
    assert {item[:2] for item in extract_word_usages(text, form, language_code).collocates} == expected


@pytest.mark.parametrize(
    "text",
    [
        "the bank raised the rate of interest on all loans.",
        "The bank raised the rate of interest on all loans",
        "However, it said the bank raised their rate of interest.",
        "The bank (est. 1921) raised the rate: 4.5, 4.75 or 5.",
        "The old bank in the middle of the town.",
        "The bank closed.",
        "The bank raised the rate of interest for all banks.",
        f"The bank raised the rate of interest{' and the fee for an account' * 4}.",
    ],
)
def test_a_whole_plain_sentence_scores_highest(text):
    [best_score] = extract_word_usages("The bank raised the rate of interest on all loans.", "bank").scores
    assert extract_word_usages(text, "bank").scores[0] < 0.65 < 0.99 < best_score


def test_a_superlative_keeps_its_form():
    [collocate] = extract_word_usages("It is the best interest.", "interest").collocates
    assert (collocate.lemma, collocate.form) == ("good", "best")


def test_an_example_is_one_sentence_of_a_longer_context():
    text = "It rained all day. The bank raised its rate. Nobody came."
    block = build_block(text, is_single_context=True)
    indices = np.flatnonzero(block.starts == text.index("bank"))
    [excerpt] = block.extract_ranges(indices, *UsageExtractor(block.tokens, "en").find_sentences(indices))
    assert excerpt.text == "The bank raised its rate."


def test_a_batch_equals_its_sentences_extracted_separately():
    sentences = random.Random(0).sample(natural_corpus.list_sentences(), 20)
    tokens = build_block("\n\n".join(sentences)).tokens
    indices = np.arange(len(tokens.type_ids))
    parts = []
    for context_index in range(tokens.context_count):
        context_indices, _ = tokens.gather_context_tokens(np.array([context_index]))
        extractor = UsageExtractor(tokens.select_tokens(context_indices), "en")
        parts.append(extractor.extract_usages(context_indices, np.arange(len(context_indices))))
    usages = UsageExtractor(tokens, "en").extract_usages(indices, indices)
    assert len(usages.collocates) > 50
    assert list_rows(usages) == list_rows(concatenate_usages(parts))
    assert list_rows(usages.select_rows(indices[::3])) == list_rows(usages)[::3]


def test_log_dice_is_exact_for_a_complete_sample_and_never_exceeds_14():
    assert compute_log_dice(10, 50, 50, 30) == 14 + math.log2(2 * 10 / (50 + 30))
    assert compute_log_dice(11, 50, 5000, 3000) == 14 + math.log2(2 * 1001 / (5000 + 3000))
    assert compute_log_dice(50, 50, 5000, 60) < 14 == compute_log_dice(50, 50, 49.9, 0)


def test_an_occurrence_id_is_not_a_number_in_a_spreadsheet():
    occurrence_id = (1014 << 32) + 249_999
    assert format_occurrence_id(occurrence_id) == "b1014c249999"
    assert parse_occurrence_id(" B1014c249999") == parse_occurrence_id(occurrence_id) == occurrence_id
    with pytest.raises(InputError, match=r"'4.36E\+12' is not an occurrence id"):
        parse_occurrence_id("4.36E+12")
