"""The substitutes of occurrences: the lemmas that the model predicts at the position of a visible word."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

lazy from sensegraph.analysis.encoder.model import Encoder

_SUBSTITUTE_COUNT = 200
# The model's distribution is sharply peaked, but its tail discriminates senses.
_TEMPERATURE = 4.0
# A word's queries are projected on this many principal axes, which removes noise and most of the arithmetic.
_QUERY_RANK = 24
_SAMPLE_BATCH_SIZE = 32
_QUERY_BATCH_SIZE = 256


# Unlike a field annotation, an alias is not resolved, so importing this module does not import scipy.
type _SparseMatrix = sparse.csr_array


class Lexicon(Protocol):
    """The part of the model's vocabulary that can be a substitute in one language."""

    word_vectors: NDArray[np.float32]  # (form_count, dimension)
    lemma_ids: NDArray[np.int32]  # Per form: its index in `lemmas`.
    lemmas: list[str]


class Substitutes(NamedTuple):
    """`weights` (n, len(lemma_ids)) has unit-length rows. Column j is the lexicon's lemma `lemma_ids[j]`."""

    weights: _SparseMatrix
    lemma_ids: NDArray[np.int32]


def predict_substitutes(
    encoder: Encoder, lexicon: Lexicon, samples: Sequence[tuple[NDArray[np.int8], NDArray[np.intp]]]
) -> Iterator[Substitutes]:
    """A sample is a lexeme's vectors, and the indices of its own forms, which distinguish no senses.

    The output layer exceeds the CPU cache, so one product serves several samples.
    """
    for batch in itertools.batched(samples, _SAMPLE_BATCH_SIZE, strict=False):
        factors = [_factorize_queries(encoder.compute_queries(vectors)) for vectors, _ in batch]
        axis_logits = np.vstack([axes for _, axes in factors]) @ lexicon.word_vectors.T
        offset = 0
        for (_, own_forms), (coordinates, axes) in zip(batch, factors, strict=True):
            logits = coordinates @ axis_logits[offset : offset + len(axes)]
            logits[:, own_forms] = -np.inf
            yield _select_substitutes(logits, lexicon)
            offset += len(axes)


def predict_query_substitutes(
    lexicon: Lexicon, queries: NDArray[np.float32], own_forms: Sequence[NDArray[np.intp]]
) -> sparse.csr_array:
    """Return the (n, len(lexicon.lemmas)) weights for unrelated `queries`, each with its own forms."""
    parts = []
    for offset in range(0, len(queries), _QUERY_BATCH_SIZE):
        logits = queries[offset : offset + _QUERY_BATCH_SIZE] @ lexicon.word_vectors.T
        for row, forms in zip(logits, own_forms[offset : offset + _QUERY_BATCH_SIZE], strict=True):
            row[forms] = -np.inf
        weights, lemma_ids = _select_substitutes(logits, lexicon)
        shape = len(logits), len(lexicon.lemmas)
        parts.append(sparse.csr_array((weights.data, lemma_ids[weights.indices], weights.indptr), shape))
    return sparse.vstack(parts, format="csr")


def compute_form_weights(logits: NDArray[np.float32], max_logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the unnormalised weights of substitute forms. `max_logits` has each occurrence's maximum."""
    return np.exp((logits - max_logits) / _TEMPERATURE)


def _factorize_queries(queries: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return (n, rank) and (rank, dimension) factors of the best approximation of `queries`."""
    coordinates = np.linalg.eigh(queries @ queries.T)[1][:, -_QUERY_RANK:]
    return coordinates, coordinates.T @ queries


def _select_substitutes(logits: NDArray[np.float32], lexicon: Lexicon) -> Substitutes:
    count = min(_SUBSTITUTE_COUNT, logits.shape[1])
    # Partitioning the values is several times as fast as partitioning their indices.
    thresholds = np.partition(logits, -count, axis=1)[:, -count, None]
    rows, form_ids = np.divmod(np.flatnonzero(logits >= thresholds), logits.shape[1])
    values = compute_form_weights(logits[rows, form_ids], logits.max(axis=1)[rows])
    lemma_ids, columns = np.unique(lexicon.lemma_ids[form_ids], return_inverse=True)
    weights = sparse.csr_array((values, (rows, columns)), (len(logits), len(lemma_ids)))
    weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
    return Substitutes(weights, lemma_ids)
