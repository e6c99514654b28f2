"""The graphs and outputs that pin a released format. Only the public API is used, so any release runs this.

To record a release, install it and run, in tests/: python -m support.format_fixture OUTPUT_DIRECTORY
"""

import csv
import dataclasses
import json
import sys
import tempfile
from pathlib import Path

from support import corpora, dumps

import sensegraph

MODEL = "google/bert_uncased_L-2_H-128_A-2"
CLUSTER_OPTIONS = {
    "neighbourhoods": {"method": "neighbourhoods", "max_contexts": 100},
    "links": {"method": "links", "cut": "similarity=0.5"},
    "substitutes": {"method": "substitutes", "model": MODEL, "words": ["bank", "mouse"], "max_contexts": 40},
}
TAGGED_TEXTS = [
    "The cat near the barn chased the mouse and the owl.",
    "The keyboard near the screen connected the mouse and the printer.",
    "The investor near the bank borrowed the cash and the loan.",
    "The ferry near the willow reached the bank and the meadow.",
]


def write_instances(path, instance_count, seed):
    records = (record | {"genre": "notes"} for record in corpora.generate_instances(instance_count, seed))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def create_sense_graph(graph, method, directory):
    """A table with metadata and a plain file that grows after a first clustering by another method."""
    table, notes, stopwords = (directory / name for name in ("letters.csv", "notes.txt", "stopwords.txt"))
    with table.open("w", newline="") as file:
        rows = (
            (f"r{n}", "letter", 1990 + n % 20, text) for n, text in enumerate(corpora.generate_sentences(250))
        )
        csv.writer(file).writerows([("id", "genre", "date", "text"), *rows])
    stopwords.write_text("near\n")
    text = "\n".join(corpora.generate_sentences(150, seed=2))
    notes.write_text(text[: len(text) // 2])
    sensegraph.load([table, notes], stopwords=stopwords, vocabulary=500, floor=1, graph=graph)
    sensegraph.cluster(method="links", words=["bank", "mouse"], cut="similarity=0.3", graph=graph)
    notes.write_text(f"{text}\nWe walked home.\n")
    sensegraph.induce(notes, tau=2, graph=graph, **CLUSTER_OPTIONS[method])


def create_jaist_graph(graph, directory):
    inventory, raw_text = directory / "inventory.jsonl", directory / "raw.txt"
    senses = (
        {
            "lemma": word,
            "sense": topic,
            "definition": corpora.NOUNS_BY_TOPIC[topic],
            "examples": [f"The {word} is here."],
        }
        for word, topics in corpora.TOPICS_BY_HOMONYM.items()
        for topic in topics
    )
    inventory.write_text("".join(json.dumps(sense) + "\n" for sense in senses))
    raw_text.write_text("\n".join(corpora.generate_sentences(200)))
    training_set = write_instances(directory / "train.jsonl", 48, seed=3)
    sensegraph.jaist_train(training_set, inventory=inventory, corpus=raw_text, graph=graph)
    sensegraph.jaist_label(write_instances(directory / "test.jsonl", 24, seed=4), system=1, graph=graph)


def get_senses_output(graph, directory):
    return [
        dataclasses.asdict(sensegraph.senses(word, level=level, examples=1000, graph=graph))
        for word in corpora.TOPICS_BY_HOMONYM
        for level in ("coarse", "fine")
    ]


def get_tag_output(graph, directory):
    contexts = sensegraph.tag(texts=TAGGED_TEXTS, graph=graph)
    return [[token._asdict() for token in context.tokens] for context in contexts]


def get_inventory_output(graph, directory):
    sensegraph.export(directory / "senses.jsonl", graph=graph)
    return list(map(json.loads, (directory / "senses.jsonl").read_text().splitlines()))


def get_concordance_output(graph, directory):
    """The lines are sorted by text, since their order by score depends on rounding."""
    sensegraph.export(directory / "bank.jsonl", word="bank", graph=graph)
    lines = map(json.loads, (directory / "bank.jsonl").read_text().splitlines())
    return sorted(lines, key=lambda line: (line["left"], line["right"], line["source"], line["id"]))


def get_jaist_output(graph, directory):
    test_set = write_instances(directory / "test.jsonl", 24, seed=4)
    return {
        system: sensegraph.jaist_label(test_set, system=system, graph=graph).key
        for system in ("1", "2", "3", "plus")
    }


SENSE_READERS = {
    "senses": get_senses_output,
    "tag": get_tag_output,
    "inventory": get_inventory_output,
    "concordance": get_concordance_output,
}
OUTPUT_READERS = dict.fromkeys(CLUSTER_OPTIONS, SENSE_READERS) | {"jaist": {"label": get_jaist_output}}


def create_graph(graph, fixture_name, directory):
    if fixture_name == "jaist":
        create_jaist_graph(graph, directory)
    else:
        create_sense_graph(graph, fixture_name, directory)


def record_fixtures(output_directory):
    with tempfile.TemporaryDirectory() as directory, dumps.open_driver(sensegraph.start_server()) as driver:
        for fixture_name, functions in OUTPUT_READERS.items():
            graph = f"fixture-{fixture_name}"
            create_graph(graph, fixture_name, Path(directory))
            dump = dumps.dump_graph(driver, graph)
            dump["outputs"] = {
                output: get_output(graph, Path(directory)) for output, get_output in functions.items()
            }
            dumps.write_dump(output_directory / f"{fixture_name}.json.gz", dump)
            sensegraph.drop(graph=graph)


if __name__ == "__main__":
    record_fixtures(Path(sys.argv[1]))
