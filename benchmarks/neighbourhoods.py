"""The accuracy of `neighbourhoods`. Writes the section "neighbourhoods" of docs/results/accuracy.md.

Usage: python benchmarks/neighbourhoods.py DATA [--wikipedia GRAPH] [--semeval GRAPH]

The options name existing graphs: one induced on DATA/wikipedia, and one loaded with SemEval-2010's training
and test text.
"""

import json
import random
import re
import string
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from harness.arguments import create_parser
from harness.sections import ACCURACY_PAGE, format_percent, format_table, write_section
from harness.semeval import compute_fuzzy_mean, compute_vf_mean, list_training_words, read_tuning_words

import sensegraph
from sensegraph.core.records import Key
from sensegraph.loader.datasets.keys import read_gold
from sensegraph.loader.passages import read_passages
from sensegraph.workflows.evaluate import scorer

# Nouns that are frequent in the Wikipedia sample and have a single synset in WordNet 3.1.
# They were listed before the method existed, and none was used to tune it.
MONOSEMOUS_NOUNS = """
river data concept percent aircraft artist software wife treaty historian museum disease airport knowledge
electron daughter protein internet citizen poem victory movie valley scientist income prince dynasty dialect
equipment algorithm km guitar gene hydrogen passenger oxygen professor mathematics stadium poet doctrine
opportunity popularity composer researcher ion measurement attorney biography consensus
""".split()  # noqa: SIM905
SMALL_CORPUS_FILE_NAME = "wiki_AA3.txt.gz"
SMALL_CORPUS_TOKEN_COUNT = 100_000
PSEUDOWORD_COUNT = 20
MIN_PSEUDOWORD_PURITY = 0.7
CONFIDENCE_BIN_EDGES = (0, 0.5, 0.7, 0.9, 0.99, 1.01)
TEMPORARY_GRAPH = "benchmark-neighbourhoods"


def find_majority_senses(label_sense_pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, int]]:
    """Map each induced label to its most frequent gold sense, and that sense's instance count."""
    sense_counts_by_label: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, gold_sense in label_sense_pairs:
        sense_counts_by_label[label][gold_sense] += 1
    return {label: sense_counts.most_common(1)[0] for label, sense_counts in sense_counts_by_label.items()}


def build_calibration_table(key: Key, gold_key: Key) -> str:
    answers = [
        (*labels[0], gold_key[word][instance_id][0][0])
        for word in key
        for instance_id, labels in key[word].items()
    ]
    majority_senses = find_majority_senses((label, gold_sense) for label, _, gold_sense in answers)
    is_correct = np.array([majority_senses[label][0] == gold_sense for label, _, gold_sense in answers])
    bin_indices = np.digitize([confidence for _, confidence, _ in answers], CONFIDENCE_BIN_EDGES) - 1
    instance_counts = np.bincount(bin_indices)
    accuracies = np.bincount(bin_indices, is_correct) / instance_counts
    header = ["Confidence", "< 0.5", "0.5–0.7", "0.7–0.9", "0.9–0.99", "≥ 0.99"]
    return format_table(
        header, [["Instances", *instance_counts], ["Accuracy", *map(format_percent, accuracies)]]
    )


def build_homonym_section(test_path: Path, graph: str) -> str:
    key = sensegraph.label(test_path, graph=graph).key
    gold_key = read_gold(test_path)
    scores = sensegraph.evaluate(key, gold_key)
    ari_list = ", ".join(
        f"{word.removesuffix('.n')} {word_scores.ari:.2f}" for word, word_scores in scores.per_word.items()
    )
    return f"""### Homonyms

Induced on 40M tokens of Wikipedia alone, labelling the test file of CoarseWSD (10 words) at `--level coarse`:
mean **ARI {scores.ari:.3f}** and **purity {scores.purity:.3f}**, with {scores.clusters:.1f} senses used per word.
ARI by word: {ari_list}.

Accuracy counts a sense as the gold sense that most of its instances have.

{build_calibration_table(key, gold_key)}"""


def build_monosemy_section(graph: str) -> str:
    split_nouns = [
        noun
        for noun in MONOSEMOUS_NOUNS
        if len(sensegraph.senses(f"{noun}.n", examples=0, graph=graph).senses) > 1
    ]
    noun_count = len(MONOSEMOUS_NOUNS)
    return f"""### Monosemous words

Of {noun_count} frequent nouns that have one sense in WordNet, **{noun_count - len(split_nouns)}** get one coarse sense
in the Wikipedia graph. The others are: {", ".join(split_nouns)}."""


def cluster_and_label(test_directory: Path, graph: str) -> Key:
    """Induce the senses of a test set's words in a loaded graph, and return its key at the fine level."""
    sensegraph.cluster(
        words=[path.name.split(".")[0] for path in test_directory.rglob("*.xml")],
        method="neighbourhoods",
        graph=graph,
    )
    return sensegraph.label(test_directory, level="fine", graph=graph).key


def label_with_temporary_graph(test_directory: Path, corpus_paths: list[Path]) -> Key:
    sensegraph.load(corpus_paths, targets=test_directory, graph=TEMPORARY_GRAPH)
    key = cluster_and_label(test_directory, TEMPORARY_GRAPH)
    sensegraph.drop(graph=TEMPORARY_GRAPH)
    return key


def score_semeval2010(key: Key, gold_key: Key, splits_directory: Path) -> list[str]:
    """Return the cells for V-measure, paired F, √(V·F), recall, and the recall of the one-sense baseline."""
    subset_scorer = scorer(gold_key, [splits_directory])
    scores = subset_scorer.score(key, fuzzy=False)
    baseline_key = {
        word: {instance_id: [("one", 1.0)] for instance_id in gold_key[word]} for word in gold_key
    }
    baseline_recall = subset_scorer.score(baseline_key, fuzzy=False).supervised_recall
    assert scores.supervised_recall is not None and baseline_recall is not None
    fractions = [scores.v_measure, scores.paired_f, compute_vf_mean(scores), scores.supervised_recall]
    return [*map(format_percent, fractions), format_percent(baseline_recall)]


def build_semeval2010_table(directory: Path, graph: str | None) -> str:
    """`graph` already has the training and test text. If it is None, a temporary graph is loaded."""
    train_directory = directory / "train"
    test_directory = directory / "test"
    gold_key = read_gold(directory / "keys/gold.key")
    tuning_words = read_tuning_words(directory)
    training_words = list_training_words(directory)
    held_out_training_words = training_words - tuning_words
    if graph:
        transductive_key = cluster_and_label(test_directory, graph)
    else:
        transductive_key = label_with_temporary_graph(test_directory, [train_directory, test_directory])
    inductive_key = label_with_temporary_graph(test_directory, [train_directory])
    rows = []
    for corpus_label, subset_label, key, words in (
        ("Training and test", "All 100", transductive_key, gold_key.keys()),
        ("Training and test", "32 tuning", transductive_key, tuning_words),
        ("Training and test", "68 others", transductive_key, gold_key.keys() - tuning_words),
        ("Training only", "65 with training text", inductive_key, training_words),
        (
            "Training only",
            f"{len(held_out_training_words)} of those, not tuned on",
            inductive_key,
            held_out_training_words,
        ),
    ):
        gold_subset = {word: gold_key[word] for word in sorted(words)}
        rows.append(
            [corpus_label, subset_label, *score_semeval2010(key, gold_subset, directory / "splits/80_20")]
        )
    header = ["Induced on", "Words", "V", "Paired F", "√(V·F)", "Recall 80/20", "Recall of one sense"]
    return format_table(header, rows)


def build_semeval2013_table(directory: Path, wikipedia_graph: str) -> str:
    test_directory = directory / "test"
    rows = []
    for corpus_label, key in (
        ("Its test contexts", label_with_temporary_graph(test_directory, [test_directory])),
        ("Wikipedia", sensegraph.label(test_directory, level="fine", graph=wikipedia_graph).key),
    ):
        scores = sensegraph.evaluate(key, directory / "keys/gold.key")
        assert scores.fuzzy_nmi is not None and scores.fuzzy_bcubed is not None
        fractions = [scores.fuzzy_nmi, scores.fuzzy_bcubed, compute_fuzzy_mean(scores)]
        rows.append([corpus_label, *map(format_percent, fractions)])
    return format_table(["SemEval-2013, induced on", "Fuzzy NMI", "Fuzzy B-cubed", "Geometric mean"], rows)


def build_semeval_section(data_directory: Path, semeval_graph: str | None, wikipedia_graph: str) -> str:
    return f"""### SemEval-2010 and SemEval-2013

At `--level fine`, with no labels read. We have training text for only 65 of SemEval-2010's 100 words. The
task's own rule is training text only, which its [best systems](#published-systems) followed.

{build_semeval2010_table(data_directory / "semeval2010", semeval_graph)}

{build_semeval2013_table(data_directory / "semeval2013", wikipedia_graph)}"""


def read_small_corpus(path: Path) -> list[str]:
    """Return the shortest prefix of the file's passages that has SMALL_CORPUS_TOKEN_COUNT tokens."""
    texts = []
    token_count = 0
    for passage in read_passages(path):
        texts.append(passage.text)
        token_count += len(passage.text.split())
        if token_count >= SMALL_CORPUS_TOKEN_COUNT:
            break
    return texts


def find_frequent_nouns(texts: list[str], noun_count: int) -> list[str]:
    sensegraph.induce(texts=texts, method="neighbourhoods", graph=TEMPORARY_GRAPH)
    tokens = (
        token for context in sensegraph.tag(texts=texts, graph=TEMPORARY_GRAPH) for token in context.tokens
    )
    counts = Counter(token.word for token in tokens if ".n." in token.sense and token.word.islower())
    sensegraph.drop(graph=TEMPORARY_GRAPH)
    return [noun for noun, _ in counts.most_common(noun_count)]


class PseudowordMapping:
    """Maps each consecutive pair of `nouns` to one pseudoword."""

    def __init__(self, nouns: list[str]) -> None:
        self._pseudoword_by_noun = {
            noun: f"zor{string.ascii_lowercase[index // 2]}ment" for index, noun in enumerate(nouns)
        }
        self._noun_pattern = re.compile(rf"\b({'|'.join(nouns)})(?=s?\b)")

    def replace_nouns(self, text: str) -> str:
        return self._noun_pattern.sub(lambda match: self._pseudoword_by_noun[match[1]], text)

    def generate_instances(self, texts: list[str]) -> Iterator[dict[str, object]]:
        """Yield a test-set record for each occurrence, with the original noun as its gold sense."""
        sentences = (sentence for text in texts for sentence in re.split(r"(?<=[.!?]) ", text))
        matches = (match for sentence in sentences for match in self._noun_pattern.finditer(sentence))
        for instance_id, match in enumerate(matches):
            pseudoword = self._pseudoword_by_noun[match[1]]
            start = len(self.replace_nouns(match.string[: match.start()]))
            yield {
                "id": instance_id,
                "lemma": pseudoword,
                "pos": "n",
                "text": self.replace_nouns(match.string),
                "sense": match[1],
                "start": start,
                "end": start + len(pseudoword),
            }


def count_recovered_pseudowords(key: Key, gold_key: Key) -> int:
    recovered_count = 0
    for word, answers in key.items():
        majority_senses = find_majority_senses(
            (labels[0][0], gold_key[word][instance_id][0][0]) for instance_id, labels in answers.items()
        ).values()
        majority_count = sum(count for _, count in majority_senses)
        has_both_nouns = len({noun for noun, _ in majority_senses}) == 2
        if has_both_nouns and majority_count >= MIN_PSEUDOWORD_PURITY * len(answers):
            recovered_count += 1
    return recovered_count


def build_pseudoword_section(corpus_path: Path) -> str:
    texts = read_small_corpus(corpus_path)
    nouns = find_frequent_nouns(texts, 2 * PSEUDOWORD_COUNT)
    random.Random(0).shuffle(nouns)
    mapping = PseudowordMapping(nouns)
    sensegraph.induce(texts=map(mapping.replace_nouns, texts), method="neighbourhoods", graph=TEMPORARY_GRAPH)
    with tempfile.TemporaryDirectory() as directory:
        test_path = Path(directory, "test.jsonl")
        test_path.write_text(
            "".join(json.dumps(record) + "\n" for record in mapping.generate_instances(texts))
        )
        key = sensegraph.label(test_path, graph=TEMPORARY_GRAPH).key
        recovered_count = count_recovered_pseudowords(key, read_gold(test_path))
    sensegraph.drop(graph=TEMPORARY_GRAPH)
    return f"""### A small corpus

In {SMALL_CORPUS_TOKEN_COUNT:,} tokens of Wikipedia that nothing was tuned on, the {len(nouns)} most frequent nouns were paired at
random, and each pair replaced by one pseudoword. **{recovered_count} of {PSEUDOWORD_COUNT}** are split again: each noun is the majority
of some coarse sense, and purity is at least {MIN_PSEUDOWORD_PURITY}."""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--wikipedia", dest="wikipedia_graph", metavar="GRAPH")
    parser.add_argument("--semeval", dest="semeval_graph", metavar="GRAPH")
    options = parser.parse_args()
    data_directory = options.data_directory
    wikipedia_graph = options.wikipedia_graph or "benchmark-wikipedia"
    if not options.wikipedia_graph:
        sensegraph.induce(data_directory / "wikipedia", method="neighbourhoods", graph=wikipedia_graph)
    markdown = f"""## Neighbourhoods

From `python benchmarks/neighbourhoods.py DATA`, with default settings and seed 0.
[Tuning](#tuning) lists the data that the settings were tuned on.

{build_pseudoword_section(data_directory / "wikipedia" / SMALL_CORPUS_FILE_NAME)}

{build_homonym_section(data_directory / "coarsewsd/test.jsonl", wikipedia_graph)}

{build_monosemy_section(wikipedia_graph)}

{build_semeval_section(data_directory, options.semeval_graph, wikipedia_graph)}"""
    write_section(ACCURACY_PAGE, "neighbourhoods", markdown)


if __name__ == "__main__":
    main()
