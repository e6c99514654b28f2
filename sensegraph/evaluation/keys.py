"""Evaluating a key against a gold key: overall, per part of speech, per word and for the baselines."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version

lazy import pandas as pd

from sensegraph.analysis.scores.alignment import Alignment, align_key, check_overlap
from sensegraph.analysis.scores.scorer import (
    BASELINES,
    RANDOM_BASELINE_SEED,
    Scorer,
    Scores,
    WordResult,
    aggregate_scores,
)
from sensegraph.core.pos import parse_word_name
from sensegraph.core.records import Key
from sensegraph.evaluation.splits import read_split_sets
from sensegraph.loader.datasets.keys import read_gold
from sensegraph.utils.files import PathLike


@dataclass(frozen=True)
class Evaluation(Scores):
    """A key's overall scores and their breakdowns. Field and method names are public API.

    Attributes:
        unknown: the number of the key's instances that are not in the gold key. They lower the fuzzy
            measures, as in the published SemEval-2013 results.
        without_unknown: the scores with those instances excluded, or None if there are none.
        baselines: the scores of each baseline on the same instances.
        seed: the seed of the random baseline.
    """

    unknown: int
    without_unknown: Scores | None
    by_pos: dict[str, Scores]
    per_word: dict[str, Scores]
    baselines: dict[str, Scores]
    seed: int
    version: str

    def frame(self) -> pd.DataFrame:
        """Return the scores as a DataFrame with one row per word."""
        frame = pd.json_normalize([asdict(scores) for scores in self.per_word.values()])
        return frame.set_axis(pd.Index(self.per_word, name="word")).drop(columns="words")


def load_scorer(gold: PathLike | Key, split_directories: Sequence[PathLike], encoding: str) -> Scorer:
    """Read the splits, and the gold key if `gold` is a path."""
    gold_key = gold if isinstance(gold, Mapping) else read_gold(gold, encoding)
    return Scorer(gold_key, read_split_sets(split_directories, encoding))


def evaluate_key(key: Key, scorer: Scorer) -> Evaluation:
    """Compute every measure. Raises InputError if `key` labels no instance of the gold key."""
    alignment = align_key(key, scorer.ids)
    check_overlap(key, scorer.ids, alignment)
    word_results = scorer.score_words(alignment.answers, fuzzy=True)
    results_by_pos = defaultdict(list)
    for word, result in word_results.items():
        results_by_pos[parse_word_name(word)[1]].append(result)
    return Evaluation(
        **vars(aggregate_scores(word_results.values())),
        unknown=alignment.unknown_count,
        without_unknown=_score_without_unknown(scorer, alignment, word_results),
        by_pos={pos: aggregate_scores(results_by_pos[pos]) for pos in "nvar" if pos in results_by_pos},
        per_word={word: aggregate_scores([result]) for word, result in word_results.items()},
        baselines={name: scorer.baseline(name) for name in BASELINES},
        seed=RANDOM_BASELINE_SEED,
        version=version("sensegraph"),
    )


def _score_without_unknown(
    scorer: Scorer, alignment: Alignment, word_results: dict[str, WordResult]
) -> Scores | None:
    """Rescore the words that have instances outside the gold key, with those instances removed."""
    if not alignment.unknown_count:
        return None
    truncated_answers = {
        word: answers[: len(scorer.ids[word])]
        for word, answers in alignment.answers.items()
        if len(answers) > len(scorer.ids[word])
    }
    return aggregate_scores((word_results | scorer.score_words(truncated_answers, fuzzy=True)).values())
