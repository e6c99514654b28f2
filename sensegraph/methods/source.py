"""The stored data that tagging reads. A graph implements it here, and a file in `tagger_file`."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.senses import Sense, Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories import encodings, senses
from sensegraph.cypher.store import Store

#: Those of the requested keys that have an embedding, and the embeddings concatenated in one flat array.
type KeyedEmbeddings = tuple[list[str], NDArray[np.float16]]


class SenseSource(Protocol):
    @property
    def description(self) -> str:
        """A noun phrase for error messages, such as "graph 'news'"."""

    def read_metadata(self) -> GraphMetadata:
        """Raise GraphError if there are no senses."""

    def read_with_retry[R](self, read: Callable[[GraphMetadata], R]) -> R:
        """Return the result of a call of `read` during which `senses_version` did not change."""

    def read_words(self, keys: Collection[str], with_fast_vectors: bool) -> dict[str, Word]:
        """Return those of `keys` that are in the vocabulary, with their senses and vectors."""

    def read_members(self, link_senses: Iterable[Sense]) -> dict[int, list[str]]:
        """Return the member keys of the link communities of `link_senses`, by community id."""

    def read_feature_embeddings(self, generation: int, keys: Collection[str]) -> KeyedEmbeddings: ...

    def read_static_embeddings(self, model: str, keys: Collection[str]) -> KeyedEmbeddings: ...

    def locate_model(self, model: str) -> str:
        """Return the argument of `load_encoder` for a `Word.model`."""


@dataclass(frozen=True)
class GraphSource:
    store: Store

    @property
    def description(self) -> str:
        return f"graph {self.store.graph!r}"

    def read_metadata(self) -> GraphMetadata:
        return senses.require_senses(self.store)

    def read_with_retry[R](self, read: Callable[[GraphMetadata], R]) -> R:
        return senses.read_with_retry(self.store, read)

    def read_words(self, keys: Collection[str], with_fast_vectors: bool) -> dict[str, Word]:
        return senses.read_senses(self.store, keys, ["fast_vectors"] if with_fast_vectors else ["vectors"])

    def read_members(self, link_senses: Iterable[Sense]) -> dict[int, list[str]]:
        return senses.read_members(self.store, link_senses)

    def read_feature_embeddings(self, generation: int, keys: Collection[str]) -> KeyedEmbeddings:
        return senses.read_feature_embeddings(self.store, generation, keys)

    def read_static_embeddings(self, model: str, keys: Collection[str]) -> KeyedEmbeddings:
        return encodings.read_static_embeddings(self.store, model, keys)

    def locate_model(self, model: str) -> str:
        return model
