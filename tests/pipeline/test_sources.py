"""`sources`, `remove`, and the metadata of sources."""

import io
import itertools
import json
import zipfile
from contextlib import suppress

import pytest
from support import corpora
from support.snapshots import read_counts, run_cypher

import sensegraph
from sensegraph import GraphError, InputError, concordance, induce, load, remove, senses, sources
from sensegraph.cypher.metadata import read_metadata
from sensegraph.cypher.repositories.blocks import read_block_properties
from sensegraph.cypher.store import open_store
from sensegraph.cypher.writer import Writer
from sensegraph.graph.blocks import read_passage_tables
from sensegraph.utils.serialization import unpack_fields

LINES = corpora.generate_sentences(120)
PRIVATE_TEXT = "The mouse of Zebulon Quist chased the cat."


def list_sources(graph, directory):
    return [(source.path.removeprefix(f"{directory}/"), source.contexts) for source in sources(graph=graph)]


def list_origins(graph):
    with open_store(graph) as store:
        return [
            origin
            for _, table, _ in read_passage_tables(store, read_metadata(store))
            for origin in table.origins
        ]


@pytest.fixture
def posts_path(write_file):
    records = [{"id": f"p{index}", "text": text} for index, text in enumerate([PRIVATE_TEXT, *LINES])]
    return write_file(list(map(json.dumps, records)), "posts.jsonl")


def test_sources_lists_files_streams_and_duplicates(graph, write_file, tmp_path):
    paths = [write_file(LINES[:30], "a.txt"), write_file(LINES[:50], "b.txt")]
    report = load(paths, texts=LINES[100:], graph=graph)
    assert list_sources(graph, tmp_path) == [("a.txt", 30), ("b.txt", 20), ("strings", 20)]
    assert [source.duplicate_contexts for source in sources(graph=graph)] == [0, 30, 0]
    assert sum(source.tokens for source in sources(graph=graph)) == report.tokens


def test_a_removed_record_is_deleted_from_examples_and_stored_text(graph, posts_path):
    def list_examples():
        return [
            example.text
            for sense in senses("mouse", examples=100, graph=graph).senses
            for example in sense.examples
        ]

    induce(posts_path, method="neighbourhoods", graph=graph)
    old_examples = list_examples()
    assert remove(id="p0", graph=graph).contexts == 1
    old_examples.remove(PRIVATE_TEXT)
    assert sorted(list_examples()) == sorted(old_examples)
    assert len(concordance("mouse", graph=graph)) == len(old_examples)
    with open_store(graph) as store:
        [(_, values)] = read_block_properties(store, [0], "tokens", "text", "passages")
    assert "Zebulon" not in repr(list(map(unpack_fields, values)))


def test_a_word_that_no_longer_occurs_is_deleted_from_keywords(graph, write_file):
    def read_keywords():
        query = "MATCH (c:Sensegraph:Community {graph: $graph}) RETURN c.words + split(c.name, ', ')"
        return {keyword for (keywords,) in run_cypher(query, graph) for keyword in keywords}

    private_path = write_file([line.replace("cheese", "Quist") for line in LINES if "cheese" in line])
    induce([private_path, write_file(LINES)], method="neighbourhoods", graph=graph)
    initial_keywords = read_keywords()
    remove(private_path, graph=graph)
    assert initial_keywords - read_keywords() == {"Quist"}


def test_loading_a_file_again_restores_a_removed_record(graph, posts_path):
    load(posts_path, graph=graph)
    expected = read_counts(graph)
    remove(posts_path, id=["p0", "p5"], graph=graph)
    assert load(posts_path, graph=graph).new_contexts == 2
    assert read_counts(graph) == expected


def test_remove_accepts_a_directory_a_deleted_file_and_a_stream(graph, write_file, tmp_path, monkeypatch):
    names = ("letters/a.txt", "letters/b.txt", "letters-2/c.txt", "d.txt")
    paths = [write_file(LINES[10 * index : 10 * index + 10], name) for index, name in enumerate(names)]
    load(paths, texts=LINES[100:], graph=graph)
    paths[3].unlink()
    monkeypatch.chdir(tmp_path)
    assert remove(["letters", "d.txt", "strings"], graph=graph).contexts == 50
    assert list_sources(graph, tmp_path) == [("letters-2/c.txt", 10)]


def test_an_archive_member_is_listed_and_removed(graph, tmp_path):
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        archive.writestr("a.txt", "\n".join(LINES[:10]))
        archive.writestr("b.txt", "\n".join(LINES[10:30]))
    load(tmp_path / "texts.zip", graph=graph)
    assert list_sources(graph, tmp_path) == [("texts.zip/a.txt", 10), ("texts.zip/b.txt", 20)]
    assert remove(tmp_path / "texts.zip" / "a.txt", graph=graph).contexts == 10


def test_removing_everything_leaves_a_graph_that_accepts_text(graph, posts_path):
    induce(posts_path, method="neighbourhoods", graph=graph)
    expected = read_counts(graph)
    remove(posts_path, graph=graph)
    assert (sources(graph=graph), read_counts(graph)[1:]) == ([], ([], {}))
    with pytest.raises(GraphError, match="holds no text"):
        sensegraph.cluster(method="neighbourhoods", graph=graph)
    induce(posts_path, method="neighbourhoods", graph=graph)
    assert read_counts(graph) == expected


def test_removing_a_test_set_removes_its_targets(graph, write_file):
    load(write_file([*LINES, "The heron waited."]), graph=graph)
    expected = read_counts(graph)
    test_set = write_file([json.dumps({"lemma": "heron", "pos": "n", "text": "A heron flew."})], "test.jsonl")
    assert load(test_set, graph=graph).words == expected[0]["words"] + 1
    remove(test_set, graph=graph)
    assert read_counts(graph) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to remove"),
        ({"paths": "elsewhere/posts.jsonl"}, "not a source.*Did you mean"),
        ({"id": "p999"}, "No record.*'p999'"),
        ({"id": ""}, "--id is empty"),
        ({"id": "p0"}, "names different records"),
    ],
)
def test_remove_rejects_invalid_or_ambiguous_arguments(arguments, message, graph, posts_path, write_file):
    load([posts_path, write_file(['{"id": "p0", "text": "Owls hunt."}'], "other.jsonl")], graph=graph)
    expected = read_counts(graph)
    with pytest.raises(InputError, match=message):
        remove(**arguments, graph=graph)
    assert read_counts(graph) == expected


@pytest.mark.parametrize(("answer", "expected_count"), [("", 121), ("n\n", 121), ("y\n", 120)])
def test_remove_command_requires_confirmation(
    answer, expected_count, graph, posts_path, run_command, monkeypatch
):
    load(posts_path, graph=graph)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    status, _, stderr = run_command("remove", posts_path, "--id", "p0", "--graph", graph)
    assert "posts.jsonl\nPermanently remove this text (contexts: 1)" in stderr
    assert (status == 0, read_counts(graph)[0]["contexts"]) == (answer == "y\n", expected_count)


@pytest.mark.slow
def test_a_removal_killed_after_any_transaction_is_atomic(create_graph_name, posts_path, monkeypatch):
    run_transaction = Writer.run_transaction
    reference_graph = create_graph_name()
    load(texts=LINES, graph=reference_graph)
    for transaction_limit in itertools.count():
        graph = create_graph_name()
        induce(posts_path, words=["mouse"], method="neighbourhoods", graph=graph)
        transaction_numbers = itertools.count()

        def run_limited_transaction(writer, *statements):
            if next(transaction_numbers) == transaction_limit:  # noqa: B023
                raise KeyboardInterrupt
            return run_transaction(writer, *statements)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Writer, "run_transaction", run_limited_transaction)
            remove(id="p0", graph=graph)
            break
        examples = [
            example
            for sense in senses("mouse", examples=100, graph=graph).senses
            for example in sense.examples
        ]
        assert {example.text for example in examples} <= {PRIVATE_TEXT, *LINES}
        with suppress(InputError):  # The record no longer exists if the removal was committed.
            remove(id="p0", graph=graph)
        assert read_counts(graph) == read_counts(reference_graph)
    assert transaction_limit > 4


def test_every_scalar_column_is_stored_and_dates_are_parsed(graph, write_file):
    rows = ["id,text,date,author,likes", f"a,{LINES[0]},03/04/2021,Lee,7", f"b,{LINES[1]},25/04/2021,Kim,0"]
    load(write_file(rows, "posts.csv"), graph=graph)
    first, second = list_origins(graph)
    assert (first.date, second.date) == ("2021-04-03", "2021-04-25")
    assert first.metadata.items() >= {"date": "03/04/2021", "author": "Lee", "likes": "7"}.items()


def test_an_ambiguous_date_keeps_its_year_until_the_order_is_given(graph, write_file, caplog):
    path = write_file(["text,date", f"{LINES[0]},03/04/2021"], "posts.csv")
    load(path, graph=graph)
    assert [origin.date for origin in list_origins(graph)] == ["2021"]
    assert "'03/04/2021'" in caplog.text and "--date-order" in caplog.text
    for options in ({"date_order": "mdy"}, {}):
        load(path, graph=graph, **options)
        assert [origin.date for origin in list_origins(graph)] == ["2021-03-04"]


@pytest.mark.parametrize("timing", ["with the text", "with a reload", "without a path"])
def test_file_metadata_is_stored_and_preserved_after_an_edit(timing, graph, write_file, tmp_path):
    write_file(LINES[:5], "corpus/a.txt")
    table = write_file(["file,author,year,genre", "a.txt,Lee,1990,news"], "corpus/catalogue.csv")
    if timing != "with the text":
        load(tmp_path / "corpus/a.txt", graph=graph)
    assert (
        load(() if timing == "without a path" else tmp_path / "corpus", metadata=table, graph=graph).contexts
        == 5
    )
    load(write_file(LINES[:6], "corpus/a.txt"), graph=graph)
    origins = list_origins(graph)
    assert [(origin.date, origin.genre, origin.metadata["author"]) for origin in origins] == [
        ("1990", "news", "Lee")
    ] * 6


def test_excluded_and_auxiliary_files_are_skipped_and_reported(graph, write_file, tmp_path):
    for index, name in enumerate(("a.txt", "a.txt~", "README.md", "LICENSE", "draft-1.txt")):
        write_file(LINES[10 * index : 10 * index + 10], name)
    report = load(tmp_path, exclude="draft-*", graph=graph)
    assert (report.contexts, len(report.skipped_files)) == (10, 4)


def test_an_emptied_file_replaces_its_older_version(graph, write_file, tmp_path):
    paths = [write_file(LINES[:10], "a.txt"), write_file(LINES[10:30], "b.txt")]
    load(tmp_path, graph=graph)
    paths[0].write_text("")
    assert load(tmp_path, graph=graph).replaced == [str(paths[0])]
    assert list_sources(graph, tmp_path) == [("b.txt", 20)]
    assert not load(tmp_path, graph=graph).changed


@pytest.mark.parametrize("glob", ["b.txt", "old/"])
def test_excluding_a_stored_archive_member_keeps_it(glob, graph, tmp_path):
    path = tmp_path / "texts.zip"

    def write_archive(members):
        with zipfile.ZipFile(path, "w") as archive:
            for name, lines in members.items():
                archive.writestr(name, "\n".join(lines))

    write_archive({"a.txt": LINES[:10], "old/b.txt": LINES[10:30]})
    load(path, graph=graph)
    assert not load(path, exclude=glob, graph=graph).changed
    assert list_sources(graph, path) == [("a.txt", 10), ("old/b.txt", 20)]
    write_archive({"a.txt": LINES[:10]})
    load(path, graph=graph)
    assert list_sources(graph, path) == [("a.txt", 10)]


@pytest.mark.parametrize(
    ("removed_names", "expected_names"),
    [(["a.txt"], ["b.txt"]), (["b.txt"], ["a.txt"]), (["a.txt", "b.txt"], []), (["c.txt"], [])],
)
def test_remove_reports_the_remaining_copies(removed_names, expected_names, graph, write_file, tmp_path):
    for name, lines in {"a.txt": LINES[:30], "b.txt": LINES[:30], "c.txt": LINES[30:]}.items():
        write_file(lines, name)
    load(tmp_path, graph=graph)
    report = remove([tmp_path / name for name in removed_names], graph=graph)
    assert report.copies == [str(tmp_path / name) for name in expected_names]


def test_the_command_names_the_copy_of_a_removed_record(graph, posts_path, write_file, run_command):
    copy_path = write_file(posts_path.read_text().splitlines(), "copy.jsonl")
    load([posts_path, copy_path], graph=graph)
    _, stdout, _ = run_command("remove", posts_path, "--id", "p0", "--yes", "--graph", graph)
    assert f"remain in:\n  {copy_path}" in stdout


def test_metadata_added_to_stored_files_survives_a_reload(graph, write_file):
    load(path := write_file(LINES[:1], "a.txt"), graph=graph)
    load(metadata=write_file(["file,author", "a.txt,Lee"], "authors.csv"), graph=graph)
    load(metadata=write_file(["file,region", "a.txt,north"], "regions.csv"), graph=graph)
    load(path, graph=graph)
    assert dict(list_origins(graph)[0].metadata) == {"author": "Lee", "region": "north"}
