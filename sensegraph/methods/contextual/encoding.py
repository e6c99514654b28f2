"""Encoding of corpus occurrences. The vectors are stored, so no occurrence is encoded twice."""

import functools
import itertools
import time
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.core.occurrences import Segment, unpack_occurrence_ids
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.encodings import EncodedOccurrences, read_encodings, write_encodings
from sensegraph.cypher.store import Store
from sensegraph.cypher.writer import Writer
from sensegraph.engines.base import Engine
from sensegraph.engines.local import LOCAL_ENGINE
from sensegraph.graph.blocks import read_corpus_blocks
from sensegraph.loader.counting.segments import extract_segments
from sensegraph.loader.tokens import find_tokens
from sensegraph.methods.eta import EtaReporter
from sensegraph.utils.progress import track_progress
from sensegraph.utils.ragged import group_indices

# Large enough that sorting by length leaves little padding.
_SEGMENT_BATCH_SIZE = 800
# Each checkpoint adds a node per word, and an interruption loses the work since the last one. The work is
# proportional to the segments, which yield from one to dozens of occurrences each.
_CHECKPOINT_BATCH_COUNT = 6


def store_missing_vectors(
    writer: Writer,
    metadata: GraphMetadata,
    model: str,
    ids_by_key: Mapping[str, NDArray[np.int64]],
    engine: Engine = LOCAL_ENGINE,
) -> None:
    """Encode and store those occurrences of each word key that have no stored vector."""
    stored = read_encodings(writer, model, ids_by_key, with_vectors=False)
    keys = list(ids_by_key)
    missing_ids = [
        np.setdiff1d(ids_by_key[key], stored[key].ids if key in stored else ids_by_key[key][:0])
        for key in keys
    ]
    if not sum(map(len, missing_ids)):
        return
    ids = np.concatenate(missing_ids)
    order = np.argsort(ids)
    ids, key_indices = ids[order], np.repeat(np.arange(len(keys)), list(map(len, missing_ids)))[order]
    offset = 0
    batches = _iter_vectors(writer, metadata, model, ids, engine)
    for vectors in map(np.vstack, itertools.batched(batches, _CHECKPOINT_BATCH_COUNT, strict=False)):
        encodings = {
            keys[key_index]: EncodedOccurrences(ids[offset + rows], vectors[rows])
            for key_index, rows in group_indices(key_indices[offset : offset + len(vectors)])
        }
        write_encodings(writer, model, encodings)
        offset += len(vectors)


def encode_occurrences(
    store: Store, metadata: GraphMetadata, model: str, ids: NDArray[np.int64]
) -> NDArray[np.int8]:
    """Return the vectors of the distinct, ascending `ids` of any words. No vector is read or written."""
    return np.vstack(list(_iter_vectors(store, metadata, model, ids, LOCAL_ENGINE)))


def _iter_vectors(
    store: Store, metadata: GraphMetadata, model: str, ids: NDArray[np.int64], engine: Engine
) -> Iterator[NDArray[np.int8]]:
    """Yield the vectors of the ascending `ids` in batches. The first batch gives the estimated duration."""
    batches = itertools.batched(_iter_segments(store, metadata, ids), _SEGMENT_BATCH_SIZE, strict=False)
    # The local encoder has its own threads, so worker processes would add only memory.
    results = (
        engine.map(functools.partial(_encode_batch, model=model), batches, max_serial_items=0)
        if engine.is_remote
        else (_encode_batch(batch, model) for batch in batches)
    )
    start_time = time.perf_counter()
    eta_reporter = None
    with track_progress("Encoding", len(ids)) as advance:
        for vectors in results:
            if eta_reporter:
                eta_reporter.record_progress(len(vectors))
            elif len(vectors) < len(ids):
                seconds_per_occurrence = (time.perf_counter() - start_time) / len(vectors)
                eta_reporter = EtaReporter(len(ids) - len(vectors), seconds_per_occurrence)
            advance(len(vectors))
            yield vectors


def _encode_batch(segments: tuple[Segment, ...], model: str) -> NDArray[np.int8]:
    return load_encoder(model).encode_segments(segments)


def _iter_segments(store: Store, metadata: GraphMetadata, ids: NDArray[np.int64]) -> Iterator[Segment]:
    block_ids, positions = unpack_occurrence_ids(ids)
    rows_by_block = dict(group_indices(block_ids))
    for block_id, block in read_corpus_blocks(store, metadata, rows_by_block):
        yield from extract_segments(
            block, find_tokens(block.tokens.positions, positions[rows_by_block[block_id]])
        )
