"""Reading the stored senses."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.senses import Annotation, Community, Sense, SenseOrigin, SenseStatus, Word
from sensegraph.cypher.consistency import retry_until_stable
from sensegraph.cypher.metadata import GraphMetadata, require_graph
from sensegraph.cypher.store import Store
from sensegraph.errors import GraphError

type SenseField = Literal["keywords", "vectors", "fast_vectors", "occurrences"]

VECTOR_DTYPE = np.dtype("<f2")
OCCURRENCE_DTYPE = np.dtype("<i8")
#: The stored level of discarded senses and candidates, so that a query for either level omits them.
HIDDEN_LEVEL = "hidden"
_NO_OCCURRENCES = np.zeros(0, OCCURRENCE_DTYPE)
_WORD_BATCH_SIZE = 2000


def require_senses(store: Store) -> GraphMetadata:
    metadata = require_graph(store)
    if not metadata.generation:
        raise GraphError(f"Graph {store.graph!r} has no senses yet. Find them with `sensegraph cluster`.")
    return metadata


def read_with_retry[R](store: Store, read: Callable[[GraphMetadata], R]) -> R:
    """Call `read`, and retry if new senses were published concurrently."""

    def read_version() -> tuple[tuple[int, str], GraphMetadata]:
        metadata = require_senses(store)
        return metadata.senses_version, metadata

    return retry_until_stable(read_version, read)


def read_senses(store: Store, keys: Iterable[str], fields: Collection[SenseField]) -> dict[str, Word]:
    """Return the words that exist, with their senses by descending share. Only `fields` are filled in."""
    return _read_words(store, list(keys), [], fields)


def read_legacy_senses(store: Store, keys: Iterable[str], fields: Collection[SenseField]) -> dict[str, Word]:
    """Like `read_senses`, for the words that the migration from format 1 removed from the vocabulary."""
    return _read_words(store, [], [list(keys)], fields)


def read_legacy_keys(store: Store) -> list[str]:
    """Return the sorted keys for which `read_legacy_senses` has senses."""
    return [row["key"] for row in store.read_records("senses.read_legacy_keys")]


def _read_words(
    store: Store, keys: list[str], legacy_key_batches: list[list[str]], fields: Collection[SenseField]
) -> dict[str, Word]:
    rows = store.read_records(
        "senses.read_by_words",
        keys=keys,
        legacy_key_batches=legacy_key_batches,
        with_keywords="keywords" in fields,
        with_vectors="vectors" in fields,
        with_fast_vectors="fast_vectors" in fields,
        with_occurrences="occurrences" in fields,
    )
    return {
        key: Word(
            key=key,
            name=name,
            count=count,
            method=method,
            clustered_revision=revision,
            retired_labels=parse_successors(*history),
            senses=[sense for sense in senses if not sense.is_hidden],
            model=model,
            feature_generation=feature_generation,
            hidden_senses=[sense for sense in senses if sense.is_hidden],
        )
        for key, name, count, method, revision, history, sense_rows, model, feature_generation in rows
        for senses in [_parse_senses(key, sense_rows)]
    }


def read_word_models(store: Store, method: str) -> dict[str, str]:
    """Map the key of each word that was clustered with `method` to its language model."""
    return dict(store.read_records("senses.read_models_by_method", method=method))


def parse_successors(retired_labels: list[str], successors: list[str]) -> dict[str, list[str]]:
    """Map each retired label to its successors. Format 1 recorded none."""
    pairs = itertools.zip_longest(retired_labels, successors, fillvalue="")
    return {label: labels.split() for label, labels in pairs}


def _parse_senses(key: str, rows: list[list[Any]]) -> list[Sense]:
    senses: dict[int, Sense] = {}
    parent_ids = {}
    for row in rows:
        label, pos, level, share, community_id, parent_id, keywords, vector, occurrences = row[:9]
        fast_vector, is_name, is_encoded, annotation = row[9:]
        if level == HIDDEN_LEVEL:
            level = "coarse" if parent_id is None else "fine"
        senses[community_id] = Sense(
            word=key,
            pos=pos,
            level=level,
            share=share,
            community=Community(
                keywords, {}, _parse_vector(vector), community_id, _parse_vector(fast_vector)
            ),
            occurrences=np.frombuffer(occurrences, OCCURRENCE_DTYPE) if occurrences else _NO_OCCURRENCES,
            label=label,
            is_name=is_name,
            is_encoded=is_encoded,
            annotation=annotation and _parse_annotation(*annotation),
        )
        parent_ids[community_id] = parent_id
    for community_id, sense in senses.items():
        sense.parent = senses.get(parent_ids[community_id])
    return list(senses.values())


def _parse_annotation(status: SenseStatus, properties: dict[str, Any]) -> Annotation:
    return Annotation(
        status=status,
        name=properties["given_name"] or "",
        definition=properties["definition"] or "",
        is_approved=bool(properties["approved"]),
        is_refitted=bool(properties["refitted"]),
        pins=properties["pins"] or (),
    )


def _parse_vector(data: bytes | None) -> NDArray[np.float16] | None:
    return np.frombuffer(data, VECTOR_DTYPE) if data else None


def read_members(store: Store, senses: Iterable[Sense]) -> dict[int, list[str]]:
    """Return the keys of the members of the communities of `senses`, by community id."""
    return {row["community_id"]: row["keys"] for row in _stream_members(store, senses, with_weights=False)}


def read_memberships(store: Store, senses: Iterable[Sense]) -> Iterator[tuple[int, str, float]]:
    """Yield (community id, member key, weight) for the members that are still in the vocabulary."""
    for row in _stream_members(store, senses, with_weights=True):
        yield from ((row["community_id"], key, weight) for key, weight in row["weights"])


def _stream_members(store: Store, senses: Iterable[Sense], with_weights: bool) -> Iterator[Any]:
    community_ids_by_word = defaultdict(list)
    for community_id, key in {sense.community.id: sense.word for sense in senses}.items():
        community_ids_by_word[key].append(community_id)
    rows = [{"key": key, "community_ids": ids} for key, ids in community_ids_by_word.items()]
    return store.stream_records("senses.read_members", _WORD_BATCH_SIZE, with_weights=with_weights, rows=rows)


def read_approved_labels(store: Store) -> list[str]:
    """Return one label of each approved word. Unlike a name, it cannot be a form of another word."""
    return [row["label"] for row in store.read_records("senses.read_approved_labels")]


def read_ambiguous_keys(store: Store, limit: int) -> list[str]:
    """Return the keys of up to `limit` words, by descending ambiguity."""
    return [row["key"] for row in store.read_records("senses.read_ambiguous_keys", limit=limit)]


def read_origins(store: Store) -> dict[str, SenseOrigin]:
    """Return the origin of each word that has been clustered, by key."""
    return {
        key: origin
        for method, model, keys in store.read_records("senses.read_origins")
        for origin in [SenseOrigin(method, model)]
        for key in keys
    }


def read_method_names(store: Store) -> list[str]:
    """Return the methods that induced the current senses, by descending word count."""
    return [row["method"] for row in store.read_records("senses.read_methods")]


def read_feature_embeddings(
    store: Store, generation: int, keys: Iterable[str]
) -> tuple[list[str], NDArray[np.float16]]:
    """Return those of `keys` that have an embedding, and the embeddings concatenated in one flat array."""
    [(stored_keys, vectors)] = store.read_records(
        "senses.read_feature_embeddings", keys=list(keys), generation=generation
    )
    return stored_keys, np.frombuffer(b"".join(vectors), VECTOR_DTYPE)


def read_all_feature_embeddings(store: Store, generation: int) -> dict[str, bytes]:
    """Return the bytes of each key's embedding, in VECTOR_DTYPE."""
    return dict(store.read_records("senses.read_all_feature_embeddings", generation=generation))


def read_substitute_cache_signature(store: Store) -> str | None:
    return store.read_records("senses.read_substitute_cache", name="signature")[0]["value"]


def read_substitute_cache(store: Store) -> bytes:
    return store.read_records("senses.read_substitute_cache", name="data")[0]["value"]
