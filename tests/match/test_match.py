"""Matching induced senses to a dictionary."""

import json
import random
import zipfile

import numpy as np
import pytest
from scipy import sparse
from support import corpora, snapshots

from sensegraph import GraphError, InputError, UnknownWordError, drop, induce, load
from sensegraph.analysis.senses.dictionary_matching import SenseEmbedder, build_count_matrix
from sensegraph.core.records import DictionarySense
from sensegraph.loader.datasets.wordnet import load_wordnet_senses
from sensegraph.loader.datasets.wordnet_files import read_index, read_synsets
from sensegraph.workflows.match import match

RODENT = DictionarySense("mouse", "rodent", "a small rodent with a long tail", ("The cat left the cheese.",))
DEVICE = DictionarySense("Mouse", "device", "a device with buttons that moves a cursor on a screen")
LENDER = DictionarySense("bank", "lender", "a firm that takes deposits and gives loans", (), "n")
SHORE = DictionarySense("bank", "shore", "", ("Willows and reeds grew on the bank of the stream.",), "n")
OOV_SENSE = DictionarySense("bank", "foreign", "rive d'un fleuve")
TOPIC_BY_SENSE = {"rodent": "animals", "device": "computers", "lender": "money", "shore": "rivers"}


def infer_topic(result):
    return max(
        corpora.NOUNS_BY_TOPIC,
        key=lambda topic: len({*corpora.NOUNS_BY_TOPIC[topic].split()} & {*result.words}),
    )


def write_inventory(path, senses):
    path.write_text("".join(json.dumps(sense._asdict()) + "\n" for sense in senses))
    return path


@pytest.fixture(
    scope="module",
    params=[
        None,
        pytest.param({"method": "links"}, marks=pytest.mark.slow),
        pytest.param({"preset": "jurgens", "tau": 5}, marks=pytest.mark.slow),
    ],
    ids=["neighbourhoods", "links", "stems"],
)
def clustered_graph(server, request):
    if request.param is None:
        yield request.getfixturevalue("synthetic_graph")
        return
    graph_name = snapshots.generate_graph_name()
    induce(texts=corpora.generate_sentences(), graph=graph_name, **request.param)
    yield graph_name
    drop(graph=graph_name)


def test_each_sense_matches_the_dictionary_sense_of_its_topic(clustered_graph):
    results = match(inventory=[RODENT, DEVICE, LENDER, SHORE], graph=clustered_graph)
    assert {result.sense for result in results} == TOPIC_BY_SENSE.keys()
    assert all(
        infer_topic(result) == TOPIC_BY_SENSE[result.sense] and not result.examples for result in results
    )


def test_sense_missing_from_inventory_is_reported_with_examples(run_command, clustered_graph, tmp_path):
    path = write_inventory(tmp_path / "inventory.jsonl", [RODENT, LENDER, SHORE])
    results = json.loads(
        run_command("match", "mice", "bank", "--inventory", path, "--graph", clustered_graph, "--json").stdout
    )
    (unmatched,) = [result for result in results if result["sense"] is None]
    assert (unmatched["word"], unmatched["nearest"], len(unmatched["examples"])) == ("mouse", "rodent", 3)
    assert unmatched["similarity"] == min(result["similarity"] for result in results)
    for example in unmatched["examples"]:
        assert example["text"][example["start"] : example["end"]] == "mouse"
        assert any(word in example["text"] for word in corpora.NOUNS_BY_TOPIC["computers"].split())


@pytest.mark.slow
def test_default_inventory_is_wordnet(clustered_graph):
    senses = {infer_topic(result): result.sense for result in match(["mouse", "bank"], graph=clustered_graph)}
    assert (senses["computers"], senses["rivers"]) == ("03799022-n", "09236472-n")


@pytest.mark.slow
def test_wordnet_names_keep_their_capitals():
    assert {sense.lemma for sense in load_wordnet_senses("java".__eq__)} == {"java", "Java"}


def test_word_with_only_oov_senses_is_omitted_with_a_warning(clustered_graph, caplog):
    assert {result.word for result in match(inventory=[RODENT, OOV_SENSE], graph=clustered_graph)} == {
        "mouse"
    }
    assert "bank foreign" in caplog.text


@pytest.mark.parametrize(
    ("sense", "expected_message"),
    [(OOV_SENSE, "cannot be compared"), (RODENT._replace(lemma="zebra"), "No word of the dictionary")],
)
def test_inventory_without_comparable_senses_is_rejected(clustered_graph, sense, expected_message):
    with pytest.raises(InputError, match=expected_message):
        match(inventory=[sense], graph=clustered_graph)


def test_unknown_word_is_rejected(clustered_graph):
    with pytest.raises(UnknownWordError):
        match(["zebra"], inventory=[RODENT], graph=clustered_graph)


def test_report_lists_matched_senses_and_missing_entries(run_command, clustered_graph, tmp_path):
    path = write_inventory(tmp_path / "inventory.jsonl", [RODENT])
    report = run_command("match", "bank", "mouse", "--inventory", path, "--graph", clustered_graph).stdout
    assert "does not have the word" in report
    assert "[bank]" in report
    assert "rodent a small rodent" in report


def test_graph_without_senses_is_rejected(graph):
    load(texts=corpora.generate_sentences(50), graph=graph)
    with pytest.raises(GraphError, match="no senses yet"):
        match(graph=graph)


def test_japanese_graph_requires_an_inventory(graph):
    rng = random.Random(0)
    topics = list(
        map(str.split, ["猫 鼠 尻尾 餌 巣 動物 実験 毛", "画面 操作 入力 装置 接続 印刷 電源 設定"])
    )
    nouns = ([*rng.sample(rng.choice(topics), 3), "マウス"][: rng.choice([3, 4])] for _ in range(600))
    induce(texts=["と".join(words) + "です。" for words in nouns], language="ja", graph=graph, method="links")
    with pytest.raises(InputError, match="WordNet is English"):
        match(graph=graph)
    animal = DictionarySense("マウス", "動物", "実験に使う小さな鼠", ("猫がマウスの巣を見つけた。",))
    results = match(inventory=[animal], graph=graph)
    assert {("猫" in result.words, result.sense) for result in results} == {(True, "動物"), (False, None)}


def test_bag_without_connected_words_has_a_zero_embedding():
    edges = sparse.csr_array(([5.0, 5.0], ([0, 2], [1, 3])), (5, 5))
    counts = build_count_matrix(np.array([0, 0, 0, 1, 2]), np.array([0, 0, -1, 3, 4]), np.array([3, 3, 3]), 5)
    assert counts.toarray().tolist() == [[2, 0, 0, 0, 0], [0] * 5, [0, 0, 0, 0, 1]]
    embedder = SenseEmbedder(edges, np.full(5, 10))
    for vectors in (embedder.embed_induced_senses(counts), embedder.embed_dictionary_senses(counts, counts)):
        assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 0])


def test_wordnet_synsets_and_index_are_parsed(tmp_path):
    files = {
        "data.adj": "  1 A licence.\n"
        '00000007 00 s 02 wide_awake(p) 0 Up 1 001 & 00000009 s 0000 | alert; "be up"  \n',
        "index.adj": "wide_awake a 2 1 & 2 0 00000009 00000007  \n",
    }
    with zipfile.ZipFile(tmp_path / "wn.jar", "w") as jar:
        for file_name in (
            f"{file_type}.{pos}" for file_type in ("data", "index") for pos in ("noun", "verb", "adj", "adv")
        ):
            jar.writestr(f"wn/{file_name}", files.get(file_name, ""))
    (synset,) = read_synsets(tmp_path / "wn.jar")
    assert (synset.id, synset.words, synset.definition) == ("00000007-a", ("wide awake", "Up"), "alert")
    assert (synset.examples, synset.list_relations()) == (("be up",), [("&", "00000009-a")])
    assert read_index(tmp_path / "wn.jar") == {("wide awake", "a"): ["00000009-a", "00000007-a"]}
