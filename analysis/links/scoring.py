"""Scoring contexts against link communities, as in Jurgens 2011."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from sensegraph.utils.jit import LazyJitFunction
from sensegraph.utils.ragged import compute_lengths, compute_list_offsets, invert_rows

#: The minimum node count of a community. The paper discards communities of 3 words or fewer.
MIN_COMMUNITY_SIZE = 4
_MAX_INTERPRETED_CANDIDATE_COUNT = 100_000


class CommunityIndex(NamedTuple):
    """Word w is in `communities[word_offsets[w]:word_offsets[w + 1]]`. `sizes` is (community_count,)."""

    communities: NDArray[np.int32]
    word_offsets: NDArray[np.int64]
    sizes: NDArray[np.int64]


class Targets(NamedTuple):
    """Occurrences to score. Target i is the word `word_ids[i]` in the context `context_indices[i]`.

    Its candidates are the `candidate_counts[i]` communities from `candidates[candidate_starts[i]]` on, all of
    which must contain that word.
    """

    context_indices: NDArray[np.int64]
    word_ids: NDArray[np.int64]
    candidate_starts: NDArray[np.int64]
    candidate_counts: NDArray[np.int64]
    candidates: NDArray[np.int64]


def build_community_index(member_arrays: list[NDArray[np.integer]], word_count: int) -> CommunityIndex:
    """Community c has the distinct word ids `member_arrays[c]`."""
    offsets = compute_list_offsets(member_arrays)
    return CommunityIndex(
        *invert_rows(np.concatenate(member_arrays), offsets, word_count), compute_lengths(offsets)
    )


def build_word_sets(
    word_ids: NDArray[np.integer], offsets: NDArray[np.integer], word_count: int
) -> sparse.csr_array:
    """Return a binary (set_count, word_count) matrix whose row i is `word_ids[offsets[i]:offsets[i + 1]]`.

    A word id of -1 is out of vocabulary, and is skipped.
    """
    vocabulary_mask = word_ids >= 0
    indptr = np.cumulative_sum(vocabulary_mask, include_initial=True)[offsets]
    word_sets = sparse.csr_array(
        (np.ones(indptr[-1], np.int32), word_ids[vocabulary_mask], indptr), (len(offsets) - 1, word_count)
    )
    word_sets.sum_duplicates()
    word_sets.data[:] = 1
    return word_sets


def score_communities(contexts: sparse.csr_array, communities: sparse.csr_array) -> NDArray[np.float64]:
    """Return |C| · |C ∩ W| / |C ∪ W| for each context W and community C: (context_count, community_count).

    Both arguments are binary matrices from `build_word_sets`.
    """
    intersection_sizes = (contexts @ communities.T).toarray()
    community_sizes = np.diff(communities.indptr)
    union_sizes = community_sizes + np.diff(contexts.indptr)[:, None] - intersection_sizes
    return community_sizes * intersection_sizes / union_sizes


def score_candidates(
    word_ids: NDArray[np.int32], context_offsets: NDArray[np.int64], index: CommunityIndex, targets: Targets
) -> NDArray[np.float64]:
    """Return the scores of `score_communities` for only the candidates of `targets`, concatenated.

    Context c is the set of `word_ids[context_offsets[c]:context_offsets[c + 1]]` other than -1, plus the
    target's word. Consecutive targets of one context share its intersections.
    """
    scores = np.empty(targets.candidate_counts.sum())
    fill_scores = _FILL_SCORES_KERNEL.select_implementation(len(scores))
    fill_scores(scores, word_ids, context_offsets, index, targets)
    return scores


def _fill_scores(
    scores: NDArray[np.float64],
    word_ids: NDArray[np.int32],
    context_offsets: NDArray[np.int64],
    index: CommunityIndex,
    targets: Targets,
) -> None:
    intersection_sizes = np.zeros(len(index.sizes), np.int32)
    last_targets = np.full(len(index.word_offsets), -1)
    context = -1
    first_target = context_size = score_count = 0
    for target in range(len(targets.word_ids)):
        if targets.context_indices[target] != context:
            context, first_target, context_size = targets.context_indices[target], target, 0
            intersection_sizes[:] = 0
            for word in word_ids[context_offsets[context] : context_offsets[context + 1]]:
                if word >= 0 and last_targets[word] != first_target:
                    last_targets[word] = first_target
                    context_size += 1
                    for community in index.communities[
                        index.word_offsets[word] : index.word_offsets[word + 1]
                    ]:
                        intersection_sizes[community] += 1
        added_count = int(last_targets[targets.word_ids[target]] != first_target)
        start = targets.candidate_starts[target]
        for community in targets.candidates[start : start + targets.candidate_counts[target]]:
            size, shared_count = index.sizes[community], intersection_sizes[community]
            scores[score_count] = size * (shared_count + added_count) / (size + context_size - shared_count)
            score_count += 1


_FILL_SCORES_KERNEL = LazyJitFunction(_fill_scores, _MAX_INTERPRETED_CANDIDATE_COUNT)
