"""A tagger file as a `SenseSource`. A word is decoded when it is requested."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from sensegraph.core.senses import Sense, Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.methods.source import KeyedEmbeddings
from sensegraph.tagger_file.container import unpack_file
from sensegraph.tagger_file.models import LocalModel, find_local_model
from sensegraph.tagger_file.records import SETTINGS_SCHEMA, VECTOR_DTYPE, decode_word
from sensegraph.tagger_file.tables import HashTable

# The names of the tables are stored format.
WORD_TABLE = "words"
MEMBER_TABLE = "members"
FEATURE_TABLE = "feature_embeddings/{generation}"
STATIC_TABLE = "static_embeddings/{model}"


class FileSource:
    """`content` is the whole file. `path` is used only in messages, and need not exist."""

    def __init__(self, content: bytes, path: Path, model_directories: Sequence[Path]) -> None:
        fields = unpack_file(content, path)
        self.content = content
        self.path = path
        self.model_directories = tuple(model_directories)
        self.description = f"the tagger file {path}"
        self.local_models: dict[str, LocalModel] = fields["local_models"]
        self._metadata = SETTINGS_SCHEMA.from_record(fields["settings"])
        self._tables = {name: HashTable(name, fields) for name in fields["tables"]}

    def read_metadata(self) -> GraphMetadata:
        return self._metadata

    def read_with_retry[R](self, read: Callable[[GraphMetadata], R]) -> R:
        return read(self._metadata)

    def read_words(self, keys: Collection[str], with_fast_vectors: bool) -> dict[str, Word]:
        records = self._tables[WORD_TABLE].find_values(keys)
        return {key: decode_word(record, key) for key, record in records.items()}

    def iter_words(self) -> Iterator[Word]:
        """Yield the words that have senses, in arbitrary order."""
        return map(decode_word, filter(None, self._tables[WORD_TABLE].iter_values()))

    def read_members(self, link_senses: Iterable[Sense]) -> dict[int, list[str]]:
        records = self._tables[MEMBER_TABLE].find_values({str(sense.community.id) for sense in link_senses})
        return {int(community_id): json.loads(bytes(record)) for community_id, record in records.items()}

    def read_feature_embeddings(self, generation: int, keys: Collection[str]) -> KeyedEmbeddings:
        return self._read_embeddings(FEATURE_TABLE.format(generation=generation), keys)

    def read_static_embeddings(self, model: str, keys: Collection[str]) -> KeyedEmbeddings:
        return self._read_embeddings(STATIC_TABLE.format(model=model), keys)

    def locate_model(self, model: str) -> str:
        if model not in self.local_models:
            return model
        return str(find_local_model(self.local_models[model], self.model_directories, self.path))

    def _read_embeddings(self, table_name: str, keys: Collection[str]) -> KeyedEmbeddings:
        vectors = self._tables[table_name].find_values(keys)
        return list(vectors), np.frombuffer(b"".join(vectors.values()), VECTOR_DTYPE)
