"""Feature vectors of a word's occurrences, from their substitutes and hidden states."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.encoder.outputs import EncoderOutput
from sensegraph.analysis.hashing import build_signed_hashing_matrix
from sensegraph.analysis.linalg import normalize_rows

type Lemmatizer = Callable[[str], str]

#: The number of dimensions that the substitutes take in a stored vector.
HASH_BUCKET_COUNT = 256
# The model's distribution is sharply peaked, but its tail discriminates senses.
_SUBSTITUTE_TEMPERATURE = 2.5


class SubstituteFeatures(NamedTuple):
    """`substitute_weights` (n, len(lemmas)) and `states` (n, d) of n occurrences, with unit-length rows."""

    lemmas: list[str]
    substitute_weights: sparse.csr_array
    states: NDArray[np.float32]

    def compute_substitute_similarities(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return the (len(rows), len(rows)) cosines of the substitutes of the occurrences at `rows`."""
        weights = self.substitute_weights[rows]
        return np.asarray((weights @ weights.T).toarray())

    def compute_vectors(self) -> NDArray[np.float32]:
        """Return (n, HASH_BUCKET_COUNT + d) unit vectors.

        Their cosine approximates the mean of the cosines of `substitute_weights` and of `states`. Signed
        feature hashing (Weinberger et al. 2009) makes them low-dimensional and independent of `lemmas`.
        """
        hashing_matrix = build_signed_hashing_matrix(self.lemmas, HASH_BUCKET_COUNT)
        hashed_weights = normalize_rows((self.substitute_weights @ hashing_matrix).toarray())
        return normalize_rows(np.hstack([hashed_weights, self.states]))


def extract_features(encoder_output: EncoderOutput, word: str, lemmatize: Lemmatizer) -> SubstituteFeatures:
    """Sum the substitutes' weights by lemma. Forms of `word` distinguish no senses, so they get weight 0."""
    vocabulary_ids, form_indices = np.unique(encoder_output.substitutes, return_inverse=True)
    forms = [encoder_output.vocabulary[vocabulary_id].lower() for vocabulary_id in vocabulary_ids]
    lemma_to_column: dict[str, int] = {}
    form_columns = np.array(
        [lemma_to_column.setdefault(lemmatize(form).lower(), len(lemma_to_column)) for form in forms], np.intp
    )
    target_column = lemma_to_column.get(word.lower(), -1)
    is_other_word = np.array([form != word.lower() for form in forms], bool) & (form_columns != target_column)
    weights = encoder_output.probabilities ** (1 / _SUBSTITUTE_TEMPERATURE) * is_other_word[form_indices]
    rows = np.indices(weights.shape)[0]
    weight_matrix = sparse.csr_array(
        (weights.ravel(), (rows.ravel(), form_columns[form_indices].ravel())),
        shape=(len(encoder_output), len(lemma_to_column)),
    )
    row_norms = np.sqrt(weight_matrix.power(2).sum(axis=1)).clip(min=1e-12)
    return SubstituteFeatures(
        lemmas=list(lemma_to_column),
        substitute_weights=(sparse.diags_array(1 / row_norms) @ weight_matrix).tocsr(),
        states=normalize_rows(encoder_output.states),
    )
