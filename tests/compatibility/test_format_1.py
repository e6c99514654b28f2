"""Graphs written by the release of format 1 give the outputs that it recorded."""

import itertools
from contextlib import suppress
from pathlib import Path

import pytest
from support import corpora, dumps, format_fixture
from support.tagger_files import export_equal_tagger

import sensegraph
from sensegraph.cypher.metadata import FORMAT, read_metadata
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.writer import Writer
from sensegraph.graph.migration import open_migrated_writer
from sensegraph.utils.serialization import unpack_fields

FIXTURE_DIRECTORY = Path(__file__).parent / "format_1"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# The differences between the stored keys of the current format and those of format 1.
KEY_CHANGES_PATH = Path(__file__).parent / "stored_key_changes.txt"


def needs_model(fixture_name, output):
    return fixture_name == "substitutes" and output in ("tag", "concordance")


OUTPUT_CASES = [
    pytest.param(name, output, marks=[pytest.mark.slow] if needs_model(name, output) else [])
    for name, functions in format_fixture.OUTPUT_READERS.items()
    for output in functions
]


@pytest.fixture(scope="module")
def driver(server):
    with dumps.open_driver(server) as driver:
        yield driver


@pytest.fixture
def restore_fixture(driver, graph, synthetic_graph):
    """A function that copies a fixture into `graph`. `synthetic_graph` has created the indexes."""

    def restore_dump(fixture_name):
        dump = dumps.read_dump(FIXTURE_DIRECTORY / f"{fixture_name}.json.gz")
        dumps.restore_graph(driver, dump, graph)
        return dump

    return restore_dump


def assert_contains(actual, expected, tolerance):
    """`actual` has all of `expected`. A later release may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value, tolerance)
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item, tolerance)
    else:
        assert actual == (pytest.approx(expected, abs=tolerance) if type(expected) is float else expected)


def select_recorded_examples(entries, recorded_entries):
    """A release may rank a sense's occurrences differently, but must still have the recorded ones."""
    for entry, recorded_entry in zip(entries, recorded_entries, strict=True):
        for sense, recorded_sense in zip(entry["senses"], recorded_entry["senses"], strict=True):
            examples_by_text = {example["text"]: example for example in sense["examples"]}
            sense["examples"] = [examples_by_text[example["text"]] for example in recorded_sense["examples"]]


def assert_output_matches(graph, dump, fixture_name, output, directory):
    actual = format_fixture.OUTPUT_READERS[fixture_name][output](graph, directory)
    if output == "senses":
        select_recorded_examples(actual, dump["outputs"][output])
    # The model's 8-bit arithmetic differs between processors.
    assert_contains(
        actual, dump["outputs"][output], tolerance=0.1 if needs_model(fixture_name, output) else 0.002
    )


@pytest.mark.parametrize(("fixture_name", "output"), OUTPUT_CASES)
def test_output_equals_the_recorded_output(restore_fixture, graph, tmp_path, fixture_name, output):
    assert_output_matches(graph, restore_fixture(fixture_name), fixture_name, output, tmp_path)


@pytest.mark.parametrize("fixture_name", format_fixture.CLUSTER_OPTIONS)
def test_the_migration_changes_the_counts_but_keeps_the_senses(
    restore_fixture, graph, tmp_path, fixture_name
):
    expected = restore_fixture(fixture_name)["outputs"]["inventory"]
    sensegraph.load(graph=graph)
    actual = format_fixture.get_inventory_output(graph, tmp_path)
    assert_contains(actual, [{key: row[key] for key in row.keys() - {"uses"}} for row in expected], 0.002)


@pytest.mark.parametrize(
    ("fixture_name", "output"), [case for case in OUTPUT_CASES if "inventory" not in case.values]
)
def test_output_is_unchanged_by_the_migration(restore_fixture, graph, tmp_path, fixture_name, output):
    dump = restore_fixture(fixture_name)
    with open_migrated_writer(graph, None) as writer:
        assert read_metadata(writer).format == FORMAT
    assert_output_matches(graph, dump, fixture_name, output, tmp_path)


def test_a_migrated_word_keeps_its_model_when_the_graphs_model_changes(restore_fixture, driver, graph):
    restore_fixture("substitutes")
    with open_migrated_writer(graph, None) as writer:
        expected = read_metadata(writer).model
        driver.execute_query("MATCH (c:Sensegraph {uid: 'corpus/' + $graph}) SET c.model = 'x'", graph=graph)
        assert read_senses(writer, ["bank"], ())["bank"].model == expected


def test_fast_tagging_uses_the_model_for_senses_without_a_fast_classifier(restore_fixture, graph):
    restore_fixture("substitutes")
    options = {"texts": corpora.generate_sentences(10), "level": "fine", "graph": graph}
    expected = [context.tokens for context in sensegraph.tag(**options)]
    assert [context.tokens for context in sensegraph.tag(fast=True, **options)] == expected


@pytest.mark.parametrize("fixture_name", ["neighbourhoods", "substitutes"])
def test_an_exported_tagger_gives_the_output_of_the_graph(restore_fixture, graph, tmp_path, fixture_name):
    restore_fixture(fixture_name)
    export_equal_tagger(graph, tmp_path / "senses.tagger", corpora.generate_sentences(30))


def test_the_source_list_is_unchanged_by_the_migration(restore_fixture, graph):
    restore_fixture("links")
    sources = sensegraph.sources(graph=graph)
    assert [(Path(source.path).name, source.contexts) for source in sources] == [
        ("letters.csv", 250),
        ("notes.txt", 151),
    ]
    assert not sensegraph.load(graph=graph).changed
    assert sensegraph.sources(graph=graph) == sources
    assert sensegraph.remove(sources[0].path, id="r7", graph=graph).contexts == 1


def test_a_migrated_word_whose_lemma_changed_keeps_its_senses(restore_fixture, driver, graph):
    restore_fixture("neighbourhoods")
    expected = sensegraph.senses("mouse", graph=graph)
    rename_query = "MATCH (n:Word|Cue {graph: $graph, key: 'mouse'}) SET n.key = 'mous'"
    driver.execute_query(rename_query, graph=graph)
    sensegraph.load(graph=graph)
    assert sensegraph.senses("mouse", graph=graph) == expected


def test_a_headword_that_became_a_form_keeps_its_labels(restore_fixture, graph, tmp_path, caplog):
    def read_senses_of(query, **options):
        entry = sensegraph.senses(query, graph=graph, **options)
        return entry.word, [(sense.label, sense.words, sense.examples) for sense in entry.senses]

    restore_fixture("neighbourhoods")
    expected = read_senses_of("sniffed", exact=True)
    label = expected[1][0][0]
    sensegraph.load(graph=graph)
    assert "no longer headwords" in caplog.text and "(sniffed)" in caplog.text
    sensegraph.backup(tmp_path / "backup", graph=graph)
    sensegraph.restore(tmp_path / "backup", overwrite=True, graph=graph)
    assert read_senses_of(label) == read_senses_of("sniffed", exact=True) == expected
    entry = sensegraph.senses("sniffed", graph=graph)
    assert (entry.word, [reference.query for reference in entry.see_also]) == ("sniff", ["sniffed"])
    with pytest.raises(sensegraph.UnknownWordError, match=f"`sensegraph senses {label}` shows its sense"):
        sensegraph.concordance(label, graph=graph)

    assert label in sensegraph.cluster(graph=graph, max_contexts=30).changes.gone
    with pytest.raises(sensegraph.UnknownWordError, match=r"is retired\..* now in the senses of 'sniff'"):
        sensegraph.senses(label, graph=graph)
    assert not sensegraph.senses("sniffed", graph=graph).see_also


@pytest.mark.slow
def test_a_migration_killed_after_any_transaction_resumes(
    restore_fixture, driver, graph, tmp_path, monkeypatch
):
    """Each copy of the fixture is killed one transaction later than the last, until one finishes."""
    dump = restore_fixture("neighbourhoods")
    monkeypatch.setattr("sensegraph.cypher.repositories.occurrences._SENSE_BATCH_SIZE", 50)
    run_transaction = Writer.run_transaction
    for transaction_limit in itertools.count(1):
        sensegraph.drop(graph=graph)
        restore_fixture("neighbourhoods")
        transaction_numbers = itertools.count()

        def run_limited_transaction(writer, *statements):
            if next(transaction_numbers) == transaction_limit:  # noqa: B023
                raise KeyboardInterrupt
            return run_transaction(writer, *statements)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Writer, "run_transaction", run_limited_transaction)
            with open_migrated_writer(graph, None):
                break
        with pytest.raises(sensegraph.GraphError, match="being migrated"):
            sensegraph.senses("mouse", graph=graph)
        sensegraph.load(graph=graph)
        for output in ("senses", "concordance"):
            assert_output_matches(graph, dump, "neighbourhoods", output, tmp_path)
    assert transaction_limit > 12


@pytest.mark.parametrize("fixture_name", ["neighbourhoods", "links"])
def test_reading_commands_leave_the_graph_unchanged(restore_fixture, driver, graph, tmp_path, fixture_name):
    restore_fixture(fixture_name)
    initial_dump = dumps.dump_graph(driver, graph)
    for get_output in format_fixture.SENSE_READERS.values():
        get_output(graph, tmp_path)
    assert graph in [summary.name for summary in sensegraph.graphs()]
    assert dumps.dump_graph(driver, graph) == initial_dump


def test_the_default_method_encodes_a_word_of_a_format_1_graph(restore_fixture, graph):
    restore_fixture("neighbourhoods")
    expected_labels = [sense.label for sense in sensegraph.senses("bank", graph=graph).senses]
    sensegraph.cluster(method="contextual", words=["mouse"], max_contexts=12, graph=graph)
    assert sensegraph.senses("mouse", graph=graph).senses[0].substitutes
    [context] = sensegraph.tag(texts="The mouse near the bank borrowed the cash.", graph=graph)
    labels = {token.word: token.sense for token in context.tokens}
    assert "mouse" in labels and labels["bank"] in expected_labels


def test_clustering_again_keeps_the_labels(restore_fixture, graph):
    expected = restore_fixture("neighbourhoods")["outputs"]["senses"][0]["senses"]
    sensegraph.cluster(graph=graph, **format_fixture.CLUSTER_OPTIONS["neighbourhoods"])
    actual = sensegraph.senses("mouse", graph=graph).senses
    assert [(sense.label, sense.name) for sense in actual] == [(s["label"], s["name"]) for s in expected]


@pytest.mark.parametrize(
    ("fixture_name", "label", "key"),
    [("neighbourhoods", "Corpus", "cues"), ("jaist", "JaistModel", "sharpness")],
)
def test_a_missing_stored_key_is_an_error(restore_fixture, driver, graph, tmp_path, fixture_name, label, key):
    restore_fixture(fixture_name)
    node = f"MATCH (n:Sensegraph:{label} {{name: $graph}})"
    driver.execute_query(f"{node} SET n.renamed = n.{key} REMOVE n.{key}", graph=graph)
    try:
        with pytest.raises(sensegraph.GraphError, match=f"lacks the key '{key}'"):
            next(iter(format_fixture.OUTPUT_READERS[fixture_name].values()))(graph, tmp_path)
    finally:
        driver.execute_query(f"{node} SET n.{key} = n.renamed", graph=graph)


def list_stored_keys(dump):
    """Each property as Label.property, and each key of a serialised value as Label.property.key."""
    owners = [(min(set(labels) - {"Sensegraph", "Jaist"}), node) for labels, node in dump["nodes"]]
    owners += [(type_name, properties) for _, type_name, _, properties in dump["relationships"]]
    keys = set()
    for owner, properties in owners:
        for name, value in properties.items():
            keys.add(f"{owner}.{name}")
            if isinstance(value, bytes) and value.startswith(ZSTD_MAGIC):
                keys |= {f"{owner}.{name}.{key}" for key in unpack_fields(value)}
    return keys


@pytest.mark.parametrize("fixture_name", ["neighbourhoods", "links", "jaist"])
def test_the_stored_keys_differ_from_format_1_only_as_listed(driver, graph, tmp_path, fixture_name):
    format_fixture.create_graph(graph, fixture_name, tmp_path)
    released_keys = list_stored_keys(dumps.read_dump(FIXTURE_DIRECTORY / f"{fixture_name}.json.gz"))
    current_keys = list_stored_keys(dumps.dump_graph(driver, graph))
    changes = {f"+{key}" for key in current_keys - released_keys} | {
        f"-{key}" for key in released_keys - current_keys
    }
    expected_changes = set(KEY_CHANGES_PATH.read_text().split())
    # A key that is listed with "?" is stored only in some graphs.
    optional_changes = {change for change in expected_changes if change.startswith("?")}
    expected_changes -= optional_changes
    changes -= {change.replace("?", "+") for change in optional_changes}
    if fixture_name == "jaist":
        expected_changes = {change for change in expected_changes if change[1:].startswith("Corpus.")}
    assert changes == expected_changes


def test_comparison_is_unchanged_by_the_migration(restore_fixture, graph):
    restore_fixture("neighbourhoods")
    [before] = sensegraph.compare("mouse", bins=2, sample=0, graph=graph)
    sensegraph.load(graph=graph)
    [after] = sensegraph.compare("mouse", bins=2, sample=0, graph=graph)
    assert before.score is not None and before.sample == after.sample
    assert [sense.counts for sense in before.senses] == [sense.counts for sense in after.senses]
