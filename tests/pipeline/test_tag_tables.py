"""`tag` with tables as input and as output."""

import csv
import io
import json
from compression import bz2, gzip, lzma, zstd
from contextlib import redirect_stdout

import pandas as pd
import pytest

from sensegraph import InputError, tag, token_frame, write_tagged

ANIMAL_SENTENCE = "The mouse near the cheese chased the rat."
DEVICE_SENTENCE = "The mouse near the keyboard clicked the icon."
RECORD_TEXT = f"  {ANIMAL_SENTENCE}  {DEVICE_SENTENCE}\n\n😀 {ANIMAL_SENTENCE}"
CONTEXT_COLUMNS = ["source", "id", "start", "end", "form", "word", "sense", "score", "text"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", f'id,text\n7,"{RECORD_TEXT}"\n'),
        ("in.jsonl", json.dumps({"text": RECORD_TEXT})),
        ("in.txt", RECORD_TEXT),
    ],
    ids=["csv", "jsonl", "plain"],
)
def test_token_frame_indexes_the_record(synthetic_graph, write_file, name, content):
    frame = token_frame(tag(write_file(content, name), graph=synthetic_graph))
    assert list(frame.columns[:12]) == [*CONTEXT_COLUMNS, "offset", "record_start", "record_end"]
    assert frame.offset.nunique() == 3
    for row in frame.itertuples():
        assert RECORD_TEXT[row.record_start : row.record_end] == row.text[row.start : row.end] == row.form
        assert RECORD_TEXT.startswith(row.text, row.offset)


@pytest.mark.parametrize(
    ("name", "output_format", "delimiter"),
    [
        ("out.csv", None, ","),
        ("OUT.CSV", None, ","),
        ("out.Tsv", None, "\t"),
        ("out.csv.gz", None, ","),
        ("out.tsv", "csv", "\t"),
        ("out.txt", "csv", ","),
    ],
)
def test_table_output_equals_token_frame(
    synthetic_graph, write_file, tmp_path, name, output_format, delimiter
):
    path = write_file(f'{RECORD_TEXT} A "mouse",\ta rat.', "in.txt")
    write_tagged(tmp_path / name, path, form=output_format, graph=synthetic_graph)
    table = pd.read_csv(tmp_path / name, sep=delimiter, dtype={"id": str})
    pd.testing.assert_frame_equal(table, token_frame(tag(path, graph=synthetic_graph)))


def test_table_output_escapes_spreadsheet_formulas(synthetic_graph, write_file, tmp_path):
    path = write_file(json.dumps({"id": "@id", "text": "=mouse(cheese)"}), "in.jsonl")
    write_tagged(output := tmp_path / "out.csv", path, graph=synthetic_graph)
    assert output.read_bytes().startswith(b"\xef\xbb\xbfsource,")
    row = pd.read_csv(output).iloc[0]
    assert (row.id, row.text) == ("'@id", "'=mouse(cheese)")


def test_table_output_without_tokens_has_a_header(synthetic_graph, tmp_path):
    write_tagged(output := tmp_path / "out.csv", texts=[], graph=synthetic_graph)
    assert list(pd.read_csv(output).columns) == list(token_frame([]).columns)


def test_csv_format_is_written_to_standard_output(synthetic_graph, run_command):
    _, stdout, _ = run_command(
        "tag", "--text", ANIMAL_SENTENCE, "--format", "csv", "--graph", synthetic_graph
    )
    row = next(csv.DictReader(io.StringIO(stdout)))
    assert (row["source"], row["form"], row["record_start"]) == ("", "mouse", "4")


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma), ("zst", zstd)])
def test_suffix_selects_compression(synthetic_graph, tmp_path, suffix, module):
    write_tagged(output := tmp_path / f"out.jsonl.{suffix}", texts=ANIMAL_SENTENCE, graph=synthetic_graph)
    assert json.loads(module.decompress(output.read_bytes()))["text"] == ANIMAL_SENTENCE


@pytest.mark.parametrize(
    ("name", "output_format"), [("out", None), ("out.txt", None), ("out.json", None), ("out.csv", "jsonl")]
)
def test_other_suffixes_and_explicit_format_give_json_lines(synthetic_graph, tmp_path, name, output_format):
    write_tagged(tmp_path / name, texts=ANIMAL_SENTENCE, form=output_format, graph=synthetic_graph)
    assert json.loads((tmp_path / name).read_text())["text"] == ANIMAL_SENTENCE


@pytest.mark.parametrize(
    ("name", "output_format", "message"),
    [
        ("out.jsonl", "xml", "form='xml'"),
        ("out.XLSX", None, "no .xlsx format"),
        ("out.xml.gz", None, "no .xml format"),
        ("out.parquet", None, "no .parquet format"),
    ],
)
def test_unsupported_format_is_rejected(synthetic_graph, tmp_path, name, output_format, message):
    with pytest.raises(InputError, match=message):
        write_tagged(tmp_path / name, texts=ANIMAL_SENTENCE, form=output_format, graph=synthetic_graph)
    assert not list(tmp_path.iterdir())


def test_output_is_checked_before_the_graph_is_opened(write_file):
    path = write_file(ANIMAL_SENTENCE)
    with pytest.raises(InputError, match="input"):
        write_tagged(path, path, graph="graph-that-does-not-exist")


def test_standard_output_redirected_to_an_input_is_rejected(synthetic_graph, write_file):
    path = write_file(ANIMAL_SENTENCE)
    with path.open("a") as file, redirect_stdout(file), pytest.raises(InputError, match="also the input"):
        write_tagged(None, path, graph=synthetic_graph)
    assert path.read_text() == ANIMAL_SENTENCE


@pytest.mark.parametrize(
    ("texts", "text_field"),
    [
        (pd.DataFrame({"year": [1, 2, 3], "text": [ANIMAL_SENTENCE, None, DEVICE_SENTENCE]}), None),
        (
            pd.DataFrame({"text": ["a", "b", "c"], "answer": [ANIMAL_SENTENCE, None, DEVICE_SENTENCE]}),
            "answer",
        ),
        (pd.Series([ANIMAL_SENTENCE, None, DEVICE_SENTENCE]), None),
        ([ANIMAL_SENTENCE, float("nan"), DEVICE_SENTENCE], None),
        ([{"text": ANIMAL_SENTENCE}, {"text": None}, {"text": DEVICE_SENTENCE}], None),
    ],
    ids=["frame", "text_field", "series", "nan", "records"],
)
def test_tag_accepts_frames_and_records(synthetic_graph, texts, text_field):
    contexts = list(tag(texts=texts, text_field=text_field, graph=synthetic_graph))
    assert [context.text for context in contexts] == [ANIMAL_SENTENCE, DEVICE_SENTENCE]
    assert all(context.tokens for context in contexts)
