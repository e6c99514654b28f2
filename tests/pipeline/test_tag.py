"""`tag`, `write_tagged` and `label` on the synthetic graph."""

import json
import subprocess
import sys
import unicodedata

import pytest
from support import corpora
from support.snapshots import read_edge_weights

from sensegraph import InputError, label, load, tag, write_tagged
from sensegraph.loader.datasets.keys import read_key

ANIMAL_SENTENCE = "The mouse near the cheese chased the rat."
DEVICE_SENTENCE = "The mouse near the keyboard clicked the icon."
CONLLU = """\
# sent_id = a-1
# text = Cheese du mice.
1\tCheese\tcheese\tNOUN\t_\t_\t0\troot\t_\t_
2-3\tdu\t_\t_\t_\t_\t_\t_\t_\t_
2\tde\tde\tADP\t_\t_\t4\tcase\t_\t_
3\tle\tle\tDET\t_\t_\t4\tdet\t_\t_
4\tmice\tmouse\tNOUN\t_\t_\t1\tnmod\t_\tSpaceAfter=No
5\t.\t.\tPUNCT\t_\t_\t1\tpunct\t_\t_

"""


def test_offsets_index_unnormalized_input_text(synthetic_graph, write_file):
    text = unicodedata.normalize(
        "NFD", f"The 😀 café’s\u00a0mice\r\nchased the ﬁsherman.  {DEVICE_SENTENCE}\r\n\r\n {ANIMAL_SENTENCE}"
    )
    contexts = list(tag(write_file("\ufeff" + text), graph=synthetic_graph))
    assert [context.id for context in contexts] == ["1", "2", "3"]
    assert all(text.startswith(context.text, context.offset) for context in contexts)
    forms = [contexts[0].text[token.start : token.end] for token in contexts[0].tokens]
    assert forms == ["mice", "chased", "ﬁsherman"]
    assert contexts[1].tokens[0].sense != contexts[2].tokens[0].sense


def test_json_lines_output_preserves_record_ids(synthetic_graph, write_file, tmp_path):
    path = write_file(
        ["id,text", f"007,{ANIMAL_SENTENCE} {DEVICE_SENTENCE}", f"null,{DEVICE_SENTENCE}"], "in.csv"
    )
    write_tagged(output := tmp_path / "out.jsonl", path, graph=synthetic_graph)
    rows = list(map(json.loads, output.read_text("utf-8").splitlines()))
    assert [(row["id"], row["offset"]) for row in rows] == [
        ("007", 0),
        ("007", len(ANIMAL_SENTENCE) + 1),
        ("null", 0),
    ]
    assert [row["tokens"] for row in rows] == [
        [token._asdict() for token in context.tokens] for context in tag(path, graph=synthetic_graph)
    ]


@pytest.mark.parametrize("separator", ["\x85", "\u2028", "\u2029"])
def test_json_lines_output_escapes_unicode_line_separators(synthetic_graph, tmp_path, separator):
    record = {"id": f"a{separator}b", "text": f"The mouse{separator}chased the rat."}
    write_tagged(output := tmp_path / "out.jsonl", texts=[record], graph=synthetic_graph)
    [row] = map(json.loads, output.read_text("utf-8").splitlines())
    assert row["text"] == record["text"]


def test_conllu_output_adds_senses_to_input_rows(synthetic_graph, write_file, tmp_path):
    write_tagged(output := tmp_path / "out.conllu", write_file(CONLLU, "in.conllu"), graph=synthetic_graph)
    rows = [line.split("\t") for line in output.read_text("utf-8").splitlines()]
    assert [row[:4] for row in rows] == [line.split("\t")[:4] for line in CONLLU.splitlines()]
    assert rows[6][9].startswith("Sense=mouse.n.")
    assert rows[6][9].endswith("|SpaceAfter=No")


def test_conllu_tagging_preserves_parse_and_is_idempotent(synthetic_graph, write_file, tmp_path):
    rows = [
        "1\tMice\tMouse\tNOUN\tNNS\tNumber=Plur\t2\tnsubj\t2:nsubj\tGloss=rodents",
        "2\tnibbled\tnibble\tVERB\tVBD\tTense=Past\t0\troot\t0:root\t_",
    ]
    write_tagged(
        first_output := tmp_path / "first.conllu", write_file(rows, "in.conllu"), graph=synthetic_graph
    )
    write_tagged(second_output := tmp_path / "second.conllu", first_output, graph=synthetic_graph)
    output_lines = first_output.read_text().splitlines()[2:4]
    assert [line.split("\t")[:9] for line in output_lines] == [row.split("\t")[:9] for row in rows]
    assert "\tGloss=rodents|Sense=mouse.n." in output_lines[0]
    assert second_output.read_text() == first_output.read_text()


def test_conllu_output_has_unique_ids_and_loads_like_raw_text(synthetic_graph, create_graph_name, tmp_path):
    texts = [" ".join(corpora.generate_sentences(3, seed)) for seed in range(20)]
    write_tagged(output := tmp_path / "out.conllu", texts=texts, graph=synthetic_graph)
    lines = output.read_text("utf-8").splitlines()
    assert len({line for line in lines if line.startswith("# sent_id")}) == 60
    assert lines[2].split("\t")[:5] == ["1", "The", "the", "DET", "DT"]
    load(output, graph=(conllu_graph := create_graph_name()))
    load(texts=texts, graph=(text_graph := create_graph_name()))
    assert read_edge_weights(conllu_graph) == read_edge_weights(text_graph)


def test_output_is_written_atomically(synthetic_graph, write_file, tmp_path):
    valid_path = write_file([ANIMAL_SENTENCE] * 7000)
    undecodable_path = write_file(b"caf\xe9 mouse")
    output = write_file("old", "out.jsonl")
    output.chmod(0o600)
    with pytest.raises(InputError, match="--encoding"):
        write_tagged(output, [valid_path, undecodable_path], graph=synthetic_graph)
    with pytest.raises(InputError, match="also the input"):
        write_tagged(valid_path, valid_path, graph=synthetic_graph)
    assert (output.read_text(), len(list(tmp_path.iterdir()))) == ("old", 3)
    write_tagged(output, texts=ANIMAL_SENTENCE, graph=synthetic_graph)
    assert (json.loads(output.read_text())["text"], output.stat().st_mode & 0o777) == (ANIMAL_SENTENCE, 0o600)


def test_label_separates_synthetic_senses(synthetic_graph, write_file, tmp_path):
    records = corpora.generate_instances()
    report = label(
        write_file(list(map(json.dumps, records)), "test.jsonl"), tmp_path / "key", graph=synthetic_graph
    )
    key = read_key(tmp_path / "key")
    pairs = {(record["sense"], key[f"{record['lemma']}.n"][record["id"]][0][0]) for record in records}
    assert report.labelled == report.instances == len(records)
    assert len(pairs) == len({predicted_label for _, predicted_label in pairs}) == 4


@pytest.mark.parametrize("command", [["tag", "--text", "The cat chased the mouse."], ["senses", "mouse"]])
def test_query_commands_do_not_import_heavy_libraries(synthetic_graph, command):
    program = [sys.executable, "-X", "importtime", "-c", "from sensegraph.cli.app import main; main()"]
    result = subprocess.run(
        [*program, *command, "--graph", synthetic_graph], capture_output=True, text=True, check=True
    )
    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "mouse.n." in result.stdout and "numpy" in imported_modules
    assert not imported_modules & {"numba", "scipy", "pandas", "nltk"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我今天去银行取钱。", "has no spaces between its words"),
        ("Der Hund und die Katze sind nicht mit dem Kind auf der Wiese.", "appears to be in language 'de'"),
        ("It was not what they had in mind.", None),
    ],
)
def test_a_warning_explains_why_nothing_is_tagged(synthetic_graph, caplog, text, expected):
    assert not any(context.tokens for context in tag(texts=text, graph=synthetic_graph))
    assert expected in caplog.text if expected else not caplog.text
