import datetime
import decimal
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sensegraph.loader.formats.tables.metadata import MAX_FIELD_COUNT, MAX_VALUE_CHARS
from sensegraph.loader.passages import create_passages, read_passages

TEXT = "The bank is shut."


def read_first_passage(write_file, record):
    return next(read_passages(write_file(json.dumps(record), "a.jsonl")))


def test_csv_columns_become_metadata(write_file):
    path = write_file(f"ID,Author Name,note,note,blank,text\n007, Ann ,a,b,,{TEXT}\n", "a.csv")
    (passage,) = read_passages(path)
    assert passage.metadata == {"id": "007", "author_name": "Ann", "note": "a", "note_2": "b"}


def test_nested_json_scalars_have_dotted_names(write_file):
    user = {"Name": "Ann", "verified": False, "place": {"lat": 1.5}}
    record = {"text": TEXT, "likes": 0, "tags": ["a"], "reply": None, "user": user}
    expected_metadata = {"likes": "0", "user.name": "Ann", "user.verified": "false", "user.place.lat": "1.5"}
    assert read_first_passage(write_file, record).metadata == expected_metadata


def test_nested_records_keep_the_fields_of_their_parent(write_file):
    passage = read_first_passage(write_file, {"id": "t", "date": "1990", "posts": [{"text": TEXT, "n": 2}]})
    assert passage.metadata == {"n": "2", "parent.id": "t", "parent.date": "1990"}
    assert (passage.date, passage.is_record) == ("1990", False)


def test_passages_of_a_record_share_its_metadata():
    first, second = create_passages([{"text": "One.\n\nTwo.", "author": "Ann"}], "texts", "paragraph")
    assert first.metadata == {"author": "Ann"}
    assert first.metadata is second.metadata


def test_joined_text_columns_are_not_metadata(write_file):
    path = write_file("left,node,right,speaker\nThe old,bank,is shut today.,A\n", "a.csv")
    assert next(read_passages(path)).metadata == {"speaker": "A"}


def test_frame_values_become_strings():
    frame = pd.DataFrame(
        {"text": [TEXT, TEXT], "age": [30, None], "date": pd.to_datetime(["1990-05-03", None])}
    ).assign(handle=object())
    metadata = [passage.metadata for passage in create_passages(frame, "texts")]
    assert metadata == [{"age": "30", "date": "1990-05-03 00:00:00"}, {}]


def test_parquet_scalars_are_kept_and_unconvertible_values_omitted(tmp_path):
    columns = {
        "text": [TEXT],
        "Price": [decimal.Decimal("1.50")],
        "day": [datetime.date(1990, 5, 3)],
        "audio": [{"bytes": b"\xff", "path": "a.wav"}],
        "tokens": [["The"]],
        "expiry": pa.array([2**31 - 1], pa.date32()),
        "seen": pa.array([0], pa.timestamp("ms", "No/Zone")),
        "damaged": pa.array([b"\xff"]).view(pa.string()),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    (passage,) = read_passages(tmp_path / "a.parquet")
    assert passage.metadata == {"price": "1.50", "day": "1990-05-03", "audio.path": "a.wav"}


def test_long_values_and_excess_fields_are_omitted(write_file):
    fields = {f"field{index}": "x" for index in range(MAX_FIELD_COUNT + 5)}
    record = {"text": TEXT, "html": "x" * (MAX_VALUE_CHARS + 1), **fields, "genre": "news", "date": "1990"}
    passage = read_first_passage(write_file, record)
    assert list(passage.metadata) == list(fields)[:MAX_FIELD_COUNT]
    assert (passage.genre, passage.date) == ("news", "1990")


@pytest.mark.parametrize(
    ("content", "expected_flags"),
    [
        (f"id\ttext\na\t{TEXT}\n\t{TEXT}\n", [True, False]),
        (f"doc_id\tsent_id\ttext\na\t1\t{TEXT}\n", [True]),
        (f"sent_id\ttext\n1\t{TEXT}\n", [False]),
        (f"genre\ttext\nnews\t{TEXT}\n", [False]),
        (f"1\t{TEXT}\n2\t{TEXT}\n", [False, False]),
    ],
)
def test_only_an_explicit_id_marks_a_record(write_file, content, expected_flags):
    assert [passage.is_record for passage in read_passages(write_file(content, "a.tsv"))] == expected_flags


@pytest.mark.parametrize(
    ("fields", "expected_date"),
    [
        ({"Pub Date": "3 May 1990"}, "3 May 1990"),
        ({"datePublished": "1990-05"}, "1990-05"),
        ({"created_utc": 641729700}, "641729700"),
        ({"meta": {"date": "1990"}}, "1990"),
        ({"date": "1990", "created": "2020"}, "1990"),
        ({"year": 1990, "month": 5.0, "day": 3}, "1990-05-03"),
        ({"year": 1990, "month": "May", "day": None}, "1990-05"),
        ({"year": 1990, "month": "", "day": 3}, "1990"),
        ({"year": 1990, "month": 2, "day": 30}, "1990-02"),
        ({"published": True, "pub_date": "1990"}, "1990"),
        ({"pub_date": "1990", "created": "2020"}, ""),
        ({"created": "by hand"}, ""),
        ({"user": {"created_at": "1990"}, "birth_date": "1960"}, ""),
    ],
)
def test_date_column_is_detected_by_name(write_file, fields, expected_date):
    assert read_first_passage(write_file, {"text": TEXT, **fields}).date == expected_date


def test_instance_table_columns_become_metadata(write_file):
    passage = read_first_passage(write_file, {"lemma": "bank", "text": TEXT, "period": 2})
    assert (passage.target.lemma, passage.metadata) == ("bank", {"lemma": "bank", "period": "2"})
