"""Which of a lexeme's new senses continue its old ones, and where the other old senses went."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.senses.overlaps import find_overlaps
from sensegraph.core.senses import Sense

#: A sense that loses at most this proportion to a new sense has not split. The same holds for a merge.
MAX_MINORITY_PROPORTION = 0.25
# The boundary between two senses that both persist may move further.
_MIN_RETAINED_PROPORTION = 0.6
_MIN_SUCCESSOR_PROPORTION = 0.1
_MAX_SUCCESSOR_COUNT = 5
# Fewer occurrences than this are no evidence.
_MIN_OCCURRENCE_COUNT = 5
# `find_overlaps` omits the pairs that reach neither this nor half of one set.
_MIN_MEMBER_JACCARD = 0.4
# The keywords of a sense that mixes two meanings overlap with those of each by about its proportion.
_KEYWORD_OVERLAP_MARGIN = 0.2
_SUFFICIENT_KEYWORD_OVERLAP = 0.6
_MIN_CONTEXT_SIMILARITY = 1 / 3


class ContextSimilarity(NamedTuple):
    """`ratio` is about 1 for two samples of one distribution, and 0 if they share no collocate."""

    ratio: float
    standard_error: float


#: Compares the contexts of a sense's old occurrence ids with those of the ids that it has gained.
type ContextComparer = Callable[[Sense, NDArray[np.int64]], ContextSimilarity]


class Alignment(NamedTuple):
    """`matches` maps each old sense that persists to its new sense, and `successors` covers every old one."""

    matches: dict[Sense, Sense]
    successors: dict[Sense, list[Sense]]


def align_by_occurrences(
    old_senses: Sequence[Sense], new_senses: Sequence[Sense], compare_contexts: ContextComparer | None = None
) -> Alignment:
    """Align two partitions of a lexeme. Keywords decide where the samples give no evidence."""
    # Ids ascend with each load, so the occurrences above this one are in text that the old senses never saw.
    max_old_id = max(int(sense.occurrences.max(initial=-1)) for sense in old_senses)
    flows = _estimate_flows(old_senses, new_senses, max_old_id)
    matches = {
        old_senses[row]: new_senses[column]
        for row, column in _match_flows(flows)
        if _retains_meaning(old_senses[row], new_senses[column], max_old_id, compare_contexts)
    }
    proportions = flows / flows.sum(axis=1, keepdims=True).clip(min=1e-12)
    min_proportions = proportions.max(axis=1, keepdims=True).clip(max=_MIN_SUCCESSOR_PROPORTION)
    rows, columns = np.nonzero((proportions >= min_proportions) & (proportions > 0))
    successors = _list_successors(old_senses, new_senses, rows, columns, proportions[rows, columns])
    unsampled_senses = [sense for sense in old_senses if not successors[sense]]
    # A new sense that consists of other old senses is not the continuation of an unsampled one.
    is_unexplained = np.array([(sense.occurrences > max_old_id).any() for sense in new_senses])
    is_unexplained |= ~flows.any(axis=0)
    candidates = [
        sense
        for sense, is_candidate in zip(new_senses, is_unexplained, strict=True)
        if is_candidate and sense not in matches.values()
    ]
    if unsampled_senses and candidates:
        alignment = align_by_members(unsampled_senses, candidates, get_keywords)
        matches |= alignment.matches
        successors |= alignment.successors
    return Alignment(matches, successors)


def align_by_members(
    old_senses: Sequence[Sense], new_senses: Sequence[Sense], get_members: Callable[[Sense], Collection[str]]
) -> Alignment:
    """Align senses that are sets of words and may overlap, as link communities do."""
    rows, columns, shared_counts, old_sizes, new_sizes = find_overlaps(
        list(map(get_members, old_senses)), list(map(get_members, new_senses)), old_senses[0].word
    )
    recalls, precisions = shared_counts / old_sizes, shared_counts / new_sizes
    pairs = list(_match_greedily(rows, columns, shared_counts / (old_sizes + new_sizes - shared_counts)))
    is_matched_row = np.bincount(rows[pairs], minlength=len(old_senses)) > 0
    is_matched_column = np.bincount(columns[pairs], minlength=len(new_senses)) > 0
    is_part = (recalls > MAX_MINORITY_PROPORTION) & (precisions > 0.5) & ~is_matched_column[columns]
    is_source = (precisions > MAX_MINORITY_PROPORTION) & (recalls > 0.5) & ~is_matched_row[rows]
    split_rows, merged_columns = set(rows[is_part].tolist()), set(columns[is_source].tolist())
    matches = {
        old_senses[rows[pair]]: new_senses[columns[pair]]
        for pair in pairs
        if rows[pair] not in split_rows or recalls[pair] >= 1 - MAX_MINORITY_PROPORTION
        if columns[pair] not in merged_columns or precisions[pair] >= 1 - MAX_MINORITY_PROPORTION
    }
    is_successor = np.maximum(recalls, precisions) >= 0.5
    return Alignment(
        matches,
        _list_successors(
            old_senses, new_senses, rows[is_successor], columns[is_successor], recalls[is_successor]
        ),
    )


def get_keywords(sense: Sense) -> set[str]:
    return set(sense.community.keywords)


def compute_context_similarity(
    old_windows: NDArray[np.int32], added_windows: NDArray[np.int32], word_weights: NDArray[np.floating]
) -> ContextSimilarity:
    """Divide the mean cosine of an old and an added context by that of two added contexts.

    A window is a row of ids that index `word_weights`, padded with -1.
    """
    old_count, added_count = len(old_windows), len(added_windows)
    word_ids, columns = np.unique(np.vstack([old_windows, added_windows]), return_inverse=True)
    vectors = np.zeros((len(columns), len(word_ids)), np.float32)
    np.put_along_axis(vectors, columns, 1, axis=1)
    vectors *= np.where(word_ids >= 0, word_weights[word_ids], 0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    cosines = vectors @ vectors[old_count:].T
    np.fill_diagonal(cosines[old_count:], 0)
    added_scores = cosines[old_count:].sum(axis=1) / max(added_count - 1, 1)
    if not old_count or not added_scores.any():
        return ContextSimilarity(0, np.inf)
    scale = float(added_scores.mean())
    standard_error = float(added_scores.std()) / scale / old_count**0.5 + 1 / added_count
    return ContextSimilarity(float(cosines[:old_count].mean()) / scale, standard_error)


def _estimate_flows(
    old_senses: Sequence[Sense], new_senses: Sequence[Sense], max_old_id: int
) -> NDArray[np.float64]:
    """Return how much of the old text moved from each old sense to each new one, in arbitrary units."""
    if not all(sense.is_encoded for sense in (*old_senses, *new_senses)):
        # One side is the whole lexeme, so the shares are the flows.
        return np.outer([sense.share for sense in old_senses], [sense.share for sense in new_senses])
    sample_sizes = np.array([len(sense.occurrences) for sense in new_senses])
    # A sample may favour rare senses.
    weights = np.array([sense.share for sense in new_senses]) / sample_sizes.clip(min=1)
    if len(old_senses) == 1:  # It had every old occurrence, sampled or not.
        return np.array([[(sense.occurrences <= max_old_id).sum() for sense in new_senses]]) * weights
    old_ids = np.concatenate([sense.occurrences for sense in old_senses])
    _, old_indices, new_indices = np.intersect1d(
        old_ids, np.concatenate([sense.occurrences for sense in new_senses]), return_indices=True
    )
    counts = np.zeros((len(old_senses), len(new_senses)))
    if len(old_indices) >= min(_MIN_OCCURRENCE_COUNT, len(old_ids)):
        rows = np.cumsum([len(sense.occurrences) for sense in old_senses]).searchsorted(old_indices, "right")
        np.add.at(counts, (rows, sample_sizes.cumsum().searchsorted(new_indices, "right")), 1)
    return counts * weights


def _match_flows(flows: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Return the (row, column) pairs that are most of each other, and neither split nor merged."""
    recalls = flows / flows.sum(axis=1, keepdims=True).clip(min=1e-12)
    precisions = flows / flows.sum(axis=0).clip(min=1e-12)
    is_pair = np.minimum(recalls, precisions) >= _MIN_RETAINED_PROPORTION
    lost_proportions = recalls[:, ~is_pair.any(axis=0)].sum(axis=1, keepdims=True)
    gained_proportions = precisions[~is_pair.any(axis=1)].sum(axis=0)
    is_pair &= np.maximum(lost_proportions, gained_proportions) <= MAX_MINORITY_PROPORTION + 1e-9
    return [(row, column) for row, column in np.argwhere(is_pair).tolist()]


def _retains_meaning(
    old_sense: Sense, new_sense: Sense, max_old_id: int, compare_contexts: ContextComparer | None
) -> bool:
    """Whether the occurrences that `new_sense` has in new text are more of the same."""
    added_ids = new_sense.occurrences[new_sense.occurrences > max_old_id]
    if not old_sense.is_encoded or len(added_ids) < _MIN_OCCURRENCE_COUNT:
        return True
    old_proportion = 1 - len(added_ids) / len(new_sense.occurrences)
    if old_proportion >= 1 - MAX_MINORITY_PROPORTION:
        return True
    old_keywords, new_keywords = get_keywords(old_sense), get_keywords(new_sense)
    overlap = len(old_keywords & new_keywords) / max(len(old_keywords), len(new_keywords), 1)
    if overlap >= min(old_proportion + _KEYWORD_OVERLAP_MARGIN, _SUFFICIENT_KEYWORD_OVERLAP):
        return True
    ratio, standard_error = compare_contexts(old_sense, added_ids) if compare_contexts else (0, np.inf)
    # A sense that is nearly all new needs evidence of the same meaning, and any other evidence of a change.
    margin = 0 if old_proportion < MAX_MINORITY_PROPORTION else 2 * standard_error
    return ratio + margin >= _MIN_CONTEXT_SIMILARITY


def _list_successors(
    old_senses: Sequence[Sense],
    new_senses: Sequence[Sense],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    scores: NDArray[np.floating],
) -> dict[Sense, list[Sense]]:
    """Return the best new senses of each old sense. (`rows`, `columns`) are candidates in row-major order."""
    # Complex numbers sort by their real part first. Unlike `lexsort`, this exploits the order of `rows`.
    ranking = (rows - 1j * scores).argsort(kind="stable")
    is_best = (
        np.arange(len(rows)) - rows.searchsorted(np.arange(len(old_senses)))[rows] < _MAX_SUCCESSOR_COUNT
    )
    successors: dict[Sense, list[Sense]] = {sense: [] for sense in old_senses}
    for row, column in zip(rows[is_best].tolist(), columns[ranking[is_best]].tolist(), strict=True):
        successors[old_senses[row]].append(new_senses[column])
    return successors


def _match_greedily(
    rows: NDArray[np.intp], columns: NDArray[np.intp], similarities: NDArray[np.floating]
) -> Iterator[int]:
    """Yield the indices of pairs by descending Jaccard index, using each row and column at most once."""
    pairs = np.flatnonzero(similarities > _MIN_MEMBER_JACCARD)
    pairs = pairs[np.argsort(-similarities[pairs], kind="stable")]
    matched_rows, matched_columns = set(), set()
    for pair, row, column in zip(pairs.tolist(), rows[pairs].tolist(), columns[pairs].tolist(), strict=True):
        if row not in matched_rows and column not in matched_columns:
            matched_rows.add(row)
            matched_columns.add(column)
            yield pair
