import random

import pytest
from support.tokenization import build_block, lemmatize_text, list_tokens

from sensegraph import InputError
from sensegraph.loader.languages.english.token_pattern import ENGLISH_TOKEN_PATTERN
from sensegraph.loader.languages.splitting import (
    DEFAULT_TOKEN_PATTERN,
    ELISION_TOKEN_PATTERN,
    CachingTokenizer,
)


@pytest.mark.parametrize(
    "pattern",
    [ENGLISH_TOKEN_PATTERN, ELISION_TOKEN_PATTERN, DEFAULT_TOKEN_PATTERN],
    ids=["english", "elision", "default"],
)
def test_caching_tokenizer_matches_finditer(pattern):
    rng = random.Random(0)
    tokenizer = CachingTokenizer(pattern)
    substrings = [*"ab Z9 \n\t.,-'’\u00a0\u0301é", "n't", "'s", "U.S.", "3.14", "--", "  ", "www.a.b"]
    for _ in range(300):
        text = "".join(rng.choices(substrings, k=rng.randrange(40)))
        starts, ends, spelling_ids = tokenizer.split_text(text)
        spellings = [tokenizer.spellings[spelling_id] for spelling_id in spelling_ids]
        expected = [(*match.span(), match[0]) for match in pattern.finditer(text)]
        assert list(zip(starts, ends, spellings, strict=True)) == expected


@pytest.mark.parametrize(
    ("language_code", "text", "token_slice", "expected"),
    [
        ("fr", "L'eau des rivières", slice(1, None, 2), ["eau", "rivière"]),
        ("de", "Die Mäuse liefen", slice(1, None), ["maus", "laufen"]),
    ],
)
def test_untagged_language_is_lemmatized(language_code, text, token_slice, expected):
    assert lemmatize_text(text, language_code)[token_slice] == expected


def test_unknown_language_code_is_rejected():
    with pytest.raises(InputError, match="Unknown language 'xx'"):
        lemmatize_text("word", "xx")


def test_japanese_offsets_account_for_line_breaks_and_empty_tokens():
    block = build_block("部\n屋へ…運ばせた。 ３人が来た。", "ja")
    tokens = list_tokens(block)
    assert tokens[0] == ("部\n屋", "部屋")
    assert ("運ば", "運ぶ") in tokens
    assert block.tokens.context_count == 2


def test_japanese_sentence_over_sudachi_input_limit_is_fully_tokenized():
    text = "猫と犬" * 20_000
    assert "".join(form for form, _ in list_tokens(build_block(text, "ja"))) == text
