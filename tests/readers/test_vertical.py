"""Vertical files and word/TAG text."""

import pytest

from sensegraph.errors import InputError
from sensegraph.loader.formats.annotated.tagsets import convert_tag, detect_tagset
from sensegraph.loader.passages import read_passages
from sensegraph.loader.tokenizer import tokenize_passages

CORPUS = """<corpus name="pets">
<doc id="d1" Genre="fiction" year="1851" title="Cats &amp; mice">
<p>
<s id="1">
<name type="animal">
Mice\tNNS\tmouse-n
</name>
ran\tVVD\trun-v
<g/>
.\tSENT\t.-x
</s>
<s>
<\tSYM\t<-x
Yes\tUH\tyes-x
</s>
</p>
<u who="Ann">
No\tUH\tno-x
</u>
</doc>
<doc id="d2">
Cats\tNNS\tcat-n
</doc>
</corpus>
"""


def list_analyses(path):
    sequence = tokenize_passages(list(read_passages(path)), "en").block.tokens
    token_types = map(sequence.get_token_type, range(len(sequence.type_ids)))
    return [f"{token_type.lemma}/{token_type.pos}" for token_type in token_types]


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (None, [(0, "Mice ran."), (10, "< Yes"), (16, "No"), (0, "Cats")]),
        ("paragraph", [(0, "Mice ran. < Yes"), (16, "No"), (0, "Cats")]),
        ("document", [(0, "Mice ran. < Yes No"), (0, "Cats")]),
    ],
)
def test_structures_are_context_units(write_file, context, expected):
    passages = read_passages(write_file(CORPUS, "corpus"), context=context)
    assert [(passage.offset, passage.text) for passage in passages] == expected


def test_structural_attributes_are_metadata(write_file):
    first, _, third, fourth = read_passages(write_file(CORPUS, "a.vert"))
    assert (first.id, first.is_record, first.genre, first.date) == ("d1", True, "fiction", "1851")
    assert first.metadata["title"] == "Cats & mice"
    assert dict(third.metadata) == dict(first.metadata) | {"u_who": "Ann"}
    assert dict(fourth.metadata) == {"corpus_name": "pets", "id": "d2"}


@pytest.mark.parametrize(
    "rows",
    [
        "The DT the, cities NNS city, grew VBD grow",
        "The the DET, cities city NOUN, grew grow VERB",
        "The the AT0 the-x, cities cities NN2 city-n, grew grew VVD grow-v",
        "1 The the DT, 2 cities city NNS, 3 grew grow VBD",
        "The the-x, cities city-n, grew grow-v",
        "The DT the, cities NNS <unknown>, grew VBD grow",
        "The q1 the, cities q2 city, grew q3 grow",
        "The, cities, grew",
    ],
)
def test_columns_are_inferred(write_file, rows):
    lines = ["<s>", *rows.replace(", ", ",").replace(" ", "\t").split(","), "</s>"]
    assert list_analyses(write_file(lines)) == ["the/f", "city/n", "grow/v"]


@pytest.mark.parametrize(
    "line",
    [
        "The/DT cities/NNS grew/VBD",
        "The_AT cities_NN2 grew_VVD",
        "\tThe/at-tl cities/nns grew/vbd",
        "[ The/DT cities/NNS ] grew/VBD",
        "The/DT/the cities/NNS/city grew/VBD/grow",
    ],
)
def test_word_tag_text_is_lemmatised(write_file, line):
    assert list_analyses(write_file([line])) == ["the/f", "city/n", "grow/v"]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("DT NNP VBZ JJ NN .", "DET PROPN VERB ADJ NOUN PUNCT"),
        ("ART NN VVFIN APPR NE $.", "DET NOUN VERB ADP PROPN PUNCT"),
        ("AT0 AJ0-NN1 NP0 VVZ PRP PUN", "DET ADJ PROPN VERB ADP PUNCT"),
        ("DET:ART NOM VER:pres PRP NAM", "DET NOUN VERB ADP PROPN"),
        ("Afpmsnf Ncmsnn Vmis-sma-e Sp-l Npfsly", "ADJ NOUN VERB ADP PROPN"),
        ("DA0MS0 NCMS000 VMIP3S0 AQ0MS0 Fp", "DET NOUN VERB ADJ PUNCT"),
    ],
)
def test_tagsets_are_mapped_to_universal_tags(tags, expected):
    tagset = detect_tagset(tags.split())
    assert [convert_tag(tag, tagset) for tag in tags.split()] == expected.split()


def test_running_text_with_a_vertical_suffix_is_rejected(write_file):
    with pytest.raises(InputError, match="one token per line"):
        list(read_passages(write_file("The cat caught a mouse.\n", "a.vert")))
