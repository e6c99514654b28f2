"""JAIST models in a graph: dictionary senses and clusters as nodes, and trained models as chunked blobs."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sensegraph.core.records import DictionarySense
from sensegraph.core.schema import RecordSchema
from sensegraph.cypher.consistency import retry_until_stable
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Statement, Writer
from sensegraph.errors import GraphError

#: Increment this whenever the meaning of the stored arrays changes. The hidden states of format 1 are from
#: a language model's last layer, and those of format 2 from its truncated encoder.
FORMAT_VERSION = 2

#: The stored names of the two blobs that are derived from the raw corpus.
CORPUS_MODEL_BLOB = "background"
EMBEDDINGS_BLOB = "lexicon"

_CHUNK_BYTE_COUNT = 4 << 20
_CHUNK_BATCH_SIZE = 16
_DELETE_BATCH_SIZE = 2000
_MAX_CAPTION_LENGTH = 60


@dataclass
class JaistModelHeader:
    """The JaistModel node. `reliable_cluster_count` is the paper's N_cl, and `version` is unique to a run."""

    language: str
    corpus_digest: str | None = None
    corpus_token_count: int = 0
    encoder_name: str | None = None
    reliable_cluster_count: int = 0
    inverse_temperature: float = 0
    format_version: int = FORMAT_VERSION
    version: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def has_truncated_encoder(self) -> bool:
        return bool(self.encoder_name) and self.format_version > 1


class StoredWord(NamedTuple):
    """A JaistWord node."""

    name: str
    word_id: int
    instance_count: int
    new_sense_threshold: float
    most_frequent_sense: str

    @property
    def blob_name(self) -> str:
        """The name of the blob that holds the word's serialised model."""
        return f"word-{self.word_id}"


class StoredCluster(NamedTuple):
    """An InstanceCluster node, which is one of JAIST-1's clusters."""

    name: str
    vector_type: str
    instance_ids: list[str]
    excerpts: list[str]
    nearest_sense: str
    similarity: float
    is_new: bool


_HEADER_SCHEMA = RecordSchema(
    JaistModelHeader,
    {
        "language": "language",
        "corpus_digest": "corpus",
        "corpus_token_count": "corpus_tokens",
        "encoder_name": "encoder",
        "reliable_cluster_count": "reliable",
        "inverse_temperature": "sharpness",
        "format_version": "format",
        "version": "version",
    },
    optional_keys={"corpus", "encoder"},
)
_WORD_SCHEMA = RecordSchema(
    StoredWord,
    {
        "name": "name",
        "word_id": "number",
        "instance_count": "instances",
        "new_sense_threshold": "threshold",
        "most_frequent_sense": "most_frequent",
    },
)
_CLUSTER_SCHEMA = RecordSchema(
    StoredCluster,
    {
        "name": "name",
        "vector_type": "vector",
        "instance_ids": "instances",
        "excerpts": "sentences",
        "nearest_sense": "nearest",
        "similarity": "similarity",
        "is_new": "is_new",
    },
)


def find_model(store: Store) -> JaistModelHeader | None:
    rows = store.read_records("jaist.read_header")
    return _HEADER_SCHEMA.from_record(rows[0]["properties"]) if rows else None


def require_model(store: Store) -> JaistModelHeader:
    """Return the model's header. Raise GraphError if there is no model, or its format is unsupported."""
    command = f"`sensegraph jaist train TRAIN --graph {store.graph}`"
    if (header := find_model(store)) is None:
        raise GraphError(
            f"Graph {store.graph!r} has no JAIST model. Run {command}, or specify another --graph."
        )
    if header.format_version not in range(1, FORMAT_VERSION + 1):
        raise GraphError(
            f"The JAIST model in graph {store.graph!r} has format {header.format_version}, but this release "
            f"reads formats 1 to {FORMAT_VERSION}. Retrain it with {command}."
        )
    return header


def read_model_with_retry[T](store: Store, read_model: Callable[[JaistModelHeader], T]) -> T:
    """Return `read_model(header)`, retrying if a concurrent training run replaces the model."""

    def read_version() -> tuple[str, JaistModelHeader]:
        header = require_model(store)
        return header.version, header

    return retry_until_stable(read_version, read_model)


def read_trained_words(store: Store, header: JaistModelHeader) -> dict[str, StoredWord]:
    """Return the words by name, in training order."""
    rows = store.read_records("jaist.read_words", version=header.version)
    words = (_WORD_SCHEMA.from_record(row["properties"]) for row in rows)
    return {word.name: word for word in words}


def read_blobs(store: Store, header: JaistModelHeader, blob_names: Iterable[str]) -> dict[str, bytes]:
    chunks_by_blob = defaultdict(list)
    for blob_name, chunk_index, data in store.stream_records(
        "jaist.read_chunks", _CHUNK_BATCH_SIZE, version=header.version, blob_names=list(blob_names)
    ):
        chunks_by_blob[blob_name].append((chunk_index, data))
    return {name: b"".join(data for _, data in sorted(chunks)) for name, chunks in chunks_by_blob.items()}


def read_clusters(store: Store, header: JaistModelHeader) -> dict[str, list[list[str]]]:
    """Return each word's clusters from its latest labelling by JAIST-1, as lists of instance ids."""
    rows = store.read_records("jaist.read_clusters", version=header.version)
    return {row["word_name"]: row["clusters"] for row in rows}


def add_blob(writer: Writer, header: JaistModelHeader, blob_name: str, data: bytes) -> None:
    for statement in _build_chunk_statements(header, blob_name, data):
        writer.run_transaction(statement)


def add_word(
    writer: Writer,
    header: JaistModelHeader,
    word: StoredWord,
    senses: Iterable[tuple[DictionarySense, int]],
    model_data: bytes,
) -> None:
    """Store a word and its serialised model. `senses` pairs each sense with its training instance count."""
    sense_rows = [
        {
            "name": (sense.definition or sense.sense)[:_MAX_CAPTION_LENGTH],
            "word": word.name,
            "sense": sense.sense,
            "definition": sense.definition,
            "examples": list(sense.examples),
            "instances": instance_count,
        }
        for sense, instance_count in senses
    ]
    parameters = {"version": header.version, "word": _WORD_SCHEMA.to_record(word), "senses": sense_rows}
    chunk_statements = _build_chunk_statements(header, word.blob_name, model_data)
    writer.run_transaction(("jaist.add_word", parameters), *chunk_statements)


def _build_chunk_statements(header: JaistModelHeader, blob_name: str, data: bytes) -> Iterator[Statement]:
    blob_parameters = {"version": header.version, "blob_name": blob_name}
    for chunk_index, start in enumerate(range(0, len(data), _CHUNK_BYTE_COUNT)):
        chunk = data[start : start + _CHUNK_BYTE_COUNT]
        yield "jaist.add_chunk", {**blob_parameters, "chunk_index": chunk_index, "data": chunk}


def publish_model(writer: Writer, header: JaistModelHeader) -> None:
    """Atomically make a completely written model the graph's current one."""
    writer.run_transaction(("jaist.publish_model", {"properties": _HEADER_SCHEMA.to_record(header)}))


def delete_stale_versions(writer: Writer) -> None:
    """Delete the nodes of replaced models and of interrupted training runs."""
    writer.delete_in_batches("jaist.delete_stale_versions", _DELETE_BATCH_SIZE)


def replace_clusters(
    writer: Writer, header: JaistModelHeader, clusters_by_word_id: Mapping[int, Sequence[StoredCluster]]
) -> None:
    for word_id, clusters in clusters_by_word_id.items():
        parameters = {"version": header.version, "word_id": word_id}
        rows = [
            _CLUSTER_SCHEMA.to_record(cluster) | {"size": len(cluster.instance_ids)} for cluster in clusters
        ]
        writer.run_transaction(
            ("jaist.delete_clusters", parameters), ("jaist.add_clusters", parameters | {"clusters": rows})
        )
