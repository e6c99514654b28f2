"""`sensegraph sweep` and the function `sweep`."""

import json
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats
from support import corpora

from sensegraph import GraphError, InputError, cluster, drop, evaluate, graphs, label, load, sweep
from sensegraph.evaluation.sweep import Solution

NOUNS = [noun for topic in corpora.NOUNS_BY_TOPIC.values() for noun in topic.split()]


class Dataset(NamedTuple):
    graph_name: str
    test_path: Path
    split_directory: Path


def create_records(rng):
    """Return instances with short contexts, so that many scores tie. "zebra" is not in the graph."""
    records = corpora.generate_instances()
    for index in range(200):
        lemma = rng.choice([*NOUNS[::8], "zebra"])
        collocate = rng.choice(NOUNS)
        text = f"The {lemma} and the {collocate}."
        sense = str(collocate[0] < "m")
        records.append({"id": f"x{index}", "lemma": lemma, "pos": "n", "text": text, "sense": sense})
    return records


@pytest.fixture(scope="module")
def dataset(server, tmp_path_factory):
    """A sparse graph with random extra edges, a sense-tagged test set, and one split of it."""
    rng = random.Random(0)
    directory = tmp_path_factory.mktemp("sweep")
    graph_name = f"test-sweep-{directory.parent.name}-{random.getrandbits(32)}"
    noise_sentences = [f"The {rng.choice(NOUNS)} and the {rng.choice(NOUNS)}." for _ in range(120)]
    load(texts=corpora.generate_sentences(50) + noise_sentences, graph=graph_name, floor=1)
    records = create_records(rng)
    test_path = directory / "test.jsonl"
    test_path.write_text("".join(json.dumps(record) + "\n" for record in records))
    split_directory = directory / "half"
    split_directory.mkdir()
    for start, part in enumerate(("mapping", "test")):
        lines = (f"{record['lemma']}.n {record['id']} {record['sense']}\n" for record in records[start::2])
        (split_directory / f"{part}.1.key").write_text("".join(lines))
    yield Dataset(graph_name, test_path, split_directory)
    drop(graph=graph_name)


def read_graph_summary(graph_name):
    return next(summary for summary in graphs() if summary.name == graph_name)


def test_sweep_scores_unclustered_graph_without_modifying_it(run_command, dataset, tmp_path, caplog):
    graph_name, test_path, _ = dataset
    initial_summary = read_graph_summary(graph_name)
    arguments = ["sweep", test_path, "--gold", test_path, "--graph", graph_name]
    result = json.loads(run_command(*arguments, "--plot", tmp_path / "plot.png", "--json").stdout)
    assert read_graph_summary(graph_name) == initial_summary
    assert "zebra.n" in caplog.text
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert [cut["merges"] for cut in result["cuts"]] == list(range(len(result["cuts"])))
    assert result["best_v"]["v_measure"] == pytest.approx(max(cut["v_measure"] for cut in result["cuts"]))
    assert result["best_f"]["paired_f"] == pytest.approx(max(cut["paired_f"] for cut in result["cuts"]))
    assert result["best_v"]["picked_with_gold"]
    assert not result["density"]["picked_with_gold"]
    assert "Selected with the gold key" in run_command(*arguments).stdout


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.slow
def test_cut_scores_match_cluster_label_and_evaluate(dataset, weighted):
    graph_name, test_path, split_directory = dataset
    result = sweep(test_path, test_path, [split_directory], cuts=4, weighted=weighted, graph=graph_name)
    assert len(result.cuts) == 4
    assert isinstance(result.density, Solution)
    assert isinstance(result.best_v, Solution)
    for cut in (*result.cuts, result.density, result.best_v):
        criterion = "density" if cut is result.density else f"merges={cut.merges}"
        report = cluster(graph=graph_name, method="links", cut=criterion, weighted=weighted)
        key = label(test_path, graph=graph_name).key
        scores = evaluate(key, test_path, [split_directory])
        assert (cut.v_measure, cut.paired_f) == pytest.approx((scores.v_measure, scores.paired_f), abs=1e-12)
        assert (cut.density, cut.threshold) == pytest.approx((report.density, report.threshold))
        if isinstance(cut, Solution):
            assert 0 < cut.supervised_recall == scores.supervised_recall
            assert cut.communities == report.communities
        membership_counts = [
            len(next(iter(key[word].values()))) if word in key else 0 for word in scores.per_word
        ]
        assert cut.memberships == pytest.approx(np.mean(membership_counts))
    # The last iteration was for best_v, which is the cut that `correlations` refers to.
    v_measures = [word_scores.v_measure for word_scores in scores.per_word.values()]
    correlation = result.correlations["v_measure"]
    assert (correlation.r, correlation.p) == pytest.approx(
        tuple(stats.pearsonr(membership_counts, v_measures))
    )


def test_sweep_accepts_gold_words_without_pos_suffix(dataset):
    graph_name, test_path, _ = dataset
    gold = {}
    for record in map(json.loads, test_path.read_text().splitlines()):
        gold.setdefault(record["lemma"], {})[record["id"]] = [(record["sense"], 1.0)]
    expected = sweep(test_path, test_path, cuts=5, graph=graph_name).cuts
    assert sweep(test_path, gold, cuts=5, graph=graph_name).cuts == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cuts": 0}, "--cuts is 0"),
        ({"plot": "figure.txt"}, r"must end in \.png"),
        ({"gold": {"other.n": {"1": [("a", 1.0)]}}}, "shares no instance"),
    ],
)
def test_sweep_rejects_invalid_arguments(dataset, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        sweep(dataset.test_path, graph=dataset.graph_name, **{"gold": dataset.test_path} | options)


def test_sweep_rejects_test_set_without_vocabulary_words(dataset, write_file):
    record = {"id": "1", "lemma": "zebra", "text": "A zebra.", "sense": "a"}
    test_path = write_file(json.dumps(record), "test.jsonl")
    with pytest.raises(GraphError, match="none of the test set's words"):
        sweep(test_path, test_path, graph=dataset.graph_name)
