"""The similarity in meaning of a lexeme's occurrences: the overlap of their substitutes.

Scoring the model's whole vocabulary for each occurrence would take most of the time of a ranking. It is
scored only for a few cluster centroids of each lexeme, and their best substitutes are the candidates.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.substitutes import compute_form_weights
from sensegraph.analysis.linalg import normalize_rows

_CENTROID_COUNT = 8
_CANDIDATES_PER_CENTROID = 80
_CLUSTERING_ITERATION_COUNT = 2


def find_candidates(
    queries: Sequence[NDArray[np.float32]], word_vectors: NDArray[np.float32]
) -> list[NDArray[np.intp]]:
    """Return the rows of `word_vectors` that are probable substitutes, for each lexeme's (n, d) `queries`.

    One matrix product serves all lexemes, since reading `word_vectors` costs more than a few rows do.
    """
    centroids = list(map(_compute_centroids, queries))
    logits = np.vstack(centroids) @ word_vectors.T
    count = min(_CANDIDATES_PER_CENTROID, len(word_vectors))
    form_ids = np.argpartition(logits, -count, axis=1)[:, -count:]
    return list(map(np.unique, np.split(form_ids, np.cumsum(list(map(len, centroids)))[:-1])))


def compute_similarities(
    queries: NDArray[np.float32], candidate_vectors: NDArray[np.float32], lemma_ids: NDArray[np.int32]
) -> NDArray[np.float32]:
    """Return the (n, n) squared cosines of the occurrences' distributions over the candidates' lemmas.

    Squaring suppresses the overlap that unrelated senses have through generic substitutes.
    """
    order = np.argsort(lemma_ids, kind="stable")
    logits = candidate_vectors[order] @ queries.T
    form_weights = compute_form_weights(logits, logits.max(axis=0))
    starts = np.flatnonzero(np.diff(lemma_ids[order], prepend=-1))
    weights = normalize_rows(np.add.reduceat(form_weights, starts).T)
    return np.square(weights @ weights.T)


def _compute_centroids(queries: NDArray[np.float32]) -> NDArray[np.float32]:
    """Run k-means from farthest-first seeds, so that a rare sense gets a centroid too."""
    unit_queries = normalize_rows(queries - queries.mean(axis=0))
    seed_similarities = [unit_queries @ unit_queries[0]]
    for _ in range(_CENTROID_COUNT - 1):
        seed_similarities.append(unit_queries @ unit_queries[np.max(seed_similarities, axis=0).argmin()])
    labels = np.argmax(seed_similarities, axis=0)
    for _ in range(_CLUSTERING_ITERATION_COUNT):
        labels = (normalize_rows(_encode_labels(labels) @ unit_queries) @ unit_queries.T).argmax(axis=0)
    membership = _encode_labels(labels)
    return membership @ queries / membership.sum(axis=1, keepdims=True)


def _encode_labels(labels: NDArray[np.intp]) -> NDArray[np.float32]:
    return (labels == np.unique(labels)[:, None]).astype(np.float32)
