"""Kernel ridge regression, whose leave-one-out predictions have a closed form."""

import numpy as np
from numpy.typing import NDArray

#: The regularisation strength, which is added to the diagonal of the kernel matrix.
RIDGE_ALPHA = 0.08
#: A constant added to all similarities. It acts as an intercept, which favours frequent senses.
KERNEL_BIAS = 0.1


def regularize_kernel(similarities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Add the bias and the ridge term to `similarities`, of shape (instance_count, instance_count)."""
    return similarities + KERNEL_BIAS + RIDGE_ALPHA * np.eye(len(similarities))


def predict_leave_one_out(kernel: NDArray[np.float64], targets: NDArray[np.floating]) -> NDArray[np.float64]:
    """Predict each row of `targets` from the other rows (Rasmussen and Williams 2006, equation 5.12).

    `kernel` has shape (row_count, row_count). `targets` and the result have shape (row_count, sense_count).
    """
    inverse_kernel = np.linalg.inv(kernel)
    return targets - inverse_kernel @ targets / inverse_kernel.diagonal()[:, None]
