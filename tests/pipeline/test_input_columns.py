"""The columns and the index of an input table in the token table."""

import csv
import io
import json

import pandas as pd
import pytest

from sensegraph import InputError, tag, token_frame, write_tagged
from sensegraph.output.token_table import TOKEN_COLUMNS, format_token_table

SENTENCES = ["The mouse chased the rat. The cat sniffed.", "The mouse clicked the icon."]
COLUMNS = {
    "Respondent ID": ["007", "008"],
    "Text": SENTENCES,
    "score": ["high", "low"],
    "input_score": ["a", "b"],
    "Long-Note": [f" {'x' * 3000}", 'two\nlines, "quoted"'],
}
OUTPUT_NAMES = ["Respondent ID", "input_input_score", "input_score", "Long-Note"]
TABLE_WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
}


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, restkey="surplus"))


@pytest.mark.parametrize("suffix", TABLE_WRITERS)
def test_a_file_keeps_its_columns_in_a_frame_and_in_csv(synthetic_graph, tmp_path, run_command, suffix):
    TABLE_WRITERS[suffix](pd.DataFrame(COLUMNS), path := tmp_path / f"in.{suffix}")
    frame = token_frame(tag(path, graph=synthetic_graph))
    assert list(frame.columns) == [*TOKEN_COLUMNS, *OUTPUT_NAMES]
    expected = pd.DataFrame(COLUMNS).drop(columns="Text").values.tolist()
    assert frame[OUTPUT_NAMES].drop_duplicates().values.tolist() == expected
    for row in frame.to_dict("records"):
        text = SENTENCES[COLUMNS["Respondent ID"].index(row["Respondent ID"])]
        assert text[row["record_start"] : row["record_end"]] == row["form"]
    stdout = run_command("tag", path, "--format", "csv", "--graph", synthetic_graph).stdout
    assert list(csv.DictReader(io.StringIO(stdout))) == frame.astype(str).to_dict("records")


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.Index([30, 10, 30]), ["index"]),
        (pd.DatetimeIndex(["2020", "2021", "2022"], name="start", tz="UTC"), ["input_start"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["n", None]), ["n_2", "level_1"]),
    ],
)
def test_a_frame_keeps_its_index_and_dtypes(synthetic_graph, index, names):
    columns = {
        "id": [2**60 + 1, 2, 3],
        "n": pd.array([1, 2, None], "Int8"),
        "group": pd.Categorical(["x", "y", "z"], ordered=True),
        "vector": [[1, 2], [3, 4], [5, 6]],
        "text": [SENTENCES[0], None, SENTENCES[1]],
    }
    table = pd.DataFrame(columns).set_axis(index)
    frame = token_frame(tag(texts=table, graph=synthetic_graph))
    assert list(frame.columns[len(TOKEN_COLUMNS) :]) == ["input_id", "n", "group", "vector", *names]
    expected = table.iloc[[0 if context_text in SENTENCES[0] else 2 for context_text in frame.text]]
    for name, output_name in [("id", "input_id"), ("n", "n"), ("group", "group"), ("vector", "vector")]:
        pd.testing.assert_extension_array_equal(frame[output_name].array, expected[name].array)
    assert frame.set_index(names).index.equals(expected.index)


def test_a_series_keeps_its_index_and_strings_add_no_column(synthetic_graph):
    series = pd.Series([None, *SENTENCES], index=["a", "b", "c"])
    frame = token_frame(tag(texts=series, graph=synthetic_graph))
    assert list(frame["index"].unique()) == ["b", "c"]
    expected = token_frame(tag(texts=series.tolist(), graph=synthetic_graph))
    pd.testing.assert_frame_equal(frame.drop(columns="index"), expected)


def test_a_table_with_a_word_column_keeps_its_columns(synthetic_graph, write_file):
    path = write_file(["word,text,Rater", f"mouse,{SENTENCES[1]},A"], "in.csv")
    frame = token_frame(tag(path, graph=synthetic_graph))
    assert frame[["input_word", "Rater"]].drop_duplicates().values.tolist() == [["mouse", "A"]]


def test_columns_of_later_blocks_are_written(synthetic_graph, write_file, tmp_path, monkeypatch):
    monkeypatch.setattr("sensegraph.tagging.text._LARGE_BLOCK_CHARS", 1)
    records = [{"text": SENTENCES[1], "a": 2**60 + 1}, {"text": SENTENCES[1], "=b": "=1+1", "c": {"k": [1]}}]
    paths = [write_file(SENTENCES[1]), write_file(list(map(json.dumps, records)), "in.jsonl")]
    write_tagged(tmp_path / "out.csv", paths, graph=synthetic_graph)
    cells = [tuple(row.values())[len(TOKEN_COLUMNS) :] for row in read_rows(tmp_path / "out.csv")]
    assert list(dict.fromkeys(cells)) == [("", "", ""), (str(2**60 + 1), "", ""), ("", "'=1+1", '{"k": [1]}')]
    assert "'=b" in read_rows(tmp_path / "out.csv")[0]
    assert set(token_frame(tag(paths, graph=synthetic_graph)).a) == {None, 2**60 + 1}


def test_a_streamed_table_rejects_a_late_column(synthetic_graph):
    records = [{"text": SENTENCES[1], "a": 1}, {"text": SENTENCES[1], "b": 2}]
    batches = ([context] for context in tag(texts=records, graph=synthetic_graph))
    chunks = format_token_table(batches, ",", "\n", is_streamed=True)
    assert next(chunks).endswith(",a\n") and next(chunks).endswith(",1\n")
    with pytest.raises(InputError, match="column 'b'"):
        next(chunks)
