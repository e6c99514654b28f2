"""Feature hashing. Stored vectors and models depend on these hash values, so they must not change."""

import zlib
from collections.abc import Sequence

import numpy as np
lazy from scipy import sparse


def hash_feature(feature: str) -> int:
    """Return an unsigned 32-bit hash that is the same in every process."""
    return zlib.crc32(feature.encode(errors="replace"))


def build_signed_hashing_matrix(features: Sequence[str], column_count: int) -> sparse.csr_array:
    """Return the float32 matrix that maps each feature to +1 or -1 in one column (Weinberger et al. 2009).

    Its shape is (len(features), column_count). Multiplying by it approximately preserves dot products.
    """
    hashes = np.array([hash_feature(feature) for feature in features], dtype=np.int64)
    signs = np.where(hashes >> 31, -1, 1).astype(np.float32)
    coordinates = (np.arange(len(hashes)), hashes % column_count)
    return sparse.csr_array((signs, coordinates), shape=(len(hashes), column_count))
