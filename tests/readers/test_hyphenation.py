import numpy as np
import pytest

from sensegraph.loader.formats.text.hyphenation import join_hyphenated_words
from sensegraph.loader.languages import get_language
from sensegraph.loader.passages import create_passages
from sensegraph.loader.tokenizer import tokenize_passages
from sensegraph.loader.tokens import TokenType


def list_forms(text, language_code):
    joined_text = join_hyphenated_words(text, language_code)
    assert len(joined_text) == len(text)
    output = get_language(language_code).analyze_text(joined_text, np.array([0]))
    return [TokenType.from_line(output.type_lines[type_id]).form for type_id in output.type_ids]


@pytest.mark.parametrize(
    ("text", "language_code", "expected"),
    [
        ("govern-\nment", "en", "government"),
        ("uni\u00ad\r\n   versity", "en", "university"),
        ("GOVERN- \nMENT", "en", "GOVERNMENT"),
        ("Tcherni-\nkovsky", "en", "Tchernikovsky"),
        ("thous-\nand", "en", "thousand"),
        ("well-\nknown", "en", "well-known"),
        ("blue-\neyed", "en", "blue-eyed"),
        ("anti-\nAmerican", "en", "anti-American"),
        ("20-\nyear", "en", "20-year"),
        ("up-\nto-date", "en", "up-to-date"),
        ("re-cover or re-\ncover", "en", "re-cover or re-cover"),
        ("pre-\nand post-war", "en", "pre - and post-war"),
        ("yes -\nno", "en", "yes - no"),
        ("Katzen-\nscheune", "de", "Katzenscheune"),
        ("Ein-\nund Ausgang", "de", "Ein - und Ausgang"),
    ],
)
def test_words_are_joined_across_lines_and_compounds_keep_their_hyphen(text, language_code, expected):
    assert list_forms(text, language_code) == expected.split()


@pytest.mark.parametrize("text", ["the govern-\nment", "An anti-\nAmerican film", "the uni\u00ad\nversity"])
def test_line_end_hyphen_is_not_a_passage_boundary(text):
    assert [passage.text for passage in create_passages([text], "test")] == [text]


def test_tokenizer_joins_words_and_keeps_the_text():
    block = tokenize_passages(list(create_passages(["The govern-\nment fell."], "test")), "en").block
    assert block.tokens.get_token_type(1).lemma == "government"
    assert block.text[block.starts[1] : block.ends[1]] == "govern-\nment"
