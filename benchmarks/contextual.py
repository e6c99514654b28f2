"""The accuracy of the default method. Each part writes its section of docs/results/accuracy.md.

Usage: python benchmarks/contextual.py DATA [PART…] [--wikipedia GRAPH] [--semcor GRAPH]

The options name graphs that `induce` has already built, with the part's test words as --targets.
"""

import gzip
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from unittest import mock

import numpy as np
from harness.arguments import create_parser
from harness.sections import ACCURACY_PAGE, format_percent, format_table, write_section
from harness.semeval import read_tuning_words
from neighbourhoods import MONOSEMOUS_NOUNS, build_calibration_table, score_semeval2010
from sklearn.metrics import roc_auc_score

import sensegraph
from sensegraph.analysis.encoder.model import Encoder
from sensegraph.core.occurrences import Segment
from sensegraph.core.records import Key
from sensegraph.loader.datasets.keys import read_gold

TEMPORARY_GRAPH = "benchmark-contextual"
MAX_DOMINANT_SHARE = 0.9
LANGUAGE_SETS = {
    "russe/train": ("ru", ["russe/train.jsonl.gz"]),
    "dwug-de": ("de", ["dwug-de/instances.jsonl.gz"]),
    "ja-tanaka": ("ja", ["ja-tanaka/train.jsonl", "ja-tanaka/test.jsonl"]),
}


@contextmanager
def cache_vectors() -> Iterator[None]:
    """Let `label` reuse the vectors of induction. They depend only on the segment, so no result changes."""
    encode_uncached = Encoder.encode_segments
    cache = {}

    def encode_segments(encoder: Encoder, segments: Sequence[Segment]) -> np.ndarray:
        def list_keys(segment: Segment) -> list[tuple[object, ...]]:
            return [(encoder.directory, segment.text, *span) for span in segment.spans.tolist()]

        missing = [segment for segment in segments if not all(key in cache for key in list_keys(segment))]
        missing_keys = [key for segment in missing for key in list_keys(segment)]
        cache.update(zip(missing_keys, encode_uncached(encoder, missing), strict=True))
        vectors = [cache[key] for segment in segments for key in list_keys(segment)]
        return np.array(vectors, np.int8).reshape(-1, encoder.dimension)

    with mock.patch.object(Encoder, "encode_segments", encode_segments):
        yield


@contextmanager
def induce_test_words(paths: list[Path], gold_key: Key, language: str = "en") -> Iterator[str]:
    """Yield a graph with the senses of the test words. A word's senses do not depend on the other words'."""
    sensegraph.load(paths, language=language, graph=TEMPORARY_GRAPH)
    try:
        sensegraph.cluster(
            words=sorted({word.rpartition(".")[0] for word in gold_key}), graph=TEMPORARY_GRAPH
        )
        yield TEMPORARY_GRAPH
    finally:
        sensegraph.drop(graph=TEMPORARY_GRAPH)


def read_records(path: Path) -> list[dict]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return list(map(json.loads, file))


def list_ambiguous_words(gold_key: Key) -> list[str]:
    """Return the words whose commonest gold sense has at most MAX_DOMINANT_SHARE of the instances."""
    sense_counts = {word: Counter(labels[0][0] for labels in gold_key[word].values()) for word in gold_key}
    return [
        word
        for word, counts in sense_counts.items()
        if max(counts.values()) <= MAX_DOMINANT_SHARE * counts.total()
    ]


def build_wikipedia_section(data_directory: Path, graph: str | None) -> str:
    test_path = data_directory / "coarsewsd/test.jsonl"
    gold_key = read_gold(test_path)
    if graph is None:
        graph = "benchmark-wikipedia"
        with tempfile.TemporaryDirectory() as directory:
            noun_path = Path(directory, "nouns.txt")
            noun_path.write_text("\n".join(MONOSEMOUS_NOUNS))
            sensegraph.induce(data_directory / "wikipedia", targets=[test_path, noun_path], graph=graph)
    keys = {
        name: sensegraph.label(test_path, fast=name != "label", graph=graph).key
        for name in ("label", "label --fast")
    }
    rows = []
    for name, key in keys.items():
        scores = sensegraph.evaluate(key, gold_key)
        ari_list = ", ".join(
            f"{word[:-2]} {word_scores.ari:z.2f}" for word, word_scores in scores.per_word.items()
        )
        rows.append([f"`{name}`", f"**{scores.ari:.3f}**", f"{scores.purity:.3f}", ari_list])
    split_nouns = [
        noun
        for noun in MONOSEMOUS_NOUNS
        if sum(not sense.is_name for sense in sensegraph.senses(f"{noun}.n", examples=0, graph=graph).senses)
        > 1
    ]
    return f"""### Homonyms and one-sense nouns

Induced on 40M tokens of Wikipedia alone, labelling the test file of CoarseWSD (10 words):

{format_table(["Command", "Mean ARI", "Purity", "ARI by word"], rows)}

Accuracy by the score of `label`, counting a sense as the gold sense that most of its instances have:

{build_calibration_table(keys["label"], gold_key)}

In the same graph, **{len(MONOSEMOUS_NOUNS) - len(split_nouns)}** of {len(MONOSEMOUS_NOUNS)} frequent nouns that have one
sense in WordNet get one coarse sense, names apart. The others are: {", ".join(split_nouns)}."""


def build_semcor_section(data_directory: Path, graph: str | None) -> str:
    test_path = data_directory / "semcor/instances.jsonl.gz"
    if graph is None:
        graph = "benchmark-semcor"
        sensegraph.induce(data_directory / "semcor/corpus.jsonl.gz", targets=test_path, graph=graph)
    gold_key = read_gold(test_path)
    ambiguous_words = list_ambiguous_words(gold_key)
    keys = {
        "`label`": sensegraph.label(test_path, graph=graph).key,
        "`label --fast`": sensegraph.label(test_path, fast=True, graph=graph).key,
        "One sense a word": {word: {name: [("one", 1.0)] for name in gold_key[word]} for word in gold_key},
    }
    rows = []
    for name, key in keys.items():
        scores = sensegraph.evaluate(key, gold_key)
        ari = fmean(scores.per_word[word].ari for word in ambiguous_words)
        rows.append([name, format_percent(scores.bcubed_f), f"{ari:.3f}"])
    return f"""### Natural sense frequencies

Induced on SemCor, labelling its {len(gold_key)} nouns and verbs against OntoNotes sense groups. ARI is the mean over the
{len(ambiguous_words)} words whose commonest sense has at most {MAX_DOMINANT_SHARE:.0%}. The merge score was fitted on these words.

{format_table(["", "Mean B-cubed F", "ARI"], rows)}"""


def build_semeval_section(data_directory: Path) -> str:
    directory = data_directory / "semeval2010"
    gold_key = read_gold(directory / "keys/gold.key")
    tuning_words = read_tuning_words(directory)
    with induce_test_words([directory / "test"], gold_key) as graph:
        key = sensegraph.label(directory / "test", level="fine", graph=graph).key
    subsets = {
        "All 100": gold_key.keys(),
        "32 tuning": tuning_words,
        "68 others": gold_key.keys() - tuning_words,
    }
    rows = [
        [
            name,
            *score_semeval2010(
                key, {word: gold_key[word] for word in sorted(words)}, directory / "splits/80_20"
            ),
        ]
        for name, words in subsets.items()
    ]
    return f"""### SemEval-2010

At `--level fine`, induced on the test contexts, which the task's own rules did not allow.

{format_table(["Words", "V", "Paired F", "√(V·F)", "Recall 80/20", "Recall of one sense"], rows)}"""


def build_languages_section(data_directory: Path) -> str:
    rows = []
    for name, (language, file_names) in LANGUAGE_SETS.items():
        paths = [data_directory / file_name for file_name in file_names]
        gold_key = read_gold(paths[-1])
        row = [name, len(gold_key)]
        with induce_test_words(paths, gold_key, language) as graph:
            for level in ("coarse", "fine"):
                scores = sensegraph.evaluate(
                    sensegraph.label(paths[-1], level=level, graph=graph).key, gold_key
                )
                row += [f"{scores.ari:.3f}", f"{scores.clusters:.1f}"]
        rows.append(row)
    return f"""### Other languages

With the multilingual model, induced on each set's own contexts. Its merge threshold was chosen on russe/train.

{format_table(["Set", "Words", "Coarse ARI", "Coarse senses", "Fine ARI", "Fine senses"], rows)}"""


def build_new_senses_section(data_directory: Path) -> str:
    records = read_records(data_directory / "coarsewsd/train.jsonl")
    sense_counts = Counter((record["lemma"], record["sense"]) for record in records)
    ranked_senses = [sense for sense, _ in sense_counts.most_common()]
    hidden_senses = {
        lemma: [sense for other, sense in ranked_senses if other == lemma][1] for lemma, _ in ranked_senses
    }
    test_path = data_directory / "coarsewsd/test.jsonl"
    gold_key = read_gold(test_path)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "train.jsonl")
        kept_records = (record for record in records if record["sense"] != hidden_senses[record["lemma"]])
        path.write_text("".join(json.dumps(record) + "\n" for record in kept_records))
        with induce_test_words([path], gold_key) as graph:
            key = sensegraph.label(test_path, graph=graph).key
    pairs_by_word = {
        word: [
            (gold_key[word][name][0][0] != hidden_senses[word[:-2]], labels[0][1])
            for name, labels in key[word].items()
        ]
        for word in key
    }
    mean_auc = fmean(roc_auc_score(*zip(*pairs, strict=True)) for pairs in pairs_by_word.values())
    is_known, scores = map(
        np.array, zip(*(pair for pairs in pairs_by_word.values() for pair in pairs), strict=True)
    )
    return f"""### Senses that the corpus lacks

Induced on CoarseWSD's training file without each word's second most frequent sense, labelling its test file. The score
tells that sense's instances from the others with a mean **AUC of {mean_auc:.2f}** ({roc_auc_score(is_known, scores):.2f} with the words pooled).
It is below 0.5 for {np.mean(scores[~is_known] < 0.5):.0%} of them, and for {np.mean(scores[is_known] < 0.5):.0%} of the others."""


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--wikipedia", metavar="GRAPH")
    parser.add_argument("--semcor", metavar="GRAPH")
    builders = {
        "wikipedia": lambda: build_wikipedia_section(options.data_directory, options.wikipedia),
        "semcor": lambda: build_semcor_section(options.data_directory, options.semcor),
        "new-senses": lambda: build_new_senses_section(options.data_directory),
        "semeval": lambda: build_semeval_section(options.data_directory),
        "languages": lambda: build_languages_section(options.data_directory),
    }
    parser.add_argument("parts", nargs="*", choices=list(builders), metavar="PART")
    options = parser.parse_args()
    with cache_vectors():
        for part in options.parts or builders:
            write_section(ACCURACY_PAGE, f"contextual-{part}", builders[part]())


if __name__ == "__main__":
    main()
