"""The encoder's features of the occurrences of senses: the stored ones, or else computed ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.contextual.clustering import MIN_NAME_PROPORTION
from sensegraph.analysis.contextual.static_embeddings import CONTEXT_WIDTH, STORED_WIDTH
from sensegraph.analysis.linalg import normalize_rows
from sensegraph.core.senses import Sense
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.encodings import read_encodings
from sensegraph.cypher.store import Store
from sensegraph.editing.snippets import read_snippets
from sensegraph.methods.contextual.samples import get_context_namespace
lazy from sensegraph.editing.fitters import EncoderFitter

# A sense is encoded on demand unless this many of its occurrences, or all, have stored vectors.
_ON_DEMAND_SAMPLE_SIZE = 20


class OccurrenceSample(NamedTuple):
    """One row per occurrence. A row of `contexts` has the fast classifier's input, and the flag of names."""

    vectors: NDArray[np.int8]
    contexts: NDArray[np.int8]

    @property
    def is_name(self) -> bool:
        return bool(self.contexts[:, -1].astype(bool).mean() >= MIN_NAME_PROPORTION)

    def select_vectors(self) -> NDArray[np.int8]:
        """Return the vectors of the occurrences in names if the sample is a name, and else of the others."""
        vectors: NDArray[np.int8] = self.vectors[self.contexts[:, -1].astype(bool) == self.is_name]
        return vectors

    def compute_focus(self) -> float:
        """Return the mean cosine between the topics of two different occurrences, or 0 if it is negative."""
        topics = normalize_rows(self.contexts[:, : STORED_WIDTH - 1].astype(np.float32))
        total = np.square(topics.sum(axis=0)).sum() - np.square(topics).sum()
        return max(float(total), 0) / max(len(topics) * (len(topics) - 1), 1)


def read_samples(
    store: Store, metadata: GraphMetadata, model: str, senses: Sequence[Sense]
) -> dict[Sense, OccurrenceSample]:
    """A sense without occurrences in the corpus is omitted. Nothing is written."""
    samples = _read_stored_samples(store, model, senses)
    if missing_senses := [sense for sense in senses if sense not in samples]:
        samples |= _encode_samples(store, metadata, model, missing_senses)
    return {sense: sample for sense, sample in samples.items() if len(sample.vectors)}


def _read_stored_samples(store: Store, model: str, senses: Sequence[Sense]) -> dict[Sense, OccurrenceSample]:
    """The rows are in the order of the sense's occurrences, most typical first."""
    keys = {sense.word for sense in senses}
    vectors, contexts = (read_encodings(store, name, keys) for name in (model, get_context_namespace(model)))
    samples = {}
    for sense in senses:
        if (key := sense.word) in vectors and key in contexts:
            ids = sense.occurrences
            ids = ids[np.isin(ids, vectors[key].ids) & np.isin(ids, contexts[key].ids)]
            if len(ids) >= min(len(sense.occurrences), _ON_DEMAND_SAMPLE_SIZE):
                samples[sense] = OccurrenceSample(
                    vectors[key].get_vectors(ids), contexts[key].get_vectors(ids)
                )
    return samples


def _encode_samples(
    store: Store, metadata: GraphMetadata, model: str, senses: Sequence[Sense]
) -> dict[Sense, OccurrenceSample]:
    id_arrays = [sense.occurrences[:_ON_DEMAND_SAMPLE_SIZE] for sense in senses]
    snippets = read_snippets(store, metadata, np.concatenate(id_arrays))
    if not len(snippets.ids):
        return {}
    # The features do not depend on the fitter's word or method.
    features = EncoderFitter(store, metadata, "", "", model).compute_features(snippets)
    return {
        sense: OccurrenceSample(*np.hsplit(features[np.isin(snippets.ids, ids)], [-CONTEXT_WIDTH - 1]))
        for sense, ids in zip(senses, id_arrays, strict=True)
    }
