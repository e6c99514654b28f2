"""The command `concordance` and its filters."""

import csv
import json
import re

import pytest

import sensegraph
from sensegraph.errors import InputError


def list_ids(frame):
    return sorted(frame["id"])


@pytest.mark.parametrize(
    ("where", "predicate"),
    [
        (None, lambda record: True),
        ("party=red", lambda record: record["party"] == "Red"),
        ("Party==1+1", lambda record: record["party"] == "=1+1"),
        (["party=Red", "party=Blue"], lambda record: record["party"] != "=1+1"),
        ("date=1995", lambda record: record["date"] == "1995-05-03"),
        ("date=..1995-04", lambda record: record["date"] < "1995"),
        (
            {"year": "2000..2004", "party": ["Red"]},
            lambda r: "2000" < r["date"] < "2005" and r["party"] == "Red",
        ),
        ({"year": 1991}, lambda record: record["date"] == "1991-05-03"),
        ("party=Green", lambda record: False),
    ],
)
def test_where_selects_the_lines_of_matching_records(record_graph, records, where, predicate):
    expected_ids = [record["id"] for record in records if "bank" in record["text"] and predicate(record)]
    assert list_ids(sensegraph.concordance("bank", where=where, graph=record_graph)) == sorted(expected_ids)


def test_collocate_selects_lines_with_any_form_within_five_tokens(record_graph, records):
    pattern = re.compile(r"bank( \w+){0,4} (flood|flooded)\b|(flood|flooded)( \w+){0,4} bank")
    expected_ids = sorted(record["id"] for record in records if pattern.search(record["text"]))
    assert (
        list_ids(sensegraph.concordance("bank", collocate="floods", graph=record_graph)) == expected_ids != []
    )


@pytest.mark.parametrize("level", ["coarse", "fine"])
def test_a_label_selects_its_lines_at_its_own_level(record_graph, level):
    lines = sensegraph.concordance("bank", level=level, graph=record_graph)
    label = lines["sense"].iloc[-1]
    assert list_ids(sensegraph.concordance(label, graph=record_graph)) == list_ids(
        lines[lines["sense"] == label]
    )
    assert list(sensegraph.concordance(label, limit=2, graph=record_graph)["sense"]) == [label, label]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "colour=red"}, r"'colour'.*Use one of: date, id, metadata.word, party, .*year"),
        ({"where": "party"}, "Use FIELD=VALUE"),
        ({"collocate": " "}, "names no word"),
        ({"limit": 0}, "--limit is 0"),
    ],
)
def test_an_unusable_option_is_an_error(record_graph, options, message):
    with pytest.raises(InputError, match=message):
        sensegraph.concordance("bank", graph=record_graph, **options)


def test_all_formats_have_the_same_lines(record_graph, run_command, tmp_path):
    arguments = ("concordance", "bank", "--where", "party==1+1", "--graph", record_graph)
    lines = json.loads(run_command(*arguments, "--json").stdout)
    assert {(line["word"], line["party"], line["metadata.word"]) for line in lines} == {
        ("bank", "=1+1", "<r><t>x</t></r>")
    }
    assert run_command(*arguments, "-o", tmp_path / "lines.csv").status == 0
    with (tmp_path / "lines.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows == [line | {"score": str(line["score"]), "party": "'=1+1"} for line in lines]
    table_lines = [
        line for line in run_command(*arguments).stdout.splitlines() if not line.startswith("bank.n")
    ]
    assert [line.split()[0] for line in table_lines] == [line["occurrence"] for line in lines]
    assert len({line.index("bank") for line in table_lines}) == 1
    assert "Use .csv" in run_command(*arguments, "-o", tmp_path / "lines.xlsx").stderr
