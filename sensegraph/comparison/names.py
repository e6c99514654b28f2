"""Marking the sampled occurrences that are tokens of proper names."""

import itertools
from collections.abc import Sequence

import numpy as np

from sensegraph.comparison.samples import WordSample
from sensegraph.core.occurrences import unpack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.encodings import read_encodings
from sensegraph.cypher.store import Store
from sensegraph.graph.blocks import read_corpus_tokens
from sensegraph.loader.tokens import TokenType, find_tokens
from sensegraph.utils.ragged import group_indices
lazy from sensegraph.methods.contextual.samples import get_context_namespace

_WORD_BATCH_SIZE = 200


def mark_names(store: Store, metadata: GraphMetadata, samples: Sequence[WordSample]) -> None:
    """Set the column `is_name` of each sample's rows in place."""
    for model in {sample.word.model for sample in samples if sample.has_vectors}:
        model_samples = (sample for sample in samples if sample.has_vectors and sample.word.model == model)
        for batch in itertools.batched(model_samples, _WORD_BATCH_SIZE, strict=False):
            _mark_from_encodings(store, model or "", batch)
    if other_samples := [sample for sample in samples if not sample.has_vectors]:
        _mark_from_tokens(store, metadata, other_samples)


def _mark_from_encodings(store: Store, model: str, samples: Sequence[WordSample]) -> None:
    """The method `contextual` stores the flag with each occurrence, so no block is read."""
    encodings = read_encodings(store, get_context_namespace(model), {sample.word.key for sample in samples})
    for sample in samples:
        if stored := encodings.get(sample.word.key):
            sample.rows["is_name"] = np.isin(sample.rows["id"], stored.ids[stored.vectors[:, -1] != 0])


def _mark_from_tokens(store: Store, metadata: GraphMetadata, samples: Sequence[WordSample]) -> None:
    block_ids, positions = unpack_occurrence_ids(np.concatenate([sample.rows["id"] for sample in samples]))
    is_name = np.zeros(len(positions), bool)
    rows_by_block = dict(group_indices(block_ids))
    block_tokens = read_corpus_tokens(store, metadata, rows_by_block)
    for rows, tokens in zip(rows_by_block.values(), block_tokens, strict=True):
        token_indices = find_tokens(tokens.positions, positions[rows])
        type_ids, inverse = np.unique(tokens.type_ids[token_indices], return_inverse=True)
        flags = [TokenType.from_line(tokens.type_lines[type_id]).is_name for type_id in type_ids.tolist()]
        is_name[rows] = np.array(flags, bool)[inverse]
    offsets = np.cumsum([len(sample.rows) for sample in samples])
    for sample, sample_flags in zip(samples, np.split(is_name, offsets[:-1]), strict=True):
        sample.rows["is_name"] = sample_flags
