import pytest

from sensegraph.errors import InputError
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS
from sensegraph.loader.passages import read_passages
from sensegraph.loader.tokenizer import tokenize_passages


def format_row(token_id, form, lemma="_", upos="_", misc="_"):
    return "\t".join([str(token_id), form, lemma, upos, *"_____", misc]) + "\n"


TREEBANK = "".join(
    [
        "# newdoc\n# sent_id = s1\n# text = Banks  don't\n",
        format_row(1, "Banks", "bank", "NOUN"),
        format_row("2-3", "don't"),
        format_row(2, "do", "do", "AUX"),
        format_row("2.1", "lend", "lend", "VERB"),
        format_row(3, "n't", "not", "PART"),
        "\n",
        format_row("1-2", "du"),
        format_row(1, "de", "de", "ADP"),
        format_row(2, "le", "le", "DET"),
        format_row(3, "pain", "_", "NOUN", "SpaceAfter=No"),
        format_row(4, ".", ".", "PUNCT"),
        "\n# newdoc id = 2\n",
        format_row(1, "Yes", "yes", "INTJ"),
    ]
)


def list_tokens(passage):
    return [(passage.text[token.start : token.end], token.lemma, token.upos) for token in passage.tokens]


@pytest.mark.parametrize(("name", "line_terminator"), [("a.conllu", "\n"), ("treebank", "\r\n")])
def test_token_offsets_index_the_sentence_text(write_file, name, line_terminator):
    first, second, _ = read_passages(write_file(TREEBANK.replace("\n", line_terminator), name))
    assert (first.id, first.text, first.is_single_context) == ("s1", "Banks  don't", True)
    assert list_tokens(first) == [("Banks", "bank", "NOUN"), ("do", "do", "AUX"), ("n't", "not", "PART")]
    assert (second.id, second.text) == ("10", "du pain.")
    assert list_tokens(second)[:3] == [("du", "de", "ADP"), ("du", "le", "DET"), ("pain", "_", "NOUN")]


def test_document_context_joins_sentences(write_file):
    first, second = read_passages(write_file(TREEBANK, "a.conllu"), context="document")
    assert (first.text, second.text) == ("Banks  don't du pain.", "Yes")
    assert list_tokens(first)[-2] == ("pain", "_", "NOUN")


def test_splitting_a_long_sentence_preserves_its_tokens(write_file):
    forms = [f"{index:0100}" for index in range(2500)]
    passages = list(
        read_passages(write_file("".join(map(format_row, range(1, 2501), forms, strict=True)), "a.conllu"))
    )
    assert max(len(passage.text) for passage in passages) <= MAX_PASSAGE_CHARS
    assert [form for passage in passages for form, *_ in list_tokens(passage)] == forms


def test_row_with_too_few_columns_is_rejected(write_file):
    with pytest.raises(InputError, match="line 2: a CoNLL-U token needs"):
        list(read_passages(write_file(format_row(1, "A") + "2\tbank\n", "a.conllu")))


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ("The/_/DET cities/_/NOUN grew/_/VERB", "the/f city/n grow/v"),
        ("The/_/_ cities/_/_ grew/_/_", "the/f city/n grow/v"),
        ("The/the/_ cities/town/_ grew/_/VBD", "the/f town/n grow/v"),
        ("I/_/PRON saw/_/NOUN it/_/PRON", "i/f saw/n it/f"),
        ("The/_/DET books/_/VERB", "the/f book/v"),
        ("The/_/DET building/_/VERB", "the/f build/v"),
        ("The/_/_ cat/_/_ -/_/_ flaps/_/NOUN ./_/_", "the/f cat/n -/. flap/n ./."),
    ],
)
def test_missing_lemmas_and_tags_are_predicted_for_the_tokens_of_the_file(write_file, tokens, expected):
    rows = [format_row(index, *token.split("/")) for index, token in enumerate(tokens.split(), 1)]
    passages = list(read_passages(write_file("".join(rows), "a.conllu")))
    sequence = tokenize_passages(passages, "en").block.tokens
    token_types = map(sequence.get_token_type, range(len(sequence.type_ids)))
    assert " ".join(f"{token_type.lemma}/{token_type.pos}" for token_type in token_types) == expected


def test_comments_apply_to_their_sentence_or_document(write_file):
    headers = [
        "# newdoc id = d1\n# genre = news\n# meta::Title = Mice\n# sent_id = 1\n# speaker = Ann\n",
        "# sent_id = 2\n# text_en = Yes\n",
        "# newdoc\n# sent_id = 3\n",
    ]
    path = write_file("".join(f"{header}{format_row(1, 'Yes')}\n" for header in headers), "a.conllu")
    document_metadata = {"doc_id": "d1", "genre": "news", "title": "Mice"}
    assert [(passage.genre, dict(passage.metadata)) for passage in read_passages(path)] == [
        ("news", document_metadata | {"speaker": "Ann"}),
        ("news", document_metadata),
        ("", {}),
    ]
