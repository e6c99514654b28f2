"""The features of one word's occurrences, computed when an edit first needs them and then stored."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.encodings import EncodedOccurrences, read_encodings, write_encodings
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.editing.fitters import SenseFitter
from sensegraph.editing.snippets import Snippets, read_snippets, tokenize_examples
from sensegraph.utils.progress import track_progress


class FeatureCache:
    """Stores what it computes if `store` is a Writer. `examples` maps negative ids to their sentences."""

    def __init__(self, store: Store, metadata: GraphMetadata, key: str, fitter: SenseFitter) -> None:
        self._store = store
        self._metadata = metadata
        self._key = key
        self._fitter = fitter
        self.examples: Mapping[int, str] = {}

    @cached_property
    def _features(self) -> dict[int, NDArray[np.int8]]:
        stored = read_encodings(self._store, self._fitter.namespace, [self._key]).get(self._key)
        return {
            occurrence_id: row
            for ids, rows in filter(None, [stored, self._fitter.read_induced_features()])
            for occurrence_id, row in zip(ids.tolist(), rows, strict=True)
        }

    def read_vectors(self, ids: NDArray[np.int64]) -> NDArray[np.int8]:
        return self._fitter.select_vectors(self.read_features(ids))

    def read_features(self, ids: NDArray[np.int64]) -> NDArray[np.int8]:
        """Return one row for each of `ids`, which must be in the corpus or in `examples`."""
        missing_ids = ids[~self._build_cached_mask(ids)]
        if (missing_ids >= 0).any():
            self.add_snippets(read_snippets(self._store, self._metadata, missing_ids))
        for example_id in missing_ids[missing_ids < 0].tolist():
            snippets = tokenize_examples([self.examples[example_id]], self._metadata, self._key)
            self.add_snippets(snippets._replace(ids=np.array([example_id])))
        return np.array([self._features[occurrence_id] for occurrence_id in ids.tolist()], np.int8)

    def add_snippets(self, snippets: Snippets) -> None:
        """Compute the missing features of occurrences whose text has already been read."""
        snippets = snippets.select_rows(~self._build_cached_mask(snippets.ids))
        if not len(snippets.ids):
            return
        with track_progress("Encoding"):
            features = self._fitter.compute_features(snippets)
        self._features.update(zip(snippets.ids.tolist(), features, strict=True))
        if isinstance(self._store, Writer):
            encodings = {self._key: EncodedOccurrences(snippets.ids, features)}
            write_encodings(self._store, self._fitter.namespace, encodings)

    def _build_cached_mask(self, ids: NDArray[np.int64]) -> NDArray[np.bool]:
        return np.array([occurrence_id in self._features for occurrence_id in ids.tolist()], bool)
