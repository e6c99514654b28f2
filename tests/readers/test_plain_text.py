import io
import os
import sys
import textwrap
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegraph.errors import InputError
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS
from sensegraph.loader.passages import create_passages, read_passages

# The line must be larger than the memory limit that the test asserts.
LONG_LINE_CHAR_COUNT = 20_000_000
SENTENCES = [
    "The committee met on Tuesday to discuss the new bridge, which Dr. Adams had drawn for New York.",
    "Nobody could say whether the northern bank would bear its weight through a winter like that of 1998.",
    "Mr. Brown, who had farmed beside the Hudson River since his youth, thought that it would not.",
    '"Who will pay?" he asked, and the U.S. Treasury gave no answer for several long and anxious months.',
]
WIKIEXTRACTOR_TEXT = (
    '<doc id="7" url="u" title="Tom &amp; Jerry">\nTom & Jerry\n\nA cat and\na mouse.\n</doc>\n'
    '<doc id="9" url="u" title="Bank">\nBank\n\nBank\n</doc>\n'
)


def split_text(text, context=None):
    return [" ".join(passage.text.split()) for passage in create_passages([text], "test", context)]


@pytest.mark.parametrize("convert_case", [str, str.lower])
@pytest.mark.parametrize("width", range(30, 130, 3))
def test_wrapped_sentences_are_not_split(width, convert_case):
    passages = split_text(convert_case(textwrap.fill(" ".join(SENTENCES), width)))
    assert all(any(convert_case(sentence) in passage for passage in passages) for sentence in SENTENCES)


@pytest.mark.parametrize(
    "lines",
    [
        SENTENCES,
        ["the bank raised its rates", "the river burst its banks", "we sat down on the grass"] * 20,
        ["The bank raised its rates", "Rivers burst their banks", "We sat down on the grass."],
        ["what are you looking at", "the bank"],
        [SENTENCES[1], "Shares in the largest bank fell sharply again on Monday", "Rivers rose overnight."],
        ["the bank is shut .", "the river is wide ."],
        ["History", SENTENCES[0]],
        ["# A heading that is almost as long as the line", "Banks lend money to those who do not need it."],
        ["Things to take:", "- a rod", "- some bait", "- a hat."],
        ["銀行に行く。", "川の土手に座る", "雨が降る。"],
        ["第一章", "吾輩は川の土手に座って、長いあいだ水の流れを眺めていた。"],
    ],
)
def test_unwrapped_lines_are_not_joined(lines):
    assert split_text("\n".join(lines)) == lines


def test_wrapped_japanese_is_joined():
    text = "彼は川の土手に座って長いあいだ水の流れを眺めていたが、"
    text += "やがて立ち上がって町の銀行のほうへ歩いて行った。"
    assert [passage.replace(" ", "") for passage in split_text("\n".join(textwrap.wrap(text, 20)))] == [text]


def test_wrapped_sentence_ending_in_a_colon_is_joined():
    assert len(split_text("The committee named three possible\ncauses of the flood:")) == 1


def test_heading_is_split_from_wrapped_prose():
    assert split_text("The Bridge\n" + textwrap.fill(SENTENCES[0], 60)) == ["The Bridge", SENTENCES[0]]


@pytest.mark.parametrize(
    ("context", "expected"),
    [("line", ["A b.", "C d.", "E."]), ("paragraph", ["A b. C d.", "E."]), ("document", ["A b. C d. E."])],
)
def test_context_unit_determines_passage_boundaries(context, expected):
    text = "A b.\r\nC d.\r\n \r\nE."
    assert split_text(text, context) == expected
    assert all(passage.is_single_context for passage in create_passages([text], "test", context))


TEXT_STRATEGY = st.lists(
    st.sampled_from(
        ["The bank", " of the", "river", ".", "Dr.", ",", " ", "\n", "\r\n", "\r", "川", "。", '"', "\u2028"]
    ),
    max_size=60,
).map("".join)


@settings(derandomize=True, deadline=None)
@given(TEXT_STRATEGY, TEXT_STRATEGY, st.sampled_from([None, "line", "paragraph", "document"]))
def test_passages_are_lossless_slices_and_stable_under_appending(text, appended_text, context):
    passages = list(create_passages([text], "test", context))
    assert all(
        text[passage.offset : passage.offset + len(passage.text)] == passage.text for passage in passages
    )
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(text.split())
    if context != "document":
        assert (
            list(create_passages([f"{text}\n\n{appended_text}"], "test", context))[: len(passages)]
            == passages
        )


def test_offsets_count_crlf_but_not_the_byte_order_mark(write_file):
    passages = read_passages(write_file("\ufeffCafé.\r\n\r\n  Bank.", "a.txt"))
    assert [
        (passage.id, passage.offset, passage.text, passage.is_single_context) for passage in passages
    ] == [
        ("", 0, "Café.", False),
        ("", 11, "Bank.", False),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("repeated_text", "expected_suffix"),
    [("The bank is shut. ", "."), ("銀行に行く。", "。"), ("bank ", "k"), ("x", "x")],
)
@pytest.mark.parametrize("context", [None, "document"])
def test_long_line_is_split_at_boundaries_in_bounded_memory(
    write_file, repeated_text, expected_suffix, context
):
    text = repeated_text * (LONG_LINE_CHAR_COUNT // len(repeated_text))
    path = write_file(text, "line.txt")
    tracemalloc.start()
    try:
        for passage in read_passages(path, context=context):
            assert len(passage.text) <= MAX_PASSAGE_CHARS
            assert passage.text.endswith(expected_suffix) and text.startswith(passage.text, passage.offset)
        _, peak_byte_count = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert passage.offset + len(passage.text) == len(text.rstrip())
    assert peak_byte_count < 16_000_000


def test_wikiextractor_format_is_detected_and_titles_are_skipped(write_file):
    path = write_file(WIKIEXTRACTOR_TEXT, "wiki_00")
    assert [(passage.id, passage.offset, passage.text) for passage in read_passages(path)] == [
        ("7", 13, "A cat and"),
        ("7", 23, "a mouse."),
        ("9", 6, "Bank"),
    ]
    documents = read_passages(path, context="document")
    assert [passage.text for passage in documents] == ["A cat and\na mouse.", "Bank"]


def test_unclosed_doc_element_ends_at_the_next_opening_tag(write_file):
    path = write_file(WIKIEXTRACTOR_TEXT.replace("</doc>\n", ""), "wiki_00")
    assert [passage.id for passage in read_passages(path)] == ["7", "7", "9"]


def test_text_outside_a_doc_element_is_rejected(write_file):
    with pytest.raises(InputError, match="'Stray' is outside"):
        list(read_passages(write_file(WIKIEXTRACTOR_TEXT + "Stray", "wiki_00")))


@pytest.mark.parametrize(
    ("first_input", "second_input", "context"),
    [
        ("The bank.\n", "The river.\n", None),
        ("The bank.\n", "The river.\n", "line"),
        ('{"text": "The bank."}\n', '{"text": "The river."}\n', None),
        ("id,text\n1,The bank.\n", "2,The river.\n", None),
        ("news\tn1\tThe bank.\n", "news\tn2\tThe river.\n", None),
    ],
)
def test_standard_input_is_not_read_ahead(monkeypatch, first_input, second_input, context):
    class NonBlockingReader(io.FileIO):
        def readinto(self, buffer):
            byte_count = super().readinto(buffer)
            assert byte_count is not None, "the reader would block on input that has not been written"
            return byte_count

    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(read_descriptor, False)
    with io.TextIOWrapper(io.BufferedReader(NonBlockingReader(read_descriptor))) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        passages = read_passages("-", context=context)
        os.write(write_descriptor, first_input.encode())
        assert next(passages).text == "The bank."
        os.write(write_descriptor, second_input.encode())
        assert next(passages).text == "The river."
        os.close(write_descriptor)
        assert not list(passages) and not stdin.closed
