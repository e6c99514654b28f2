"""`compare`: agreement with human scores, false discoveries, planted changes, and speed.

Writes the section "compare" of docs/results/accuracy.md, or with --speed that of performance.md.
A graph that is named but does not exist is induced with the default settings, and is kept.

Usage: python benchmarks/compare.py DATA [--dwug-graph NAME] [--sotu-graph NAME] [--full]
       python benchmarks/compare.py DATA --speed [--un-graph NAME] [--skip-scaling]
"""

import argparse
import gzip
import json
import random
import re
import statistics
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.arguments import create_parser
from harness.measurement import measure_sensegraph
from harness.sections import ACCURACY_PAGE, PERFORMANCE_PAGE, format_table, write_section
lazy from scipy.stats import spearmanr

import sensegraph
lazy from sensegraph.comparison.comparer import Comparer, ComparisonRequest
lazy from sensegraph.comparison.documents import read_document_index
lazy from sensegraph.comparison.groups import create_grouping
lazy from sensegraph.comparison.results import Comparison
lazy from sensegraph.cypher.metadata import require_graph
lazy from sensegraph.cypher.repositories.senses import require_senses
lazy from sensegraph.cypher.store import open_store
lazy from sensegraph.graph.blocks import read_corpus_tokens
lazy from sensegraph.loader.tokens import TokenType

PLANTED_COUNT = 20
TOP_COUNT = 50
START_YEARS = range(1880, 1961)
#: A planted noun has this many occurrences before its start year, and the replaced noun after it.
MIN_PLANTED_COUNT = 100
#: The number of occurrences that `cluster` aims at for each word within its budget.
PLANTED_SAMPLE_SIZE = 100
SCALING_BUDGET = 30_000
TIMELINE_WORDS = ("energy", "power", "climate", "bank", "cell")

type Record = dict[str, str]


class PlantedChange(NamedTuple):
    """From `start_year` on, `word` replaces a proportion of `replaced_word` that grows from 0 to 1."""

    word: str
    replaced_word: str
    start_year: int


def read_records(path: Path) -> list[Record]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def ensure_graph(graph: str, path: Path) -> None:
    if not any(summary.name == graph and summary.method for summary in sensegraph.graphs()):
        sensegraph.induce(path, graph=graph)


@contextmanager
def create_temporary_graph() -> Iterator[str]:
    graph = f"benchmark-{uuid.uuid4().hex[:8]}"
    try:
        yield graph
    finally:
        with suppress(sensegraph.GraphError):
            sensegraph.drop(graph=graph)


def score_dwug(data_directory: Path, graph: str) -> str:
    lines = (data_directory / "dwug-en" / "change.jsonl").read_text("utf-8").splitlines()
    gold_scores = {record["lemma"]: record["graded"] for record in map(json.loads, lines)}
    scores = {word.key: word.score for word in sensegraph.compare(by="period", graph=graph)}
    correlation = spearmanr([scores[lemma] for lemma in gold_scores], list(gold_scores.values())).statistic
    return f"{correlation:.2f} on {len(gold_scores)} words"


def rank_with_shuffled_dates(graph: str) -> Comparison:
    """Permute the dates among the documents in memory, and rank the words as `compare` does."""
    with open_store(graph) as store:
        metadata = require_senses(store)
        documents = read_document_index(store, metadata)
        document_ids = documents.document_ids.tolist()
        dates = list(dict(zip(document_ids, documents.get_values("date"), strict=True)).values())
        random.Random(0).shuffle(dates)
        origins = [
            origin._replace(date=dates[document_id])
            for origin, document_id in zip(documents.origins, document_ids, strict=True)
        ]
        grouping = create_grouping(replace(documents, origins=origins), "date")
        comparer = Comparer(store, metadata, ComparisonRequest(), grouping)
        return comparer.compare_samples(comparer.sample_words(comparer.read_words()))


def list_nouns(graph: str) -> list[str]:
    """Return the lemmas that are nearly always common nouns, and that form their plural with "s"."""
    counts: Counter[str] = Counter()
    noun_counts: Counter[str] = Counter()
    with open_store(graph) as store:
        for tokens in read_corpus_tokens(store, require_graph(store)):
            for line, count in zip(tokens.type_lines, tokens.type_counts.tolist(), strict=True):
                token_type = TokenType.from_line(line)
                counts[token_type.lemma] += count
                noun_counts[token_type.lemma] += count * (token_type.pos == "n" and not token_type.is_name)
    nouns = (lemma for lemma, count in counts.items() if noun_counts[lemma] >= 0.9 * count)
    return sorted(noun for noun in nouns if re.fullmatch("[a-z]+[^sxyh]", noun))


def select_changes(records: list[Record], nouns: list[str]) -> list[PlantedChange]:
    """Pair random `nouns`, which are removed from the list."""
    counts_by_year: dict[int, Counter[str]] = {}
    for record in records:
        counts_by_year.setdefault(int(record["date"]), Counter()).update(re.findall(r"\w+", record["text"]))

    def count_occurrences(noun: str, years: range) -> int:
        return sum(
            counts[noun] + counts[f"{noun}s"] for year, counts in counts_by_year.items() if year in years
        )

    rng = random.Random(0)
    rng.shuffle(nouns)
    changes = []
    for start_year in rng.choices(START_YEARS, k=PLANTED_COUNT):
        pair = []
        for years in (range(start_year), range(start_year, 10_000)):
            pair.append(next(noun for noun in nouns if count_occurrences(noun, years) >= MIN_PLANTED_COUNT))
            nouns.remove(pair[-1])
        changes.append(PlantedChange(*pair, start_year))
    return changes


def plant_changes(records: list[Record], changes: list[PlantedChange]) -> Iterator[Record]:
    rng = random.Random(0)
    changes_by_word = {change.replaced_word: change for change in changes}
    pattern = re.compile(rf"\b({'|'.join(changes_by_word)})(?=s?\b)")
    last_year = max(int(record["date"]) for record in records)
    for record in records:

        def replace_word(match: re.Match[str], year: int = int(record["date"])) -> str:
            word, _, start_year = changes_by_word[match[1]]
            return word if rng.random() < (year - start_year) / (last_year - start_year) else match[1]

        yield record | {"text": pattern.sub(replace_word, record["text"])}


def induce_planted_graph(path: Path, sotu_graph: str, graph: str, is_full: bool) -> list[PlantedChange]:
    """Repeating it reuses the stored text and vectors."""
    records = read_records(path)
    changes = select_changes(records, list_nouns(sotu_graph))
    words = [change.word for change in changes]
    options = {} if is_full else {"words": words, "max_contexts": PLANTED_SAMPLE_SIZE}
    sensegraph.induce(texts=plant_changes(records, changes), graph=graph, **options)
    return changes


def rank_planted_changes(path: Path, ranking: Comparison, arguments: argparse.Namespace) -> list[int]:
    """Return the ranks of the planted words. Without --full, the other scores are those of `ranking`."""
    is_full = arguments.full
    graph = f"benchmark-planted{'-full' if is_full else ''}"
    changes = induce_planted_graph(path, arguments.sotu_graph, graph, is_full)
    planted_words = [change.word for change in changes]
    scores = {word.key: word.score for word in sensegraph.compare(graph=graph)}
    if not is_full:
        scores = {word.key: word.score for word in ranking if word.key not in planted_words} | scores
    ranks = {key: rank for rank, key in enumerate(sorted(scores, key=lambda key: -scores[key]), 1)}
    for change in changes:
        print(*change, scores.get(change.word), ranks.get(change.word))
    return [ranks.get(word, len(ranks) + 1) for word in planted_words]


def measure_accuracy(arguments: argparse.Namespace) -> str:
    sotu_path = arguments.data_directory / "sotu" / "corpus.jsonl.gz"
    ensure_graph(arguments.dwug_graph, arguments.data_directory / "dwug-en" / "instances.jsonl.gz")
    ensure_graph(arguments.sotu_graph, sotu_path)
    ranking = sensegraph.compare(graph=arguments.sotu_graph)
    ranks = rank_planted_changes(sotu_path, ranking, arguments)
    rows = [
        (
            "DWUG EN: Spearman's ρ with the human scores of change",
            score_dwug(arguments.data_directory, arguments.dwug_graph),
        ),
        ("State of the Union: significant words", format_discoveries(ranking)),
        (
            "The same, with the dates shuffled among the documents",
            format_discoveries(rank_with_shuffled_dates(arguments.sotu_graph)),
        ),
        (
            f"Planted changes in the top {TOP_COUNT}",
            f"{sum(rank <= TOP_COUNT for rank in ranks)} of {len(ranks)}",
        ),
        ("Their median rank", f"{statistics.median(ranks):.0f} of {len(ranking):,}"),
    ]
    procedure = (
        "The whole planted corpus is induced and ranked."
        if arguments.full
        else "The planted text is loaded as its own graph, in which only the planted nouns are clustered, on "
        f"{PLANTED_SAMPLE_SIZE} occurrences each. Their scores are ranked among those of the other words "
        "in the unplanted graph. `--full` induces and ranks the whole planted corpus instead."
    )
    return f"""## Comparing senses

From `python benchmarks/compare.py DATA`.

{format_table(["Check", "Result"], rows)}

A planted change pairs two random nouns. From a year between {START_YEARS[0]} and {START_YEARS[-1]} on,
one replaces a proportion of the other that grows to all of it in the last address.
{procedure}

The first 25 words of the ranking: {", ".join(word.word for word in ranking[:25])}."""


def format_discoveries(ranking: Comparison) -> str:
    return f"{sum(word.significant for word in ranking):,} of {len(ranking):,}"


def time_graph(graph: str, words: list[str]) -> list[str]:
    """Return a table row. The commands come first, since a child process inherits its parent's memory."""
    ranking = measure_sensegraph("compare", "--json", "--graph", graph)
    command_seconds = [measure_sensegraph("compare", word, "--graph", graph).seconds for word in words]
    sensegraph.compare(words[0], graph=graph)
    call_seconds = []
    for word in words:
        start_time = time.perf_counter()
        sensegraph.compare(word, graph=graph)
        call_seconds.append(time.perf_counter() - start_time)
    return [
        f"{sum(source.tokens for source in sensegraph.sources(graph=graph)):,}",
        f"{len(json.loads(ranking.stdout)):,}",
        f"{ranking.seconds:.1f}",
        *(
            f"{statistics.median(seconds):.1f} ({max(seconds):.1f})"
            for seconds in (command_seconds, call_seconds)
        ),
    ]


def measure_speed(arguments: argparse.Namespace) -> str:
    path = arguments.data_directory / "un-debate" / "corpus.jsonl.gz"
    ensure_graph(arguments.un_graph, path)
    rows = [["All, default budget", *time_graph(arguments.un_graph, list(TIMELINE_WORDS))]]
    for name, step in () if arguments.skip_scaling else (("Every tenth", 10), ("All", 1)):
        with create_temporary_graph() as graph:
            sensegraph.induce(texts=read_records(path)[::step], budget=SCALING_BUDGET, graph=graph)
            words = [word.word for word in sensegraph.compare(limit=len(TIMELINE_WORDS), graph=graph)]
            rows.append([f"{name}, `--budget {SCALING_BUDGET}`", *time_graph(graph, words)])
    header = ["Speeches", "Tokens", "Ranked words", "Ranking, s", "One word: command, s", "One word: call, s"]
    return f"""## Comparing senses

From `python benchmarks/compare.py DATA --speed`, on UN General Debate speeches by date. The time for one word
is the median of {len(TIMELINE_WORDS)} words, with the maximum in brackets. A call is `compare` in a process
that has loaded the model, as in the explorer.

{format_table(header, rows)}"""


def main() -> None:
    parser = create_parser(__doc__)
    for name in ("dwug", "sotu", "un"):
        parser.add_argument(f"--{name}-graph", default=f"benchmark-{name}", metavar="NAME")
    parser.add_argument("--full", action="store_true", help="encode the whole corpus with planted changes")
    parser.add_argument("--speed", action="store_true", help="measure the speed instead of the accuracy")
    parser.add_argument("--skip-scaling", action="store_true", help="do not build graphs of two sizes")
    arguments = parser.parse_args()
    if arguments.speed:
        write_section(PERFORMANCE_PAGE, "compare", measure_speed(arguments))
    else:
        write_section(ACCURACY_PAGE, "compare", measure_accuracy(arguments))


if __name__ == "__main__":
    main()
