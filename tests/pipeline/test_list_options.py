"""A repeated list option adds to its earlier values."""

import json

import pytest
from support import corpora

import sensegraph


def test_induce_uses_every_value_of_a_repeated_option(graph, run_command, write_file):
    sentences = corpora.generate_sentences(120)
    records = [
        {"a": first, "b": second} for first, second in zip(sentences[:60], sentences[60:], strict=True)
    ]
    result = run_command(
        *("induce", write_file(list(map(json.dumps, records)), "corpus.jsonl")),
        *("--text-field", "a", "--text-field", "b", "--words", "bank,cat", "--words", "mouse"),
        *("--stopwords", write_file("cheese"), "--stopwords", write_file("keyboard")),
        *("--method", "neighbourhoods", "--json", "--graph", graph),
    )
    report = json.loads(result.stdout)
    assert (report["contexts"], report["words_with_senses"]) == (120, 3)
    for word in ("cheese", "keyboard"):
        with pytest.raises(sensegraph.UnknownWordError, match="is a stop word"):
            sensegraph.senses(word, graph=graph)


def test_export_joins_repeated_words(synthetic_graph, run_command, tmp_path):
    path = tmp_path / "glossary.json"
    run_command("export", path, "--words", "bank", "--words", "mouse", "--graph", synthetic_graph)
    assert [entry["headword"] for entry in json.loads(path.read_text())["entries"]] == ["bank", "mouse"]


@pytest.mark.parametrize(
    ("option", "values"), [("--groups", ["1900-1979", "1980-2020"]), ("--bins", ["1970", "1980"])]
)
def test_compare_joins_repeated_values(dated_graph, run_command, option, values):
    command = ("compare", "mouse", "--json", "--graph", dated_graph)
    expected = run_command(*command, option, ",".join(values))
    assert expected.status == 0
    assert run_command(*command, option, values[0], option, values[1]).stdout == expected.stdout
