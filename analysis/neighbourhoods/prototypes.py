"""Prototypes: the stored form of a sense, against which a new context is scored.

A prototype is one row: the weighted topic and local embeddings of a centroid, followed by a bias. A coarse
sense has several, since its occurrences are diverse; a fine sense has one.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.linalg import normalize_rows
lazy from sensegraph.analysis.neighbourhoods import kernels

#: The weight of the local embedding relative to the topic embedding. Fine senses, and all senses of verbs and
#: adjectives, differ in the adjacent words.
DEFAULT_LOCAL_WEIGHT = 1.0
#: The coarse senses of a noun differ mainly in topic.
COARSE_NOUN_LOCAL_WEIGHT = 0.45

_TEMPERATURE = 0.05
_PRIOR_WEIGHT = 0.5


def concatenate_weighted(
    topic_embeddings: NDArray[np.float32], local_embeddings: NDArray[np.float32], local_weight: float
) -> NDArray[np.float32]:
    """Concatenate the rows with weights 1 and `local_weight`, scaled so that unit inputs give a unit norm."""
    norm = math.hypot(1, local_weight)
    return kernels.concatenate_scaled(
        topic_embeddings, np.float32(1 / norm), local_embeddings, np.float32(local_weight / norm)
    )


def build_prototypes(
    cluster_sums: NDArray[np.float32], cluster_sizes: NDArray[np.intp], topic_width: int, local_weight: float
) -> NDArray[np.float32]:
    """Return (cluster_count, width + 1) prototypes, which map an unweighted context to a logit.

    `cluster_sums`, shape (cluster_count, width), are sums of the results of `concatenate_weighted`.
    """
    centroids = normalize_rows(cluster_sums)
    coefficients = concatenate_weighted(
        centroids[:, :topic_width].copy(), centroids[:, topic_width:].copy(), local_weight
    )
    biases = _PRIOR_WEIGHT * np.log(cluster_sizes)
    return np.column_stack([coefficients / _TEMPERATURE, biases]).astype(np.float32)


def compute_exp_logits(
    contexts: NDArray[np.float32],
    prototypes: NDArray[np.float32],
    context_indices: NDArray[np.int64],
    prototype_indices: NDArray[np.int64],
    *,
    use_numba: bool = True,
) -> NDArray[np.float64]:
    """Return exp(logit) of `contexts[context_indices[i]]` under `prototypes[prototype_indices[i]]`.

    `use_numba=False` avoids the start-up time of numba. The result differs by rounding.
    """
    if use_numba:
        return np.exp(kernels.compute_logits(contexts, prototypes, context_indices, prototype_indices))
    terms = prototypes[prototype_indices]
    terms[:, :-1] *= contexts[context_indices]
    terms[:, 0] += terms[:, -1]
    # Unlike `einsum`, a sum over the first axis adds in the same order on every processor.
    return np.exp(np.add.reduce(terms.T[:-1].copy()), dtype=np.float64)
