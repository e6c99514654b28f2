"""Spooling of scanned passages to a scratch file, from which they are read faster than from their source."""

import functools
import itertools
import pickle
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sensegraph.core.records import Passage, Target
from sensegraph.utils.files import open_scratch_file

_TARGET_COLUMN = Passage._fields.index("target")


def serialize_batch(batch: list[Passage]) -> bytes:
    """Pickle the passages as columns of plain tuples, which is several times as fast as named tuples."""
    columns: list[Any] = list(zip(*batch, strict=True))
    columns[_TARGET_COLUMN] = [target and tuple(target) for target in columns[_TARGET_COLUMN]]
    return pickle.dumps(columns)


def parse_batches(serialized_batches: Iterable[bytes]) -> Iterator[Passage]:
    for columns in map(pickle.loads, serialized_batches):
        columns[_TARGET_COLUMN] = [row and tuple.__new__(Target, row) for row in columns[_TARGET_COLUMN]]
        yield from map(tuple.__new__, itertools.repeat(Passage), zip(*columns, strict=True))


class PassageSpool:
    """A scratch file that is private to this process."""

    def __init__(self) -> None:
        self._file = open_scratch_file()
        weakref.finalize(self, self._file.close)
        self._size = 0
        self._lock = threading.Lock()  # A process pool pickles its tasks in another thread.

    def add_batches(self, serialized_batches: Iterable[bytes]) -> SpooledPassages:
        offsets = [self._size]
        for data in serialized_batches:
            with self._lock:
                self._file.seek(self._size)
                self._size += self._file.write(data)
            offsets.append(self._size)
        return SpooledPassages(self, offsets)

    def read_range(self, start: int, end: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(end - start)


@dataclass(frozen=True)
class SpooledPassages:
    """Each call iterates over the passages from the start. A pickle of it contains them."""

    spool: PassageSpool
    offsets: list[int]

    def __call__(self) -> Iterator[Passage]:
        return parse_batches(self._read_batches())

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (parse_batches, list(self._read_batches()))

    def _read_batches(self) -> Iterator[bytes]:
        return itertools.starmap(self.spool.read_range, itertools.pairwise(self.offsets))
