"""Byte strings by key, in three arrays, so that loading a file decodes no value.

Only hashes of the keys are stored, since a context feature can be a URL or an email address of the corpus.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from sensegraph.utils.ragged import compute_list_offsets


def encode_table(name: str, values_by_key: Mapping[str, bytes]) -> dict[str, Any]:
    """Return the fields from which `HashTable` reads the table. The order of the keys is not stored."""
    values_by_hash = dict(sorted((_hash_key(key), value) for key, value in values_by_key.items()))
    return {
        f"{name}.hashes": np.array(list(values_by_hash), np.uint64),
        f"{name}.offsets": compute_list_offsets(values_by_hash.values()),
        f"{name}.data": np.frombuffer(b"".join(values_by_hash.values()), np.uint8),
    }


class HashTable:
    """The value of the key with the hash `hashes[i]` is `data[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, name: str, fields: Mapping[str, Any]) -> None:
        self._rows = {key_hash: row for row, key_hash in enumerate(fields[f"{name}.hashes"].tolist())}
        self._offsets: list[int] = fields[f"{name}.offsets"].tolist()
        self._data = memoryview(fields[f"{name}.data"])

    def find_values(self, keys: Iterable[str]) -> dict[str, memoryview]:
        """Return the values of those of `keys` that are in the table."""
        return {
            key: self._get_value(row) for key in keys if (row := self._rows.get(_hash_key(key))) is not None
        }

    def iter_values(self) -> Iterator[memoryview]:
        return map(self._get_value, self._rows.values())

    def _get_value(self, row: int) -> memoryview:
        return self._data[self._offsets[row] : self._offsets[row + 1]]


def _hash_key(key: str) -> int:
    digest = hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little")
