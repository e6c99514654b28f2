import random
import unicodedata

import numpy as np
import pytest
from support import corpora
from support.tokenization import build_block, lemmatize_text, list_tokens

from sensegraph.core.records import Target
from sensegraph.loader.languages import get_language
from sensegraph.loader.languages.english.data import load_english_data
from sensegraph.loader.tokens import CONTENT_POS
from sensegraph.utils.jit import LazyJitFunction


@pytest.fixture(scope="module")
def random_sentences():
    rng = random.Random(0)
    forms = [
        *rng.sample(sorted(load_english_data().entry_ids), 300),
        *["the", "a", "to", "of", "is", "was", "and", "1984", "3", "x-ray", "Bank", "Wales", ":"] * 20,
    ]
    return [rng.choices(forms, k=rng.randrange(1, 12)) for _ in range(300)]


def test_lemmas_are_independent_of_surrounding_sentences():
    sentences = corpora.generate_sentences(200)
    expected = [lemma for sentence in sentences for lemma in lemmatize_text(sentence)]
    assert lemmatize_text(" ".join(sentences)) == expected


def test_lemmas_depend_on_part_of_speech():
    lemmas = lemmatize_text("The mice saw a saw. He swore that they left the leaves in Wales.")
    assert lemmas[1:5] == ["mouse", "see", "a", "saw"]
    assert {"swear", "leave", "wales"} <= set(lemmas)


def test_lemmas_are_invariant_to_typography():
    text = "The café's owner doesn't fish."
    variant = unicodedata.normalize("NFD", text).replace("'", "’").replace(" ", "\u00a0").replace("fi", "ﬁ")
    assert lemmatize_text(variant) == lemmatize_text(text)


def test_target_without_exact_span_matches_irregular_form():
    block = build_block(
        "Yesterday the hens laid eggs.", target=Target("lay", "v", 0, 29, has_exact_span=False)
    )
    assert [list_tokens(block)[index] for index in block.tokens.target_indices] == [("laid", "lay")]


def list_token_types(text):
    tokens = build_block(text).tokens
    return [tokens.get_token_type(index) for index in range(len(tokens.type_ids))]


def find_token_type(text, form):
    return next(token_type for token_type in list_token_types(text) if token_type.form == form)


def test_interpreted_and_compiled_taggers_agree(random_sentences, monkeypatch):
    text = " ".join(" ".join(sentence) + "!" for sentence in random_sentences)
    monkeypatch.setattr(LazyJitFunction, "select_implementation", lambda kernel, work: kernel.interpreted)
    expected = list_token_types(text)
    monkeypatch.setattr(LazyJitFunction, "select_implementation", lambda kernel, work: kernel.compiled)
    assert list_token_types(text) == expected


@pytest.mark.parametrize(
    ("text", "form", "lemma", "pos"),
    [
        ("We met in the bar after work.", "bar", "bar", "n"),
        ("The hotel has two bars.", "bars", "bar", "n"),
        ("She is responsible for the budget.", "responsible", "responsible", "a"),
        ("The comet was visible at dusk.", "visible", "visible", "a"),
        ("The second act of the play drags.", "act", "act", "n"),
        ("The dam holds back the river.", "dam", "dam", "n"),
        ("He is a socialist writer.", "socialist", "socialist", "a"),
        ("They built a complete model.", "complete", "complete", "a"),
        ("They will plant wheat in May.", "plant", "plant", "v"),
        ("We want to book a room.", "book", "book", "v"),
        ("You must share the cake.", "share", "share", "v"),
        ("The site is sacred to them.", "sacred", "sacred", "a"),
        ("Her hatred grew.", "hatred", "hatred", "n"),
        ("She won't swim.", "wo", "will", "f"),
        ("She can't swim.", "ca", "can", "f"),
        ("The leaves of the oak turn red.", "leaves", "leaf", "n"),
        ("This subspecies lives on two islands.", "subspecies", "subspecies", "n"),
        ("The meal has few calories.", "calories", "calorie", "n"),
        ("The isotopes have short half-lives.", "half-lives", "half-life", "n"),
        ("The films are about superheroes.", "superheroes", "superhero", "n"),
        ("She co-founded the firm.", "co-founded", "co-found", "v"),
        ("The old rule was superseded by a new one.", "superseded", "supersede", "v"),
        ("THE BANKS RAISED THEIR RATES.", "RAISED", "raise", "v"),
        ("We love ❤️rivers in spring.", "rivers", "river", "n"),
        ("She has a Ph.D. in law.", "Ph.D.", "ph.d.", "n"),
        ("The mice saw a saw.", "mice", "mouse", "n"),
        ("The dilemmas grew.", "dilemmas", "dilemma", "n"),
        ("He swore at the dog.", "swore", "swear", "v"),
        ("This is a key point.", "key", "key", "a"),
        ("They must staff the office.", "staff", "staff", "v"),
        ("We have to water the garden.", "water", "water", "v"),
        ("She will chair the meeting.", "chair", "chair", "v"),
        ("He retweeted the message.", "retweeted", "retweet", "v"),
        ("They were defragging the disk.", "defragging", "defrag", "v"),
        ("She reads many webcomics.", "webcomics", "webcomic", "n"),
        ("She has left the house.", "has", "have", "f"),
        ("She has a house.", "has", "have", "v"),
        ("Did you swim?", "Did", "do", "f"),
        ("He did the work.", "did", "do", "v"),
        ("It's cold.", "'s", "be", "f"),
        ("There is a river.", "is", "be", "v"),
        ("He tried to please the king.", "please", "please", "v"),
        ("Why did the dog bark?", "did", "do", "f"),
        ("It is a 19th-century house.", "century", "century", "n"),
        ("Please call the office.", "call", "call", "v"),
        ("We met Mr. Smith.", "Mr.", "mr", "n"),
    ],
)
def test_word_has_lemma_and_part_of_speech(text, form, lemma, pos):
    token_type = find_token_type(text, form)
    assert (token_type.lemma, token_type.pos) == (lemma, pos)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The ten dogs barked.", ["dog", "bark"]),
        ("Ten men and eighteen women came.", ["man", "woman", "come"]),
        ("We cannot cross the river.", ["cross", "river"]),
        ("THE CAT WAS IN THE GARDEN WITH THEM.", ["cat", "garden"]),
        ("Write to help@example.org about the river.", ["write", "river"]),
        ("The map is on example.com today.", ["map", "today"]),
        ("We are gonna cross the river.", ["cross", "river"]),
        ("Twenty-five dogs barked.", ["dog", "bark"]),
        ("Two hundred dogs barked at someone.", ["dog", "bark"]),
        ("Dogs bark on bbc.co.uk/news.", ["dog", "bark"]),
    ],
)
def test_content_words_exclude_function_words_and_addresses(text, expected):
    content_lemmas = [
        token_type.lemma for token_type in list_token_types(text) if token_type.pos in CONTENT_POS
    ]
    assert content_lemmas == expected


@pytest.mark.parametrize(
    ("text", "form", "lemma", "is_name"),
    [
        ("Women won the vote.", "Women", "woman", False),
        ("She joined the League of Women Voters.", "Women", "woman", True),
        ("Cars are fast.", "Cars", "car", False),
        ("He works for the Securities and Exchange Commission.", "Securities", "security", True),
        ("Many Americans voted.", "Americans", "american", True),
        ("She lives in New York.", "New", "new", True),
        ("She is a British writer.", "British", "british", False),
        ("They joined the League of States.", "States", "state", True),
        ("Wales is hilly.", "Wales", "wales", True),
        ("The program runs on Windows.", "Windows", "windows", True),
        ("We met Baker at the station.", "Baker", "baker", True),
        ("We met the baker at the station.", "baker", "baker", False),
        ("They sailed to Zorbanis in May.", "Zorbanis", "zorbanis", True),
        ("THE BANKS RAISED THEIR RATES.", "RATES", "rate", False),
    ],
)
def test_capitalized_word_has_lemma_and_name_flag(text, form, lemma, is_name):
    token_type = find_token_type(text, form)
    assert (token_type.lemma, token_type.is_name) == (lemma, is_name)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("saw", ["see", "saw"]),
        ("left", ["leave", "left"]),
        ("leaves", ["leaf", "leave", "leaves"]),
        ("Women", ["woman", "women"]),
        ("Wales", ["wales", "wale"]),
        ("bank", ["bank"]),
        ("superheroes", ["superhero", "superheroes"]),
    ],
)
def test_lemmas_of_form_are_listed_most_frequent_first(form, expected):
    assert get_language("en").list_lemmas(form) == expected


@pytest.mark.parametrize("text", ["", " ", ".", "is", "\u200b", "\u00ad", "a.", "'s 's 's"])
def test_degenerate_text_is_tokenized(text):
    output = get_language("en").analyze_text(text, np.array([0]))
    assert len(output.type_ids) == len(output.starts) <= len(text)
