"""Selection of the text in <doc> elements, tables, nested JSON, Parquet and in-memory records."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sensegraph.errors import InputError
from sensegraph.loader.passages import create_passages, read_passages

CAT_SENTENCE, BANK_SENTENCE = "The cat caught a mouse.", "We sat on the bank."
RECORDS = [{"id": "a", "text": CAT_SENTENCE}, {"id": "b", "text": BANK_SENTENCE}]
EXPECTED_IDS_AND_TEXTS = [("a", CAT_SENTENCE), ("b", BANK_SENTENCE)]


def list_ids_and_texts(passages):
    return [(passage.id, passage.text) for passage in passages]


def read_texts(path, **options):
    return [passage.text for passage in read_passages(path, **options)]


@pytest.mark.parametrize(
    "template",
    [
        '<doc id="a">{}</doc>\n<doc id="b">{}</doc>',
        '<doc id="a">{}</doc><doc id="b">{}</doc>\n',
        '<doc id="a">\r\n{}</doc> \r\n  <doc id="b">{}\r\n  </doc>\r\n',
        '<doc id="a" title="x > y">{}\n</doc><doc title="12" single" id="b">{}\n',
        '<doc id="a">{}\n<doc id="empty"/>\n<doc id=\'b\' n=2>{}</doc>',
    ],
)
def test_text_on_the_line_of_a_doc_tag_is_read(write_file, template):
    assert (
        list_ids_and_texts(read_passages(write_file(template.format(CAT_SENTENCE, BANK_SENTENCE))))
        == EXPECTED_IDS_AND_TEXTS
    )


def test_documents_on_one_very_long_line_are_read(write_file):
    path = write_file("".join(f'<doc id="{index}">{CAT_SENTENCE}</doc>' for index in range(12_000)))
    assert list_ids_and_texts(read_passages(path)) == [(str(index), CAT_SENTENCE) for index in range(12_000)]


def test_text_after_a_closing_doc_tag_is_an_error(write_file):
    with pytest.raises(InputError, match=r"'We sat on the bank\.' is outside any <doc>"):
        read_texts(write_file(f'<doc id="a">\n{CAT_SENTENCE}\n</doc>{BANK_SENTENCE}\n'))


@pytest.mark.parametrize("header", ["left,node,right", "Left context,KWIC,Right context", "pre,form,post"])
def test_concordance_columns_are_joined(write_file, header):
    path = write_file(
        [header, "The cat caught a,mouse,today", "She had clicked the,mouse,twice", "We saw a,mouse,"],
        "a.csv",
    )
    assert read_texts(path) == [
        "The cat caught a mouse today",
        "She had clicked the mouse twice",
        "We saw a mouse",
    ]


def test_headerless_concordance_requires_text_field(write_file):
    path = write_file(["The cat caught a,mouse,today", "She had clicked the,mouse,twice"], "a.csv")
    with pytest.raises(InputError, match="concordance, whose text is the field 1,2,3"):
        read_texts(path)
    assert read_texts(path, text_field="1,2,3")[0] == "The cat caught a mouse today"


def test_text_alias_without_prose_does_not_take_precedence_over_prose_columns(write_file):
    path = write_file(["Title,Abstract,Context", f"A cat and a mouse,{CAT_SENTENCE},lab"], "a.csv")
    with pytest.raises(InputError, match="candidates are title, abstract"):
        read_texts(path)


@pytest.mark.parametrize(
    "lines",
    [
        ["The cat, a tabby, caught a mouse.", "She clicked the mouse, then left.", BANK_SENTENCE],
        [BANK_SENTENCE, "Well, the bank is shut.", "Yes, it is shut."],
        ["It rained; we left the bank.", "It cleared; we came back."],
        ['"No," she said to me.', "It cost 1,200 pounds, or so.", BANK_SENTENCE],
    ],
)
def test_a_single_unquoted_column_is_not_split_at_punctuation(write_file, lines):
    assert read_texts(write_file(lines, "a.csv")) == lines


def test_padded_headerless_columns_are_still_split(write_file):
    assert read_texts(write_file([f"1, {CAT_SENTENCE}", f"2, {BANK_SENTENCE}"], "a.csv")) == [
        CAT_SENTENCE,
        BANK_SENTENCE,
    ]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"data": RECORDS}, indent=1),
        json.dumps({"about": "Posts on many subjects", "result": {"items": RECORDS}}),
        '{"data": [\n' + ",\n".join(map(json.dumps, RECORDS)) + "]}",
        "\n".join(json.dumps({"data": [record], "meta": {"count": 1}}) for record in RECORDS),
        json.dumps([{"tweet": {"id": record["id"], "full_text": record["text"]}} for record in RECORDS]),
        json.dumps([{"id": record["id"], "post": {"body": record["text"]}} for record in RECORDS]),
        json.dumps({"1": RECORDS[0], "2": RECORDS[1]}),
    ],
)
def test_nested_json_records_are_read(write_file, content):
    assert list_ids_and_texts(read_passages(write_file(content, "a.json"))) == EXPECTED_IDS_AND_TEXTS


def test_ambiguous_nested_records_are_listed_by_path(write_file):
    path = write_file(json.dumps({"train": RECORDS[:1], "test": RECORDS[1:]}), "a.json")
    with pytest.raises(InputError, match=r"train\.text.*test\.text"):
        read_texts(path)
    assert read_texts(path, text_field="test.text") == [BANK_SENTENCE]


@pytest.mark.parametrize("text_column", ["text", "post"])
@pytest.mark.parametrize("other_column", ["expires", "date", "nested"])
def test_an_out_of_range_parquet_timestamp_is_ignored(tmp_path, text_column, other_column):
    values = pa.array([2**62], pa.timestamp("us"))
    if other_column == "nested":
        values = pa.StructArray.from_arrays([values, pa.array(["x"])], ["expires", "label"])
    pq.write_table(pa.table({text_column: [CAT_SENTENCE], other_column: values}), tmp_path / "a.parquet")
    assert read_texts(tmp_path / "a.parquet") == [CAT_SENTENCE]


@pytest.mark.parametrize(
    "texts",
    [
        RECORDS,
        pd.DataFrame(RECORDS),
        pd.DataFrame(RECORDS).set_index("id").rename(columns={"text": "Review"}),
        pd.DataFrame([*RECORDS, {"id": "c"}]).convert_dtypes(),
        pa.Table.from_pylist(RECORDS),
        {"id": ["a", "b"], "text": [CAT_SENTENCE, BANK_SENTENCE]},
        [None, RECORDS[0], float("nan"), {}, RECORDS[1]],
    ],
)
def test_frames_and_records_are_read_like_tables(texts):
    assert list_ids_and_texts(create_passages(texts, "test")) == EXPECTED_IDS_AND_TEXTS


@pytest.mark.parametrize(
    "texts",
    [
        [CAT_SENTENCE, float("nan"), BANK_SENTENCE],
        pd.Series([CAT_SENTENCE, None, BANK_SENTENCE], dtype="string"),
        [{"body": CAT_SENTENCE}, pd.NaT, BANK_SENTENCE],
        pd.DataFrame([CAT_SENTENCE, None, BANK_SENTENCE]),
    ],
)
def test_a_missing_value_is_an_empty_text(texts):
    assert list_ids_and_texts(create_passages(texts, "test")) == [("1", CAT_SENTENCE), ("3", BANK_SENTENCE)]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (7, "`texts` is 7"),
        (b"bytes", "of type bytes"),
        (Path("a.txt"), "files as `paths`"),
        ([CAT_SENTENCE, 7], "Item 2 of `texts` is 7"),
        ([["The", "cat"]], "Item 1 .* of type list"),
        ({"first": CAT_SENTENCE, "second": "Hi"}, "mapping without a 'text' key"),
        (
            [{"question": CAT_SENTENCE, "answer": BANK_SENTENCE}],
            r"question, answer\. Select one with text_field",
        ),
    ],
)
def test_unsupported_texts_raise_input_error(texts, message):
    with pytest.raises(InputError, match=message):
        list(create_passages(texts, "test"))
