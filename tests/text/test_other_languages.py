import pytest
from support.tokenization import build_block, lemmatize_text, list_tokens

from sensegraph import InputError
from sensegraph.core.records import Target
from sensegraph.loader.languages import get_dictionary_form_code, get_language
from sensegraph.loader.languages.untagged import SUPPORTED_LANGUAGES
from sensegraph.loader.vocabulary import VocabularyPolicy


@pytest.mark.parametrize(
    ("language_code", "text", "form", "lemma"),
    [
        ("tr", "Işık odayı doldurdu.", "Işık", "ışık"),
        ("tr", "Irmaklar denize akar.", "Irmaklar", "ırmak"),
        ("tr", "İnsanlar geldi.", "İnsanlar", "insan"),
        ("fr", "Mange-t-il du pain ?", "Mange", "manger"),
        ("fr", "Viens ici, murmure-t-elle.", "murmure", "murmurer"),
        ("fr", "Donne-le-moi.", "Donne", "donner"),
        ("fr", "On entend un murmure.", "murmure", "murmure"),
        ("fr", "Il a un rendez-vous.", "rendez-vous", "rendez-vous"),
        ("fr", "Cette rivière-là coule.", "rivière", "rivière"),
        ("fr", "Il pleut aujourd'hui.", "aujourd'hui", "aujourd'hui"),
        ("fr", "Nous visitons la presqu'île.", "presqu'île", "presqu'île"),
        ("fr", "Il va jusqu’au pont.", "au", "au"),
        ("es", "Vemos ❤️ríos.", "ríos", "río"),
        ("de", "Wir lieben 👩‍👩‍👧Flüsse.", "Flüsse", "fluss"),
        ("ru", "Мы видели ёлки.", "ёлки", "елка"),
        ("ru", "Мы видели елки.", "елки", "елка"),
        ("ru", "Это старые за́мки.", "за́мки", "замок"),
        ("hr", "Kuće su lijepe.", "Kuće", "kuća"),
        ("zh", "我们 去 银行 取钱 。", "银行", "银行"),
        ("th", "เขา ไป ธนาคาร", "ธนาคาร", "ธนาคาร"),
        ("yo", "Ilé náà tóbi.", "Ilé", "ilé"),
    ],
)
def test_form_has_expected_lemma(language_code, text, form, lemma):
    assert (form, lemma) in list_tokens(build_block(text, language_code))


def test_russian_has_parts_of_speech_and_names():
    tokens = build_block("Мы встретили Веру и новую веру", "ru").tokens
    token_types = [tokens.get_token_type(index) for index in range(6)]
    assert "".join(token.pos for token in token_types) == "fvnfan"
    assert [token.form for token in token_types if token.is_name] == ["Веру"]


@pytest.mark.parametrize("language_code", sorted(SUPPORTED_LANGUAGES - {"en"}))
def test_language_with_lemmatizer_has_stopwords(language_code):
    assert len(get_language(language_code).stopwords) >= 40


@pytest.mark.parametrize(
    ("language_code", "function_words", "content_words"),
    [
        ("de", "die und hatte", "Recht Zeit Macht Würde"),
        ("fr", "les dans étaient", "pièce temps état"),
        ("es", "para una fue", "cuenta trabajo verdad"),
        ("ru", "и её были", "мир время человек"),
        ("ro", "și şi Şi", "timp"),
        ("nb", "og ikke", "tid"),
        ("nn", "og ikkje", "tid"),
        ("zh", "的 我们", "银行"),
    ],
)
def test_stop_list_has_only_function_words(language_code, function_words, content_words):
    policy = VocabularyPolicy(get_language(language_code))
    assert all(map(policy.is_stopword, lemmatize_text(function_words, language_code)))
    assert not any(map(policy.is_stopword, lemmatize_text(content_words, language_code)))


@pytest.mark.parametrize(("replaces_builtin", "expected"), [(False, ["río"]), (True, ["para", "río"])])
def test_stopwords_extend_or_replace_builtin_list(replaces_builtin, expected):
    policy = VocabularyPolicy(
        get_language("es"), stopwords={"agua"}, replaces_builtin_stopwords=replaces_builtin
    )
    assert policy.build_vocabulary(build_block("agua para río. " * 3, "es").tokens).keys == expected


def test_three_letter_code_of_two_letter_language_is_rejected():
    with pytest.raises(InputError, match=r"is German\. Set --language to de"):
        get_language("deu")


@pytest.mark.parametrize(
    "variants", [("子供", "子ども"), ("コンピュータ", "コンピューター"), ("居る(いる)", "いる")]
)
def test_japanese_variants_have_one_lemma(variants):
    expected = lemmatize_text(f"{variants[1]}。", "ja")[0]
    assert [get_language("ja").normalize_lemma(variant) for variant in variants] == [expected, expected]


def test_japanese_display_name_is_most_frequent_spelling():
    tokens = build_block("子どもがきれいだ。" * 3 + "子供が奇麗だ。", "ja").tokens
    vocabulary = VocabularyPolicy(get_language("ja")).build_vocabulary(tokens)
    assert dict(zip(vocabulary.names, vocabulary.counts, strict=True)) == {"きれい": 4, "子ども": 4}


def test_japanese_dictionary_form_analyzer_keeps_variants():
    assert lemmatize_text("子どもがいた", get_dictionary_form_code("ja"))[:3] == ["子ども", "が", "いる"]


@pytest.mark.parametrize(
    ("language_code", "text", "lemma", "expected"),
    [
        ("ja", "猫が庭にいた。", "居る(いる)", "居る"),
        ("ja", "子供が走る。", "子ども", "子供"),
        ("tr", "Odada ışıklar var.", "IŞIK", "ışık"),
        ("de", "Die Prozesse dauern.", "Prozeß", "prozess"),
    ],
)
def test_target_in_variant_spelling_is_located(language_code, text, lemma, expected):
    target = Target(lemma=lemma, pos="", start=0, end=len(text), has_exact_span=False)
    tokens = build_block(text, language_code, target=target).tokens
    assert [tokens.get_token_type(index).lemma for index in tokens.target_indices] == [expected]
