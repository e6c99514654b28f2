"""Reading DMLex and synonyms, finding expressions, and choosing among dictionary senses."""

import json
import re

import numpy as np
import pytest

from sensegraph import DictionarySense, InputError
from sensegraph.analysis.senses.gloss_matching import choose_gloss
from sensegraph.core.entries import Example
from sensegraph.cypher.metadata import read_metadata
from sensegraph.cypher.store import open_store
from sensegraph.dictionary.expressions import find_expression_keys
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.loader.datasets.dictionaries import read_inventory, read_inventory_file

BANK_ENTRY = {
    "headword": "bank",
    "partsOfSpeech": ["noun"],
    "senses": [
        {
            "id": "b1",
            "definitions": [{"text": "a slope"}, {"text": "a ridge"}],
            "examples": [{"text": "A bank."}],
        },
        {"indicator": "money, loan"},
    ],
}
BANK_SENSES = [
    DictionarySense("bank", "b1", "a slope; a ridge", ("A bank.",), "n"),
    DictionarySense("bank", "bank_2", "", (), "n", synonyms=("money", "loan")),
]


@pytest.mark.parametrize("indent", [None, 2])
def test_dmlex_resource_is_read_with_its_title_and_synonyms(write_file, indent):
    shore_entry = {"headword": "shore", "partsOfSpeech": ["n-masc", "verb"], "senses": [{"id": "s1"}]}
    relations = [
        {"type": "synonyms", "members": [{"ref": "b1"}, {"ref": "s1"}, {"ref": "unknown"}]},
        {"type": "antonyms", "members": [{"ref": "b1"}, {"ref": "p"}]},
    ]
    entries = [BANK_ENTRY, shore_entry, {"id": "p", "headword": "pit"}]
    resource = {"title": "Mine", "langCode": "en", "entries": entries, "relations": relations}
    assert read_inventory_file(write_file(json.dumps(resource, indent=indent), "a.json")) == (
        "Mine",
        [
            BANK_SENSES[0]._replace(synonyms=("shore",)),
            BANK_SENSES[1],
            *(DictionarySense("shore", "s1", "", (), pos, synonyms=("bank",)) for pos in "nv"),
        ],
    )


def test_dmlex_entries_are_read_from_json_lines(write_file):
    lines = [json.dumps({"headword": "pit", "partsOfSpeech": ["noun"]}), json.dumps(BANK_ENTRY)]
    assert read_inventory(write_file(lines, "a.jsonl")) == BANK_SENSES


@pytest.mark.parametrize(
    ("entries", "expected_message"),
    [
        ([], "lists no senses"),
        (["bank"], "'entries' is .* array of objects"),
        ([{"senses": [{}]}], "entry 1 has no 'headword'"),
        ([{"headword": "a", "senses": [{"definitions": "text"}]}], "'definitions' is 'text'"),
    ],
)
def test_malformed_dmlex_is_rejected(write_file, entries, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_inventory(write_file(json.dumps({"langCode": "en", "entries": entries}), "a.json"))


def test_table_has_synonyms_and_hypernyms(write_file):
    path = write_file(
        ["lemma\tsense\tdefinition\tsynonyms\thypernyms", "bank\t1\tland\tshore, rim\tslope"], "a.tsv"
    )
    assert read_inventory(path) == [
        DictionarySense("bank", "1", "land", (), "", ("shore", "rim"), ("slope",))
    ]


@pytest.mark.parametrize(
    ("logits", "lexeme_share", "sample_size", "expected"),
    [
        ([0, 5], 1, 50, (1, True)),
        ([0, 5], 1, 5, (1, False)),
        ([1, -5], 1, 50, (0, False)),
        ([4, 4.6], 1, 50, (0, False)),
        ([4, 4.6], 0.01, 50, (1, False)),
    ],
    ids=["clear", "small sample", "distant", "main sense follows the order", "rare sense follows the score"],
)
def test_choice_weighs_the_dictionary_order(logits, lexeme_share, sample_size, expected):
    choice = choose_gloss(np.array(logits, float), lexeme_share, sample_size)
    assert (choice.row, choice.is_confident) == expected


def test_main_sense_is_more_similar_to_the_first_dictionary_sense():
    first_fits, second_fits = np.array([-1.0, -5]), np.array([-5.0, -1])
    assert choose_gloss(first_fits, 1, 50).similarity > choose_gloss(first_fits, 0.1, 50).similarity
    assert choose_gloss(second_fits, 1, 50).similarity == choose_gloss(second_fits, 0.1, 50).similarity


def test_expressions_are_the_forms_and_phrases_of_half_of_the_examples(synthetic_graph):
    with open_store(synthetic_graph, None) as store:
        policy = create_vocabulary_policy(read_metadata(store))
    texts = [
        "They took places, then left.",
        "Try taking places, then.",
        "A place of honour.",
        "One place.",
    ]
    examples = [Example(text, *re.search("places?", text).span(), "", "") for text in texts]
    keys = set(find_expression_keys("place", examples, policy))
    assert {"places", "take place", "take places"} <= keys
    assert not {"place", "place of honour", "places then"} & keys
    assert "place of honour" in find_expression_keys("place", examples[2:], policy)
