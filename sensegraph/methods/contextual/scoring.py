"""Scores the candidate senses of tokens with the encoder."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.classifier import predict_probabilities
from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.errors import InputError
from sensegraph.loader.counting.segments import extract_segments
from sensegraph.methods.base import ScoringBatch


class EncoderScorer:
    def __init__(self, model: str) -> None:
        self._model = model
        try:
            self._encoder = load_encoder(model)
        except InputError as error:
            raise InputError(
                f"Tagging needs the model that induced the senses, unless you pass --fast. {error}"
            ) from error

    def __call__(self, batch: ScoringBatch) -> NDArray[np.float64]:
        """An instance whose target was not found keeps the prior."""
        is_found = batch.token_indices >= 0
        token_indices = np.unique(batch.token_indices[is_found])
        vectors = self._encoder.encode_segments(extract_segments(batch.block, token_indices))
        scores = batch.compute_priors()
        for senses, rows, score_indices in batch.group_by_candidates():
            sense_vectors = np.array([sense.community.vector for sense in senses])
            if sense_vectors.shape[1] % (self._encoder.dimension + 1):
                raise InputError(
                    f"The stored senses of {senses[0].word!r} were not induced with the current files of the "
                    f"model {self._model!r}. Restore the model, or cluster the word again."
                )
            vector_rows = token_indices.searchsorted(batch.token_indices[rows[is_found[rows]]])
            scores[score_indices[is_found[rows]]] = predict_probabilities(sense_vectors, vectors[vector_rows])
        return scores
