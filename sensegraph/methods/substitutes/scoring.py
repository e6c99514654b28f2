"""The sense scorer of the method `substitutes`."""

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.analysis.encoder.targets import encode_targets
from sensegraph.analysis.substitutes.induction import predict_sense_probabilities
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.errors import GraphError, InputError
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.methods.base import ScoringBatch
from sensegraph.methods.source import SenseSource
from sensegraph.methods.substitutes.inputs import create_lemmatizer, extract_target_spans


class SubstituteScorer:
    """Encodes each occurrence, and applies the stored classifier of its word's fine senses."""

    def __init__(self, source: SenseSource, metadata: GraphMetadata) -> None:
        self._policy = create_vocabulary_policy(metadata)
        try:
            self._encoder = load_encoder(metadata.model or "")
        except InputError as error:
            raise GraphError(
                f"Tagging with {source.description} needs the model that induced its senses. Restore that "
                f"model, or run `sensegraph cluster --method substitutes --model NAME`. {error}"
            ) from error

    def __call__(self, batch: ScoringBatch) -> NDArray[np.float64]:
        # An instance whose target was not found keeps the prior, which is the senses' normalised shares.
        shares = [np.array([sense.share for sense in senses]) for senses in batch.candidate_sets]
        scores = [shares[set_id] / shares[set_id].sum() for set_id in batch.candidate_set_ids]
        item_indices = np.flatnonzero(batch.token_indices >= 0)
        set_ids = batch.candidate_set_ids[item_indices]
        spans = extract_target_spans(batch.block, batch.token_indices[item_indices])
        encoder_output = encode_targets(self._encoder, spans)
        for set_id in np.unique(set_ids):
            senses = batch.candidate_sets[set_id]
            word_key = senses[0].word
            rows = np.flatnonzero(set_ids == set_id)
            probabilities = predict_sense_probabilities(
                np.array([sense.community.vector for sense in senses]),
                encoder_output.select_rows(rows),
                word_key,
                create_lemmatizer(self._policy, word_key),
            )
            for item_index, item_probabilities in zip(item_indices[rows], probabilities, strict=True):
                scores[item_index] = item_probabilities
        return np.concatenate(scores)
