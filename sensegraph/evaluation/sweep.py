"""Scoring a test set at many cuts of the link dendrogram, as in Jurgens 2011.

The field names of the result types are JSON keys and public API.
"""

import time
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from scipy import stats

from sensegraph.analysis.links.curves import ScoreCurves
from sensegraph.analysis.links.cuts import TIE_TOLERANCE, Cut, resolve_merge_count
from sensegraph.errors import InputError
from sensegraph.evaluation.sweep_experiment import SweepExperiment

MAX_CUT_COUNT = 100_000


@dataclass(frozen=True)
class CutScores:
    """The scores of the cut after `merges` merges.

    `threshold` is the similarity of the last merge. `memberships` is the mean number of communities per word
    of the gold key.
    """

    merges: int
    threshold: float | None
    density: float
    v_measure: float
    paired_f: float
    memberships: float


@dataclass(frozen=True)
class Solution(CutScores):
    """One of the paper's three solutions, with its community count.

    If `picked_with_gold` is true, the cut was selected with the gold key, so its scores are upper bounds.
    """

    picked_with_gold: bool
    communities: int
    supervised_recall: float | None
    recall_by_splits: dict[str, float | None]


@dataclass(frozen=True)
class Correlation:
    """Pearson's r over n words and its two-sided p-value, both None if n < 3 or a variable is constant."""

    r: float | None
    p: float | None
    n: int


class FrequencyStatistics(NamedTuple):
    """Statistics of the words that are in at least one community. Each array is (word_count,).

    Attributes:
        counts: each word's occurrence count.
        memberships: the number of communities that contain it.
        sizes: the mean word count of those communities.
    """

    counts: NDArray[np.int64]
    memberships: NDArray[np.int64]
    sizes: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Sweep:
    """The result of `sweep`.

    Attributes:
        cuts: the scores of the evenly spaced cuts.
        density, best_v, best_f: the paper's S_PD, S_V and S_F.
        correlations: the correlation of a test word's membership count with each of its scores at S_V.
        frequency: at "density" and "best_v", the log-log correlations of a word's occurrence count with its
            membership count and its mean community size.
        spreads: the data points of `frequency`, for plotting.
    """

    cuts: list[CutScores] = field(repr=False)
    density: Solution
    best_v: Solution
    best_f: Solution
    correlations: dict[str, Correlation]
    frequency: dict[str, dict[str, Correlation]]
    spreads: dict[str, FrequencyStatistics] = field(repr=False)
    seconds: float
    version: str

    def frame(self) -> pd.DataFrame:
        """Return the scores as a DataFrame with one row per cut."""
        return pd.DataFrame(map(vars, self.cuts)).set_index("merges")


def check_cut_count(cut_count: int) -> None:
    if not 1 <= cut_count <= MAX_CUT_COUNT:
        raise InputError(f"--cuts is {cut_count}. It must be from 1 to {MAX_CUT_COUNT:,}.")


def run_sweep(experiment: SweepExperiment, cut_count: int, start_time: float) -> Sweep:
    """Score `cut_count` evenly spaced cuts and S_PD. `start_time` is a value of `time.perf_counter`."""
    dendrogram = experiment.dendrogram
    grid_merge_counts = np.unique(np.arange(1, cut_count + 1) * len(dendrogram.merges) // cut_count)
    density_merge_count = resolve_merge_count(dendrogram, Cut("density"))
    merge_counts = np.union1d(grid_merge_counts, [density_merge_count]).tolist()
    curves = experiment.compute_curves(merge_counts)
    cut_scores = _aggregate_curves(experiment, merge_counts, curves)
    best_v_index = _find_last_maximum([scores.v_measure for scores in cut_scores])
    best_f_index = _find_last_maximum([scores.paired_f for scores in cut_scores])
    scores_by_merge_count = dict(zip(merge_counts, cut_scores, strict=True))
    density, density_statistics = _evaluate_solution(
        experiment, scores_by_merge_count[density_merge_count], is_oracle=False
    )
    best_v, best_v_statistics = _evaluate_solution(experiment, cut_scores[best_v_index], is_oracle=True)
    best_f, _ = _evaluate_solution(experiment, cut_scores[best_f_index], is_oracle=True)
    statistics_by_cut = {"density": density_statistics, "best_v": best_v_statistics}
    membership_counts = curves.membership_counts[best_v_index]
    return Sweep(
        cuts=[scores_by_merge_count[merge_count] for merge_count in grid_merge_counts.tolist()],
        density=density,
        best_v=best_v,
        best_f=best_f,
        correlations={
            "v_measure": compute_correlation(membership_counts, curves.v_measure[best_v_index]),
            "paired_f": compute_correlation(membership_counts, curves.paired_f[best_v_index]),
        },
        frequency={name: _correlate_frequency(statistics) for name, statistics in statistics_by_cut.items()},
        spreads=statistics_by_cut,
        seconds=time.perf_counter() - start_time,
        version=version("sensegraph"),
    )


def compute_correlation(x: NDArray[np.number], y: NDArray[np.number]) -> Correlation:
    """Return Pearson's correlation of two (word_count,) arrays."""
    if len(x) < 3 or np.allclose(x, x[0]) or np.allclose(y, y[0]):
        return Correlation(None, None, len(x))
    result = stats.pearsonr(x, y)
    return Correlation(float(result.statistic), float(result.pvalue), len(x))


def _aggregate_curves(
    experiment: SweepExperiment, merge_counts: list[int], curves: ScoreCurves
) -> list[CutScores]:
    """Average each cut over words. V-measure and paired F are weighted by instance count."""
    dendrogram = experiment.dendrogram
    instance_counts = [len(word.sense_ids) for word in experiment.gold_words.values()]
    v_measures = np.average(curves.v_measure, axis=1, weights=instance_counts).tolist()
    paired_f_scores = np.average(curves.paired_f, axis=1, weights=instance_counts).tolist()
    mean_memberships = curves.membership_counts.mean(axis=1).tolist()
    return [
        CutScores(
            merges=merge_count,
            threshold=float(dendrogram.similarities[merge_count - 1]) if merge_count else None,
            density=float(dendrogram.densities[merge_count - 1]) if merge_count else 0,
            v_measure=v_measures[index],
            paired_f=paired_f_scores[index],
            memberships=mean_memberships[index],
        )
        for index, merge_count in enumerate(merge_counts)
    ]


def _find_last_maximum(scores: list[float]) -> int:
    """Return the last index within `TIE_TOLERANCE` of the maximum, which is the coarsest of tied cuts."""
    return int(np.flatnonzero(np.array(scores) >= max(scores) * (1 - TIE_TOLERANCE))[-1])


def _evaluate_solution(
    experiment: SweepExperiment, cut_scores: CutScores, is_oracle: bool
) -> tuple[Solution, FrequencyStatistics]:
    """Add supervised recall, which needs the score of every community and is too slow for every cut."""
    communities = experiment.build_communities(Cut("merges", cut_scores.merges))
    scorer = experiment.scorer
    has_splits = any(word.splits for word in scorer.words.values())
    recalls = scorer.score(experiment.build_key(communities)).recall_by_splits if has_splits else {}
    solution = Solution(
        **vars(cut_scores),
        picked_with_gold=is_oracle,
        communities=communities.shape[0],
        supervised_recall=next(iter(recalls.values()), None),
        recall_by_splits=recalls,
    )
    membership_counts = communities.sum(axis=0)
    size_sums = communities.sum(axis=1) @ communities
    is_member = membership_counts > 0
    return solution, FrequencyStatistics(
        counts=experiment.word_table.counts[is_member],
        memberships=membership_counts[is_member],
        sizes=size_sums[is_member] / membership_counts[is_member],
    )


def _correlate_frequency(statistics: FrequencyStatistics) -> dict[str, Correlation]:
    log_counts = np.log(statistics.counts)
    return {
        "memberships": compute_correlation(log_counts, np.log(statistics.memberships)),
        "community_size": compute_correlation(log_counts, np.log(statistics.sizes)),
    }
