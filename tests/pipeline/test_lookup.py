"""Resolving a query that matches several headwords, in the API, the command and the explorer."""

import html
import json
import random
import re
import shlex
import subprocess
import sys

import pytest
from support import corpora, snapshots

import sensegraph
from sensegraph.core.entries import CrossReference
from sensegraph.cypher.store import open_store
from sensegraph.explorer.app import create_app
from sensegraph.loader.languages import get_language, get_orthography

# Each key is a token's form, lemma and part of speech, and each value is its count.
ENGLISH_TOKEN_COUNTS = {
    "saw see VERB": 40,
    "saw saw NOUN": 20,
    "leaves leaf NOUN": 40,
    "leaves leave VERB": 20,
    "left leave VERB": 25,
    "left left ADJ": 30,
    "women woman NOUN": 15,
    "Women woman NOUN": 15,
    "Women Women PROPN": 20,
    "geese goose NOUN": 20,
}
GERMAN_TOKEN_COUNTS = {
    "Essen Essen NOUN": 30,
    "essen essen VERB": 30,
    "aß essen VERB": 30,
    "Prozesse Prozess NOUN": 20,
}


def induce_from_tokens(directory, token_counts, language):
    """Yield the name of a graph whose CoNLL-U input fixes each token's lemma and part of speech."""
    rng = random.Random(0)
    sentences = []
    for token, token_count in token_counts.items():
        for _ in range(token_count):
            nouns = rng.sample(corpora.NOUNS_BY_TOPIC["rivers"].split(), 4)
            rows = [token.split(), *((noun, noun, "NOUN") for noun in nouns)]
            lines = ["\t".join([str(index), *row, *"______"]) for index, row in enumerate(rows, 1)]
            sentences.append("\n".join(lines) + "\n\n")
    path = directory / "corpus.conllu"
    path.write_text("".join(sentences), encoding="utf-8")
    name = snapshots.generate_graph_name()
    sensegraph.induce(path, language=language, method="neighbourhoods", graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture(scope="module")
def english_graph(server, tmp_path_factory):
    yield from induce_from_tokens(tmp_path_factory.mktemp("en"), ENGLISH_TOKEN_COUNTS, "en")


@pytest.fixture(scope="module")
def german_graph(server, tmp_path_factory):
    yield from induce_from_tokens(tmp_path_factory.mktemp("de"), GERMAN_TOKEN_COUNTS, "de")


def fetch_page(graph, path):
    with open_store(graph, None) as store:
        response = create_app(store).test_client().get(path, follow_redirects=True)
    assert response.status_code == 200, response.text
    return html.unescape(response.text)


def get_heading(page):
    return re.search(r"<h1[^>]*>(.*)</h1>", page)[1]


@pytest.mark.parametrize(
    ("query", "expected_word", "expected_queries"),
    [
        ("saw", "see", ["saw"]),
        ("saw.n", "saw", []),
        ("SAW.V", "see", []),
        ("leaves", "leaf", ["leave"]),
        ("leaves.v", "leave", []),
        ("left", "left", ["leave"]),
        ("women", "woman", ["Women"]),
        ("Women", "woman", ["Women"]),
        ("see", "see", []),
        ("seen", "see", []),
    ],
)
def test_the_most_frequent_headword_has_cross_references_to_the_others(
    english_graph, query, expected_word, expected_queries
):
    entry = sensegraph.senses(query, graph=english_graph)
    assert entry.word == expected_word
    assert [reference.query for reference in entry.see_also] == expected_queries


def test_an_exact_query_is_a_headword(english_graph):
    entry = sensegraph.senses("saw", exact=True, graph=english_graph)
    assert (entry.word, entry.see_also) == ("saw", [CrossReference("see", "see")])
    assert "senses('see', exact=True)" in html.unescape(entry._repr_html_())
    with pytest.raises(sensegraph.UnknownWordError, match=r"not a headword.*'goose'"):
        sensegraph.senses("geese", exact=True, graph=english_graph)


def test_a_headword_without_senses_is_skipped(graph):
    texts = [f"They saw the {noun}." for noun in corpora.NOUNS_BY_TOPIC["rivers"].split()]
    texts += [f"The saw cut the {noun}." for noun in ("willow", "reed", "boat", "bridge")]
    sensegraph.load(texts=texts, graph=graph)
    sensegraph.cluster(words=["saw"], method="neighbourhoods", graph=graph)
    entry = sensegraph.senses("saw", graph=graph)
    assert (entry.word, entry.see_also) == ("saw", [])


def test_the_printed_command_resolves_to_the_other_headword(english_graph, run_command):
    stdout = run_command("senses", "saw", "--graph", english_graph).stdout
    assert stdout.startswith("see ")
    arguments = shlex.split(re.search("See also saw: sensegraph (.*)", stdout)[1])
    entry = json.loads(run_command(*arguments, "--json").stdout)
    assert (entry["word"], entry["see_also"]) == ("saw", [{"word": "see", "query": "see"}])


@pytest.mark.parametrize(("query", "expected_word"), [("saw", "saw"), ("leaves", "leaf")])
def test_a_concordance_prefers_the_headword(english_graph, query, expected_word):
    labels = sensegraph.concordance(query, graph=english_graph).sense
    assert {label.split(".")[0] for label in labels} == {expected_word}


@pytest.mark.slow
def test_a_counted_form_does_not_load_the_lemmatizer(english_graph):
    code = (
        "import sys, sensegraph; print(sensegraph.senses('geese', graph=sys.argv[1]).word, "
        "'sensegraph.loader.languages.english' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, english_graph], text=True) == "goose False\n"


def test_the_explorer_searches_by_frequency_and_links_to_exact_headwords(english_graph):
    page = fetch_page(english_graph, "/search?q=saw")
    assert get_heading(page) == "see"
    assert "see.v.1" in fetch_page(english_graph, re.search(r'data-url="(/picture[^"]*)', page)[1])
    assert "<mark>saw" in fetch_page(english_graph, re.search(r'data-url="(/lines[^"]*)', page)[1])
    link = re.search(r'See also\s+<a href="([^"]*)', page)[1]
    assert get_heading(fetch_page(english_graph, link)) == "saw"


@pytest.mark.parametrize(
    ("query", "expected_word", "expected_pos", "expected_count", "expected_queries"),
    [
        ("Essen", "Essen", "n", 30, ["essen"]),
        ("essen", "essen", "v", 60, ["Essen"]),
        ("essen.n", "Essen", "n", 30, []),
        ("aß", "essen", "v", 60, []),
        ("prozess", "Prozess", "n", 20, []),
        ("Prozeß", "Prozess", "n", 20, []),
    ],
)
def test_german_capitals_select_the_part_of_speech(
    german_graph, query, expected_word, expected_pos, expected_count, expected_queries
):
    entry = sensegraph.senses(query, graph=german_graph)
    assert (entry.word, entry.count) == (expected_word, expected_count)
    assert {sense.pos for sense in entry.senses} == {expected_pos}
    assert [reference.query for reference in entry.see_also] == expected_queries


def test_a_german_diagram_has_the_senses_of_its_page(german_graph):
    diagram = fetch_page(german_graph, "/picture/Essen?exact=1")
    assert "essen.n." in diagram and "essen.v." not in diagram


def test_a_german_concordance_has_both_spellings(german_graph):
    assert set(sensegraph.concordance("essen", graph=german_graph).word) == {"Essen", "essen", "aß"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "token", "query", "prefix", "expected_word"),
    [
        ("ja", "子供 子供 NOUN", "子ども", "子", "子供"),
        ("ja", "見る 見る VERB", "見る(みる)", "見", "見る"),
        ("ja", "きれい きれい ADJ", "奇麗", "きれ", "きれい"),
        ("ru", "елка елка NOUN", "Ёлка.n", "Ёл", "елка"),
        ("tr", "ışık ışık NOUN", "Işık", "Iş", "ışık"),
    ],
)
def test_a_variant_spelling_resolves_to_its_headword(
    server, tmp_path, language, token, query, prefix, expected_word
):
    for graph in induce_from_tokens(tmp_path, {token: 20}, language):
        assert sensegraph.senses(query, graph=graph).word == expected_word
        assert sensegraph.senses(expected_word, exact=True, graph=graph).word == expected_word
        assert json.loads(fetch_page(graph, f"/complete?q={prefix}")) == [expected_word]


@pytest.mark.parametrize("code", ["en", "de"])
def test_the_orthography_equals_that_of_the_analyzer(code):
    orthography, language = get_orthography(code), get_language(code)
    assert orthography.format_headword is language.format_headword
    assert orthography.fold_case("İIẞЁ") == language.fold_case("İIẞЁ")
