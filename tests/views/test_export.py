"""`export` in each format, and the layout of word diagrams."""

import csv
import itertools
import json
import random
from xml.etree import ElementTree

import networkx as nx
import pytest
from PIL import Image
from support import corpora

import sensegraph
from sensegraph.output.diagram.layout import (
    compute_cell_layout,
    compute_max_headword_width,
    compute_max_sense_count,
    create_label_box,
    position_labels,
)


def read_csv(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def read_svg_labels(path):
    return [element.text for element in ElementTree.parse(path).findall(".//{*}text")]


@pytest.mark.parametrize("level", ["coarse", "fine"])
def test_inventory_matches_entries(synthetic_graph, tmp_path, level):
    report = sensegraph.export(tmp_path / "senses.jsonl", level=level, graph=synthetic_graph)
    rows = read_json_lines(tmp_path / "senses.jsonl")
    assert (report.content, report.rows) == ("inventory", len(rows))
    topic_nouns = {noun for nouns in corpora.NOUNS_BY_TOPIC.values() for noun in nouns.split()}
    assert topic_nouns <= {row["word"] for row in rows}
    bank_rows = [row for row in rows if row["word"] == "bank"]
    assert [(row["label"], row["parent"], row["words"], row["example"]) for row in bank_rows] == [
        (sense.label, sense.parent, sense.words, sense.examples[0].text)
        for sense in sensegraph.senses("bank", level=level, graph=synthetic_graph).senses
    ]
    sensegraph.export(tmp_path / "senses.tsv", level=level, graph=synthetic_graph)
    tsv_rows = read_csv(tmp_path / "senses.tsv", delimiter="\t")
    assert [row["words"] for row in tsv_rows] == [", ".join(row["words"]) for row in rows]


def test_concordance_contains_every_occurrence_with_tagger_label(run_program, synthetic_graph, tmp_path):
    result = run_program(
        "export", tmp_path / "bank.csv", "--word", "banks", "--graph", synthetic_graph, "--json"
    )
    rows = read_csv(tmp_path / "bank.csv")
    sentences = [sentence for sentence in corpora.generate_sentences() if " bank" in sentence]
    assert json.loads(result.stdout)["rows"] == len(rows) == len(sentences)
    tokens = sensegraph.token_frame(sensegraph.tag(texts=sentences, graph=synthetic_graph))
    bank_tokens = tokens.query("word == 'bank'")
    expected_pairs = sorted(zip(bank_tokens.text, bank_tokens.sense, strict=True))
    assert sorted((row["left"] + row["word"] + row["right"], row["sense"]) for row in rows) == expected_pairs
    label_order = [label for label, _ in itertools.groupby(row["sense"] for row in rows)]
    assert label_order == [sense.label for sense in sensegraph.senses("bank", graph=synthetic_graph).senses]


def test_graphml_contains_all_words_senses_and_edges(synthetic_graph, tmp_path):
    sensegraph.export(tmp_path / "all.graphml", level="fine", graph=synthetic_graph)
    network = nx.read_graphml(tmp_path / "all.graphml", force_multigraph=True)
    [summary] = [summary for summary in sensegraph.graphs() if summary.name == synthetic_graph]
    node_kinds = [kind for _, kind in network.nodes(data="kind")]
    edge_types = [edge_type for *_, edge_type in network.edges(data="type")]
    assert (node_kinds.count("Word"), edge_types.count("CO_OCCURS")) == (summary.words, summary.edges)
    assert None not in node_kinds
    assert edge_types.count("PART_OF") == len(sensegraph.sense_inventory(level="fine", graph=synthetic_graph))
    cooccurrence_count = sum(
        " cat" in sentence and " owl" in sentence for sentence in corpora.generate_sentences()
    )
    assert network.edges["word:cat", "word:owl", 0]["weight"] == cooccurrence_count


@pytest.mark.parametrize("word", [None, "mouse"])
def test_graphml_preserves_direction_of_sense_edges(synthetic_graph, tmp_path, word):
    sensegraph.export(tmp_path / "fine.graphml", word=word, level="fine", graph=synthetic_graph)
    network = nx.read_graphml(tmp_path / "fine.graphml", force_multigraph=True)
    node_types = {node: data.get("level", data["kind"]) for node, data in network.nodes(data=True)}
    edges = {
        (edge_type, node_types[start], node_types[end])
        for start, end, edge_type in network.edges(data="type")
    }
    assert network.is_directed()
    assert {(start, end) for edge_type, start, end in edges if edge_type == "PART_OF"} == {("fine", "coarse")}
    assert {start for edge_type, start, _ in edges if edge_type != "PART_OF"} == {"Word"}


def test_word_graphml_contains_only_its_senses_and_members(synthetic_graph, tmp_path):
    sensegraph.export(tmp_path / "mouse.graphml", word="mouse", graph=synthetic_graph)
    network = nx.read_graphml(tmp_path / "mouse.graphml")
    senses = sensegraph.senses("mouse", graph=synthetic_graph).senses
    sense_labels = {data["label"] for *_, data in network.edges(data=True) if data["type"] == "HAS_SENSE"}
    node_labels = {label for _, label in network.nodes(data="label")}
    assert sense_labels == {sense.label for sense in senses}
    assert {keyword for sense in senses for keyword in sense.words} <= node_labels
    assert not {"loan", None} & node_labels


def test_graphml_of_unclustered_graph_is_undirected(graph, tmp_path):
    report = sensegraph.load(texts=corpora.generate_sentences(200), graph=graph)
    sensegraph.export(tmp_path / "words.graphml", graph=graph)
    network = nx.read_graphml(tmp_path / "words.graphml")
    assert network.number_of_edges() == report.edges and not network.is_directed()


def test_svg_contains_sense_labels_and_keywords(synthetic_graph, tmp_path):
    sensegraph.export(tmp_path / "mouse.svg", word="mouse", graph=synthetic_graph)
    labels = set(read_svg_labels(tmp_path / "mouse.svg"))
    for sense in sensegraph.senses("mouse", graph=synthetic_graph).senses:
        assert {f"{sense.label} · {sense.share:.0%}", *sense.words[:8]} <= labels


def test_png_is_double_size_with_one_color_per_sense(synthetic_graph, tmp_path):
    sensegraph.export(tmp_path / "diagram", word="mouse", form="png", graph=synthetic_graph)
    with Image.open(tmp_path / "diagram") as image:
        colors = {color for _, color in image.convert("RGB").getcolors(1 << 24)}
        assert image.width == 1920 and {(0x1F, 0x66, 0xB0), (0xBF, 0x54, 0x12)} <= colors


@pytest.mark.parametrize("seed", range(40))
def test_diagram_labels_are_within_bounds_and_do_not_overlap(seed):
    rng = random.Random(seed)
    width = rng.choice([280, 360, 640, 700, 960, 1060])
    sense_count = rng.randint(1, compute_max_sense_count(width))
    cells, headword_position, height = compute_cell_layout(sense_count, width)
    headword = rng.choice("aW語") * rng.randint(1, 30)
    max_width = compute_max_headword_width(sense_count, width, has_caption=False)
    boxes = [create_label_box(headword, 20, *headword_position, max_width=max_width)]
    for cell in cells:
        keywords = [f"{index}{rng.choice('aW語') * rng.randint(0, 30)}" for index in range(rng.randint(0, 8))]
        keyword_boxes = [create_label_box(keyword, 13) for keyword in keywords]
        box_pairs = itertools.combinations(keyword_boxes, 2)
        links = [(source.text, target.text, 1) for source, target in box_pairs if rng.random() < 0.3]
        sense_box = create_label_box(headword, 14, max_width=cell.width, suffix=".n.1 · name 50%")
        assert sense_box.text.endswith(".n.1 · name 50%")
        sense_box, positioned_boxes = position_labels(
            cell, headword_position, sense_box, keyword_boxes, links
        )
        boxes += [sense_box, *positioned_boxes.values()]
    for box in boxes:
        assert box.width / 2 <= box.x <= width - box.width / 2 and 0 < box.y < height
    for first, second in itertools.combinations(boxes, 2):
        overlaps_x = abs(first.x - second.x) < (first.width + second.width) / 2
        overlaps_y = abs(first.y - second.y) < (first.height + second.height) / 2
        assert not (overlaps_x and overlaps_y)


def test_exports_escape_injection_payloads(injection_corpus, tmp_path):
    for file_name in ("lines.csv", "lines.jsonl", "word.graphml", "word.svg", "word.png"):
        sensegraph.export(tmp_path / file_name, word=injection_corpus.word, graph=injection_corpus.graph)
    sensegraph.export(tmp_path / "senses.csv", graph=injection_corpus.graph)
    csv_rows = read_csv(tmp_path / "lines.csv") + read_csv(tmp_path / "senses.csv")
    cells = [cell for row in csv_rows for cell in row.values()]
    assert "'=1+1+cmd" in cells and not any(cell.startswith("=") for cell in cells)
    record = read_json_lines(tmp_path / "lines.jsonl")[0]
    assert record["word"] == injection_corpus.word
    assert record["left"].startswith("=") and record["right"].endswith(injection_corpus.sentence_suffix)
    node_labels = {label for _, label in nx.read_graphml(tmp_path / "word.graphml").nodes(data="label")}
    assert {injection_corpus.word, *injection_corpus.collocates} <= node_labels
    assert injection_corpus.word in read_svg_labels(tmp_path / "word.svg")


def test_terminal_output_replaces_escape_characters(run_program, injection_corpus):
    stdout = run_program(
        "senses", injection_corpus.word, "--graph", injection_corpus.graph, env={"COLUMNS": 400}
    ).stdout
    assert injection_corpus.sentence_suffix.replace("\x1b", " ") in stdout and "\x1b" not in stdout


@pytest.mark.parametrize(
    ("file_name", "options", "expected_message"),
    [
        ("out.docx", {}, "Cannot infer the format"),
        ("out.xlsx", {}, "no approved word"),
        ("out.csv", {"form": "pdf"}, "Unknown format"),
        ("out.png", {}, "--word"),
        ("out.csv", {"word": "mousse"}, "Did you mean"),
        ("out.graphml", {"level": "medium"}, "Unknown level"),
        ("missing/out.csv", {}, "Cannot write"),
    ],
)
def test_invalid_arguments_raise_and_create_no_file(
    synthetic_graph, tmp_path, file_name, options, expected_message
):
    with pytest.raises(sensegraph.SensegraphError, match=expected_message):
        sensegraph.export(tmp_path / file_name, graph=synthetic_graph, **options)
    assert not list(tmp_path.iterdir())
