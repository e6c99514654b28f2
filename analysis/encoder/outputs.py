"""The input and output types of the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

#: A text, and the start and end character offsets of the target word in it.
type TargetSpan = tuple[str, int, int]


@dataclass(frozen=True)
class EncoderOutput:
    """The output of a masked language model for n occurrences.

    `substitutes` (n, k) are indices into `vocabulary`, in descending order of `probabilities` (n, k).
    The probabilities are corrected for word frequency, so they favour context-specific substitutes.
    `states` (n, d) are the last layer's hidden states of the targets, averaged over their subword tokens and
    standardised with per-model constants.
    """

    vocabulary: Sequence[str]
    substitutes: NDArray[np.int32]
    probabilities: NDArray[np.float32]
    states: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.states)

    def select_rows(self, rows: Sequence[int] | NDArray[np.intp] | slice) -> Self:
        """Return the output for a subset of the occurrences. A slice gives views of the arrays."""
        return replace(
            self,
            substitutes=self.substitutes[rows],
            probabilities=self.probabilities[rows],
            states=self.states[rows],
        )
