import pytest

from sensegraph import InputError
from sensegraph.loader.languages.detection import SourceSample, check_source_languages, check_text_language

ENGLISH = "The cat caught a mouse in the barn. We sat on the bank of the river, and they played with it."
GERMAN = "Die Katze fing eine Maus in der Scheune. Wir saßen auf der Bank am Fluss, und die Kinder spielten."
JAPANESE = "猫が納屋でネズミを捕まえた。私たちは川の土手に座っていた。"


@pytest.mark.parametrize(
    ("text", "language_code", "likely_code"),
    [
        (GERMAN, "en", "de"),
        (ENGLISH, "de", "en"),
        (ENGLISH, "ja", "en"),
        (JAPANESE, "en", "ja"),
        ("Nous étions sur la rive et les enfants jouaient dans une barque avec leur chien.", "es", "fr"),
        ("Мы сидели на берегу, и они играли, но это было не так долго, как он думал.", "en", "ru"),
        ("고양이가 헛간에서 쥐를 잡았다. 우리는 강둑에 앉아 있었다.", "en", "ko"),
    ],
)
def test_foreign_text_is_rejected_with_likely_code(text, language_code, likely_code):
    with pytest.raises(InputError, match=f"^a.txt .* --language {likely_code},"):
        check_text_language([text], language_code, "a.txt")


@pytest.mark.parametrize(
    ("texts", "language_code"),
    [
        pytest.param([], "en", id="empty"),
        pytest.param(["Die Katze schläft."], "en", id="short"),
        pytest.param([ENGLISH] * 5 + [GERMAN] * 3 + [JAPANESE], "en", id="foreign-sentences"),
        pytest.param(["apple pear plum cherry"] * 200, "en", id="list"),
        pytest.param([f"w{index} de la da ne se je" for index in range(200)], "en", id="synthetic"),
        pytest.param(["kinase p53 binds MDM2 in vitro et al"] * 50, "en", id="jargon"),
        pytest.param(["東京大学 経済学部 国際関係 研究所 図書館 年報"] * 9, "ja", id="kanji-list"),
        pytest.param(["我们 去 银行 取钱 。"] * 9, "zh", id="segmented"),
        pytest.param([ENGLISH], "sco", id="no-function-words"),
    ],
)
def test_ordinary_text_is_accepted(texts, language_code):
    assert check_text_language(texts, language_code, "a.txt") is None


@pytest.mark.parametrize(
    ("text", "language_code"),
    [
        ("我们今天下午去银行取钱，然后在河边散步了很长时间。", "zh"),
        ("วันนี้เขาไปธนาคารเพื่อถอนเงินแล้วกลับบ้าน", "th"),
    ],
)
def test_unsegmented_text_is_rejected_with_a_hint(text, language_code):
    with pytest.raises(InputError, match="Segment the text into words"):
        check_text_language([text], language_code, "a.txt")


def test_small_foreign_source_is_accepted():
    sources = [SourceSample("de.txt", [GERMAN], 100), SourceSample("en.txt", [ENGLISH], 10_000)]
    assert check_source_languages(sources, "en") is None


def test_large_foreign_source_is_rejected():
    sources = [SourceSample("en.txt", [ENGLISH], 10_000), SourceSample("de.txt", [GERMAN], 5000)]
    with pytest.raises(InputError, match=r"^de\.txt .* --language de"):
        check_source_languages(sources, "en")


def test_short_foreign_sources_are_pooled_for_detection():
    texts = ["Die Katze ist hier.", "Wir sind auf der Bank.", "Und das Kind spielt."]
    with pytest.raises(InputError, match="--language de"):
        check_source_languages(
            [SourceSample(f"{index}.txt", [text], 20) for index, text in enumerate(texts)], "en"
        )
