import pytest
from support.tokenization import build_block

from sensegraph.loader.tokens import CONTENT_POS, SYMBOL, TokenType
from sensegraph.output.universal_tags import get_universal_tag


@pytest.mark.parametrize(
    ("language_code", "text", "expected_lemmas"),
    [
        ("en", "The cat slept.<br /><br />The dog ran.", ["cat", "sleep", "dog", "run"]),
        ("en", '<div class="lead"><a href="page?x=1&amp;size=2">The cat</a></div>', ["cat"]),
        ("en", "The cat&nbsp;slept &amp; the dog&#160;ran.", ["cat", "sleep", "dog", "run"]),
        ("en", "The R&D; the <river>", ["r&d", "river"]),
        ("en", "The cat < the dog > the fox", ["cat", "dog", "fox"]),
        ("de", "<span>Die Katze&nbsp;schläft.</span>", ["katze", "schlafen"]),
        ("fr", "<p>chat&nbsp;: chien</p>", ["chat", "chien"]),
    ],
)
def test_tags_and_entities_are_not_words(language_code, text, expected_lemmas):
    block = build_block(text, language_code)
    token_types = map(block.tokens.get_token_type, range(len(block.starts)))
    assert [
        token_type.lemma for token_type in token_types if token_type.pos in CONTENT_POS
    ] == expected_lemmas
    assert block.text == text


@pytest.mark.parametrize(
    ("form", "tag", "expected_upos"),
    [("'", "NNP", "PUNCT"), ("'", "POS", "PART"), ("$", "$", "SYM"), ("br", "", "X")],
)
def test_a_symbol_never_has_the_upos_of_a_content_word(form, tag, expected_upos):
    assert get_universal_tag([TokenType(form, form, SYMBOL, tag)], 0) == expected_upos
