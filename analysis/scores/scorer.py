"""Scoring a key per word, and aggregating over words as the official scorers do."""

import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.scores import tables
from sensegraph.analysis.scores.alignment import align_key
from sensegraph.analysis.scores.arithmetic import divide_or_default
from sensegraph.analysis.scores.fuzzy import compute_fuzzy_bcubed, compute_fuzzy_nmi
from sensegraph.analysis.scores.labelings import Labeling
from sensegraph.analysis.scores.supervised import Split, WordSplits, count_correct_answers
from sensegraph.core.records import Key, WeightedLabels
from sensegraph.errors import InputError

RANDOM_BASELINE_SEED = 0

#: The limit on a word's sense count times its instance count, which approximates the size of its tables.
MAX_TABLE_CELL_COUNT = 20_000_000


def _sample_random_clusters(word: str, instance_count: int) -> NDArray[np.int64]:
    """Sample from four clusters, as in SemEval-2010. Seeding per word makes words independent."""
    rng = np.random.default_rng([RANDOM_BASELINE_SEED, zlib.crc32(word.encode())])
    return rng.integers(4, size=instance_count)


#: Each function maps a word and its instance count to (instance_count,) cluster ids.
BASELINES: dict[str, Callable[[str, int], NDArray[np.int64]]] = {
    "one_sense": lambda word, instance_count: np.zeros(instance_count, int),
    "one_per_instance": lambda word, instance_count: np.arange(instance_count),
    "random": _sample_random_clusters,
}


@dataclass(frozen=True)
class Scores:
    """Every measure, as a fraction, for one or more words. The field names are JSON keys and public API.

    A measure that was not computed is None.

    Attributes:
        supervised_recall: the first value of `recall_by_splits`.
        words, instances: the word count and the instance count of the gold key.
        unlabelled: the number of gold instances that have no label in the key.
        senses, clusters: the mean number of distinct first labels per word, in the gold key and in the key.
        bcubed_f: the mean of the words' F-scores, not the harmonic mean of the mean precision and recall.
    """

    v_measure: float
    paired_f: float
    supervised_recall: float | None
    recall_by_splits: dict[str, float | None]
    fuzzy_nmi: float | None
    fuzzy_bcubed: float | None
    ari: float
    purity: float
    inverse_purity: float
    words: int
    instances: int
    unlabelled: int
    senses: float
    clusters: float
    bcubed_precision: float
    bcubed_recall: float
    bcubed_f: float


class FuzzyScores(NamedTuple):
    nmi: float
    bcubed_precision: float
    bcubed_recall: float


class WordResult(NamedTuple):
    """One word's contribution to `Scores`.

    `split_counts` maps the name of a set of splits to (2, split_count) counts: correct answers in row 0, and
    test instances in row 1.
    """

    v_measure: float
    paired_f: float
    ari: float
    purity: float
    inverse_purity: float
    bcubed_precision: float
    bcubed_recall: float
    bcubed_f: float
    split_counts: dict[str, NDArray[np.int64]]
    fuzzy_scores: FuzzyScores | None
    instance_count: int
    unlabelled_count: int
    sense_count: int
    cluster_count: int


class GoldWord(NamedTuple):
    """One word of the gold key, with its instances sorted by id."""

    senses: Labeling
    splits: dict[str, WordSplits]

    def score_labeling(self, key: Labeling, include_fuzzy: bool) -> WordResult:
        """Score answers in the order of `senses`. Only the fuzzy measures include any extra answers."""
        gold_answers = key.resize_instances(self.senses.instance_count)
        cluster_ids = gold_answers.get_first_labels()
        table = tables.contingency(self.senses.get_first_labels(), cluster_ids)
        unlabelled_count = int((cluster_ids == key.label_count).sum())
        fuzzy_scores = None
        if include_fuzzy:
            nmi = compute_fuzzy_nmi(self.senses, key)
            fuzzy_scores = FuzzyScores(nmi, *compute_fuzzy_bcubed(self.senses, key))
        return WordResult(
            v_measure=float(tables.v_measure(table)),
            paired_f=float(tables.paired_f(table)),
            ari=float(tables.adjusted_rand(table)),
            purity=float(tables.purity(table)),
            inverse_purity=float(tables.inverse_purity(table)),
            bcubed_precision=float(tables.bcubed_precision(table)),
            bcubed_recall=float(tables.bcubed_recall(table)),
            bcubed_f=float(tables.bcubed_f(table)),
            split_counts={
                name: np.array([count_correct_answers(gold_answers, splits), splits.count_test_instances()])
                for name, splits in self.splits.items()
            },
            fuzzy_scores=fuzzy_scores,
            instance_count=len(cluster_ids),
            unlabelled_count=unlabelled_count,
            sense_count=int(table.any(1).sum()),
            cluster_count=int(table.any(0).sum()) - (unlabelled_count > 0),
        )


class Scorer:
    """A gold key and named sets of splits, preprocessed for scoring many keys. Its members are public API.

    Only the instances of the gold key are scored, in the splits too, so a subset of a gold key scores that
    subset. `ids` maps each gold word to its sorted instance ids, and `words` to its GoldWord.
    """

    def __init__(self, gold: Key, splits: Mapping[str, Sequence[Split]] | None = None) -> None:
        splits = splits or {}
        self.ids: dict[str, list[str]] = {}
        for word in sorted(gold):
            instance_ids = sorted(instance_id for instance_id, labels in gold[word].items() if labels)
            if instance_ids:
                self.ids[word] = instance_ids
        if not self.ids:
            raise InputError(
                "The gold key has no instance with a sense. Specify a key file or sense-tagged instances."
            )
        self.words = {
            word: _build_gold_word(word, instance_ids, gold[word], splits)
            for word, instance_ids in self.ids.items()
        }
        for name in splits:
            if not any(word.splits[name].count_test_instances().any() for word in self.words.values()):
                raise InputError(
                    f"The splits in {name} test no instance of the gold key. Specify splits of this test set."
                )

    def score(self, key: Key, fuzzy: bool = False) -> Scores:
        """Score one key, without baselines. `fuzzy` adds the fuzzy measures, which dominate the run time."""
        return aggregate_scores(self.score_words(align_key(key, self.ids).answers, fuzzy).values())

    def score_words(
        self, answers: Mapping[str, Sequence[WeightedLabels]], fuzzy: bool
    ) -> dict[str, WordResult]:
        """Score each word's `answers`, which are ordered as by `align_key`."""
        return {
            word: self.words[word].score_labeling(Labeling.from_weighted_labels(word_answers), fuzzy)
            for word, word_answers in answers.items()
        }

    def baseline(self, name: str) -> Scores:
        """Score `BASELINES[name]` by every measure."""
        results = []
        for word, instance_ids in self.ids.items():
            labeling = Labeling.from_cluster_ids(BASELINES[name](word, len(instance_ids)))
            results.append(self.words[word].score_labeling(labeling, include_fuzzy=True))
        return aggregate_scores(results)


def _build_gold_word(
    word: str,
    instance_ids: list[str],
    labels_by_id: Mapping[str, WeightedLabels],
    split_sets: Mapping[str, Sequence[Split]],
) -> GoldWord:
    senses = Labeling.from_weighted_labels(labels_by_id[instance_id] for instance_id in instance_ids)
    if senses.label_count * len(instance_ids) > MAX_TABLE_CELL_COUNT:
        raise InputError(
            f"{word} has {senses.label_count:,} senses and {len(instance_ids):,} instances in the gold key. "
            f"Their product must not exceed {MAX_TABLE_CELL_COUNT:,}. Check that the keys are not swapped."
        )
    word_splits = {
        name: WordSplits.from_splits(splits, word, instance_ids) for name, splits in split_sets.items()
    }
    return GoldWord(senses, word_splits)


def aggregate_scores(results: Collection[WordResult]) -> Scores:
    """Weight V-measure and paired F by instance count, pool recall per split, and macro-average the rest."""
    instance_counts = [result.instance_count for result in results]
    recalls = {
        name: _compute_mean_recall([result.split_counts[name] for result in results])
        for name in next(iter(results)).split_counts
    }
    nmi = bcubed = None
    if fuzzy_scores := [result.fuzzy_scores for result in results if result.fuzzy_scores]:
        nmi, precision, recall = map(fmean, zip(*fuzzy_scores, strict=True))
        bcubed = float(divide_or_default(2 * precision * recall, precision + recall))
    return Scores(
        v_measure=fmean([result.v_measure for result in results], instance_counts),
        paired_f=fmean([result.paired_f for result in results], instance_counts),
        supervised_recall=next(iter(recalls.values()), None),
        recall_by_splits=recalls,
        fuzzy_nmi=nmi,
        fuzzy_bcubed=bcubed,
        ari=fmean(result.ari for result in results),
        purity=fmean(result.purity for result in results),
        inverse_purity=fmean(result.inverse_purity for result in results),
        bcubed_precision=fmean(result.bcubed_precision for result in results),
        bcubed_recall=fmean(result.bcubed_recall for result in results),
        bcubed_f=fmean(result.bcubed_f for result in results),
        words=len(results),
        instances=sum(instance_counts),
        unlabelled=sum(result.unlabelled_count for result in results),
        senses=fmean(result.sense_count for result in results),
        clusters=fmean(result.cluster_count for result in results),
    )


def _compute_mean_recall(split_counts: Sequence[NDArray[np.int64]]) -> float | None:
    """Pool the words' (2, split_count) counts, and average recall over the splits with test instances."""
    pooled_counts = np.sum(split_counts, 0).T.tolist()
    recalls = [correct_count / test_count for correct_count, test_count in pooled_counts if test_count]
    return fmean(recalls) if recalls else None
