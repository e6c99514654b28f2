"""All methods on SemEval-2010, in one run. Writes the section "methods" of docs/results/accuracy.md.

Usage: python benchmarks/methods.py DATA [--cache FILE]

The outputs of the models of `substitutes` are added to FILE, for substitutes_results.py. Entries that FILE
already has are charged the time that they took then.
"""

import time
from pathlib import Path
from typing import Any, NamedTuple

from harness.arguments import create_parser
from harness.encoder_cache import EncoderCache
from harness.sections import ACCURACY_PAGE, format_percent, format_table, write_section
from harness.semeval import compute_vf_mean, read_tuning_words, select_words

import sensegraph
from sensegraph.loader.datasets.keys import read_gold

GRAPH = "benchmark-methods"


class Run(NamedTuple):
    """`options` are keyword arguments of `induce`."""

    description: str
    paths: list[Path]
    options: dict[str, Any]


def list_runs(task_directory: Path) -> list[Run]:
    train_path, test_path = task_directory / "train", task_directory / "test"
    lemmas = sorted({word.rpartition(".")[0] for word in read_gold(task_directory / "keys/gold.key")})
    return [
        Run(
            "Nouns and targets, from training text",
            [train_path],
            {"method": "links", "preset": "jurgens", "targets": test_path},
        ),
        Run("All words, from training and test text", [train_path, test_path], {"method": "neighbourhoods"}),
        Run("The targets, from test text", [test_path], {"method": "contextual", "words": lemmas}),
        Run("The targets, from test text", [test_path], {"method": "substitutes"}),
    ]


def evaluate_run(task_directory: Path, run: Run, cache: EncoderCache) -> list[str]:
    """Return the row of `run` in the table."""

    def get_time() -> float:
        return time.perf_counter() + cache.saved_seconds

    start_time = get_time()
    try:
        sensegraph.induce(run.paths, graph=GRAPH, **run.options)
        label_start_time = get_time()
        key = sensegraph.label(task_directory / "test", level="fine", graph=GRAPH).key
        end_time = get_time()
    finally:
        sensegraph.drop(graph=GRAPH)
    gold_key = read_gold(task_directory / "keys/gold.key")
    untuned_words = gold_key.keys() - read_tuning_words(task_directory)
    scores, untuned_scores = (
        sensegraph.evaluate(
            select_words(key, words),
            select_words(gold_key, words),
            [task_directory / "splits/80_20"],
        )
        for words in (gold_key.keys(), untuned_words)
    )
    return [
        f"`{run.options['method']}`",
        run.description,
        format_percent(compute_vf_mean(scores)),
        format_percent(compute_vf_mean(untuned_scores)),
        format_percent(scores.supervised_recall or 0),
        f"{label_start_time - start_time:.0f}",
        f"{end_time - label_start_time:.0f}",
    ]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--cache", dest="cache_path", metavar="FILE", type=Path)
    options = parser.parse_args()
    task_directory = options.data_directory / "semeval2010"
    cache = EncoderCache(options.cache_path)
    with cache.patch_encoder():
        rows = [evaluate_run(task_directory, run, cache) for run in list_runs(task_directory)]
    header = [
        "Method",
        "Induces senses for",
        "√(V·F)",
        "68 untuned words",
        "Recall 80/20",
        "`induce`, s",
        "`label`, s",
    ]
    markdown = f"""## The methods side by side

`python benchmarks/methods.py DATA` runs each method on SemEval-2010 in one process, at `--level fine`.
We have training text for 65 of its 100 words, 21M tokens, and `label` processes 8,915 instances. For
`substitutes`, `label` reuses the encodings of `induce` and is charged the time that they took.

{format_table(header, rows)}"""
    write_section(ACCURACY_PAGE, "methods", markdown)


if __name__ == "__main__":
    main()
