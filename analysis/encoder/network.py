"""The transformer of a converted model: token ids in, hidden states out."""

import ctypes
import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from sensegraph.utils.parallel import get_core_count
from sensegraph.utils.progress import logger

# On a CPU, a batch whose activations fit in the cache is faster than a larger one.
_CPU_BATCH_TOKEN_COUNT = 512
_GPU_BATCH_TOKEN_COUNT = 16_384
_CPU_COMPUTE_TYPE = "int8_float32"
_CUBLAS_PATTERNS = ("cublas/lib/libcublas.so.12", "cublas/bin/cublas64_12.dll")


class Network:
    """Runs on a GPU if one is usable, and otherwise in int8 with one batch per core. It is thread-safe."""

    def __init__(self, directory: Path) -> None:
        gpu_encoder = _load_gpu_encoder(directory) if ctranslate2.get_cuda_device_count() else None
        self.device = "cuda" if gpu_encoder else "cpu"
        self._worker_count = 1 if gpu_encoder else get_core_count()
        self._encoder = gpu_encoder or ctranslate2.Encoder(
            str(directory), compute_type=_CPU_COMPUTE_TYPE, inter_threads=self._worker_count, intra_threads=1
        )

    def compute_states(self, sequences: Sequence[Sequence[int]]) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield each sequence's index and its last hidden states (length, dimension), longest first.

        Equal sequences, such as a sentence that a test set repeats for each target, are computed once.
        """
        indices_by_sequence: defaultdict[Sequence[int], list[int]] = defaultdict(list)
        for index, sequence in enumerate(sequences):
            indices_by_sequence[tuple(sequence)].append(index)
        batches = list(self._batch_by_length(list(indices_by_sequence)))
        with ThreadPoolExecutor(self._worker_count) as pool:
            outputs = pool.map(self._run_batch, batches, buffersize=2 * self._worker_count)
            for batch, states in zip(batches, outputs, strict=True):
                for sequence, padded_states in zip(batch, states, strict=True):
                    for index in indices_by_sequence[sequence]:
                        yield index, padded_states[: len(sequence)]

    def _run_batch(self, sequences: list[Sequence[int]]) -> NDArray[np.float32]:
        states = self._encoder.forward_batch(sequences).last_hidden_state
        return np.array(states if self.device == "cpu" else states.to_device(ctranslate2.Device.cpu))

    def _batch_by_length(self, sequences: Sequence[Sequence[int]]) -> Iterator[list[Sequence[int]]]:
        token_count = _CPU_BATCH_TOKEN_COUNT if self.device == "cpu" else _GPU_BATCH_TOKEN_COUNT
        sorted_sequences = sorted(sequences, key=len, reverse=True)
        offset = 0
        while offset < len(sequences):
            batch_size = max(token_count // len(sorted_sequences[offset]), 1)
            yield sorted_sequences[offset : offset + batch_size]
            offset += batch_size


def _load_gpu_encoder(directory: Path) -> ctranslate2.Encoder | None:
    """Return None, with a warning, if the GPU cannot run the model."""
    try:
        _load_packaged_cublas()
        encoder = ctranslate2.Encoder(str(directory), "cuda", compute_type="float32")
        encoder.forward_batch([[0]])  # CTranslate2 loads cuBLAS at the first matrix product.
    except (OSError, RuntimeError) as error:
        _warn_about_unusable_gpu(str(error).rstrip("."))
        return None
    return encoder


def _load_packaged_cublas() -> None:
    """The extra `gpu` installs cuBLAS outside the dynamic loader's path, so it is loaded by its full path."""
    spec = find_spec("nvidia")
    for package_directory in (spec and spec.submodule_search_locations) or ():
        for pattern in _CUBLAS_PATTERNS:
            for path in Path(package_directory).glob(pattern):
                ctypes.CDLL(str(path))


@functools.cache  # A process warns once for each cause.
def _warn_about_unusable_gpu(cause: str) -> None:
    logger.warning(
        "The model runs on the CPU, because the GPU is not usable: %s. To install CUDA 12's cuBLAS, run "
        'pip install ".[gpu]" in the sensegraph source directory. To ignore the GPU, set '
        "CUDA_VISIBLE_DEVICES=-1.",
        cause,
    )
