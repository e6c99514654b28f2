"""`compare` and `load --field`, on graphs of the method `neighbourhoods`."""

import csv
import json
from xml.etree import ElementTree

import pytest
from support import corpora, snapshots

import sensegraph
from sensegraph.errors import InputError

SAVED_RESULTS_QUERY = (
    "MATCH (c:Sensegraph:Comparison {graph: $graph}) RETURN c.key, c.score ORDER BY c.score DESC"
)


def find_sense(word, keywords):
    return next(sense for sense in word.senses if set(sense.name.split(", ")) & set(keywords.split()))


def test_ranking_has_changed_word_first_and_is_saved(run_command, dated_graph):
    status, stdout, _ = run_command("compare", "--by", "date", "--json", "--graph", dated_graph)
    words = json.loads(stdout)
    scores = [word["score"] for word in words]
    assert status == 0 and scores == sorted(scores, reverse=True)
    assert [word["word"] for word in words if word["significant"]] == ["mouse"] == [words[0]["word"]]
    assert tuple(snapshots.run_cypher(SAVED_RESULTS_QUERY, dated_graph)[0]) == ("mouse", scores[0])


def test_named_word_has_shares_trends_examples_and_collocates(dated_graph, caplog):
    [mouse] = sensegraph.compare("mice", bins=[1980], graph=dated_graph)
    animal, device = (find_sense(mouse, corpora.NOUNS_BY_TOPIC[topic]) for topic in ("animals", "computers"))
    assert (animal.trend, device.trend, device.absent_from) == ("disappears", "appears", ["1950-1979"])
    assert device.shares == {"1950-1979": 0, "1980-2009": 1} and 0 < device.intervals["1950-1979"][1] < 0.1
    assert animal.earliest.date < animal.latest.date < "1980" <= device.earliest.date
    assert device.earliest.split_at_target()[1] == "mouse"
    late_words = {item.word for item in mouse.collocates["1980-2009"]}
    assert "click" in late_words and not late_words & {item.word for item in mouse.collocates["1950-1979"]}
    assert mouse.basis == "senses" and "change of topic" in caplog.text


def test_word_with_too_little_data_is_not_scored(run_command, dated_graph):
    bank, cat = sensegraph.compare(["cat", "bank"], bins="1980", graph=dated_graph)
    assert not bank.significant and bank.score < 0.15
    assert (cat.score, cat.p_value, cat.significant, cat.sample["1980-2009"]) == (None, None, False, 0)
    assert "Too little data" in run_command("compare", "cat", "--bins", 1980, "--graph", dated_graph).stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ["1950-1961 (120)", "mouse", "0% → 100%"]),
        (["mouse"], ["significant", "appears after 1950-1973", "earliest sampled, 198", "[mouse]"]),
        (["mouse", "--bins", "10"], ["1950-1955", "sampled occurrences"]),
        (["bank", "--by", "Genre", "--groups", "news, =1+1 <i>"], ["not significant", "=1+1 <i>"]),
        (["--kind", "pos", "--limit", "1"], ["flood"]),
    ],
)
def test_table_describes_result(run_command, dated_graph, arguments, expected):
    status, stdout, stderr = run_command("compare", *arguments, "--graph", dated_graph)
    assert status == 0, stderr
    assert [text for text in expected if text not in stdout] == []


def test_csv_equals_frame_and_escapes_formulas(dated_graph, tmp_path):
    frame = sensegraph.compare(by="genre", limit=2, output=tmp_path / "out.csv", graph=dated_graph).frame()
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["share"]) for row in rows] == frame["share"].tolist() and frame["word"].nunique() == 2
    assert {row["group"] for row in rows} == {"news", "'=1+1 <i>"}
    assert frame.groupby(["word", "group"])["share"].sum().tolist() == pytest.approx([1] * 4, abs=1e-3)


def test_json_file_equals_standard_output(run_command, dated_graph, tmp_path):
    stdout = run_command(
        "compare", "mouse", "--json", "-o", tmp_path / "out.json", "--graph", dated_graph
    ).stdout
    assert (tmp_path / "out.json").read_text("utf-8") == stdout


@pytest.mark.parametrize(("suffix", "signature"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_plot_has_format_of_suffix(dated_graph, tmp_path, suffix, signature):
    sensegraph.compare(["mouse", "cat"], plot=tmp_path / f"plot.{suffix}", graph=dated_graph)
    assert (tmp_path / f"plot.{suffix}").read_bytes().startswith(signature)


def test_svg_has_group_names_as_text(dated_graph, tmp_path):
    sensegraph.compare("bank", by="genre", plot=tmp_path / "plot.svg", graph=dated_graph)
    text = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert "=1+1 <i>" in text and "bank.n.1" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "author"}, "The graph has: .*'genre'"),
        ({"plot": "plot.jpg"}, "--plot is plot.jpg"),
        ({"output": "out.xlsx"}, "--output is out.xlsx"),
        ({"limit": 0}, "--limit is 0"),
        ({"sample": -1}, "--sample is -1"),
        ({"kind": "topic"}, "--kind is 'topic'"),
        ({"kind": "pos", "save": True}, "--save stores only"),
    ],
)
def test_invalid_arguments_are_rejected(dated_graph, options, message):
    with pytest.raises(InputError, match=message):
        sensegraph.compare(graph=dated_graph, **options)


def test_small_corpus_is_sampled_apart_from_large_one(run_command, write_file, graph, caplog):
    records = corpora.generate_dated_records(800)
    paths = {
        name: write_file([json.dumps(record) for record in part], f"{name}.json")
        for name, part in (
            ("large", records[:720]),
            ("small", records[720:]),
            ("other", [{"text": "A bank."}]),
        )
    }
    assert run_command("load", paths["large"], "--field", "Corpus=large", "--graph", graph).status == 0
    sensegraph.load(paths["small"], fields={"corpus": "small"}, graph=graph)
    sensegraph.induce(paths["other"], method="neighbourhoods", max_contexts=60, graph=graph)

    [stored] = sensegraph.compare("mouse", by="corpus", sample=0, graph=graph)
    [supplemented] = comparison = sensegraph.compare("mouse", by="corpus", save=True, graph=graph)
    assert stored.sample["small"] < 10 and stored.score is None
    assert supplemented.sample["small"] >= 15 and supplemented.significant
    assert find_sense(supplemented, corpora.NOUNS_BY_TOPIC["computers"]).shares["small"] > 0.9
    assert comparison.missing_documents == 1 and "without a value of corpus" in caplog.text
    with pytest.raises(InputError, match="also the input"):
        sensegraph.compare("mouse", by="corpus", output=paths["small"], graph=graph)

    sensegraph.load(paths["small"], fields="corpus=new", graph=graph)
    assert not snapshots.run_cypher(SAVED_RESULTS_QUERY, graph)
    sensegraph.load(
        paths["small"], metadata=write_file("file,author\nsmall.json,Ann\n", "files.csv"), graph=graph
    )
    assert list(sensegraph.compare("mouse", by="corpus", graph=graph)[0].sample) == ["large", "new"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("corpus", "Specify both"),
        ({"": "news"}, "Specify both"),
        (["corpus=a", "Corpus=b"], "both 'a' and 'b'"),
        ("date=soon", "not a date"),
        ("date=1/2/2024", "ambiguous"),
        ("corpus=a", "no PATH"),
    ],
)
def test_invalid_fields_are_rejected(fields, message):
    with pytest.raises(InputError, match=message):
        sensegraph.load(fields=fields)
