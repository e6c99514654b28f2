"""The time of adding 0.1% more text to the Wikipedia graph, against that of its first load.

Usage: python benchmarks/incremental_load.py DATA

Writes the section "incremental" in docs/results/performance.md. It fails unless the stored words and weights
equal a count of all the text.
"""

import gzip
import json
import re
import tempfile
from pathlib import Path

from harness.arguments import create_parser
from harness.measurement import Measurement, measure_sensegraph
from harness.sections import PERFORMANCE_PAGE, format_table, write_section

import sensegraph
lazy from sensegraph.cypher.metadata import read_metadata
lazy from sensegraph.cypher.repositories.words import read_edges, read_words
lazy from sensegraph.cypher.store import open_store
lazy from sensegraph.graph.counting import read_tokenized_corpus
lazy from sensegraph.loader.counting.cooccurrence import collect_context_words, count_pairs

GRAPH = "benchmark-incremental"
ADDED_PROPORTION = 0.001
ADDITION_COUNT = 3


def split_corpus(corpus_directory: Path, output_directory: Path) -> tuple[list[Path], list[Path]]:
    """Return the files of the first load, and ADDITION_COUNT files of the last file's final articles."""
    *paths, last_path = sorted(corpus_directory.glob("*.gz"))
    articles = re.split(rb"(?<=</doc>\n)", gzip.decompress(last_path.read_bytes()))
    corpus_size = sum(len(gzip.decompress(path.read_bytes())) for path in [*paths, last_path])
    added_paths = [output_directory / f"addition-{index}.txt" for index in range(ADDITION_COUNT)]
    for path in added_paths:
        data = b""
        while len(data) < ADDED_PROPORTION * corpus_size:
            data += articles.pop()
        path.write_bytes(data)
    remainder_path = output_directory / last_path.name
    remainder_path.write_bytes(gzip.compress(b"".join(articles)))
    return [*paths, remainder_path], added_paths


def verify_graph() -> None:
    with open_store(GRAPH) as store:
        metadata = read_metadata(store)
        tokens, _, vocabulary = read_tokenized_corpus(store, metadata)
        words = read_words(store)
        stored_weights = read_edges(store, words.keys, tau=1)
    assert (words.keys, words.names) == (vocabulary.keys, vocabulary.names), "the words differ"
    assert (words.counts == vocabulary.counts).all(), "the word counts differ"
    context_words = collect_context_words(tokens, vocabulary.type_to_word, len(words.keys))
    assert context_words.total_pair_count == metadata.total_pair_count, "the increments differ"
    assert not (stored_weights != count_pairs(context_words, metadata.min_edge_weight)).nnz, (
        "the weights differ"
    )


def format_row(name: str, run: Measurement, first_run: Measurement) -> list[str]:
    report = json.loads(run.stdout)
    return [
        name,
        f"{report['tokens']:,}",
        f"{report['edges']:,}",
        f"{run.seconds:.1f}",
        f"{run.seconds / first_run.seconds:.1%}",
        f"{run.peak_gigabytes:.1f}",
    ]


def main() -> None:
    corpus_directory = create_parser(__doc__).parse_args().data_directory / "wikipedia"
    if any(summary.name == GRAPH for summary in sensegraph.graphs()):
        sensegraph.drop(graph=GRAPH)
    with tempfile.TemporaryDirectory() as directory_name:
        first_paths, added_paths = split_corpus(corpus_directory, Path(directory_name))
        runs = [
            measure_sensegraph("load", *paths, "--graph", GRAPH, "--json")
            for paths in [first_paths, *([path] for path in added_paths)]
        ]
    verify_graph()
    sensegraph.drop(graph=GRAPH)
    names = ["First load", *[f"{ADDED_PROPORTION:.1%} more"] * ADDITION_COUNT]
    table = format_table(
        ["`load`", "Tokens after it", "Edges after it", "Seconds", "Of the first load", "Peak GB"],
        [format_row(name, run, runs[0]) for name, run in zip(names, runs, strict=True)],
    )
    markdown = f"""## Adding text

`python benchmarks/incremental_load.py DATA` loads the Wikipedia sample and then
{ADDITION_COUNT} more files, each as a whole command. The stored words and weights then equal a
count of all the text.

{table}"""
    write_section(PERFORMANCE_PAGE, "incremental", markdown)


if __name__ == "__main__":
    main()
