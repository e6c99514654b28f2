"""The similarities of a word's occurrences, by which its fine senses are found."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.outputs import EncoderOutput
from sensegraph.analysis.linalg import compute_cosine_matrix
from sensegraph.analysis.substitutes.features import Lemmatizer, SubstituteFeatures, extract_features

type SimilarityMatrix = NDArray[np.float32]

# These are relative to the weight of a model's substitutes.
_PATTERN_STATE_WEIGHT = 0.5
# Occurrences of one inflected form seem more similar than they are.
_SAME_FORM_WEIGHT = -0.15


class ClusteringEvidence(NamedTuple):
    """What clustering knows of n occurrences besides the output of the model that tagging runs.

    Attributes:
        forms: each occurrence's inflected form, in lower case.
        pattern_output: the output of a second model, with a pattern.
        state_projection: a matrix that maps the first model's hidden states to a better metric.
    """

    forms: list[str] | None = None
    pattern_output: EncoderOutput | None = None
    state_projection: NDArray[np.float32] | None = None


def compute_fine_similarities(
    features: SubstituteFeatures,
    evidence: ClusteringEvidence,
    rows: NDArray[np.intp],
    word: str,
    lemmatize: Lemmatizer,
) -> SimilarityMatrix:
    """Return the weighted mean of several cosines between the occurrences at `rows`. Its diagonal is 1."""
    states = features.states[rows]
    if evidence.state_projection is not None:
        states = states @ evidence.state_projection
    terms = [(1.0, features.compute_substitute_similarities(rows)), (1.0, compute_cosine_matrix(states))]
    if evidence.pattern_output is not None:
        pattern_features = extract_features(evidence.pattern_output, word, lemmatize)
        terms.append((1.0, pattern_features.compute_substitute_similarities(rows)))
        terms.append((_PATTERN_STATE_WEIGHT, compute_cosine_matrix(pattern_features.states[rows])))
    if evidence.forms is not None:
        form_ids = np.unique(evidence.forms, return_inverse=True)[1][rows]
        terms.append((_SAME_FORM_WEIGHT, (form_ids[:, None] == form_ids).astype(np.float32)))
    total_weight = sum(weight for weight, _ in terms)
    return np.asarray(sum(weight / total_weight * similarities for weight, similarities in terms))
