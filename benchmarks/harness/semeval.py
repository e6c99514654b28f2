"""The word lists of SemEval-2010, and the summary scores of both SemEval tasks."""

import math
from collections.abc import Set
from pathlib import Path

from sensegraph.core.records import Key
lazy from sensegraph.analysis.scores.scorer import Scores


def read_tuning_words(task_directory: Path) -> set[str]:
    """Return the words that settings may be tuned on, such as "bank.n"."""
    return set((task_directory / "tuning-words.txt").read_text().split())


def list_training_words(task_directory: Path) -> set[str]:
    """Return the words that have a file of training text."""
    return {path.name.split(".xml")[0] for path in (task_directory / "train").rglob("*.xml*")}


def select_words(key: Key, words: Set[str]) -> Key:
    return {word: answers for word, answers in key.items() if word in words}


def compute_vf_mean(scores: Scores) -> float:
    """Return √(V·F), the geometric mean of V-measure and paired F-score."""
    return math.sqrt(scores.v_measure * scores.paired_f)


def compute_fuzzy_mean(scores: Scores) -> float:
    """Return the geometric mean of fuzzy NMI and fuzzy B-cubed."""
    assert scores.fuzzy_nmi is not None and scores.fuzzy_bcubed is not None
    return math.sqrt(scores.fuzzy_nmi * scores.fuzzy_bcubed)
