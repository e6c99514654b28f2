"""Element-wise operations that the measures share, defined at zero."""

import numpy as np
from numpy.typing import NDArray

type Numeric = NDArray[np.int64] | NDArray[np.float64] | float

_ROUNDING_TOLERANCE = 1e-13


def divide_or_default(numerator: Numeric, denominator: Numeric, default: float = 0) -> NDArray[np.float64]:
    """Return `numerator / denominator`, or `default` where `denominator` is zero."""
    is_zero = denominator == 0
    return np.where(is_zero, default, numerator / (denominator + is_zero))


def compute_entropy_terms(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return −p log p, which is 0 at p = 0."""
    return -probabilities * np.log(probabilities + (probabilities == 0))


def clear_rounding_error(mutual_information: Numeric) -> NDArray[np.float64]:
    """Make a difference of equal entropies exactly zero, regardless of the order of summation."""
    return np.where(mutual_information < _ROUNDING_TOLERANCE, 0, mutual_information)
