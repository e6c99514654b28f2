"""After any sequence of loads, edits and removals, the graph equals a single load of the current files."""

import gzip
import json
import random
import textwrap
import unicodedata

import pytest
from support import corpora
from support.snapshots import read_counts

from sensegraph import InputError, cluster, concordance, graphs, induce, load, remove, senses
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.store import open_store

LINES = corpora.generate_sentences(120)
OPTION_SETS = [{}, {"floor": 3}, {"vocabulary": 15}, {"vocabulary": 30, "floor": 2}, {"preset": "jurgens"}]
LAYOUTS = {
    "lines": ("\n".join(LINES), None),
    "one line": (" ".join(LINES), None),
    "wrapped": (textwrap.fill(" ".join(LINES), 50), None),
    "no stops": ("\n".join(line if index % 9 == 8 else line[:-1] for index, line in enumerate(LINES)), None),
    "document": ("\n".join(LINES), "document"),
}


@pytest.fixture
def load_and_snapshot(create_graph_name):
    """A function that loads into a new graph, and returns its totals, words and edges."""

    def load_new_graph(paths, **options):
        graph = create_graph_name()
        load(paths, graph=graph, **options)
        return read_counts(graph)

    return load_new_graph


def format_records(records):
    return [json.dumps(record) for record in records]


def edit_randomly(lines, rng):
    """Delete, insert, change and move a few lines."""
    lines = list(lines)
    for new_line in corpora.generate_sentences(rng.randint(1, 6), rng.random()):
        index = rng.randrange(len(lines))
        match rng.choice(["delete", "insert", "change", "move"]):
            case "delete":
                del lines[index]
            case "insert":
                lines.insert(index, new_line)
            case "change":
                lines[index] = new_line
            case "move":
                lines.insert(rng.randrange(len(lines)), lines.pop(index))
    return lines


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "options"), list(enumerate(OPTION_SETS)))
def test_the_graph_does_not_depend_on_the_order_of_loads(
    seed, options, create_graph_name, write_file, load_and_snapshot
):
    rng = random.Random(seed)
    lines = [f"{line}\n" for line in corpora.generate_sentences(rng.randint(40, 200), seed)]
    split_index = rng.randrange(1, len(lines))
    paths = [write_file(lines[:split_index]), write_file(lines[split_index:])]
    expected = load_and_snapshot(write_file(lines), **options)
    assert expected[2]
    assert load_and_snapshot(paths, **options) == expected
    for first_path, second_path in (paths, paths[::-1]):
        graph = create_graph_name()
        load(first_path, graph=graph, **options)
        load(second_path, graph=graph)
        assert read_counts(graph) == expected


@pytest.mark.parametrize("seed", range(4))
def test_removing_a_file_equals_never_loading_it(seed, graph, write_file, load_and_snapshot):
    """The files are unrelated, copies, an edited copy, or exports with records in common."""
    rng = random.Random(seed)
    records = [{"id": index, "text": text} for index, text in enumerate(LINES)]
    contents = [
        (LINES[:60], LINES[60:], ".txt"),
        (LINES, LINES[20:70], ".txt"),
        (LINES, edit_randomly(LINES, rng), ".txt"),
        (format_records(records[:80]), format_records(records[40:]), ".jsonl"),
    ]
    *texts, suffix = contents[seed]
    paths = [write_file(text, f"{index}{suffix}") for index, text in enumerate(texts)]
    for removed_path, remaining_path in (paths, paths[::-1]):
        context_count = load(paths, graph=graph).contexts
        report = remove(removed_path, graph=graph)
        assert read_counts(graph) == load_and_snapshot(remaining_path)
        assert report.contexts == context_count - read_counts(graph)[0]["contexts"]


@pytest.mark.parametrize("seed", range(3))
def test_editing_and_reloading_equals_a_single_load(seed, create_graph_name, write_file):
    rng = random.Random(seed)
    name = ("corpus.txt", "corpus.csv", "corpus.txt")[seed]
    graph, reference_graph = create_graph_name(), create_graph_name()
    lines = LINES
    for _ in range(3):
        lines = edit_randomly(lines, rng)
        path = write_file(["text", *lines] if name.endswith(".csv") else lines, name)
        load(path, graph=graph)
    load(path, graph=reference_graph)
    assert read_counts(graph) == read_counts(reference_graph)
    occurrences = []
    for graph_name in (graph, reference_graph):
        cluster(words=["mouse"], method="neighbourhoods", graph=graph_name)
        occurrences.append(
            sorted(concordance("mouse", graph=graph_name)[["id", "left", "right"]].values.tolist())
        )
    assert occurrences[0] == occurrences[1]


def test_an_edit_keeps_the_occurrence_ids_of_unchanged_passages(graph, write_file):
    def read_sample():
        with open_store(graph) as store:
            word = read_senses(store, ["mouse"], ["occurrences"])["mouse"]
        return {occurrence for sense in word.senses for occurrence in sense.occurrences.tolist()}

    induce(write_file(LINES, "corpus.txt"), method="neighbourhoods", graph=graph)
    old_sample = read_sample()
    lines = [line for line in LINES if "mouse" not in line or "cat" not in line]
    induce(write_file(["A new first line.", *lines], "corpus.txt"), method="neighbourhoods", graph=graph)
    assert read_sample() < old_sample
    assert len(read_sample()) == sum("mouse" in line for line in lines)


@pytest.mark.slow
def test_the_automatic_floor_increases_with_corpus_size(graph, write_file, load_and_snapshot):
    small_path, large_path = write_file(LINES[:10]), write_file(corpora.generate_sentences(6000, seed=1))
    assert load(small_path, graph=graph).floor == 1
    assert load(large_path, graph=graph).floor == 2
    assert read_counts(graph) == load_and_snapshot([large_path, small_path])


def test_duplicate_files_in_any_format_are_skipped_and_reported(graph, write_file, caplog):
    text = "\n".join(["The café’s owner smiled.", *LINES])
    load(write_file(text), graph=graph)
    expected = read_counts(graph)
    copies = [
        write_file(text),
        write_file(gzip.compress(text.encode())),
        write_file("\ufeff" + unicodedata.normalize("NFD", text).replace("\n", "\r\n").replace("’", "'")),
        write_file(textwrap.fill(text, 60)),
        write_file(format_records({"text": line} for line in text.splitlines()), "records.jsonl"),
    ]
    report = load(copies, texts=text.splitlines(), graph=graph)
    assert (report.changed, len(report.already_loaded), read_counts(graph)) == (False, 6, expected)
    assert "Already loaded" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_appended_at_any_offset_is_counted_once(layout, graph, write_file, load_and_snapshot):
    text, context = LAYOUTS[layout]
    for end in [20, *sorted(random.Random(layout).sample(range(21, len(text)), 3)), len(text)]:
        path = write_file(text[:end], "log.txt")
        load(path, graph=graph, context=context)
    assert read_counts(graph) == load_and_snapshot(path, context=context)


def test_a_growing_stream_is_counted_once(graph, write_file, load_and_snapshot):
    load(texts=LINES[:50], graph=graph)
    assert load(texts=LINES, graph=graph).new_contexts == 70
    assert read_counts(graph) == load_and_snapshot(write_file(LINES))


def test_a_stream_that_grows_within_a_passage_is_counted_once(graph, write_file, load_and_snapshot):
    text = " ".join(LINES)
    for end in (1000, 2500, len(text), len(text)):
        load(texts=text[:end], graph=graph)
    assert read_counts(graph) == load_and_snapshot(write_file(text))
    assert load(texts=f"{text[:1000]} The rest of this text differs.", graph=graph).removed_contexts == 0


def test_a_rotated_log_is_counted_once(graph, write_file, load_and_snapshot):
    later_lines = [*corpora.generate_sentences(30, seed=1), *LINES[:5]]
    load(write_file(LINES[:50], "log"), graph=graph)
    load([write_file(later_lines[:30], "log"), write_file(LINES, "log.1")], graph=graph)
    load(write_file(later_lines, "log"), graph=graph)
    assert read_counts(graph) == load_and_snapshot(write_file(LINES + later_lines))


def test_a_replacement_is_reported(graph, write_file, caplog):
    path = write_file(LINES[20:100], "corpus.txt")
    load(path, graph=graph)
    report = load(write_file(LINES[:90][::-1], "corpus.txt"), graph=graph)
    assert (report.contexts, report.removed_contexts, report.replaced) == (90, 10, [str(path)])
    assert "Replaced the older version" in caplog.text


def create_dated_records(year, id_prefix):
    return format_records(
        {"id": f"{id_prefix}{index}", "text": LINES[index], "date": year} for index in range(3)
    )


EXPORTED_RECORDS = format_records({"id": index, "text": text} for index, text in enumerate(LINES[:25]))
EDITED_LINES = [*LINES[:3], "The owl followed the cat.", *LINES[4:20]]
HEADER_LINES = LINES[100:110]
# Each case is the files of successive loads, and the expected final context count.
SOURCE_CASES = {
    "one paragraph, edited": ([{"a.txt": " ".join(LINES[:20])}, {"a.txt": " ".join(EDITED_LINES)}], 20),
    "moved and edited": ([{"old/a.txt": LINES[:20]}, {"new/a.txt": EDITED_LINES}], 21),
    "renamed and edited": ([{"a.txt": LINES[:20]}, {"b.txt": EDITED_LINES}], 21),
    "overlapping exports": (
        [{"jan.jsonl": EXPORTED_RECORDS[19::-1]}, {"feb.jsonl": EXPORTED_RECORDS[::-1]}],
        25,
    ),
    "files beside their concatenation": (
        [{"a.txt": LINES[:20], "all.txt": LINES[:40], "b.txt": LINES[20:40]}],
        40,
    ),
    "same text, other ids and dates": (
        [{"a.jsonl": create_dated_records(1990, "a"), "b.jsonl": create_dated_records(2020, "b")}],
        6,
    ),
    "same text and ids, other dates": (
        [{"a.jsonl": create_dated_records(1990, ""), "b.jsonl": create_dated_records(2020, "")}],
        6,
    ),
    "same ids, other text": (
        [{"a.jsonl": EXPORTED_RECORDS[:1]}, {"b.jsonl": ['{"id": 0, "text": "Owls hunt."}']}],
        2,
    ),
    "equal short answers": ([{f"{index}.txt": ["Thank you."] for index in range(3)}] * 2, 3),
    "shared header": (
        [{f"{index}.txt": [*HEADER_LINES, *LINES[3 * index : 3 * index + 3]] for index in range(4)}],
        52,
    ),
    "one repeated line": ([{"a.txt": LINES[:1] * 20}, {"b.txt": LINES[:1] * 30}], 50),
    "same name, other text": ([{"x/a.txt": LINES[:20]}, {"y/a.txt": LINES[20:40]}], 40),
}


@pytest.mark.parametrize("case", SOURCE_CASES)
def test_context_count_of_related_files(case, graph, write_file):
    loads, expected_count = SOURCE_CASES[case]
    for files in loads:
        report = load([write_file(content, name) for name, content in files.items()], graph=graph)
    assert report.contexts == expected_count


def test_a_change_of_spacing_is_an_edit(graph, write_file):
    assert load(write_file("The gov ern ment sold the riv er bank.", "scan.txt"), graph=graph).tokens == 9
    report = load(write_file("The government sold the river bank.", "scan.txt"), graph=graph)
    assert (report.changed, report.contexts, report.tokens) == (True, 1, 6)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("floor", 3),
        ("vocabulary", 9),
        ("language", "de"),
        ("context", "line"),
        ("preset", "jurgens"),
        ("stopwords", "rat"),
    ],
)
def test_a_conflicting_option_is_rejected(option, value, graph, write_file):
    load(write_file(LINES[:60]), graph=graph, floor=2, vocabulary=30, stopwords=write_file("cat"))
    expected = read_counts(graph)
    path = write_file(LINES[60:])
    with pytest.raises(InputError, match=f"conflicts.*--{option}"):
        load(path, graph=graph, **{option: write_file(value) if option == "stopwords" else value})
    assert read_counts(graph) == expected


def test_options_that_equal_the_stored_ones_are_accepted(graph, write_file):
    load(write_file(LINES[:60]), graph=graph, floor=2)
    assert (
        load(write_file(LINES[60:]), graph=graph, floor=2, language="EN", context="sentence").contexts == 120
    )


def test_an_option_given_later_applies_to_the_stored_text(graph, write_file, load_and_snapshot):
    path = write_file(LINES)
    load(path, graph=graph)
    assert load(graph=graph, floor=4).changed
    assert read_counts(graph) == load_and_snapshot(path, floor=4)


def test_senses_older_than_the_last_load_are_stale(graph, write_file, caplog):
    path = write_file(LINES)
    induce(path, method="neighbourhoods", graph=graph)
    load(path, graph=graph)
    assert not senses("mouse", graph=graph).stale
    load(texts=corpora.generate_sentences(10, seed=1), graph=graph)
    assert senses("mouse", graph=graph).stale
    assert "stale" in caplog.text
    assert [summary.stale for summary in graphs() if summary.name == graph] == [True]
    cluster(method="neighbourhoods", graph=graph)
    assert not senses("mouse", graph=graph).stale
