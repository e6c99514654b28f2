import pytest
from HanTa.HanoverTagger import HanoverTagger
from support.tokenization import build_block

from sensegraph.loader.languages import get_dictionary_form_code, get_language
from sensegraph.loader.languages.german.morphology import MODEL_PATH, MorphologicalAnalyzer
from sensegraph.loader.vocabulary import VocabularyPolicy


def list_token_types(text, language_code="de"):
    block = build_block(text, language_code)
    return [block.tokens.get_token_type(index) for index in range(len(block.starts))]


@pytest.fixture(scope="module")
def analyzers():
    return MorphologicalAnalyzer(), HanoverTagger(MODEL_PATH)


@pytest.mark.parametrize(
    "word", ["flussufern", "hinausgelaufen", "wolkenreichsten", "zwirbelquasten", "xq", "umzublättern", "ж"]
)
def test_morpheme_search_matches_hanta(analyzers, word):
    analyzer, reference = analyzers
    assert dict(analyzer.analyze_forward(word)) == pytest.approx(dict(reference.analyze_forward(word)))
    assert analyzer.analyze(word, taglevel=3) == reference.analyze(word, taglevel=3)


def test_sentence_tags_match_hanta(analyzers):
    text = "Sie meinen , dass die Kinder meinen alten Wagen zu waschen wagen ."
    expected = analyzers[1].tag_sent(text.split(), taglevel=0)
    assert [token.tag for token in list_token_types(text)] == expected


@pytest.mark.parametrize(
    ("text", "form", "lemma", "pos"),
    [
        ("Gemeinsame Ziele helfen allen.", "Gemeinsame", "gemeinsam", "a"),
        ("DIE SCHULEN BLEIBEN ZU.", "SCHULEN", "schule", "n"),
        ("Wir essen das Essen.", "essen", "essen", "v"),
        ("Wir essen das Essen.", "Essen", "essen", "n"),
        ("Die Mäuse liefen.", "liefen", "laufen", "v"),
        ("Die Prozesse dauern.", "Prozesse", "prozess", "n"),
        ("Der Proceß dauerte.", "Proceß", "prozess", "n"),
        ("Er öffnete die Thüren.", "Thüren", "tür", "n"),
        ("Sie wollte studiren.", "studiren", "studieren", "v"),
        ("Die Verhältnisse sind gut.", "Verhältnisse", "verhältnis", "n"),
        ("Die großen Straßen sind leer.", "Straßen", "straße", "n"),
        ("Die großen Straßen sind leer.", "großen", "groß", "a"),
        ("Wie geht's dir?", "geht", "gehen", "v"),
        ("Der NATO-Gipfel begann.", "Gipfel", "gipfel", "n"),
    ],
)
def test_word_has_modern_lemma_and_pos(text, form, lemma, pos):
    assert (form, lemma, pos) in [token[:3] for token in list_token_types(text)]


@pytest.mark.parametrize(
    ("lemma", "expected"),
    [
        ("Prozeß", "prozess"),
        ("Schloß", "schloss"),
        ("Mißbrauch", "missbrauch"),
        ("Verhältniß", "verhältnis"),
        ("Theil", "teil"),
        ("Maß", "maß"),
        ("Masse", "masse"),
        ("Fußball", "fußball"),
        ("Thron", "thron"),
    ],
)
def test_lemma_is_normalized_to_current_orthography(lemma, expected):
    assert get_language("de").normalize_lemma(lemma) == expected


def test_names_are_flagged():
    tokens = list_token_types("Frau Schmidt fuhr mit dem Zug nach Hamburg.")
    assert [token.form for token in tokens if token.is_name] == ["Schmidt", "Hamburg"]


def test_only_nouns_are_displayed_with_a_capital():
    tokens = build_block("DIE SCHULEN SIND ALT. " + "Große Schulen haben die Macht. " * 4, "de").tokens
    vocabulary = VocabularyPolicy(get_language("de")).build_vocabulary(tokens)
    assert vocabulary.names == ["groß", "Macht", "Schule"]


@pytest.mark.parametrize(("name", "pos", "expected"), [("essen", "n", "Essen"), ("Essen", "v", "essen")])
def test_headword_case_follows_pos(name, pos, expected):
    assert get_language("de").format_headword(name, pos) == expected


def test_dictionary_form_analyzer_keeps_stored_features():
    tokens = list_token_types("Die Prozesse", get_dictionary_form_code("de"))
    assert tokens[1][1:4] == ("prozeß", "w", "")


@pytest.mark.parametrize(("name", "pos"), [("kalter Krieg", "n"), ("Platz nehmen", "v")])
def test_a_term_keeps_its_case(name, pos):
    assert get_language("de").format_headword(name, pos) == name
