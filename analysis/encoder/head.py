"""The output layer of a masked language model: hidden states in, scores of whole words out."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import erf


class OutputHead:
    """The logit of `words[i]` is the dot product of a query and `word_vectors[i]`, up to a constant."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._parameters = dict(np.load(directory / "head.npz"))
        self.word_vectors: NDArray[np.float32] = np.load(directory / "word_vectors.npy", mmap_mode="r")

    @cached_property
    def words(self) -> list[str]:
        return list(json.loads((self._directory / "words.json").read_bytes()))

    def compute_queries(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        """Apply the head's transform to the raw hidden `states` (n, dimension)."""
        parameters = self._parameters
        values = states @ parameters["weight"].T + parameters["bias"]
        values *= 0.5 + 0.5 * erf(values * np.float32(0.5**0.5))
        values -= values.mean(axis=1, keepdims=True)
        values /= np.sqrt(np.square(values).mean(axis=1, keepdims=True) + 1e-12)
        return values * parameters["norm_weight"] + parameters["norm_bias"]
