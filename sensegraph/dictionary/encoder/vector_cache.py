"""Caches of the encoder's vectors for dictionary text."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.model import Encoder
from sensegraph.core.occurrences import Segment
from sensegraph.dictionary.dictionaries import Dictionary

_LOCK_TIMEOUT_SECONDS = 60


def encode_cached(
    encoder: Encoder, dictionary: Dictionary, segments: Sequence[Segment]
) -> list[NDArray[np.int8]]:
    """Return the vectors of each segment. Only those of WordNet, which is public, are kept on disk."""
    digests = [_compute_digest(encoder, segment) for segment in segments]
    path = encoder.directory / "wordnet_vectors.sqlite" if dictionary.senses is None else None
    cache = _read_vectors(path, digests) if path else dictionary.vector_cache
    missing = {digest: item for digest, item in zip(digests, segments, strict=True) if digest not in cache}
    if missing:
        offsets = np.cumsum([len(segment.spans) for segment in missing.values()])
        parts = np.split(encoder.encode_segments(list(missing.values())), offsets[:-1])
        rows = [(digest, vectors.tobytes()) for digest, vectors in zip(missing, parts, strict=True)]
        cache.update(rows)
        if path:
            with _open_database(path) as database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
    return [np.frombuffer(cache[digest], np.int8).reshape(-1, encoder.dimension) for digest in digests]


def _compute_digest(encoder: Encoder, segment: Segment) -> bytes:
    identity = ascii((encoder.directory.name, segment.text, segment.spans.tolist()))
    return hashlib.blake2b(identity.encode(), digest_size=16).digest()


def _read_vectors(path: Path, digests: list[bytes]) -> dict[bytes, bytes]:
    with _open_database(path) as database:
        query = "SELECT digest, data FROM vectors WHERE digest = ?"
        return dict(row for digest in digests for row in database.execute(query, [digest]))


@contextmanager
def _open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection whose changes are committed together."""
    with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, data BLOB)")
        yield database
