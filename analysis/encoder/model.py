"""The context encoder that every method shares: one unmasked pass gives a vector for each word of a text.

Hidden states are standardised, because in some models a few outlier dimensions dominate their similarity
(Timkey and van Schijndel 2021). Frequent words are probable substitutes in any context, so that prior is
subtracted (Arefyev et al. 2020). Both corrections are estimated on sequences of unrelated words, which makes
them independent of any corpus.
"""

import functools
import hashlib
import json
import re
import tempfile
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from filelock import FileLock

from sensegraph.analysis.encoder.head import OutputHead
from sensegraph.analysis.encoder.hub import PINNED_REVISIONS, fetch_model_files
from sensegraph.analysis.linalg import normalize_rows
from sensegraph.core.occurrences import Segment
from sensegraph.utils.files import get_cache_directory
from sensegraph.utils.progress import track_progress
lazy from sensegraph.analysis.encoder.checkpoint import SMALL_FILE_NAMES
lazy from sensegraph.analysis.encoder.conversion import convert_model
lazy from sensegraph.analysis.encoder.network import Network
lazy from sensegraph.analysis.encoder.subwords import SubwordTokenizer

#: A stored vector is a standardised state times this, rounded to int8. It is stored format.
VECTOR_SCALE = 16

# Increment it when the converted files change.
_CONVERSION_VERSION = 3
_MAX_SEQUENCE_LENGTH = 256
_COMMON_WORD_COUNT = 4000
_CALIBRATION_SHAPE = (32, 16)
# Penn Treebank escapes are rare in training data. A replacement is padded, so that no offset moves.
_TREEBANK_PATTERN = re.compile(r"(?i)(-L[RCS]B-)|(-R[RCS]B-)|(``|'')|([\s\ud800-\udfff])")
_TREEBANK_REPLACEMENTS = ("    (", ")    ", '" ', " ")
_LOAD_LOCK = threading.Lock()


class Encoder:
    """A converted model. It is thread-safe, and its parts are loaded on first use."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.special_ids: dict[str, int] = json.loads((directory / "special_ids.json").read_bytes())
        calibration = np.load(directory / "calibration.npz")
        self._state_mean = calibration["state_mean"]
        self._state_std = calibration["state_std"]
        self.dimension = len(self._state_mean)

    @cached_property
    def query_mean(self) -> NDArray[np.float32]:
        return np.asarray(np.load(self.directory / "calibration.npz")["query_mean"])

    @cached_property
    def network(self) -> Network:
        return Network(self.directory)

    @cached_property
    def head(self) -> OutputHead:
        return OutputHead(self.directory)

    @cached_property
    def tokenizer(self) -> SubwordTokenizer:
        return SubwordTokenizer((self.directory / "tokenizer.json").read_text("utf-8"))

    def encode_segments(self, segments: Sequence[Segment]) -> NDArray[np.int8]:
        """Return one vector per span, in order. A vector does not depend on the other segments."""
        sequences, pooling_ranges, output_rows = [], [], []
        row_count = 0
        for text, spans in segments:
            token_ids, ranges = self.tokenizer.encode_spans(
                _TREEBANK_PATTERN.sub(_replace_escape, text), spans
            )
            ranges[:, 1] = np.maximum(ranges[:, 1], ranges[:, 0] + 1)  # A span without tokens gets the next.
            # A text of rare characters can exceed the model's positions, and then takes several passes.
            for part in np.unique(ranges[:, 0] // _MAX_SEQUENCE_LENGTH).tolist():
                offset = part * _MAX_SEQUENCE_LENGTH
                rows = np.flatnonzero(ranges[:, 0] // _MAX_SEQUENCE_LENGTH == part)
                sequences.append(self.add_special_ids(token_ids[offset : offset + _MAX_SEQUENCE_LENGTH]))
                pooling_ranges.append(np.minimum(ranges[rows] - offset + 1, len(sequences[-1])))
                output_rows.append(row_count + rows)
            row_count += len(ranges)
        vectors = np.empty((row_count, self.dimension), np.int8)
        for index, states in self.network.compute_states(sequences):
            vectors[output_rows[index]] = self._quantize(_pool_states(states, pooling_ranges[index]))
        return vectors

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return the sum of each word's reduced input embeddings, standardised on the common words."""
        piece_vectors = np.load(self.directory / "piece_vectors.npy", mmap_mode="r")
        id_lists = self.tokenizer.encode_texts([f" {word}" for word in words])
        sums = np.array([piece_vectors[ids].sum(axis=0, dtype=np.float32) for ids in id_lists])
        # Token ids are in descending order of frequency.
        common_ids = np.load(self.directory / "word_ids.npy")[:_COMMON_WORD_COUNT]
        common_vectors = normalize_rows(piece_vectors[common_ids].astype(np.float32))
        return (normalize_rows(sums) - common_vectors.mean(axis=0)) / common_vectors.std(axis=0).clip(
            min=1e-3
        )

    def add_special_ids(self, token_ids: list[int]) -> list[int]:
        return [self.special_ids["first"], *token_ids, self.special_ids["last"]]

    def standardize_states(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        return (states - self._state_mean) / self._state_std

    def compute_queries(self, vectors: NDArray[np.int8] | NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the output layer's inputs for the results of `encode_segments`, without the prior."""
        states = vectors * (self._state_std / VECTOR_SCALE) + self._state_mean
        return self.head.compute_queries(states) - self.query_mean

    def _quantize(self, states: NDArray[np.float32]) -> NDArray[np.int8]:
        return np.rint(self.standardize_states(states) * VECTOR_SCALE).clip(-127, 127).astype(np.int8)


def load_encoder(model: str, *, is_truncated: bool = False) -> Encoder:
    """Return the encoder of a hub name or an absolute directory. The first call downloads and converts it.

    A truncated encoder returns the states of a middle layer. It has no `head`, and so no substitutes.
    """
    with _LOAD_LOCK:
        return _open_encoder(_prepare_directory(model, is_truncated))


@functools.lru_cache(maxsize=2)
def _open_encoder(directory: Path) -> Encoder:
    return Encoder(directory)


def _prepare_directory(model: str, is_truncated: bool) -> Path:
    """Return the cache directory of the converted `model`. It appears atomically, and only when complete."""
    identity = repr((_CONVERSION_VERSION, model, PINNED_REVISIONS.get(model), _list_file_states(model)))
    identity += " truncated" if is_truncated else ""
    directory = get_cache_directory() / "models" / hashlib.sha256(identity.encode()).hexdigest()[:24]
    if not directory.is_dir():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with (
            FileLock(directory.with_suffix(".lock")),
            tempfile.TemporaryDirectory(dir=directory.parent) as scratch,
        ):
            if not directory.is_dir():
                staging_directory = Path(scratch, "model")
                staging_directory.mkdir()
                source_directory = fetch_model_files(model)
                with track_progress(f"Converting {model}"):
                    convert_model(model, source_directory, staging_directory, is_truncated)
                    _calibrate_model(staging_directory, is_truncated)
                staging_directory.rename(directory)
    return directory


def _list_file_states(model: str) -> list[tuple[int, int]]:
    """Return the size and modification time of each file of a local model, so that a change is noticed."""
    if not Path(model).is_absolute():
        return []
    paths = [*sorted(Path(model).glob("*.safetensors")), *(Path(model, name) for name in SMALL_FILE_NAMES)]
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()]


def _calibrate_model(directory: Path, is_truncated: bool) -> None:
    """Store the mean and standard deviation of the states, and the mean query, on unrelated words."""
    word_ids = np.load(directory / "word_ids.npy")
    special_ids = json.loads((directory / "special_ids.json").read_bytes())
    # A large prime stride samples the whole vocabulary deterministically.
    sampled_ids = word_ids[np.arange(np.prod(_CALIBRATION_SHAPE)) * 104_729 % len(word_ids)]
    sequences = [
        [special_ids["first"], *row, special_ids["last"]]
        for row in sampled_ids.reshape(_CALIBRATION_SHAPE).tolist()
    ]
    states = np.vstack([states[1:-1] for _, states in Network(directory).compute_states(sequences)])
    calibration: dict[str, Any] = {"state_mean": states.mean(axis=0), "state_std": states.std(axis=0, ddof=1)}
    if not is_truncated:
        calibration["query_mean"] = OutputHead(directory).compute_queries(states).mean(axis=0)
    np.savez(directory / "calibration.npz", **calibration)


def _replace_escape(match: re.Match[str]) -> str:
    return _TREEBANK_REPLACEMENTS[(match.lastindex or 0) - 1]


def _pool_states(states: NDArray[np.float32], ranges: NDArray[np.int64]) -> NDArray[np.float32]:
    """Return the mean of `states[start:end]` for each of `ranges`."""
    positions = np.arange(len(states))
    weights = ((ranges[:, :1] <= positions) & (positions < ranges[:, 1:])).astype(np.float32)
    # Unlike a BLAS product, einsum starts no threads that would compete with the network's.
    return np.einsum("ij,jk->ik", weights / weights.sum(axis=1, keepdims=True), states)
