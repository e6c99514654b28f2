"""V-measure, paired F and membership counts over a series of cuts: Figure 2 of Jurgens 2011."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.links.incremental_labeling import IncrementalLabeler
from sensegraph.analysis.scores import tables

# The approximate limit on the cells of the label arrays and contingency tables of one batch of cuts.
_MAX_BATCH_CELL_COUNT = 4_000_000


class WordInstances(NamedTuple):
    """The instances of one word of the gold key.

    Attributes:
        sense_ids: (instance_count,) the gold sense of each instance.
        context_ids: (instance_count,) its context, or -1 if the test set lacks the instance.
        target_ids: (instance_count,) an id of its target word. Instances with different ids, such as those of
            bank.n and bank.v under the gold word bank, share no cluster.
        node_id: the word's node, or -1 if it is not in the graph.
    """

    sense_ids: NDArray[np.int64]
    context_ids: NDArray[np.int64]
    target_ids: NDArray[np.int64]
    node_id: int


class ScoreCurves(NamedTuple):
    """Each array is (cut_count, word_count)."""

    v_measure: NDArray[np.float64]
    paired_f: NDArray[np.float64]
    membership_counts: NDArray[np.int64]


def score_cuts(
    labeler: IncrementalLabeler,
    merge_counts: Sequence[int],
    words: Sequence[WordInstances],
    advance_progress: Callable[[float], None],
) -> ScoreCurves:
    """Score every word at each of the ascending `merge_counts`."""
    node_ids = np.array([word.node_id for word in words])
    instance_count = sum(len(word.sense_ids) for word in words)
    max_table_size = max(len(word.sense_ids) * word.sense_ids.max() for word in words)
    batch_size = max(1, _MAX_BATCH_CELL_COUNT // int(instance_count + max_table_size))
    scores, membership_counts = [], []
    for batch in itertools.batched(merge_counts, batch_size, strict=False):
        label_rows = []
        for merge_count in batch:
            # A context id of -1 selects the appended label.
            label_rows.append(np.append(labeler.advance_to_cut(merge_count), -1))
            membership_counts.append(np.where(node_ids < 0, 0, labeler.membership_counts[node_ids]))
        labels = np.array(label_rows)
        scores.append(np.stack([_score_word(word, labels[:, word.context_ids]) for word in words], -1))
        advance_progress(len(batch))
    v_measure, paired_f = np.concatenate(scores, axis=1)
    return ScoreCurves(v_measure, paired_f, np.array(membership_counts))


def _score_word(word: WordInstances, labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return (2, cut_count) V-measure and paired F for (cut_count, instance_count) `labels`.

    A cut that changes no label reuses the scores of the previous cut.
    """
    has_changed = np.append(True, (labels[1:] != labels[:-1]).any(axis=1))
    labels = labels[has_changed]
    target_labels = np.where(labels < 0, -1, labels * (word.target_ids.max() + 1) + word.target_ids)
    cluster_ids = _compute_dense_ranks(target_labels)
    cut_count = len(cluster_ids)
    shape = (cut_count, int(word.sense_ids.max()) + 1, int(cluster_ids.max()) + 1)
    cell_indices = np.ravel_multi_index((np.arange(cut_count)[:, None], word.sense_ids, cluster_ids), shape)
    counts = np.bincount(cell_indices.ravel(), minlength=math.prod(shape)).reshape(shape)
    return np.array([tables.v_measure(counts), tables.paired_f(counts)])[:, has_changed.cumsum() - 1]


def _compute_dense_ranks(labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Map the distinct values in each row of (cut_count, instance_count) `labels` to 0, 1, 2 and so on."""
    order = labels.argsort(axis=1)
    sorted_labels = np.take_along_axis(labels, order, axis=1)
    sorted_ranks = (np.diff(sorted_labels, prepend=sorted_labels[:, :1]) > 0).cumsum(axis=1)
    ranks = np.empty_like(labels)
    np.put_along_axis(ranks, order, sorted_ranks, axis=1)
    return ranks
