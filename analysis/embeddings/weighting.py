"""Word weights for embedding a text as a weighted sum of word embeddings."""

import numpy as np
from numpy.typing import NDArray

# A word with this relative frequency has half the weight of a rare word.
_SIF_SMOOTHING = 1e-3


def compute_sif_weights(
    relative_frequencies: NDArray[np.floating], term_weights: NDArray[np.floating] | float = 1.0
) -> NDArray[np.floating]:
    """Scale `term_weights` by smooth inverse frequency (SIF; Arora, Liang and Ma 2017), elementwise."""
    return term_weights * _SIF_SMOOTHING / (_SIF_SMOOTHING + relative_frequencies)
