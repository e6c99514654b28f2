"""The accuracy of the substitutes method. Writes the section "substitutes" of docs/results/accuracy.md.

Usage: python benchmarks/substitutes_results.py DATA [--cache FILE] [--prefix NAME]

DATA contains semeval2010/, semeval2013/ and coarsewsd/. The graphs, whose names start with NAME, are created
and then dropped. With --cache, the encoder's outputs persist in FILE, and a second run takes a few minutes.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from harness.arguments import create_parser
from harness.encoder_cache import EncoderCache
from harness.sections import ACCURACY_PAGE, format_percent, format_table, write_section
from harness.semeval import compute_fuzzy_mean, compute_vf_mean, read_tuning_words, select_words

import sensegraph
from sensegraph.analysis.scores.scorer import Scores
from sensegraph.core.records import Key, Level
from sensegraph.loader.datasets.keys import read_gold

SEEDS = (0, 1, 2)


class Task(NamedTuple):
    """The paths are relative to DATA."""

    corpus_path: str
    test_path: str
    level: Level


TASKS = {
    "SemEval-2010": Task("semeval2010/test", "semeval2010/test", "fine"),
    "SemEval-2013": Task("semeval2013/test", "semeval2013/test", "fine"),
    "CoarseWSD": Task("coarsewsd/train.jsonl", "coarsewsd/test.jsonl", "coarse"),
}


class Variant(NamedTuple):
    name: str
    no_wordnet: bool


VARIANTS = (Variant("Default", False), Variant("`--no-wordnet`", True))

#: The key of each seed, for each variant.
type Results = dict[Variant, list[Key]]


def run_task(data_directory: Path, task: Task, graph: str) -> Results:
    """Load the corpus, then cluster it and label the test set once for each variant and seed."""

    def cluster_and_label(variant: Variant, seed: int) -> Key:
        sensegraph.cluster(method="substitutes", seed=seed, no_wordnet=variant.no_wordnet, graph=graph)
        return sensegraph.label(data_directory / task.test_path, level=task.level, graph=graph).key

    sensegraph.load(data_directory / task.corpus_path, graph=graph)
    try:
        return {variant: [cluster_and_label(variant, seed) for seed in SEEDS] for variant in VARIANTS}
    finally:
        sensegraph.drop(graph=graph)


def format_mean_percents(
    seed_scores: Sequence[Scores], metrics: Iterable[Callable[[Scores], float]]
) -> list[str]:
    return [format_percent(fmean(map(metric, seed_scores))) for metric in metrics]


def build_semeval2010_table(directory: Path, results: Results) -> str:
    gold_key = read_gold(directory / "keys/gold.key")
    tuning_words = read_tuning_words(directory)
    word_sets = {"All": gold_key.keys(), "Tuning": tuning_words, "Untuned": gold_key.keys() - tuning_words}
    metrics = (
        attrgetter("v_measure"),
        attrgetter("paired_f"),
        compute_vf_mean,
        attrgetter("supervised_recall"),
    )
    rows = []
    for (variant, keys), (label, words) in itertools.product(results.items(), word_sets.items()):
        gold_subset = select_words(gold_key, words)
        seed_scores = [
            sensegraph.evaluate(select_words(key, words), gold_subset, [directory / "splits/80_20"])
            for key in keys
        ]
        sense_count = fmean(scores.clusters for scores in seed_scores)
        cells = format_mean_percents(seed_scores, metrics)
        rows.append([variant.name, f"{label} ({len(words)})", *cells, f"{sense_count:.1f}"])
    header = ["SemEval-2010", "Words", "V-measure", "Paired F", "√(V·F)", "Recall 80/20", "Senses"]
    return format_table(header, rows)


def build_semeval2013_table(directory: Path, results: Results) -> str:
    metrics = (attrgetter("fuzzy_nmi"), attrgetter("fuzzy_bcubed"), compute_fuzzy_mean)
    rows = []
    for variant, keys in results.items():
        seed_scores = [sensegraph.evaluate(key, directory / "keys/gold.key") for key in keys]
        rows.append([variant.name, *format_mean_percents(seed_scores, metrics)])
    return format_table(["SemEval-2013", "Fuzzy NMI", "Fuzzy B-cubed", "Geometric mean"], rows)


def build_coarsewsd_table(test_path: Path, results: Results) -> str:
    rows = []
    for variant, keys in results.items():
        seed_scores = [sensegraph.evaluate(key, test_path) for key in keys]
        word_cells = [
            f"{word.removesuffix('.n')} {fmean(scores.per_word[word].ari for scores in seed_scores):z.2f}"
            for word in sorted(seed_scores[0].per_word)
        ]
        means = [f"{fmean(map(attrgetter(field), seed_scores)):.3f}" for field in ("ari", "purity")]
        rows.append([variant.name, *means, ", ".join(word_cells)])
    return format_table(["CoarseWSD", "Mean ARI", "Purity", "ARI by word"], rows)


def describe_seed_effect(results_by_task: dict[str, Results]) -> str:
    key_lists = (keys for results in results_by_task.values() for keys in results.values())
    if all(key == keys[0] for keys in key_lists for key in keys):
        return "gave the same keys, since no step is random at these sizes"
    return "gave different keys"


def build_section(data_directory: Path, results_by_task: dict[str, Results]) -> str:
    return f"""## Substitutes

From `python benchmarks/substitutes_results.py DATA`. Scores are means over the seeds 0, 1 and 2, which
{describe_seed_effect(results_by_task)}.
**By default the method learns a metric from WordNet's example sentences**, which include examples of the test
words. With `--no-wordnet` it is trained on no dictionary and no sense labels.

SemEval senses are induced on the unlabelled test instances, and labelled at `--level fine`.

{build_semeval2010_table(data_directory / "semeval2010", results_by_task["SemEval-2010"])}

{build_semeval2013_table(data_directory / "semeval2013", results_by_task["SemEval-2013"])}

CoarseWSD senses are induced on the training file without its labels. The test file is then labelled at
`--level coarse`.

{build_coarsewsd_table(data_directory / TASKS["CoarseWSD"].test_path, results_by_task["CoarseWSD"])}"""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--cache", dest="cache_path", metavar="FILE", type=Path)
    parser.add_argument("--prefix", dest="graph_prefix", metavar="NAME", default="benchmark-substitutes")
    options = parser.parse_args()
    with EncoderCache(options.cache_path).patch_encoder():
        results_by_task = {
            name: run_task(options.data_directory, task, f"{options.graph_prefix}-{name.lower()}")
            for name, task in TASKS.items()
        }
    write_section(ACCURACY_PAGE, "substitutes", build_section(options.data_directory, results_by_task))


if __name__ == "__main__":
    main()
