"""Each sense's share in each group, and the senses that some groups lack."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.change.divergence import MIN_OCCURRENCE_COUNT
from sensegraph.analysis.change.proportions import estimate_proportions
from sensegraph.comparison.groups import Grouping
from sensegraph.comparison.results import SenseComparison, Trend
from sensegraph.comparison.samples import WordSample
from sensegraph.utils.ragged import group_indices

# Some occurrences get the wrong sense, so a sense with at most this share counts as absent.
_MAX_ABSENT_SHARE = 0.05
_MIN_PRESENT_SHARE = 0.15
_DECIMAL_COUNT = 4


def compare_shares(sample: WordSample, grouping: Grouping) -> list[SenseComparison]:
    senses = [
        SenseComparison(sense.label, sense.name, sense.pos, sense.is_name, shares={}, intervals={}, counts={})
        for sense in sample.senses
    ]
    for group, rows in group_indices(sample.rows["group"]):
        labels, name = sample.rows["sense"][rows], grouping.groups[group].name
        proportions = estimate_proportions(labels, len(senses), sample.grouped_sample.select_rows(rows))
        counts = np.bincount(labels, minlength=len(senses)).tolist()
        values = np.round(np.transpose(proportions), _DECIMAL_COUNT).tolist()
        for sense, count, (share, lower, upper) in zip(senses, counts, values, strict=True):
            sense.shares[name], sense.intervals[name], sense.counts[name] = share, (lower, upper), count
    for index, sense in enumerate(senses):
        _set_trend(sense, sample, sample.rows["sense"] == index, grouping)
    return senses


def _set_trend(
    sense: SenseComparison, sample: WordSample, has_sense: NDArray[np.bool], grouping: Grouping
) -> None:
    """Among periods, only the first or the last ones can lack a sense. Empty groups are ignored."""
    names = list(sense.shares)
    is_rare = np.array(list(sense.shares.values())) <= _MAX_ABSENT_SHARE
    patterns: dict[Trend, NDArray[np.bool]] = {"restricted": is_rare}
    if grouping.is_ordered:
        patterns = {"appears": is_rare.cumprod() > 0, "disappears": is_rare[::-1].cumprod()[::-1] > 0}
    group_ids = sample.rows["group"]
    for trend, is_absent in patterns.items():
        is_absent_row = np.isin(group_ids, np.unique(group_ids)[is_absent])
        if _is_clearly_absent(sample, has_sense, is_absent_row):
            sense.trend = trend
            sense.absent_from = [names[index] for index in np.flatnonzero(is_absent)]
            return


def _is_clearly_absent(
    sample: WordSample, has_sense: NDArray[np.bool], is_absent_row: NDArray[np.bool]
) -> bool:
    """Whether the share's interval in the rows `is_absent_row` is below that in the other rows."""
    masks = (is_absent_row, ~is_absent_row)
    if min(mask.sum() for mask in masks) < MIN_OCCURRENCE_COUNT:
        return False
    absent, present = (
        estimate_proportions(has_sense[mask].astype(np.intp), 2, sample.grouped_sample.select_rows(mask))
        for mask in masks
    )
    return bool(present.shares[1] >= _MIN_PRESENT_SHARE and absent.upper[1] < present.lower[1])
