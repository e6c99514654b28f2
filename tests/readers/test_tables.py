import csv
import datetime
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sensegraph.errors import InputError
from sensegraph.loader.io.limits import MAX_NESTING, MAX_RECORD_CHARS
from sensegraph.loader.passages import read_passages
from sensegraph.utils.spreadsheet import write_csv

CANONICAL_TEXT = 'id,genre,text\n007,news,"The bank, they say, is shut."\nnan,blog,null\n'
CANONICAL_TEXT += 'b,news,"A ""new"" bank; a river."\n'
EXPECTED_RECORDS = [
    ("007", "news", "The bank, they say, is shut."),
    ("nan", "blog", "null"),
    ("b", "news", 'A "new" bank; a river.'),
]


def read_records(path, **options):
    return [(passage.id, passage.genre, passage.text) for passage in read_passages(path, **options)]


def format_csv(rows, delimiter):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(rows)
    return output.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_TEXT,
        "\ufeff" + CANONICAL_TEXT.replace("\n", "\r\n").rstrip(),
        CANONICAL_TEXT.replace("id,genre,text", "ID, Genre, Text"),
        "Survey of banks, 2024\n\n" + CANONICAL_TEXT,
        "Text,,\n,,\n" + CANONICAL_TEXT.replace("\nnan", "\n,,\n\nnan"),
        CANONICAL_TEXT.replace("\n", ",\n"),
        CANONICAL_TEXT.replace("\nnan", "\nid,genre,text\nnan"),
        CANONICAL_TEXT.replace("text", "Review body"),
        *(format_csv([("id", "genre", "text"), *EXPECTED_RECORDS], delimiter) for delimiter in ";\t|"),
    ],
)
def test_table_dialects_yield_the_same_records(write_file, name, text):
    assert read_records(write_file(text, name)) == EXPECTED_RECORDS


@pytest.mark.parametrize("delimiter", "\t;,")
@pytest.mark.parametrize("padding", [(), ("",)])
def test_three_columns_without_a_header_are_genre_id_and_text(write_file, delimiter, padding):
    rows = [("book", "b:1", "銀行に行く。"), ("news", "n:2", "雨だ。"), ("news", "n:3", "The bank, a river.")]
    text = format_csv([row + padding for row in rows], delimiter)
    assert read_records(write_file(text, "a.tsv")) == [
        (record_id, genre, text) for genre, record_id, text in rows
    ]


def test_text_is_not_parsed_as_a_header_or_split_at_commas(write_file):
    lines = ["Hello world", "Well, the bank is shut.", "Later on, we sat down.", "Yes, it is."]
    assert [text for *_, text in read_records(write_file("\n".join(lines), "a.tsv"))] == lines
    assert [text for *_, text in read_records(write_file("\n".join(lines[1:]), "b.tsv"))] == lines[1:]
    assert read_records(write_file("text\t1\tthe bank is shut\n", "c.tsv")) == [
        ("1", "text", "the bank is shut")
    ]


def test_quotes_in_unquoted_tsv_are_literal(write_file):
    texts = ['"Stop, he said.', '"No," she said.', 'It is 5"', '"Never closed']
    path = write_file(
        "id\ttext\n" + "".join(f"{index}\t{text}\n" for index, text in enumerate(texts)), "a.tsv"
    )
    assert [text for *_, text in read_records(path)] == texts


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;"\n', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_csv_module_output_round_trips(write_file, texts, delimiter):
    path = write_file(format_csv([("id", "text"), *enumerate(texts)], delimiter), "a.csv")
    expected = [(str(index), "", text.strip()) for index, text in enumerate(texts) if text.strip()]
    assert read_records(path, context="document") == expected


def test_json_lines_yield_passages_with_ids_offsets_and_dates(write_file):
    text = '{"ID": 5, "Text": " One.\\n\\nTwo.", "date": "2020"}\n\n{"text": null}\n{"text": "Cut \\ud83d"}'
    assert [
        (passage.id, passage.offset, passage.text, passage.date)
        for passage in read_passages(write_file(text, "wiki_00"))
    ] == [
        ("5", 1, "One.", "2020"),
        ("5", 7, "Two.", "2020"),
        ("4", 0, "Cut \ufffd", ""),
    ]


def test_json_array_yields_one_passage_per_item(write_file):
    path = write_file(json.dumps([{"id": "a", "text": "One."}, "Two."], indent=2), "a.json")
    assert read_records(path) == [("a", "", "One."), ("2", "", "Two.")]


def test_parquet_is_read_and_rejected_if_truncated(tmp_path):
    path = tmp_path / "a.parquet"
    columns = {
        "post": ["The bank is shut.", None],
        "id": [7.0, None],
        "date": [datetime.date(2020, 1, 2)] * 2,
    }
    pq.write_table(pa.table(columns), path)
    assert [(passage.id, passage.date, passage.text) for passage in read_passages(path)] == [
        ("7", "2020-01-02", "The bank is shut.")
    ]
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"a\.parquet as Parquet"):
        read_records(path)


def test_two_prose_columns_require_text_field(write_file):
    path = write_file("Question,Answer\nWhere is the bank?,It is by the river.\n", "a.csv")
    assert read_records(path, text_field="Answer") == [("2", "", "It is by the river.")]
    with pytest.raises(InputError, match=r"question, answer\. Select one with --text-field"):
        read_records(path)
    with pytest.raises(InputError, match="no field 'reply'"):
        read_records(path, text_field="reply")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,text\n1,Fine.\n2,Well, no.\n", "line 3: the row has 3 cells"),
        ("a.csv", 'id,text\n1,Fine.\n2,"Open\n3,More.\n', "line 3: a quoted cell"),
        ("a.csv", "text,Text\nOne.,Two.\n", "two columns are named 'text'"),
        ("a.tsv", "id\ttext\n1\tFine.\nThe tab is lost here.\n", "line 3: the field 'text' is missing"),
        ("a.jsonl", '{"text": "Fine."}\n{"text": "Cut', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"text": "Fine."}\n7\n', "line 2: a record must be a JSON object"),
        ("a.jsonl", '{"text": {"en": "Fine."}}', "line 1: 'text' does not contain text"),
        ("a.parquet", "id,text\n", "not Parquet"),
    ],
)
def test_invalid_table_error_reports_line_and_cause(write_file, name, text, message):
    with pytest.raises(InputError, match=message):
        read_records(write_file(text, name))


@pytest.mark.parametrize("depth", [MAX_NESTING, 1_000_000])
def test_deeply_nested_json_is_rejected(write_file, depth):
    with pytest.raises(InputError, match="nested beyond the limit"):
        read_records(write_file('{"text": "a", "x": ' + "[" * depth + "]" * depth + "}", "a.jsonl"))


@pytest.mark.parametrize(
    ("name", "prefix", "repeated_text"),
    [
        ("a.jsonl", '{"text": "', "x"),
        ("a.json", "[\n", '"' + "x" * 999 + '",\n'),
        ("a.csv", 'id,text\n1,"', "x" * 999 + "\n"),
        ("a.tsv", 'id\ttext\n1\t"', "x" * 999 + "\n"),
        ("a.conllu", "", "1\t" + "x" * 999 + "\t_" * 8 + "\n"),
        ("a.xml", "<a.n.test><a.n.1>", "x"),
    ],
    ids=lambda value: value[:8],
)
def test_record_over_the_size_limit_is_rejected(write_file, name, prefix, repeated_text):
    with pytest.raises(InputError, match="longer than the limit"):
        read_records(
            write_file(prefix + repeated_text * (MAX_RECORD_CHARS // len(repeated_text) + 200), name)
        )


def test_write_csv_escapes_formulas(tmp_path):
    write_csv(tmp_path / "a.csv", ["=h", "n"], [["=1+1", -2], [" @x", "-0.5"], ["-ing, 川", None]])
    assert (
        tmp_path / "a.csv"
    ).read_bytes().decode() == "\ufeff'=h,n\r\n'=1+1,-2\r\n' @x,-0.5\r\n\"'-ing, 川\",\r\n"
    write_csv(tmp_path / "a.tsv", ["a", "b"], [])
    assert (tmp_path / "a.tsv").read_text(encoding="utf-8-sig") == "a\tb\n"


def test_failed_write_csv_preserves_the_existing_file(write_file):
    path = write_file("old", "a.csv")
    with pytest.raises(ZeroDivisionError):
        write_csv(path, ["n"], ([1 / divisor] for divisor in (1, 0)))
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
