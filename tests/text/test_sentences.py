import itertools

import pytest
from support.tokenization import build_block

from sensegraph.loader.languages.segmentation import find_sentence_ends


@pytest.mark.parametrize(
    ("language_code", "sentences"),
    [
        ("en", ['She shouted "Stop!" and ran to the bank.']),
        ("en", ['"Is the bank open?" he asked.']),
        ("en", ["Bring rope, nails, etc. and a saw."]),
        ("en", ["The fish weighs 5 lbs. and swims well."]),
        ("de", ["Das Fest beginnt am 3. Juni im Park."]),
        ("de", ["Sie gewann beim 17. Versuch."]),
        ("en", ["The river floods each spring.[1]", "The bank was raised later."]),
        ("de", ["»Der Fluss ist breit.«", "Dann ging er heim."]),
        ("ja", ["「雨だ。」", "次の朝は晴れた。"]),
        ("ja", ["ｶﾞｽが出た｡", "水が出た｡"]),
        ("fr", ["« Il pleut. »", "Elle sort quand même."]),
        ("en", ["Dr. Smith met J. Doe in the U.S. last year.", "It cost 3.50 dollars."]),
        ("en", ['he said "go."', "they went.", "it was john's.", "so what"]),
        ("en", ["One sentence\nover two lines."]),
        ("en", ["She moved to the U.S.", "The rest stayed."]),
        ("en", ["Bring rope, nails, etc.", "Then wait."]),
        ("en", ["No.", "It is No. 5 in the list."]),
        ("en", ["It is 3 ft. long and 2 in. wide."]),
        ("en", ["He waited... and then left."]),
        ("en", ["It floods.[2][citation needed]", "It dries."]),
        ("en", ["He was 17.", "She was 20."]),
        ("en", ["1. Open the door."]),
        ("de", ["Er wurde 17.", "Dann zog er aus."]),
        ("de", ["„Komm her!“ rief sie.", "„Nein.“", "Er blieb."]),
        ("de", ["Es gibt z. B. Äpfel, Birnen usw. im Laden."]),
        ("de", ["Berlin, 3. Oktober 1990.", "Es regnet."]),
        ("fi", ["Hän tuli 3. päivänä.", "Satoi."]),
        ("fr", ["« Viens ! » dit-elle.", "Il vient."]),
        ("ru", ["Он жил на ул. Ленина.", "Потом уехал."]),
        ("ja", ["「雨だ。」と彼は言った。", "晴れた。"]),
    ],
)
def test_text_is_split_at_sentence_ends(language_code, sentences):
    text = ("" if language_code == "ja" else " ").join(sentences)
    offsets = sorted({0, *find_sentence_ends(text, language_code).tolist(), len(text)})
    assert [text[start:end].strip() for start, end in itertools.pairwise(offsets)] == sentences


@pytest.mark.parametrize(("is_single_context", "context_count"), [(False, 2), (True, 1)])
def test_passage_is_split_into_sentences_unless_single_context(is_single_context, context_count):
    block = build_block("Dogs bark. Cats sleep.", is_single_context=is_single_context)
    assert block.tokens.context_count == context_count
