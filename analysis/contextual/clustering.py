"""Coarse and fine clustering of one lexeme's occurrences.

The occurrences are divided into many small groups, which then merge in order of the evidence that two groups
have one sense. The fine and the coarse senses are two cuts of that sequence. No step is random.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from sensegraph.analysis.clustering.kmeans import run_kernel_kmeans
from sensegraph.analysis.clustering.partitions import merge_best_pair
from sensegraph.analysis.contextual.substitutes import Substitutes
from sensegraph.analysis.linalg import compute_cosine_matrix, encode_one_hot

type _Labels = NDArray[np.intp]

#: A group is a name if this proportion of its tokens are tagged as names.
MIN_NAME_PROPORTION = 0.7

_MIN_OCCURRENCE_COUNT = 8
_SUBSTITUTE_WEIGHT = 0.8
_GROUPS_PER_ROOT = 1.3
_MIN_GROUP_SIZE = 3
_MIN_GROUP_PROPORTION = 0.0125
_KMEANS_ITERATION_COUNT = 4

# The terms of the merge score, rounded from a logistic regression on pairs of groups with known senses.
# Two groups are one coarse sense if the score is positive.
_BIAS = -9.7
_SUBSTITUTE_COSINE_WEIGHT = 6.2
_STATE_SIMILARITY_WEIGHT = 10.6
# Inflection changes the vectors, so groups of different forms are more alike than they seem.
_FORM_DISTANCE_WEIGHT = 1.1
_NAME_DISTANCE_WEIGHT = -0.7
# A small or rare group needs stronger evidence to be a sense.
_INVERSE_SIZE_WEIGHT = 2.5
_RARITY_WEIGHT = 1.3
_RARE_PROPORTION = 0.06
# An adjective's vector depends on its noun, so its groups differ more than its senses do.
_POS_BIASES = {"v": -0.2, "a": 0.8}
# Rare names are many, and a dictionary does not list each.
_RARE_NAMES_BIAS = 3.0

_FINE_THRESHOLD = 2.0
_MAX_EXTRA_FINE_SENSE_COUNT = 3


class OccurrenceFacts(NamedTuple):
    """What is known of n occurrences besides their vectors. Each array has shape (n,).

    `form_ids` number the inflected forms. `bias` is added to every merge score.
    """

    is_name: NDArray[np.bool]
    form_ids: _Labels
    pos: str
    bias: float = 0


def cluster_occurrences(
    substitutes: Substitutes, vectors: NDArray[np.int8], facts: OccurrenceFacts
) -> tuple[_Labels, _Labels]:
    """Return each occurrence's fine label, and each fine label's coarse label."""
    if len(vectors) < _MIN_OCCURRENCE_COUNT:
        return np.zeros(len(vectors), np.intp), np.zeros(1, np.intp)
    weights = substitutes.weights.toarray()
    substitute_similarities = weights @ weights.T
    state_similarities = compute_cosine_matrix(vectors.astype(np.float32))
    similarities = (
        _SUBSTITUTE_WEIGHT * substitute_similarities + (1 - _SUBSTITUTE_WEIGHT) * state_similarities
    )
    labels = _find_groups(similarities)
    steps = []
    while labels.max() > 0:
        scores = _score_merges(labels, substitute_similarities, state_similarities, facts)
        if scores.max() < 0:
            break
        steps.append((labels, scores.max()))
        labels = merge_best_pair(labels, scores)
    fine_labels = next(
        (step for step, score in steps[-_MAX_EXTRA_FINE_SENSE_COUNT:] if score < _FINE_THRESHOLD), labels
    )
    return fine_labels, labels[np.unique(fine_labels, return_index=True)[1]]


def _find_groups(similarities: NDArray[np.float32]) -> _Labels:
    """Over-cluster by Ward's linkage, and refine by k-means."""
    count = len(similarities)
    dendrogram = linkage(np.sqrt(np.maximum(squareform(1 - similarities, checks=False), 0)), "ward")
    labels = fcluster(dendrogram, round(_GROUPS_PER_ROOT * count**0.5), "maxclust")
    min_size = max(_MIN_GROUP_SIZE, _MIN_GROUP_PROPORTION * count)
    return run_kernel_kmeans(similarities, labels, _KMEANS_ITERATION_COUNT, min_size)


def _score_merges(
    labels: _Labels,
    substitute_similarities: NDArray[np.float32],
    state_similarities: NDArray[np.float32],
    facts: OccurrenceFacts,
) -> NDArray[np.float64]:
    """Return the (k, k) merge scores of k groups, with minus infinity on the diagonal."""
    membership = encode_one_hot(labels)
    sizes = membership.sum(axis=1)
    averaging = membership / sizes[:, None]
    min_sizes = np.minimum.outer(sizes, sizes)
    form_shares = averaging @ encode_one_hot(facts.form_ids).T
    name_shares = averaging @ facts.is_name
    is_name = name_shares >= MIN_NAME_PROPORTION
    rarities = np.maximum(np.log(_RARE_PROPORTION * len(labels) / min_sizes), 0)
    scores: NDArray[np.float64] = (
        _SUBSTITUTE_COSINE_WEIGHT
        * _estimate_cosines(averaging @ substitute_similarities @ averaging.T, sizes)
        + _STATE_SIMILARITY_WEIGHT * averaging @ state_similarities @ averaging.T
        + _FORM_DISTANCE_WEIGHT * np.abs(form_shares[:, None] - form_shares).sum(axis=2) / 2
        + _NAME_DISTANCE_WEIGHT * np.abs(name_shares[:, None] - name_shares)
        + _INVERSE_SIZE_WEIGHT / min_sizes
        + _RARITY_WEIGHT * rarities
        + _RARE_NAMES_BIAS * np.outer(is_name, is_name) * (rarities > 0)
        + (_BIAS + facts.bias + _POS_BIASES.get(facts.pos, 0))
    )
    np.fill_diagonal(scores, -np.inf)
    return scores


def _estimate_cosines(
    mean_similarities: NDArray[np.floating], sizes: NDArray[np.floating]
) -> NDArray[np.floating]:
    """Estimate the cosines of the population centroids, whose norms exclude self-similarities."""
    squared_norms = (mean_similarities.diagonal() * sizes - 1) / np.maximum(sizes - 1, 1)
    norms = np.sqrt(squared_norms.clip(min=0.02))
    return mean_similarities / np.outer(norms, norms)
