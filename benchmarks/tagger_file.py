"""The size, load time, latency and throughput of a graph's exported tagger.

Usage: python benchmarks/tagger_file.py [--graph NAME] [--sentences N] [--print-only]

Writes the section "tagger-file" of docs/results/performance.md.
"""

import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from harness.arguments import create_parser
from harness.measurement import measure_command, measure_sensegraph
from harness.sections import PERFORMANCE_PAGE, format_table, write_section

import sensegraph
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.senses import require_senses
from sensegraph.cypher.store import Store, open_store
from sensegraph.graph.blocks import read_corpus_blocks

PROCESS_RUN_COUNT = 3
# The encoder is about a hundred times as slow as the fast classifiers.
ENCODER_SENTENCE_DIVISOR = 50
LOAD_SCRIPT = """
import sys, time
start_time = time.perf_counter()
import sensegraph
tagger = sensegraph.load_tagger(sys.argv[1], fast=True)
load_time = time.perf_counter()
tagger.tag_text("She clicked the mouse.")
print(load_time - start_time, time.perf_counter() - load_time)
"""


def iter_sentences(store: Store, metadata: GraphMetadata) -> Iterator[str]:
    """Yield the contexts of the graph's blocks, which are in random order."""
    for block_id in np.random.default_rng(0).permutation(metadata.block_count).tolist():
        for _, block in read_corpus_blocks(store, metadata, [block_id]):
            for start, end in itertools.pairwise(block.tokens.context_offsets.tolist()):
                yield block.text[block.starts[start] : block.ends[end - 1]]


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def count_words(sentences: list[str]) -> int:
    return sum(len(sentence.split()) for sentence in sentences)


def measure_tagging(tagger: sensegraph.FileTagger, sentences: list[str]) -> list[str]:
    """Warm up on half of `sentences`, and then time the others, which the tagger has not seen."""
    warmup_sentences, sentences = sentences[: len(sentences) // 2], sentences[len(sentences) // 2 :]
    single_sentences, batch = sentences[: len(sentences) // 5], sentences[len(sentences) // 5 :]
    tagger.tag(warmup_sentences)
    milliseconds = [1000 * measure_seconds(tagger.tag_text, sentence) for sentence in single_sentences]
    return [
        f"{count_words(single_sentences) / len(single_sentences):.0f}",
        *(f"{percentile:.2f}" for percentile in np.percentile(milliseconds, [50, 95])),
        f"{count_words(batch) / measure_seconds(tagger.tag, batch):,.0f}",
    ]


def build_section(graph: str, sentence_count: int, path: Path) -> str:
    export = measure_sensegraph("export", path, "--graph", graph)
    loads = [measure_command([sys.executable, "-c", LOAD_SCRIPT, path]) for _ in range(PROCESS_RUN_COUNT)]
    durations = zip(*(map(float, load.stdout.split()) for load in loads), strict=True)
    load_seconds, first_call_seconds = map(statistics.median, durations)
    with open_store(graph) as store:
        metadata = require_senses(store)
        sentences = list(itertools.islice(iter_sentences(store, metadata), sentence_count))
    np.random.default_rng(0).shuffle(sentences)
    encoder_sentences = sentences[: max(len(sentences) // ENCODER_SENTENCE_DIVISOR, 10)]
    rows = [
        ["`fast=True`", *measure_tagging(sensegraph.load_tagger(path, fast=True), sentences)],
        ["Default", *measure_tagging(sensegraph.load_tagger(path), encoder_sentences)],
    ]
    header = [
        "Tagger",
        "Words a sentence",
        "One sentence: median ms",
        "95th percentile",
        "Batch: words a second",
    ]
    return f"""## The tagger file

`python benchmarks/tagger_file.py --graph {graph}`, on {os.process_cpu_count()} cores.
The graph has {metadata.token_count:,} tokens and {metadata.word_count:,} words, \
clustered by `{metadata.method}`.
`export` takes {export.seconds:.1f} s, and its [file](../guides/tagger-files.md) has \
**{path.stat().st_size / 1e6:.1f} MB**.
A new process imports sensegraph and loads it in **{load_seconds:.2f} s**.
Its first sentence takes a further {first_call_seconds:.2f} s, \
with a peak of {loads[0].peak_gigabytes:.2f} GB.

The table times one process on sentences of the corpus, after it has tagged \
{len(sentences) // 2:,} others
with `fast=True`, or {len(encoder_sentences) // 2:,} by default.

{format_table(header, rows)}"""


def main() -> None:
    parser = create_parser(__doc__, requires_data=False)
    parser.add_argument("--graph", default="default")
    parser.add_argument("--sentences", type=int, default=20_000, help="the number of sentences to tag")
    parser.add_argument("--print-only", action="store_true", help="do not modify the docs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        markdown = build_section(options.graph, options.sentences, Path(directory, "senses.tagger"))
    if options.print_only:
        print(markdown)
    else:
        write_section(PERFORMANCE_PAGE, "tagger-file", markdown)


if __name__ == "__main__":
    main()
