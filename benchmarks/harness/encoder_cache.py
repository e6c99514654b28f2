"""A cache of the encoder's outputs, so that a benchmark encodes each occurrence only once."""

import functools
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from sensegraph.analysis.encoder.model import Encoder
from sensegraph.analysis.encoder.outputs import EncoderOutput, TargetSpan
from sensegraph.analysis.encoder.targets import encode_patterns, encode_targets
from sensegraph.methods.substitutes import ensemble, scoring

#: The model's directory name, the encoding function's extra arguments, and the occurrence.
type _CacheKey = tuple[str, tuple[object, ...], TargetSpan]
#: One row each of an EncoderOutput's substitutes, probabilities and states, and the seconds it took.
type _CacheEntry = tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32], float]


class EncoderCache:
    """`saved_seconds` sums the time that the cache hits took when they were encoded.

    If `path` is not None, entries are loaded from that file and appended to it.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.saved_seconds = 0.0
        self._path = path
        self._entries: dict[_CacheKey, _CacheEntry] = {}
        if path and path.exists():
            with path.open("rb") as file, suppress(EOFError):
                while True:
                    self._entries |= pickle.load(file)

    @contextmanager
    def patch_encoder(self) -> Iterator[None]:
        """Route the method `substitutes` through this cache."""
        with (
            mock.patch.object(
                ensemble, "encode_patterns", functools.partial(self._encode_cached, encode_patterns)
            ),
            mock.patch.object(
                ensemble, "encode_targets", functools.partial(self._encode_cached, encode_targets)
            ),
            mock.patch.object(
                scoring, "encode_targets", functools.partial(self._encode_cached, encode_targets)
            ),
        ):
            yield

    def _encode_cached(
        self,
        encode: Callable[..., EncoderOutput],
        encoder: Encoder,
        spans: Sequence[TargetSpan],
        *arguments: object,
    ) -> EncoderOutput:
        keys = [(encoder.directory.name, arguments, span) for span in spans]
        self.saved_seconds += sum(self._entries[key][-1] for key in keys if key in self._entries)
        missing_keys = [key for key in dict.fromkeys(keys) if key not in self._entries]
        start_time = time.perf_counter()
        output = encode(encoder, [span for _, _, span in missing_keys], *arguments)
        self._add_entries(missing_keys, output, time.perf_counter() - start_time)
        if not keys:
            return output
        substitutes, probabilities, states, _ = zip(*(self._entries[key] for key in keys), strict=True)
        return EncoderOutput(
            output.vocabulary, np.array(substitutes), np.array(probabilities), np.array(states)
        )

    def _add_entries(self, keys: list[_CacheKey], output: EncoderOutput, seconds: float) -> None:
        entries = {
            key: (output.substitutes[row], output.probabilities[row], output.states[row], seconds / len(keys))
            for row, key in enumerate(keys)
        }
        self._entries |= entries
        if self._path and entries:
            with self._path.open("ab") as file:
                pickle.dump(entries, file)
