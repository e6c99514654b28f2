"""An exported tagger gives the output of its graph, and contains no text of the corpus."""

import json

import pytest
from support import corpora, snapshots
from support.checkpoints import TINY_BERT
from support.tagger_files import export_equal_tagger, read_uncompressed_content

import sensegraph
from sensegraph import GraphError, InputError
from sensegraph.analysis.encoder.hub import fetch_model_files

ADDRESS = "alice@confidential.example"
CORPUS = [
    *corpora.generate_sentences(300),
    *(f"The cat near the river bank {verb} {ADDRESS} ." for verb in ("chased", "clicked", "crossed")),
]
TEXTS = [*corpora.generate_sentences(30, seed=1), *CORPUS[-3:], "Unknown zebras yawn. The mouse!"]


@pytest.fixture(scope="module")
def model_directory():
    return fetch_model_files(TINY_BERT)


@pytest.fixture(scope="module")
def mixed_graph(server, tmp_path_factory, model_directory):
    """A graph with a term, a stop word, a hub model, a model directory, and words of all four methods."""
    directory = tmp_path_factory.mktemp("confidential")
    (directory / "corpus.txt").write_text("\n".join(CORPUS))
    (directory / "terms.txt").write_text("river bank\n")
    (directory / "stopwords.txt").write_text("owl\n")
    name = snapshots.generate_graph_name()
    lists = {"terms": directory / "terms.txt", "stopwords": directory / "stopwords.txt"}
    sensegraph.induce(directory / "corpus.txt", method="neighbourhoods", graph=name, **lists)
    sensegraph.cluster(method="links", words="cat,loan", graph=name)
    sensegraph.cluster(method="substitutes", words="river", model=TINY_BERT, max_contexts=20, graph=name)
    sensegraph.cluster(method="contextual", words="mouse", model=str(model_directory), graph=name)
    yield name
    sensegraph.drop(graph=name)


@pytest.fixture
def tagger_path(mixed_graph, tmp_path):
    """A new export for each test, since one test edits the graph."""
    path = tmp_path / "senses.tagger"
    sensegraph.export(path, graph=mixed_graph)
    return path


def test_every_method_gives_the_output_of_the_graph(mixed_graph, tagger_path, tmp_path, model_directory):
    tagger = export_equal_tagger(mixed_graph, tmp_path / "file", TEXTS, model=model_directory)
    words = set(tagger.tag_frame(TEXTS).word)
    assert {"cat", "river", "mouse", "bank", "river bank"} <= words and "owl" not in words
    assert (tmp_path / "file").read_bytes() == tagger_path.read_bytes()


def test_commands_give_the_output_of_the_graph_without_a_server(
    mixed_graph, tagger_path, model_directory, run_command, write_file, tmp_path, monkeypatch
):
    text_path = write_file(TEXTS)
    instance_path = write_file(list(map(json.dumps, corpora.generate_instances(10))), "test.jsonl")

    def run_commands(*options):
        assert run_command("label", instance_path, "-o", tmp_path / "out.key", *options).status == 0
        return run_command("tag", text_path, "--json", *options).stdout, (tmp_path / "out.key").read_text()

    expected = run_commands("--graph", mixed_graph)
    monkeypatch.setenv("NEO4J_URI", "not an address")
    assert all(expected) and run_commands("--tagger", tagger_path, "--model", model_directory) == expected


def test_the_file_has_no_text_address_or_path(mixed_graph, tagger_path, model_directory):
    content = read_uncompressed_content(tagger_path)
    assert b"river bank" in content and b"mouse.n." in content
    secrets = [
        *CORPUS,
        "near the",
        ADDRESS,
        "confidential",
        "corpus.txt",
        mixed_graph,
        model_directory.parent,
    ]
    assert [secret for secret in secrets if str(secret).encode() in content] == []


def test_fast_tagging_loads_no_model(tagger_path, monkeypatch):
    monkeypatch.setattr("sensegraph.analysis.encoder.model._prepare_directory", pytest.fail)
    assert {"mouse", "river"} <= set(sensegraph.load_tagger(tagger_path, fast=True).tag_frame(TEXTS).word)


def test_a_missing_or_different_model_directory_is_refused(tagger_path, model_directory, write_file):
    with pytest.raises(InputError, match=f"directory named '{model_directory.name}'. Set --model"):
        sensegraph.load_tagger(tagger_path).tag_text("The mouse ran.")
    other_directory = write_file("other weights", f"{model_directory.name}/model.safetensors").parent
    with pytest.raises(InputError, match="differ from it"):
        sensegraph.load_tagger(tagger_path, model=other_directory).tag_text("The mouse ran.")
    with pytest.raises(InputError, match="which is not a directory"):
        sensegraph.load_tagger(tagger_path, model=other_directory / "missing")


def test_edits_are_exported(mixed_graph, model_directory, tmp_path):
    lines = sensegraph.concordance("bank", graph=mixed_graph)
    moved_line = lines.iloc[0]
    moved_text = moved_line.left + moved_line.word + moved_line.right
    target_label = next(label for label in lines.sense if label != moved_line.sense)
    sensegraph.edit_move(moved_line.occurrence, target_label, graph=mixed_graph)
    sensegraph.edit_rename(target_label, "Ufer", graph=mixed_graph)
    sensegraph.edit_define(target_label, "Land beside water.", graph=mixed_graph)
    mouse_label = sensegraph.senses("mouse", graph=mixed_graph).senses[0].label
    discarded_label = sensegraph.edit_split(mouse_label, graph=mixed_graph).senses[0].label
    sensegraph.edit_rename(discarded_label, "embargoed", graph=mixed_graph)
    sensegraph.edit_discard(discarded_label, graph=mixed_graph)

    texts = [moved_text, *TEXTS]
    tagger = export_equal_tagger(mixed_graph, tmp_path / "file", texts, model=model_directory)
    assert ("bank", target_label, 1) in [token[2:] for token in tagger.tag_text(moved_text)]
    senses = {sense.label: sense for sense in tagger.list_senses()}
    assert (senses[target_label].name, senses[target_label].definition) == ("Ufer", "Land beside water.")
    assert discarded_label not in senses and set(tagger.tag_frame(texts).sense) <= senses.keys()
    content = read_uncompressed_content(tmp_path / "file")
    assert b"embargoed" not in content and moved_text.encode() not in content


def test_settings_are_exported(graph, tmp_path):
    sensegraph.induce(texts=CORPUS, preset="jurgens", tau=2, language="nl", context="line", graph=graph)
    assert export_equal_tagger(graph, tmp_path / "file", TEXTS).language == "nl"


def test_a_failed_export_keeps_the_old_file(graph, mixed_graph, write_file):
    path = write_file("old", "senses.tagger")
    with pytest.raises(GraphError, match="There is no graph"):
        sensegraph.export(path, graph=graph)
    for option in ("word", "words"):
        with pytest.raises(InputError, match=f"--{option} "):
            sensegraph.export(path, graph=mixed_graph, **{option: "bank"})
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"
