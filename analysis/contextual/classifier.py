"""Linear classifiers of a lexeme's senses, and the typicality that tells a stored sense from a new one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.linalg import normalize_rows

# The cosine at which an occurrence fits a sense with probability 0.5 is this far below its members' mean.
_FIT_MARGIN = 0.12
_FIT_SLOPE = 25
# The members' mean is shrunk towards this: a tight sense is often a fixed phrase, and a loose one a mixture.
_PRIOR_COSINE = 0.76
_PRIOR_COUNT = 3


class RidgeSettings(NamedTuple):
    """`temperature` turns the outputs into logits. With a `balance` of 1, all senses weigh the same."""

    penalty: float
    temperature: float
    balance: float


ENCODER_RIDGE = RidgeSettings(penalty=0.3, temperature=0.12, balance=0)
# Static embeddings are noisy, and without balancing the penalty would suppress the rare senses.
FAST_RIDGE = RidgeSettings(penalty=3, temperature=0.07, balance=0.7)


def prepare_features(vectors: NDArray[np.number]) -> NDArray[np.float32]:
    """Scale each row to unit length, and append the constant 1."""
    unit_vectors = normalize_rows(vectors.astype(np.float32))
    return np.column_stack([unit_vectors, np.ones(len(vectors), np.float32)])


def fit_classifier(
    features: NDArray[np.float32],
    labels: NDArray[np.intp],
    emphasis: NDArray[np.float64] | None = None,
    settings: RidgeSettings = ENCODER_RIDGE,
) -> NDArray[np.float32]:
    """Return (label_count, feature_count) weights whose outputs are logits, by kernel ridge regression.

    `emphasis` (n,) multiplies each occurrence's loss.
    """
    targets = np.eye(labels.max() + 1)[labels]
    loss_weights = np.bincount(labels)[labels] ** -float(settings.balance)
    loss_weights *= (1 if emphasis is None else emphasis) / loss_weights.mean()
    coefficients = np.linalg.solve(features @ features.T + np.diag(settings.penalty / loss_weights), targets)
    return (coefficients.T @ features / settings.temperature).astype(np.float32)


def fit_typicality(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return weights whose output is the logit that an occurrence belongs with the rows of `features`.

    It is linear in the cosine to their centroid, relative to the members' leave-one-out cosines.
    """
    vectors = features[:, :-1]
    total = vectors.sum(axis=0)
    mean_cosine = np.einsum("ij,ij->", vectors, normalize_rows(total - vectors)) / len(vectors)
    reliability = 0.85 * (len(vectors) - 1) / (len(vectors) + _PRIOR_COUNT)
    # The centroid of a few occurrences is noisy, which lowers every cosine.
    expected_cosine = _PRIOR_COSINE / np.sqrt(1 + (_PRIOR_COSINE**-2 - 1) / len(vectors))
    midpoint = reliability * mean_cosine + (1 - reliability) * expected_cosine - _FIT_MARGIN
    return (_FIT_SLOPE * np.append(normalize_rows(total[None])[0], -midpoint)).astype(np.float32)


def apply_softmax(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    """Normalise each row. It avoids the import time of scipy.special."""
    values = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return values / values.sum(axis=1, keepdims=True)


def predict_probabilities(
    sense_vectors: NDArray[np.floating], vectors: NDArray[np.int8]
) -> NDArray[np.float64]:
    """Return (n, sense_count) probabilities. A row sums to the probability that any of the senses fits.

    A row of `sense_vectors` has the weights of `fit_typicality`, and then those of `fit_classifier` unless
    it is the only row.
    """
    features = prepare_features(vectors)
    weights = sense_vectors.astype(np.float32).reshape(len(sense_vectors), -1, features.shape[1])
    logits = np.einsum("nd,skd->kns", features, weights)
    fit_probabilities = 1 / (1 + np.exp(-logits[0].max(axis=1, keepdims=True).clip(min=-30)))
    return apply_softmax(logits[-1]) * fit_probabilities
