"""Recognising multiword terms in tokens, and ranking candidate terms."""

import itertools
import random

import numpy as np
import pytest

from sensegraph.core.records import Passage, Target
from sensegraph.errors import InputError
from sensegraph.loader.counting import term_candidates
from sensegraph.loader.datasets.word_lists import read_targets, read_terms
from sensegraph.loader.languages import get_language
from sensegraph.loader.term_matching import TermMatcher
from sensegraph.loader.terms import Term, analyze_phrases, create_term
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.loader.tokens import TokenSequence, TokenType
from sensegraph.loader.vocabulary import VocabularyPolicy

ENGLISH_TERMS = (
    *("interest rate", "interest rate swap", "rate cut", "New York", "give up", "take place", "of course"),
    *("bank of England", "operating system", "developing country", "attorney general", "human rights"),
    "decision-making process",
)


def create_matcher(phrases, language="en"):
    analyses = analyze_phrases(phrases, language)
    return TermMatcher([create_term(*analysis, language) for analysis in analyses], language)


def list_occurrences(passage, matcher, language="en"):
    block = matcher.merge_batch(tokenize_passages([passage], language)).block
    token_types = map(block.tokens.get_token_type, range(len(block.starts)))
    return [
        (block.text[start:end], token_type.lemma, token_type.pos)
        for start, end, token_type in zip(block.starts, block.ends, token_types, strict=True)
        if token_type.lemma in matcher.lemmas
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The interest rates rose.", [("interest rates", "interest rate", "n")]),
        ("The Interest Rate rose.", [("Interest Rate", "interest rate", "n")]),
        ("The interest\nrate rose.", [("interest\nrate", "interest rate", "n")]),
        ("It is an interest-rate risk.", [("interest-rate", "interest rate", "n")]),
        ("We sold interest rate swaps.", [("interest rate swaps", "interest rate swap", "n")]),
        ("The interest rate cut helped.", [("interest rate", "interest rate", "n")]),
        ("New York's parks are big.", [("New York", "new york", "n")]),
        ("She gave up.", [("gave up", "give up", "v")]),
        ("The meeting took place there.", [("took place", "take place", "v")]),
        ("Ask the Bank of England.", [("Bank of England", "bank of england", "n")]),
        ("It is, of course, late.", [("of course", "of course", "r")]),
        ("They are operating systems.", [("operating systems", "operating system", "n")]),
        ("Two attorneys general met.", [("attorneys general", "attorney general", "n")]),
        ("It is a human right.", [("human right", "human rights", "n")]),
        (
            "The decision making processes failed.",
            [("decision making processes", "decision-making process", "n")],
        ),
        ("It is a developed country.", []),
        ("They lost interest. Rates rose.", []),
        ("They lost interest, rates rose.", []),
    ],
)
def test_english_terms_match_their_forms(text, expected):
    assert list_occurrences(Passage(text), create_matcher(ENGLISH_TERMS)) == expected


@pytest.mark.parametrize(
    ("language", "term", "text", "expected_form"),
    [
        ("de", "kalter Krieg", "Das war das Ende des Kalten Krieges.", "Kalten Krieges"),
        ("ru", "железная дорога", "Мы ехали по железной дороге.", "железной дороге"),
        ("ru", "чёрная дыра", "Звезда стала черной дырой.", "черной дырой"),
        ("fr", "pomme de terre", "Il mange des pommes de terre.", "pommes de terre"),
        ("ja", "金融政策", "政府は金融政策を変えた。", "金融政策"),
        ("ja", "手を打つ", "早めに手を打った。", "手を打っ"),
    ],
)
def test_terms_of_other_languages_match_their_forms(language, term, text, expected_form):
    [(form, lemma, _)] = list_occurrences(Passage(text), create_matcher([term], language), language)
    assert (form, lemma) == (expected_form, get_language(language).normalize_lemma(term))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (Target("give up", "v", 4, 11), ["gave up", "interest rate"]),
        (Target("give_up", "v", 4, 11), ["gave up", "interest rate"]),
        (Target("rate", "n", 28, 32), ["gave up"]),
    ],
)
def test_a_term_contains_no_other_test_set_target(target, expected):
    passage = Passage("She gave up on the interest rate.", target=target)
    assert [form for form, *_ in list_occurrences(passage, create_matcher(ENGLISH_TERMS))] == expected


def compute_reference_merge(tokens, terms):
    """Return the (position, lemma) pairs of each context."""
    contexts = []
    for index, end in itertools.pairwise(tokens.context_offsets.tolist()):
        contexts.append([])
        while index < end:
            suffix = [tokens.get_token_type(token_index) for token_index in range(index, end)]
            length, lemma = 1, suffix[0].lemma
            for term in terms:
                if length < len(term.pattern) <= len(suffix) and all(
                    token.lemma in keys or token.form.lower() in keys
                    for token, keys in zip(suffix, term.pattern, strict=False)
                ):
                    length, lemma = len(term.pattern), term.lemma
            contexts[-1].append((tokens.positions[index], lemma))
            index += length
    return contexts


@pytest.mark.parametrize("seed", range(60))
def test_matcher_equals_the_reference(seed):
    rng = random.Random(seed)
    keys = "abcde"[: rng.randint(2, 5)]
    patterns = [
        tuple(tuple(rng.sample(keys, rng.choice((1, 1, 2)))) for _ in range(rng.randint(2, 5)))
        for _ in range(rng.randint(1, 12))
    ]
    matcher = TermMatcher(
        [Term("", f"term {index}", pattern) for index, pattern in enumerate(patterns)], "en"
    )
    type_lines = [TokenType(form, lemma, "n", "NN").to_line() for form in f"{keys}AZ" for lemma in f"{keys}z"]
    token_count = rng.choice((0, 1, 2, 30, 300, 300, 300))
    tokens = TokenSequence(
        type_lines,
        np.array(rng.choices(range(len(type_lines)), k=token_count), np.int32),
        np.unique([0, token_count, *rng.sample(range(token_count), token_count // 15)]),
        np.zeros(0, np.int64),
        np.arange(token_count, dtype=np.int32) * 3,
    )
    assert compute_reference_merge(matcher.merge_tokens(tokens), []) == compute_reference_merge(
        tokens, matcher.terms
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff# Finance\r\ninterest\xa0 rate\r\n\r\nNew York  # a city\r\ninterest rate.n"),
        ("a.txt", "interest rate, New York"),
        ("a.txt", "term\tcount\tscore\ninterest rate\t12\t3.5\nNew York\t3\t1.5\n"),
        ("a.csv", "Term\ninterest rate\nNew York\n"),
        ("a.csv", 'id;Term;Note\n1;interest rate;"a, b; c"\n;"New York";a city\n'),
        ("a.tsv", "interest rate\tnoun\t12\nNew York\tnoun\t3\n"),
        ("a.json", '[{"term": "interest rate", "count": 12}, {"term": "New York", "count": 3}]'),
    ],
)
def test_term_file_dialects_yield_the_same_terms(write_file, name, content):
    assert read_terms([write_file(content, name)]) == ["interest rate", "New York"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "expression,count\ninterest rate,12\n"),
        ("a.csv", "interest rate,the price of a loan\nNew York,a city\n"),
        ("a.txt", "English\tGerman\ninterest rate\tZinssatz\n"),
        ("a.json", '[{"expression": "interest rate", "count": 12}]'),
    ],
)
def test_a_table_without_a_term_column_is_rejected(write_file, name, content):
    with pytest.raises(InputError, match="none is named term"):
        read_terms([write_file(content, name)])


def test_a_file_without_terms_is_rejected(write_file):
    with pytest.raises(InputError, match=r"no terms in .*a\.txt"):
        read_terms([write_file("# Nothing\n", "a.txt")])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("interest rate", [("interest rate", "")]),
        ("interest rate.n, bank", [("interest rate", "n"), ("bank", "")]),
        ("give up\tverb", [("give up", "v")]),
        ("bank\tmouse", [("bank", ""), ("mouse", "")]),
        ("bank.n run.v", [("bank", "n"), ("run", "v")]),
    ],
)
def test_a_target_list_may_contain_phrases(write_file, line, expected):
    assert read_targets([write_file(line)]) == expected


@pytest.mark.parametrize("chunk_token_count", [20, 1_000_000])
def test_candidates_are_complete_phrases_in_their_most_frequent_form(monkeypatch, chunk_token_count):
    monkeypatch.setattr(term_candidates, "_CHUNK_TOKEN_COUNT", chunk_token_count)
    sentences = [
        *["The interest rates were raised.", "They cut the interest rate."] * 4,
        *["She lives in New York City.", "We have human rights.", "He is the chief of staff."] * 4,
        *["It is what they said that they would do if they could."] * 30,
    ]
    tokens = tokenize_passages(list(map(Passage, sentences)), "en").block.tokens
    candidates = term_candidates.rank_term_candidates(tokens, VocabularyPolicy(get_language("en")), 10)
    assert {candidate.term: candidate.count for candidate in candidates} == {
        "interest rate": 8,
        "New York City": 4,
        "human rights": 4,
        "chief of staff": 4,
    }
    assert candidates[0].term == "interest rate"
