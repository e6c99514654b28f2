"""The speed of a graph of the method `contextual`, against transformers and against release 0.1.0.

Usage: python benchmarks/contextual_speed.py DATA --graph NAME [--released-site DIR --released-graph NAME]

DATA contains un-debate/corpus.jsonl.gz, the text to tag. The graph must be English and clustered, and gains
one encoded word. The baseline needs the extra `bench`. DIR is a `pip install --target` of release 0.1.0, and
its graph must be in format 1, on the same server. Writes the section "contextual" of
docs/results/performance.md.
"""

import argparse
import gzip
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from harness.arguments import create_parser
from harness.measurement import Measurement, measure_command, measure_sensegraph
from harness.sections import PERFORMANCE_PAGE, format_table, write_section
lazy import torch
lazy import transformers

from sensegraph.analysis.encoder.hub import BERT_BASE_MODEL, PINNED_REVISIONS
from sensegraph.cypher.metadata import require_graph
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import open_store
from sensegraph.utils.parallel import get_core_count

BATCH_SIZES = (1, 8, 24, 48)
SHORT_TEXT = "She opened an account at the bank."
SHORT_TEXT_RUN_COUNT = 5
CONCORDANCE_SCRIPT = (
    "import sys, sensegraph; print(len(sensegraph.concordance(sys.argv[1], graph=sys.argv[2])))"
)


class TagRun(NamedTuple):
    """A `tag` command on `word_count` words, which wrote JSON Lines to `output_path`."""

    measurement: Measurement
    word_count: int
    output_path: Path

    def list_occurrences(self) -> list[tuple[str, int, int]]:
        """Return the sentence and the offsets of each labelled token."""
        with self.output_path.open(encoding="utf-8") as file:
            return [
                (context["text"], token["start"], token["end"])
                for context in map(json.loads, file)
                for token in context["tokens"]
            ]

    def count_occurrences(self) -> int:
        with self.output_path.open(encoding="utf-8") as file:
            return sum(len(json.loads(line)["tokens"]) for line in file)

    def format_row(self, label: str) -> list[str]:
        occurrence_count, seconds = self.count_occurrences(), self.measurement.seconds
        return [
            label,
            f"{self.word_count:,}",
            f"{occurrence_count:,}",
            f"{seconds:.1f}",
            f"{occurrence_count / seconds:,.0f}",
            f"{self.measurement.peak_gigabytes:.1f}",
        ]


def write_speeches(source_path: Path, output_path: Path, min_word_count: int) -> int:
    """Copy the first records until they have `min_word_count` words, and return their word count."""
    word_count = 0
    with gzip.open(source_path, "rb") as source, output_path.open("wb") as output:
        while word_count < min_word_count and (line := source.readline()):
            output.write(line)
            word_count += len(json.loads(line)["text"].split())
    return word_count


def measure_tagging(options: argparse.Namespace, directory: Path) -> dict[str, TagRun]:
    def run_tag(min_word_count: int, *arguments: str, environment: dict[str, str] | None = None) -> TagRun:
        input_path = Path(tempfile.mkdtemp(dir=directory), "speeches.jsonl")
        output_path = input_path.with_name("tagged.jsonl")
        source_path = options.data_directory / "un-debate/corpus.jsonl.gz"
        word_count = write_speeches(source_path, input_path, min_word_count)
        command = [sys.executable, "-P", "-c", "from sensegraph.cli.app import main; main()", "tag"]
        measurement = measure_command([*command, input_path, "-o", output_path, *arguments], environment)
        return TagRun(measurement, word_count, output_path)

    runs = {
        "`tag`": run_tag(options.word_count, "--graph", options.graph),
        "`tag --fast`": run_tag(options.fast_word_count, "--graph", options.graph, "--fast"),
    }
    if options.released_site:
        environment = {"PYTHONPATH": str(options.released_site.resolve())}
        runs["`tag` of 0.1.0"] = run_tag(
            options.fast_word_count, "--graph", options.released_graph, environment=environment
        )
    return runs


def select_words(graph: str) -> tuple[str, str | None]:
    """Return the most frequent word, and the most frequent one that is not encoded, if any."""
    with open_store(graph, None) as store:
        vocabulary = read_words(store)
        keys = [vocabulary.keys[word_id] for word_id in (-vocabulary.counts).argsort(kind="stable")]
        for offset in range(0, len(keys), 500):
            for word in read_senses(store, keys[offset : offset + 500], ()).values():
                if word.senses and not any(sense.is_encoded for sense in word.senses):
                    return keys[0], word.key
    return keys[0], None


def measure_interactive_commands(graph: str) -> dict[str, Measurement]:
    short_runs = [
        measure_sensegraph("tag", "--text", SHORT_TEXT, "--graph", graph) for _ in range(SHORT_TEXT_RUN_COUNT)
    ]
    median_run = sorted(short_runs)[SHORT_TEXT_RUN_COUNT // 2]
    runs = {f"`tag --text`, median of {SHORT_TEXT_RUN_COUNT}": median_run}
    frequent_word, unencoded_word = select_words(graph)
    concordance_run = measure_command([sys.executable, "-P", "-c", CONCORDANCE_SCRIPT, frequent_word, graph])
    label = (
        f"Concordance of the most frequent word, *{frequent_word}* ({int(concordance_run.stdout):,} lines)"
    )
    runs[label] = concordance_run
    if unencoded_word:
        runs[f"`cluster --words {unencoded_word}`, the most frequent word that was not encoded"] = (
            measure_sensegraph(
                "cluster", "--method", "contextual", "--words", unencoded_word, "--graph", graph
            )
        )
    return runs


def measure_fill_mask_rates(
    occurrences: Sequence[tuple[str, int, int]], sample_size: int
) -> dict[int, float]:
    """Return the occurrences a second at each batch size, without the time to load the model."""
    torch.set_num_threads(get_core_count())
    fill_mask = transformers.pipeline(
        "fill-mask", BERT_BASE_MODEL, revision=PINNED_REVISIONS[BERT_BASE_MODEL]
    )
    texts = [f"{text[:start]}[MASK]{text[end:]}" for text, start, end in occurrences]
    lengths = dict(zip(texts, map(len, fill_mask.tokenizer(texts)["input_ids"]), strict=True))
    texts = sorted((text for text in texts if lengths[text] <= 512), key=lengths.__getitem__)
    fill_mask(texts[:2])
    rates = {}
    for batch_size in BATCH_SIZES:
        # Batches from evenly spaced quantiles of the sorted input have as little padding as a full run's.
        batch_count = max(sample_size // batch_size, 1)
        starts = [
            (2 * index + 1) * (len(texts) - batch_size) // (2 * batch_count) for index in range(batch_count)
        ]
        sample = [text for start in starts for text in texts[start : start + batch_size]]
        start_time = time.perf_counter()
        fill_mask(sample, batch_size=batch_size)
        seconds_per_token = (time.perf_counter() - start_time) / sum(map(lengths.__getitem__, sample))
        rates[batch_size] = 1 / (seconds_per_token * statistics.fmean(map(lengths.__getitem__, texts)))
    return rates


def build_section(options: argparse.Namespace, directory: Path) -> str:
    command_runs = measure_interactive_commands(options.graph)
    tag_runs = measure_tagging(options, directory)
    # It is last, because a child process inherits the peak memory of this one.
    occurrences = tag_runs["`tag`"].list_occurrences()
    baseline_rates = measure_fill_mask_rates(occurrences, options.baseline_count)
    speedup = len(occurrences) / tag_runs["`tag`"].measurement.seconds / max(baseline_rates.values())
    tag_table = format_table(
        ["Command", "Words", "Occurrences labelled", "Seconds", "Occurrences a second", "Peak GB"],
        [run.format_row(label) for label, run in tag_runs.items()],
    )
    baseline_table = format_table(
        ["fill-mask, batch size", *map(str, baseline_rates)],
        [["Occurrences a second", *(f"{rate:.1f}" for rate in baseline_rates.values())]],
    )
    command_table = format_table(
        ["Command", "Seconds", "Peak GB"],
        [[label, f"{run.seconds:.1f}", f"{run.peak_gigabytes:.1f}"] for label, run in command_runs.items()],
    )
    return f"""## The method contextual

`python benchmarks/contextual_speed.py DATA --graph {options.graph}` times whole commands, including start-up,
in one run on {get_core_count()} cores. The text is UN General Debate speeches. Occurrences include those of
words that were not encoded, which get their only sense without the model.

{tag_table}

`tag` labels **{speedup:.0f}×** the occurrences a second of the fill-mask pipeline of transformers
{version("transformers")} with bert-base, at its best batch size. At each size the pipeline gets
{options.baseline_count} of the same occurrences in their sentences, sorted by length, and its rate is scaled
to the mean length of all. Its loading is not timed.

{baseline_table}

{command_table}"""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--graph", required=True)
    parser.add_argument("--released-site", metavar="DIR", type=Path)
    parser.add_argument("--released-graph", metavar="NAME")
    parser.add_argument("--words", dest="word_count", type=int, default=60_000, help="for `tag`")
    parser.add_argument("--fast-words", dest="fast_word_count", type=int, default=1_000_000)
    parser.add_argument("--baseline-occurrences", dest="baseline_count", type=int, default=48)
    options = parser.parse_args()
    if bool(options.released_site) != bool(options.released_graph):
        parser.error("--released-site and --released-graph must be given together.")
    with open_store(options.graph, None) as store:
        if (method := require_graph(store).method) != "contextual":
            parser.error(f"--graph {options.graph} was clustered with {method}, not with contextual.")
    with tempfile.TemporaryDirectory() as directory:
        write_section(PERFORMANCE_PAGE, "contextual", build_section(options, Path(directory)))


if __name__ == "__main__":
    main()
