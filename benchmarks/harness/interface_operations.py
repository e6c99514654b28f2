"""The inputs and the rows of benchmarks/interfaces.py."""

import gzip
import itertools
import json
import random
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

lazy import pandas as pd
lazy import spacy

import sensegraph
lazy from sensegraph.cypher.browser import load_pack_queries
lazy from sensegraph.cypher.store import Store, open_store

#: The corpus's most frequent noun, so that lookups are worst cases and the smallest budget encodes it.
WORD = "country"
LABEL = f"{WORD}.n.1"
SENTENCE = "Every country has the right to use its own resources."
#: The word count of each input file at the usual size.
WORD_COUNTS = {"corpus": 100_000, "new": 20_000, "short": 1_000, "addition": 1_000}
BUDGET = 6_000

_resources = ExitStack()  # Open until the worker process exits.


@dataclass(frozen=True)
class Workload:
    """The operations run in the directory that `write_inputs` has filled."""

    graph: str
    budget: int


class Command(NamedTuple):
    """`arguments` is a command line without `--graph`, in which {budget} is replaced."""

    label: str
    arguments: str
    graph_suffix: str | None = ""
    interface: str = "Command"

    def list_arguments(self, workload: Workload) -> list[str]:
        graph_options = [] if self.graph_suffix is None else ["--graph", workload.graph + self.graph_suffix]
        return [*shlex.split(self.arguments.format(budget=workload.budget)), *graph_options]


class Call(NamedTuple):
    """`prepare` takes the graph's name, and returns the repeatable function to time."""

    label: str
    prepare: Callable[[str], Callable[[], object]]
    interface: str = "API"


def write_inputs(corpus_path: Path, directory: Path, scale: float) -> None:
    """Write disjoint random samples of the speeches, with `scale` times the WORD_COUNTS."""
    with gzip.open(corpus_path) as file:
        lines = list(file)
    random.Random(0).shuffle(lines)
    records = map(json.loads, lines)
    for name, word_count in WORD_COUNTS.items():
        with (directory / f"{name}.jsonl").open("w", encoding="utf-8") as output:
            for record in _take_words(records, round(scale * word_count)):
                print(json.dumps(record), file=output)


def _take_words(records: Iterator[dict[str, str]], word_count: int) -> Iterator[dict[str, str]]:
    while word_count > 0:
        record = next(records)
        words = record["text"].split(" ")[:word_count]
        word_count -= len(words)
        yield record | {"text": " ".join(words)}


def _bind_function(name: str, *arguments: object, **options: object) -> Callable[[str], Callable[[], object]]:
    return lambda graph: partial(getattr(sensegraph, name), *arguments, graph=graph, **options)


def _read_frame(name: str) -> pd.DataFrame:
    return pd.read_json(f"{name}.jsonl", lines=True, convert_dates=False)


def _prepare_frame_tagging(graph: str) -> Callable[[], object]:
    frame = _read_frame("new")
    return lambda: sensegraph.token_frame(sensegraph.tag(texts=frame, fast=True, graph=graph))


def _prepare_file_tagging(method_name: str, read_texts: Callable[[], object]) -> Callable[[], object]:
    return partial(getattr(sensegraph.load_tagger("senses.tagger", fast=True), method_name), read_texts())


def _prepare_spacy_pipeline(graph: str) -> Callable[[], object]:
    nlp = spacy.blank("en")
    nlp.add_pipe("sensegraph", config={"tagger": "senses.tagger", "fast": True})
    texts = _read_frame("new").text.tolist()
    return lambda: sum(map(len, nlp.pipe(texts)))


def _prepare_renaming(graph: str) -> Callable[[], object]:
    numbers = itertools.count()
    return lambda: sensegraph.edit_rename(LABEL, f"name {next(numbers)}", graph=graph)


def _prepare_splitting(graph: str) -> Callable[[], object]:
    return lambda: (sensegraph.edit_split(LABEL, graph=graph), sensegraph.edit_undo(graph=graph))


@cache
def _get_store(graph: str) -> Store:
    return _resources.enter_context(open_store(graph))


@cache
def _get_explorer_url(graph: str) -> str:
    return _resources.enter_context(sensegraph.explore(port=0, graph=graph)).url


def _create_query(label: str, query_name: str) -> Call:
    def run_query(graph: str) -> list[Any]:
        with _get_store(graph).open_session() as session:
            query = load_pack_queries()[query_name].text
            return list(session.run(query, graph=graph, word=WORD, level="coarse", sense=LABEL))

    return Call(label, lambda graph: partial(run_query, graph), "Cypher")


def _create_request(label: str, path: str, form: dict[str, str] | None = None) -> Call:
    def prepare_request(graph: str) -> Callable[[], object]:
        opener, url = build_opener(ProxyHandler({})), _get_explorer_url(graph) + path
        return lambda: opener.open(url, urlencode(form).encode() if form else None).read()

    return Call(label, prepare_request, "Page")


#: In the order of execution, which the later operations depend on.
OPERATIONS: list[Command | Call] = [
    Command("`load`", "load corpus.jsonl"),
    Command("`cluster --budget`, default method", "cluster --budget {budget}"),
    Command("`tag`, with the encoder", "tag short.jsonl -o out.jsonl"),
    Command("`tag --fast`", "tag new.jsonl --fast -o out.jsonl"),
    Command("`tag --fast --format csv`", "tag new.jsonl --fast -o out.csv"),
    Command("`export --format tagger`", "export senses.tagger"),
    Command("`tag --tagger --fast`", "tag new.jsonl --tagger senses.tagger --fast -o out.jsonl", None),
    Command("`senses WORD`", f"senses {WORD}"),
    Command("`concordance WORD --fast`", f"concordance {WORD} --fast"),
    Command("`match WORD`", f"match {WORD}"),
    Command("`terms`", "terms"),
    Command("`compare --save`", "compare --save"),
    Command("`export` of the inventory, CSV", "export senses.csv"),
    Command("`export` of the graph, GraphML", "export senses.graphml"),
    Command("`export --word`, DMLex", f"export glossary.json --word {WORD}"),
    Command("`export --word`, PNG", f"export word.png --word {WORD}"),
    _create_query("A word's senses, drawn", "senses"),
    _create_query("A word's neighbourhood", "neighbourhood"),
    _create_query("The words with most senses", "most-senses"),
    _create_query("The words that differ most", "changed-words"),
    _create_request("Front page", ""),
    _create_request("A word's entry", f"word/{WORD}"),
    _create_request("A word's diagram", f"picture/{WORD}?width=1060"),
    _create_request("A page of lines", f"lines/{WORD}?sense={LABEL}"),
    _create_request("A word's timeline", f"timeline/{WORD}"),
    _create_request("Tagging a sentence, with the encoder", "tag", {"text": SENTENCE}),
    Command("`edit split`", f"edit split {LABEL}"),
    Command("`edit undo`", "edit undo"),
    Call("`load_tagger`", lambda graph: partial(sensegraph.load_tagger, "senses.tagger")),
    Call(
        "`tag_text` of a sentence, tagger file, fast",
        lambda graph: _prepare_file_tagging("tag_text", lambda: SENTENCE),
    ),
    Call(
        "`tag_frame`, tagger file, fast",
        lambda graph: _prepare_file_tagging("tag_frame", lambda: _read_frame("new")),
    ),
    Call("`token_frame(tag(…))` of a frame, fast", _prepare_frame_tagging),
    Call("spaCy's `nlp.pipe`, tagger file, fast", _prepare_spacy_pipeline),
    Call("`senses`", _bind_function("senses", WORD)),
    Call("`concordance`, fast", _bind_function("concordance", WORD, fast=True)),
    Call("`sense_inventory`", _bind_function("sense_inventory")),
    Call("`edit_rename`", _prepare_renaming),
    Call("`edit_split` and `edit_undo`", _prepare_splitting),
    Call("`compare` of one word", _bind_function("compare", WORD)),
    Command("`db backup --graph`", "db backup graph.backup"),
    Command("`db restore --graph`", "db restore graph.backup", "-copy"),
    Command("`drop`", "drop --yes", "-copy"),
    Command("`load` of 1% more text", "load addition.jsonl"),
    Command("`cluster --method neighbourhoods`", "cluster --method neighbourhoods"),
    Command("`tag`, neighbourhoods", "tag new.jsonl -o out.jsonl"),
    Command("`cluster --method links`", "cluster --method links"),
    Command("`tag`, links", "tag new.jsonl -o out.jsonl"),
]
