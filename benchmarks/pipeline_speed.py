"""The speed of `load`, `induce`, `tag` and `senses`, against baselines.

Usage: python benchmarks/pipeline_speed.py DATA load
       python benchmarks/pipeline_speed.py DATA induce --gensim-python python3.12
       python benchmarks/pipeline_speed.py DATA tag

Writes the section of that name in docs/results/performance.md. `induce` creates the graph benchmark-wikipedia,
which `tag` requires, and `load` creates benchmark-jurgens. Neither is dropped.
"""

import gzip
import itertools
import json
import math
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness.arguments import create_parser
from harness.measurement import measure_command, measure_sensegraph, prepare_baseline_python
from harness.sections import PERFORMANCE_PAGE, write_section
lazy import neo4j
lazy from nltk.tag.perceptron import PerceptronTagger

import sensegraph
lazy from sensegraph.cypher.metadata import read_metadata
lazy from sensegraph.cypher.store import open_store
lazy from sensegraph.graph.counting import read_tokenized_corpus
lazy from sensegraph.loader.counting.cooccurrence import ContextWordSets, collect_context_words, count_pairs
lazy from sensegraph.loader.languages.english.data import get_package_data_path, read_tagger
lazy from sensegraph.loader.languages.english.token_pattern import ENGLISH_TOKEN_PATTERN

WIKIPEDIA_GRAPH = "benchmark-wikipedia"
JURGENS_GRAPH = "benchmark-jurgens"
MERGE_DURATION_SECONDS = 12
MERGE_CONTEXT_STRIDE = 20
EDGE_BATCH_SIZE = 100_000
TAGGED_FILE_COUNT = 5
NLTK_TOKEN_COUNT = 300_000

MERGE_CONTEXT_QUERY = """
UNWIND $keys AS key MERGE (w:MergeBaseline {key: key}) WITH collect(w) AS words
UNWIND range(0, size(words) - 2) AS i UNWIND range(i + 1, size(words) - 1) AS j
WITH words[i] AS a, words[j] AS b
MERGE (a)-[r:MERGED]->(b) ON CREATE SET r.weight = 1 ON MATCH SET r.weight = r.weight + 1
"""
CREATE_WORDS_QUERY = "UNWIND range(0, $word_count - 1) AS key CREATE (:MergeBaseline {key: key})"
CREATE_EDGES_QUERY = """
MATCH (w:MergeBaseline) WITH w ORDER BY w.key WITH collect(w) AS words
UNWIND $edges AS edge WITH words[edge[0]] AS a, words[edge[1]] AS b, edge[2] AS weight
CREATE (a)-[:MERGED {weight: weight}]->(b)
"""
DELETE_EDGES_QUERY = "MATCH (:MergeBaseline)-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS"
WORD2VEC_SCRIPT = """
import os, sys, time
from gensim.models.word2vec import LineSentence, Word2Vec
start_time = time.perf_counter()
Word2Vec(LineSentence(sys.argv[1]), vector_size=300, workers=os.cpu_count())
print(time.perf_counter() - start_time)
"""


class MergeBaseline(NamedTuple):
    """Pairs per second on an empty graph, and on the graph of the first half of the contexts."""

    initial_rate: float
    midpoint_rate: float
    midpoint_edge_count: int


def drop_graph_if_exists(graph: str) -> None:
    if any(summary.name == graph for summary in sensegraph.graphs()):
        measure_sensegraph("drop", "--yes", "--graph", graph)


def measure_merge_rate(session: neo4j.Session, context_words: ContextWordSets, first_index: int) -> float:
    """Return the pairs per second of one transaction per context, on a strided sample from `first_index`."""
    pair_count = 0
    start_time = time.perf_counter()
    context_ranges = itertools.pairwise(context_words.offsets)
    for start, end in itertools.islice(context_ranges, first_index, None, MERGE_CONTEXT_STRIDE):
        session.run(MERGE_CONTEXT_QUERY, keys=context_words.words[start:end].tolist()).consume()
        pair_count += math.comb(end - start, 2)
        if time.perf_counter() - start_time > MERGE_DURATION_SECONDS:
            break
    return pair_count / (time.perf_counter() - start_time)


def create_baseline_graph(session: neo4j.Session, context_words: ContextWordSets, word_count: int) -> int:
    """Bulk-load the words and all edges of `context_words`, and return the edge count."""
    weights = count_pairs(context_words, 1).tocoo()
    session.run(CREATE_WORDS_QUERY, word_count=word_count).consume()
    edges = np.column_stack((*weights.coords, weights.data)).tolist()
    for batch in itertools.batched(edges, EDGE_BATCH_SIZE, strict=False):
        session.run(CREATE_EDGES_QUERY, edges=batch).consume()
    return weights.nnz


def delete_baseline_graph(session: neo4j.Session) -> None:
    session.run(DELETE_EDGES_QUERY).consume()
    session.run("MATCH (w:MergeBaseline) DELETE w").consume()


def measure_merge_baseline() -> MergeBaseline:
    with open_store(JURGENS_GRAPH) as store, store.open_session() as session:
        corpus = read_tokenized_corpus(store, read_metadata(store))
        word_count = len(corpus.vocabulary.keys)
        context_words = collect_context_words(corpus.tokens, corpus.vocabulary.type_to_word, word_count)
        session.run("CREATE INDEX merge_baseline IF NOT EXISTS FOR (w:MergeBaseline) ON w.key").consume()
        session.run("CALL db.awaitIndexes()").consume()
        initial_rate = measure_merge_rate(session, context_words, 0)
        delete_baseline_graph(session)
        first_half = next(context_words.split_contexts(2))
        edge_count = create_baseline_graph(session, first_half, word_count)
        midpoint_rate = measure_merge_rate(session, context_words, len(first_half.offsets))
        delete_baseline_graph(session)
        session.run("DROP INDEX merge_baseline").consume()
    return MergeBaseline(initial_rate, midpoint_rate, edge_count)


def build_load_section(task_directory: Path) -> str:
    drop_graph_if_exists(JURGENS_GRAPH)
    arguments = ["--preset", "jurgens", "--targets", task_directory / "test", "--graph", JURGENS_GRAPH]
    load_run = measure_sensegraph("load", task_directory / "train", *arguments, "--json")
    report = json.loads(load_run.stdout)
    load_rate = report["increments"] / load_run.seconds
    initial_rate, midpoint_rate, edge_count = measure_merge_baseline()
    return f"""## Loading

`python benchmarks/pipeline_speed.py DATA load` times `load --preset jurgens` as a whole command, from
SemEval-2010's gzipped XML ({report["tokens"]:,} tokens) to {report["edges"]:,} committed edges. It takes
{load_run.seconds:.1f} s and {load_run.peak_gigabytes:.1f} GB for {report["increments"]:,} increments: {load_rate:,.0f} a second.

The baseline is one `MERGE` transaction per context, on the same server and with tokenising left out. It slows down
as words gain edges, so it is timed twice, for {MERGE_DURATION_SECONDS} s each.

| `MERGE` per context | Increments a second | Speed-up |
| --- | --- | --- |
| At the start, on an empty graph | {initial_rate:,.0f} | {load_rate / initial_rate:.0f}× |
| Halfway through the corpus, on its {edge_count:,} edges so far | {midpoint_rate:,.0f} | **{load_rate / midpoint_rate:.0f}×** |"""


def read_paragraphs(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            yield from (line for line in file if line.strip() and not line.startswith("<"))


def time_word2vec(python: Path, corpus_directory: Path) -> float:
    """Return gensim's training time in seconds, on lower-cased text without punctuation."""
    punctuation = b'.,;:!?()[]"'
    punctuation_to_space = bytes.maketrans(punctuation, b" " * len(punctuation))
    paragraphs = read_paragraphs(sorted(corpus_directory.iterdir()))
    with tempfile.NamedTemporaryFile() as text_file:
        text_file.writelines(line.encode().lower().translate(punctuation_to_space) for line in paragraphs)
        text_file.flush()
        return float(measure_command([python, "-c", WORD2VEC_SCRIPT, text_file.name]).stdout)


def build_induce_section(corpus_directory: Path, gensim_base_python: str) -> str:
    gensim_python = prepare_baseline_python("gensim", "gensim", base_python=gensim_base_python)
    drop_graph_if_exists(WIKIPEDIA_GRAPH)
    induce_run = measure_sensegraph(
        "induce", corpus_directory, "--method=neighbourhoods", "--graph", WIKIPEDIA_GRAPH, "--json"
    )
    report = json.loads(induce_run.stdout)
    gensim_seconds = time_word2vec(gensim_python, corpus_directory)
    return f"""## Inducing

`python benchmarks/pipeline_speed.py DATA induce` times `induce --method neighbourhoods` as a whole command, from gzipped Wikipedia text
({report["tokens"]:,} tokens) to the stored senses of {report["words"]:,} words. It takes **{induce_run.seconds:.0f} s**, and
{induce_run.peak_gigabytes:.1f} GB over all Python processes. gensim takes **{gensim_seconds:.0f} s** only to train word2vec on that text,
already tokenised, at 300 dimensions with its other defaults and all cores."""


def measure_nltk_rate(path: Path) -> float:
    """Return the whitespace-separated words per second of nltk's POS tagger, with sensegraph's weights."""
    tagger = PerceptronTagger(load=False)
    weights_path = get_package_data_path("textblob_aptagger")
    tagger.model.weights, tagger.tagdict, tagger.classes = read_tagger(weights_path)
    tagger.model.classes = tagger.classes
    token_count = word_count = 0
    seconds = 0.0
    for paragraph in read_paragraphs([path]):
        tokens = ENGLISH_TOKEN_PATTERN.findall(paragraph)
        start_time = time.perf_counter()
        tagger.tag(tokens)
        seconds += time.perf_counter() - start_time
        word_count += len(paragraph.split())
        token_count += len(tokens)
        if token_count > NLTK_TOKEN_COUNT:
            break
    return word_count / seconds


def build_tag_section(corpus_directory: Path) -> str:
    paths = sorted(corpus_directory.iterdir())[:TAGGED_FILE_COUNT]
    word_count = sum(len(paragraph.split()) for paragraph in read_paragraphs(paths))
    with tempfile.TemporaryDirectory() as output_directory:
        output_path = Path(output_directory, "tagged.jsonl")
        tag_run = measure_sensegraph("tag", *paths, "--graph", WIKIPEDIA_GRAPH, "-o", output_path)
    tag_rate = word_count / tag_run.seconds
    nltk_rate = measure_nltk_rate(paths[0])
    return f"""## Tagging

`python benchmarks/pipeline_speed.py DATA tag` times `tag` as a whole command on the Wikipedia graph of \
`neighbourhoods`, from
{word_count:,} words of gzipped text to JSON Lines: {tag_rate:,.0f} words a second, in {tag_run.peak_gigabytes:.1f} GB. nltk's perceptron
loop, with the same weights and on text already tokenised, tags parts of speech at {nltk_rate:,.0f} a second on its
one core. The ratio is **{tag_rate / nltk_rate:.1f}×**."""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("section", choices=("load", "induce", "tag"))
    parser.add_argument("--gensim-python", default="python3.12", help="a Python that gensim has wheels for")
    options = parser.parse_args()
    if options.section == "load":
        markdown = build_load_section(options.data_directory / "semeval2010")
    elif options.section == "induce":
        markdown = build_induce_section(options.data_directory / "wikipedia", options.gensim_python)
    else:
        markdown = build_tag_section(options.data_directory / "wikipedia")
    write_section(PERFORMANCE_PAGE, options.section, markdown)


if __name__ == "__main__":
    main()
