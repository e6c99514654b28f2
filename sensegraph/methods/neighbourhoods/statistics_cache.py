"""Stored corpus statistics, with which a run on a few words needs only the contexts of those words."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensegraph.analysis.neighbourhoods.embeddings import Embeddings, extract_word_embeddings
from sensegraph.analysis.neighbourhoods.features import CorpusStatistics, SubstituteCandidates
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.generations import write_substitute_cache
from sensegraph.cypher.repositories.senses import (
    read_feature_embeddings,
    read_substitute_cache,
    read_substitute_cache_signature,
)
from sensegraph.cypher.store import Store
from sensegraph.methods.base import InductionContext
from sensegraph.utils.serialization import downcast_integers, pack_fields, unpack_fields

# This bounds the size of the property, which the server holds in its heap.
_MAX_PPMI_ENTRY_COUNT = 10_000_000


def has_cached_statistics(store: Store, metadata: GraphMetadata, vocabulary_keys: Sequence[str]) -> bool:
    """Whether the cache belongs to the graph's current text, vocabulary and feature embeddings."""
    signature = _compute_signature(metadata.revision, metadata.feature_generation, vocabulary_keys)
    return (
        metadata.feature_revision == metadata.revision and read_substitute_cache_signature(store) == signature
    )


def write_cached_statistics(
    context: InductionContext,
    feature_generation: int,
    feature_keys: list[str],
    candidates_by_pos: Mapping[str, SubstituteCandidates],
) -> None:
    """Store what cannot be derived from the word counts and the embeddings of `feature_generation`."""
    if (
        sum(candidates.collocation_ppmi.nnz for candidates in candidates_by_pos.values())
        > _MAX_PPMI_ENTRY_COUNT
    ):
        return
    arrays: dict[str, Any] = {}
    for pos, candidates in candidates_by_pos.items():
        arrays |= {
            f"words/{pos}": candidates.word_ids,
            f"ppmi/{pos}": candidates.collocation_ppmi.data,
            f"columns/{pos}": downcast_integers(candidates.collocation_ppmi.indices),
            f"offsets/{pos}": candidates.collocation_ppmi.indptr,
            f"mean/{pos}": candidates.mean_local_embedding,
        }
    signature = _compute_signature(
        context.metadata.revision, feature_generation, context.corpus.vocabulary.keys
    )
    data = pack_fields(features=feature_keys, pos=list(candidates_by_pos), **arrays)
    write_substitute_cache(context.store, signature, data)


def read_cached_statistics(context: InductionContext) -> tuple[list[str], CorpusStatistics]:
    """Return the feature keys and the statistics. This requires `has_cached_statistics`."""
    fields = unpack_fields(read_substitute_cache(context.store))
    embedding_matrix = read_embedding_matrix(context, fields["features"])
    word_embeddings = extract_word_embeddings(embedding_matrix)
    candidates_by_pos = {}
    for pos in fields["pos"]:
        word_ids, offsets = fields[f"words/{pos}"], fields[f"offsets/{pos}"]
        csr_fields = (fields[f"ppmi/{pos}"], fields[f"columns/{pos}"].astype(np.int32), offsets)
        candidates_by_pos[pos] = SubstituteCandidates(
            word_ids=word_ids,
            embeddings=Embeddings(word_embeddings.topic[word_ids], word_embeddings.local[word_ids]),
            collocation_ppmi=sparse.csr_array(csr_fields, shape=(len(offsets) - 1, len(word_ids))),
            mean_local_embedding=fields[f"mean/{pos}"],
        )
    token_counts = context.corpus.vocabulary.counts
    return fields["features"], CorpusStatistics(embedding_matrix, token_counts, candidates_by_pos)


def read_embedding_matrix(context: InductionContext, feature_keys: list[str]) -> NDArray[np.float32]:
    """Return a row for each feature, which is zero if the feature has no stored embedding."""
    stored_keys, values = read_feature_embeddings(
        context.store, context.metadata.feature_generation, feature_keys
    )
    embedding_matrix = np.zeros((len(feature_keys), len(values) // len(stored_keys)), np.float32)
    key_to_id = {key: feature_id for feature_id, key in enumerate(feature_keys)}
    embedding_matrix[[key_to_id[key] for key in stored_keys]] = values.reshape(len(stored_keys), -1)
    return embedding_matrix


def _compute_signature(revision: int, feature_generation: int, vocabulary_keys: Sequence[str]) -> str:
    """A new target changes the vocabulary, but not the revision."""
    return hashlib.sha256(json.dumps([revision, feature_generation, vocabulary_keys]).encode()).hexdigest()
