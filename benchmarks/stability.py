"""The stability of coarse senses under another seed, and of their labels after 30% more text.

Writes the section "stability-METHOD" of docs/results/accuracy.md. The text is the first documents of PATH;
a random selection of them is loaded first, and the rest is added.

Usage: python benchmarks/stability.py PATH --method contextual [--tokens 200000] [--words W,...]
"""

import argparse
import itertools
import random
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from harness.arguments import create_parser
from harness.sections import ACCURACY_PAGE, format_percent, format_table, write_section
from numpy.typing import NDArray

import sensegraph
from sensegraph.analysis.scores.tables import adjusted_rand, contingency
from sensegraph.cypher.repositories.senses import read_senses
from sensegraph.cypher.repositories.words import read_words
from sensegraph.cypher.store import open_store
from sensegraph.loader.passages import read_passages

GRAPH = "benchmark-stability"
GROWTH = 0.3


class Lexeme(NamedTuple):
    """The sampled occurrence `ids` of a word in one part of speech, each with its coarse label."""

    occurrence_count: float
    ids: NDArray[np.int64]
    labels: NDArray[np.str_]
    is_ambiguous: bool


class Comparison(NamedTuple):
    """One lexeme in two clusterings. `is_ambiguous` holds if it has several senses in either."""

    occurrence_count: float
    is_ambiguous: bool
    ari: float
    retained_proportion: float


def count_tokens(paragraphs: list[str]) -> int:
    return sum(len(paragraph.split()) for paragraph in paragraphs)


def read_texts(path: Path, token_count: int) -> tuple[list[str], list[str]]:
    """Return the paragraphs of about `token_count` tokens, and of the further documents to add."""
    documents, total_count = [], 0
    for _, passages in itertools.groupby(read_passages(path), lambda passage: (passage.source, passage.id)):
        documents.append([passage.text for passage in passages])
        if (total_count := total_count + count_tokens(documents[-1])) >= (1 + GROWTH) * token_count:
            break
    random.Random(0).shuffle(documents)
    paragraphs = list(itertools.chain(*documents))
    offsets = np.cumsum([count_tokens([paragraph]) for paragraph in paragraphs])
    split_index = int(offsets.searchsorted(total_count / (1 + GROWTH)))
    return paragraphs[:split_index], paragraphs[split_index:]


def read_lexemes() -> dict[tuple[str, str], Lexeme]:
    with open_store(GRAPH, None) as store:
        words = read_senses(store, read_words(store).keys, ["occurrences"])
    lexemes = {}
    for word in words.values():
        for pos in {sense.pos for sense in word.senses}:
            senses = [sense for sense in word.get_senses("coarse") if sense.pos == pos]
            lexemes[word.key, pos] = Lexeme(
                word.count * sum(sense.share for sense in senses),
                np.concatenate([sense.occurrences for sense in senses]),
                np.repeat([sense.label for sense in senses], [len(sense.occurrences) for sense in senses]),
                is_ambiguous=sum(not sense.is_name for sense in senses) > 1,
            )
    return lexemes


def compare_lexemes(
    old_lexemes: dict[tuple[str, str], Lexeme], new_lexemes: dict[tuple[str, str], Lexeme]
) -> Iterator[Comparison]:
    """Compare the labels of the occurrences that are in both samples."""
    for key in sorted(old_lexemes.keys() & new_lexemes.keys()):
        old, new = old_lexemes[key], new_lexemes[key]
        _, old_indices, new_indices = np.intersect1d(old.ids, new.ids, return_indices=True)
        if len(old_indices):
            label_pair = old.labels[old_indices], new.labels[new_indices]
            table = contingency(*(np.unique(labels, return_inverse=True)[1] for labels in label_pair))
            yield Comparison(
                old.occurrence_count,
                old.is_ambiguous or new.is_ambiguous,
                float(adjusted_rand(table)),
                float(np.mean(label_pair[0] == label_pair[1])),
            )


def format_row(name: str, comparisons: list[Comparison]) -> list[str]:
    def format_retention(items: list[Comparison]) -> str:
        weights = [item.occurrence_count for item in items]
        return format_percent(fmean([item.retained_proportion for item in items], weights)) if items else "-"

    ambiguous = [comparison for comparison in comparisons if comparison.is_ambiguous]
    ari = f"{fmean(comparison.ari for comparison in ambiguous):.2f}" if ambiguous else "-"
    return [name, str(len(ambiguous)), ari, format_retention(comparisons), format_retention(ambiguous)]


def measure_stability(arguments: argparse.Namespace) -> str:
    """Seed 1 runs first, so that the text is added to a graph that was last clustered with seed 0."""
    texts, added_texts = read_texts(arguments.path, arguments.tokens)
    token_count = sensegraph.load(texts=texts, graph=GRAPH).tokens
    clusterings = []
    for seed, new_texts in ((1, []), (0, []), (0, added_texts)):
        if new_texts:
            sensegraph.load(texts=new_texts, graph=GRAPH)
        sensegraph.cluster(method=arguments.method, words=arguments.words, seed=seed, graph=GRAPH)
        clusterings.append(read_lexemes())
    rows = [
        format_row(name, list(compare_lexemes(*pair)))
        for name, pair in zip(("Another seed", "30% more text"), itertools.pairwise(clusterings), strict=True)
    ]
    header = ["Change", "Ambiguous words", "Their mean ARI", "Labels kept, %", "On ambiguous words, %"]
    return (
        f"### Stability of `{arguments.method}`\n\n"
        f"From `python benchmarks/stability.py {arguments.path.name} --method {arguments.method}`, on "
        f"{token_count:,} tokens. A word is ambiguous if it has\ntwo coarse senses, names apart, in either "
        "run. Labels are compared on the sampled occurrences, weighted by word frequency.\n\n"
        + format_table(header, rows)
    )


def main() -> None:
    parser = create_parser(__doc__, requires_data=False)
    parser.add_argument("path", metavar="PATH", type=Path, help="a corpus file")
    parser.add_argument("--method", default="contextual")
    parser.add_argument("--tokens", type=int, default=200_000, help="the size of the text before it grows")
    parser.add_argument("--words", help="cluster only these comma-separated words")
    arguments = parser.parse_args()
    try:
        write_section(ACCURACY_PAGE, f"stability-{arguments.method}", measure_stability(arguments))
    finally:
        with suppress(sensegraph.GraphError):
            sensegraph.drop(graph=GRAPH)


if __name__ == "__main__":
    main()
