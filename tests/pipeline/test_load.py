"""`load`, `prune` and `drop`: the stored counts, and the errors that leave them unchanged."""

import functools
import itertools
import json
import os
import random
import unicodedata
from collections import Counter

import pytest
from support import corpora, snapshots

from sensegraph import GraphError, InputError, cluster, drop, graphs, induce, load, prune, senses, tag

NOUNS = " ".join(corpora.NOUNS_BY_TOPIC.values()).split()
SENTENCES = [
    *corpora.generate_sentences(30),
    *[
        f"The café's naïve owner didn't see the null, the nan or agent 007 near the {noun}."
        for noun in NOUNS[:5]
    ],
]
TEXT = "\n".join(SENTENCES) + "\n"
FILE_VARIANTS = {
    "bom.txt": "\ufeff" + TEXT,
    "crlf.txt": TEXT.replace("\n", "\r\n").rstrip(),
    "nfd.txt": unicodedata.normalize("NFD", TEXT),
    "curly.txt": TEXT.replace("'", "’"),
    "spaces.txt": TEXT.replace(" the ", "\u00a0the\u202f"),
    "titled.csv": "\ufeffMy corpus\r\n\r\nID;Text\r\n"
    + "".join(f"{index};{sentence}\r\n;\r\n" for index, sentence in enumerate(SENTENCES)),
    "records.jsonl": "\n\n".join(
        json.dumps({"body": unicodedata.normalize("NFD", sentence)}) for sentence in SENTENCES
    ),
    os.fsdecode(b"caf\xe9.txt"): TEXT,
}


def test_edge_weights_equal_reference_pair_counts(graph, write_file):
    rng = random.Random(0)
    contexts = [rng.choices(NOUNS, k=rng.randint(1, 9)) for _ in range(400)]
    report = load(write_file([f"The {' and the '.join(words)}." for words in contexts]), graph=graph, floor=1)
    expected = Counter(pair for words in contexts for pair in itertools.combinations(sorted(set(words)), 2))
    assert snapshots.read_edge_weights(graph) == expected
    assert (report.contexts, report.increments, report.edges) == (400, expected.total(), len(expected))
    frequent_pairs = [pair for pair, weight in expected.items() if weight >= 6]
    prune_report = prune(6, graph=graph)
    assert prune_report.edges == len(frequent_pairs)
    assert prune_report.words == len(set(itertools.chain(*frequent_pairs)))
    assert prune(graph=graph).edges == len(expected)


@pytest.fixture(scope="module")
def baseline_counts(server, tmp_path_factory):
    """The counts of a graph loaded from TEXT as plain UTF-8."""
    path = tmp_path_factory.mktemp("baseline") / "corpus.txt"
    path.write_bytes(TEXT.encode())
    graph = snapshots.generate_graph_name()
    load(path, graph=graph)
    yield snapshots.read_counts(graph)
    drop(graph=graph)


def test_accented_and_null_like_words_are_in_the_vocabulary(baseline_counts):
    _, words, _ = baseline_counts
    assert {"café", "null", "nan"} <= {key for key, _, _ in words}


@pytest.mark.parametrize("file_name", FILE_VARIANTS, ids=ascii)
def test_file_variants_give_identical_counts(file_name, baseline_counts, graph, write_file):
    load(write_file(FILE_VARIANTS[file_name], file_name), graph=graph)
    assert snapshots.read_counts(graph) == baseline_counts


def test_null_like_and_numeric_cells_are_read_as_text(graph, write_file):
    rows = [f"{index},{cell}" for index, cell in enumerate(["null", "nan", "007"] * 3)]
    report = load(write_file(["id,text", *rows], "a.csv"), graph=graph, text_field="text")
    assert (report.contexts, report.tokens) == (9, 9)


@pytest.mark.parametrize(
    ("language", "encoding", "template", "query", "word_pair"),
    [
        ("de", "cp1252", "Die Mäuse fressen {} Äpfel im Garten.", "Mäuse", ("garten", "maus")),
        ("fr", "cp1252", "L’écureuil mange {} pommes dans les jardins.", "pommes", ("jardin", "écureuil")),
        ("ja", "shift_jis", "猫が庭で{}匹の鼠を捕まえた。", "捕まえた", ("庭", "猫")),
    ],
)
def test_non_english_corpus_in_legacy_encoding_is_induced_and_tagged(
    language, encoding, template, query, word_pair, graph, write_file
):
    path = write_file("\n".join(map(template.format, range(30))).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        load(path, graph=graph, language=language)
    induce(path, method="neighbourhoods", graph=graph, language=language, encoding=encoding)
    assert snapshots.read_edge_weights(graph)[word_pair] == 30
    label = senses(query, graph=graph).senses[0].label
    [context] = tag(texts=unicodedata.normalize("NFD", template.format(5)), graph=graph)
    assert label in [token.sense for token in context.tokens]


def test_special_characters_are_stored_and_tagged(graph, write_file):
    surrogate_text = "A lone \ud83d surrogate bit the mouse."
    texts = ["\u200b", "!!!", surrogate_text, "'}) DETACH DELETE n //", "a\0b \x1b[31m", *SENTENCES]
    induce(
        write_file([json.dumps({"text": text}) for text in texts], "special.jsonl"),
        method="neighbourhoods",
        graph=graph,
    )
    assert [context.text for context in tag(texts=surrogate_text, graph=graph)] == [surrogate_text]
    assert not any(context.tokens for context in tag(texts=["", "\u200b"], graph=graph))


def test_invalid_last_file_leaves_the_graph_unchanged(graph, write_file):
    paths = [
        write_file(corpora.generate_sentences(50, seed=1)),
        write_file(['{"text": "A cat."}'] * 99 + ["{invalid"], "z.jsonl"),
    ]
    with pytest.raises(InputError, match=r"z\.jsonl, line 100"):
        load(paths, graph=graph)
    assert snapshots.count_nodes(graph) == 0
    load(write_file(SENTENCES), graph=graph)
    expected = snapshots.read_counts(graph), snapshots.count_nodes(graph)
    with pytest.raises(InputError):
        load(paths, graph=graph, floor=5)
    assert (snapshots.read_counts(graph), snapshots.count_nodes(graph)) == expected


def test_hidden_and_binary_files_are_skipped_and_reported(graph, write_file, tmp_path):
    write_file(SENTENCES, "a.txt")
    write_file(["The cat."], ".hidden")
    write_file(b"\x89PNG\0", "b.png")
    write_file("", "empty")
    report = load(tmp_path, graph=graph)
    assert report.contexts == len(SENTENCES)
    assert sorted(report.skipped_files.values()) == ["a PNG image", "hidden"]


def test_tau_below_automatic_floor_recounts_missing_edges(create_graph_name, write_file):
    path = write_file([*corpora.generate_sentences(6000), "The owl and the loan."])
    graph = create_graph_name()
    reference_graph = create_graph_name()
    report = load(path, graph=graph)
    assert report.floor == 2
    assert prune(1, graph=graph).edges == load(path, graph=reference_graph, floor=1).edges > report.edges
    assert snapshots.read_edge_weights(graph) == snapshots.read_edge_weights(reference_graph)
    assert prune(graph=graph).edges == report.edges


@pytest.mark.parametrize(("tau", "message"), [(1, "--floor 2"), (0, "1 or more"), (-3, "1 or more")])
def test_tau_below_requested_floor_or_one_is_rejected(tau, message, graph):
    load(texts=SENTENCES, graph=graph, floor=2)
    with pytest.raises(InputError, match=message):
        prune(tau, graph=graph)
    with pytest.raises(InputError, match=message):
        induce(texts=SENTENCES, method="neighbourhoods", graph=graph, tau=tau)


def test_error_for_excessive_tau_suggests_a_valid_value(graph):
    with pytest.raises(GraphError, match=r"too small for τ = 25.*Try --tau \d") as error_info:
        induce(texts=corpora.generate_sentences(100), graph=graph, preset="jurgens")
    suggested_tau = int(str(error_info.value).split("--tau ")[1].split()[0])
    prune(suggested_tau, graph=graph)
    with pytest.raises(GraphError, match="too small"):
        induce(texts=corpora.generate_sentences(100), method="neighbourhoods", graph=graph, tau=500)
    assert snapshots.read_counts(graph)[0]["tau"] == suggested_tau
    assert cluster(method="neighbourhoods", graph=graph).communities


def test_drop_preserves_other_graphs_and_user_nodes(create_graph_name):
    graph = create_graph_name()
    other_graph = create_graph_name()
    owner_id = snapshots.generate_graph_name()
    user_nodes_query = """
        MATCH (n {owner_id: $owner_id}) RETURN labels(n), properties(n), COUNT { (n)--() } ORDER BY n.key"""
    snapshots.run_cypher(
        """CREATE (:Word {owner_id: $owner_id, graph: $graph, key: 'mouse'})-[:CO_OCCURS {weight: 7}]->
           (:Word {owner_id: $owner_id, graph: $graph, key: 'cat'})-[:HAS_SENSE]->
           (:Community {owner_id: $owner_id, graph: $graph, key: 'c'}),
           (:Community {owner_id: $owner_id, graph: $graph, key: 'd'}),
           (:Corpus {owner_id: $owner_id, name: $graph, format: 99, key: 'e'}),
           (:Block:Source:Cue {owner_id: $owner_id, graph: $graph, number: 0, generation: 7, key: 'f'})""",
        graph,
        owner_id=owner_id,
    )
    expected_user_nodes = snapshots.run_cypher(user_nodes_query, owner_id=owner_id)
    load(texts=SENTENCES, graph=other_graph)
    expected_counts = snapshots.read_counts(other_graph)
    induce(texts=corpora.generate_sentences(100), method="neighbourhoods", graph=graph)
    induce(texts=corpora.generate_sentences(100, seed=1), graph=graph, method="links")
    assert senses("mouse", graph=graph).senses
    drop(graph=graph)
    user_nodes = snapshots.run_cypher(user_nodes_query, owner_id=owner_id)
    snapshots.run_cypher("MATCH (n {owner_id: $owner_id}) DETACH DELETE n", owner_id=owner_id)
    assert user_nodes == expected_user_nodes
    assert snapshots.count_nodes(graph) == 0
    assert snapshots.read_counts(other_graph) == expected_counts
    assert graph not in [summary.name for summary in graphs()]
    with pytest.raises(GraphError, match="There is no graph"):
        drop(graph=graph)


@pytest.mark.parametrize(
    "command",
    [load, prune, cluster, drop, functools.partial(senses, "cat")],
    ids=["load", "prune", "cluster", "drop", "senses"],
)
def test_graph_with_newer_format_is_rejected_unchanged(command, graph):
    def increment_format(increment):
        query = """
            MATCH (c:Sensegraph:Corpus {name: $graph})
            SET c.format = c.format + $increment RETURN properties(c)"""
        return snapshots.run_cypher(query, graph, increment=increment)

    load(texts=SENTENCES, graph=graph)
    expected = increment_format(1), snapshots.count_nodes(graph)
    with pytest.raises(GraphError, match="Upgrade sensegraph"):
        command(graph=graph)
    assert (increment_format(0), snapshots.count_nodes(graph)) == expected
    increment_format(-1)
