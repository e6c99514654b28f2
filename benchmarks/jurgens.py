"""Jurgens 2011 on SemEval-2010. Writes the section "jurgens" of docs/results/accuracy.md, and its figure.

Usage: python benchmarks/jurgens.py DATA [--graph NAME]

DATA contains semeval2010/. Without --graph, the graph benchmark-jurgens is loaded and then dropped. NAME must
have been loaded from semeval2010/train with `--preset jurgens --targets semeval2010/test`. It is reclustered,
and ends with the senses of the density cut.
"""

import json
import math
import os
import platform
import statistics
import sys
import tempfile
from collections.abc import Set
from pathlib import Path
from typing import Any

from harness.arguments import create_parser
from harness.cut_criteria import DENSITY_CRITERION, select_candidate_cuts
from harness.measurement import Measurement, measure_sensegraph
from harness.sections import ACCURACY_PAGE, DOCS_DIRECTORY, format_percent, format_table, write_section
from harness.semeval import compute_vf_mean, list_training_words, read_tuning_words

import sensegraph
from sensegraph.analysis.links.cuts import Cut
from sensegraph.analysis.scores.alignment import align_key
from sensegraph.analysis.scores.scorer import Scores, WordResult, aggregate_scores
from sensegraph.cypher.store import open_store
from sensegraph.evaluation.sweep import compute_correlation
from sensegraph.evaluation.sweep_experiment import SweepExperiment, prepare_experiment
from sensegraph.loader.datasets.instances import read_instances
from sensegraph.workflows.evaluate import scorer

type JsonObject = dict[str, Any]

FIGURE_PATH = DOCS_DIRECTORY / "images" / "jurgens-sweep.png"
FIGURE_LINK = FIGURE_PATH.relative_to(ACCURACY_PAGE.parent, walk_up=True).as_posix()
EXTRAPOLATED_RUN_COUNT = 50

#: Table 1 of the paper: a row label, paired F, V-measure, and recall at 80/20 and 60/40.
PUBLISHED_SCORES = {
    "density": ("S_PD", "61.1", "3.6", "57.64", "57.64"),
    "best_v": ("S_V, selected with the gold key", "56.16", "8.7", "57.90", "57.36"),
    "best_f": ("S_F, selected with the gold key", "63.4", "0", "56.18", "56.20"),
    "one_sense": ("One sense per word", "63.4", "0", "58.67", "58.95"),
}
#: A row label, and the paper's correlation of that metric with a word's membership count at S_V.
PUBLISHED_CORRELATIONS = {
    "v_measure": ("Memberships and V-measure", "0.417 (p < 1.6e-5)"),
    "paired_f": ("Memberships and paired F", "−0.167 (p > 0.05)"),
}


class SemEvalTask:
    """The files of SemEval-2010, and the graph of its training text."""

    def __init__(self, directory: Path, graph: str) -> None:
        self.graph = graph
        self.train_path = directory / "train"
        self.test_path = directory / "test"
        self.gold_path = directory / "keys" / "gold.key"
        self.split_directories = [directory / "splits" / name for name in ("80_20", "60_40")]
        self.scoring_arguments = [
            f"--gold={self.gold_path}",
            *(f"--splits={path}" for path in self.split_directories),
        ]
        self.tuning_words = read_tuning_words(directory)
        self.training_words = list_training_words(directory)

    def create_experiment(self) -> SweepExperiment:
        instances = list(read_instances([self.test_path]))
        with open_store(self.graph) as store:
            return prepare_experiment(store, instances, scorer(self.gold_path, self.split_directories))


def measure_sweep(task: SemEvalTask) -> Measurement:
    """Run `sweep`, which also writes the figure."""
    arguments = ["sweep", task.test_path, *task.scoring_arguments, "--graph", task.graph, "--json"]
    measure_sensegraph(*arguments, "--cuts", 1)  # Compiles the kernels, which is not timed.
    return measure_sensegraph(*arguments, "--plot", FIGURE_PATH)


def verify_cut_scores(task: SemEvalTask, cut: JsonObject) -> float:
    """Exit unless `cluster`, `label` and `evaluate` reproduce `cut`. Return the seconds of the last two."""
    measure_sensegraph("cluster", "--graph", task.graph, "--cut", f"merges={cut['merges']}")
    with tempfile.TemporaryDirectory() as directory:
        key_path = Path(directory, "answers.key")
        label_run = measure_sensegraph("label", task.test_path, "-o", key_path, "--graph", task.graph)
        evaluate_run = measure_sensegraph("evaluate", key_path, *task.scoring_arguments, "--json")
    scores = json.loads(evaluate_run.stdout)
    for metric in {"v_measure", "paired_f", "supervised_recall"} & cut.keys():
        if not math.isclose(scores[metric], cut[metric], abs_tol=1e-12):
            sys.exit(f"At merges={cut['merges']}, {metric} is {scores[metric]}, expected {cut[metric]}.")
    return label_run.seconds + evaluate_run.seconds


def score_words_at_cut(experiment: SweepExperiment, merge_count: int) -> dict[str, WordResult]:
    key = experiment.build_key(experiment.build_communities(Cut("merges", merge_count)))
    return experiment.scorer.score_words(align_key(key, experiment.scorer.ids).answers, fuzzy=False)


def aggregate_subset(results: dict[str, WordResult], words: Set[str]) -> Scores:
    return aggregate_scores([results[word] for word in sorted(words)])


def build_comparison_table(sweep: JsonObject, experiment: SweepExperiment) -> str:
    solutions = sweep | {"one_sense": vars(experiment.scorer.baseline("one_sense"))}
    rows = []
    for name, (label, *published_scores) in PUBLISHED_SCORES.items():
        solution = solutions[name]
        scores = [solution["paired_f"], solution["v_measure"], *solution["recall_by_splits"].values()]
        score_cells = [
            f"{published_score} / **{format_percent(score)}**"
            for published_score, score in zip(published_scores, scores, strict=True)
        ]
        count_cells = [f"{solution[key]:,}" if key in solution else "" for key in ("merges", "communities")]
        rows.append([label, *score_cells, *count_cells])
    metric_headings = ["Paired F", "V-measure", "Recall 80/20", "Recall 60/40"]
    return format_table(["Paper / **ours**", *metric_headings, "Merges", "Communities"], rows)


def build_coverage_table(task: SemEvalTask, experiment: SweepExperiment, merge_count: int) -> str:
    results = score_words_at_cut(experiment, merge_count)
    counts = experiment.compute_curves([merge_count]).membership_counts[0].tolist()
    membership_count_by_word = dict(zip(experiment.gold_words, counts, strict=True))
    rows = []
    for label, words in (
        ("With training text", task.training_words),
        ("Without training text", results.keys() - task.training_words),
    ):
        scores = aggregate_subset(results, words)
        membership_counts = [membership_count_by_word[word] for word in words]
        rows.append(
            [
                label,
                len(words),
                membership_counts.count(0),
                f"{statistics.median(membership_counts):g}",
                f"{scores.clusters:.1f}",
                format_percent(scores.paired_f),
                format_percent(scores.v_measure),
            ]
        )
    count_headings = ["Words", "In no community", "Median memberships", "Labels used"]
    return format_table(["At S_PD", *count_headings, "Paired F", "V-measure"], rows)


def format_correlation(correlation: JsonObject) -> str:
    p_value = "< 1e-300" if correlation["p"] == 0 else f"= {correlation['p']:.1g}"
    return f"{correlation['r']:.3f} (p {p_value}, {correlation['n']:,} words)"


def build_correlation_table(task: SemEvalTask, sweep: JsonObject, experiment: SweepExperiment) -> str:
    curves = experiment.compute_curves([sweep["best_v"]["merges"]])
    has_training_text = [word in task.training_words for word in experiment.gold_words]
    rows = []
    for metric, (label, published_correlation) in PUBLISHED_CORRELATIONS.items():
        subset_correlation = compute_correlation(
            curves.membership_counts[0, has_training_text], getattr(curves, metric)[0, has_training_text]
        )
        correlations = [sweep["correlations"][metric], vars(subset_correlation)]
        rows.append([label, published_correlation, *map(format_correlation, correlations)])
    header = ["At S_V, selected with the gold key", "Paper", "Ours", "Ours, words with training text"]
    return format_table(header, rows)


def build_frequency_table(sweep: JsonObject) -> str:
    rows = [
        [label, *(format_correlation(correlations[key]) for correlations in sweep["frequency"].values())]
        for key, label in (
            ("memberships", "Frequency and memberships"),
            ("community_size", "Frequency and community size"),
        )
    ]
    return format_table(["", "At S_PD", "At S_V, selected with the gold key"], rows)


def compare_cut_criteria(task: SemEvalTask, experiment: SweepExperiment) -> str:
    """Return a table of the unsupervised criteria, and the margin of the best one over partition density."""
    tuning_means = {}
    held_out_means = {}
    rows = []
    for criterion, merge_count in select_candidate_cuts(experiment.dendrogram).items():
        results = score_words_at_cut(experiment, merge_count)
        scores = aggregate_subset(results, results.keys() - task.tuning_words)
        assert scores.supervised_recall is not None
        tuning_means[criterion] = compute_vf_mean(aggregate_subset(results, task.tuning_words))
        held_out_means[criterion] = compute_vf_mean(scores)
        fractions = [tuning_means[criterion], held_out_means[criterion]]
        fractions += [scores.v_measure, scores.paired_f, scores.supervised_recall, scores.ari]
        rows.append([criterion, f"{merge_count:,}", *map(format_percent, fractions)])
    alternatives = [criterion for criterion in tuning_means if criterion != DENSITY_CRITERION]
    best_criterion = max(alternatives, key=tuning_means.__getitem__)
    tuning_margin = 100 * (tuning_means[best_criterion] - tuning_means[DENSITY_CRITERION])
    held_out_margin = 100 * (held_out_means[best_criterion] - held_out_means[DENSITY_CRITERION])
    metric_headings = ["√(V·F), tuning words", "√(V·F), other words", "V", "F", "Recall 80/20", "ARI"]
    return f"""{format_table(["Criterion", "Merges", *metric_headings], rows)}

The last four columns are for the other words too. The best alternative on the tuning words is \
"{best_criterion}".
Against partition density it scores {tuning_margin:+.1f} there, and {held_out_margin:+.1f} on the other \
words."""


def build_section(task: SemEvalTask) -> str:
    sweep_run = measure_sweep(task)
    sweep = json.loads(sweep_run.stdout)
    sampled_cuts = [sweep["cuts"][len(sweep["cuts"]) // 3], sweep["best_v"], sweep["density"]]
    seconds_per_cut = statistics.fmean(verify_cut_scores(task, cut) for cut in sampled_cuts)
    experiment = task.create_experiment()
    return f"""## Jurgens 2011 on SemEval-2010

`python benchmarks/jurgens.py DATA` runs the paper's method (`--preset jurgens`) and a \
[`sweep`](../guides/evaluation.md#sweeping-the-cuts) of
{len(sweep["cuts"]):,} cuts. Scores are percentages over all 100 test words, but **we have training text for
only {len(task.training_words)} of them**. The graph has {len(experiment.word_table.keys):,} words, and
{len(experiment.dendrogram.edges):,} edges at τ = 25. S_V and S_F are selected with the gold key, as in the
paper, so they are upper bounds. Only S_PD is a result.

{build_comparison_table(sweep, experiment)}

![Scores and memberships along the dendrogram, and word frequency against communities]({FIGURE_LINK})

### Why the figures differ

- **Less text.** We have 250,901 of the 879,807 training contexts, so τ = 25 prunes more of the graph than in
  the paper.
- **Uneven text.** A word without training text occurs only in other words' contexts. The table below splits
  the two groups. A word in no community is unlabelled, which V-measure and paired F count as one sense, and
  recall counts as wrong.
- **Choices that the paper does not state**: its tokeniser and tagger, the order of tied merges, and how tied
  scores are broken. Their effect was not measured.
- For one sense per word at 60/40 the paper prints 58.95. The official scorer gives 58.25 on the task's own
  key.

{build_coverage_table(task, experiment, sweep["density"]["merges"])}

### Correlations

Pearson's r, with two-sided p-values. V-measure rewards many small clusters and paired F punishes them, so
these signs are also what a random split into more labels would give.

{build_correlation_table(task, sweep, experiment)}

The paper leaves open how a word's frequency relates to its communities. These are correlations of logarithms,
over all words that are in a community. Size is the mean number of words in a word's communities.
Memberships rise steeply with frequency. Size rises only up to a point, which one coefficient hides: the
figure shows it falling again for the most frequent words.

{build_frequency_table(sweep)}

### A cut without the gold key

Each criterion sees only the dendrogram. Communities are clusters of 4 words or more. The criteria are ranked
by √(V·F) on {len(task.tuning_words)} tuning words, and the best has to beat partition density on the other
{100 - len(task.tuning_words)}.

{compare_cut_criteria(task, experiment)}

The criteria that mark where a giant community forms trade paired F for V-measure, and leave recall
near that of one sense per word. `--cut auto` is the percolation cut. Its lead on the other words is so
slight that a 1% change in the vocabulary can undo it, so the default is the density cut.

### Speed of the sweep

The whole `sweep` command, with its figure, takes **{sweep_run.seconds:.1f} s** and \
{sweep_run.peak_gigabytes:.1f} GB. One
`label` and `evaluate` take {seconds_per_cut:.1f} s (the mean of {len(sampled_cuts)} cuts, without \
`cluster`), so
{EXTRAPOLATED_RUN_COUNT} would take {EXTRAPOLATED_RUN_COUNT * seconds_per_cut:.0f} s. \
At those cuts the separate runs gave the sweep's
scores to 12 decimals. Machine: {platform.machine()}, {os.process_cpu_count()} cores."""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--graph", metavar="NAME")
    options = parser.parse_args()
    task = SemEvalTask(options.data_directory / "semeval2010", options.graph or "benchmark-jurgens")
    if not options.graph:
        measure_sensegraph(
            "load", task.train_path, "--preset", "jurgens", "--targets", task.test_path, "--graph", task.graph
        )
    write_section(ACCURACY_PAGE, "jurgens", build_section(task))
    if not options.graph:
        sensegraph.drop(graph=task.graph)


if __name__ == "__main__":
    main()
