"""Writing senses: a resumable pending generation, published in one transaction."""

import itertools
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensegraph.core.labels import LabelHistory
from sensegraph.core.senses import Annotation, Community, Sense, SenseBatch, SenseOrigin, format_sense_name
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.labels import build_history_properties
from sensegraph.cypher.repositories.senses import HIDDEN_LEVEL, OCCURRENCE_DTYPE, VECTOR_DTYPE
from sensegraph.cypher.writer import Statement, Writer

type _SensesByCommunity = dict[Community, list[Sense]]

_DELETE_BATCH_SIZE = 20_000
_FEATURE_BATCH_SIZE = 10_000
_WORD_BATCH_SIZE = 1000
_RELATIONSHIP_BATCH_SIZE = 20_000
_COMMUNITY_DELETE_BATCH_SIZE = 500
# A community's id includes its generation, so that all current communities have distinct ids.
_GENERATION_SHIFT = 32


class PendingGeneration:
    """The next generation of senses. An interrupted one with the same `signature` is resumed."""

    def __init__(self, writer: Writer, metadata: GraphMetadata, signature: str) -> None:
        self._writer = writer
        self._metadata = metadata
        self.feature_generation = metadata.feature_generation
        self.generation = metadata.generation + 1
        if metadata.pending_signature == signature:
            # An interrupted `write_batch` leaves communities that pending_community_count excludes.
            writer.delete_in_batches(
                "senses.delete_communities_from", _COMMUNITY_DELETE_BATCH_SIZE, first_id=self._get_next_id()
            )
        else:
            self._restart_generation(signature)
        self.finished_words = set(writer.read_records("senses.read_finished_words")[0]["keys"])

    def _restart_generation(self, signature: str) -> None:
        metadata = self._metadata
        metadata.pending_signature = None
        metadata.pending_community_count = 0
        self._writer.run_transaction(("senses.unmark_finished_words", {}), metadata.build_update_statement())
        self._delete_unused_nodes()
        metadata.pending_signature = signature
        self._writer.run_transaction(metadata.build_update_statement())

    def write_feature_embeddings(self, keys: Sequence[str], vectors: NDArray[np.floating]) -> None:
        """Store (key_count, dimension) `vectors`, which the words clustered in this generation use."""
        self._delete_unused_embeddings()
        rows = zip(keys, map(np.ndarray.tobytes, vectors.astype(VECTOR_DTYPE)), strict=True)
        for batch in itertools.batched(rows, _FEATURE_BATCH_SIZE, strict=False):
            parameters = {"features": batch, "generation": self.generation}
            self._writer.run_transaction(("senses.write_feature_embeddings", parameters))
        self.feature_generation = self.generation

    def write_batch(
        self,
        batch: SenseBatch,
        ambiguities: Mapping[str, float],
        histories: Mapping[str, LabelHistory | None],
        origin: SenseOrigin | None,
    ) -> None:
        """Write the senses in bounded transactions, the last of which marks their words as finished.

        A history or an `origin` that is None leaves the stored one unchanged.
        """
        senses_by_community: _SensesByCommunity = {}
        for sense in batch.senses:
            senses_by_community.setdefault(sense.community, []).append(sense)
        statements: list[Statement] = []
        next_id = self._get_next_id()
        for chunk in _split_communities(senses_by_community):
            if statements:
                self._writer.run_transaction(*statements)
            statements = [build_create_statement(chunk, next_id, self.generation)]
            next_id += len(chunk)
        self._metadata.pending_community_count += len(senses_by_community)
        words = [
            {
                "key": key,
                "ambiguity": ambiguities[key],
                "history": build_history_properties(history) if (history := histories[key]) else {},
            }
            for key in batch.word_keys
        ]
        method, model = origin or (None, None)
        statements += [
            ("senses.mark_finished_words", {"words": words, "method": method, "model": model}),
            self._metadata.build_update_statement(),
        ]
        self._writer.run_transaction(*statements)

    def write_former_histories(self, histories: Mapping[str, LabelHistory]) -> None:
        """Add words that have left the vocabulary to the generation, without senses."""
        for keys in itertools.batched(histories, _WORD_BATCH_SIZE, strict=False):
            properties = {key: build_history_properties(histories[key]) | {"draft": 0.0} for key in keys}
            self._writer.run_transaction(("labels.write_former_histories", {"properties_by_key": properties}))

    def publish_senses(self, main_origin: SenseOrigin | None = None) -> tuple[int, int]:
        """Make the generation current. Returns its number of communities, and of words with a sense.

        `main_origin` becomes the graph's method and model.
        """
        metadata = self._metadata
        statements: list[Statement] = []
        if not (metadata.has_stale_senses and self._has_other_stale_words()):
            metadata.clustered_revision = metadata.revision
        if self.feature_generation != metadata.feature_generation:
            statements.append(
                ("senses.pin_feature_generation", {"feature_generation": metadata.feature_generation})
            )
            metadata.feature_generation = self.feature_generation
            metadata.feature_revision = metadata.revision
        if main_origin:
            metadata.method, metadata.model = main_origin
        metadata.generation = self.generation
        metadata.publication = uuid.uuid4().hex
        metadata.pending_signature = None
        metadata.pending_community_count = 0
        parameters = {"generation": self.generation, "revision": metadata.revision}
        self._writer.run_transaction(
            *statements, ("senses.publish_generation", parameters), metadata.build_update_statement()
        )
        self._delete_unused_nodes()
        [(community_count, word_count)] = self._writer.read_records(
            "senses.count_generation", generation=self.generation
        )
        return community_count, word_count

    def _get_next_id(self) -> int:
        return (self.generation << _GENERATION_SHIFT) + self._metadata.pending_community_count

    def _has_other_stale_words(self) -> bool:
        """Whether a word that this generation does not cluster has senses older than the counts."""
        return self._writer.read_records("senses.has_stale_words", revision=self._metadata.revision)[0][0]

    def _delete_unused_nodes(self) -> None:
        # The words are listed once, since a search for each batch would scan all current senses again.
        element_ids = self._writer.read_records("senses.find_words_with_old_senses")[0]["element_ids"]
        for batch in itertools.batched(element_ids, _WORD_BATCH_SIZE, strict=False):
            self._writer.run_transaction(("senses.delete_old_senses", {"element_ids": batch}))
        self._writer.delete_in_batches("senses.delete_unused_communities", _DELETE_BATCH_SIZE)
        self._delete_unused_embeddings()

    def _delete_unused_embeddings(self) -> None:
        [(pinned_generations,)] = self._writer.read_records("senses.read_pinned_feature_generations")
        generations = [self._metadata.feature_generation, *pinned_generations]
        self._writer.delete_in_batches(
            "senses.delete_feature_embeddings", _DELETE_BATCH_SIZE, generations=generations
        )


def write_substitute_cache(writer: Writer, signature: str, data: bytes) -> None:
    """Replace the graph's one cache of the method `neighbourhoods`. `signature` identifies its inputs."""
    writer.run_transaction(("senses.write_substitute_cache", {"signature": signature, "data": data}))


def _split_communities(senses_by_community: _SensesByCommunity) -> Iterator[_SensesByCommunity]:
    """Yield consecutive chunks of about _RELATIONSHIP_BATCH_SIZE relationships. No PART_OF spans two."""
    indices = {community: index for index, community in enumerate(senses_by_community)}
    last_linked_indices = list(indices.values())
    for sense in itertools.chain.from_iterable(senses_by_community.values()):
        if sense.parent:
            min_index, max_index = sorted((indices[sense.community], indices[sense.parent.community]))
            last_linked_indices[min_index] = max(last_linked_indices[min_index], max_index)
    chunk: _SensesByCommunity = {}
    relationship_count = 0
    earliest_ends = itertools.accumulate(last_linked_indices, max)
    for (community, senses), earliest_end in zip(senses_by_community.items(), earliest_ends, strict=True):
        chunk[community] = senses
        relationship_count += len(community.members) + len(senses)
        if relationship_count >= _RELATIONSHIP_BATCH_SIZE and earliest_end == indices[community]:
            yield chunk
            chunk = {}
            relationship_count = 0
    if chunk:
        yield chunk


def build_create_statement(
    senses_by_community: _SensesByCommunity, first_id: int, generation: int
) -> Statement:
    indices = {community: index for index, community in enumerate(senses_by_community)}
    senses = list(itertools.chain.from_iterable(senses_by_community.values()))
    members = (community.members for community in senses_by_community)
    keys = list(dict.fromkeys(itertools.chain((sense.word for sense in senses), *members)))
    key_to_index = {key: index for index, key in enumerate(keys)}
    return "senses.create_communities", {
        "keys": keys,
        "communities": [
            _build_community_row(community, first_id + index, senses_by_community[community], key_to_index)
            for community, index in indices.items()
        ],
        "parent_links": [
            (indices[sense.community], indices[sense.parent.community]) for sense in senses if sense.parent
        ],
        "generation": generation,
    }


def _build_community_row(
    community: Community, community_id: int, senses: list[Sense], key_to_index: Mapping[str, int]
) -> dict[str, Any]:
    level = HIDDEN_LEVEL if senses[0].is_hidden else senses[0].level
    members = {} if senses[0].is_hidden else community.members
    return {
        "properties": {
            "name": senses[0].given_name or format_sense_name(community.keywords),
            "size": len(community.members),
            "words": community.keywords,
            "level": level,
            "number": community_id,
            "vector": _serialize_vector(community.vector),
            "fast_vector": _serialize_vector(community.fast_vector),
            **_build_annotation_properties(senses[0].annotation),
        },
        "members": [key_to_index[key] for key in members],
        "weights": list(members.values()),
        "senses": [
            {
                "word": key_to_index[sense.word],
                "label": sense.label,
                "pos": sense.pos,
                "level": level,
                "share": sense.share,
                "occurrences": sense.occurrences.astype(OCCURRENCE_DTYPE).tobytes(),
                "is_name": sense.is_name,
                "is_encoded": None if sense.is_encoded else False,
                "status": sense.annotation and sense.annotation.status,
            }
            for sense in senses
        ],
    }


def _build_annotation_properties(annotation: Annotation | None) -> dict[str, Any]:
    if annotation is None:
        return {}
    properties = {
        "given_name": annotation.name,
        "definition": annotation.definition,
        "approved": annotation.is_approved,
        "refitted": annotation.is_refitted,
        "pins": list(annotation.pins),
    }
    return {name: value for name, value in properties.items() if value}


def _serialize_vector(vector: NDArray[np.floating] | None) -> bytes | None:
    return None if vector is None else vector.astype(VECTOR_DTYPE).tobytes()
