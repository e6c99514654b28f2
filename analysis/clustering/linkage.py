"""Average-linkage dendrograms, for callers that need the merge sequence and not only a flat clustering.

`agglomerative.py` returns only labels, breaks ties differently, and needs numba.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform


def compute_average_linkage(distances: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return SciPy's linkage matrix, shape (item_count - 1, 4), for a square matrix of at least two items.

    Only the upper triangle of `distances` is read. Negative distances, which rounding produces, count as 0.
    """
    return linkage(np.maximum(squareform(distances, checks=False), 0), "average")
